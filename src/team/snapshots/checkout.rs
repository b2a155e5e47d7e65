//! Finds the checkout that a folder is in, and keeps its snapshots under refs.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::git::Git;
use crate::model::snapshots::{Details, Snapshot, surplus};
use crate::model::{refuse, text};
use crate::os::{Environment, checkout, files, paths};
use crate::team::Selector;
use crate::team::locate::current_folder;

/// This ends the ref of a snapshot that the user has been told to restore from.
const WIPED: &str = "-wiped";
const MIN_ID_LENGTH: usize = 4;

pub struct SharedCheckout {
    pub(super) git: Git,
    /// The refs of this checkout's snapshots are below this. Its repository may have other checkouts.
    prefix: String,
}

impl SharedCheckout {
    /// Opens the checkout of the team that `-t` names, or else the one around the current folder.
    pub fn select(selector: &Selector) -> Result<Self> {
        let folder = match selector.team {
            Some(_) => selector.open()?.record().folder.clone(),
            None => current_folder()?,
        };
        let Some(found) = Self::around(&folder, Environment::current())? else {
            refuse!("{} is in no git repository of its own, so it has no snapshots", folder.display(); "run `git init` there, or change to your project's folder");
        };
        Ok(found)
    }

    pub(super) fn around(folder: &Path, env: Environment) -> Result<Option<Self>> {
        top_of(folder, &env).map(|top| Self::at(&top, env)).transpose()
    }

    pub(super) fn at(top: &Path, env: Environment) -> Result<Self> {
        let is_linked = |dir: &PathBuf| dir.join("commondir").exists();
        let linked = checkout::git_dir(top).filter(is_linked);
        let place = linked.map_or("main".to_owned(), |dir| {
            format!("worktree-{}", dir.file_name().unwrap_or_default().display())
        });
        let git = Git::new(env, top)?.at(top).unattended();
        Ok(Self { git, prefix: format!("refs/paneteam/snapshots/{place}/") })
    }

    pub fn top(&self) -> &Path {
        self.git.dir()
    }

    /// Returns the snapshots, newest first.
    pub fn list(&self) -> Result<Vec<Snapshot>> {
        let refs = self.git.refs(&[&self.prefix])?;
        if refs.is_empty() {
            return Ok(Vec::new());
        }
        let ids = Vec::from_iter(refs.values().map(|it| it.commit.as_str()));
        let commits = self.git.read_commits(&["--no-walk"], &ids)?;
        let mut all = Vec::from_iter(refs.into_iter().filter_map(|(ref_name, target)| {
            let commit = commits.iter().find(|it| it.id == target.commit)?;
            Some(Snapshot {
                id: id_of(&commit.id).to_owned(),
                commit: target.commit,
                parent: commit.parent().to_owned(),
                holds_wiped_work: ref_name.ends_with(WIPED),
                ref_name,
                details: serde_json::from_str(commit.message.lines().last()?).unwrap_or_default(),
            })
        }));
        all.sort_by_key(|it| std::cmp::Reverse(it.details.at));
        Ok(all)
    }

    /// Deletes every snapshot, and returns how many there were.
    pub fn clear(&self) -> Result<usize> {
        let all = self.list()?;
        self.delete(&all).map(|()| all.len())
    }

    pub(super) fn is_kept(&self, commit: &str) -> Result<bool> {
        Ok(self.git.refs(&[&self.prefix])?.values().any(|it| it.commit == commit))
    }

    pub(super) fn find(&self, id: &str) -> Result<Snapshot> {
        let mut found = self.list()?;
        found.retain(|it| id.len() >= MIN_ID_LENGTH && it.commit.starts_with(id));
        let Ok([found]) = <[_; 1]>::try_from(found) else {
            refuse!("`{}` names no single snapshot of {}", text::line(id, 60), self.top().display(); "see `paneteam snapshots`");
        };
        Ok(found)
    }

    /// Makes a snapshot of `tree`, and returns its commit.
    pub(super) fn add(&self, tree: &str, head: &str, details: &Details) -> Result<String> {
        let json = serde_json::to_string(details)?;
        let message = format!("paneteam's snapshot {}\n\n{json}\n", details.occasion);
        let parent = Some(head).filter(|head| !head.is_empty());
        let commit = self.git.commit_tree(tree, parent.as_slice(), &message)?;
        self.git.set_refs(&[(&self.ref_of(&commit), &commit, None)]).map(|()| commit)
    }

    /// Marks a snapshot as one that holds wiped work, so that it is among the last to be dropped.
    pub(super) fn mark_wiped(&self, commit: &str) -> Result<()> {
        let plain = self.ref_of(commit);
        self.git.set_refs(&[(&format!("{plain}{WIPED}"), commit, None), (&plain, "", None)])
    }

    pub(super) fn drop_surplus(&self) -> Result<()> {
        self.delete(surplus(&self.list()?))
    }

    pub(super) fn delete<'a>(&self, these: impl IntoIterator<Item = &'a Snapshot>) -> Result<()> {
        let deletions = Vec::from_iter(these.into_iter().map(|it| (&*it.ref_name, "", None)));
        if deletions.is_empty() { Ok(()) } else { self.git.set_refs(&deletions) }
    }

    fn ref_of(&self, commit: &str) -> String {
        format!("{}{}", self.prefix, id_of(commit))
    }
}

pub(super) fn id_of(commit: &str) -> &str {
    text::head(commit, 8)
}

/// Returns the top of the checkout around `folder`, without running git. A repository of the whole
/// home folder does not count, since a snapshot of it would take in every private file there.
pub(super) fn top_of(folder: &Path, env: &Environment) -> Option<PathBuf> {
    let top = paths::project_folders(folder).last().filter(|it| checkout::git_dir(it).is_some())?;
    let holds_home = paths::home(env).is_ok_and(|home| files::resolve(&home).starts_with(top));
    (!holds_home).then(|| top.to_owned())
}
