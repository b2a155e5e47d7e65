//! Keeps the repository and a member's worktree on its host. Each step can be done again.

use std::fs::{self, File};
use std::io::{BufReader, ErrorKind, Read};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::folders::Folders;
use crate::git::Git;
use crate::os::files::{self, At};
use crate::os::lock;
use crate::remote::checkout::Checkout;
use crate::remote::frames::Reader;
use crate::remote::protocol::{CopiedFile, WorktreeRequest};

/// These are the extensions of what lies beside a worktree.
const UNREADY: &str = "unready";
const SET_UP: &str = "set-up";
pub const AGENT_FILES: &str = "agent";

/// Returns the answer, and its body if it has one.
pub fn answer(
    folders: &Folders,
    request: WorktreeRequest,
    reader: &mut Reader<impl Read>,
) -> Result<(Value, Option<File>)> {
    let repository = folders.repository()?;
    let (worktree, branch) =
        (repository.at(&folders.worktree()), format!("refs/heads/{}", folders.place.branch));
    let value = match request {
        WorktreeRequest::Enter => {
            let is_ready = worktree.is_checked_out() && !folders.beside_worktree(UNREADY).exists();
            if is_ready {
                worktree.clear_worktree_locks(&repository.dir().join(".git"), &branch)?;
                worktree.recover()?;
            }
            json!(is_ready)
        }
        WorktreeRequest::PrepareRepository(settings) => {
            let _alone = lock_repository(folders)?;
            repository.init_like(&settings)?;
            json!(repository.commit(&branch)?.is_some())
        }
        WorktreeRequest::Create { start, within } => {
            let copies = reader.body_as_file(&folders.project)?;
            json!(create(folders, &repository, &start, &within, copies)?)
        }
        WorktreeRequest::NoteSetUp => json!(note_set_up(folders)?),
        WorktreeRequest::Remove => json!(remove(folders, &repository)?),
        WorktreeRequest::Git(call) => {
            Checkout::Here(worktree).answer(serde_json::from_value(call)?)?
        }
        WorktreeRequest::Keep { commit, name } => {
            let pack = reader.body_as_file(&folders.project)?;
            if pack.metadata()?.len() > 0 {
                repository.unpack(pack, false)?;
            }
            match repository.has_whole(&commit)? {
                true => json!(repository.set_refs(&[(&name, &commit, None)])?),
                false => json!(tips(&repository, "refs/")?),
            }
        }
        WorktreeRequest::Pack(commit) => {
            let pack = repository.pack(&commit, &tips(&repository, &folders.place.refs())?)?;
            return Ok((Value::Null, Some(pack)));
        }
    };
    Ok((value, None))
}

fn tips(repository: &Git, prefix: &str) -> Result<Vec<String>> {
    Ok(repository.refs(&[prefix])?.into_values().map(|it| it.commit).collect())
}

fn lock_repository(folders: &Folders) -> Result<File> {
    files::create_dir(&folders.project)?;
    lock::acquire(&folders.project.join("lock"), "the repository", Duration::from_secs(600))
}

fn create(
    folders: &Folders,
    repository: &Git,
    start: &str,
    within: &Path,
    copies: File,
) -> Result<()> {
    let (top, name) = (folders.worktree(), &folders.place.branch);
    let (alone, branch) = (lock_repository(folders)?, format!("refs/heads/{name}"));
    if repository.commit(&branch)?.is_none() {
        repository.set_refs(&[(&branch, start, Some(""))])?;
    }
    files::write_with_folders(&folders.beside_worktree(UNREADY), "")?;
    repository.register_worktree(&top, name)?;
    drop(alone);
    let worktree = repository.at(&top);
    if !worktree.is_checked_out() {
        worktree.check_out_files()?;
    }
    write_copies(&top, copies)?;
    files::create_dir(&top.join(within))?;
    note_set_up(folders)?;
    files::remove_file(&folders.beside_worktree(UNREADY))
}

/// A file that is there stays, and each copy arrives whole.
fn write_copies(top: &Path, archive: File) -> Result<()> {
    let (mut reader, draft) =
        (Reader::new(BufReader::new(archive)), top.with_added_extension("copy"));
    loop {
        let CopiedFile { path, mode, link } = match reader.receive() {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            copied => copied?,
        };
        let to = top.join(path);
        if to.symlink_metadata().is_ok() {
            continue;
        }
        files::create_dir(to.parent().unwrap_or(top))?;
        files::remove_file(&draft)?;
        let written = match link {
            Some(target) => symlink(target, &draft),
            None => File::create(&draft).and_then(|mut file| {
                file.set_permissions(fs::Permissions::from_mode(mode))?;
                reader.copy_body(&mut file)
            }),
        };
        written.and_then(|()| files::rename(&draft, &to)).at("write", &to)?;
    }
}

fn note_set_up(folders: &Folders) -> Result<()> {
    files::write(&folders.beside_worktree(SET_UP), &[]).map(drop)
}

/// Returns the folders that still hold something of the member's.
fn remove(folders: &Folders, repository: &Git) -> Result<Vec<String>> {
    let (top, mut kept) = (folders.worktree(), Vec::new());
    // Git cannot tell what a worktree holds that it no longer knows.
    if !repository.dir().join(".git").exists()
        || (top.exists() && !repository.has_worktree(&top)?)
    {
        return Ok(Vec::from_iter(top.exists().then(|| top.display().to_string())));
    }
    let _alone = lock_repository(folders)?;
    let keep_in =
        folders.worktrees().with_added_extension("kept").join(folders.place.member.as_str());
    if repository.at(&top).move_made_files(&folders.beside_worktree(SET_UP), None, &keep_in)? {
        kept.push(keep_in);
    }
    repository.remove_worktree(&top)?;
    files::remove_dir(&folders.beside_worktree(AGENT_FILES))?;
    [SET_UP, UNREADY, "copy"]
        .iter()
        .try_for_each(|it| files::remove_file(&folders.beside_worktree(it)))?;
    repository.delete_branch(&folders.place.branch)?;
    if files::entries(&folders.worktrees()).next().is_none() {
        files::remove_dir(&folders.worktrees())?;
        let ours = repository.refs(&[&folders.place.refs()])?;
        repository.set_refs(&Vec::from_iter(ours.keys().map(|name| (name.as_str(), "", None))))?;
        let left = repository.refs(&["refs/"])?;
        // Another run may be about to send its first commit, and then makes the repository again.
        if left.is_empty() {
            files::remove_dir(repository.dir())?;
        } else if left.keys().any(|name| !name.contains("/paneteam/")) {
            kept.push(repository.dir().to_owned());
        }
    }
    Ok(kept.iter().map(|folder| folder.display().to_string()).collect())
}
