//! Which display a team gets.

use testkit::Run;

use super::*;

fn desk(mode: Option<&str>) -> Desk {
    let desk = Desk::new("tmux");
    desk.world.write("paneteam.toml", sleepers(&["lead", "ann"]));
    if let Some(mode) = mode {
        let settings = serde_json::json!({ "teammateMode": mode }).to_string();
        desk.world.write(desk.world.home().join(".claude/settings.json"), settings);
    }
    desk
}

/// Runs `up` from this terminal program, with nothing on `PATH` but the world's own programs.
fn up_without_tmux(desk: &Desk, terminal: &str, words: &[&str]) -> Run {
    desk.world.script("sleep", "exec /bin/sleep \"$@\"");
    let mut up = desk.world.command(desk.world.bin().join("paneteam"));
    Run::of(up.env("PATH", desk.world.bin()).env("TERM_PROGRAM", terminal).arg("up").args(words))
}

fn is_in_tmux(desk: &Desk) -> bool {
    desk.pane("lead").starts_with('%')
}

#[test]
fn auto_takes_tmux_where_it_is_and_else_the_iterm2_that_it_runs_in() {
    let desk = desk(Some("auto"));
    desk.shell("TERM_PROGRAM=iTerm.app paneteam up").ok();
    assert!(is_in_tmux(&desk));
    desk.run("rm --force").ok();

    assert_has(
        &up_without_tmux(&desk, "Apple_Terminal", &[]).refused(),
        &["tmux is not installed"],
    );
    let asked = up_without_tmux(&desk, "iTerm.app", &["--display", "tmux"]);
    assert_has(&asked.refused(), &["tmux is not installed"]);
    assert_eq!(desk.world.iterm2().calls(), [""; 0]);
    up_without_tmux(&desk, "iTerm.app", &[]).ok();
    assert!(!is_in_tmux(&desk));
}

#[test]
fn teammate_mode_chooses_unless_the_flag_does() {
    let desk = desk(Some("iterm2"));
    for (words, is_tmux) in [("up", false), ("up --fresh --display tmux", true)] {
        desk.run(words).ok();
        assert_eq!(is_in_tmux(&desk), is_tmux);
    }
    desk.run("rm --force").ok();
    std::fs::remove_file(desk.world.bin().join("osascript")).unwrap();
    let refusal = up_without_tmux(&desk, "iTerm.app", &[]).refused();
    assert_has(&refusal, &["teammateMode in", "settings.json", "no osascript", "--display tmux"]);

    let refusal = up_without_tmux(&self::desk(Some("tmux")), "iTerm.app", &[]).refused();
    assert_has(&refusal, &["teammateMode in", "tmux is not installed"]);
}

#[test]
fn in_process_means_focus_unless_a_layout_is_named() {
    let desk = desk(Some("in-process"));
    let windows = |words: &str| {
        desk.run(words).ok();
        desk.world.tmux(&["list-windows", "-a"]).ok().lines().count()
    };
    assert_eq!([windows("up"), windows("up --fresh --layout grid")], [2, 1]);
    desk.world
        .write("paneteam.toml", format!("layout = 'lead-left'\n{}", sleepers(&["lead", "ann"])));
    assert_eq!(windows("up --fresh"), 1);
}

#[test]
fn a_team_moves_only_while_it_is_down_and_only_if_it_can() {
    let desk = desk(None);
    desk.run("up").ok();
    desk.assert_refused("up --display iterm2", &["running on tmux", "paneteam down"]);
    desk.run("down").ok();
    desk.world.iterm2().set_consent(false);
    assert_has(&desk.run("up --display iterm2").refused(), &["Automation"]);
    desk.world.iterm2().set_consent(true);
    for (words, is_tmux) in
        [("up", true), ("up --display iterm2", false), ("up", false), ("up --display auto", true)]
    {
        desk.run(words).ok();
        assert_eq!(is_in_tmux(&desk), is_tmux, "after `{words}`");
        desk.run("down").ok();
    }
}
