//! The Linux versions of the functions that differ between systems. Most of them read `/proc`.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::OnceLock;

use nix::sys::statfs::statfs;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use crate::model::{Process, ProcessId};

/// The settings that an administrator imposes on Claude Code.
pub const CLAUDE_POLICY: &str = "/etc/claude-code/managed-settings.json";

/// The program that the agents' sandboxes are made with, and arguments that try what they need of it.
pub const SANDBOX_PROGRAM: &str = "bwrap";
pub const SANDBOX_TRIAL: &[&str] = &[
    "--ro-bind",
    "/",
    "/",
    "--unshare-user",
    "--unshare-pid",
    "--unshare-net",
    "/bin/sh",
    "-c",
    ":",
];

/// Whether an agent needs further programs for its sandbox.
pub const SANDBOX_USES_HELPERS: bool = true;

/// The mode bits that `mkdir` applies.
pub const MKDIR_BITS: u32 = 0o1777;

/// The messages for when a watcher cannot be created, and for when it cannot add a path.
pub const WATCH_LIMITS: [&str; 2] = ["no inotify instance is left", "no inotify watch is left"];

/// Whether a write raises an event while the writer still has the file open.
pub const OPEN_FILES_RAISE_EVENTS: bool = true;

/// This does nothing, because a process cannot raise inotify's limits.
pub fn raise_watch_limit() {}

/// Linux has no cheaper way to order writes than to sync them.
pub fn sync_in_order(file: &fs::File) -> std::io::Result<()> {
    file.sync_data()
}

/// Returns an id that changes each time that the machine starts.
pub fn boot_id() -> String {
    static ID: OnceLock<Vec<u8>> = OnceLock::new();
    String::from_utf8_lossy(ID.get_or_init(|| read("/proc/sys/kernel/random/boot_id")))
        .trim()
        .to_owned()
}

pub fn processes() -> impl Iterator<Item = Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| process(entry.file_name().to_str()?.parse().ok()?))
}

/// Returns `None` for a process that is gone or a zombie.
pub fn process(pid: u32) -> Option<Process> {
    let stat = read(&format!("/proc/{pid}/stat"));
    // The program's name, in brackets, may hold any byte; the fields after it are plain.
    let after_name = stat.iter().rposition(|&byte| byte == b')')? + 1;
    let mut fields = str::from_utf8(&stat[after_name..]).ok()?.split_ascii_whitespace();
    let state = fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
    let parent = fields.next()?.parse().ok()?;
    let started = fields.nth(17)?.parse().ok()?;
    Some(Process { id: ProcessId { pid, started }, parent, is_suspended: state == "T" })
}

/// Returns the process that has locked the file at `path`.
pub fn lock_holder(path: &Path) -> Option<u32> {
    let inode = format!(":{}", path.metadata().ok()?.ino());
    // A line reads "1: FLOCK ADVISORY WRITE pid major:minor:inode 0 EOF". A waiter's has an arrow too.
    String::from_utf8_lossy(&read("/proc/locks")).lines().find_map(|line| {
        match Vec::from_iter(line.split_whitespace())[..] {
            [_, "FLOCK", _, _, pid, file, ..] if file.ends_with(&inode) => pid.parse().ok(),
            _ => None,
        }
    })
}

pub fn working_folder(pid: u32) -> Option<std::path::PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

pub fn arguments(pid: u32) -> Vec<OsString> {
    strings(pid, "cmdline")
}

/// Returns the `NAME=value` pairs that the process started with.
pub fn variables(pid: u32) -> Vec<OsString> {
    strings(pid, "environ")
}

/// Makes this process the parent of its orphaned descendants, so that none leaves its tree.
pub fn adopt_orphans() -> nix::Result<()> {
    nix::sys::prctl::set_child_subreaper(true)
}

/// Waits for this thread's child or an adopted orphan. Other threads wait for their own children.
pub fn wait_for_own(_child: Option<Pid>, flags: WaitPidFlag) -> nix::Result<WaitStatus> {
    waitpid(None, Some(flags | WaitPidFlag::__WNOTHREAD))
}

/// Returns the command that shows a desktop notification.
pub fn notification_command(title: &str, body: &str) -> Vec<String> {
    // notify-send reads the body as markup, and its backslashes as escapes.
    let body =
        body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\\', "\\\\");
    ["notify-send", "--app-name=paneteam", "--", title, &body].map(str::to_owned).into()
}

/// Returns whether other machines can write to `path`. Their writes raise no file event here.
pub fn is_shared_mount(path: &Path) -> bool {
    // NFS, CIFS, SMB2, 9P, FUSE (sshfs, virtiofs), Ceph, VirtualBox.
    const KINDS: [u32; 7] =
        [0x6969, 0xff53_4d42, 0xfe53_4d42, 0x0102_1997, 0x6573_5546, 0x00c3_6400, 0x786f_4256];
    statfs(path).is_ok_and(|mount| KINDS.contains(&(mount.filesystem_type().0 as u32)))
}

/// Returns whether the process is part of a login session, and not of a service or its own scope.
pub fn is_in_login_session(pid: u32) -> bool {
    String::from_utf8_lossy(&read(&format!("/proc/{pid}/cgroup"))).contains("/session-")
}

/// Returns no bytes if the file cannot be read, as when its process has ended. Files in `/proc`
/// report no size, so `fs::read` would make many small reads.
fn read(path: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(1024);
    let _gone = fs::File::open(path).and_then(|file| file.take(16 << 20).read_to_end(&mut bytes));
    bytes
}

fn strings(pid: u32, file: &str) -> Vec<OsString> {
    let bytes = read(&format!("/proc/{pid}/{file}"));
    let bytes = bytes.strip_suffix(&[0]).unwrap_or(&bytes);
    bytes.split(|&byte| byte == 0).map(|part| OsStr::from_bytes(part).to_owned()).collect()
}

#[cfg(test)]
mod properties {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_name_hides_a_process_or_changes_its_parent(name in "[() Z1\né]{1,7}") {
            // A thread has a `stat` of its own, and any name.
            let look = || process(nix::unistd::gettid().as_raw() as u32).map(|it| it.parent);
            let parent = std::thread::Builder::new().name(name).spawn(look).unwrap().join().unwrap();
            prop_assert_eq!(parent, Some(std::os::unix::process::parent_id()));
        }
    }
}
