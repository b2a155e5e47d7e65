//! Links that are cut or fall silent, and hosts that stay away.

use std::time::Duration;

use super::*;

#[test]
fn a_silent_host_ends_its_processes_and_its_late_work_is_saved_and_does_not_land() {
    let world = repository();
    let host = world.host("box", "sh");
    let far =
        far_exec("ann", "box", "echo late >work; git add .; echo >~/started; exec sleep 9997");
    let near = exec("bob", "echo near >work; git add .") + "self_claim = true\n";
    world.up(&format!("host_timeout = 1\n{}{far}{near}", sleepers(&["lead"])));
    world.run("task add Work --owner ann").ok();
    await_far_file(&host, "started");

    host.network.set_down(true);
    host.network.silence();
    assert_eq!(await_reason(&world, "ann", &["box is out of reach"])["host"], "box");
    until_true("the task to land", || world.task(1)["status"] == "completed");
    assert_eq!(world.task(1)["owner"], "bob");
    until_true("its command to end", || world.count("sleep 9997") == 0);

    host.network.set_down(false);
    world.await_state("ann", "idle");
    let saved = "git grep -h late $(git for-each-ref --format='%(refname)' 'refs/paneteam/*/tasks/1/*') -- work";
    assert_eq!((world.shell(saved).ok(), world.landed("work")), ("late".into(), "near".into()));
}

/// `PANETEAM_CUTS` and `PANETEAM_SEED` choose another run.
#[test]
fn no_task_is_lost_or_lands_twice_however_the_links_are_cut() {
    let (cuts, seed) = (setting("PANETEAM_CUTS", 20), setting("PANETEAM_SEED", 1));
    let (world, mut random) = (repository(), fastrand::Rng::with_seed(seed));
    let mut hosts = ["one", "two"].map(|name| world.host(name, "sh"));
    let work =
        "echo $task >>$task.new; sleep 0.2; head -c 99999 /dev/urandom >$task.data; git add .";
    let members = [("ann", "one"), ("bob", "one"), ("cat", "two")]
        .map(|(name, host)| far_exec(name, host, work));
    let check = gate("sleep 0.2; test -s $PANETEAM_TASK.data");
    world.up(&(check + &sleepers(&["lead"]) + &members.concat()));

    let (mut tasks, mut made) = (0, 0);
    while made < cuts {
        let open = world.tasks().iter().filter(|it| it["status"] != "completed").count();
        for _ in open..4 {
            tasks += 1;
            world.run("task add Work").ok();
        }
        // The pause chooses the moment of the cut, and nothing waits on it.
        std::thread::sleep(Duration::from_millis(random.u64(..2500)));
        let host = &mut hosts[random.usize(..2)];
        made += u64::from(host.network.cut());
        if random.u8(..10) == 0 {
            host.reboot();
        }
    }
    let landed_meanwhile = world.landed_files().matches(".new").count();
    println!("seed {seed}: {landed_meanwhile} of {tasks} tasks have landed between the cuts");
    world.finish();
    let trailers = "git log --format='%(trailers:key=Paneteam-Task,valueonly)' main..paneteam/project/team | grep . | cut -d/ -f2 | sort -n";
    let expected = Vec::from_iter((1..=tasks).map(|id: u32| id.to_string())).join("\n");
    assert_eq!(world.shell(trailers).ok(), expected);
    let lines = "git grep -h . paneteam/project/team -- '*.new' | sort -n";
    assert_eq!(world.shell(lines).ok(), expected);
    assert_eq!(world.events("refused").len(), 0);
}

#[test]
fn a_program_that_has_exited_stays_down_and_rm_finds_the_commits_of_a_deleted_worktree() {
    let world = repository();
    let host = world.host("box", "sh");
    let script = "git commit -q --allow-empty -m Mine; echo >>~/runs";
    world.up(&format!(
        "{}[[member]]\nname = 'ann'\nhost = 'box'\ncommand = ['sh', '-c', '{script}']",
        sleepers(&["lead"])
    ));
    world.await_state("ann", "exited");
    host.network.set_down(true);
    host.network.cut();
    await_reason(&world, "ann", &["out of reach"]);
    host.network.set_down(false);
    world.await_state("ann", "exited");
    assert_eq!(await_far_file(&host, "runs"), "\n");

    world.run("down").ok();
    host.shell("cd .local/state/paneteam/.far/*/project-*/ann; echo work >a.txt; git commit -qam Work; rm -rf $PWD").ok();
    assert_has(&world.run("rm").refused(), &["2 unmerged commits"]);
}
