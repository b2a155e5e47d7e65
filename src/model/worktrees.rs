//! Where a team's worktrees and branches are, and what they hold.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{AgentKind, HostName, MemberName, MemberSpec, TaskId};

/// What a member's worktree holds beyond the commit `base` is the work of `task`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct WorktreeContents {
    pub base: Option<String>,
    pub task: Option<TaskId>,
}

/// What is done to each new worktree.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct WorktreeSetup {
    /// Patterns of the ignored files that are copied in.
    pub copy: Vec<super::Pattern>,
    /// A shell line.
    pub setup: Option<String>,
    /// A shell line that is kept running beside the member.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
}

/// The repository of a team that has worktrees.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Repo {
    /// The top of the user's checkout.
    pub top: PathBuf,
    /// The repository itself, which outlives `top` if that is a worktree too.
    pub common: PathBuf,
    /// The branch that the team started from.
    pub base: String,
    /// The folder with the worktrees.
    pub home: PathBuf,
    /// Whose worktree and branch are ours. A name is noted before either is made.
    pub places: BTreeSet<MemberName>,
    /// The places whose worktrees are on other hosts. Their folders under `home` are only names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub hosts: BTreeMap<MemberName, HostName>,
}

impl Repo {
    /// The name of the team's own branch and checkout. No member can have it.
    pub fn team() -> MemberName {
        MemberName::from_any("team", "team")
    }

    /// The name of the worktree in which we gate commits that no member has. No member can have it.
    pub fn spare() -> MemberName {
        MemberName::system()
    }

    /// Returns whether this worktree is on a branch of its own, as a member's is.
    pub fn has_branch(place: &MemberName) -> bool {
        *place != Self::team() && *place != Self::spare()
    }

    /// Whether the member is to have a worktree. An `exec` member has one unless it says otherwise,
    /// so that it does not test the wrong code.
    pub fn is_for(&self, member: &MemberSpec) -> bool {
        let is_within = member.folder.starts_with(&self.top);
        member.host.is_some()
            || member.worktree.unwrap_or(member.agent == AgentKind::Exec && is_within)
    }

    /// Returns the places whose worktrees are on this machine.
    pub fn places_here(&self) -> impl Iterator<Item = &MemberName> {
        self.places.iter().filter(|place| !self.hosts.contains_key(place))
    }

    pub fn worktree(&self, place: &MemberName) -> PathBuf {
        self.home.join(place.as_str())
    }

    /// The worktree that `path` is in, or `None` for the user's checkout, and the path within it.
    pub fn locate<'a>(&self, path: &'a Path) -> Option<(Option<&MemberName>, &'a Path)> {
        let within = |place| Some((Some(place), path.strip_prefix(self.worktree(place)).ok()?));
        self.places
            .iter()
            .find_map(within)
            .or(path.strip_prefix(&self.top).ok().map(|it| (None, it)))
    }
}

/// One branch of a team's, and its checkout.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct BranchStatus {
    /// A member, or `team`.
    #[serde(skip)]
    pub place: MemberName,
    pub branch: String,
    /// `None` if there is no such folder.
    pub worktree: Option<PathBuf>,
    /// Files with uncommitted changes.
    pub changes: usize,
    /// Commits that the team's branch lacks; or, of that branch, that the user's lacks.
    pub unmerged: usize,
}

impl BranchStatus {
    /// "2 changed files, 1 unmerged commit".
    pub fn summary(&self) -> String {
        let counts = [(self.changes, "changed file"), (self.unmerged, "unmerged commit")];
        let parts = counts.into_iter().filter(|(count, _)| *count > 0);
        match super::text::list(parts.map(|(count, noun)| super::text::count(count, noun))) {
            none if none.is_empty() => "all merged".to_owned(),
            some => some,
        }
    }
}
