//! Mail arrives even when file events do not, and `doctor` names the slower mode.

use std::fs;

use testkit::{World, until_true};

use crate::support::*;

const READER: &str = "[[member]]\nname = 'lead'\ncommand = ['paneteam', 'inbox', '--follow']\n";

/// Both a blocked reader and a runner have to notice.
#[track_caller]
fn assert_all_arrives(world: &World, word: &str) {
    world
        .shell(&format!("paneteam send lead {word} && paneteam task add {word} --owner tests"))
        .ok();
    // Not by the test's own tmux, which takes another socket than one that is root in a namespace.
    for text in [format!("  {word}"), format!("({word}).")] {
        until_true(&text, || world.run("peek lead").ok().contains(&text));
    }
}

fn await_finding(world: &World, cause: &str) {
    until_true("doctor to name the cause", || world.run("doctor").ok().contains(cause));
    assert_has(&world.run("doctor").ok(), &["polling every 0.2 s", "fix:"]);
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_inotify_instance_or_watch_left() {
    for kind in ["instances", "watches"] {
        let world = world();
        world.write("paneteam.toml", READER.to_owned() + &exec("tests", "true"));
        // The limit is that of a user namespace, so the machine's own is not touched.
        let script = format!("echo 0 >/proc/sys/user/max_inotify_{kind} && paneteam up");
        testkit::Run::of(world.command("unshare").args(["--map-root-user", "sh", "-c", &script]))
            .ok();
        assert_all_arrives(&world, "hello");
        await_finding(&world, "no inotify");
    }
}

#[cfg(debug_assertions)]
#[test]
fn on_a_mount_that_raises_no_events() {
    let world = world();
    world.inject_into_runners("deaf");
    world.up(&(READER.replace("['paneteam'", "['env', 'PANETEAM_FAULT=deaf', 'paneteam'")
        + &exec("tests", "true")));
    await_finding(&world, "raises no file events");
    assert_all_arrives(&world, "hello");
}

#[test]
fn after_the_queue_of_events_has_overflowed() {
    let world = running(&(READER.to_owned() + &exec("tests", "true")));
    assert_all_arrives(&world, "before");
    let most: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events")
        .map_or(0, |it| it.trim().parse().unwrap());
    world.asleep(|| {
        for dir in [world.tasks_dir(), world.tasks_dir().join("mail/lead/new")] {
            let files = [".a", ".b"].map(|name| fs::File::create(dir.join(name)).unwrap());
            (0..=most).for_each(|n| files[n % 2].set_len(0).unwrap());
        }
        world.shell("paneteam send lead flooded && paneteam task add flooded --owner tests").ok();
    });
    world.await_screen("lead", "  flooded");
    world.await_screen("lead", "(flooded).");
}

#[test]
fn after_the_task_directory_has_been_removed_or_replaced() {
    let world = running(&(READER.to_owned() + &exec("tests", "true")));
    for (word, script) in [
        ("removed", "rm -rf project || true"),
        ("replaced", "cp -a project x && mv project y && mv -T x project || true"),
    ] {
        world.finish();
        until_true("the mail to be read", || world.member("lead")["unread"] == 0);
        world.shell(&format!("cd ~/.claude/tasks && {script}")).ok();
        assert_all_arrives(&world, word);
    }
    assert_eq!(column(&world.tasks(), "status"), ["completed"; 2]);
}
