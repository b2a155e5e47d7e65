//! Looks at a checkout, and takes a snapshot if it has something new.
//!
//! A look that finds nothing new runs `git status` and no other program.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use nix::unistd::{AccessFlags, access};

use super::checkout::SharedCheckout;
use crate::git::{Difference, FileChanges, TreeEdits};
use crate::model::snapshots::{Allowance, Details, FileStamp, Ledger, LeftOut, Omission, SeenFile};

/// How many of the files that a snapshot lacks are named.
const NAMED_FILES: usize = 20;

/// The uncommitted files of a checkout at one time.
pub struct Look {
    began: Timestamp,
    pub head: String,
    /// They are in the order in which they get room: tracked files first, then those near the top.
    pub files: Vec<Found>,
}

pub struct Found {
    path: PathBuf,
    /// The path as the ledger has it.
    pub name: String,
    /// It is `None` for a file that has been deleted.
    pub stamp: Option<FileStamp>,
    is_folder: bool,
    is_untracked: bool,
}

/// The tree of a look, and what it lacks.
pub struct Capture {
    pub tree: String,
    left_out: Vec<LeftOut>,
    /// The ledger as it is once the tree is in a snapshot.
    files: BTreeMap<String, SeenFile>,
    written: u64,
    has_users_edits: bool,
}

impl SharedCheckout {
    pub(super) fn look(&self) -> Result<Look> {
        let (began, status) = (Timestamp::now(), self.git.uncommitted()?);
        let mut files = Vec::from_iter(status.files.into_iter().map(|(path, difference)| {
            let metadata = self.metadata(&path).filter(|_| difference != Difference::Deleted);
            Found {
                name: path.to_string_lossy().into_owned(),
                stamp: metadata.as_ref().map(stamp_of),
                is_folder: metadata.is_some_and(|it| it.is_dir()),
                is_untracked: difference == Difference::Untracked,
                path,
            }
        }));
        files.sort_by_cached_key(|it| {
            (it.is_untracked, it.path.iter().count(), it.stamp.map(|stamp| stamp.bytes))
        });
        Ok(Look { began, head: status.head, files })
    }

    pub(super) fn stamp(&self, file: impl AsRef<Path>) -> Option<FileStamp> {
        self.metadata(file.as_ref()).as_ref().map(stamp_of)
    }

    fn metadata(&self, file: &Path) -> Option<Metadata> {
        self.top().join(file).symlink_metadata().ok()
    }

    /// Takes a snapshot, unless all is committed or the last one holds the same, and brings the
    /// ledger up to date.
    pub(super) fn save_if_new(
        &self,
        look: Look,
        ledger: &mut Ledger,
        about: Details,
    ) -> Result<()> {
        let is_known = look.head == ledger.head
            && ledger.snapshot.is_some()
            && look.files.len() == ledger.files.len()
            && look.files.iter().all(|it| ledger.knows(&it.name, it.stamp));
        if look.files.is_empty() {
            (ledger.files, ledger.snapshot) = Default::default();
        } else if !is_known {
            let capture = self.capture(&look, ledger)?;
            if !self.is_repeat(&capture, ledger)? {
                ledger.snapshot = Some(self.save(&look, &capture, about)?);
                self.drop_surplus()?;
            }
            (ledger.files, ledger.written) = (capture.files, capture.written);
        }
        (ledger.looked, ledger.head) = (look.began, look.head);
        Ok(())
    }

    /// Makes a snapshot of a capture, and returns its commit.
    pub(super) fn save(&self, look: &Look, capture: &Capture, about: Details) -> Result<String> {
        let Capture { tree, left_out, has_users_edits, .. } = capture;
        let details = Details {
            at: look.began,
            files: look.files.len() - left_out.len(),
            has_users_edits: *has_users_edits,
            left_out: left_out.iter().take(NAMED_FILES).cloned().collect(),
            left_out_count: left_out.len(),
            ..about
        };
        self.add(tree, &look.head, &details)
    }

    /// Stores the files of a look in git. Only those that have changed since the last are read.
    pub(super) fn capture(&self, look: &Look, ledger: &Ledger) -> Result<Capture> {
        let (stored, mut allowance) = (self.last_saved(ledger), Allowance::new(ledger.written));
        let (mut edits, mut left_out, mut files) =
            (TreeEdits::default(), Vec::new(), BTreeMap::new());
        let mut has_users_edits = false;
        for found in &look.files {
            let (path, name) = (found.path.clone(), found.name.clone());
            let Some(stamp) = found.stamp else {
                edits.removed.push(path);
                files.insert(
                    name,
                    SeenFile { stamp: None, is_saved: true, holds_users_work: false },
                );
                continue;
            };
            let is_unchanged = ledger.knows(&name, found.stamp) && ledger.files[&name].is_saved;
            let entry = stored.get(&path).filter(|_| is_unchanged);
            let admitted = self
                .check_readable(found)
                .and_then(|()| allowance.admit(stamp.bytes, entry.is_none()));
            match (admitted, entry) {
                (Ok(()), Some([_, entry])) => edits.stored.push((path, entry.clone())),
                (Ok(()), None) => edits.read.push(path),
                (Err(reason), _) => {
                    // Otherwise a restore would put the committed version over it.
                    edits.removed.push(path);
                    left_out.push(LeftOut { path: name.clone(), bytes: stamp.bytes, reason });
                }
            }
            has_users_edits |= ledger.is_users_edit(&name, stamp);
            let holds_users_work = ledger.holds_users_work(&name, stamp);
            let is_saved = admitted.is_ok();
            files.insert(name, SeenFile { stamp: found.stamp, is_saved, holds_users_work });
        }
        let mut tree = self.git.edited_tree(&look.head, &edits);
        if tree.is_err() {
            // Git gives up on a file that shrinks while it is read, so it gets a second try. A file
            // that it always refuses would block every command, even the one that deletes it.
            for path in self.git.refused_files(&edits.read) {
                let name = path.to_string_lossy().into_owned();
                let Some(seen) = files.get_mut(&name) else { continue };
                seen.is_saved = false;
                let bytes = seen.stamp.map_or(0, |stamp| stamp.bytes);
                left_out.push(LeftOut { path: name, bytes, reason: Omission::Unreadable });
                edits.read.retain(|it| *it != path);
                edits.removed.push(path);
            }
            tree = self.git.edited_tree(&look.head, &edits);
        }
        let tree = tree?;
        left_out.sort_by_key(|it| std::cmp::Reverse(it.bytes));
        Ok(Capture { tree, left_out, files, written: allowance.written, has_users_edits })
    }

    fn check_readable(&self, found: &Found) -> Result<(), Omission> {
        let path = self.top().join(&found.path);
        let is_readable = || path.is_file() && access(&path, AccessFlags::R_OK).is_ok();
        match found.is_folder {
            true => Err(Omission::Repository),
            false if is_readable() || path.is_symlink() => Ok(()),
            false => Err(Omission::Unreadable),
        }
    }

    /// Returns the files in the last snapshot. There are none if git no longer has it.
    fn last_saved(&self, ledger: &Ledger) -> FileChanges {
        let Some(snapshot) = &ledger.snapshot else { return FileChanges::new() };
        let changes = self.git.file_changes(&[(&ledger.head, snapshot)]);
        changes.ok().and_then(|mut it| it.pop()).unwrap_or_default()
    }

    /// Returns whether the last snapshot is still there, and holds and lacks the same files.
    fn is_repeat(&self, capture: &Capture, ledger: &Ledger) -> Result<bool> {
        let Some(last) = &ledger.snapshot else { return Ok(false) };
        let is_news = |it: &LeftOut| ledger.files.get(&it.path).is_none_or(|seen| seen.is_saved);
        Ok(!capture.left_out.iter().any(is_news)
            && self.is_kept(last)?
            && self.git.read_commit(last)?.tree == capture.tree)
    }
}

fn stamp_of(file: &Metadata) -> FileStamp {
    let nanos =
        |seconds: i64, rest: i64| seconds.saturating_mul(1_000_000_000).saturating_add(rest);
    FileStamp {
        bytes: file.len(),
        inode: file.ino(),
        modified: nanos(file.mtime(), file.mtime_nsec()),
        changed: nanos(file.ctime(), file.ctime_nsec()),
    }
}
