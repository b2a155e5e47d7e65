//! Decides whether a team has stopped working, and with what outcome.

use super::{Board, MemberName, MemberSpec, OfferDelay, State, Status, TaskId};

/// One member at one instant.
#[derive(Debug)]
pub struct MemberSnapshot<'a> {
    pub spec: &'a MemberSpec,
    /// Its runner is alive, or is about to be restarted.
    pub alive: bool,
    pub status: Status,
    pub unread: usize,
    pub leads: bool,
    pub self_claims: bool,
    /// Why it is paused, if it is.
    pub paused: Option<String>,
    /// The question with which it ended its last turn as the lead.
    pub question: Option<String>,
}

impl MemberSnapshot<'_> {
    /// Returns the lead's question, while nothing has come that could answer it.
    pub fn unanswered_question(&self) -> Option<&str> {
        let waits = self.leads && self.status.state == State::Idle && self.unread == 0;
        self.question.as_deref().filter(|_| waits)
    }

    /// Describes [`Self::unanswered_question`] as a reason for waiting.
    pub fn open_question(&self) -> Option<String> {
        self.unanswered_question().map(|question| format!("it asks: {question}"))
    }
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Completed,
    Failed(Vec<TaskId>),
    /// Work is left that nobody will do.
    Stuck,
    /// These tasks wait for a verdict that no member is going to give.
    Review(Vec<TaskId>),
    /// A member that has work is paused.
    Paused {
        member: MemberName,
        reason: String,
    },
    NeedsPerson {
        member: MemberName,
        reason: String,
    },
}

/// An outcome without its details, as JSON output has it.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum OutcomeKind {
    Completed,
    Failed,
    Stuck,
    Waiting,
    /// The team is still working.
    Working,
}

impl Outcome {
    pub fn kind(&self) -> OutcomeKind {
        match self {
            Self::Completed => OutcomeKind::Completed,
            Self::Failed(_) => OutcomeKind::Failed,
            Self::Stuck => OutcomeKind::Stuck,
            Self::Paused { .. } | Self::NeedsPerson { .. } | Self::Review(_) => {
                OutcomeKind::Waiting
            }
        }
    }
}

/// Returns `None` while the team can still make progress by itself, and no member needs a person.
/// The tasks up to `last_before_goal` belong to earlier goals of the run.
pub fn outcome(
    members: &[MemberSnapshot<'_>],
    board: &Board,
    last_before_goal: Option<TaskId>,
) -> Option<Outcome> {
    if let Some(outcome) = members.iter().find_map(|member| needs_person(member, board)) {
        return Some(outcome);
    }
    let is_waiting = |member: &&MemberSnapshot<'_>| {
        member.status.state == State::Waiting && !member.status.goes_on_alone()
    };
    let stalled = members.iter().filter(|member| is_waiting(member) || !member.alive);
    let stalled: Vec<_> = stalled.map(|member| &member.spec.name).collect();
    if members.iter().any(|member| is_active(member, board, &stalled)) || is_landing(members, board)
    {
        return None;
    }
    let (counts, lead) = (board.counts(), members.iter().find(|member| member.leads)?);
    // If the goal has no tasks, it is done once the lead has answered it.
    let is_cut_off = lead.unread > 0 || (lead.status.unfinished && !lead.status.background);
    let goal_is_open =
        lead.spec.agent.is_ai() && is_cut_off && board.all().max() <= last_before_goal;
    let paused_with_work = |member: &MemberSnapshot<'_>| {
        let reason =
            member.paused.clone().filter(|_| member.alive && has_work(member, board, &stalled))?;
        Some(Outcome::Paused { member: member.spec.name.clone(), reason })
    };
    Some(if let Some(MemberSnapshot { spec, status, .. }) = members.iter().find(is_waiting) {
        let reason = status.reason.clone().unwrap_or_default();
        Outcome::NeedsPerson { member: spec.name.clone(), reason }
    } else if let Some((id, member)) = board.stalled().next() {
        let reason = format!("task {id} cannot land, and `paneteam task show {id}` says why");
        Outcome::NeedsPerson { member: member.clone(), reason }
    } else if let Some(paused) = members.iter().find_map(paused_with_work) {
        paused
    } else if board.in_review().next().is_some() {
        Outcome::Review(board.in_review().map(|(id, _)| id).collect())
    } else if counts.failed > 0 {
        Outcome::Failed(board.failed())
    } else if counts.completed < counts.total || goal_is_open {
        Outcome::Stuck
    } else {
        Outcome::Completed
    })
}

/// Returns the outcome if this member cannot go on without a person, whatever the others do.
fn needs_person(member: &MemberSnapshot<'_>, board: &Board) -> Option<Outcome> {
    let reason = match member.status.needs_person() {
        true => member.status.reason.clone().unwrap_or_default(),
        // With no task open, a question may be only an offer to do more.
        false => member.open_question().filter(|_| board.has_open_tasks())?,
    };
    member.alive.then(|| Outcome::NeedsPerson { member: member.spec.name.clone(), reason })
}

/// Any runner will land an accepted task, and the task of a member that has a pane.
fn is_landing(members: &[MemberSnapshot<'_>], board: &Board) -> bool {
    let with_panes = || members.iter().filter(|member| member.spec.agent.has_pane());
    let submitted =
        board.submitted().filter(|(_, owner)| with_panes().any(|it| it.spec.name == **owner));
    let mut tasks = submitted.chain(board.first_accepted());
    with_panes().any(|member| member.alive)
        && tasks.any(|task| !board.stalled().any(|it| it == task))
}

/// `stalled` lists the members whose turns will not end without help.
fn is_active(member: &MemberSnapshot<'_>, board: &Board, stalled: &[&MemberName]) -> bool {
    let MemberSnapshot { spec, status, .. } = member;
    match status.state {
        _ if !member.alive => false,
        State::Starting | State::Working => true,
        State::Crashed => spec.restart,
        State::Waiting => status.goes_on_alone(),
        State::Exited | State::Failed | State::Stopped => false,
        State::Idle | State::Running => member.paused.is_none() && has_work(member, board, stalled),
    }
}

/// Returns whether a member that is between turns has more work coming.
fn has_work(member: &MemberSnapshot<'_>, board: &Board, stalled: &[&MemberName]) -> bool {
    let (MemberSnapshot { spec, status, .. }, is_ai) = (member, member.spec.agent.is_ai());
    if (is_ai && member.unread > 0) || !board.reports_due(&spec.name).is_empty() {
        return true;
    }
    // An idle AI agent with an open task has stopped work. Any other program is still working on
    // it.
    if let Some(id) = board.task_of(&spec.name) {
        return (!is_ai && !board.is_submitted(id)) || status.background;
    }
    if let Some((_, review)) = board.review_for(&spec.name) {
        return !is_ai || !review.is_handed_over || status.background;
    }
    let will_end = |delay: Option<&OfferDelay>| !matches!(delay, Some(OfferDelay::TurnOf(by)) if stalled.contains(&by));
    let mut ready = board.ready_for(&spec.name, member.self_claims);
    spec.agent.has_pane() && ready.any(|(_, delay)| will_end(delay))
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use jiff::Timestamp;

    use super::*;
    use crate::model::{AgentKind, Need, Prompt, Recovery, Task};

    /// Returns the outcomes with a lead in this status: while a teammate works, and once it is idle.
    fn kinds(status: &Status, question: Option<&str>, board: &Board) -> [Option<OutcomeKind>; 2] {
        let spec =
            |name: &str| MemberSpec::new(name.parse().unwrap(), AgentKind::Claude, PathBuf::new());
        let (lead, other) = (spec("lead"), spec("other"));
        let member = |spec, status, leads| MemberSnapshot {
            spec,
            alive: true,
            status,
            unread: 0,
            leads,
            self_claims: false,
            paused: None,
            question: question.map(str::to_owned),
        };
        [State::Working, State::Idle].map(|state| {
            let teammate = member(&other, Status { state, ..Status::default() }, false);
            outcome(&[member(&lead, status.clone(), true), teammate], board, None)
                .map(|it| it.kind())
        })
    }

    const WAITING: Option<OutcomeKind> = Some(OutcomeKind::Waiting);

    #[test]
    fn a_waiting_member_ends_the_wait_at_once_only_if_nothing_else_can_help_it() {
        let waiting =
            |need, recovery| Status { state: State::Waiting, need, recovery, ..Status::default() };
        let asking = |denied_at| {
            let (id, tool, input, since) = ("1".into(), "Bash".into(), 0.into(), Timestamp::MIN);
            let prompts = vec![Prompt { id, tool, input, since, is_question: false, denied_at }];
            Status { prompts, ..waiting(Some(Need::Permission), None) }
        };
        for (status, expected) in [
            (asking(None), [WAITING, WAITING]),
            (asking(Some(Timestamp::MAX)), [None, None]),
            (waiting(Some(Need::Limit), None), [WAITING, WAITING]),
            (waiting(Some(Need::Limit), Some(Recovery::Doubtful)), [None, WAITING]),
            (waiting(Some(Need::Limit), Some(Recovery::Expected)), [None, None]),
            (waiting(None, None), [None, WAITING]),
        ] {
            assert_eq!(kinds(&status, None, &Board::default()), expected, "{status:?}");
        }
    }

    #[test]
    fn the_leads_question_needs_a_person_only_while_a_task_is_open() {
        let (idle, mut board) =
            (Status { state: State::Idle, ..Status::default() }, Board::default());
        assert_eq!(kinds(&idle, Some("More?"), &board), [None, Some(OutcomeKind::Completed)]);
        board.put(&Task::new(TaskId(1), "Work".into()));
        assert_eq!(kinds(&idle, Some("Which?"), &board), [WAITING, WAITING]);
    }
}
