//! The team follows whatever the user does to the branch.

use super::*;

/// Tasks 1 to 3 have landed, and each has added a file such as `1.new`.
fn three_landed() -> World {
    let world = started(&team(&["api"]));
    world.run("down").ok();
    for id in 1..=3 {
        world.deliver("api", &format!("{id}.new"), &format!("work {id}")).ok();
    }
    world
}

/// After each script of the user's, task 4 lands and is merged. The user and the member then have the
/// `.new` files that are listed, and only the task `left_out` is not delivered.
#[track_caller]
fn assert_follows(left_out: Option<u32>, cases: &[(&str, &str)]) {
    let world = three_landed();
    world.shell("cp -a . ~/saved").ok();
    let saved = world.snapshot();
    for (script, files) in cases {
        saved.restore();
        world.shell("rm -rf .git *.new; cp -a ~/saved/. .").ok();
        let mine = "mine() { echo mine >mine.new; git add mine.new; git commit -q \"$@\"; }";
        world.shell(&format!("set -e; team=paneteam/project/team; {mine}; {script}")).ok();
        world.deliver("api", "4.new", "work 4").ok();
        let [promised, done] =
            ["merge --check --json", "merge --json"].map(|it| world.run(it).json());
        assert_eq!([&promised["files"], &promised["commits"]], [&done["files"], &done["commits"]]);
        let list = "basename -s .new *.new | xargs";
        assert_eq!([world.shell(list).ok(), world.shell_of("api", list)], [*files; 2], "{script}");
        let stages =
            [1, 2, 3, 4].map(|id| if Some(id) == left_out { "left_out" } else { "delivered" });
        assert_eq!([1, 2, 3, 4].map(|id| world.stage(id)), stages, "{script}");
        if let Some(id) = left_out {
            assert_has(
                &world.run("status").ok(),
                &[&format!("Left out of the user's branch: task {id}")],
            );
            let said = world.run("merge").ok();
            let told = said.lines().find_map(|it| it.split_once("To take it: "));
            world.shell(told.expect(&said).1).ok();
            world.shell(&format!("paneteam merge && test -e {id}.new")).ok();
            assert_eq!(world.stage(id), "delivered");
        }
    }
}

#[test]
fn new_and_rewritten_commits_reach_the_team_and_no_task_is_lost() {
    let scripts = [
        "mine --author 'Colleague <colleague@localhost>' -m Theirs",
        "mine --amend -m Amended",
        "git switch -qc up; mine -m Up; git switch -q main; paneteam merge; git rebase -q up",
        "mine -m Mine; git cherry-pick $team~2",
    ];
    assert_follows(None, &scripts.map(|script| (script, "1 2 3 4 mine")));
}

#[test]
fn what_the_user_has_dropped_or_undone_does_not_return() {
    assert_follows(
        None,
        &[
            ("paneteam merge; git reset -q --hard HEAD~2", "1 4"),
            ("git merge -q $team; git reset -q --hard HEAD~3", "4"),
            ("paneteam merge; git revert --no-edit HEAD~", "1 3 4"),
            (
                "git merge -q --squash $team; git commit -qm All; git rm -q 2.new; git commit -qm Less",
                "1 3 4",
            ),
        ],
    );
}

#[test]
fn a_task_that_the_user_has_passed_over_is_named_and_stays_out_until_it_is_asked_for() {
    assert_follows(
        Some(2),
        &[
            (
                "git merge -q --squash $team; git rm -qf 2.new; git commit -qm Most; mine -m Mine",
                "1 3 4 mine",
            ),
            ("git cherry-pick $team~2 $team", "1 3 4"),
        ],
    );
}

#[test]
fn after_pull_with_rebase_a_task_that_undoes_an_earlier_one_is_merged() {
    let world = started(&team(&["api"]));
    world
        .shell(
            "git clone -q . ~/upstream; cd ~/upstream; echo theirs >b.txt; git commit -qam Theirs",
        )
        .ok();
    world.deliver("api", "a.txt", "two").ok();
    world.shell("paneteam merge && git pull -q --rebase ~/upstream main").ok();
    world.begin("api");
    world.shell_of("api", "grep theirs b.txt; echo one >a.txt; paneteam task done 2 --as api");
    world.run("merge").ok();
    assert_eq!(world.shell("cat a.txt b.txt").ok(), "one\ntheirs");
}

#[test]
fn a_commit_of_the_users_own_that_is_dropped_is_not_brought_back() {
    let world = repository();
    world.shell("echo secret >key; git add key; git commit -qm Key").ok();
    world.up(&team(&["api"]));
    world.deliver("api", "a.txt", "two").ok();
    world.shell("git reset -q --hard HEAD~; paneteam merge").ok();
    assert_eq!(world.shell("git log --format=%s; git ls-files key").ok(), "two in a.txt\nFirst");
    world.begin("api");
    assert_eq!(world.shell_of("api", "ls"), "a.txt\nb.txt");
}

#[test]
fn a_task_that_no_longer_applies_moves_nothing_and_can_be_sent_back() {
    let world = started(&team(&["api", "ui"]));
    world.deliver("api", "a.txt", "team").ok();
    world.shell("echo mine >a.txt; git commit -qam Mine").ok();
    world.deliver("ui", "b.txt", "team").ok();
    world.shell("git commit -q --allow-empty -m More").ok();
    let before = world.repository_state();
    let parts = ["task 1 conflicts with main in a.txt", "`paneteam task reject 1`"];
    for command in ["merge --check", "merge"] {
        assert_has(&world.run(command).refused(), &parts);
    }
    assert_eq!(world.repository_state(), before);
    let [call] = &world.mail_to("user")[..] else { panic!("the user is called once") };
    assert_has(call["text"].as_str().unwrap(), &parts);

    world.run("task reject 1").ok();
    assert_has(&world.await_handover("api", "1"), &[parts[0], "It conflicts in a.txt"]);
    world.shell_of(
        "api",
        "grep -v '^[<=>]' a.txt >both; mv both a.txt; paneteam task done 1 --as api",
    );
    world.run("merge").ok();
    assert_eq!(world.shell("cat a.txt b.txt").ok(), "mine\nteam\nteam");
}

#[test]
fn a_task_that_the_user_took_in_part_and_undid_is_left_out() {
    let world = started(&team(&["api"]));
    world.begin("api");
    world.shell_of("api", "echo team >a.txt; echo team >b.txt; paneteam task done 1 --as api");
    let take_a_part = "git checkout paneteam/project/team -- a.txt; git commit -qm Part";
    world.shell(&format!("{take_a_part}; git revert --no-edit HEAD; paneteam merge")).ok();
    assert_eq!(world.shell("git diff --name-only HEAD~2").ok(), "");
    assert_eq!(world.tasks()[0]["metadata"]["paneteam"]["stage"], "left_out");
    assert_eq!(
        world.shell("paneteam merge --only 1 >/dev/null; cat a.txt b.txt").ok(),
        "team\nteam"
    );
}
