//! `doctor`: everything that a night's run depends on, each with its fix.
//!
//! With no team here, it checks the machine, and the members that `up` would start.

mod existing;

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::environment::Context;
use super::target::Target;
use super::venue::wanted_display;
use super::{Request, Selector, Team};
use crate::agent;
use crate::display;
use crate::model::MemberSpec;
use crate::os::{Environment, files, login, paths, process};
use crate::store::{Registry, Watch};

/// Less room than this may not last a night.
const LITTLE_ROOM: u64 = 100 << 20;

#[derive(Debug, Serialize)]
pub struct Check {
    pub subject: String,
    pub verdict: Verdict,
    pub finding: String,
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    /// It works, but slowly or not for sure.
    Warning,
    Problem,
}

impl Check {
    fn ok(subject: &str, finding: impl Into<String>) -> Self {
        Self {
            subject: subject.to_owned(),
            verdict: Verdict::Ok,
            finding: finding.into(),
            fix: None,
        }
    }

    fn warning(subject: &str, finding: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { verdict: Verdict::Warning, fix: Some(fix.into()), ..Self::ok(subject, finding) }
    }

    fn problem(subject: &str, finding: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { verdict: Verdict::Problem, ..Self::warning(subject, finding, fix) }
    }

    fn failed(subject: &str, error: &anyhow::Error) -> Self {
        let fix = files::hint(error)
            .unwrap_or("restore that file from a backup, or remove the team's state folder");
        Self::problem(subject, format!("{error:#}"), fix)
    }

    fn of(subject: &str, finding: Result<String>) -> Self {
        finding.map_or_else(|error| Self::failed(subject, &error), |it| Self::ok(subject, it))
    }
}

pub fn doctor(selector: &Selector) -> Result<Vec<Check>> {
    let (context, caller) = (Context::of_caller()?, Environment::current());
    let mut checks = Vec::new();
    let team = selector.find()?.transpose().unwrap_or_else(|error| {
        checks.push(Check::failed("store", &error));
        None
    });
    let request = Request { selector: selector.clone(), ..Request::default() };
    let planned = Target::find(&request, &Registry::new(&caller)?, &caller).map(|it| it.plan.spec);
    if let Some(error) = planned.as_ref().err().filter(|_| checks.is_empty()) {
        checks.push(Check::failed("team file", error));
    }
    let wanted = || wanted_display(&request, Path::new("."), &context.env).0;
    let kind = team.as_ref().map_or_else(wanted, |team| team.record().display);
    checks.insert(0, Check::of(kind.name(), display::examine(kind, &context.env)));
    let spec = team.as_ref().map(Team::spec).or(planned.as_ref().ok());
    checks.extend(agents(spec.map_or(&[], |spec| &spec.members), &context));
    match &team {
        Some(team) => checks.extend(team.examine(&context)),
        None => {
            let places = [paths::state_root(&caller)?, paths::task_lists(&caller)?];
            checks.extend(places.iter().map(|place| room(place)));
            checks.push(watcher(Watch::try_out(&places[1])));
        }
    }
    let runner =
        team.as_ref().and_then(|team| team.names().find_map(|it| team.live_status(it)?.runner));
    checks.push(logout(&context.env, runner.unwrap_or_else(std::process::id)));
    Ok(checks)
}

/// Members that run one program in one folder are checked once.
fn agents(members: &[MemberSpec], context: &Context) -> Vec<Check> {
    let mut seen = Vec::new();
    let mut checks = Vec::new();
    for spec in members {
        let (env, key) = (context.for_member(spec), (&spec.command, &spec.folder));
        if let Err(error) = agent::check(spec, &env) {
            checks.push(Check::failed("agent", &error));
        } else if spec.agent.is_ai() && !seen.contains(&key) {
            seen.push(key);
            checks.extend(agent::version(spec, &env).transpose().map(|it| Check::of("agent", it)));
            checks.extend(agent::opening_question(spec, &env).map(|question| {
                let fix = format!("run `claude` once in {}, and answer it", spec.folder.display());
                Check::warning("agent", format!("{question}, and waits for a person"), fix)
            }));
        }
    }
    if checks.is_empty() && !members.is_empty() {
        checks.push(Check::ok("agent", "every member's program is there"));
    }
    checks
}

fn room(place: &Path) -> Check {
    let nearest = place.ancestors().find(|dir| dir.exists()).unwrap_or(place);
    match (files::ensure_writable_dir(nearest), files::room_at(place).unwrap_or(u64::MAX)) {
        (Err(error), _) => Check::failed("store", &error),
        (_, bytes @ ..LITTLE_ROOM) => {
            let finding = format!("only {} MB are free for {}", bytes >> 20, place.display());
            let verdict = if bytes < 1 << 20 { Verdict::Problem } else { Verdict::Warning };
            Check { verdict, ..Check::warning("store", finding, "free some disk space") }
        }
        _ => Check::ok("store", format!("{} can be written", place.display())),
    }
}

fn watcher(obstacle: Option<&str>) -> Check {
    let Some(obstacle) = obstacle else {
        return Check::ok("watcher", "file events arrive at once");
    };
    let fix = match obstacle.contains("inotify") {
        true => {
            "raise fs.inotify.max_user_instances and max_user_watches with sysctl, and restart the team"
        }
        false => "keep Claude Code's folder on a local disk, with CLAUDE_CONFIG_DIR",
    };
    Check::warning("watcher", format!("{obstacle}, so mail is found by polling every 0.2 s"), fix)
}

/// `pid` is one of the team's processes, or one beside which it would be started.
fn logout(env: &Environment, pid: u32) -> Check {
    let scope = "start the team and its tmux with `systemd-run --user --scope paneteam up -d`";
    match login::logout(env) {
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
