//! From `[gates]`, `[defaults]` and the limits to what holds for the whole team.

use std::path::Path;

use super::members;
use super::syntax::{File, Gates, Located, Mistake};
use crate::model::{Gate, GateKind, Moment, Rules, refuse};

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
        line.check(|line| match line.trim().is_empty() || line.contains('\0') {
            true => refuse!("this is not a command"; "give a shell line, such as \"cargo test\""),
            false => Ok(Gate { moment, kind: GateKind::Line, command: Gate::shell(line), seconds }),
        })
    });
    gates.collect()
}
