//! Reads the team hooks in Claude Code's settings and plugins as gates. Claude Code runs them only
//! for its own teams, so we have to.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::opening::{answers_file, is_trusted};
use super::settings::Settings;
use crate::config::{Plugin, Plugins};
use crate::model::{Gate, GateEvent, GateKind, refuse};
use crate::os::{Environment, claude_settings};

const OPT_OUT_HINT: &str = "or set claude_hooks = false under [gates] in the team file";

#[derive(Deserialize)]
struct Group {
    hooks: Vec<Hook>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hook {
    r#type: String,
    command: Option<String>,
    /// If `args` is set, the command runs without a shell.
    args: Option<Vec<String>>,
    shell: Option<String>,
    timeout: Option<f64>,
    #[serde(default)]
    r#async: bool,
    /// This filters tool calls. Gate events are not tool calls, so a hook with a filter never runs.
    r#if: Option<Value>,
}

/// Returns the hooks that apply in `folder`. A hook that we cannot run is an error, since it may be
/// a guard.
pub fn gates(folder: &Path, env: &Environment) -> Result<Vec<Gate>> {
    let settings = Settings::load(folder, env);
    if let Some(file) = settings.broken().find(|file| mentions_gate(file)) {
        refuse!("{} is not valid JSON, so its hooks cannot be run", file.display(); "correct it, {OPT_OUT_HINT}");
    }
    let (plugins, answers) = (Plugins::load(folder, env), answers_file(env));
    let lacks_trust = std::cell::LazyCell::new(|| !is_trusted(folder, &answers));
    let mut gates: Vec<Gate> = Vec::new();
    for event in GateEvent::ALL.into_iter().filter(|_| settings.hooks_disabled().is_none()) {
        let (name, key) = (event.name(), format!("/hooks/{}", event.name()));
        let own = settings.values(&key).map(|(file, groups)| (None, file, groups));
        let of_plugins = plugins.hooks(name).map(|(it, file, groups)| (Some(it), file, groups));
        for (plugin, file, groups) in own.chain(of_plugins) {
            let is_projects =
                plugin.map_or_else(|| claude_settings::is_projects(file, env), |it| it.is_projects);
            let groups = match Vec::<Group>::deserialize(groups) {
                Ok(groups) => groups,
                Err(error) => {
                    refuse!("the {name} hooks in {} are malformed: {error}", file.display(); "correct them, {OPT_OUT_HINT}")
                }
            };
            for hook in
                groups.into_iter().flat_map(|group| group.hooks).filter(|it| it.r#if.is_none())
            {
                let Some(mut gate) = hook.gate(event) else {
                    refuse!(
                        "a {name} hook in {} is of the type `{}`, and paneteam runs only commands", file.display(), hook.r#type;
                        "make it a command, {OPT_OUT_HINT}"
                    );
                };
                if let Some(plugin) = plugin {
                    add_plugin_paths(&mut gate, plugin);
                }
                gate.awaits_trust_in = (is_projects && *lacks_trust).then(|| answers.clone());
                let is_same = |it: &Gate| {
                    (it.event, &it.command, &it.env) == (event, &gate.command, &gate.env)
                };
                match gates.iter().position(is_same) {
                    Some(at) if !is_projects => gates[at].awaits_trust_in = None,
                    Some(_) => {}
                    None => gates.push(gate),
                }
            }
        }
    }
    Ok(gates)
}

/// Claude Code gives a plugin's hook these paths as variables, and also writes them into its command.
fn add_plugin_paths(gate: &mut Gate, plugin: &Plugin) {
    for (name, path) in [("CLAUDE_PLUGIN_ROOT", &plugin.root), ("CLAUDE_PLUGIN_DATA", &plugin.data)]
    {
        let path = path.to_string_lossy().into_owned();
        // A shell line is left to read the variable if the path could be taken for commands.
        let is_safe = gate.has_placeholders || !path.contains(|c| "$`'\"\\;&|<>()\n".contains(c));
        for word in gate.command.iter_mut().filter(|_| is_safe) {
            *word = word.replace(&format!("${{{name}}}"), &path);
        }
        gate.env.insert(name.to_owned(), path);
    }
}

impl Hook {
    fn gate(&self, event: GateEvent) -> Option<Gate> {
        let line = self.command.as_ref().filter(|_| self.r#type == "command")?;
        let mut command = match &self.args {
            Some(args) => [line].into_iter().chain(args).cloned().collect(),
            None => Gate::shell(line),
        };
        if let (Some(shell), None) = (&self.shell, &self.args) {
            command[0].clone_from(shell);
        }
        let kind = if self.r#async { GateKind::Background } else { GateKind::Hook };
        let seconds =
            self.timeout.filter(|&seconds| seconds > 0.0).unwrap_or(Gate::DEFAULT_SECONDS);
        Some(Gate {
            has_placeholders: self.args.is_some(),
            ..Gate::new(event, kind, command, seconds)
        })
    }
}

fn mentions_gate(file: &Path) -> bool {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    text.contains("enabledPlugins")
        || GateEvent::ALL.iter().any(|event| text.contains(event.name()))
}
