//! The macOS versions of the functions that differ between systems. They use `sysinfo` and
//! `sysctl`.

use std::ffi::OsString;
use std::path::Path;
use std::sync::OnceLock;

use nix::fcntl::{FcntlArg, fcntl};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::statfs::statfs;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use sysctl::{Ctl, Sysctl};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::log::OrLog;
use crate::model::{Process, ProcessId};

/// The settings that an administrator imposes on Claude Code.
pub const CLAUDE_POLICY: &str = "/Library/Application Support/ClaudeCode/managed-settings.json";

/// The program that the agents' sandboxes are made with, and arguments that try what they need of it.
pub const SANDBOX_PROGRAM: &str = "/usr/bin/sandbox-exec";
pub const SANDBOX_TRIAL: &[&str] = &["-p", "(version 1)(allow default)", "/usr/bin/true"];

/// Whether an agent needs further programs for its sandbox.
pub const SANDBOX_USES_HELPERS: bool = false;

/// The mode bits that `mkdir` applies. It drops the sticky bit.
pub const MKDIR_BITS: u32 = 0o777;

/// The messages for when a watcher cannot be created, and for when it cannot add a path.
pub const WATCH_LIMITS: [&str; 2] =
    ["FSEvents cannot be reached", "the limit on open files allows no more watches"];

/// Whether a write raises an event while the writer still has the file open.
pub const OPEN_FILES_RAISE_EVENTS: bool = false;

/// `notify` watches one path for every 12 open files that are allowed, and the usual limit is 256.
pub fn raise_watch_limit() {
    const ENOUGH: u64 = 4096;
    if let Ok((soft @ ..ENOUGH, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        setrlimit(Resource::RLIMIT_NOFILE, ENOUGH.min(hard).max(soft), hard)
            .or_log("raise the limit on open files");
    }
}

/// A full sync empties the drive's cache, which takes up to 30 ms. A barrier only orders the writes,
/// but not every file system has one.
pub fn sync_in_order(file: &std::fs::File) -> std::io::Result<()> {
    fcntl(file, FcntlArg::F_BARRIERFSYNC).map(drop).or_else(|_| file.sync_data())
}

const LAUNCHD: u32 = 1;

/// Returns an id that changes each time that the machine starts. The boot time cannot be used,
/// because it moves whenever the clock is corrected.
pub fn boot_id() -> String {
    static ID: OnceLock<String> = OnceLock::new();
    let read = || Ctl::new("kern.bootsessionuuid")?.value_string();
    ID.get_or_init(|| read().or_log("read the boot id").unwrap_or_default()).clone()
}

/// This refreshes all processes at once, because `sysinfo` lists them all on every request.
pub fn processes() -> impl Iterator<Item = Process> {
    let system = look_at(ProcessesToUpdate::All, ProcessRefreshKind::nothing());
    let all = system.iter().flat_map(|system| system.processes().values());
    Vec::from_iter(all.filter_map(describe)).into_iter()
}

/// Returns `None` for a process that is gone or a zombie.
pub fn process(pid: u32) -> Option<Process> {
    inspect(pid, ProcessRefreshKind::nothing(), describe)
}

/// Returns another process that has the file at `path` open, a suspended one if there is one.
/// macOS does not say which of them has the lock.
pub fn lock_holder(path: &Path) -> Option<u32> {
    let listed = std::process::Command::new("/usr/sbin/lsof").arg("-t").arg(path).output().ok()?;
    let listed = String::from_utf8_lossy(&listed.stdout);
    let others = listed.lines().filter_map(|pid| process(pid.parse().ok()?));
    let others = others.filter(|it| it.id.pid != std::process::id());
    others.min_by_key(|it| !it.is_suspended).map(|it| it.id.pid)
}

pub fn working_folder(pid: u32) -> Option<std::path::PathBuf> {
    let wanted = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always);
    inspect(pid, wanted, |found| found.cwd().map(Path::to_owned))
}

pub fn arguments(pid: u32) -> Vec<OsString> {
    let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
    inspect(pid, wanted, |found| found.cmd().to_vec())
}

/// Returns the `NAME=value` pairs that the process started with.
pub fn variables(pid: u32) -> Vec<OsString> {
    let wanted = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    inspect(pid, wanted, |found| found.environ().to_vec())
}

/// macOS gives every orphan to `launchd`. They are found by their session or their environment.
pub fn adopt_orphans() -> nix::Result<()> {
    Ok(())
}

/// Waits for this thread's child. Other threads wait for their own children.
pub fn wait_for_own(
    child: Option<nix::unistd::Pid>,
    flags: WaitPidFlag,
) -> nix::Result<WaitStatus> {
    child.map_or(Ok(WaitStatus::StillAlive), |child| waitpid(child, Some(flags)))
}

/// Returns the command that shows a desktop notification.
pub fn notification_command(title: &str, body: &str) -> Vec<String> {
    let script =
        "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";
    ["osascript", "-e", script, title, body].map(str::to_owned).into()
}

/// Returns whether other machines can write to `path`. Their writes raise no file event here.
pub fn is_shared_mount(path: &Path) -> bool {
    let kinds = ["nfs", "smbfs", "afpfs", "webdav", "macfuse"];
    statfs(path).is_ok_and(|mount| kinds.contains(&mount.filesystem_type_name()))
}

/// There is no login manager here that ends a login's processes.
pub fn is_in_login_session(_pid: u32) -> bool {
    false
}

/// An orphan counts as the child of its session's leader, so that it stays in its runner's tree.
fn describe(found: &sysinfo::Process) -> Option<Process> {
    let (pid, parent) = (found.pid().as_u32(), found.parent().map_or(0, Pid::as_u32));
    let leader = || found.session_id().map(Pid::as_u32).filter(|&leader| leader != pid);
    let parent = if parent == LAUNCHD { leader().unwrap_or(parent) } else { parent };
    let id = ProcessId { pid, started: found.start_time() };
    let is_suspended = found.status() == ProcessStatus::Stop;
    (found.status() != ProcessStatus::Zombie).then_some(Process { id, parent, is_suspended })
}

fn inspect<T: Default>(
    pid: u32,
    wanted: ProcessRefreshKind,
    read: impl Fn(&sysinfo::Process) -> T,
) -> T {
    let pid = Pid::from_u32(pid);
    let system = look_at(ProcessesToUpdate::Some(&[pid]), wanted);
    system.and_then(|system| system.process(pid).map(read)).unwrap_or_default()
}

fn look_at(processes: ProcessesToUpdate<'_>, wanted: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().or_log("list the processes")?;
    system.refresh_processes_specifics(processes, true, wanted);
    Some(system)
}
