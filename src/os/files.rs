//! File operations. New files are private to the user, and errors name the path.
//!
//! All writes to the store go through here, so that tests can make each step fail.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use serde::de::DeserializeOwned;

use super::fault;

pub trait At<T> {
    /// Adds "cannot `verb` `path`" to an error.
    fn at(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: std::error::Error + Send + Sync + 'static> At<T> for Result<T, E> {
    fn at(self, verb: &str, path: &Path) -> Result<T> {
        self.with_context(|| format!("cannot {verb} {}", path.display()))
    }
}

/// Returns whether the error means that the disk, a quota or a file size limit is full.
pub fn is_full(error: &anyhow::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    let kind = error.downcast_ref().map(io::Error::kind);
    matches!(kind, Some(StorageFull | QuotaExceeded | FileTooLarge))
}

/// Returns whether the cause of an error is that we may not write there.
pub fn is_read_only(error: &anyhow::Error) -> bool {
    use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
    matches!(error.downcast_ref().map(io::Error::kind), Some(PermissionDenied | ReadOnlyFilesystem))
}

/// Returns the paths in a folder, or none if it cannot be read.
pub fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Turns a "not found" error into `None`.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub fn create_dir(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    let create = |()| DirBuilder::new().recursive(true).mode(0o700).create(path);
    fault::step(true).and_then(create).at("create", path)
}

/// Fails if the folder exists.
pub fn create_new_dir(path: &Path, mode: u32) -> io::Result<()> {
    fault::step(true).and_then(|()| DirBuilder::new().mode(mode).create(path))?;
    if mode & !super::system::MKDIR_BITS != 0 {
        fs::set_permissions(path, PermissionsExt::from_mode(mode))?;
    }
    Ok(())
}

/// Creates a folder that is missing, and fails on one that cannot take a new file.
pub fn ensure_writable_dir(path: &Path) -> Result<()> {
    match access(&path.join("."), AccessFlags::W_OK) {
        Err(Errno::ENOENT) => create_dir(path),
        checked => checked.map_err(io::Error::from).at("write to", path),
    }
}

pub fn remove_dir(path: &Path) -> Result<()> {
    fault::step(false)
        .and_then(|()| if_present(fs::remove_dir_all(path)))
        .map(drop)
        .at("remove", path)
}

pub fn remove_file(path: &Path) -> Result<()> {
    fault::step(false).and_then(|()| if_present(fs::remove_file(path))).map(drop).at("remove", path)
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fault::step(true).and_then(|()| fs::rename(from, to))
}

/// Fails if `to` exists, or if the file system cannot check that atomically.
pub fn rename_if_free(from: &Path, to: &Path) -> io::Result<()> {
    fault::step(true)?;
    Ok(renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE)?)
}

/// Renames a file that need not survive a power cut. It exchanges the two files, because a plain
/// rename over another file makes ext4 flush the new one first.
pub fn swap_in(draft: &Path, to: &Path) -> io::Result<()> {
    fault::step(true)?;
    match to.is_file() && renameat_with(CWD, draft, CWD, to, RenameFlags::EXCHANGE).is_ok() {
        true => fs::remove_file(draft),
        false => fs::rename(draft, to),
    }
}

/// Opens a file for reading and writing, and creates it if need be.
pub fn open(path: &Path) -> Result<File> {
    private().read(true).truncate(false).open(path).at("open", path)
}

/// Like [`open`], but opens the file for reading alone if it may not be written.
pub fn open_even_if_read_only(path: &Path) -> Result<File> {
    match open(path) {
        Err(error) if is_read_only(&error) => File::open(path).map_err(|_| error),
        opened => opened,
    }
}

pub fn open_to_append(path: &Path) -> Result<File> {
    private().append(true).open(path).at("open", path)
}

/// Writes a whole file in place.
pub fn write(path: &Path, bytes: &[u8]) -> Result<File> {
    let file = fault::step(true).and_then(|()| private().truncate(true).open(path));
    file.and_then(|file| write_at(&file, bytes, 0).map(|()| file)).at("write", path)
}

/// Writes a whole file in place, after making the folders above it.
pub fn write_with_folders(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    create_dir(path.parent().unwrap_or(path))?;
    write(path, contents.as_ref()).map(drop)
}

/// Writes over the start of a file in one step, for content that never gets shorter.
pub fn write_start(path: &Path, bytes: &[u8]) -> Result<()> {
    write_at(&open(path)?, bytes, 0).at("write", path)
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    // Tests write in two halves, so that a fault can leave a partial write.
    let half = if fault::injected().is_some() { bytes.len() / 2 } else { 0 };
    fault::step(true)?;
    file.write_all_at(&bytes[..half], offset)?;
    fault::step(true)?;
    file.write_all_at(&bytes[half..], offset + half as u64)
}

pub fn set_len(file: &File, length: u64) -> io::Result<()> {
    fault::step(false).and_then(|()| file.set_len(length))
}

/// Returns once the file's content is on the disk.
pub fn sync(file: &File) -> io::Result<()> {
    fault::step(true).and_then(|()| file.sync_data())
}

/// Makes the file's content reach the disk before any later write does.
pub fn sync_in_order(file: &File) -> io::Result<()> {
    fault::step(true).and_then(|()| super::system::sync_in_order(file))
}

/// Syncs the folder that contains `path`, so that its entry is on the disk.
pub fn sync_name(path: &Path) -> Result<()> {
    File::open(path.with_file_name(".")).and_then(|dir| dir.sync_all()).at("write", path)
}

/// Replaces a file so that a reader, or a power cut, finds either the old or the new content.
pub fn replace_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = path.with_extension("tmp");
    sync(&write(&draft, bytes)?).and_then(|()| rename(&draft, path)).at("write", path)?;
    sync_name(path)
}

/// Returns the canonical form of an absolute path, which need not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
        // A `..` may follow a folder that does not exist.
        let above = || Some(resolve(path.parent()?).parent()?.to_owned());
        return path.canonicalize().ok().or_else(above).unwrap_or_else(|| path.to_owned());
    };
    match path.canonicalize() {
        Ok(real) => real,
        // Writing through a dangling link creates its target.
        Err(error) if error.kind() == io::ErrorKind::NotFound => match path.read_link() {
            Ok(target) => resolve(&parent.join(target)),
            Err(_) => resolve(parent).join(name),
        },
        Err(_) => path.to_owned(),
    }
}

/// Returns the free bytes on the disk that holds `path`, which need not exist yet.
pub fn free_bytes(path: &Path) -> Option<u64> {
    let disk = path.ancestors().find_map(|dir| nix::sys::statvfs::statvfs(dir).ok())?;
    #[allow(clippy::useless_conversion, reason = "the widths differ between systems")]
    Some(u64::from(disk.blocks_available()).saturating_mul(disk.fragment_size().into()))
}

/// Returns whether the file was written less than `age` ago. A time in the future does not count.
pub fn is_younger(path: &Path, age: Duration) -> bool {
    let written = path.metadata().and_then(|found| found.modified());
    written.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed < age))
}

/// Returns whether the file at `path` was already there at `time`.
pub fn predates(path: &Path, time: jiff::Timestamp) -> bool {
    let arrived = path.metadata().map(|found| (found.ctime(), found.ctime_nsec()));
    arrived.is_ok_and(|arrived| arrived <= (time.as_second(), time.subsec_nanosecond().into()))
}

/// Reads one byte past `limit` at most, which is enough to tell that the input is too long.
pub fn read_capped(input: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(1024);
    input.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Parses JSON as an editor may have saved it, with a byte-order mark or without.
pub fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
}

/// Returns `None` if the file is missing or is not a valid `T`. Use it only for files that the
/// caller can do without.
pub fn peek_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    parse_json(&fs::read(path).ok()?).ok()
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true).mode(0o600);
    options
}

#[test]
fn a_parent_after_a_missing_folder_is_resolved() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        resolve(&folder.path().join("new/../api/file")),
        resolve(folder.path()).join("api/file")
    );
}
