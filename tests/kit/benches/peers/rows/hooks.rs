//! Each of Claude Code's hooks as a whole process, beside a real Claude Code in the middle of a turn,
//! and the territory check with 1,000 holds. The floor is `true`.

use std::fs::File;
use std::rc::Rc;

use serde_json::{Value, json};
use testkit::World;

use crate::contenders::{command, greet, up_claudes, world};
use crate::sampling::{Side, attempt, let_settle, medians, timed};
use crate::table::{Line, Target};

const HOLDS: usize = 1000;

pub fn measure() -> Vec<Line> {
    let team = attempt(|| Rc::new(busy_team()));
    let team = || team.clone().expect("a team that was set up");
    let names = ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "PreToolUse"];
    let [hooks, floor] = medians(40, [&|| each_hook(team()), &|| floor(team())]);
    let line = |index: usize| {
        let line = Line::new(format!("The hook `{}`", names[index]), "ms").ours(hooks[index]);
        line.floor(floor[index]).target(Target::AtMost(2.0))
    };
    let [[check, nothing]] = medians(40, [&|| many_holds(team())]);
    let check = Line::new("The territory check, with 1,000 holds", "ms").ours(check);
    let check = check.peer("a hook that does nothing", nothing).target(Target::AbovePeer(3.0));
    (0..names.len()).map(line).chain([check]).collect()
}

/// Two members, `m0` and `m1`, whose turns never end.
fn busy_team() -> World {
    let world = world();
    let model = world.claude(|_| {
        loop {
            std::thread::park();
        }
    });
    up_claudes(&world, 2);
    for member in 0..2 {
        greet(&model, member, |text| world.paneteam(&["send", &format!("m{member}"), text]));
    }
    world
}

/// Its report goes to no runner, which would act on it; a listener stands in.
fn hook(world: &World, member: &str, event: &str, mut input: Value) -> std::time::Duration {
    input["hook_event_name"] = event.into();
    world.write("input.json", input.to_string());
    let socket = world.root().join("run/listener");
    let _gone = std::fs::remove_file(&socket);
    let _listener = std::os::unix::net::UnixListener::bind(&socket).expect("listen");
    let mut hook = command(world, "paneteam", &["hook", socket.to_str().expect("a plain path")]);
    hook.env("PANETEAM_TEAM", "project").env("PANETEAM_MEMBER", member);
    timed(hook.stdin(File::open(world.project().join("input.json")).expect("the input")))
}

fn edit(world: &World, member: &str, file: &str) -> std::time::Duration {
    let input =
        json!({ "file_path": world.project().join(file), "old_string": "a", "new_string": "b" });
    hook(world, member, "PreToolUse", json!({ "tool_name": "Edit", "tool_input": input }))
}

fn each_hook(world: Rc<World>) -> Side<5> {
    Box::new(move |round| {
        let [start, prompt, ran, stop] = [
            ("SessionStart", json!({ "session_id": "s", "transcript_path": "/t.jsonl" })),
            ("UserPromptSubmit", json!({ "prompt": "Add refunds" })),
            ("PostToolUse", json!({ "tool_name": "Read", "tool_input": { "file_path": "/a" } })),
            ("Stop", json!({ "last_assistant_message": "Done." })),
        ]
        .map(|(event, input)| (let_settle(), hook(&world, "m0", event, input)).1);
        let_settle();
        [start, prompt, ran, stop, edit(&world, "m0", &format!("few/{round}.rs"))]
    })
}

fn floor(world: Rc<World>) -> Side<5> {
    Box::new(move |_| [timed(&mut world.command("/bin/true")); 5])
}

fn many_holds(world: Rc<World>) -> Side<2> {
    (0..HOLDS).for_each(|n| _ = edit(&world, "m1", &format!("src/module_{}/file_{n}.rs", n % 40)));
    let held = world.paneteam(&["holds", "--json"]).json();
    assert!(held.as_array().is_some_and(|held| held.len() >= HOLDS), "the holds are missing");
    Box::new(move |round| {
        let check = edit(&world, "m0", &format!("src/new_{round}.rs"));
        let_settle();
        [check, hook(&world, "m0", "Notification", json!({}))]
    })
}
