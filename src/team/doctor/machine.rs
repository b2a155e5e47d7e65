//! The checks of the machine and of the agents' programs.

use std::path::Path;

use super::check::{Check, Verdict};
use crate::agent;
use crate::model::{MemberSpec, WatchFailure};
use crate::os::{Environment, WATCH_LIMITS, files, logout, process};
use crate::team::environment::Context;

/// With less free space than this, the disk may fill up overnight.
pub(super) const LOW_DISK_SPACE: u64 = 100 << 20;

/// Members that run one program in one folder are checked once.
pub(super) fn agents(members: &[MemberSpec], context: &Context) -> Vec<Check> {
    let mut seen = Vec::new();
    let mut checks = Vec::new();
    let members = Vec::from_iter(members.iter().filter(|it| it.host.is_none()));
    for &spec in &members {
        let (env, key) = (context.for_member(spec), (&spec.command, &spec.folder));
        if let Err(error) = agent::check(spec, &env) {
            checks.push(Check::failed("agent", &error));
        } else if spec.agent.is_ai() && !seen.contains(&key) {
            seen.push(key);
            checks.extend(agent::version(spec, &env).transpose().map(|found| match found {
                Ok((_, Some(untested))) => Check::warning("agent", untested.cause, untested.hint),
                found => Check::of("agent", found.map(|(version, _)| version)),
            }));
            checks.extend(agent::opening_question(spec, &env).map(|question| {
                let fix = match question.is_about_folder {
                    true => {
                        format!(
                            "run `{}` once in {}, and answer it",
                            spec.agent.name(),
                            spec.folder.display()
                        )
                    }
                    false => format!("answer it once in {}'s pane", spec.name),
                };
                Check::warning("agent", format!("{question}, and waits for a person"), fix)
            }));
        }
    }
    if checks.is_empty() && !members.is_empty() {
        checks.push(Check::ok("agent", "every member's program is there"));
    }
    checks
}

pub(super) fn disk_space(place: &Path) -> Check {
    let nearest = place.ancestors().find(|dir| dir.exists()).unwrap_or(place);
    match (files::ensure_writable_dir(nearest), files::free_bytes(place).unwrap_or(u64::MAX)) {
        (Err(error), _) => Check::failed("store", &error),
        (_, bytes @ ..LOW_DISK_SPACE) => {
            let finding = format!("only {} MB are free for {}", bytes >> 20, place.display());
            let verdict = if bytes < 1 << 20 { Verdict::Problem } else { Verdict::Warning };
            Check { verdict, ..Check::warning("store", finding, "free some disk space") }
        }
        _ => Check::ok("store", format!("{} can be written", place.display())),
    }
}

pub(super) fn watcher(failure: Option<WatchFailure>) -> Check {
    let raise = "raise fs.inotify.max_user_instances and max_user_watches with sysctl, and restart the team";
    let go_local = "keep Claude Code's folder on a local disk, with CLAUDE_CONFIG_DIR";
    let (cause, fix) = match failure {
        None => return Check::ok("watcher", "file events arrive at once"),
        Some(WatchFailure::NoWatcherLeft) => (WATCH_LIMITS[0], raise),
        Some(WatchFailure::NoWatchLeft) => (WATCH_LIMITS[1], raise),
        Some(WatchFailure::SharedMount) => ("the mount is shared with other machines", go_local),
        Some(WatchFailure::NoEvents) => ("the mount raises no file events", go_local),
    };
    Check::warning("watcher", format!("{cause}, so mail is found by polling every 0.2 s"), fix)
}

/// `pid` is one of the team's processes, or else the caller, whose login session a new team would
/// share.
pub(super) fn logout(env: &Environment, pid: u32) -> Check {
    let scope = "start the team and its tmux with `systemd-run --user --scope paneteam up -d`";
    match logout::logout(env) {
        Some(policy) if policy.kills && (!policy.lingers || process::is_in_login_session(pid)) => {
            let fix = format!("run `loginctl enable-linger`, and {scope}");
            Check::problem("logout", "the system ends your processes when you log out", fix)
        }
        Some(policy) if !policy.lingers && env.get("XDG_RUNTIME_DIR").is_some() => {
            let finding = "the system removes your runtime folder, with the agents' sockets, when you log out";
            Check::warning("logout", finding, "run `loginctl enable-linger`")
        }
        Some(_) => Check::ok("logout", "the team outlives a logout"),
        None => Check::ok("logout", "no systemd-logind is here to end the team at a logout"),
    }
}
