//! From `[gates]`, `[defaults]` and the limits to what holds for the whole team.

use std::path::Path;

use super::syntax::{File, Gates, Located, Mistake};
use super::{members, territories};
use crate::model::{Gate, GateKind, Moment, Refusal, Rules, refuse};

pub fn resolve(file: &File, folder: &Path) -> Result<Rules, Mistake> {
    let usual = Rules::default();
    let keys = file.keys.as_ref().map(|it| it.check(|keys| keys.check().map(|()| keys.clone())));
    Ok(Rules {
        gates: gates(&file.gates)?,
        claude_hooks: file.gates.claude_hooks.unwrap_or(usual.claude_hooks),
        max_spawned: file.max_spawned.unwrap_or(usual.max_spawned),
        max_replies: file.max_replies.unwrap_or(usual.max_replies),
        token_budget: file.token_budget,
        notify: file.notify.clone(),
        keys: keys.transpose()?.unwrap_or_default(),
        holds: file.holds.unwrap_or(usual.holds),
        worktrees: territories::furnishing(&file.worktrees)?,
        defaults: Some(members::default_teammate(&file.defaults, folder)?),
    })
}

fn gates(table: &Gates) -> Result<Vec<Gate>, Mistake> {
    let timeout = table.timeout.as_ref().map(|timeout| {
        timeout.check(|&seconds| match seconds > 0.0 && seconds.is_finite() {
            true => Ok(seconds),
            false => refuse!("this is no timeout"; "give a number of seconds, such as 600"),
        })
    });
    let seconds = timeout.transpose()?.unwrap_or(Gate::DEFAULT_SECONDS);
    let lists = [&table.task_created, &table.task_completed, &table.teammate_idle];
    let lines = Moment::ALL
        .into_iter()
        .zip(lists)
        .flat_map(|(moment, list)| list.iter().map(move |it| (moment, it)));
    let gates = lines.map(|(moment, line)| {
        let command = Gate::shell(&line.check(|line| shell_line(line))?);
        Ok(Gate { moment, kind: GateKind::Line, command, seconds })
    });
    gates.collect()
}

pub fn shell_line(line: &str) -> Result<String, Refusal> {
    if line.trim().is_empty() || line.contains('\0') {
        refuse!("this is not a command"; "give a shell line, such as \"cargo test\"");
    }
    Ok(line.to_owned())
}
