//! This module turns a list of agents, such as `claude:2,codex`, into a team file.

use crate::model::{AgentKind, Refusal, limits, refuse, text};

/// A list of agents is stored as the name of a template, so that `up` finds its team again.
pub fn is_agent_list(name: &str) -> bool {
    name.contains(':')
}

pub fn parse_agent_list(list: &str) -> Result<Vec<(AgentKind, usize)>, Refusal> {
    let known =
        Vec::from_iter(AgentKind::ALL.iter().copied().filter(|it| it.is_ai()).map(AgentKind::name));
    let entry = |entry: &str| {
        let (name, count) = entry.split_once(':').unwrap_or((entry, "1"));
        let agent = AgentKind::parse(name.trim()).ok().filter(|agent| agent.is_ai());
        let agent = agent.ok_or_else(|| Refusal::unknown("agent", name, &known))?;
        let Ok(count @ 1..) = count.trim().parse() else {
            refuse!("`{}` is not a number of members", text::line(count, 40); "give 1 to {}, as in claude:2,codex", limits::MEMBERS);
        };
        Ok((agent, count))
    };
    let entries: Vec<_> = list.split(',').map(entry).collect::<Result<_, _>>()?;
    limits::check_members(entries.iter().map(|(_, count)| *count).fold(0, usize::saturating_add))?;
    Ok(entries)
}

/// Names the first member `lead`, and the others after their agent.
pub fn team_file_for(list: &[(AgentKind, usize)]) -> String {
    let agents: Vec<_> = list.iter().flat_map(|(it, count)| vec![it.name(); *count]).collect();
    let entry = |(at, agent): (usize, &&str)| {
        let name = match agents[..=at].iter().skip(1).filter(|other| *other == agent).count() {
            0 => "lead".to_owned(),
            1 => (*agent).to_owned(),
            nth => format!("{agent}-{nth}"),
        };
        format!("[[member]]\nname = \"{name}\"\nagent = \"{agent}\"\n\n")
    };
    agents.iter().enumerate().map(entry).collect()
}
