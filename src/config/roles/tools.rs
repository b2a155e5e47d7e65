//! This module reads `tools`, `disallowedTools` and `mcpServers` as they apply to a subagent.

use std::collections::BTreeSet;

use serde_json::Value;

use super::front_matter::items;
use crate::model::{Refusal, Role, refuse, text};

pub fn allow(role: &mut Role, value: &Value) -> Result<(), Refusal> {
    let entries = list("tools", value)?;
    if entries.contains(&"*") {
        return Ok(());
    }
    if entries.is_empty() {
        role.notes.push("`tools` is empty, which leaves only the team's tools".into());
    }
    let mut tools = BTreeSet::new();
    for entry in entries {
        let shown = text::line(entry, 60);
        match parse(entry) {
            Some((tool, Some(types))) if tool == "Agent" => tools.extend([tool + types]),
            Some((tool, pattern)) => {
                role.notes.extend(pattern.map(|_| {
                    format!("`{shown}` in `tools` counts as `{tool}`, as it does for a subagent")
                }));
                tools.insert(tool);
            }
            None => role.notes.push(format!("`{shown}` in `tools` is not the name of a tool")),
        }
    }
    role.tools = Some(tools);
    Ok(())
}

/// Refuses a role that lists tools, and could use none of them.
pub fn check_usable(role: &Role, listed: &Value) -> Result<(), Refusal> {
    let is_forbidden = |tool: &String| {
        let covers = |entry: &String| {
            Role::covers(entry, tool) || (entry == Role::ALL_SERVERS && tool.starts_with("mcp__"))
        };
        !Role::covers(Role::TEAM_TOOLS, tool) && role.disallowed_tools.iter().any(covers)
    };
    let entries = list("tools", listed)?;
    if !entries.is_empty() && role.tools.as_ref().is_some_and(|it| it.iter().all(is_forbidden)) {
        refuse!(
            "`tools: {}` leaves it no tool that it can use", text::line(&entries.join(", "), 100);
            "name tools as Claude Code does, such as Read and Bash, or remove `tools` to allow all"
        );
    }
    Ok(())
}

pub fn disallow(role: &mut Role, value: &Value) -> Result<(), Refusal> {
    for entry in list("disallowedTools", value)? {
        let shown = text::line(entry, 60);
        let all_servers = (entry == Role::ALL_SERVERS).then(|| (entry.to_owned(), None));
        let Some((tool, pattern)) = all_servers.or_else(|| parse(entry)) else {
            refuse!(
                "`{shown}` in `disallowedTools` would forbid nothing";
                "name a tool such as Write, a server such as mcp__github, or mcp__* for all servers"
            );
        };
        if Role::covers(Role::TEAM_TOOLS, &tool) {
            let note = format!("`{shown}` in `disallowedTools` has no effect on the team's tools");
            role.notes.push(note);
            continue;
        }
        role.notes.extend(pattern.map(|_| {
            format!("`{shown}` in `disallowedTools` counts as `{tool}`, as it does for a subagent")
        }));
        role.disallowed_tools.insert(tool);
    }
    Ok(())
}

/// Each item names a server that is configured elsewhere, or defines some. Either way the role may
/// use their tools, whatever its `tools` says.
pub fn add_servers(role: &mut Role, value: &Value) {
    for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
        match (item.as_object(), items(item)) {
            (Some(defined), _) => {
                defined.iter().for_each(|(name, it)| add_server(role, name, Some(it)));
            }
            (_, Some(names)) => names.iter().for_each(|name| add_server(role, name, None)),
            _ => {
                role.notes.push("an item of `mcpServers` is neither a name nor a definition".into())
            }
        }
    }
}

fn add_server(role: &mut Role, name: &str, definition: Option<&Value>) {
    let entry = format!("mcp__{}", name.replace(|c| !is_name_char(c), "_"));
    let is_valid =
        |it: &Value| it["command"].is_string() || (it["url"].is_string() && it["type"].is_string());
    let problem = match definition {
        Some(_) if entry == Role::TEAM_TOOLS => "that is the name of the team's server",
        Some(it) if !is_valid(it) => "it needs a `command`, or a `type` and a `url`",
        _ => {
            role.mcp_servers.extend(definition.map(|it| (name.to_owned(), it.clone())));
            if let Some(tools) = &mut role.tools {
                tools.insert(entry);
            }
            return;
        }
    };
    role.notes.push(format!("`{}` in `mcpServers` has no effect: {problem}", text::line(name, 60)));
}

fn list<'a>(key: &str, value: &'a Value) -> Result<Vec<&'a str>, Refusal> {
    let Some(entries) = items(value) else {
        refuse!("`{key}` is not a list of names"; "write it as `{key}: Read, Grep`");
    };
    Ok(entries)
}

/// Returns the usual spelling of the tool or server that an entry names, and any brackets after it.
fn parse(entry: &str) -> Option<(String, Option<&str>)> {
    let (name, brackets) = entry.split_at(entry.find('(').unwrap_or(entry.len()));
    let name = if name == "Task" { "Agent" } else { name.strip_suffix("__*").unwrap_or(name) };
    let has_valid_start = name.starts_with("mcp__") || name.starts_with(|c: char| c.is_uppercase());
    (has_valid_start && name.chars().all(is_name_char))
        .then(|| (name.to_owned(), Some(brackets).filter(|it| !it.is_empty())))
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_list_of_tools_means_the_same_however_it_is_divided(
            tools in prop::collection::vec(("[B-D][a-z]{0,3}|mcp__[a-c]", "(\\([a :,*]{0,6}\\))?"), 1..5),
            gap in "[, \n]{1,3}",
        ) {
            let entries: Vec<_> = tools.iter().map(|(name, pattern)| format!("{name}{pattern}")).collect();
            let names = BTreeSet::from_iter(tools.into_iter().map(|(name, _)| name));
            for value in [Value::from(entries.join(&gap)), Value::from(entries)] {
                let mut role = Role::default();
                allow(&mut role, &value).and(disallow(&mut role, &value)).unwrap();
                prop_assert_eq!((role.tools.as_ref(), &role.disallowed_tools), (Some(&names), &names));
            }
        }
    }
}
