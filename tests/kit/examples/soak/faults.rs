//! What goes wrong during the night, and what the user does meanwhile.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use testkit::{Host, World};

use crate::project::shell;

const FAULTS: [(&str, usize); 8] = [
    ("killed program", 4),
    ("killed runner", 3),
    ("killed tmux", 1),
    ("cut link", 4),
    ("far reboot", 1),
    ("user's commit", 4),
    ("user's rebase", 2),
    ("user's merge", 3),
];

pub struct Faults<'a> {
    world: &'a World,
    host: Host<'a>,
    random: Rng,
    /// Faults are dealt from this, so that even a short run has some of each kind.
    deck: Vec<&'static str>,
    pub counts: BTreeMap<&'static str, usize>,
    /// The user has committed this many files, and has a line for each in the uncommitted `draft`.
    pub own_files: usize,
}

impl<'a> Faults<'a> {
    pub fn new(world: &'a World, host: Host<'a>, random: Rng) -> Self {
        Self { world, host, random, deck: Vec::new(), counts: BTreeMap::new(), own_files: 0 }
    }

    pub fn cause_one(&mut self) {
        std::thread::sleep(Duration::from_millis(self.random.u64(..16_000)));
        if self.deck.is_empty() {
            self.deck.extend(FAULTS.iter().flat_map(|&(fault, count)| vec![fault; count]));
            self.random.shuffle(&mut self.deck);
        }
        let (world, fault) = (self.world, self.deck.pop().expect("a card"));
        let status = world.paneteam(&["status", "--json"]).json();
        let member =
            self.random.choice(status["members"].as_array().expect("members")).expect("one");
        let has_happened = match fault {
            "killed program" => shell(world, &format!("kill -9 {}", member["pid"])).code == 0,
            "killed runner" => {
                let ours = |it: &testkit::Process| {
                    it.command.contains(" runner ")
                        && member["name"] == it.command.rsplit(' ').next().unwrap_or_default()
                };
                let runner = world
                    .processes()
                    .into_iter()
                    .rfind(|it| ours(it) && !it.command.contains("tmux"));
                runner.is_some_and(|it| shell(world, &format!("kill -9 {}", it.pid)).code == 0)
            }
            "killed tmux" => {
                shell(world, "kill -9 $(tmux display -p '#{pid}')").ok();
                testkit::until_true("the team to be down", || {
                    world.paneteam(&["status"]).stdout.contains("The team has died")
                });
                world.paneteam(&["up", "-d"]).ok();
                true
            }
            "cut link" => self.host.network.cut(),
            "far reboot" => {
                self.host.reboot();
                true
            }
            "user's commit" => {
                self.own_files += 1;
                let file = format!("own-{}", self.own_files);
                shell(
                    world,
                    &format!(
                        "echo {file} | tee {file} >>draft; git add {file}; git commit -qm Mine"
                    ),
                )
                .ok();
                true
            }
            "user's rebase" => shell(world, "git rebase -qf --autostash HEAD~").code == 0,
            _ => world.paneteam(&["merge"]).code == 0,
        };
        *self.counts.entry(fault).or_default() += usize::from(has_happened);
    }

    /// Does what `status` would tell the user to do about each failure. Returns how many tasks are completed.
    pub fn retry_failed_tasks(&mut self) -> usize {
        let tasks = self.world.paneteam(&["task", "list", "--json"]).json();
        let tasks = tasks.as_array().expect("tasks");
        for task in tasks {
            if let Some(reason) = task["metadata"]["paneteam"]["failure"].as_str() {
                eprintln!("task {} has failed: {reason}", task["id"]);
                self.world.paneteam(&["task", "retry", task["id"].as_str().expect("an id")]).ok();
                *self.counts.entry("retried task").or_default() += 1;
            }
        }
        tasks.iter().filter(|task| task["status"] == "completed").count()
    }
}
