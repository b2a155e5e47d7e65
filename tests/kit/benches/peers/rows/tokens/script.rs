//! The scripted model. Each reply follows from its request alone, so a new conversation knows only
//! what it has been told.

use std::path::Path;

use serde_json::{Value, json};
use testkit::{Reply, Request};

use super::job::{GOAL, Job, descriptions, result};

pub const WORKERS: [&str; 3] = ["w1", "w2", "w3"];

const ADD_TASKS: &str = "mcp__paneteam__add_tasks";
const COMPLETE_TASK: &str = "mcp__paneteam__complete_task";

/// A native worker's prompt goes on with the ids of its tasks.
const SHARE: &str = "Do these tasks of the list in order, and report once at the end:";

/// Returns the reply of a member of a paneteam team, and whether the lead has every result.
pub fn paneteam(job: &Job, project: &Path, request: &Request) -> (Reply, bool) {
    let text = request.all_text();
    if !text.contains("You are lead, ") {
        return (worker(request, &text), false);
    }
    if !request.calls(ADD_TASKS).is_empty() {
        return await_results(job, &text);
    }
    let tasks = (1..=job.parts).map(|part| {
        let (subject, description) = job.task(part, project);
        let mut task = json!({ "subject": subject, "description": description });
        if job.is_chain {
            task["key"] = json!(format!("p{part}"));
            task["after"] = (part > 1).then(|| format!("p{}", part - 1)).into_iter().collect();
        }
        task
    });
    let add = || Reply::tool(ADD_TASKS, json!({ "tasks": Value::from_iter(tasks) }));
    (load(request, &[ADD_TASKS]).unwrap_or_else(add), false)
}

fn worker(request: &Request, text: &str) -> Reply {
    // Tasks are handed out in rising order, so any lower number is from earlier mail.
    let handed = text
        .match_indices(" is yours")
        .filter_map(|(at, _)| text[..at].rsplit_once("Task ")?.1.parse::<usize>().ok());
    let completed = request.calls(COMPLETE_TASK);
    let is_open = |task: &usize| completed.iter().all(|call| call["id"] != json!(task.to_string()));
    let Some(task) = handed.max().filter(is_open) else { return closing() };
    let Some((_, files)) = descriptions(text).into_iter().find(|(part, _)| *part == task) else {
        return Reply::text(format!("I have not been told the files of task {task}."));
    };
    read(request, &files).or_else(|| load(request, &[COMPLETE_TASK])).unwrap_or_else(|| {
        Reply::tool(COMPLETE_TASK, json!({ "id": task.to_string(), "result": result(task) }))
    })
}

/// [`paneteam`], for Claude Code's own teams. The lead shares out the tasks as it spawns the
/// workers, so none spends a request on the list. It gives a whole chain to one worker.
pub fn native(job: &Job, project: &Path, request: &Request) -> (Reply, bool) {
    let text = request.all_text();
    if !text.contains(GOAL) {
        return (native_worker(request, &text), false);
    }
    if !request.calls("Agent").is_empty() {
        return await_results(job, &text);
    }
    let tasks = (1..=job.parts).map(|part| {
        let (subject, description) = job.task(part, project);
        ("TaskCreate", json!({ "subject": subject, "description": description }))
    });
    let workers = if job.is_chain { &WORKERS[..1] } else { &WORKERS };
    let spawns = workers.iter().zip(1..).map(|(name, first)| {
        let ids = (first..=job.parts).step_by(workers.len()).map(|id| format!(" {id}"));
        let prompt = format!("{SHARE}{}", ids.collect::<String>());
        ("Agent", json!({ "name": name, "description": "Review parts", "prompt": prompt }))
    });
    let start = || Reply::tools(tasks.chain(spawns).collect());
    (load(request, &["TaskCreate", "Agent"]).unwrap_or_else(start), false)
}

/// It closes one task and opens the next in the same reply.
fn native_worker(request: &Request, text: &str) -> Reply {
    let Some((_, share)) = text.split_once(SHARE) else { return closing() };
    if !request.calls("SendMessage").is_empty() {
        return closing();
    }
    let known = descriptions(text);
    let preparation = load(request, &["TaskGet", "TaskUpdate", "SendMessage"]);
    if let Some(reply) = preparation.or_else(|| read(request, &known.last()?.1)) {
        return reply;
    }
    let update = |id: &str, status| ("TaskUpdate", json!({ "taskId": id, "status": status }));
    let opened = request.calls("TaskGet");
    let current = opened.last().and_then(|call| call["taskId"].as_str());
    let mut calls = Vec::from_iter(current.map(|id| update(id, "completed")));
    let mut ids = share.split_whitespace().take_while(|word| word.parse::<usize>().is_ok());
    if let Some(id) = ids.nth(opened.len()) {
        calls.extend([update(id, "in_progress"), ("TaskGet", json!({ "taskId": id }))]);
    } else {
        let results = known.iter().map(|(part, _)| result(*part)).collect::<Vec<_>>().join("\n");
        let report = json!({ "to": "team-lead", "summary": "Results", "message": results });
        calls.push(("SendMessage", report));
    }
    Reply::tools(calls)
}

fn await_results(job: &Job, text: &str) -> (Reply, bool) {
    let is_done = job.is_reported_in(text);
    (Reply::text(if is_done { "Every part is sound." } else { "I am waiting." }), is_done)
}

fn closing() -> Reply {
    Reply::text("I have finished.")
}

/// Reads the first of `files` that the conversation does not hold yet.
fn read(request: &Request, files: &[&str]) -> Option<Reply> {
    let held = request.calls("Read");
    let file = files.iter().find(|file| held.iter().all(|call| call["file_path"] != **file))?;
    Some(Reply::tool("Read", json!({ "file_path": file })))
}

/// Asks for those of `tools` that Claude Code has deferred, unless the conversation has done so.
fn load(request: &Request, tools: &[&str]) -> Option<Reply> {
    let offered = request.body["tools"].as_array()?;
    let is_loaded =
        |name| offered.iter().any(|it| it["name"] == name && it["defer_loading"] != true);
    let deferred: Vec<_> = tools.iter().copied().filter(|name| !is_loaded(*name)).collect();
    let search = json!({ "query": format!("select:{}", deferred.join(",")) });
    let is_needed = !deferred.is_empty() && request.calls("ToolSearch").is_empty();
    is_needed.then(|| Reply::tool("ToolSearch", search))
}
