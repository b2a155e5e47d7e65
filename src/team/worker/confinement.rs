//! Works out what an agent has to be told to keep it to its own files.

use super::Worker;
use crate::agent::Confinement;
use crate::os::checkout;
use crate::team::folders::branch_name;

impl Worker {
    pub(super) fn confinement(&self) -> Confinement {
        let (team, folder) = (&self.team, &self.spec.folder);
        // A helper works in its spawner's worktree, so the folder decides.
        let worktree = team.record().repo.as_ref().and_then(|it| Some((it, it.locate(folder)?.0?)));
        let is_owned = team.spec().members.iter().any(|other| {
            other.name != self.spec.name && !other.owns.is_empty() && !team.has_worktree(other)
        });
        let rules = &team.spec().rules;
        let mut confinement = Confinement {
            must_check_edits: rules.requires_edit_checks || (is_owned && worktree.is_none()),
            ..Confinement::default()
        };
        if let Some((repo, place)) = worktree {
            let (top, branch) = (repo.worktree(place), branch_name(team.name(), place));
            confinement.commit_folders = checkout::commit_folders(&repo.common, &top, &branch);
            let users = checkout::git_dir(&repo.top).into_iter();
            confinement.users_git_files =
                users.flat_map(|dir| ["HEAD", "index"].map(|name| dir.join(name))).collect();
        }
        confinement
    }
}
