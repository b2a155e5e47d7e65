//! Choosing victims and killing them. A kill counts only if it has hit a live process.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;
use std::{fmt, thread};

use fastrand::Rng;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use testkit::{Process, World, until_true};

use super::team::{mend, runner_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Victim {
    Program,
    Runner,
    /// A member's `send`, `inbox` or `task` command.
    Command,
    Up,
    Tmux,
}

/// Victims are dealt from a deck, so that even a short run has some of each kind.
const DECK: [(Victim, usize); 5] = [
    (Victim::Program, 6),
    (Victim::Runner, 4),
    (Victim::Command, 7),
    (Victim::Up, 2),
    (Victim::Tmux, 1),
];

const LONGEST_PAUSE_MS: u64 = 300;
/// One kill in this many is followed by `up`.
const KILLS_AN_UP: u8 = 10;
/// After this many misses the team is taken to be too far down to offer a victim.
const TRIES: usize = 50;

pub struct Killer<'w> {
    world: &'w World,
    /// Decides the kinds and the pauses, whatever happens.
    plan: Rng,
    /// Decides each try, of which a kill may take any number.
    aim: Rng,
    kills: BTreeMap<Victim, u64>,
}

impl<'w> Killer<'w> {
    pub fn new(world: &'w World, seed: u64) -> Self {
        let mut plan = Rng::with_seed(seed);
        Self { world, aim: plan.fork(), plan, kills: BTreeMap::new() }
    }

    pub fn rampage(&mut self, kills: u64) {
        let mut deck = Vec::new();
        while self.total() < kills {
            let Some(victim) = deck.pop() else {
                deck.extend(DECK.iter().flat_map(|&(victim, count)| vec![victim; count]));
                self.plan.shuffle(&mut deck);
                continue;
            };
            thread::sleep(Duration::from_millis(self.plan.u64(..LONGEST_PAUSE_MS)));
            self.kill(victim);
            // With no tmux, `up` has the most to do, and so the most to leave half done.
            if victim == Victim::Tmux && self.plan.bool() && self.total() < kills {
                self.kill(Victim::Up);
            }
            if victim == Victim::Tmux || self.plan.u8(..KILLS_AN_UP) == 0 {
                mend(self.world);
            }
        }
    }

    fn total(&self) -> u64 {
        self.kills.values().sum()
    }

    fn kill(&mut self, victim: Victim) {
        until_true(&format!("a live {victim:?} to kill"), || {
            let has_hit = (0..TRIES).any(|_| self.try_to_kill(victim));
            if !has_hit {
                mend(self.world);
            }
            has_hit
        });
        *self.kills.entry(victim).or_default() += 1;
    }

    fn try_to_kill(&mut self, victim: Victim) -> bool {
        let world = self.world;
        let pid = match victim {
            Victim::Up => return self.cut_up_short(),
            Victim::Tmux => world.tmux(&["display", "-p", "#{pid}"]).stdout.trim().parse().ok(),
            Victim::Runner => {
                self.choose(|it, parent| is_runner(it) && !parent.is_some_and(is_runner))
            }
            Victim::Program => self.choose(|it, parent| {
                it.command.contains("/member ") && parent.is_some_and(is_runner)
            }),
            Victim::Command => self.choose(|it, _| {
                let verb = it.command.strip_prefix("paneteam ").unwrap_or_default();
                ["send", "inbox", "task"].iter().any(|known| verb.starts_with(known))
            }),
        };
        pid.is_some_and(|pid| kill_if_alive(world, pid))
    }

    /// One of the processes that are `wanted`, judged with their parents.
    fn choose(&mut self, wanted: impl Fn(&Process, Option<&Process>) -> bool) -> Option<i32> {
        let all = self.world.processes();
        let parent = |child: &Process| all.iter().find(|it| it.pid == child.parent);
        let pids = all.iter().filter(|it| wanted(it, parent(it))).map(|it| it.pid);
        self.aim.choice(pids.collect::<Vec<_>>())
    }

    fn cut_up_short(&mut self) -> bool {
        let mut command = self.world.command("paneteam");
        let mut up = command.args(["up", "-d"]).stdout(Stdio::null()).spawn().unwrap();
        // From 1 to 128 ms, since `up` takes a few when all is well and many more when it is not.
        thread::sleep(Duration::from_millis(1).mul_f64((self.aim.f64() * 7.0).exp2()));
        up.kill().unwrap();
        let status = up.wait().unwrap();
        let was_hit = status.signal() == Some(Signal::SIGKILL as i32);
        assert!(was_hit || status.success(), "`up` failed by itself: {status}");
        was_hit
    }
}

impl fmt::Display for Killer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = self.kills.iter().map(|(victim, count)| format!("{victim:?} {count}"));
        write!(f, "{} ({})", self.total(), Vec::from_iter(kinds).join(", ").to_lowercase())
    }
}

fn is_runner(process: &Process) -> bool {
    runner_of(process).is_some()
}

/// A signal also reaches a process that has just ended, so the victim is held still and looked at
/// first. Returns once it is gone.
fn kill_if_alive(world: &World, pid: i32) -> bool {
    let is_alive = || world.processes().iter().any(|process| process.pid == pid);
    let signal = |signal| kill(Pid::from_raw(pid), signal).is_ok();
    let has_hit = signal(Signal::SIGSTOP) && is_alive() && signal(Signal::SIGKILL);
    until_true("the victim to be gone", || !is_alive());
    has_hit
}
