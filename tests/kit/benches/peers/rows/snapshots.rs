//! The hook before a shell command as a whole process, in a repository of 50,000 files of which 20
//! are uncommitted. It is all that the command waits for. The peer is `git status` there.

use std::rc::Rc;

use serde_json::json;

use super::hooks::{Hooks, busy_team_in};
use crate::contenders::{command, world_with_repository};
use crate::sampling::{Side, let_settle, medians, timed};
use crate::table::{Line, Target};

const FILES: usize = 50_000;

pub fn measure() -> Vec<Line> {
    let [[git, nothing_new, one_edit]] = medians(25, [&git_and_ours]);
    let line = |work: &str, ours| Line::new(work, "ms").ours(ours).peer("`git status`", git);
    vec![
        line("A shell command's snapshot of 50,000 files, with nothing new", nothing_new)
            .target(Target::TimesPeer(1.2)),
        line("The same, with one file edited", one_edit),
    ]
}

fn git_and_ours() -> Side<3> {
    let world = world_with_repository(FILES);
    for n in 0..10 {
        world.write(format!("src/{n}/file_{n}.rs"), "// Edited\n");
        world.write(format!("src/{n}/new.rs"), "// New\n");
    }
    let world = busy_team_in(world);
    let hooks = Hooks::of(&world, 0);
    let newest = {
        let world = Rc::clone(&world);
        move || world.paneteam(&["snapshots", "--json"]).json()[0]["id"].clone()
    };
    Box::new(move |round| {
        let shell_command = || {
            let call = json!({ "tool_name": "Bash", "tool_input": { "command": "true" } });
            let_settle();
            let time = hooks.run("PreToolUse", call.clone());
            hooks.run("PostToolUse", call);
            time
        };
        let git = timed(&mut command(&world, "git", &["status"]));
        let before = newest();
        let nothing_new = shell_command();
        assert_eq!(newest(), before, "a snapshot was taken of nothing new");
        world.write("src/0/new.rs", format!("// Round {round}\n"));
        let one_edit = shell_command();
        assert_ne!(newest(), before, "no snapshot was taken of the edit");
        [git, nothing_new, one_edit]
    })
}
