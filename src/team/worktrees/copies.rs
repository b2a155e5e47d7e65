//! The ignored files that a new worktree gets from the user's checkout. No copy leads back there.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::repository::Repository;
use crate::agent;
use crate::git::Git;
use crate::model::{refuse, relocation};
use crate::os::copy::copy_file;
use crate::os::files::{self, At};

/// A folder with one of these is an agent's home, with its login and its conversations.
const HOME_SIGNS: [&str; 5] =
    [".credentials.json", "auth.json", "oauth_creds.json", "history.jsonl", "sessions"];
/// A larger file is a program, and not a script that an installer has written.
const MAX_SCRIPT_BYTES: u64 = 1 << 20;

pub(super) struct Copies {
    top: PathBuf,
    /// Each path starts at the top of the checkout, and the files of one folder are together.
    files: Vec<(PathBuf, Metadata)>,
    /// The files that neither `copy` nor `.worktreeinclude` lists.
    unlisted: BTreeSet<PathBuf>,
}

impl Repository<'_> {
    /// Returns the ignored files that the team file's `copy` names, from the top of the checkout.
    pub(super) fn files_named_by_team(&self) -> Result<Vec<PathBuf>> {
        let folder = &self.team.record().folder;
        let within = folder.strip_prefix(&self.repo.top).unwrap_or(Path::new(""));
        let found = self.git.within(folder).ignored(&self.team.spec().rules.worktrees.copy)?;
        Ok(found.iter().map(|file| within.join(file)).collect())
    }

    pub(super) fn files_to_copy(&self) -> Result<Copies> {
        let top = &self.repo.top;
        let (mut listed, mut unlisted) = (Vec::new(), BTreeSet::new());
        if top.exists() {
            listed.extend(self.files_named_by_team()?);
            listed.extend(self.git.included_in_worktrees()?);
            unlisted.extend(self.instructions_and_hooks()?);
            for file in &listed {
                unlisted.remove(file);
            }
        }
        listed.extend(unlisted.iter().cloned());
        listed.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        listed.dedup();
        let files = listed.into_iter().filter_map(|file| {
            let found = top.join(&file).symlink_metadata().ok()?;
            (found.is_file() || found.is_symlink()).then_some((file, found))
        });
        let files = Vec::from_iter(files);
        let links = files.iter().filter(|(_, found)| found.is_symlink()).map(|(link, _)| link);
        let mut outside = links.filter(|link| !files::resolve(&top.join(link)).starts_with(top));
        if let Some(link) = outside.find(|link| top.join(link).join("pyvenv.cfg").exists()) {
            refuse!(
                "{} is a link to a Python environment that every worktree would share with you", link.display();
                "take it out of `copy` and .worktreeinclude, and make one in each worktree with `setup`"
            );
        }
        Ok(Copies { top: top.clone(), files, unlisted })
    }

    fn instructions_and_hooks(&self) -> Result<Vec<PathBuf>> {
        let own = self.team.spec().members.iter().map(|member| &member.folder);
        let folders = own.chain([&self.team.record().folder]);
        let folders = folders.filter_map(|dir| dir.strip_prefix(&self.repo.top).ok());
        let mut paths = BTreeSet::from_iter(self.git.relative_hooks_folder()?);
        for folder in folders.flat_map(Path::ancestors) {
            paths.extend(agent::project_files().map(|name| folder.join(name)));
        }
        paths.retain(|path| {
            let path = self.repo.top.join(path);
            path.exists() && !HOME_SIGNS.iter().any(|sign| path.join(sign).exists())
        });
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut found =
            self.git.ignored_below(&Vec::from_iter(paths.iter().filter_map(|it| it.to_str())))?;
        // Claude Code reads this file in the main checkout, so a copy could only go out of date.
        let is_main = self.repo.top.join(".git").is_dir();
        found.retain(|file| !(is_main && file == Path::new(".claude/settings.local.json")));
        Ok(found)
    }
}

impl Copies {
    /// Nobody has worked in a worktree that is not checked out, so a file there is at most a copy that
    /// was cut short. In any other, a file that is there stays, and each copy arrives whole.
    pub(super) fn write_into(&self, worktree: &Git) -> Result<()> {
        let (top, is_new) = (worktree.dir(), !worktree.is_checked_out());
        let (is_empty, draft) = (files::entries(top).count() <= 1, top.with_extension("copy"));
        let mut last_folder = None;
        for (file, original) in &self.files {
            let to = top.join(file);
            if std::mem::replace(&mut last_folder, file.parent()) != file.parent() {
                files::create_dir(to.parent().unwrap_or(top))?;
            }
            if is_new {
                if !is_empty {
                    files::remove_file(&to)?;
                }
                self.copy(file, original, top, &to)?;
            } else if to.symlink_metadata().is_err() {
                files::remove_file(&draft)?;
                self.copy(file, original, top, &draft)?;
                files::rename(&draft, &to).at("write", &to)?;
            }
        }
        Ok(())
    }

    /// Mends what shows only once the tracked files are there. A link to a file that the worktree
    /// lacks becomes that file. A copy that is not ignored there goes, or it would be committed.
    pub(super) fn settle_in(&self, worktree: &Git) -> Result<()> {
        for (link, _) in self.files.iter().filter(|(_, found)| found.is_symlink()) {
            let (from, to) = (self.top.join(link), worktree.dir().join(link));
            if !to.exists() && from.is_file() {
                files::remove_file(&to)?;
                fs::copy(&from, &to).at("copy", &from)?;
            }
        }
        let mut exposed = if self.files.is_empty() { Vec::new() } else { worktree.untracked()? };
        exposed.retain(|file| {
            self.files.binary_search_by(|(it, _)| it.as_os_str().cmp(file.as_os_str())).is_ok()
        });
        exposed.iter().try_for_each(|file| files::remove_file(&worktree.dir().join(file)))?;
        if let Some(listed) = exposed.iter().find(|file| !self.unlisted.contains(*file)) {
            refuse!(
                "its copy of {} would not be ignored, and so could be committed", listed.display();
                "commit the .gitignore that lists it"
            );
        }
        Ok(())
    }

    fn copy(&self, file: &Path, original: &Metadata, worktree: &Path, to: &Path) -> Result<()> {
        let from = self.top.join(file);
        // Through a link, a worktree would write to the user's own file. Programs stay links.
        let is_outside_data = || {
            !files::resolve(&from).starts_with(&self.top)
                && from.metadata().is_ok_and(|it| it.is_file() && it.mode() & 0o111 == 0)
        };
        let copied = if original.is_symlink() && is_outside_data() {
            fs::copy(&from, to).map(drop)
        } else if original.is_symlink() {
            let target = from.read_link().map(|it| self.link_target(file, it, worktree));
            target.and_then(|target| std::os::unix::fs::symlink(target, to))
        } else if let Some(text) = self.relocated_text(file, original, worktree) {
            fs::write(to, text).and_then(|()| fs::set_permissions(to, original.permissions()))
        } else {
            copy_file(&from, original, to)
        };
        // The user's tools may have deleted the file since it was listed.
        copied.or_else(|error| if from.exists() { Err(error) } else { Ok(()) }).at("copy", &from)
    }

    fn link_target(&self, link: &Path, target: PathBuf, worktree: &Path) -> PathBuf {
        let Some(target) = relocation::absolute_target(&self.top, link, &target) else {
            return target;
        };
        let moved = |path: &Path| Some(worktree.join(path.strip_prefix(&self.top).ok()?));
        moved(&target).or_else(|| moved(&files::resolve(&target))).unwrap_or(target)
    }

    fn relocated_text(&self, file: &Path, original: &Metadata, worktree: &Path) -> Option<String> {
        if original.len() > MAX_SCRIPT_BYTES || !relocation::may_name_checkout(file) {
            return None;
        }
        let text = fs::read_to_string(self.top.join(file)).ok().filter(|it| !it.contains('\0'))?;
        relocation::replace_folder(&text, self.top.to_str()?, worktree.to_str()?)
    }
}
