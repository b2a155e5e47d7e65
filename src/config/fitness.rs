//! Whether each key stands where it has an effect, and what `[defaults]` may hold.

use super::reading::{Mistake, Spanned};
use super::syntax::Member;
use crate::model::{AgentKind, Refusal, refuse};

/// In a list or in `env`. Every member gets a copy.
const MOST_DEFAULTS: usize = 1000;

pub fn check_defaults(defaults: &Member) -> Result<(), Mistake> {
    if let Some(name) = &defaults.name {
        name.check(|_| refuse!("[defaults] cannot hold a name"; "move it under a [[member]], or to the top for the team"))?;
    }
    if let Some(owns) = &defaults.owns {
        owns.check(|_| refuse!("[defaults] cannot hold a territory"; "move `owns` under the [[member]] whose it is"))?;
    }
    for list in [&defaults.command, &defaults.args, &defaults.allow].into_iter().flatten() {
        list.check(|list| check_length(list.len()))?;
    }
    defaults.env.as_ref().map_or(Ok(()), |env| env.check(|env| check_length(env.len())))
}

fn check_length(entries: usize) -> Result<(), Refusal> {
    if entries > MOST_DEFAULTS {
        refuse!("a key in [defaults] has at most 1,000 entries"; "move it under the [[member]] that needs it");
    }
    Ok(())
}

/// Refuses a key that would do nothing for any of `agents`. Some keys are for the agent `own` alone.
pub fn check_keys_apply(
    member: &Member,
    agents: &[AgentKind],
    own: AgentKind,
) -> Result<(), Mistake> {
    let ai = agents.iter().find(|agent| agent.is_ai());
    let (has_ai, has_own) = (ai.is_some(), own.is_ai() && agents.contains(&own));
    for (key, place, applies) in [
        ("role", place(&member.role), has_ai),
        ("prompt", place(&member.prompt), has_ai),
        ("model", place(&member.model), has_own),
        ("permission_mode", place(&member.permission_mode), has_ai),
        ("allow", place(&member.allow), has_own),
        ("mcp_config", place(&member.mcp_config), has_own),
        ("nudge", place(&member.nudge), has_ai),
        ("ready", place(&member.ready), agents.contains(&AgentKind::Terminal)),
    ] {
        let Some(at) = place.filter(|_| !applies) else { continue };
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
        return Err(Mistake { at, refusal });
    }
    Ok(())
}

fn place<T>(value: &Option<Spanned<T>>) -> Option<usize> {
    value.as_ref().map(|value| value.span().start)
}

fn does_nothing(key: &str, agent: AgentKind, fitting: AgentKind) -> Refusal {
    Refusal::new(
        format!("`{key}` does nothing for agent = \"{}\"", agent.name()),
        format!("remove it, or set agent = \"{}\"", fitting.name()),
    )
}
