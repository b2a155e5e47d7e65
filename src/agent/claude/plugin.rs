//! Our plugin, through which a running Claude Code is given a new conversation or a further goal.
//! It asks for each order with `paneteam hook --order`, and for the next once that one is done.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use crate::agent::Setup;
use crate::agent::hook_call::WaitingHook;
use crate::model::Message;
use crate::os::files;

/// After this long, we take it that the plugin has died while it was clearing the conversation.
const CLEAR_TIMEOUT: Duration = Duration::from_secs(60);

/// Writes the plugin, and has `command` load it. It puts the tools `deferred` behind `ToolSearch`.
pub fn configure(
    command: &mut Command,
    setup: &Setup<'_>,
    socket: &str,
    deferred: &[&str],
) -> Result<()> {
    let (dir, take_order) =
        (setup.member_dir.join("plugin"), json!([setup.paneteam, "hook", socket, "--order"]));
    let settings = json!({ "takeOrder": take_order, "deferred": deferred });
    let module =
        include_str!("plugin.js").replace("{ takeOrder: [], deferred: [] }", &settings.to_string());
    for (name, contents) in [
        (".claude-plugin/plugin.json", r#"{"name": "paneteam-runner"}"#),
        ("hooks/hooks.json", r#"{"modules": ["./plugin.js"]}"#),
        ("hooks/plugin.js", &module),
    ] {
        files::write_with_folders(&dir.join(name), contents)?;
    }
    command.arg("--plugin-dir").arg(dir);
    Ok(())
}

#[derive(Default)]
pub struct Plugin {
    waiting: Option<WaitingHook>,
    /// This is set while the plugin clears the conversation.
    give_up_at: Option<Instant>,
    /// The goal that the plugin is submitting.
    goal: Option<Message>,
}

impl Plugin {
    /// `outcome` is what the plugin says of its last order. Returns a goal that Claude Code has dropped.
    pub fn note_waiting(&mut self, hook: WaitingHook, outcome: &str) -> Option<Message> {
        (self.waiting, self.give_up_at) = (Some(hook), None);
        self.goal.take().filter(|_| outcome == "dropped")
    }

    /// A policy may keep the plugin from loading, and then it is never ready.
    pub fn is_ready(&self) -> bool {
        self.waiting.is_some()
    }

    pub fn clear_conversation(&mut self) {
        if let Some(hook) = self.waiting.take() {
            hook.print(Some(json!({ "clear": true })));
            self.give_up_at = Some(Instant::now() + CLEAR_TIMEOUT);
        }
    }

    /// Returns the latest time by which the conversation will be cleared, while that is under way.
    pub fn clearing_until(&self) -> Option<Instant> {
        self.give_up_at.filter(|&time| time > Instant::now())
    }

    /// The model reads `text` as its user's prompt, once it is idle.
    pub fn submit(&mut self, goal: Message, text: String) {
        self.goal = Some(goal);
        self.waiting.take().into_iter().for_each(|it| it.print(Some(json!({ "prompt": text }))));
    }
}
