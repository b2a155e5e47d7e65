//! Writes a folder's first team file: a template, or a team that suits the project there.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::config::project::{self, Project, Toolchain};
use crate::config::{is_built_in_starter, template, write_team_file};
use crate::git::Git;
use crate::model::text;
use crate::os::Environment;

#[derive(Serialize)]
pub struct Initialized {
    pub file: PathBuf,
    /// What has been found and done, and what is in the way.
    pub notes: Vec<String>,
}

pub fn init(name: &str, folder: &Path) -> Result<Initialized> {
    let env = Environment::current();
    // Without git, or before the first commit, there can be no worktree.
    let git = Git::new(env.clone(), folder).ok().filter(|_| is_built_in_starter(name));
    let files = git.as_ref().and_then(|git| git.files_of("HEAD").ok()).unwrap_or_default();
    let toolchains = Project { folder, files: &files }.toolchains();
    let Some(git) = git.filter(|_| !toolchains.is_empty()) else {
        let file = write_team_file(&template(name)?, folder)?;
        return Ok(Initialized { file, notes: Vec::new() });
    };
    let file = write_team_file(&project::team_file(&toolchains), folder)?;
    let mut notes = Vec::from_iter(toolchains.iter().flat_map(|it| describe(it, &env, folder)));
    // A new file that git does not ignore would send each task back.
    let excluded = git.exclude(toolchains.iter().flat_map(|it| it.outputs).copied())?;
    if !excluded.is_empty() {
        let patterns = text::list(excluded);
        notes.push(format!("Git did not ignore {patterns}, so that is now in its info/exclude."));
    }
    Ok(Initialized { file, notes })
}

fn describe(toolchain: &Toolchain, env: &Environment, folder: &Path) -> Vec<String> {
    let Toolchain { name, test, .. } = toolchain;
    let found = match test {
        Some(test) => format!("The project uses {name}, and each task has to pass `{test}`."),
        None => {
            format!("The project uses {name}, and no tests were found. Add a gate under [gates].")
        }
    };
    let program = if *name == "pip" { "python3".to_owned() } else { name.to_lowercase() };
    let missing = env.find(&program, folder).is_none();
    let missing = missing.then(|| format!("`{program}` is not on PATH, so install it first."));
    [found].into_iter().chain(missing).collect()
}
