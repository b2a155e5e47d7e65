//! These checks refuse a key where it would have no effect, and limit what `[defaults]` may hold.

use super::parse::{FileError, Spanned};
use super::syntax::Member;
use crate::model::{AgentKind, Refusal, refuse};

/// This limits each list and `env` in `[defaults]`, because every member gets a copy.
const MAX_DEFAULTS: usize = 1000;

pub fn check_defaults(defaults: &Member) -> Result<(), FileError> {
    if let Some(name) = &defaults.name {
        name.check(|_| refuse!("[defaults] cannot hold a name"; "move it under a [[member]], or to the top for the team"))?;
    }
    if let Some(count) = &defaults.count {
        count.check(|_| refuse!("[defaults] cannot hold a count"; "move it under the [[member]] that is to have copies"))?;
    }
    if let Some(owns) = &defaults.owns {
        owns.check(|_| refuse!("[defaults] cannot hold a territory"; "move `owns` under the [[member]] that owns those files"))?;
    }
    for list in [&defaults.command, &defaults.args, &defaults.allow].into_iter().flatten() {
        list.check(|list| check_length(list.len()))?;
    }
    defaults.env.as_ref().map_or(Ok(()), |env| env.check(|env| check_length(env.len())))
}

fn check_length(entries: usize) -> Result<(), Refusal> {
    if entries > MAX_DEFAULTS {
        refuse!("a key in [defaults] has at most 1,000 entries"; "move it under the [[member]] that needs it");
    }
    Ok(())
}

/// Refuses a key that would do nothing for any of `agents`. Some keys apply only to `own`.
pub fn check_keys_apply(
    member: &Member,
    agents: &[AgentKind],
    own: AgentKind,
) -> Result<(), FileError> {
    let ai = agents.iter().find(|agent| agent.is_ai());
    let (has_ai, has_own) = (ai.is_some(), own.is_ai() && agents.contains(&own));
    for (key, offset, applies) in [
        ("role", offset(&member.role), has_ai),
        ("prompt", offset(&member.prompt), has_ai),
        ("model", offset(&member.model), has_own),
        ("permission_mode", offset(&member.permission_mode), has_ai),
        ("allow", offset(&member.allow), has_own),
        ("mcp_config", offset(&member.mcp_config), has_own),
        ("sandbox", offset(&member.sandbox), has_ai),
        ("context", offset(&member.context), has_ai),
        ("nudge", offset(&member.nudge), has_ai),
        ("prompt_timeout", offset(&member.prompt_timeout), has_ai),
        ("task_timeout", offset(&member.task_timeout), has_ai),
        ("task_tokens", offset(&member.task_tokens), has_ai),
        ("ready", offset(&member.ready), agents.contains(&AgentKind::Terminal)),
    ] {
        let Some(at) = offset.filter(|_| !applies) else { continue };
        let refusal = match ai {
            _ if key == "ready" => does_nothing(key, agents[0], AgentKind::Terminal),
            None => does_nothing(key, agents[0], AgentKind::Claude),
            Some(other) => Refusal::new(
                format!("`{key}` in [defaults] is for {}, which no member runs", own.name()),
                format!(
                    "move it under a [[member]], or set agent = \"{}\" beside it",
                    other.name()
                ),
            ),
        };
        return Err(FileError { at, refusal });
    }
    Ok(())
}

fn offset<T>(value: &Option<Spanned<T>>) -> Option<usize> {
    value.as_ref().map(|value| value.span().start)
}

fn does_nothing(key: &str, agent: AgentKind, needed: AgentKind) -> Refusal {
    Refusal::new(
        format!("`{key}` does nothing for agent = \"{}\"", agent.name()),
        format!("remove it, or set agent = \"{}\"", needed.name()),
    )
}
