//! The model of all the agents. It sometimes loops, rejects work, or meets an error of the API.

use std::collections::HashSet;
use std::sync::Mutex;

use fastrand::Rng;
use serde_json::{Value, json};
use testkit::{Reply, Request};

pub fn script(random: Rng) -> impl Fn(&Request) -> Reply + Send + Sync + 'static {
    let state = Mutex::new((random, HashSet::new()));
    move |request| {
        let (random, rejected) = &mut *state.lock().expect("the model's state");
        if random.u8(..60) == 0 {
            return Reply::error(429, "rate_limit_error");
        }
        let history = request.all_text();
        if history.contains("You are lead,") {
            Reply::text("Carry on.")
        } else if history.contains("You are checker,") {
            review(request, &history, rejected)
        } else {
            work(request, &history, random)
        }
    }
}

fn review(request: &Request, history: &str, rejected: &mut HashSet<u32>) -> Reply {
    let is_asked = request.results.is_empty() || request.text.contains("Review task ");
    match last_number(history, &["Review task "]).filter(|_| is_asked) {
        None => Reply::text("Judged."),
        Some(id) if id % 11 == 0 && rejected.insert(id) => ours(
            "update_task",
            json!({ "id": id.to_string(), "action": "reject", "reason": "Once more" }),
        ),
        Some(id) => ours("update_task", json!({ "id": id.to_string(), "action": "accept" })),
    }
}

fn work(request: &Request, history: &str, random: &mut Rng) -> Reply {
    let bash = |command: String| Reply::tool("Bash", json!({ "command": command }));
    let Some(id) = last_number(history, &["is yours: Module ", "You are working on task "]) else {
        return Reply::text("Nothing to do.");
    };
    match request.results.last() {
        // It stays in a loop until a message, such as the warning about that loop, takes it out.
        Some(result) if result.text.contains("looping") && request.text.is_empty() => {
            bash("echo looping".into())
        }
        Some(result) if result.tool.contains("complete_task") && request.text.is_empty() => {
            Reply::text("Done.")
        }
        Some(result) if result.text.contains("worked") => {
            ours("complete_task", json!({ "id": id.to_string(), "result": "Written." }))
        }
        _ if request.text.contains("is yours") && random.u8(..12) == 0 => {
            bash("echo looping".into())
        }
        _ => bash(format!("work {id} && echo worked")),
    }
}

/// Returns the number after the last of any of `starts`.
fn last_number(text: &str, starts: &[&str]) -> Option<u32> {
    let at = starts.iter().filter_map(|start| Some(text.rfind(start)? + start.len())).max()?;
    text[at..].split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
}

fn ours(tool: &str, input: Value) -> Reply {
    Reply::tool(&format!("mcp__paneteam__{tool}"), input)
}
