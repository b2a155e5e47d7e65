//! Builds each call of `ssh`, and explains why one has failed.
//!
//! The user's own configuration holds, except that nothing is asked and nothing is forwarded. No
//! option here touches the checks of host keys. The far command is plain words, so any shell runs it.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use crate::model::{HostName, Refusal, refuse, text};
use crate::os::Environment;

const OPTIONS: [&str; 13] = [
    "BatchMode=yes",
    "ConnectTimeout=10",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=2",
    "ForwardAgent=no",
    "ForwardX11=no",
    "GSSAPIDelegateCredentials=no",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
    "EscapeChar=none",
    "LogLevel=ERROR",
    "ControlPersist=10",
    "StdinNull=no",
];
/// A socket's path can have 103 bytes on macOS, and `ssh` adds 17 while it makes one.
const LONGEST_CONTROL_PATH: usize = 86;

#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// It opens the host's shared connection if there is none.
    Open,
    /// It uses that connection if there is one, and leaves none behind.
    Use,
}

/// Returns `ssh` with all its options. The caller adds `--`, the host and any command.
pub fn command(
    env: &Environment,
    host: &HostName,
    runtime_dir: &Path,
    sharing: Sharing,
) -> Result<Command> {
    let Some(program) = env.find("ssh", Path::new("/")) else {
        refuse!("ssh is not on PATH"; "install OpenSSH's client");
    };
    let mut ssh = env.command(&program);
    let master = if sharing == Sharing::Open { "ControlMaster=auto" } else { "ControlMaster=no" };
    ssh.args(OPTIONS.iter().chain([&master]).flat_map(|option| ["-o", option]));
    let path = control_path(host, runtime_dir).to_string_lossy().into_owned();
    let fits = path.len() <= LONGEST_CONTROL_PATH;
    ssh.arg("-S").arg(if fits { path.replace('%', "%%") } else { "none".to_owned() });
    ssh.current_dir("/");
    Ok(ssh)
}

/// Returns the socket of the host's shared connection.
pub fn control_path(host: &HostName, runtime_dir: &Path) -> std::path::PathBuf {
    runtime_dir.join(format!("{:08x}", xxh3_64(host.as_str().as_bytes()) as u32))
}

/// `said` is what `ssh` and the host's shell have printed on standard error.
pub fn explain(host: &HostName, said: &str) -> Refusal {
    let has = |words: &[&str]| words.iter().any(|it| said.contains(it));
    let last = said.lines().rfind(|line| !line.trim().is_empty());
    let last = text::line(last.unwrap_or("the connection was closed"), 200);
    let (cause, hint) = if has(&["IDENTIFICATION HAS CHANGED", "REVOKED"]) {
        (
            "its host key has changed",
            format!("find out why; `ssh {host}` shows the key, and how to drop the old one"),
        )
    } else if has(&["Host key verification failed"]) {
        (
            "its host key is not known",
            format!("run `ssh {host}` once, and check the key that it shows"),
        )
    } else if has(&["Permission denied ("]) {
        (
            "it takes no login without a prompt",
            format!("give it a key with `ssh-copy-id {host}`, and load that with `ssh-add`"),
        )
    } else if has(&["Could not resolve hostname"]) {
        (
            "no host has that name",
            "correct `host` in the team file, or add it to ~/.ssh/config".to_owned(),
        )
    } else if has(&[
        "paneteam: not found",
        "paneteam: command not found",
        "paneteam: Command not found",
        "not found: paneteam",
        "Unknown command: paneteam",
    ]) {
        ("it has no paneteam on its PATH", install_hint(host))
    } else if has(&["unrecognized subcommand"]) {
        ("its paneteam is too old", install_hint(host))
    } else {
        (last.as_str(), format!("check it with `ssh {host} paneteam --version`"))
    };
    Refusal::new(cause, hint)
}

pub fn install_hint(host: &HostName) -> String {
    let version = env!("CARGO_PKG_VERSION");
    format!("install paneteam {version} there, so that `ssh {host} paneteam --version` finds it")
}
