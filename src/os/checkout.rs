//! Finds a checkout's git folder and main worktree by reading `.git`, without running git.

use std::path::{Path, PathBuf};

use super::paths::project_folders;

/// Returns the git folder of the checkout at `top`. It is `.git`, or the folder that a `.git` file
/// names.
pub fn git_dir(top: &Path) -> Option<PathBuf> {
    let link = top.join(".git");
    if link.is_dir() {
        return Some(link);
    }
    let text = std::fs::read_to_string(link).ok()?;
    Some(top.join(text.trim_end().strip_prefix("gitdir: ")?)).filter(|dir| dir.is_dir())
}

/// Returns the top of the main checkout, if `folder` is in one of its linked worktrees.
pub fn main_checkout(folder: &Path) -> Option<PathBuf> {
    let own = git_dir(project_folders(folder).last()?)?.canonicalize().ok()?;
    let records = own.parent().filter(|dir| dir.ends_with(".git/worktrees"))?;
    records.ancestors().nth(2).map(PathBuf::from)
}

/// Returns the folders outside the worktree at `top` that a commit on `branch` writes to. `common` is
/// the repository's own git folder.
pub fn commit_folders(common: &Path, top: &Path, branch: &str) -> Vec<PathBuf> {
    // Git writes a ref through a lock file beside it, so the branch's whole folder is needed.
    let mut refs = PathBuf::from("refs/heads").join(branch);
    refs.pop();
    let mut folders = match common.join("reftable").is_dir() {
        true => vec!["reftable".into()],
        false => vec![PathBuf::from("logs").join(&refs), refs],
    };
    folders.push("objects".into());
    folders.extend(common.join("lfs").is_dir().then(|| "lfs".into()));
    folders.iter().map(|folder| common.join(folder)).chain(git_dir(top)).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_link_may_be_relative_and_does_not_reach_into_a_repository_below_it() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let (main, worktree) = (root.join("main"), root.join("linked"));
        for dir in ["main/.git/worktrees/linked", "linked/src", "linked/inner/.git"] {
            fs::create_dir_all(root.join(dir)).unwrap();
        }
        for start in [&main, Path::new("../main")] {
            let link = format!("gitdir: {}/.git/worktrees/linked\n", start.display());
            fs::write(worktree.join(".git"), link).unwrap();
            assert_eq!(main_checkout(&worktree.join("src")), Some(main.clone()));
            assert_eq!(main_checkout(&worktree.join("inner")), None);
        }
        assert_eq!(main_checkout(&main), None);
        assert_eq!(git_dir(&main), Some(main.join(".git")));
    }
}
