//! Worktrees, the team's branch and `merge`, with real git. The tests play the members by hand.

mod choosing;
mod clearing;
mod committing;
mod diffs;
mod following;
mod gating;
mod habits;
mod landing;
mod making;
mod meddling;
mod merging;
mod pull_requests;
mod queue;
mod random;
mod readiness;
mod reviewing;
mod unfinished;

use std::path::PathBuf;

use testkit::{Run, World, until, until_true};

use crate::support::*;

/// A lead in the user's checkout, and these members in worktrees.
fn team(names: &[&str]) -> String {
    let members = names.iter().map(|name| sleepers(&[name]) + "worktree = true\n");
    sleepers(&["lead"]) + &String::from_iter(members)
}

/// Members in worktrees whose command adds a line to the file `NAME.new`, and commits that.
fn writers(names: &[&str]) -> String {
    let script = "echo line >>$PANETEAM_MEMBER.new; git add .; git commit -qm Work";
    let members = names.iter().map(|name| exec(name, script) + "worktree = true\n");
    sleepers(&["lead"]) + &String::from_iter(members)
}

/// The table of a team file that has this shell line as its gate.
pub fn gate(line: &str) -> String {
    format!("[gates]\ntask_completed = ['''{line}''']\n")
}

/// A shell line that records its run for [`Worktrees::await_runs`], and waits for [`Worktrees::let_go`].
pub const HOLD: &str = "echo ${PWD##*/}: *.new >>~/runs; until test -e ~/go; do sleep 0.02; done";

/// A world whose project is a repository on `main`, with `a.txt` and `b.txt` committed.
pub fn repository() -> World {
    let world = world();
    world.write(world.home().join(".gitconfig"), "[user]\nname = Test\nemail = test@localhost\n");
    world.write(".gitignore", ".env\npaneteam.toml\n*.log\n");
    world
        .shell(
            "echo one >a.txt; echo one >b.txt; git init -qb main; git add .; git commit -qm First",
        )
        .ok();
    world
}

fn started(team_file: &str) -> World {
    let world = repository();
    world.up(team_file);
    world
}

pub trait Worktrees: Teams {
    #[track_caller]
    fn worktree(&self, member: &str) -> PathBuf {
        self.member(member)["folder"].as_str().unwrap().into()
    }

    #[track_caller]
    fn shell_of(&self, member: &str, script: &str) -> String {
        let mut shell = self.world().command("sh");
        Run::of(shell.args(["-ec", script]).current_dir(self.worktree(member))).ok()
    }

    #[track_caller]
    fn commit(&self, member: &str, file: &str, text: &str) {
        self.shell_of(
            member,
            &format!("echo {text} >{file}; git add .; git commit -qm '{text} in {file}'"),
        );
    }

    /// The member commits a file for a new task, and tries to complete that.
    #[track_caller]
    fn deliver(&self, member: &str, file: &str, text: &str) -> Run {
        self.commit(member, file, text);
        let id = self.run("task add Work").ok();
        self.run(&format!("task done {id} --as {member}"))
    }

    /// The member claims a new task, whose id is returned.
    #[track_caller]
    fn begin(&self, member: &str) -> String {
        let id = self.run("task add Work").ok();
        self.run(&format!("task claim {id} --as {member}")).ok()
    }

    #[track_caller]
    fn await_handover(&self, member: &str, id: &str) -> String {
        until("the hand-over", || {
            let mail = self.mail_to(member);
            let is_it = |text: &&str| text.contains(&format!("Task {id} is yours"));
            column(&mail, "text").into_iter().rfind(is_it).map(str::to_owned)
        })
    }

    /// Returns the member and the `.new` files of each run of [`HOLD`], once there are `count` runs.
    #[track_caller]
    fn await_runs(&self, count: usize) -> Vec<String> {
        until(&format!("{count} runs of the gate"), || {
            let runs = std::fs::read_to_string(self.world().home().join("runs")).ok()?;
            Some(Vec::from_iter(runs.lines().map(str::to_owned))).filter(|it| it.len() >= count)
        })
    }

    fn let_go(&self) {
        self.world().write(self.world().home().join("go"), "");
    }

    #[track_caller]
    fn stage(&self, id: u32) -> String {
        self.task(id)["metadata"]["paneteam"]["stage"].as_str().unwrap_or("none").to_owned()
    }

    /// Installs one of the user's git hooks.
    #[track_caller]
    fn git_hook(&self, name: &str, script: &str) {
        self.world().script(name, script);
        self.shell(&format!("mv \"$(command -v {name})\" .git/hooks")).ok();
    }

    /// The files that the team's branch changes, on one line.
    #[track_caller]
    fn landed_files(&self) -> String {
        self.shell("git diff --name-only main paneteam/project/team | xargs").ok()
    }

    /// A file as it is on the team's branch.
    #[track_caller]
    fn landed(&self, file: &str) -> String {
        self.shell(&format!("git show paneteam/project/team:{file}")).ok()
    }

    /// Every ref and every file of the user's checkout, and what git says of it.
    fn repository_state(&self) -> String {
        self.shell("git for-each-ref; git status; git diff HEAD; git worktree list; cat *.txt").ok()
    }
}

impl Worktrees for World {}
