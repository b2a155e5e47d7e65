//! iTerm2 as far as Linux allows: an `osascript` that runs paneteam's own program under Node,
//! against the model in `tests/kit/iterm2`. This is the person who sits in front of it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::claude::quoted;
use crate::world::find_program;
use crate::{Run, World};

/// Its server counts as a terminal, and so not as one of the world's processes.
const FOLDER: &str = "terminal-iterm2";

pub struct Iterm2<'w>(&'w World);

/// What iTerm2 calls a session.
#[derive(Debug, Clone, PartialEq)]
pub struct Pane {
    pub id: String,
    pub title: String,
    pub window: String,
    pub tab: String,
    pub left: u32,
    pub top: u32,
    /// It is the current pane of its window's current tab.
    pub is_shown: bool,
    /// The first process in it.
    pub pid: i32,
    handle: String,
}

impl World {
    /// Puts `osascript` on `PATH`, with an iTerm2 that is not running yet.
    pub fn install_iterm2(&self) {
        let folder = self.root().join(FOLDER);
        fs::create_dir(&folder).expect("make a folder");
        let program = Path::new(env!("CARGO_MANIFEST_DIR")).join("iterm2/osascript.js");
        let [folder, tmux, node, program] =
            [folder, find_program("tmux"), find_program("node"), program].map(|path| quoted(&path));
        self.script(
            "osascript",
            format!("ITERM2_MODEL={folder} ITERM2_TMUX={tmux} exec {node} {program} \"$@\""),
        );
    }

    pub fn iterm2(&self) -> Iterm2<'_> {
        Iterm2(self)
    }
}

impl Iterm2<'_> {
    /// The first argument of each call of `osascript` so far.
    pub fn calls(&self) -> Vec<String> {
        let calls = fs::read_to_string(self.file("calls")).unwrap_or_default();
        calls.lines().map(str::to_owned).collect()
    }

    pub fn set_consent(&self, is_given: bool) {
        let denied = self.file("denied");
        if is_given { fs::remove_file(denied) } else { fs::write(denied, "") }
            .expect("write the model's folder");
    }

    pub fn uninstall(&self) {
        fs::write(self.file("missing"), "").expect("write the model's folder");
    }

    pub fn is_running(&self) -> bool {
        Run::of(self.tmux().args(["show-options", "-g"])).code == 0
    }

    /// Every open pane, in the order of its tab and within that.
    pub fn panes(&self) -> Vec<Pane> {
        let format = "#{@id}\t#{pane_title}\t#{session_id}\t#{window_id}\t#{pane_left}\t#{pane_top}\t\
                      #{&&:#{window_active},#{pane_active}}\t#{pane_pid}\t#{pane_id}";
        let pane = |row: &str| {
            let [id, title, window, tab, left, top, shown, pid, handle] =
                Vec::from_iter(row.split('\t').map(str::to_owned)).try_into().ok()?;
            let (left, top, pid) = (left.parse().ok()?, top.parse().ok()?, pid.parse().ok()?);
            Some(Pane { id, title, window, tab, left, top, is_shown: shown == "1", pid, handle })
        };
        let rows = Run::of(self.tmux().args(["list-panes", "-a", "-F", format])).stdout;
        rows.lines().filter_map(pane).filter(|pane| !pane.id.is_empty()).collect()
    }

    #[track_caller]
    pub fn pane(&self, id: &str) -> Pane {
        self.panes().into_iter().find(|pane| pane.id == id).expect("an open pane")
    }

    /// Presses keys, by tmux's names for them.
    #[track_caller]
    pub fn keys(&self, id: &str, keys: &[&str]) {
        Run::of(self.tmux().args(["send-keys", "-t", &self.pane(id).handle]).args(keys)).ok();
    }

    #[track_caller]
    pub fn close(&self, id: &str) {
        Run::of(self.tmux().args(["kill-pane", "-t", &self.pane(id).handle])).ok();
    }

    /// Copies all that the pane is sent from now on to a file.
    #[track_caller]
    pub fn record(&self, id: &str, file: &Path) {
        let copy = format!("exec cat >'{}'", file.display());
        Run::of(self.tmux().args(["pipe-pane", "-t", &self.pane(id).handle, &copy])).ok();
    }

    /// Splits a pane, for a program of the person's own. Returns the new pane's id.
    #[track_caller]
    pub fn split(&self, id: &str) -> String {
        let split = ["split-window", "-t", &self.pane(id).handle, "sleep", "9999", ";"];
        Run::of(self.tmux().args(split).args(["set-option", "-p", "@id", "MINE"])).ok();
        "MINE".to_owned()
    }

    pub fn is_frontmost(&self) -> bool {
        Run::of(self.tmux().args(["show-options", "-gqv", "@frontmost"])).stdout == "1\n"
    }

    /// The person goes to another application.
    #[track_caller]
    pub fn leave(&self) {
        Run::of(self.tmux().args(["set-option", "-g", "@frontmost", "0"])).ok();
    }

    #[track_caller]
    pub fn quit(&self) {
        Run::of(self.tmux().arg("kill-server")).ok();
    }

    fn tmux(&self) -> Command {
        let mut tmux = self.0.tmux_command();
        tmux.arg("-S").arg(self.file("socket"));
        tmux
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.root().join(FOLDER).join(name)
    }
}
