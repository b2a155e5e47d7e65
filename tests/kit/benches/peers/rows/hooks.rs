//! Each of Claude Code's hooks as a whole process, beside a real Claude Code in the middle of a turn,
//! and the territory check with 1,000 holds. The member's own runner answers. The floor is `true`.

use std::fs::{self, File};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};
use testkit::{World, until};

use crate::contenders::{command, greet, registrations, state_dir, up_claudes, world};
use crate::release::paired;
use crate::sampling::{Side, attempt, let_settle, medians, timed};
use crate::table::{Line, Target};

const HOLDS: usize = 1000;
const EVENTS: [&str; 5] = ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "PreToolUse"];
const CHECK: &str = "The territory check, with 1,000 holds";

pub fn measure() -> Vec<Line> {
    let team = attempt(busy_team);
    let team = || team.clone().expect("a team that was set up");
    let [hooks, floor] = medians(40, [&|| each_hook(team()), &|| floor(team())]);
    let line =
        |index: usize| Line::new(title(EVENTS[index]), "ms").ours(hooks[index]).floor(floor[index]);
    let [[check, nothing]] = medians(40, [&|| many_holds(team())]);
    let check = Line::new(CHECK, "ms").ours(check);
    let check = check.peer("a hook that does nothing", nothing).target(Target::AbovePeer(3.0));
    (0..EVENTS.len()).map(line).chain([check]).collect()
}

pub fn against_release() -> Vec<Line> {
    let mut lines = paired(40, EVENTS.map(title), || each_hook(busy_team()));
    lines.extend(paired(40, [CHECK, "A hook that does nothing"], || many_holds(busy_team())));
    lines
}

fn title(event: &str) -> String {
    format!("The hook `{event}`")
}

/// Starts two members, `m0` and `m1`, whose turns never end.
fn busy_team() -> Rc<World> {
    busy_team_in(world())
}

pub(super) fn busy_team_in(world: World) -> Rc<World> {
    let model = world.claude(|_| {
        loop {
            std::thread::park();
        }
    });
    up_claudes(&world, 2);
    for member in 0..2 {
        greet(&model, member, |text| world.paneteam(&["send", &format!("m{member}"), text]));
    }
    Rc::new(world)
}

/// Runs a member's hooks as its Claude Code would. The calls name the real conversation, or the
/// runner would take them for a change to another.
pub(super) struct Hooks {
    world: Rc<World>,
    member: String,
    /// The settings that paneteam gave the member, which hold each hook's arguments.
    settings: Value,
    registration: Value,
    transcript: PathBuf,
}

impl Hooks {
    pub(super) fn of(world: &Rc<World>, number: usize) -> Self {
        let member = format!("m{number}");
        let settings = state_dir(world).join("members").join(&member).join("settings.json");
        let settings = serde_json::from_slice(&fs::read(settings).expect("its settings"));
        let status = world.paneteam(&["status", "--json"]).json();
        let id = status["members"][number]["conversation"].as_str().expect("a conversation");
        let registration = until("Claude Code to register", || {
            registrations(world).into_iter().find(|record| record["sessionId"] == id)
        });
        let transcript = until("its transcript", || {
            let folders = fs::read_dir(world.home().join(".claude/projects")).ok()?.flatten();
            folders.map(|it| it.path().join(format!("{id}.jsonl"))).find(|it| it.exists())
        });
        let settings = settings.expect("settings in JSON");
        Self { world: world.clone(), member, settings, registration, transcript }
    }

    pub(super) fn run(&self, event: &str, mut input: Value) -> Duration {
        let Self { world, registration, .. } = self;
        input["hook_event_name"] = event.into();
        input["session_id"] = registration["sessionId"].clone();
        input["transcript_path"] = json!(self.transcript);
        // In the project, this file would be new work for a snapshot.
        let input_file = world.home().join("input.json");
        world.write(&input_file, input.to_string());
        // An event that has no hook is sent through the plainest one.
        let hooks = &self.settings["hooks"];
        let args = hooks.get(event).unwrap_or(&hooks["Stop"])[0]["hooks"][0]["args"].as_array();
        let args = Vec::from_iter(args.expect("its arguments").iter().filter_map(Value::as_str));
        let socket = registration["messagingSocketPath"].as_str().expect("a path");
        let mut hook = command(world, "paneteam", &args);
        hook.env("PANETEAM_TEAM", "project").env("PANETEAM_MEMBER", &self.member);
        hook.env("CLAUDE_PID", registration["pid"].to_string());
        hook.env("CLAUDE_CODE_MESSAGING_SOCKET", socket);
        timed(hook.stdin(File::open(input_file).expect("the input")))
    }

    fn edit(&self, file: &str) -> Duration {
        let path = self.world.project().join(file);
        let input = json!({ "file_path": path, "old_string": "a", "new_string": "b" });
        self.run("PreToolUse", json!({ "tool_name": "Edit", "tool_input": input }))
    }
}

fn each_hook(world: Rc<World>) -> Side<5> {
    let hooks = Hooks::of(&world, 0);
    Box::new(move |round| {
        let [start, prompt, ran, stop] = [
            ("SessionStart", json!({})),
            ("UserPromptSubmit", json!({ "prompt": "Add refunds" })),
            ("PostToolUse", json!({ "tool_name": "Read", "tool_input": { "file_path": "/a" } })),
            ("Stop", json!({ "last_assistant_message": "Done." })),
        ]
        .map(|(event, input)| (let_settle(), hooks.run(event, input)).1);
        let_settle();
        [start, prompt, ran, stop, hooks.edit(&format!("few/{round}.rs"))]
    })
}

fn floor(world: Rc<World>) -> Side<5> {
    Box::new(move |_| [timed(&mut world.command("/bin/true")); 5])
}

fn many_holds(world: Rc<World>) -> Side<2> {
    let [editor, holder] = [0, 1].map(|member| Hooks::of(&world, member));
    (0..HOLDS).for_each(|n| _ = holder.edit(&format!("src/module_{}/file_{n}.rs", n % 40)));
    let held = world.paneteam(&["holds", "--json"]).json();
    assert!(held.as_array().is_some_and(|held| held.len() >= HOLDS), "the holds are missing");
    Box::new(move |round| {
        let check = editor.edit(&format!("src/new_{round}.rs"));
        let_settle();
        [check, editor.run("Notification", json!({}))]
    })
}
