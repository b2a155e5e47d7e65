//! Finds an agent's version, and words what follows if it is not one that the adapter was tested on.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::profile::Profile;
use crate::model::{refuse, text};
use crate::os::command::output_within;
use crate::os::{Environment, files};

pub type Version = [u32; 3];

const TIMEOUT: Duration = Duration::from_secs(25);

pub fn show(version: Version) -> String {
    version.map(|part| part.to_string()).join(".")
}

impl Profile {
    /// Refuses a version that is too old, and a Node.js that is too old for it.
    pub fn version(&self, mut command: Command, env: &Environment) -> Result<Version> {
        let (title, package) = (self.title, self.packages[0]);
        let manifest = self.manifest(&command);
        if let Some(wanted) = manifest["engines"]["node"].as_str().and_then(lowest_version) {
            self.check_node(wanted, &command, env)?;
        }
        let asked = || text::version(&output_within(TIMEOUT, command.arg("--version"))?);
        let Some(version) = version_in(&manifest).or_else(asked) else {
            refuse!("`{} --version` gives no version of {title}", self.agent.name(); "run it yourself to see why, or reinstall it with `npm install -g {package}`");
        };
        if version < self.oldest {
            // Without a word, npm installs an old release if the latest needs a newer Node.js.
            let by_npm = format!("`npm install -g {package}@latest`, under a current Node.js");
            let upgrade = self.upgrade_command.map_or(by_npm, |command| format!("`{command}`"));
            refuse!("{title} {} is older than {}", show(version), show(self.oldest).trim_end_matches(".0"); "upgrade it with {upgrade}");
        }
        Ok(version)
    }

    /// Reads the version from npm's manifest, since running the program can take seconds.
    pub fn installed_version(&self, command: &Command) -> Option<Version> {
        version_in(&self.manifest(command))
    }

    /// Returns a sentence if `version` has a higher major number than any that was tested.
    pub fn untested_major(&self, version: Version) -> Option<String> {
        let tested = *self.tested.last().filter(|tested| version[0] > tested[0])?;
        Some(format!(
            "{} {} is newer than {}, on which paneteam was tested",
            self.title,
            show(version),
            show(tested)
        ))
    }

    /// Returns the next step for a version that is too new.
    pub fn downgrade_hint(&self) -> String {
        let tested = show(self.tested.last().copied().unwrap_or(self.oldest));
        format!("upgrade paneteam, or run `npm install -g {}@{tested}`", self.packages[0])
    }

    /// Returns the status of an agent that is late to make contact, with the likely cause.
    pub fn late_start(&self, version: Option<Version>) -> String {
        let cause = match version.and_then(|version| self.untested_major(version)) {
            Some(newer) => format!("{newer}; {}", self.downgrade_hint()),
            None => "look in its pane for a dialog or an error".to_owned(),
        };
        format!("{} has not reached its prompt: {cause}", self.title)
    }

    /// Returns null unless the program is in one of the agent's npm packages.
    fn manifest(&self, command: &Command) -> Value {
        let program = std::fs::canonicalize(command.get_program()).unwrap_or_default();
        let nearest = program
            .ancestors()
            .skip(1)
            .take(3)
            .find_map(|dir| files::peek_json(&dir.join("package.json")));
        let is_its_own = |it: &Value| self.packages.iter().any(|name| it["name"] == *name);
        nearest.filter(is_its_own).unwrap_or_default()
    }

    fn check_node(&self, wanted: Version, command: &Command, env: &Environment) -> Result<()> {
        let start =
            std::fs::File::open(command.get_program()).and_then(|it| files::read_capped(it, 64));
        if !start.is_ok_and(|start| start.starts_with(b"#!/usr/bin/env node")) {
            return Ok(());
        }
        let node = env.find("node", command.get_current_dir().unwrap_or(Path::new(".")));
        let found = node.and_then(|node| {
            text::version(&output_within(TIMEOUT, env.command(&node).arg("--version"))?)
        });
        if found.is_none_or(|found| found < wanted) {
            let found = found.map_or("none".to_owned(), show);
            refuse!("{} needs Node.js {}, and PATH has {found}", self.title, show(wanted); "put a newer Node.js first on PATH");
        }
        Ok(())
    }
}

fn version_in(manifest: &Value) -> Option<Version> {
    text::version(manifest["version"].as_str()?)
}

/// Reads a range such as `>=22.19.0` or `>=20`. Any other form gives `None`.
fn lowest_version(range: &str) -> Option<Version> {
    let lowest = range.strip_prefix(">=")?.trim();
    text::version(&format!("{lowest}.0")).filter(|_| !lowest.contains(['|', ' ']))
}

#[test]
fn only_a_newer_major_version_is_named_as_the_cause_of_a_late_start() {
    let profile =
        Profile { title: "Pi", packages: &["pi"], tested: &[[1, 2, 0]], ..Profile::DEFAULTS };
    assert!(profile.late_start(Some([1, 9, 0])).ends_with("a dialog or an error"));
    let late = profile.late_start(Some([2, 0, 0]));
    assert!(late.contains("Pi 2.0.0 is newer than 1.2.0") && late.contains("pi@1.2.0"), "{late}");
    assert_eq!(
        [">=20", ">=22.19.1", "^20 || ^22"].map(lowest_version),
        [Some([20, 0, 0]), Some([22, 19, 1]), None]
    );
}
