//! A runner's view of the team, which it keeps up to date by following the journal.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Result};
use jiff::Timestamp;

use crate::model::{
    AgentKind, Board, Conversation, Event, MemberName, MemberSpec, Message, MessageId, Process,
    Prompt, PromptAnswer, Recap, SentMail, State, Status, TaskId, TaskSpending, TurnEnd,
};
use crate::os::{OrLog, paths, process};
use crate::remote::{FarHost, FarMember};
use crate::store::{Change, Cursor, MemberHistory, Store, Summary};
use crate::team::Team;
use crate::team::environment::{MEMBER, RUN};

pub struct Worker {
    pub(super) team: Team,
    /// Its `folder` is the one that the program runs in, which may be in a worktree.
    pub(super) spec: MemberSpec,
    pub(super) summary: Summary,
    pub(super) sent_mail: SentMail,
    pub(super) new_mail: Vec<Message>,
    pub(super) decisions: Vec<(String, PromptAnswer)>,
    /// When the turn began that a person has asked to interrupt.
    pub(super) turn_to_interrupt: Option<Timestamp>,
    /// The task that was set aside, until the member has been told.
    pub(super) last_set_aside: Option<TaskId>,
    /// The task that the turn under way, or the last one, was about.
    pub(super) turns_task: Option<TaskId>,
    pub(super) task_spending: TaskSpending,
    pub(super) published: Status,
    /// The end of a turn after which the member was sent back to work. The lead has not been told
    /// of it yet.
    pub(super) held: Option<TurnEnd>,
    /// How often in a row a gate has sent it back.
    pub(super) gate_refusals: u32,
    /// What the member has been told, as far as `recap_cursor` in the journal.
    pub(super) recap: Recap,
    pub(super) recap_cursor: Cursor,
}

impl Worker {
    pub fn open(store: Store, member: &MemberName) -> Result<Self> {
        let spec = store
            .spec()
            .find(member)
            .with_context(|| format!("the team has no member {member}"))?
            .clone();
        let summary = store.summary()?;
        let MemberHistory { state, reason, unfinished, is_answer_held, .. } =
            summary.member(member);
        let published =
            Status { state, reason, unfinished, ..store.last_status(member).unwrap_or_default() };
        let answer = if is_answer_held { store.answer(&summary, member)? } else { None };
        let team = Team::for_runner(store, member);
        let spec = MemberSpec { folder: team.workplace(&spec), ..spec };
        Ok(Self {
            team,
            spec,
            summary,
            sent_mail: SentMail::default(),
            new_mail: Vec::new(),
            decisions: Vec::new(),
            turn_to_interrupt: None,
            last_set_aside: None,
            turns_task: None,
            task_spending: TaskSpending::starting_at(published.spent),
            published,
            held: answer.map(|answer| TurnEnd { answer, forward: true, mail: Vec::new() }),
            gate_refusals: 0,
            recap: Recap::default(),
            recap_cursor: Cursor::default(),
        })
    }

    /// Returns the team, with the member as its caller.
    pub fn team(&self) -> &Team {
        &self.team
    }

    pub fn store(&self) -> &Store {
        &self.team.store
    }

    pub fn spec(&self) -> &MemberSpec {
        &self.spec
    }

    pub fn status(&self) -> &Status {
        &self.published
    }

    /// Returns a status in `state` for the member while no program runs.
    pub fn status_in(&self, state: State, reason: Option<String>) -> Status {
        let Status { spent, plan, effort, unfinished, .. } = self.published;
        let MemberHistory { paused, conversation, .. } = self.history();
        Status {
            state,
            reason,
            spent,
            plan,
            effort,
            unfinished,
            conversation,
            paused: paused.is_some(),
            ..Status::default()
        }
    }

    pub fn board(&self) -> &Board {
        &self.summary.board
    }

    pub fn history(&self) -> MemberHistory {
        self.summary.member(&self.spec.name)
    }

    /// Ends all that the member's programs have left running, under this runner or an earlier one.
    pub fn end_processes(&self) {
        self.end_within(process::GRACE);
    }

    /// Kills those processes at once, so that the program counts as crashed.
    pub fn kill_processes(&self) {
        self.end_within(Duration::ZERO);
    }

    fn end_within(&self, grace: Duration) {
        let _ending = self.store().note_ending_processes(&self.spec.name);
        self.end_processes_here(grace);
        // If the link is lost, they end by themselves, or else when the runner connects again.
        if let Some(far) = self.team.far_member(&self.spec.name).filter(|it| it.host.is_connected())
        {
            self.end_processes_on(&far, grace).or_log("end the processes on the member's host");
        }
    }

    pub(super) fn end_processes_here(&self, grace: Duration) {
        let (me, is_members) =
            (std::process::id(), self.team.owns(std::slice::from_ref(&self.spec.name)));
        let has_hosts = self.team.record().repo.as_ref().is_some_and(|it| !it.hosts.is_empty());
        let is_child = |it: &Process| it.parent == me && !(has_hosts && FarHost::is_link(it));
        process::end_trees(grace, |found| is_child(found) || is_members(found));
    }

    pub(super) fn end_processes_on(&self, far: &FarMember, grace: Duration) -> Result<()> {
        let marks = [format!("{RUN}={}", far.place.run), format!("{MEMBER}={}", self.spec.name)];
        far.host.end_processes(marks.into(), grace)
    }

    /// Returns the first member that `is_asked_too`, and the folder to watch for its status, unless
    /// it has reached its prompt. The others wait for it, so that the user is asked once. The second
    /// argument of `is_asked_too` says whether this member works in the other's folder, or below it.
    pub fn first_to_be_asked(
        &self,
        is_asked_too: impl Fn(&MemberSpec, bool) -> bool,
    ) -> Option<(MemberName, PathBuf)> {
        let (mut members, own) =
            (self.team.spec().members.iter(), self.team.spec().find(&self.spec.name)?);
        let first = &members
            .find(|other| {
                other.agent == self.spec.agent
                    && other.host.is_none()
                    && self.summary.member(&other.name).stop.is_none()
                    && is_asked_too(
                        other,
                        paths::project_folders(&own.folder).any(|dir| dir == other.folder),
                    )
            })?
            .name;
        let is_past_it = (self.team.live_status(first)).is_some_and(|status| {
            // A member has a route for its mail once it has reached its prompt.
            matches!(status.state, State::Idle | State::Working) || status.route.is_some()
        });
        let is_pending = *first != self.spec.name && !is_past_it;
        is_pending.then(|| (first.clone(), self.store().member_dir(first)))
    }

    /// Returns whether the member is to be given no work, since it is paused or is being stopped.
    pub fn is_held_back(&self) -> bool {
        self.history().is_held_back()
    }

    /// Reads what has happened in the team since the last look.
    pub fn catch_up(&mut self) -> Result<()> {
        if self.store().has_grown(self.summary.cursor) {
            self.change(|_, _, _, _| Ok(()))
        } else {
            Ok(())
        }
    }

    /// Takes the mail that has come for an `exec` member since the last call. It stays unread.
    pub fn new_mail(&mut self) -> Vec<Message> {
        std::mem::take(&mut self.new_mail)
    }

    /// Takes the answers that a person has given to the member's permission prompts since the last call.
    pub fn decisions(&mut self) -> Vec<(String, PromptAnswer)> {
        std::mem::take(&mut self.decisions)
    }

    pub fn record_automatic_answer(&self, prompt: &Prompt, answer: &PromptAnswer) -> Result<()> {
        self.store().append(&Event::AutomaticDecision {
            member: self.spec.name.clone(),
            request: prompt.id.clone(),
            call: prompt.line(200),
            allow: answer.allows(),
        })
    }

    /// Returns whether a person has asked since the last call to interrupt the published turn.
    pub fn take_interrupt_order(&mut self) -> bool {
        self.turn_to_interrupt.take().is_some_and(|it| self.published.turn_began == Some(it))
    }

    pub fn begin(&self, conversation: &Conversation) -> Result<()> {
        self.store().append(&Event::Conversation {
            member: self.spec.name.clone(),
            conversation: conversation.clone(),
        })
    }

    /// Returns the goal if it is the member's next message, and has never been handed to it.
    pub fn unread_goal(&self) -> Result<Option<Message>> {
        if !self.store().may_have_mail(&self.spec.name) {
            return Ok(None);
        }
        Ok(self.team.mail().peek(0)?.pop().filter(|it| it.is_goal() && !it.repeat))
    }

    pub fn confirm(&self, ids: &[MessageId]) -> Result<()> {
        self.team.mail().confirm(ids)
    }

    /// Makes a change to the store, after bringing the summary up to date under the lock.
    pub(super) fn change<T>(
        &mut self,
        mut decide: impl FnMut(&Team, &mut Summary, &SentMail, &mut Change<'_>) -> Result<T>,
    ) -> Result<T> {
        self.team.store.refresh()?;
        let Self { team, spec, summary, sent_mail, new_mail, decisions, turn_to_interrupt, .. } =
            self;
        team.store.change(|change| {
            change.follow(summary, |event| {
                if let Event::Decision { member, request, allow, reason, .. } = event
                    && *member == spec.name
                {
                    let denial = || PromptAnswer::Deny { reason: reason.clone() };
                    let answer = if *allow { PromptAnswer::Approve } else { denial() };
                    decisions.push((request.clone(), answer));
                }
                if let Event::Interrupt { member, turn_began } = event
                    && *member == spec.name
                {
                    *turn_to_interrupt = (*turn_to_interrupt).max(*turn_began);
                }
                let Event::Mail { message, .. } = event else { return };
                if message.from == spec.name {
                    sent_mail.note_sent(message, &team.spec().superior(&spec.name));
                }
                if message.to == spec.name && spec.agent == AgentKind::Exec {
                    new_mail.push(message.clone());
                }
            })?;
            decide(team, summary, sent_mail, change)
        })
    }
}
