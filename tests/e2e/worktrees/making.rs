use super::*;

#[test]
fn a_member_gets_a_branch_its_ignored_files_and_its_set_up_and_returns_to_them() {
    let world = repository();
    world.write(".env", "SECRET=1\n");
    world.write("other.log", "not listed\n");
    world.write("a.txt", "uncommitted\n");
    let file = "[worktrees]\ncopy = ['.env']\nsetup = 'echo preparing; cat .env >>set-up.log'\n\
        [[member]]\nname = 'api'\nworktree = true\ncommand = ['sh', '-c', 'cat set-up.log; exec sleep 9999']\n";
    world.write("paneteam.toml", file);
    let said = world.shell("paneteam up -d 2>&1").ok();
    assert_has(
        &said,
        &[
            "paneteam/project/api is checked out",
            "lack your uncommitted changes to a.txt",
            "each new worktree runs",
        ],
    );
    assert_has(&world.await_screen("api", "SECRET=1"), &["preparing"]);
    assert_eq!(
        world.shell_of("api", "git branch --show-current; cat a.txt; ls"),
        "paneteam/project/api\none\na.txt\nb.txt\nset-up.log"
    );
    assert_eq!(world.shell("git status --short").ok(), " M a.txt");
    assert_has(&world.shell_of("api", "paneteam status"), &["paneteam/project/api"]);

    let worktree = world.worktree("api");
    world.shell_of("api", "echo draft >b.txt");
    world.end_processes();
    world.run("up -d").ok();
    world.await_screen("api", "SECRET=1");
    assert_eq!(world.worktree("api"), worktree);
    assert_eq!(world.shell_of("api", "cat b.txt set-up.log"), "draft\nSECRET=1");
}

#[test]
fn what_stands_in_the_way_of_a_worktree_is_named_and_nothing_is_made() {
    for (script, cause) in [
        ("rm -rf .git", "is not in a git repository"),
        ("rm -rf .git; git init -q", "has no commit yet"),
        ("git checkout -q --detach", "HEAD is detached"),
        ("git branch paneteam/project/api", "the branch paneteam/project/api is not this team's"),
        ("git branch paneteam", "the branch paneteam is not this team's"),
    ] {
        let world = repository();
        world.write("paneteam.toml", team(&["api"]));
        world.shell(script).ok();
        world.assert_refused("up -d", &[cause]);
        world.up(&sleepers(&["lead"]));
        world.assert_refused("spawn api --worktree -- sleep 9999", &[cause]);
    }
}

#[test]
fn a_failing_set_up_keeps_the_program_from_starting_until_it_is_mended() {
    let setup = "[worktrees]\nsetup = 'echo ready?; read answer; test $answer = yes || { echo no such package; exit 7; }'\n";
    let world = started(&(setup.to_owned() + &team(&["api"])));
    world.await_screen("api", "ready?");
    assert_eq!(world.member("api")["state"], "starting");
    world.press("api", &["no", "Enter"]);
    let failed = world.await_state("api", "failed");
    assert_has(
        &failed.to_string(),
        &["set-up command of its worktree exited with status 7", "no such package"],
    );
    assert_eq!(world.count("sleep 9999"), 1);
    world.await_screen("api", "Press Enter");
    world.press("api", &["Enter"]);
    world.await_state("api", "starting");
    world.press("api", &["yes", "Enter"]);
    world.await_state("api", "running");
}

#[test]
fn a_worktree_deleted_by_hand_comes_back_with_its_commits_and_what_was_staged() {
    let world = started(&team(&["api"]));
    world.commit("api", "new.txt", "committed");
    world.shell_of("api", "echo staged >a.txt; git add a.txt");
    let remove = format!("rm -rf {}", world.worktree("api").display());
    for (script, staged) in [(remove.clone(), "staged"), (remove + "; git worktree prune", "one")] {
        world.run("down").ok();
        world.shell(&script).ok();
        assert!(world.member("api")["worktree"].is_null());
        world.run("up -d").ok();
        assert_eq!(world.shell_of("api", "cat new.txt a.txt"), format!("committed\n{staged}"));
    }
}

#[test]
fn the_first_spawned_worktree_moves_an_exec_member_to_the_teams_code() {
    let script = "until test -e $HOME/go; do sleep 0.02; done; cat a.txt; test $PANETEAM_TASK = 1 || touch litter";
    let world = started(&(sleepers(&["lead"]) + &exec("tests", script)));
    world.run("task add Before --owner tests").ok();
    world.await_state("tests", "working");
    world.run("spawn api --worktree -- sleep 9999").ok();
    world.deliver("api", "a.txt", "two").ok();
    world.run("task add After --owner tests").ok();
    world.write(world.home().join("go"), "");
    world.finish();
    assert_eq!(
        [1, 3].map(|id| world.task(id)["metadata"]["paneteam"]["result"].clone()),
        ["one", "two"]
    );
    assert_eq!(world.shell("git status --short").ok(), "");
}

#[test]
fn a_spawn_that_fails_leaves_no_branch() {
    let world = started(&sleepers(&["lead"]));
    let before = world.repository_state();
    world.write("untracked.sh", "#!/bin/sh\nsleep 9999\n");
    world.shell("chmod +x untracked.sh").ok();
    assert_has(&world.run("spawn api --worktree -- ./untracked.sh").refused(), &["untracked.sh"]);
    world.shell("rm untracked.sh").ok();
    assert_eq!(world.repository_state(), before);
}

#[test]
fn a_team_in_a_subfolder_works_in_that_folder_of_each_worktree() {
    let world = repository();
    world.write(
        "web/paneteam.toml",
        "name = 'project'\n[worktrees]\ncopy = ['**/.env', 'deep/*.log', 'top.log']\n".to_owned()
            + &team(&["api"]),
    );
    world.write("web/deep/.env", "inner\n");
    world.shell("cd web; touch top.log other.log deep/a.log; paneteam up -d").ok();
    let folder = world.run("status -t project --json").json()["members"][1]["folder"].clone();
    assert!(folder.as_str().unwrap().ends_with("/api/web"), "{folder}");
    assert_eq!(world.shell(&format!("cd {folder}; cat deep/.env ../a.txt")).ok(), "inner\none");
    assert_eq!(world.shell(&format!("cd {folder}; ls *.log */*.log")).ok(), "deep/a.log\ntop.log");
}

#[test]
fn territories_that_overlap_or_leave_the_folder_are_refused_at_their_line() {
    let world = world();
    for (owns, cause) in
        [("'**/*.rs'", "`**/*.rs` overlaps lead's `src/api/**`"), ("'../x'", "is not a pattern")]
    {
        let file = sleepers(&["lead"])
            + "owns = ['src/api']\n"
            + &sleepers(&["bob"])
            + &format!("owns = [{owns}]\n");
        world.write("paneteam.toml", file);
        world.assert_refused("up -d", &["paneteam.toml:8: ", cause]);
    }
}

#[test]
fn a_copy_that_was_cut_short_is_made_again() {
    let world = repository();
    world.write(".env", "SECRET=1\n".repeat(200_000));
    world.up(&("[worktrees]\ncopy = ['.env']\n".to_owned() + &team(&["api"])));
    world.run("down").ok();
    world.shell_of("api", "rm -rf $PWD");
    let cut_short = world.shell("git worktree prune; ulimit -f 1000; paneteam up -d; echo $?");
    assert_ne!(cut_short.ok(), "0");
    world.run("up -d").ok();
    assert_eq!(world.shell_of("api", "grep -c SECRET .env"), "200000");
}
