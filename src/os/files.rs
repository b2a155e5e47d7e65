//! Files and folders that only their user can read, with errors that name the path.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};
use serde::de::DeserializeOwned;

pub trait At<T> {
    /// Adds "cannot `verb` `path`" to an error.
    fn at(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: std::error::Error + Send + Sync + 'static> At<T> for Result<T, E> {
    fn at(self, verb: &str, path: &Path) -> Result<T> {
        self.with_context(|| format!("cannot {verb} {}", path.display()))
    }
}

/// `None` if the file is not there. Any other error stays one.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub fn create_dir(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).at("create", path)
}

/// Creates a folder that is missing, and fails on one that cannot take a new file.
pub fn ensure_writable_dir(path: &Path) -> Result<()> {
    match access(&path.join("."), AccessFlags::W_OK) {
        Err(Errno::ENOENT) => create_dir(path),
        checked => checked.map_err(io::Error::from).at("write to", path),
    }
}

pub fn remove_dir(path: &Path) -> Result<()> {
    if_present(fs::remove_dir_all(path)).map(drop).at("remove", path)
}

/// Opens a file for reading and writing, and creates it if need be.
pub fn open(path: &Path) -> Result<File> {
    private().read(true).truncate(false).open(path).at("open", path)
}

/// Writes a whole file in place.
pub fn write(path: &Path, bytes: &[u8]) -> Result<File> {
    let mut file = private().truncate(true).open(path).at("write", path)?;
    file.write_all(bytes).at("write", path)?;
    Ok(file)
}

/// Replaces a file so that a reader, or a power cut, finds either the old or the new content.
pub fn replace_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = path.with_extension("tmp");
    write(&draft, bytes)?.sync_all().at("write", &draft)?;
    fs::rename(&draft, path).at("write", path)?;
    File::open(path.with_file_name(".")).and_then(|dir| dir.sync_all()).at("write", path)
}

/// Whether the file was written less than `age` ago. A time in the future does not count.
pub fn is_younger(path: &Path, age: Duration) -> bool {
    let written = path.metadata().and_then(|found| found.modified());
    written.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed < age))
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

/// `None` if the file is missing or does not hold a `T`. For files that are only hints.
pub fn peek_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    parse_json(&fs::read(path).ok()?).ok()
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true).mode(0o600);
    options
}
