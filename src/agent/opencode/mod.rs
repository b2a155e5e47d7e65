//! OpenCode as a member.
//!
//! A plugin, named in a variable for that one process, does what is asked of it over the runner's
//! socket. So OpenCode opens no port, and none of the user's files is changed.

mod session;

use anyhow::Result;
use serde_json::{Value, json};

use super::guard::HARMLESS;
use super::profile::Profile;
use crate::model::{AgentKind, MemberSpec, refuse};
use crate::os::Environment;

const INLINE_CONFIG: &str = "OPENCODE_CONFIG_CONTENT";

pub const PROFILE: Profile = Profile {
    agent: AgentKind::OpenCode,
    title: "OpenCode",
    package: "opencode-ai",
    oldest: [1, 19],
    login: "log in with `opencode auth login`",
    lacks_modes: &["auto"],
    our_flags: &[
        "--pure",
        "--mini",
        "--auto",
        "--agent",
        "--model",
        "-m",
        "--session",
        "-s",
        "--continue",
        "-c",
        "--fork",
        "--prompt",
        "--port",
        "--hostname",
        "--mdns",
    ],
    account: &["OPENCODE_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY"],
    markers: &["OPENCODE", "OPENCODE_PID"],
    replaced: &[INLINE_CONFIG],
    tools: &[
        ("read", "Read"),
        ("lsp", "Read"),
        ("glob", "Glob"),
        ("grep", "Grep"),
        ("bash", "Bash"),
        ("edit", "Edit"),
        ("write", "Write"),
        ("apply_patch", "Edit"),
        ("apply_patch", "Write"),
        ("webfetch", "WebFetch"),
        ("websearch", "WebSearch"),
        ("task", "Agent"),
        ("skill", "Skill"),
        ("question", "AskUserQuestion"),
        ("todowrite", HARMLESS),
    ],
    team_tools: "paneteam_",
    takes_effort: false,
    check_more,
    // Only OpenCode can look into its database. If the session is gone, the plugin makes another.
    can_resume: |_| true,
    prepare: |setup, command| Ok(Box::new(session::Session::prepare(setup, command)?)),
};

fn check_more(spec: &MemberSpec, env: &Environment) -> Result<()> {
    let name = &spec.name;
    if let Some(model) = spec.model.as_ref().filter(|model| !model.contains('/')) {
        refuse!("{name}'s `model` {model} names no provider, which OpenCode needs"; "write it as provider/model; `opencode models` lists them");
    }
    if env.get("OPENCODE_PURE").is_some_and(|value| value != "0" && value != "false") {
        refuse!("OPENCODE_PURE turns off the plugin that {name} needs"; "unset it");
    }
    inline_config(env).map(drop)
}

/// What the user has put in the variable that we add to.
fn inline_config(env: &Environment) -> Result<Value> {
    let Some(text) = env.get(INLINE_CONFIG) else { return Ok(json!({})) };
    match serde_json::from_slice(text.as_encoded_bytes()).ok().filter(Value::is_object) {
        Some(config) => Ok(config),
        None => {
            refuse!("{INLINE_CONFIG} is not a plain JSON object"; "remove any comments from it, or unset it")
        }
    }
}

/// What a mode does with each kind of call that changes something. `mcp` is every other server.
fn permissions(mode: Option<&str>) -> Value {
    let (edit, other) = match mode {
        None => return json!({}),
        Some("bypassPermissions") => ("allow", "allow"),
        Some("acceptEdits") => ("allow", "ask"),
        Some("manual") => ("ask", "ask"),
        Some("plan") => ("deny", "ask"),
        Some(_) => ("deny", "deny"),
    };
    json!({
        "edit": edit, "bash": other, "webfetch": other, "websearch": other, "mcp": other,
        "external_directory": other, "doom_loop": other,
    })
}
