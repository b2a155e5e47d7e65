//! Teams of the real Claude Code. These also hold each thing that the adapter assumes of it.

mod adopt;
mod attention;
mod cost;
mod delivery;
mod fresh_starts;
mod idling;
mod keys;
mod landing;
mod main_job;
mod plugins;
mod recovery;
mod requests;
mod review;
mod role_files;
mod roles;
mod session;
mod setup;
mod shared_list;
mod spawning;
mod steering;
mod subscriptions;
mod territories;
mod turns;
mod worktrees;

use serde_json::Value;
use testkit::{Model, Reply, Request, World};

use crate::support::*;

const LEAD: &str = "[[member]]\nname = 'lead'\npermission_mode = 'manual'\n";

/// One Claude Code, `lead`, beside a program named `alice` to send mail as.
fn pair() -> String {
    LEAD.to_owned() + &sleepers(&["alice"])
}

/// One Claude Code, `bob`, under a lead that is a program and keeps its mail for the test to read.
fn teammate() -> String {
    sleepers(&["lead"]) + &LEAD.replace("lead", "bob")
}

pub fn ok(_: &Request) -> Reply {
    Reply::text("ok")
}

/// A call of one of our MCP tools.
pub fn ours(tool: &str, input: Value) -> Reply {
    Reply::tool(&format!("mcp__paneteam__{tool}"), input)
}

/// The member that made a request, by its latest briefing.
pub fn who(request: &Request) -> String {
    let text = request.all_text();
    let briefed = text
        .rsplit("You are ")
        .find(|rest| rest.lines().next().is_some_and(|line| line.contains("run by paneteam")));
    briefed.and_then(|rest| rest.split(',').next()).unwrap_or("nobody").to_owned()
}

#[track_caller]
pub fn heard(model: &Model, text: &str) -> Request {
    model.wait_for(&format!("a request with {text:?}"), |request| request.text.contains(text))
}

/// How often `text` has been put before the model as something new.
pub fn times_heard(model: &Model, text: &str) -> usize {
    model.requests().iter().map(|request| request.text.matches(text).count()).sum()
}

/// The id and the subject of the last task that a request's conversation has been handed.
pub fn last_handed(request: &Request) -> Option<(String, String)> {
    let history = request.all_text();
    let mut tasks =
        history.lines().filter_map(|it| it.strip_prefix("Task ")?.split_once(" is yours: "));
    tasks.next_back().map(|(id, subject)| (id.to_owned(), subject.to_owned()))
}

/// The command line of a member's program.
fn arguments(world: &World, member: &str) -> String {
    let pid = world.member(member)["pid"].clone();
    world.processes().into_iter().find(|process| pid == process.pid).unwrap().command
}

/// Types a line at a member's prompt and submits it, as a person would.
#[track_caller]
fn type_line(world: &World, member: &str, line: &str) {
    world.press(member, &["-l", line]);
    world.await_screen(member, &format!("❯\u{a0}{line}"));
    world.press(member, &["Enter"]);
}
