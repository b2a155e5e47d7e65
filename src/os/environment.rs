//! A set of environment variables, as a value that can be edited and handed to another process.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// It holds secrets, so it has no `Debug`.
#[derive(Clone, Default)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    pub fn current() -> Self {
        Self(std::env::vars_os().collect())
    }

    /// An empty value counts as unset.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from)
    }

    /// Returns each variable whose name and value are text.
    pub fn texts(&self) -> impl Iterator<Item = (String, String)> {
        self.0
            .iter()
            .filter_map(|(name, value)| Some((name.to_str()?.into(), value.to_str()?.into())))
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.0.insert(name.into(), value.into());
    }

    pub fn remove(&mut self, names: &[&str]) {
        self.remove_if(|name| names.contains(&name));
    }

    pub fn remove_if(&mut self, unwanted: impl Fn(&str) -> bool) {
        self.0.retain(|name, _| !name.to_str().is_some_and(&unwanted));
    }

    /// Returns the values of the variables whose names suggest a secret.
    pub fn secrets(&self) -> Vec<String> {
        let is_secret = |name: &OsString| {
            let name = name.to_string_lossy().to_uppercase();
            ["KEY", "TOKEN", "SECRET", "PASSW", "CREDENTIAL"].iter().any(|it| name.contains(it))
        };
        let secrets = self.0.iter().filter(|(name, value)| value.len() >= 8 && is_secret(name));
        secrets.map(|(_, value)| value.to_string_lossy().into_owned()).collect()
    }

    /// Finds `program` as a process with this `PATH` would, if it started in `folder`.
    pub fn find(&self, program: &str, folder: &Path) -> Option<PathBuf> {
        which::which_in(program, self.get("PATH"), folder).ok()
    }

    /// Returns a command for `program` that gets these variables and no others.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.0);
        command
    }

    /// Writes each name and value followed by a NUL, the only byte that neither can contain.
    pub fn to_bytes(&self) -> Vec<u8> {
        let parts =
            self.0.iter().flat_map(|(name, value)| [name.as_bytes(), &[0], value.as_bytes(), &[0]]);
        parts.collect::<Vec<_>>().concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut parts =
            bytes.split(|&byte| byte == 0).map(|part| OsStr::from_bytes(part).to_owned());
        Self(std::iter::from_fn(|| parts.next().zip(parts.next())).collect())
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStringExt;

    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_bytes_survive_the_handover(pairs in btree_map(vec(1..=255u8, 1..4), vec(1..=255u8, 0..4), 0..5)) {
            let pairs = pairs.into_iter().map(|(name, value)| (OsString::from_vec(name), OsString::from_vec(value)));
            let env = Environment(pairs.collect());
            prop_assert_eq!(Environment::from_bytes(&env.to_bytes()).0, env.0);
        }
    }
}
