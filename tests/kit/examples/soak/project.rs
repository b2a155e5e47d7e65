//! The repository, its test suite, the team and its tasks. Each task adds a module that imports the
//! module of the task that it waits for.

use std::path::PathBuf;

use fastrand::Rng;
use testkit::{Run, World};

pub const GATE: &str = "node --test --test-isolation=none suite.test.mjs";

const SUITE: &str = r#"import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";

for (const file of readdirSync("lib")) {
  test(file, async () => assert.equal((await import(`./lib/${file}`)).id, parseInt(file)));
}
"#;

/// `work ID` does a task. The first try at every seventh is wrong, and the gate refuses it.
const WORK: &str = r#"parent=$(sed -n "s/^$1 //p" parents) mistake=0
test $(($1 % 7)) != 0 || test -e "lib/$1.mjs" || mistake=1
echo "import { id as parent } from './$parent.mjs'; export const id = parent + $(($1 - parent + mistake));" >"lib/$1.mjs"
git add lib"#;

const TEAM: &str = r#"
max_repeats = 4
max_attempts = 8
[notify]
desktop = false
[gates]
review = "checker"
task_completed = ["GATE"]
[[member]]
name = "lead"
[[member]]
name = "checker"
self_claim = false
[[member]]
name = "claude"
count = 2
worktree = true
permission_mode = "acceptEdits"
allow = ["Bash"]
[[member]]
name = "pi"
agent = "pi"
worktree = true
permission_mode = "bypassPermissions"
"#;

/// A refusal after its exit would fail the task, so it asks for the first verdict itself.
const EXEC: &str = r#"agent = "exec"
self_claim = true
command = ["sh", "-c", "work $PANETEAM_TASK; paneteam task done $PANETEAM_TASK || work $PANETEAM_TASK"]
"#;

#[track_caller]
pub fn shell(world: &World, script: &str) -> Run {
    Run::of(world.command("sh").args(["-c", script]))
}

pub fn create(world: &World, tasks: usize, random: &mut Rng) {
    let path = std::env::var_os("PATH").expect("a PATH");
    let node =
        std::env::split_paths(&path).map(|it| it.join("node")).find(|it: &PathBuf| it.exists());
    std::os::unix::fs::symlink(node.expect("Node.js"), world.bin().join("node")).expect("link it");
    world.script("work", WORK);
    let mut team = TEAM.replace("GATE", GATE);
    team +=
        &format!("[[member]]\nname = 'near'\n{EXEC}[[member]]\nname = 'far'\nhost = 'box'\n{EXEC}");
    let mut parents = String::new();
    for id in 1..=tasks {
        let parent = id.saturating_sub(random.usize(4..12));
        let after = if parent == 0 { String::new() } else { format!("'{parent}'") };
        team += &format!(
            "[[task]]\nkey = 'k{id}'\nsubject = 'Module {id}'\nafter = [{}]\n",
            after.replacen('\'', "'k", 1)
        );
        parents += &format!("{id} {parent}\n");
    }
    world.write("paneteam.toml", team);
    world.write("parents", parents);
    world.write("suite.test.mjs", SUITE);
    world.write("lib/0.mjs", "export const id = 0;\n");
    world.write("draft", "");
    world.write(world.home().join(".gitconfig"), "[user]\nname = Test\nemail = test@localhost\n");
    shell(world, "git init -qb main && git add . && git commit -qm First").ok();
}
