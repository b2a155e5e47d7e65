//! A plain Claude Code, not a member, that shares the task list of a running team.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, mpsc};
use std::{fs, thread};

use serde_json::json;
use testkit::{DEADLINE, Terminal, ToolResult, until, until_true};

use super::*;

/// A lead that leaves its mail unread, and a member that completes each task that it is given.
fn team() -> World {
    let worker = "[[member]]\nname = 'worker'\nagent = 'exec'\ncommand = ['echo', 'all good']";
    running(&(sleepers(&["lead"]) + worker))
}

/// A Claude Code in a terminal of its own. It stays in one turn, and the test is its model.
struct Plain<'w> {
    terminal: Terminal<'w>,
    replies: mpsc::Sender<Reply>,
    results: mpsc::Receiver<Vec<ToolResult>>,
}

impl<'w> Plain<'w> {
    fn start(world: &'w World) -> Self {
        let ((replies, next), (report, results)) = (mpsc::channel(), mpsc::channel());
        let next = Mutex::new(next);
        world.claude(move |request| {
            let _test_is_over = report.send(request.results.clone());
            next.lock().unwrap().recv().unwrap_or_else(|_| ok(request))
        });
        let sharing =
            ["env", "CLAUDE_CODE_TASK_LIST_ID=project", "CLAUDE_CODE_ENABLE_TODO_TOOLS=1"];
        let claude = ["claude", "--permission-mode", "manual", "look after the tasks"];
        let terminal = world.terminal(120, 40, &[&sharing[..], &claude].concat());
        results.recv_timeout(DEADLINE).expect("Claude Code's first request");
        Self { terminal, replies, results }
    }

    /// The id of the task that the tool has written, which its result gives as `Task #1` or `task #1`.
    #[track_caller]
    fn call(&self, tool: &str, input: Value) -> u32 {
        self.replies.send(Reply::tool(tool, input)).unwrap();
        let result = self.results.recv_timeout(DEADLINE).expect("the tool's result").remove(0);
        let id = result.text.split_once("ask #").filter(|_| !result.is_error);
        id.and_then(|(_, rest)| rest.split(' ').next()?.parse().ok())
            .unwrap_or_else(|| panic!("{result:?}"))
    }

    #[track_caller]
    fn create(&self, subject: &str) -> u32 {
        self.call("TaskCreate", json!({ "subject": subject, "description": "" }))
    }

    #[track_caller]
    fn update(&self, id: u32, field: &str, value: Value) {
        assert_eq!(self.call("TaskUpdate", json!({ "taskId": id.to_string(), field: value })), id);
    }
}

#[track_caller]
fn add(world: &World, words: &str) -> u32 {
    world.run(&format!("task add {words}")).ok().parse().unwrap()
}

fn id_of(task: &Value) -> u32 {
    task["id"].as_str().unwrap().parse().unwrap()
}

/// Every task, once the journal's last word on each is what the list shows.
#[track_caller]
fn journalled(world: &World) -> Vec<Value> {
    until("the journal to hold every edit", || {
        let versions = world.events("task").into_iter().map(|mut event| event["task"].take());
        let latest: BTreeMap<_, _> = versions.map(|task| (id_of(&task), task)).collect();
        Some(world.tasks()).filter(|tasks| latest.values().eq(tasks))
    })
}

#[test]
fn no_update_is_lost_when_both_write_the_same_tasks_at_once() {
    const ROUNDS: usize = 12;
    let world = team();
    let claude = Plain::start(&world);
    let shared = [add(&world, "ours"), claude.create("theirs")];

    // Each side's edits pile up, in `metadata` and in `blocks`, so a lost one shows at the end.
    let (theirs, ours) = thread::scope(|scope| {
        let theirs = scope.spawn(move || {
            let round = |round| {
                let id = claude.create(&format!("theirs-{round}"));
                for task in shared {
                    claude.update(task, "metadata", json!({ format!("edit-{round}"): true }));
                }
                claude.update(id, "status", json!("completed"));
                id
            };
            let created: Vec<_> = (0..ROUNDS).map(round).collect();
            shared.iter().for_each(|&task| claude.update(task, "status", json!("completed")));
            created
        });
        let mut ours = Vec::new();
        let mut description = String::new();
        while !theirs.is_finished() {
            let round = ours.len();
            ours.push(add(&world, &format!("ours-{round} --after {},{}", shared[0], shared[1])));
            let before = std::mem::replace(&mut description, format!("edit-{round}"));
            for task in shared {
                assert_eq!(world.task(task)["description"], before);
                world.run(&format!("task edit {task} --description {description}")).ok();
            }
        }
        (theirs.join().unwrap(), ours)
    });

    let tasks: BTreeMap<_, _> = journalled(&world).into_iter().map(|it| (id_of(&it), it)).collect();
    let ids: BTreeSet<_> = [&shared[..], &theirs, &ours].concat().into_iter().collect();
    assert_eq!(ids.len(), shared.len() + ROUNDS + ours.len(), "an id was given out twice");
    assert_eq!(ids, tasks.keys().copied().collect());
    for (side, created, status) in [("theirs", &theirs, "completed"), ("ours", &ours, "pending")] {
        for (round, id) in created.iter().enumerate() {
            assert_eq!(tasks[id]["subject"], format!("{side}-{round}"));
            assert_eq!(tasks[id]["status"], status);
        }
    }
    for task in shared.map(|id| &tasks[&id]) {
        assert!(
            (0..ROUNDS).all(|round| task["metadata"][format!("edit-{round}")] == true),
            "{task}"
        );
        assert_eq!(task["status"], "completed");
        assert_eq!(task["description"], format!("edit-{}", ours.len() - 1));
        assert_eq!(task["blocks"], Value::from_iter(ours.iter().map(u32::to_string)));
    }
}

#[test]
fn history_and_ids_outlive_its_clearing_of_a_completed_list() {
    let world = team();
    let claude = Plain::start(&world);
    let await_clearing = |ids: &[u32]| {
        let has = |folder: &str, id| world.tasks_dir().join(format!("{folder}/{id}.json")).exists();
        until_true("Claude Code to clear the list, and the team to keep it", || {
            ids.iter().all(|id| !has(".", id) && has("done", id))
        });
    };
    assert_eq!([add(&world, "first --owner worker"), claude.create("second")], [1, 2]);
    world.await_screen("worker", "Task 1 is done");
    // It may leave a list alone that it has never seen with an open task.
    await_shown(&claude.terminal, "second");
    claude.update(2, "status", json!("completed"));
    await_clearing(&[1, 2]);

    // Each side in turn is the first to add to the emptied list.
    assert_eq!(add(&world, "third"), 3);
    await_shown(&claude.terminal, "third");
    world.run("task assign 3 worker").ok();
    await_clearing(&[3]);
    assert_eq!(claude.create("fourth"), 4);
    claude.update(4, "owner", json!("worker"));
    world.await_screen("worker", "Task 4 is done");

    let tasks = journalled(&world);
    assert_eq!(column(&tasks, "subject"), ["first", "second", "third", "fourth"]);
    assert_eq!(column(&tasks, "status"), ["completed"; 4]);
    let results = tasks.iter().map(|task| task["metadata"]["paneteam"]["result"].clone());
    assert_eq!(Value::from_iter(results), json!(["all good", null, "all good", "all good"]));
}

#[test]
fn mail_tasks_and_ids_outlive_the_removal_of_the_whole_directory() {
    let world = team();
    let claude = Plain::start(&world);
    assert_eq!([claude.create("open"), add(&world, "finished --owner worker")], [1, 2]);
    world.await_screen("worker", "Task 2 is done");
    world.run("send lead undelivered").ok();
    let before = journalled(&world);

    // It fails if the team is putting files back already.
    until_true("the directory to go", || fs::remove_dir_all(world.tasks_dir()).is_ok());
    until_true("the team to bring it back with no command run", || {
        let mail = fs::read_dir(world.tasks_dir().join("mail/lead/new"));
        mail.is_ok_and(|files| files.count() == 2) && world.tasks_dir().join("1.json").exists()
    });
    assert_eq!(world.tasks(), before);
    assert_eq!(
        column(&world.inbox("lead"), "text"),
        ["Completed task 2 (finished): all good", "undelivered"]
    );

    assert_eq!(claude.create("next"), 3, "Claude Code was left to reuse a completed task's id");
    assert_eq!(add(&world, "last --owner worker"), 4);
    world.await_screen("worker", "Task 4 is done");
    assert_eq!(column(&journalled(&world), "subject"), ["open", "finished", "next", "last"]);
}
