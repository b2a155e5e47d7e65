//! What tmux-resurrect and tmux-continuum need of a server that a team is on.

use crate::layouts::watched;
use crate::support::*;

/// This saves as tmux-resurrect does: it lists the panes and windows, and then evaluates its hook.
const SAVE: &str = r#"tab=$(printf '\t')
tmux list-panes -a -F "pane$tab#S$tab#I$tab#P" >saved
tmux list-windows -a -F "window$tab#S$tab#I$tab#W" >>saved
bash -c 'eval "$(tmux show -gqv @resurrect-hook-post-save-layout) saved"'
cut -f 1-3 saved"#;

#[test]
fn saving_goes_on_without_the_teams_windows_and_a_restore_overwrites_nothing() {
    let world = world();
    let ticks = world.project().join("ticks");
    let conf = format!(
        "set -g status-interval 1\nset -g status-right '#(echo tick >>{}; echo job-output)'\n\
         set -g @resurrect-hook-post-save-layout 'wc -l >counted <'",
        ticks.display()
    );
    world.write(world.home().join(".tmux.conf"), conf);
    let terminal = watched(&world, "", 1, (80, 24));
    testkit::until_true("the job to run again and again", || {
        std::fs::read_to_string(&ticks).is_ok_and(|it| it.lines().count() >= 3)
    });
    assert!(!terminal.screen().contains("job-output"));
    assert_eq!(world.tmux(&["show", "-gv", "@resurrect-never-overwrite"]).ok(), "on");

    world.tmux(&["new-session", "-d", "-s", "my work", "sleep", "7777"]).ok();
    world.tmux(&["new-window", "-d", "-t", "=project:7", "sleep", "7777"]).ok();
    // A second team must not take our hook for the user's.
    world.run("up -d --name second").ok();
    assert_eq!(
        world.shell(SAVE).ok(),
        "pane\tmy work\t0\npane\tproject\t7\nwindow\tmy work\t0\nwindow\tproject\t7"
    );
    assert_eq!(world.await_file("counted").trim(), "4");
}
