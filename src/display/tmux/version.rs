//! Refusing a tmux that is too old.

use anyhow::Result;

use super::Tmux;
use super::run::words;
use crate::model::{refuse, text};
use crate::os::files::At;

pub const INSTALL: &str =
    "install tmux 3.2 or later, such as with `apt install tmux` or `brew install tmux`";
const OLDEST: [u32; 3] = [3, 2, 0];

impl Tmux {
    /// Returns the version, such as "tmux 3.3a".
    pub fn check_version(&self) -> Result<String> {
        let output = self.env.command(&self.program).arg("-V").output().at("run", &self.program)?;
        let version = String::from_utf8_lossy(&output.stdout);
        if is_too_old(&version) {
            refuse!("{} is too old", version.trim(); "{INSTALL}");
        }
        Ok(version.trim().to_owned())
    }

    /// A server that was started before an upgrade is still the old tmux.
    pub(super) fn check_server_version(&self) -> Result<()> {
        // Not as a row, since such a server may not heed `-u`.
        let printed = self.run(vec![words(&["display", "-p", "#{version}"])]).unwrap_or_default();
        let version = text::line(&printed, 40);
        if is_too_old(&version) {
            refuse!(
                "the tmux server that is running is {version}, which is too old";
                "end its sessions, so that the newer tmux that you have installed starts one"
            );
        }
        Ok(())
    }
}

/// A version that is not a number, such as `master`, is taken to be new.
fn is_too_old(version: &str) -> bool {
    text::version(version).is_some_and(|found| found < OLDEST)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    #[test]
    fn versions() {
        for old in ["tmux 1.8", "tmux 2.9a", "tmux 3.1c", "tmux next-3.1"] {
            assert!(is_too_old(old), "{old}");
        }
        for new in [
            "tmux 3.2",
            "tmux 3.2a",
            "tmux 3.10",
            "tmux next-3.7",
            "tmux master",
            "tmux openbsd-7.4",
        ] {
            assert!(!is_too_old(new), "{new}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_version_is_compared_by_its_numbers(start in "(next-)?", major in 0..12u32, minor in 0..12u32, end in "[a-c]?(-rc2)?") {
            prop_assert_eq!(is_too_old(&format!("tmux {start}{major}.{minor}{end}")), (major, minor) < (3, 2));
        }
    }
}
