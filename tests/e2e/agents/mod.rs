//! Mixed teams: every real agent CLI, each against a mock of its model.

/// Makes each of these functions of an agent a test for each of these agents.
macro_rules! for_agents {
    ($agents:tt: $($test:ident),+ $(,)?) => { $(for_agents!(@one $test $agents);)+ };
    (@one $test:ident [$($agent:ident),+]) => {
        mod $test {
            $(#[test]
            fn $agent() {
                super::$test(stringify!($agent));
            })+
        }
    };
}

/// Takes one started agent through several checks, since its start costs more than they do. Each
/// leaves it ready for the next, and a failed test's output ends with the name of its last step.
macro_rules! steps {
    ($arguments:tt: $($step:path),+ $(,)?) => {{
        $(println!("step: {}", stringify!($step));
        $step $arguments;)+
    }};
}

mod codex_hook;
mod conformance;
mod copilot;
mod doctor;
mod input;
mod limits;
mod logins;
mod mixed;
mod opencode2;
mod pi;
mod plan_mode;
mod progress;
mod prompts;
mod quirks;
mod refusals;
mod sandbox;
mod settings;
mod snapshots;
mod table;
mod typing;

use std::time::Duration;

use serde_json::{Value, json};
use testkit::{Model, Reply, Request, World};

use crate::claude::{heard, ok, ours, times_heard, who};
use crate::support::*;

/// The team file for `bob`, with these keys, under a lead that is a program and keeps its mail.
fn with_bob(agent: &str, keys: &str) -> String {
    format!("{}[[member]]\nname = 'bob'\n{}\n{keys}\n", sleepers(&["lead"]), agent_keys(agent))
}

/// A world has both of OpenCode's major versions, the second as the program `opencode2`.
pub fn agent_keys(agent: &str) -> String {
    match agent {
        "opencode2" => "agent = 'opencode'\ncommand = ['opencode2']".to_owned(),
        _ => format!("agent = '{agent}'"),
    }
}

/// A world in which `bob` is this agent, with these keys, and is idle.
#[track_caller]
fn bob(
    agent: &str,
    keys: &str,
    script: impl Fn(&Request) -> Reply + Send + Sync + 'static,
) -> (World, Model) {
    let world = world();
    let model = world.agents(script);
    world.up(&with_bob(agent, keys));
    world.await_state("bob", "idle");
    (world, model)
}

#[track_caller]
fn tell(world: &World, text: &str) {
    world.paneteam(&["send", "bob", "--as", "lead", "--", text]).ok();
}

#[track_caller]
fn await_reason(world: &World, words: &str) {
    testkit::until_true(words, || {
        world.member("bob")["reason"].as_str().is_some_and(|it| it.contains(words))
    });
}

/// Waits until bob needs a person for this reason. A slow start may have given another before.
#[track_caller]
fn await_need(world: &World, parts: &[&str]) {
    testkit::until_true(&format!("bob to be waiting, for {parts:?}"), || {
        let bob = world.member("bob");
        let reason = bob["reason"].as_str().unwrap_or_default();
        bob["state"] == "waiting" && parts.iter().all(|part| reason.contains(part))
    });
}

/// Waits until bob is idle with no unread mail.
#[track_caller]
fn await_rest(world: &World) -> Value {
    testkit::until("bob to be at rest", || {
        Some(world.member("bob")).filter(|bob| bob["state"] == "idle" && bob["unread"] == 0)
    })
}

/// A shell command for which every agent asks in the mode `manual`.
fn shell(command: &str) -> Reply {
    Reply::tool("Bash", json!({ "command": command, "description": "Change a file" }))
}

/// Makes this call when it hears `ORDER`.
fn on_order(call: Reply) -> impl Fn(&Request) -> Reply + Send + Sync {
    move |request| if request.text.contains("ORDER") { call.clone() } else { ok(request) }
}

/// Types at bob's prompt, as a person would.
#[track_caller]
fn draft(world: &World, text: &str) {
    world.press("bob", &["-l", text]);
    world.await_screen("bob", text);
}

/// Presses Enter until `is_taken`, since an agent takes one that comes too soon for a paste's.
#[track_caller]
fn submit(world: &World, is_taken: impl Fn() -> bool) {
    let enter = || world.press("bob", &["Enter"]);
    testkit::insist("the prompt to be taken", Duration::from_millis(300), enter, is_taken);
}
