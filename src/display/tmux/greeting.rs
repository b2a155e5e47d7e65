//! A line for a person who is just arriving in the team's session.

use std::time::Duration;

use anyhow::Result;
use tmux_interface::DisplayMessage;

use super::Tmux;
use crate::os;

const ARRIVAL: Duration = Duration::from_secs(10);
/// Milliseconds. tmux holds the panes still meanwhile; any key ends it sooner.
const SHOWN: usize = 8000;

impl Tmux {
    /// Waits for a client to show the team, and puts `text` in its status line.
    pub(super) fn greet(&self, text: &str) -> Result<()> {
        let client = os::poll(ARRIVAL, || self.clients().ok()?.into_iter().next());
        // iTerm2 is sent no status line.
        let Some(client) = client.filter(|client| !client.is_native) else { return Ok(()) };
        // A message is a format, and versions differ in how often they expand it.
        let text = text.replace(['#', '%'], "_");
        let message = || DisplayMessage::new().delay(SHOWN).message(&text);
        // tmux 3.2 rejects a client's name here. Given none, it takes the latest to be active.
        self.run(vec![message().target_client(client.name).build()])
            .or_else(|_| self.run(vec![message().build()]))
            .map(drop)
    }
}
