//! Interrupts a member's turn from outside its pane, as Esc does inside it.

use std::time::Duration;

use anyhow::Result;

use super::Members;
use crate::model::{Event, MemberName, refuse};
use crate::os;

/// This is a little longer than the runner goes on trying.
const TIMEOUT: Duration = Duration::from_secs(12);

pub struct Interrupted {
    pub member: MemberName,
    pub was_in_turn: bool,
}

impl Interrupted {
    pub fn describe(&self) -> String {
        let member = &self.member;
        match self.was_in_turn {
            true => format!(
                "Interrupted {member}. It keeps its task; send it a message to say how to go on."
            ),
            false => format!("{member} is not in a turn."),
        }
    }
}

impl Members<'_> {
    /// Returns once the turn has stopped.
    pub fn interrupt(&self, name: &str) -> Result<Interrupted> {
        self.team.require_user("interrupt")?;
        let spec = self.team.spec().member(name)?;
        let member = spec.name.clone();
        if !spec.agent.is_ai() {
            refuse!("{member} is no AI agent, so it has no turn to interrupt"; "take its task away with `paneteam task fail ID`, or end it with `paneteam stop {member}`");
        }
        let turn = || self.team.live_status(&member).filter(|it| it.mid_turn);
        let Some(before) = turn() else { return Ok(Interrupted { member, was_in_turn: false }) };
        let turn_began = before.turn_began;
        self.team.store.append(&Event::Interrupt { member: member.clone(), turn_began })?;
        self.team.store.wake(&member);
        // Mail may start another turn between two looks.
        let has_stopped = || turn().is_none_or(|now| now.turn_began != turn_began);
        if os::poll(TIMEOUT, || has_stopped().then_some(())).is_none() {
            refuse!("{member} has not stopped, as happens while gates or background subagents run"; "look with `paneteam focus {member}`, or end them with `paneteam restart {member}`");
        }
        Ok(Interrupted { member, was_in_turn: true })
    }
}
