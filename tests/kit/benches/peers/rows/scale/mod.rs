//! Every command and tool that needs no terminal and no agent, on a large team, beside one with a
//! tenth of its tasks and mail. The floor is a small team.

pub mod team;

use std::time::{Duration, Instant};

use serde_json::Value;
use testkit::Run;

use crate::contenders::{call, command};
use crate::release::paired;
use crate::sampling::{Side, let_settle, medians};
use crate::table::{Line, Target};
use team::Size;

const LARGE: Size = Size { members: 64, tasks: 10_000, messages: 100_000 };
const TENTH: Size = Size { tasks: 1_000, messages: 10_000, ..LARGE };
const SMALL: Size = Size { members: 4, tasks: 12, messages: 60 };

/// One round, which leaves the team much as it was. `ID` is the last id that was printed or added,
/// and `NEW` the round's number.
const STEPS: [&str; 48] = [
    "send m1 hello",
    "receipt ID",
    "inbox --as m1",
    "task add Another",
    "task show ID",
    "task edit ID --subject Changed",
    "task claim ID --as m1",
    "task fail ID --as m1",
    "task retry ID",
    "task release ID",
    "task assign ID user",
    "task done ID",
    "task rm ID",
    "task claim --as m2",
    "task list",
    "status",
    "ls",
    "wait --timeout 0",
    "log",
    "report",
    "report --html",
    "doctor",
    "holds",
    "prompts",
    "peek m1",
    "pause m1",
    "resume m1",
    "layout grid",
    "restart m1",
    "stop m2",
    "restart m2",
    "up -d",
    "spawn newNEW -- sleep 9999",
    "stop newNEW",
    "join guestNEW",
    "stop guestNEW",
    r#"send_message {"to":"m1","text":"hello"}"#,
    "read_inbox {}",
    "team_status {}",
    "list_tasks {}",
    r#"add_tasks {"tasks":[{"subject":"Another"}]}"#,
    r#"claim_task {"id":ID}"#,
    r#"update_task {"id":ID,"action":"assign","owner":"m0"}"#,
    r#"complete_task {"id":ID,"result":"Done"}"#,
    "lead m1",
    "lead m0",
    "down",
    "up --detach",
];
/// These do what another step does.
const UNLISTED: [&str; 4] = ["restart m2", "lead m0", "stop newNEW", "stop guestNEW"];

pub fn measure() -> Vec<Line> {
    let [large, tenth, small] = medians(7, [&|| side(LARGE), &|| side(TENTH), &|| side(SMALL)]);
    let steps = STEPS.iter().enumerate().filter(|(_, step)| !UNLISTED.contains(step));
    let line = |(index, step): (usize, &&str)| {
        let is_constant = step.starts_with("send") || step.starts_with("task claim ID");
        Line::new(format!("On a large team: {}", title(step)), "ms")
            .ours(large[index])
            .peer("a tenth", tenth[index])
            .floor(small[index])
            .target(Target::TimesPeer(if is_constant { 1.2 } else { 10.0 }))
    };
    steps.map(line).collect()
}

pub fn against_release() -> Vec<Line> {
    let works = STEPS.map(|step| format!("With 64 members and 1,000 tasks: {}", title(step)));
    let lines = paired(9, works, || side(TENTH)).into_iter().zip(STEPS);
    lines.filter(|(_, step)| !UNLISTED.contains(step)).map(|(line, _)| line).collect()
}

fn title(step: &str) -> String {
    match (step, step.split_once(" {")) {
        (_, Some((tool, _))) => format!("the tool `{tool}`"),
        ("up -d", _) => "`up -d`, with all running".to_owned(),
        ("up --detach", _) => "`up -d` after `down`".to_owned(),
        _ => format!("`{}`", step.replace("NEW", "")),
    }
}

fn side(size: Size) -> Side<{ STEPS.len() }> {
    let world = team::build(size);
    let (mut client, mut id) = (world.mcp("m0"), String::new());
    Box::new(move |round| {
        STEPS.map(|step| -> Duration {
            let step = step.replace("ID", &id).replace("NEW", &round.to_string());
            let_settle();
            let start = Instant::now();
            let printed = match step.split_once(' ').filter(|(_, rest)| rest.starts_with('{')) {
                Some((tool, json)) => {
                    call(&mut client, tool, serde_json::from_str::<Value>(json).expect("JSON"))
                }
                None => {
                    let run =
                        Run::of(&mut command(&world, "paneteam", &Vec::from_iter(step.split(' '))));
                    // Work is left, and this world has no Claude Code.
                    if step.starts_with("wait") || step == "doctor" { run.stdout } else { run.ok() }
                }
            };
            let elapsed = start.elapsed();
            match printed.strip_prefix("Added task ").and_then(|rest| rest.split(' ').next()) {
                Some(added) => id = added.to_owned(),
                None if step.starts_with("send m1") || step.starts_with("task add") => id = printed,
                None => {}
            }
            elapsed
        })
    })
}
