//! What makes a window ours: its options, and the hooks by which we learn what becomes of it.

use std::path::Path;

use tmux_interface::{SelectLayout, SetOption, TmuxCommand};

use super::run::{set, words};
use super::{WINDOW_OPTION, looks, native};

/// The layout that a window was given, as we wrote it and as tmux does.
pub const PLAN_OPTION: &str = "@paneteam_plan";
const TILED_OPTION: &str = "@paneteam_tiled";
/// Its size and number of panes at that time, for as long as it has them.
pub const FRAME_OPTION: &str = "@paneteam_frame";
const FRAME: &str = "#{window_width}x#{window_height}/#{window_panes}";
pub const BY_HAND_OPTION: &str = "@paneteam_by_hand";
/// A shell line. In an option, since tmux would expand a `#` in a path.
const RING_OPTION: &str = "@paneteam_ring";

pub fn list_hooks() -> TmuxCommand<'static> {
    words(&["show-hooks", "-gw"])
}

/// For the window of `pane`. `global_hooks` is what [`list_hooks`] has printed: a window's own hook
/// hides those of its name, so they are copied.
pub fn dress<'a>(
    pane: &'a str,
    run: &str,
    bell: &Path,
    global_hooks: &str,
) -> Vec<TmuxCommand<'a>> {
    let bell = bell.to_string_lossy();
    // It fails only for a NUL, which no path has.
    let bell = shlex::try_quote(&bell).unwrap_or_default();
    let ring = format!("exec 2>/dev/null; true >{bell}; true");
    let options = [(WINDOW_OPTION, run.to_owned()), (RING_OPTION, ring)];
    let options = options.into_iter().chain(looks::window_options());
    let mut commands: Vec<_> =
        options.map(|(name, it)| set(SetOption::new().window(), pane, name, it)).collect();
    // Within the same frame, only a person changes a layout.
    let on_change = format!(
        "if -F '#{{==:#{{{FRAME_OPTION}}},{FRAME}}}' \
         {{ set -wF {BY_HAND_OPTION} '#{{!=:#{{window_layout}},#{{{TILED_OPTION}}}}}' }} \
         {{ set -w {FRAME_OPTION} '' ; run -b '#{{{RING_OPTION}}}' }}"
    );
    // tmux does not draw a dead pane's border again, unless an option is set.
    let on_title = native::keep_title();
    let on_death = format!("set -w @paneteam_redraw 1 ; {on_title}");
    for (hook, ours) in [
        ("window-layout-changed", &*on_change),
        ("pane-died", &on_death),
        ("pane-title-changed", &on_title),
    ] {
        let theirs = global_hooks
            .lines()
            .filter_map(|line| line.strip_prefix(hook)?.strip_prefix('[')?.split_once("] "));
        for (index, action) in theirs.map(|(_, action)| action).chain([ours]).enumerate() {
            commands.push(words(&[
                "set-hook",
                "-w",
                "-t",
                pane,
                &format!("{hook}[{index}]"),
                action,
            ]));
        }
    }
    commands
}

/// Gives the window of `pane` a layout in tmux's notation.
pub fn lay_out(pane: &str, plan: String) -> [TmuxCommand<'_>; 5] {
    let window = || SetOption::new().window();
    [
        SelectLayout::new().target_pane(pane).layout_name(plan.clone()).build(),
        set(window(), pane, PLAN_OPTION, plan),
        set(window(), pane, BY_HAND_OPTION, "0"),
        set(window().format(), pane, TILED_OPTION, "#{window_layout}"),
        set(window().format(), pane, FRAME_OPTION, FRAME),
    ]
}
