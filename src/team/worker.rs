//! What a runner does to the team on its member's behalf.
//!
//! A turn's end is one change: the answer, the notice to the lead, the offer of the tasks that the
//! member added, and its new state. So nobody ever sees a team at rest that is about to move.

use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::tasks::assignment;
use super::{Role, Team, notices};
use crate::agent::Setup;
use crate::model::{
    AgentKind, Assignment, Board, Conversation, Event, Exchange, MemberName, MemberSpec, Message,
    MessageId, Refusal, Status, Task, TaskId, TaskStatus,
};
use crate::os::{Environment, process};
use crate::store::{Change, Cursor, Store};

/// The end of a turn, or of an `exec` command.
#[derive(Debug)]
pub struct Ending {
    pub answer: String,
    /// Whether the lead may hear it. It may not if it was meant for a person.
    pub forward: bool,
}

pub struct Worker {
    team: Team,
    spec: MemberSpec,
    board: Board,
    cursor: Cursor,
    exchange: Exchange,
    arrivals: Vec<Message>,
    published: Status,
}

impl Worker {
    pub fn open(store: Store, member: &MemberName) -> Result<Self> {
        let spec = store
            .spec()
            .find(member)
            .with_context(|| format!("the team has no member {member}"))?
            .clone();
        let team = Team { store, caller: member.clone(), role: Role::Runner };
        let (board, cursor) = team.board()?;
        Ok(Self {
            published: team.store.last_status(member),
            team,
            spec,
            board,
            cursor,
            exchange: Exchange::default(),
            arrivals: Vec::new(),
        })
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

    pub fn board(&self) -> &Board {
        &self.board
    }

    pub fn environment(&self, paneteam: &str) -> Result<Environment> {
        self.team.member_environment(&self.spec, paneteam)
    }

    pub fn setup<'a>(&'a self, env: &'a Environment, paneteam: &'a str) -> Setup<'a> {
        let (store, name) = (self.store(), &self.spec.name);
        Setup {
            team: store.name(),
            spec: &self.spec,
            env,
            paneteam,
            member_dir: store.member_dir(name),
            runtime_dir: &store.record().runtime_dir,
            conversation: store.conversation(name),
        }
    }

    /// Ends all that the member's programs have left running, under this runner or an earlier one.
    pub fn end_processes(&self) {
        let (me, is_members) = (std::process::id(), self.team.owns(Some(&self.spec.name)));
        process::end_trees(process::GRACE, |found| found.parent == me || is_members(found));
    }

    /// The member that starts first in this one's folder, so that a person is asked about the folder
    /// once, if that member has yet to reach its prompt. Also where to watch for it to.
    pub fn opener(&self) -> Option<(MemberName, PathBuf)> {
        let mut members = self.team.spec().members.iter();
        let first = &members
            .find(|other| {
                other.agent == self.spec.agent && self.spec.folder.starts_with(&other.folder)
            })?
            .name;
        let is_pending = *first != self.spec.name && self.store().conversation(first).is_none();
        is_pending.then(|| (first.clone(), self.store().member_dir(first)))
    }

    /// Reads what has happened in the team since the last look.
    pub fn catch_up(&mut self) -> Result<()> {
        if self.store().has_grown(self.cursor) { self.change(|_, _, _, _| Ok(())) } else { Ok(()) }
    }

    /// Takes the mail that has come for an `exec` member since the last call. It stays unread.
    pub fn arrivals(&mut self) -> Vec<Message> {
        std::mem::take(&mut self.arrivals)
    }

    /// Publishes the member's status, and does what the end of a turn calls for.
    pub fn update(&mut self, mut status: Status, ending: Option<&Ending>) -> Result<()> {
        let is_same =
            (status.state, status.runner) == (self.published.state, self.published.runner);
        status.since = if is_same { self.published.since } else { Some(Timestamp::now()) };
        let name = &self.spec.name;
        let settles = ending.is_some() || !status.mid_turn || status.state.is_down();
        let owes =
            || !self.board.held_by(name).is_empty() || !self.board.reports_due(name).is_empty();
        if status == self.published && ending.is_none() && !(settles && owes()) {
            return Ok(());
        }
        let old = self.published.clone();
        let notice = self.change(|team, board, exchange, change| {
            change.publish(&team.caller, &old, &status)?;
            if let Some(ending) = ending {
                change.record(Event::Answer {
                    member: team.caller.clone(),
                    text: ending.answer.clone(),
                });
            }
            let is_wanted = |ending: &&Ending| {
                ending.forward
                    && (exchange.is_news(&ending.answer)
                        || !board.reports_due(&team.caller).is_empty())
            };
            let answer = ending.filter(is_wanted).map(|ending| ending.answer.as_str());
            if settles { team.settle(change, board, answer) } else { Ok(None) }
        })?;
        self.exchange.settled(ending.map(|ending| ending.answer.as_str()), notice);
        self.published = status;
        Ok(())
    }

    /// Claims the next ready task, if the member has none. An `exec` member's runner gives it the
    /// task; any other member gets it as mail, in the same change.
    pub fn claim(&mut self, by_mail: bool) -> Result<Option<Assignment>> {
        let (agent, self_claim) = (self.spec.agent, self.spec.self_claim);
        let next = |board: &Board, member: &MemberName| {
            board
                .task_of(member)
                .is_none()
                .then(|| board.next_for(member, self_claim, Timestamp::now()))
                .flatten()
        };
        while next(&self.board, &self.spec.name).is_some() {
            let claimed = self.change(|team, board, _, change| {
                let has_mail = agent.is_ai() && change.unread_count(&team.caller)? > 0;
                let Some(id) = next(board, &team.caller).filter(|_| !has_mail) else {
                    return Ok(Some(None));
                };
                if team.is_outdated(change, board, id)? {
                    return Ok(None);
                }
                let claimed = team.claim_within(change, id)?;
                if by_mail {
                    change.post(
                        &MemberName::system(),
                        &team.caller,
                        notices::handover(&claimed, Some(agent)),
                    );
                }
                Ok(Some(Some(claimed)))
            })?;
            if let Some(claimed) = claimed {
                return Ok(claimed);
            }
        }
        Ok(None)
    }

    /// The task that the member has in progress.
    pub fn open_task(&mut self) -> Result<Option<Assignment>> {
        if self.board.task_of(&self.spec.name).is_none() {
            return Ok(None);
        }
        self.change(|team, board, _, change| {
            let task = board.task_of(&team.caller).map(|id| change.task(id)).transpose()?.flatten();
            task.filter(|task| is_open_for(task, &team.caller))
                .map(|task| assignment(change, task))
                .transpose()
        })
    }

    /// Completes or fails the task of an `exec` command, unless it has been taken away meanwhile, or
    /// the command has ended it itself.
    pub fn finish(&self, id: TaskId, outcome: Result<&str, &str>) -> Result<()> {
        let finished = self.team.task(id).and_then(|job| match outcome {
            _ if !is_open_for(&job.task, &self.spec.name) => Ok(job.task),
            Ok(result) => self.team.complete(id, Some(result)),
            Err(reason) => self.team.fail(id, reason),
        });
        match finished {
            Err(error) if error.is::<Refusal>() && outcome.is_ok() => {
                self.finish(id, Err(&error.to_string()))
            }
            Err(error) if !error.is::<Refusal>() => Err(error),
            _ => Ok(()),
        }
    }

    pub fn begin(&self, conversation: &Conversation) -> Result<()> {
        self.store().change(|change| {
            change.record(Event::Conversation {
                member: self.spec.name.clone(),
                conversation: conversation.clone(),
            });
            Ok(())
        })
    }

    /// The next batch of the member's mail, noted as handed out.
    pub fn take_batch(&mut self, bytes: usize) -> Result<Vec<Message>> {
        let batch = self.store().unread(&self.spec.name, bytes)?;
        self.exchange.note_handed(&batch, self.team.spec().lead());
        self.store().hand_out(&self.spec.name, &batch).map(|()| batch)
    }

    pub fn confirm(&self, ids: &[MessageId]) -> Result<()> {
        self.team.confirm(ids)
    }

    /// A resumed agent does not carry on by itself.
    pub fn tell_cut_off(&self) -> Result<()> {
        self.notify(&self.spec.name, notices::CUT_OFF.to_owned())
    }

    /// Tells the lead, or for the lead the user, that the member will do no more by itself.
    pub fn tell_stopped(&self, reason: &str) -> Result<()> {
        let (name, lead) = (&self.spec.name, self.team.spec().lead());
        let task = self
            .board
            .task_of(name)
            .map(|id| format!(" It still has task {id}."))
            .unwrap_or_default();
        self.notify(
            &if name == lead { MemberName::user() } else { lead.clone() },
            format!("{name} has stopped: {reason}.{task}"),
        )
    }

    fn notify(&self, reader: &MemberName, text: String) -> Result<()> {
        self.store()
            .change(|change| Ok(change.post(&MemberName::system(), reader, text.clone())))
            .map(drop)
    }

    /// A change that sees the board as it is under the lock.
    fn change<T>(
        &mut self,
        mut decide: impl FnMut(&Team, &mut Board, &Exchange, &mut Change<'_>) -> Result<T>,
    ) -> Result<T> {
        let Self { team, spec, board, cursor, exchange, arrivals, .. } = self;
        team.store.change(|change| {
            change.follow(cursor, |event| {
                board.apply(event);
                let Event::Mail { message, .. } = event else { return };
                if message.from == spec.name {
                    exchange.note_sent(message, team.spec().lead());
                }
                if message.to == spec.name && spec.agent == AgentKind::Exec {
                    arrivals.push(message.clone());
                }
            })?;
            decide(team, board, exchange, change)
        })
    }
}

impl Team {
    /// Offers the tasks that the caller added, and sends the lead its one notice.
    fn settle(
        &self,
        change: &mut Change<'_>,
        board: &Board,
        answer: Option<&str>,
    ) -> Result<Option<MessageId>> {
        for id in board.held_by(&self.caller) {
            self.note(change, id, |task| task.marks_mut().hold = None)?;
        }
        let mut ended = Vec::new();
        for id in board.reports_due(&self.caller) {
            self.note(change, id, |task| {
                task.marks_mut().report_due = None;
                ended.push(task.clone());
            })?;
        }
        let (lead, notice) = (self.spec().lead(), notices::report(&ended, answer));
        Ok((self.caller != *lead && !notice.is_empty())
            .then(|| change.post(&self.caller, lead, notice)))
    }

    /// Whether the files of a task or its blockers say otherwise than the board, because another
    /// program has written them. The board is corrected.
    fn is_outdated(&self, change: &mut Change<'_>, board: &mut Board, id: TaskId) -> Result<bool> {
        let Some(task) = change.task(id)? else {
            board.remove(id);
            return Ok(true);
        };
        let Assignment { task, waited_for } = assignment(change, task)?;
        waited_for.iter().chain([&task]).for_each(|task| board.put(task));
        Ok(board.next_for(&self.caller, task.owner().is_none(), Timestamp::now()) != Some(id))
    }
}

fn is_open_for(task: &Task, member: &MemberName) -> bool {
    task.status == TaskStatus::InProgress && task.is_owned_by(member)
}
