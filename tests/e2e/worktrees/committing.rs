//! A completed task becomes one commit.

use super::*;

#[test]
fn a_task_lands_as_one_commit_with_the_members_messages_and_its_trailer() {
    let world = started(&team(&["api"]));
    world.commit("api", "a.txt", "first");
    let own = world.shell_of("api", "git rev-parse HEAD");
    world.deliver("api", "b.txt", "second").ok();
    let log = |format| {
        world.shell(&format!("git log --format='{format}' main..paneteam/project/team")).ok()
    };
    assert_eq!(log("%P"), world.shell("git rev-parse main").ok());
    assert_has(&log("%B"), &["first in a.txt\n\nsecond in b.txt"]);
    assert_eq!(log("%(trailers:key=Paneteam-Task)").trim(), "Paneteam-Task: project/1");
    assert_has(&world.shell(&format!("git for-each-ref --contains {own}")).ok(), &["/tasks/1/"]);
}

#[test]
fn what_is_left_uncommitted_is_committed_if_the_users_hooks_agree() {
    let world = started(&team(&["api"]));
    world.git_hook("pre-commit", "! grep sloppy a.txt");
    world.git_hook("commit-msg", r#"printf '\nChecked-by: hook\n' >>"$1""#);
    world.begin("api");
    world.shell_of("api", "echo sloppy >a.txt; rm b.txt");
    assert_has(&world.run("task done 1 --as api").refused(), &["could not be committed", "sloppy"]);
    assert_eq!(world.landed_files(), "");
    world.shell_of("api", "echo tidy >a.txt; paneteam task done 1 --as api");
    assert_eq!([world.landed("a.txt"), world.landed_files()], ["tidy", "a.txt b.txt"]);
    assert_has(
        &world.shell("git log -1 paneteam/project/team").ok(),
        &["Work", "Checked-by: hook"],
    );
}

#[test]
fn a_new_file_that_is_neither_added_nor_ignored_sends_the_task_back_by_name() {
    let world = started(&team(&["api"]));
    world.begin("api");
    world.shell_of("api", "echo two >a.txt; touch new.txt litter.txt ignored.log");
    assert_has(
        &world.run("task done 1 --as api").refused(),
        &["not committed: litter.txt, new.txt\n"],
    );
    world.shell_of("api", "git add new.txt; rm litter.txt; paneteam task done 1 --as api");
    assert_eq!(world.landed_files(), "a.txt new.txt");
}

/// Makes the user's git sign each commit with the key `~/key`, and check what it merges.
fn signing_repository() -> World {
    let world = repository();
    let script = r#"ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "test@localhost $(cat ~/key.pub)" >~/signers
        git config gpg.format ssh; git config user.signingKey ~/key; git config commit.gpgSign true
        git config gpg.ssh.allowedSignersFile ~/signers; git config merge.verifySignatures true"#;
    world.shell(script).ok();
    world
}

#[test]
fn commits_are_signed_if_the_users_git_signs_also_after_they_have_followed_the_user() {
    let world = signing_repository();
    world.up(&team(&["api"]));
    world.deliver("api", "a.txt", "two").ok();
    assert_eq!(world.shell("git log -1 --format=%G? paneteam/project/team").ok(), "G");
    world
        .shell("echo mine >b.txt; git commit -qam Mine; paneteam merge --check && paneteam merge")
        .ok();
    assert_eq!(world.shell("git log -2 --format='%G? %s'").ok(), "G two in a.txt\nG Mine");
}

#[test]
fn a_key_that_cannot_sign_keeps_the_task_queued_and_calls_the_user() {
    let world = signing_repository();
    world.shell("mv ~/key ~/elsewhere").ok();
    let member = exec("gen", "echo line >>a.txt; git commit --no-gpg-sign -qam Work");
    world.up(&(sleepers(&["lead"]) + &member + "worktree = true"));
    world.run("task add Work --owner gen").ok();
    assert_eq!(world.run("wait --timeout 100").code, 3);
    assert_eq!([world.stage(1), world.landed_files()], ["queued", ""]);
    assert_has(column(&world.mail_to("user"), "text")[0], &["task 1", "cannot land"]);
    world.shell("mv ~/elsewhere ~/key").ok();
    until_true("the task to land", || world.stage(1) == "landed");
    assert_eq!(world.landed("a.txt"), "one\nline");
}

#[test]
fn a_lock_that_a_killed_git_has_left_holds_up_neither_a_start_nor_a_landing() {
    let world = started(&team(&["api"]));
    let lock = "touch -t 202001010000 $(git rev-parse --git-path index.lock)";
    world.shell_of("api", lock);
    world.begin("api");
    world
        .shell_of("api", &format!("git commit -q --allow-empty -m Begun; echo two >a.txt; {lock}"));
    world.run("task done 1 --as api").ok();
    assert_eq!(world.landed("a.txt"), "two");
}

#[test]
fn a_team_that_was_killed_inside_a_members_commit_finishes_after_up() {
    let world = repository();
    world.git_hook("pre-commit", HOLD);
    let member = exec("gen", "echo $PANETEAM_TASK >a.txt; git commit -qam Work");
    world.up(&(sleepers(&["lead"]) + &member + "worktree = true"));
    world.shell("paneteam task add One --owner gen; paneteam task add Two --owner gen").ok();
    world.await_runs(1);
    world.end_processes();
    world.shell_of("gen", "touch -t 202001010000 $(git rev-parse --git-path index.lock)");
    world.let_go();
    world.run("up -d").ok();
    world.finish();
    assert_eq!(world.landed("a.txt"), "2");
}

#[test]
fn a_sparse_checkout_loses_none_of_the_files_that_it_leaves_out() {
    let world = repository();
    world.shell("mkdir near far; echo one | tee near/x >far/x; git add .; git commit -qm Folders; git sparse-checkout set near").ok();
    world.up(&team(&["api"]));
    world.begin("api");
    world.shell_of("api", "test ! -e far; echo draft >near/x; paneteam task release 1 --as api");
    assert_eq!(world.shell("git diff --name-only main $(git for-each-ref --format='%(refname)' | grep tasks/1/)").ok(), "near/x");
    world.begin("api");
    world.shell_of("api", "mkdir far; touch far/empty; git add --sparse far/empty; git commit -qm Empty; git sparse-checkout reapply; test ! -e far/empty");
    world.shell_of("api", "echo two >near/x; paneteam task done 2 --as api");
    assert_eq!(world.landed_files(), "far/empty near/x");
    world.run("merge").ok();
    assert_eq!(world.shell("test ! -e far && git status --short && cat near/x").ok(), "two");
}
