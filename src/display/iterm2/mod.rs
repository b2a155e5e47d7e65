//! A team as native panes of iTerm2, by scripting and with no tmux.
//!
//! iTerm2 never gives two panes one id, so a pane is ours only if its id is in the team's file of
//! panes. Nothing that happens often costs a call: see [`titles`].

mod backend;
mod open;
mod osascript;
mod splits;
mod titles;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use open::window_size;
pub use osascript::Osascript;

use super::Home;
use super::keyboard::Keyboard;
use crate::model::{Layout, MemberName, refuse};
use crate::os::{Environment, files};

#[derive(Clone)]
pub struct Iterm2 {
    osascript: Osascript,
    file: PathBuf,
    keyboard: Keyboard,
}

/// The panes that were opened for the team. A person may have closed any of them since.
#[derive(Default, Serialize, Deserialize)]
struct Seats {
    panes: BTreeMap<MemberName, Pane>,
    /// The layout in which the window was opened.
    layout: Layout,
}

#[derive(Clone, Serialize, Deserialize)]
struct Pane {
    id: String,
    tty: PathBuf,
}

#[derive(Deserialize)]
struct Extent {
    columns: usize,
    rows: usize,
}

/// Whether a process with this environment is right in a pane of iTerm2's.
pub fn is_terminal(env: &Environment) -> bool {
    env.get("TERM_PROGRAM").is_some_and(|name| name == "iTerm.app")
}

/// The id follows the pane's position, as in `w0t1p2:ID`.
pub fn current_pane() -> Option<String> {
    std::env::var("TERM_PROGRAM").ok().filter(|name| name == "iTerm.app")?;
    Some(std::env::var("ITERM_SESSION_ID").ok()?.split_once(':')?.1.to_owned())
}

impl Seats {
    fn ids(&self) -> Vec<&str> {
        self.panes.values().map(|pane| pane.id.as_str()).collect()
    }
}

impl Iterm2 {
    pub fn of_team(env: Environment, home: &Home<'_>) -> Result<Self> {
        Ok(Self {
            osascript: Osascript::find(env)?,
            file: home.dir.join("iterm2-panes.json"),
            keyboard: Keyboard(home.dir.to_owned()),
        })
    }

    /// Without the file, a running team would seem to have no panes, and be started again.
    fn seats(&self) -> Result<Seats> {
        match files::peek_json(&self.file) {
            None if self.file.exists() => {
                refuse!("{} is damaged", self.file.display(); "run `paneteam down`, and then `paneteam up`")
            }
            seats => Ok(seats.unwrap_or_default()),
        }
    }

    fn save(&self, seats: &Seats) -> Result<()> {
        files::replace_durably(&self.file, &serde_json::to_vec(seats)?)
    }

    /// The members whose panes are open, with the size of each.
    fn survey(&self, seats: &Seats) -> Result<Vec<(MemberName, Extent)>> {
        if seats.panes.is_empty() {
            return Ok(Vec::new());
        }
        let mut open: HashMap<String, Extent> =
            self.osascript.ask("survey", json!({ "ids": seats.ids() }))?;
        let extents = seats.panes.iter().map(|(name, pane)| (name, open.remove(&pane.id)));
        Ok(extents.filter_map(|(name, extent)| Some((name.clone(), extent?))).collect())
    }

    /// Asks something of one member's pane. `None` if it has none.
    fn ask_pane<T: DeserializeOwned>(
        &self,
        member: &MemberName,
        name: &str,
        mut request: Value,
    ) -> Result<Option<(Pane, T)>> {
        let Some(pane) = self.seats()?.panes.remove(member) else { return Ok(None) };
        request["ids"] = json!([pane.id]);
        let mut answers: HashMap<String, T> = self.osascript.ask(name, request)?;
        Ok(answers.remove(&pane.id).map(|answer| (pane, answer)))
    }
}
