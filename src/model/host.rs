//! The name of another machine that members run on.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Refusal, refuse, text};

/// An ssh destination, such as `buildbox` or `me@10.0.0.7`. No part of it can pass for an option.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct HostName(String);

impl HostName {
    /// An empty name stands for this machine.
    pub fn parse(name: &str) -> Result<Option<Self>, Refusal> {
        (!name.is_empty()).then(|| name.to_owned().try_into()).transpose()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for HostName {
    type Error = Refusal;

    fn try_from(name: String) -> Result<Self, Refusal> {
        let is_plain =
            name.bytes().all(|it| it.is_ascii_alphanumeric() || b"._-@:/[]".contains(&it));
        if name.split(['@', '/']).any(|part| part.starts_with('-')) {
            refuse!("a host's name cannot start with a dash"; "give ssh's options in ~/.ssh/config");
        }
        if !is_plain || !(1..=255).contains(&name.len()) {
            refuse!("{:?} is no ssh destination", text::line(&name, 60); "write it as you would after `ssh`, such as buildbox or me@buildbox");
        }
        Ok(Self(name))
    }
}

impl fmt::Display for HostName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[test]
fn only_a_plain_destination_is_a_host() {
    for name in ["box", "Me@box.example.org", "ssh://me@[::1]:2222", "build-2"] {
        assert_eq!(HostName::parse(name).unwrap().unwrap().as_str(), name);
    }
    for name in ["-oProxyCommand=x", "me@-box", "ssh://-box", "a b", "a;b", "a$b", "a%h", "a\n"] {
        assert!(HostName::parse(name).is_err(), "{name}");
    }
}
