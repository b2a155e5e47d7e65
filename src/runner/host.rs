//! Implements `Host`, through which an adapter reaches the team and its pane.

use std::path::Path;

use anyhow::Result;

use super::context::RunnerContext;
use crate::agent::{Host, View};
use crate::display::{Keystrokes, UserActivity};
use crate::model::{MessageId, limits};
use crate::team::OutgoingMessage;

/// Claude Code passes on this many bytes of a hook's context, and no agent needs a longer briefing.
const BRIEFING_BYTES: usize = 10_000;

impl Host for RunnerContext {
    fn briefing(&self) -> Result<String> {
        self.worker.team().refreshed()?.members().briefing(BRIEFING_BYTES)
    }

    fn request_edit(&self, file: &Path) -> Result<Option<String>> {
        let team = self.worker.team().refreshed()?;
        let refusal = team.holds().request_edit(file)?;
        if refusal.is_none() {
            team.checkout_snapshots().before_edit(&self.worker.spec().folder.join(file))?;
        }
        Ok(refusal)
    }

    fn before_command(&self, command: &str) -> Option<String> {
        self.worker.team().checkout_snapshots().before_command(command)
    }

    fn after_command(&self) {
        self.worker.team().checkout_snapshots().after_command();
    }

    fn before_unseen_commands(&self) {
        self.worker.team().checkout_snapshots().before_unseen_commands();
    }

    fn effect_of(&self, tool: &str, action: Option<&str>) -> Result<Option<String>> {
        Ok(self.worker.team().refreshed()?.landing().effect_of(tool, action)?.map(str::to_owned))
    }

    fn send(&self, to: &str, text: &str) -> Result<bool> {
        let team = self.worker.team().refreshed()?;
        let Some(reader) = team.mail().native_addressee(to) else { return Ok(false) };
        team.mail().send(&OutgoingMessage::new(&reader, text)).map(|_| true)
    }

    fn has_finished_turn(&self, mail: &[MessageId]) -> bool {
        self.or_note_error(self.worker.has_finished_turn(mail)) == Some(true)
    }

    fn mail_after(&self, known: MessageId) -> Option<MessageId> {
        let (store, name) = (self.worker.store(), &self.worker.spec().name);
        if self.worker.history().stop.is_some() || !store.may_have_mail(name) {
            return None;
        }
        let is_paused = self.worker.history().paused.is_some();
        let unread = store.deliverable(name, known, limits::TEXT, is_paused);
        Some(self.or_note_error(unread)?.last()?.id)
    }

    fn view_pane(&self) -> Option<View> {
        let display = self.worker.display(&self.launch_env);
        let pane =
            self.or_note_error(display.and_then(|it| it.snapshot(&self.worker.spec().name)))??;
        Some(View {
            screen: pane.screen,
            is_typed_in: pane.activity == Some(UserActivity::Typing),
            is_scrolled: pane.activity == Some(UserActivity::Scrolling),
        })
    }

    fn type_line(&self, line: &'static str) -> bool {
        self.type_in(Keystrokes::Line(line))
    }

    fn press_enter(&self) -> bool {
        self.type_in(Keystrokes::Enter)
    }

    fn press_escape(&self) -> bool {
        self.type_in(Keystrokes::Escape)
    }
}

impl RunnerContext {
    fn type_in(&self, keys: Keystrokes) -> bool {
        let display = self.worker.display(&self.launch_env);
        self.or_note_error(display.and_then(|it| it.type_in(&self.worker.spec().name, keys)))
            == Some(true)
    }

    /// Records an error without passing it on, since the adapter tries again later.
    fn or_note_error<T>(&self, result: Result<T>) -> Option<T> {
        let (store, name) = (self.worker.store(), &self.worker.spec().name);
        result.inspect_err(|error| store.note_error(name, error)).ok()
    }
}
