//! Decides which events alert the user, so that each need causes one alert.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Event, MemberName, Need, TeamName, text};

/// One notification for the user.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Alert {
    pub kind: Need,
    pub member: Option<MemberName>,
    pub text: String,
}

impl Alert {
    /// Returns the place on the web page that shows what it is about.
    pub fn page(&self, team: &TeamName) -> String {
        match (self.kind, &self.member) {
            (Need::Mail, _) => format!("{team}/mail"),
            (_, Some(member)) => format!("{team}/needs/{member}"),
            (_, None) => team.to_string(),
        }
    }
}

/// Each member's last alert. It is kept so that hitting the same limit repeatedly alerts only once.
#[derive(Debug, Default)]
pub struct Alerts(BTreeMap<MemberName, (Need, String)>);

impl Alerts {
    /// Returns the alerts for the events of one change.
    pub fn of(&mut self, events: &[Event]) -> Vec<Alert> {
        let mut alerts: Vec<Alert> = Vec::new();
        for event in events {
            match event {
                Event::State { member, state, reason, need, .. } => {
                    let Some(kind) = need.or(state.need()) else {
                        // The member has moved on, so a later prompt for the same tool call is a
                        // new one.
                        self.0.retain(|name, last| name != member || last.0 != Need::Permission);
                        continue;
                    };
                    let reason = reason.clone().unwrap_or_default();
                    let is_repeat = match self.0.insert(member.clone(), (kind, reason.clone())) {
                        Some((Need::Limit, _)) => kind == Need::Limit,
                        last => kind == Need::Permission && last == Some((kind, reason.clone())),
                    };
                    let verb = if kind == Need::Failure { "has failed" } else { "is waiting" };
                    let text = format!("{member} {verb}: {reason}");
                    if !is_repeat {
                        alerts.push(Alert { kind, member: Some(member.clone()), text });
                    }
                }
                Event::Answer { member, .. } => drop(self.0.remove(member)),
                Event::Question { member, text, calls: true } => alerts.push(Alert {
                    kind: Need::Question,
                    member: Some(member.clone()),
                    text: format!("{member} asks: {text}"),
                }),
                // A failure's mail is in the same change as the failure, and needs no second alert.
                Event::Mail { message, .. }
                    if message.to.is_user() && alerts.iter().all(|it| it.kind != Need::Failure) =>
                {
                    let text = format!("{}: {}", message.from, text::line(&message.text, 300));
                    alerts.push(Alert {
                        kind: Need::Mail,
                        member: Some(message.from.name.clone()),
                        text,
                    });
                }
                _ => {}
            }
        }
        alerts
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::State;

    /// Counts the alerts that these states cause, if each need has the same reason.
    fn count_alerts(needs: &[Option<Need>]) -> usize {
        let state = |&need: &Option<Need>| Event::State {
            member: "api".parse().unwrap(),
            state: if need.is_some() { State::Waiting } else { State::Working },
            reason: need.map(|_| "cargo test".to_owned()),
            need,
            unfinished: true,
        };
        Alerts::default().of(&Vec::from_iter(needs.iter().map(state))).len()
    }

    #[test]
    fn a_prompt_calls_each_time_that_it_opens_and_a_limit_only_once() {
        let (prompt, limit) = (Some(Need::Permission), Some(Need::Limit));
        assert_eq!(count_alerts(&[prompt, prompt]), 1);
        assert_eq!(count_alerts(&[prompt, None, prompt]), 2);
        assert_eq!(count_alerts(&[limit, None, limit]), 1);
    }
}
