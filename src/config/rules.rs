//! This module resolves the keys and sections that apply to the whole team.

use std::path::Path;

use super::parse::{FileError, check_if_given};
use super::syntax::{File, Gates, Worktrees};
use super::{limit_keys, members};
use crate::model::{Gate, GateEvent, GateKind, Pattern, Refusal, Rules, WorktreeSetup, refuse};

const MAX_COPY_PATTERNS: usize = 1000;

pub fn resolve(file: &File, folder: &Path) -> Result<Rules, FileError> {
    let default = Rules::default();
    let keys = check_if_given(file.keys.as_ref(), |keys| keys.check().map(|()| keys.clone()))?;
    Ok(Rules {
        gates: gates(&file.gates)?,
        claude_hooks: file.gates.claude_hooks.unwrap_or(default.claude_hooks),
        max_spawned: file.max_spawned.unwrap_or(default.max_spawned),
        max_replies: file.max_replies.unwrap_or(default.max_replies),
        max_repeats: check_if_given(file.max_repeats.as_ref(), limit_keys::max_repeats)?
            .unwrap_or(default.max_repeats),
        parallel_gates: file.gates.parallel,
        reviewer: None,
        max_attempts: file.max_attempts.unwrap_or(default.max_attempts),
        token_budget: check_if_given(
            file.token_budget.as_ref(),
            limit_keys::positive("token_budget"),
        )?,
        cost_budget: check_if_given(file.cost_budget.as_ref(), limit_keys::cost_budget)?,
        plan_limit: check_if_given(file.plan_limit.as_ref(), limit_keys::plan_limit)?,
        host_timeout: check_if_given(
            file.host_timeout.as_ref(),
            limit_keys::positive("host_timeout"),
        )?,
        notify: file.notify.clone(),
        keys: keys.unwrap_or_default(),
        holds: file.holds.unwrap_or(default.holds),
        snapshots: file.snapshots.unwrap_or(default.snapshots),
        requires_edit_checks: file.holds == Some(true),
        worktrees: worktree_setup(&file.worktrees)?,
        defaults: Some(members::default_teammate(&file.defaults, folder)?),
    })
}

fn gates(table: &Gates) -> Result<Vec<Gate>, FileError> {
    let seconds = check_if_given(table.timeout.as_ref(), timeout)?.unwrap_or(Gate::DEFAULT_SECONDS);
    let mut gates = Vec::new();
    for (event, lines) in [
        (GateEvent::TaskCreated, &table.task_created),
        (GateEvent::TaskCompleted, &table.task_completed),
        (GateEvent::TeammateIdle, &table.teammate_idle),
    ] {
        for line in lines {
            let command = Gate::shell(&line.check(|line| shell_line(line))?);
            let kind = GateKind::Line;
            gates.push(Gate::new(event, kind, command, seconds));
        }
    }
    Ok(gates)
}

fn worktree_setup(table: &Worktrees) -> Result<WorktreeSetup, FileError> {
    let mut copy = Vec::new();
    for typed in &table.copy {
        copy.extend(typed.check(|typed| Pattern::parse(typed))?);
        if copy.len() > MAX_COPY_PATTERNS {
            typed.check(|_| refuse!("`copy` has at most 1,000 patterns"; "name whole folders, or use wildcards"))?;
        }
    }
    let setup = check_if_given(table.setup.as_ref(), |line| shell_line(line))?;
    let run = check_if_given(table.run.as_ref(), |line| shell_line(line))?;
    Ok(WorktreeSetup { copy, setup, run })
}

fn timeout(&seconds: &f64) -> Result<f64, Refusal> {
    if seconds <= 0.0 || !seconds.is_finite() {
        refuse!("this is not a valid timeout"; "give a number of seconds, such as 600");
    }
    Ok(seconds)
}

fn shell_line(line: &str) -> Result<String, Refusal> {
    if line.trim().is_empty() || line.contains('\0') {
        refuse!("this is not a command"; "give a shell line, such as \"cargo test\"");
    }
    Ok(line.to_owned())
}
