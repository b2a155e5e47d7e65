//! Showing each member's state in its pane's title.
//!
//! It is written to the pane's terminal as an escape code, since a call of `osascript` for every
//! turn of every agent would keep iTerm2 busy.

use std::collections::HashMap;

use anyhow::Result;

use super::{Iterm2, Seats};
use crate::display::{Canvas, Controls, Scene, Seating};
use crate::model::TeamSpec;
use crate::os::terminal;

pub struct Titles {
    iterm2: Iterm2,
    seats: Seats,
    /// By pane.
    shown: HashMap<String, String>,
}

impl Titles {
    pub fn new(iterm2: Iterm2) -> Self {
        Self { iterm2, seats: Seats::default(), shown: HashMap::new() }
    }
}

impl Canvas for Titles {
    fn tile(&mut self, _: &Seating<'_>) -> Result<()> {
        self.seats = self.iterm2.seats()?;
        self.shown.retain(|pane, _| self.seats.ids().contains(&pane.as_str()));
        Ok(())
    }

    fn paint(&mut self, team: &TeamSpec, scene: &Scene, _: &Controls<'_>) -> Result<()> {
        for figure in &scene.figures {
            // Without its runner, a pane's terminal may be anybody's by now.
            let pane = self.seats.panes.get(&figure.name);
            let Some(pane) = pane.filter(|it| figure.pane.as_ref() == Some(&it.id)) else {
                continue;
            };
            let title = figure.title(team);
            if self.shown.get(&pane.id) != Some(&title)
                && terminal::show_on(&pane.tty, &format!("\x1b]0;{title}\x07"))
            {
                self.shown.insert(pane.id.clone(), title);
            }
        }
        Ok(())
    }
}
