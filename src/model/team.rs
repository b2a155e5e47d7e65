//! A team as it was asked for.

use serde::{Deserialize, Serialize};

use super::{MemberName, MemberSpec, Refusal};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    #[default]
    LeadLeft,
    Grid,
}

impl std::str::FromStr for Layout {
    type Err = Refusal;

    fn from_str(name: &str) -> Result<Self, Refusal> {
        match name.to_ascii_lowercase().as_str() {
            "lead-left" => Ok(Self::LeadLeft),
            "grid" => Ok(Self::Grid),
            _ => Err(Refusal::unknown("layout", name, &["lead-left", "grid"])),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TeamSpec {
    pub goal: Option<String>,
    pub layout: Layout,
    /// Never empty. The first member leads.
    pub members: Vec<MemberSpec>,
}

impl TeamSpec {
    pub fn lead(&self) -> &MemberName {
        &self.members[0].name
    }

    pub fn find(&self, name: &MemberName) -> Option<&MemberSpec> {
        self.members.iter().find(|member| member.name == *name)
    }

    /// The member that `name` means, in any letter case.
    pub fn member(&self, name: &str) -> Result<&MemberSpec, Refusal> {
        self.members.iter().find(|member| member.name.is(name)).ok_or_else(|| {
            let names: Vec<_> = self.members.iter().map(|member| member.name.as_str()).collect();
            Refusal::unknown("member", name, &names)
        })
    }

    /// The member or the `user` that `name` means, in any letter case.
    pub fn resolve(&self, name: &str) -> Result<MemberName, Refusal> {
        let user = MemberName::user();
        let everyone = || self.members.iter().map(|member| &member.name).chain([&user]);
        everyone().find(|known| known.is(name)).cloned().ok_or_else(|| {
            Refusal::unknown(
                "member",
                name,
                &everyone().map(MemberName::as_str).collect::<Vec<_>>(),
            )
        })
    }
}
