//! Pi as a member.

use super::profile::Profile;
use crate::model::AgentKind;

pub const PROFILE: Profile = Profile {
    agent: AgentKind::Pi,
    title: "Pi",
    packages: &["@earendil-works/pi-coding-agent"],
    oldest: [1, 12, 0],
    tested: &[[1, 12, 0]],
    ..Profile::DEFAULTS
};
