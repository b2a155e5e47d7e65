//! A running team with a past: tasks that wait for each other, a third of them done, and mail of
//! all lengths, most of it read. Sizes and links come from a seed.

use serde_json::json;
use testkit::{Run, World};

use crate::contenders::{await_members, call, sleeper, world};

const BATCH: usize = 50;
const WORDS: [&str; 8] =
    ["ledger", "refund", "größe", "\"quoted\"", "handler", "注文", "two\nlines", "migration"];

#[derive(Clone, Copy)]
pub struct Size {
    pub members: usize,
    pub tasks: usize,
    pub messages: usize,
}

/// `m0` leads, and one member has read none of its mail. The last is stopped, to leave room for a newcomer.
pub fn build(size: Size) -> World {
    let (world, mut random) = (world(), fastrand::Rng::with_seed(size.tasks as u64));
    let names = Vec::from_iter((0..size.members).map(|n| format!("m{n}")));
    let (last, others) = names.split_last().expect("a member");
    world.write("paneteam.toml", String::from_iter(others.iter().map(|name| sleeper(name))));
    world.paneteam(&["up", "-d"]).ok();
    world.paneteam(&["spawn", last, "--", "sleep", "9999"]).ok();
    await_members(&world, "running");
    let mut lead = world.mcp("m0");
    for first in (0..size.tasks).step_by(BATCH) {
        let draft = |_| {
            let after =
                (0..random.usize(..3)).filter(|_| first > 0).map(|_| random.usize(1..=first));
            let after = Vec::from_iter(std::collections::BTreeSet::from_iter(after));
            json!({ "subject": prose(&mut random, 8), "description": prose(&mut random, 200), "after": after })
        };
        let drafts = Vec::from_iter((first..size.tasks.min(first + BATCH)).map(draft));
        call(&mut lead, "add_tasks", json!({ "tasks": drafts }));
    }
    for id in 1..=size.tasks / 3 {
        call(&mut lead, "complete_task", json!({ "id": id, "result": prose(&mut random, 100) }));
    }
    for _ in 0..size.messages.div_ceil(size.members - 1) {
        call(&mut lead, "send_message", json!({ "to": "all", "text": prose(&mut random, 120) }));
    }
    for reader in others.iter().take(size.members - 2).chain([last]) {
        world.paneteam(&["inbox", "--as", reader]).ok();
    }
    world.paneteam(&["stop", last]).ok();
    // Or the disk would be catching up during the samples.
    Run::of(world.command("sync").args(["--file-system", "."])).ok();
    world
}

fn prose(random: &mut fastrand::Rng, most_words: usize) -> String {
    let length = random.usize(1..=most_words);
    Vec::from_iter((0..length).map(|_| WORDS[random.usize(..WORDS.len())])).join(" ")
}
