//! Where a member's files are on its host, and the environment of its processes there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::agent;
use crate::git::Git;
use crate::model::MemberSpec;
use crate::os::{Environment, files, paths};
use crate::remote::protocol::Place;

pub struct Folders {
    pub place: Place,
    /// This holds the repository, and a folder for each run.
    pub project: PathBuf,
}

impl Folders {
    pub fn of(place: Place) -> Result<Self> {
        let root = files::resolve(&paths::state_root(&Environment::current())?);
        Ok(Self { project: root.join(".far").join(&place.project), place })
    }

    /// It has no files checked out. It is not bare, since an agent's trust goes by the main checkout.
    pub fn repository(&self) -> Result<Git> {
        let top = self.project.join("repository");
        Ok(Git::new(Environment::current(), &top)?.at(&top).unattended())
    }

    pub fn worktrees(&self) -> PathBuf {
        self.project.join(self.place.run_name())
    }

    pub fn worktree(&self) -> PathBuf {
        self.worktrees().join(self.place.member.as_str())
    }

    /// Returns a file or folder beside the worktree.
    pub fn beside_worktree(&self, extension: &str) -> PathBuf {
        self.worktree().with_added_extension(extension)
    }

    /// Puts this host's folder in the place of home's, wherever `text` names a worktree.
    pub fn localize(&self, text: &str) -> String {
        let [from, to] =
            [&self.place.worktrees_at_home, &self.worktrees()].map(|it| it.display().to_string());
        text.replace(&from, &to)
    }

    pub fn localize_path(&self, path: &Path) -> PathBuf {
        self.localize(&path.to_string_lossy()).into()
    }

    pub fn localize_spec(&self, spec: &MemberSpec) -> MemberSpec {
        MemberSpec { folder: self.localize_path(&spec.folder), host: None, ..spec.clone() }
    }

    /// Returns the environment of this login, with the member's variables and these.
    pub fn environment(&self, variables: &BTreeMap<String, String>) -> Environment {
        let mut env = login_environment(&self.place.variables);
        variables.iter().for_each(|(name, value)| env.set(name, self.localize(value)));
        env
    }
}

pub fn login_environment(variables: &BTreeMap<String, String>) -> Environment {
    let mut env = Environment::current();
    agent::remove_markers(&mut env);
    variables.iter().for_each(|(name, value)| env.set(name, value));
    env
}
