//! A member on another host, and what home asks about its agent there.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::link::FarHost;
use super::protocol::{FarCommand, Findings, Place, Request};
use crate::model::transcript::Entry;
use crate::model::{Conversation, HostName, MemberSpec};
use crate::os::paths;

/// This holds the [`Relayed`] of `paneteam far-command`. An argument would show in `ps`.
pub(super) const COMMAND_VARIABLE: &str = "PANETEAM_FAR_COMMAND";
/// This marks a process at home that runs a command for a far member.
pub(super) const FROM_HOST_VARIABLE: &str = "PANETEAM_FROM_HOST";
/// These of our variables are about the command, and hold no path that only home has.
const SENT_VARIABLES: [&str; 4] =
    ["PANETEAM_PORT", "PANETEAM_TASK", "PANETEAM_GATE", "CLAUDE_PROJECT_DIR"];

#[derive(Clone)]
pub struct FarMember {
    pub host: FarHost,
    pub place: Place,
    /// The variables by which a paneteam command at home acts as this member.
    pub identity: BTreeMap<String, String>,
}

/// All that a process needs to run one command on a member's host.
#[derive(Serialize, Deserialize)]
pub(super) struct Relayed {
    pub host: HostName,
    pub runtime_dir: PathBuf,
    pub place: Place,
    pub identity: BTreeMap<String, String>,
    pub command: FarCommand,
}

impl FarMember {
    /// Returns a command that runs `original` on the host, and has its input, output and exit status.
    /// Ending it ends all that it has started there.
    pub fn command(&self, original: &Command) -> Command {
        let text = |word: &std::ffi::OsStr| word.to_string_lossy().into_owned();
        let variables = || original.get_envs().filter_map(|(name, value)| Some((name, value?)));
        let command = FarCommand {
            words: [original.get_program()]
                .into_iter()
                .chain(original.get_args())
                .map(text)
                .collect(),
            folder: original
                .get_current_dir()
                .map_or_else(|| self.place.folder_at_home(), PathBuf::from),
            variables: sent_variables(variables().map(|(name, value)| (text(name), text(value)))),
        };
        let Self { host, place, identity } = self.clone();
        let relayed =
            Relayed { host: host.name, runtime_dir: host.runtime_dir, place, identity, command };
        let mut relay = Command::new(paneteam());
        relay.arg("far-command").env_clear().envs(variables()).current_dir("/");
        relay
            .env_remove(FROM_HOST_VARIABLE)
            .env(COMMAND_VARIABLE, serde_json::to_string(&relayed).unwrap_or_default());
        relay
    }

    pub fn can_resume(&self, conversation: &Conversation) -> Result<bool> {
        self.host.call(&Request::CanResume(conversation.clone()), None)
    }

    pub fn read_conversation(
        &self,
        conversation: &Conversation,
        spec: &MemberSpec,
    ) -> Result<Vec<Entry>> {
        let (place, spec) = (self.place.clone(), Box::new(spec.clone()));
        self.host.call(&Request::ReadConversation(place, spec, conversation.clone()), None)
    }
}

impl FarHost {
    /// Checks on the host whether this member could run there.
    pub fn examine(&self, spec: &MemberSpec) -> Result<Findings> {
        self.call(&Request::Examine(Box::new(spec.clone())), None)
    }
}

pub(super) fn sent_variables(
    all: impl Iterator<Item = (String, String)>,
) -> BTreeMap<String, String> {
    all.filter(|(name, _)| SENT_VARIABLES.contains(&name.as_str())).collect()
}

pub(super) fn paneteam() -> String {
    paths::executable().unwrap_or_else(|_| "paneteam".to_owned())
}
