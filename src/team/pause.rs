//! Pausing. A paused member finishes its turn and keeps its task, and is given no mail and no task
//! until a person resumes it.

use std::time::Duration;

use anyhow::Result;

use super::Team;
use crate::model::{Event, MemberName};
use crate::os;

impl Team {
    /// Pauses one member, or with `None` all. Returns those that were not paused.
    pub fn pause(&self, name: Option<&str>) -> Result<Vec<MemberName>> {
        self.require_user("pause")?;
        self.set_paused(name, Some("the user has paused it"))
    }

    /// Returns those that were paused.
    pub fn resume(&self, name: Option<&str>) -> Result<Vec<MemberName>> {
        self.require_user("resume")?;
        if name
            .and_then(|name| self.spec().member(name).ok())
            .is_none_or(|member| member.agent.is_ai())
        {
            self.require_budget(&self.store.summary()?)?;
        }
        self.set_paused(name, None)
    }

    fn set_paused(&self, name: Option<&str>, reason: Option<&str>) -> Result<Vec<MemberName>> {
        let only = name.filter(|name| !name.eq_ignore_ascii_case("all"));
        let only = only.map(|name| self.spec().member(name)).transpose()?;
        let members = self.store.change(|change| {
            let summary = change.summary()?;
            let named = self
                .spec()
                .members
                .iter()
                .filter(|it| only.map_or(it.agent.has_pane(), |one| one == *it));
            let members = named
                .map(|member| member.name.clone())
                .filter(|it| reason.is_none() || summary.member(it).stop.is_none());
            let members: Vec<_> = members
                .filter(|it| summary.member(it).paused.is_some() != reason.is_some())
                .collect();
            for member in members.iter().cloned() {
                change.record(match reason {
                    Some(reason) => Event::Pause { member, reason: reason.to_owned() },
                    None => Event::Resume { member },
                });
            }
            Ok(members)
        })?;
        members.iter().for_each(|member| self.store.ring(member));
        // So that a `send` straight afterwards says whether its message waits.
        let has_heard = |member| {
            self.live_status(member)
                .is_none_or(|it| it.state.is_down() || it.paused == reason.is_some())
        };
        os::poll(Duration::from_secs(1), || members.iter().all(has_heard).then_some(()));
        Ok(members)
    }
}
