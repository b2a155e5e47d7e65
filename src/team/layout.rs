//! Changing how the members share the screen.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;

use super::Team;
use crate::display::{self, Display, Roster, Seating};
use crate::model::{Layout, MemberName, TeamSpec, refuse};
use crate::os::files::{self, At};
use crate::store::{Lock, Summary};

impl Team {
    /// Stores the layout, and gives it to the panes that there are. Nothing is restarted.
    /// Returns anything that the user should know.
    pub fn set_layout(&self, layout: &Layout) -> Result<Option<&'static str>> {
        self.exclusively(|team| {
            if !team.directs() {
                refuse!("{} cannot change the layout", team.caller; "ask the lead or the user");
            }
            let (spec, display) =
                (TeamSpec { layout: layout.clone(), ..team.spec().clone() }, team.display()?);
            check_layout(&spec, &team.store.summary()?, Some(&display))?;
            team.store.update_spec(|old| *old = spec)?;
            team.impose_layout(&display)
        })
    }

    /// Tiles every window, also those that the person has arranged.
    pub(super) fn impose_layout(&self, display: &Display) -> Result<Option<&'static str>> {
        let seating = Seating { team: self.spec(), bell: &self.panes_bell(), overrules: true };
        self.with_panes(|| display.tile(&seating))
    }

    /// The steward tiles the panes that are left.
    pub(super) fn close_pane(&self, member: &MemberName, display: &Display) -> Result<()> {
        self.with_panes(|| {
            self.set_bell(SystemTime::now()).and_then(|()| display.close_pane(member))
        })
    }

    /// Whether the panes are due to be tiled. From now on they are not.
    pub(super) fn answer_bell(&self) -> Result<bool> {
        let is_rung =
            !self.panes_bell().metadata().is_ok_and(|it| it.modified().ok() == Some(UNIX_EPOCH));
        if is_rung {
            self.set_bell(UNIX_EPOCH)?;
        }
        Ok(is_rung)
    }

    fn set_bell(&self, time: SystemTime) -> Result<()> {
        let path = self.panes_bell();
        files::open(&path)?.set_modified(time).at("write", &path)
    }

    /// Runs `work` while nobody else moves the team's panes.
    pub(super) fn with_panes<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let path = self.panes_bell();
        let mut lock = Lock::new(files::open(&path)?);
        let _held = lock.write().at("lock", &path)?;
        work()
    }

    /// The lock on the panes. It is also a bell: whoever touches it has them tiled.
    pub(super) fn panes_bell(&self) -> PathBuf {
        self.store.state_dir().join("panes.lock")
    }
}

/// Refuses a layout that names a stranger, or does not fit the windows that the team has or would get.
pub(super) fn check_layout(
    team: &TeamSpec,
    summary: &Summary,
    display: Option<&Display>,
) -> Result<()> {
    team.layout.check_members(team)?;
    let seated = team.members.iter().filter(|it| it.agent.has_pane()).map(|it| &it.name);
    let members: Vec<_> = seated.filter(|name| summary.member(name).stop.is_none()).collect();
    let live_size = match display {
        Some(display) => display.size()?,
        None => None,
    };
    let size = live_size.unwrap_or_else(display::new_size);
    Ok(display::check_fit(&team.layout, Roster { members: &members, lead: team.lead() }, size)?)
}
