//! What a runner does to the team on its member's behalf.

mod claims;
mod turns;

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Role, Team};
use crate::agent::Setup;
use crate::model::{
    AgentKind, Board, Conversation, Event, Exchange, MemberName, MemberSpec, Message, MessageId,
    State, Status,
};
use crate::os::{Environment, paths, process};
use crate::store::{Change, Cursor, Store};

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
                other.agent == self.spec.agent
                    && paths::project_folders(&self.spec.folder).any(|dir| dir == other.folder)
            })?
            .name;
        let is_past_it =
            matches!(self.team.current_status(first).0.state, State::Idle | State::Working);
        let is_pending = *first != self.spec.name && !is_past_it;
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

    pub fn begin(&self, conversation: &Conversation) -> Result<()> {
        self.store().append(&Event::Conversation {
            member: self.spec.name.clone(),
            conversation: conversation.clone(),
        })
    }

    /// The next batch of the member's mail after the message `after`, noted as handed out.
    pub fn take_batch(&self, after: MessageId, bytes: usize) -> Result<Vec<Message>> {
        let batch = self.store().unread(&self.spec.name, after, bytes)?;
        self.store().hand_out(&self.spec.name, &batch).map(|()| batch)
    }

    pub fn confirm(&self, ids: &[MessageId]) -> Result<()> {
        self.team.confirm(ids)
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
