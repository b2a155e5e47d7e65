//! A task's way from another host to the user's branch.

use super::*;

const WORK: &str = r#"
    echo "$(hostname) $(cat set-up.log .env) [$(cat secret.log)$SECRET$SSH_AUTH_SOCK] $WORD" >$task.new
    git add .
    echo "from $task" | paneteam send lead -
    { paneteam rm; paneteam task import paneteam.toml; paneteam status -t other; paneteam send lead x --as user; } >~/refused 2>&1
    paneteam spawn intruder --host "" >>~/refused 2>&1
    echo $task >~/started
    until test -e ~/go; do sleep 0.05; done"#;

#[test]
fn work_is_done_and_gated_there_and_only_what_the_team_file_names_crosses() {
    let world = repository();
    let host = world.host("box", "fish");
    world.write(host.home().join(".config/fish/config.fish"), "printf 'Welcome!\nno line end'");
    world
        .shell("sed -i /.env/d .gitignore; git commit -qam Less; echo .env >>.git/info/exclude; echo named >.env; echo unnamed >secret.log; echo secret.log >.worktreeinclude")
        .ok();
    world.shell("head -c 2000000 /dev/urandom >large; git add large; git commit -qm Large").ok();
    let rules = "[worktrees]\ncopy = ['.env']\nsetup = 'echo ready >set-up.log'\n";
    let members = far_exec("ann", "box", WORK)
        + "env = { WORD = 'walrus' }\n"
        + &far_exec("bob", "box", "true");
    let check = gate("test $(hostname) = box && ! test -e 2.new");
    world.write("paneteam.toml", check + rules + &sleepers(&["lead"]) + &members);
    assert_has(&world.run("doctor").stdout, &["host box", "in reach"]);
    let connections = host.network.connections();
    world
        .shell(
            "SECRET=mine SSH_AUTH_SOCK=/agent paneteam up -d && paneteam task add One --owner ann",
        )
        .ok();

    await_far_file(&host, "started");
    assert_has(&world.run("status").ok(), &["exec on box"]);
    assert_has(&world.run("diff 1").ok(), &["+box ready", "+named [] walrus"]);
    assert_has(&world.run("peek ann").ok(), &["Task 1: One"]);
    let refused = await_far_file(&host, "refused");
    assert_eq!(refused.matches("on another host cannot run that").count(), 3, "{refused}");
    assert_has(&refused, &["cannot act as user", "only onto a host that the team file lists"]);
    let mail = world.inbox("lead");
    assert_eq!((&mail[0]["from"], &mail[0]["text"]), (&"ann".into(), &"from 1\n".into()));
    world.write(host.home().join("go"), "");
    world.finish();
    assert_eq!(host.network.connections(), connections + 1, "its members share one connection");
    assert!(host.network.bytes() < 3_000_000, "the history has crossed twice");

    let bytes = host.network.bytes();
    world.run("task add Two --owner ann").ok();
    assert_eq!(world.run("wait").code, 1);
    assert!(host.network.bytes() - bytes < 200_000, "more than the task's objects have crossed");
    assert_eq!(world.landed_files(), "1.new");
    assert_eq!(world.shell("git log -1 --format=%an paneteam/project/team").ok(), "Test");

    world.run("down").ok();
    until_true("no process of ours to be left", || {
        !world.processes().iter().any(|it| it.command.contains("paneteam"))
    });
    world.run("merge").ok();
    host.shell(
        "cd .local/state/paneteam/.far/*/project-*/bob; echo late >a.txt; echo kept >made.log",
    )
    .ok();
    assert_has(&world.run("rm").refused(), &["nowhere else", "not committed: a.txt"]);
    host.network.set_down(true);
    assert_has(&world.run("down").stderr, &["box is out of reach"]);
    assert_has(&world.run("rm").refused(), &["box is out of reach", "may hold work"]);
    host.network.set_down(false);
    let saved = world.run("rm --force").ok();
    let name = saved.split_whitespace().find(|it| it.contains("/bob-")).unwrap();
    assert_eq!(world.shell(&format!("git show {name}:a.txt")).ok(), "late");
    assert_has(&saved, &["box:/", ".kept/bob"]);
    let left = host
        .shell("cd .local/state/paneteam/.far; find . -type f ! -name lock | sed 's|.*/||'")
        .ok();
    assert!(left.ends_with("endmade.log"), "{left}");
}
