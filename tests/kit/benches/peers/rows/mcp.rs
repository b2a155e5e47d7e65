//! What the tools cost: one call of each everyday tool on a running team of two, from before the
//! request is written until its answer is read; and what we add to the real Claude Code's requests.

use std::time::Instant;

use serde_json::json;
use testkit::Reply;

use crate::contenders::{claude_members, up_sleepers, world};
use crate::release::paired;
use crate::sampling::{Side, attempt, let_settle, medians};
use crate::table::{Line, Target};

/// In the order of a task's life. The lead reads the mail, and a teammate does the rest.
const TOOLS: [&str; 7] = [
    "add_tasks",
    "list_tasks",
    "claim_task",
    "team_status",
    "complete_task",
    "send_message",
    "read_inbox",
];

const GOAL: &str = "Add refunds";

fn title(tool: &str) -> String {
    format!("The MCP call `{tool}`")
}

pub fn measure() -> Vec<Line> {
    let [times] = medians(30, [&calls]);
    let calls = TOOLS
        .into_iter()
        .zip(times)
        .map(|(tool, time)| Line::new(title(tool), "ms").ours(time).target(Target::AtMost(2.0)));
    let bytes = [(1, 0, "a lead alone"), (5, 0, "the lead of 5"), (5, 1, "a teammate")].map(
        |(count, member, who)| {
            Line::new(format!("The briefing and the tools in a request of {who}"), "kB")
                .ours(attempt(|| added_bytes(count, member) as f64 / 1e3))
                .target(Target::AtMost(6.0))
        },
    );
    calls.chain(bytes).collect()
}

pub fn against_release() -> Vec<Line> {
    paired(30, TOOLS.map(title), calls)
}

fn calls() -> Side<7> {
    let world = world();
    up_sleepers(&world, "");
    let mut team = ([world.mcp("alice"), world.mcp("bob")], world);
    Box::new(move |round| {
        let ([lead, teammate], _world) = &mut team;
        TOOLS.map(|tool| {
            let arguments = match tool {
                "add_tasks" => json!({ "tasks": [{ "subject": "A task" }] }),
                "complete_task" => json!({ "id": round + 1, "result": "Done" }),
                "send_message" => json!({ "to": "alice", "text": "A message" }),
                _ => json!({}),
            };
            let client = if tool == "read_inbox" { &mut *lead } else { &mut *teammate };
            let_settle();
            let start = Instant::now();
            client.call(tool, arguments).expect(tool);
            start.elapsed()
        })
    })
}

/// For one member of a team of `count`.
fn added_bytes(count: usize, member: usize) -> usize {
    let (world, name) = (world(), format!("m{member}"));
    let model = world.claude(|_| Reply::text("ok"));
    world.write("paneteam.toml", claude_members(count));
    world.paneteam(&["up", "-d", "--goal", GOAL]).ok();
    world.paneteam(&["send", &name, "greeting"]).ok();
    let request = model.wait_for("its request", |request| request.text.contains("greeting"));
    request.paneteam_bytes(&name).iter().sum()
}
