//! A team in one line, such as `claude:2,codex`.

use crate::model::{AgentKind, Refusal, limits, refuse, text};

/// A list of agents is kept as the name of a template, so that `up` finds its team again.
pub fn is_lineup(name: &str) -> bool {
    name.contains(':')
}

/// Reads a list such as `claude:2,codex`.
pub fn lineup(list: &str) -> Result<Vec<(AgentKind, usize)>, Refusal> {
    let known =
        Vec::from_iter(AgentKind::ALL.into_iter().filter(|it| it.is_ai()).map(AgentKind::name));
    let entry = |entry: &str| {
        let (name, count) = entry.split_once(':').unwrap_or((entry, "1"));
        let agent = AgentKind::parse(name.trim()).ok().filter(|agent| agent.is_ai());
        let agent = agent.ok_or_else(|| Refusal::unknown("agent", name, &known))?;
        match count.trim().parse() {
            Ok(count @ 1..) => Ok((agent, count)),
            _ => {
                refuse!("`{}` is not a number of members", text::line(count, 40); "give 1 to {}, as in claude:2,codex", limits::MEMBERS)
            }
        }
    };
    let entries: Vec<_> = list.split(',').map(entry).collect::<Result<_, _>>()?;
    limits::check_members(entries.iter().map(|(_, count)| *count).fold(0, usize::saturating_add))?;
    Ok(entries)
}

/// The team file for a list of agents. The first is `lead`, and the others are named for their agent.
pub fn team_of(lineup: &[(AgentKind, usize)]) -> String {
    let agents: Vec<_> =
        lineup.iter().flat_map(|(agent, count)| vec![agent.name(); *count]).collect();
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_list_is_refused_or_makes_a_team_of_that_size(list in "((claude|Codex|exec|)(:[-0-9]{0,2})?,){0,3}gemini(:[1-9])?") {
            if let Ok(entries) = lineup(&list) {
                let members = crate::config::parse(&team_of(&entries), "/".as_ref()).ok().unwrap().spec.members;
                prop_assert_eq!(members.len(), entries.iter().map(|(_, count)| count).sum::<usize>());
                prop_assert_eq!(members[0].agent, entries[0].0);
            }
        }
    }
}
