//! GitHub Copilot CLI as a member.

use super::profile::Profile;
use crate::model::AgentKind;

pub const PROFILE: Profile = Profile {
    agent: AgentKind::Copilot,
    title: "Copilot CLI",
    packages: &["@github/copilot"],
    oldest: [1, 0, 102],
    tested: &[[1, 0, 102]],
    ..Profile::DEFAULTS
};
