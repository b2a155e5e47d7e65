//! What members inherit, and whom their processes may act as.

use testkit::Run;

use crate::support::*;

const DUMPER: &str = "[[member]]\nname = 'lead'\ncommand = ['sh', '-c', 'env >env.tmp; mv env.tmp env; exec sleep 9999']";

#[test]
fn members_get_the_callers_variables_not_an_old_servers() {
    let world = world();
    Run::of(
        world
            .tmux_command()
            .args(["new-session", "-d", "sleep", "9999"])
            .env("STALE", "1")
            .env("BOTH", "old"),
    )
    .ok();
    world.write("paneteam.toml", DUMPER);
    world.shell("BOTH=new LINES=3 TERM=vt100 MULTI='a\nb=c' paneteam up").ok();
    let env = world.await_file("env");
    assert_has(
        &env,
        &[
            "BOTH=new\n",
            "MULTI=a\nb=c\n",
            "PANETEAM_TEAM=project\n",
            "PANETEAM_MEMBER=lead\n",
            "TMUX_PANE=%1\n",
        ],
    );
    assert!(["STALE=", "LINES=", "TERM=vt100"].iter().all(|gone| !env.contains(gone)), "{env}");
}

#[test]
fn a_secret_is_in_no_process_list_or_lasting_file() {
    let world = world();
    world.write("paneteam.toml", DUMPER);
    Run::of(world.command("paneteam").arg("up").env("ANTHROPIC_API_KEY", "hunter2")).ok();
    assert_has(&world.await_file("env"), &["hunter2"]);
    assert!(world.processes().iter().all(|process| !process.command.contains("hunter2")));
    assert_eq!(world.shell("grep -rl hunter2 \"$HOME\"").stdout, "");
    world.tmux(&["kill-server"]).ok();
    world.await_state("lead", "exited");
    world.shell("paneteam up && paneteam down").ok();
    assert_eq!(world.shell("grep -rl hunter2 \"$XDG_RUNTIME_DIR\" \"$TMPDIR\"").stdout, "");
}

#[test]
fn a_server_that_we_start_inherits_no_marks() {
    let world = world();
    world.write("paneteam.toml", DUMPER);
    world
        .shell("CLAUDECODE=1 PANETEAM_TEAM=outer PANETEAM_MEMBER=boss paneteam up --name inner")
        .ok();
    let server = world.tmux(&["show-environment", "-g"]).ok();
    assert!(!server.contains("CLAUDECODE") && !server.contains("PANETEAM_"), "{server}");
    assert_has(&world.await_file("env"), &["PANETEAM_TEAM=inner\n"]);
}

#[test]
fn resuming_under_what_may_be_another_account_stops_and_names_the_variable() {
    let world = world();
    world.script("claude", "exec sleep 9999");
    world.shell("CLAUDE_CODE_USE_BEDROCK=1 paneteam up && paneteam down").ok();
    world.assert_refused("up", &["started with CLAUDE_CODE_USE_BEDROCK", "--new-account"]);
    assert_eq!(world.processes(), []);
    world.shell("paneteam up --new-account && paneteam down").ok();
    assert_has(
        &world.shell("ANTHROPIC_API_KEY=k paneteam up").refused(),
        &["started without ANTHROPIC_API_KEY"],
    );
    world.shell("CLAUDE_CONFIG_DIR=/$HOME/one/ paneteam up --new-account && paneteam down").ok();
    let refusal = world.shell("CLAUDE_CONFIG_DIR=$HOME/two paneteam up").refused();
    assert_has(&refusal, &["started with CLAUDE_CONFIG_DIR=", "home/one"]);
    world.shell("CLAUDE_CONFIG_DIR=$HOME/one paneteam up").ok();
}

#[test]
fn a_members_process_acts_only_as_that_member() {
    let world = world();
    world.script(
        "try",
        "exec >tried.tmp 2>&1\n\
        paneteam send user a --as lead; paneteam up; paneteam rm --force\n\
        unset PANETEAM_MEMBER; paneteam send user b\n\
        PANETEAM_MEMBER=lead paneteam send user c\n\
        perl -MPOSIX -e 'exit if fork; setsid; exit if fork; exec qw(paneteam send user d)' | cat\n\
        mv tried.tmp tried",
    );
    world.up(&(sleepers(&["lead"]) + "[[member]]\nname = 'sly'\ncommand = ['try']"));
    assert_has(
        &world.await_file("tried"),
        &["cannot act as lead", "cannot run `up`", "cannot run `rm`"],
    );
    assert_eq!(column(&world.inbox("user"), "from"), ["sly"; 3]);
}
