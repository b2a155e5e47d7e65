//! A member's settings in OpenCode's terms.

use anyhow::Result;
use serde_json::{Value, json};

use crate::model::{MemberSpec, PermissionMode, refuse};
use crate::os::Environment;

pub const INLINE_CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
/// The inline settings of version 2's interface.
pub const INTERFACE_CONFIG: &str = "OPENCODE_CLI_CONFIG_CONTENT";

pub fn check(spec: &MemberSpec, env: &Environment) -> Result<()> {
    let name = &spec.name;
    if let Some(model) = spec.model.as_ref().filter(|model| !model.contains('/')) {
        refuse!("{name}'s `model` {model} names no provider, which OpenCode needs"; "write it as provider/model; `opencode models` lists them");
    }
    if env.get("OPENCODE_PURE").is_some_and(|value| value != "0" && value != "false") {
        refuse!("OPENCODE_PURE turns off the plugin that {name} needs"; "unset it");
    }
    inline_config(env, INLINE_CONFIG).and(inline_config(env, INTERFACE_CONFIG)).map(drop)
}

/// Returns the user's own inline configuration, which we add to.
pub fn inline_config(env: &Environment, name: &str) -> Result<Value> {
    let Some(text) = env.get(name) else { return Ok(json!({})) };
    match serde_json::from_slice(text.as_encoded_bytes()).ok().filter(Value::is_object) {
        Some(config) => Ok(config),
        None => {
            refuse!("{name} is not a plain JSON object"; "remove any comments from it, or unset it")
        }
    }
}

/// Returns the rule that `mode` gives each kind of call that changes something. `mcp` stands for
/// all servers but ours.
pub fn permissions(mode: Option<PermissionMode>) -> Value {
    let (edit, other) = match mode {
        None => return json!({}),
        Some(PermissionMode::BypassPermissions) => ("allow", "allow"),
        Some(PermissionMode::AcceptEdits) => ("allow", "ask"),
        Some(PermissionMode::Manual) => ("ask", "ask"),
        Some(PermissionMode::Plan) => ("deny", "ask"),
        Some(_) => ("deny", "deny"),
    };
    json!({
        "edit": edit, "bash": other, "webfetch": other, "websearch": other, "mcp": other,
        "external_directory": other, "doom_loop": other,
    })
}
