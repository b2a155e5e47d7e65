//! Asking the `git` program about a folder.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// The files below the current folder that git tracks or would. `None` outside a repository.
pub fn files() -> Option<Vec<PathBuf>> {
    Some(paths(&run(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?))
}

/// The date and the subject of each of the last `count` commits here, newest first.
pub fn commits(count: usize) -> Option<Vec<String>> {
    let log = run(&["log", &format!("-{count}"), "--format=%as %s", "--", "."])?;
    Some(String::from_utf8_lossy(&log).lines().map(str::to_owned).collect())
}

/// Each file that the last `count` commits changed, once for each commit.
pub fn changed_files(count: usize) -> Option<Vec<PathBuf>> {
    Some(paths(&run(&[
        "log",
        &format!("-{count}"),
        "--format=",
        "--name-only",
        "--no-renames",
        "--relative",
        "-z",
        "--",
        ".",
    ])?))
}

fn paths(listing: &[u8]) -> Vec<PathBuf> {
    listing
        .split(|&byte| byte == 0)
        .filter(|path| !path.is_empty())
        .map(|path| OsStr::from_bytes(path).into())
        .collect()
}

/// `None` if git is missing or fails.
fn run(arguments: &[&str]) -> Option<Vec<u8>> {
    let output = Command::new("git")
        .args(arguments)
        .env("LC_ALL", "C")
        .stdin(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then_some(output.stdout)
}
