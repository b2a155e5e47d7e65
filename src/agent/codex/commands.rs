//! Follows Codex's shell commands for the snapshots.
//!
//! Without our hook, nothing holds a command back until we have saved the user's work. So we save it
//! whenever the model is about to choose one: as a turn begins, and after each command.

use serde_json::Value;

use super::hook::HookState;
use crate::agent::Host;

#[derive(Default)]
pub struct CommandWatcher {
    /// We have saved in this turn, and no command has ended since.
    has_saved: bool,
}

impl CommandWatcher {
    /// Takes note if the server's `message` says that a command has ended.
    pub fn read(&mut self, message: &Value, hook: HookState, host: &dyn Host) {
        if message["method"] == "item/completed"
            && message["params"]["item"]["type"] == "commandExecution"
        {
            self.has_saved = false;
            if hook == HookState::Active {
                host.after_command();
            }
        }
    }

    pub fn is_due(&self, hook: HookState, is_in_turn: bool) -> bool {
        is_in_turn && hook != HookState::Active && !self.has_saved
    }

    /// Returns whether to save now. If a turn has just ended, the next one stays due until the next
    /// look, since the runner first has to settle the turn that has ended.
    pub fn must_save(&mut self, hook: HookState, is_in_turn: bool, has_turn_ended: bool) -> bool {
        let goes_on = is_in_turn && !has_turn_ended;
        let must_save = self.is_due(hook, goes_on);
        self.has_saved = goes_on && (self.has_saved || must_save);
        must_save
    }
}

#[test]
fn each_turn_without_the_hook_saves_once_the_last_has_been_settled() {
    use HookState::{Active, Disabled, Untrusted};
    let mut watcher = CommandWatcher::default();
    for (hook, is_in_turn, has_turn_ended, expected) in [
        (Untrusted, false, false, false),
        (Untrusted, true, false, true),
        (Untrusted, true, false, false),
        (Untrusted, true, true, false),
        (Untrusted, true, false, true),
        (Untrusted, false, false, false),
        (Active, true, false, false),
        (Disabled, true, false, true),
    ] {
        assert_eq!(watcher.must_save(hook, is_in_turn, has_turn_ended), expected);
    }
}
