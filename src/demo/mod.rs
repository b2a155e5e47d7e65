//! The project on which `paneteam demo` works: a scratch repository with a test suite, a team file,
//! and a script that stands in for the agents.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::git::Git;
use crate::os::{Environment, files};

const FILES: [(&str, &str); 3] = [
    ("paneteam.toml", include_str!("team.toml")),
    ("member.sh", include_str!("member.sh")),
    ("test.sh", include_str!("test.sh")),
];

/// Returns the project's folder, which it makes in `parent`.
pub fn create_project(parent: &Path) -> Result<PathBuf> {
    let folder = parent.join("demo");
    for (name, text) in FILES {
        files::write_with_folders(&folder.join(name), text)?;
    }
    Git::new(Environment::current(), &folder)?.init_scratch("Start the shop").map(|()| folder)
}
