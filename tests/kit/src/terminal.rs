//! A person's terminal: the one pane of a private tmux server, which the program in it cannot tell
//! from a terminal window.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Process, Run, World};

const FOLDER_PREFIX: &str = "terminal-";

/// Runs the program and writes its exit code to `$0`; tmux's own record of it can go missing. The
/// trap lets this shell survive keys that are meant for the program.
const LAUNCHER: &str = r#"unset TMUX TMUX_PANE TERM_PROGRAM TERM_PROGRAM_VERSION
trap : INT QUIT; "$@"; echo $? >"$0""#;

const OPTIONS: [(&str, &str); 4] = [
    ("status", "off"),
    ("remain-on-exit", "on"),
    ("remain-on-exit-format", ""),
    ("default-terminal", "screen-256color"),
];

/// It stays, with its last screen, after its program exits, and ends with its world.
pub struct Terminal<'w> {
    world: &'w World,
    folder: PathBuf,
}

impl World {
    /// Opens a terminal of the given size in the project, and runs `argv` in it.
    #[track_caller]
    pub fn terminal(&self, cols: u16, rows: u16, argv: &[&str]) -> Terminal<'_> {
        let folder = tempfile::Builder::new().prefix(FOLDER_PREFIX).tempdir_in(self.root());
        let terminal = Terminal { world: self, folder: folder.expect("make a folder").keep() };
        let mut tmux = terminal.tmux();
        tmux.args(["-f", "/dev/null", "start-server", ";"]);
        for (option, value) in OPTIONS {
            tmux.args(["set-option", "-gq", option, value, ";"]);
        }
        tmux.args(["new-session", "-d", "-x", &cols.to_string(), "-y", &rows.to_string()]);
        tmux.args(["/bin/sh", "-c", LAUNCHER]).arg(terminal.exit_file()).args(literal(argv));
        // tmux 3.2 ignores the size of a new session.
        tmux.args([";", "resize-window", "-x", &cols.to_string(), "-y", &rows.to_string()]);
        Run::of(&mut tmux).ok();
        terminal
    }
}

impl Terminal<'_> {
    /// What the person sees; once the program has exited, also what has scrolled away.
    #[track_caller]
    pub fn screen(&self) -> String {
        let first_line = if self.exit_file().exists() { "-" } else { "0" };
        Run::of(self.tmux().args(["capture-pane", "-p", "-J", "-S", first_line])).ok()
    }

    /// What the person sees, with its colours as escape codes.
    #[track_caller]
    pub fn coloured_screen(&self) -> String {
        Run::of(self.tmux().args(["capture-pane", "-p", "-e", "-N"])).ok()
    }

    /// From now on, copies all that the program prints to this file of the project.
    #[track_caller]
    pub fn copy_output_to(&self, file: &str) {
        self.pipe_to(&self.world.project().join(file));
    }

    /// Presses keys, by tmux's names for them (`Enter`, `C-b`). Any other word is typed.
    #[track_caller]
    pub fn keys(&self, keys: &[&str]) {
        Run::of(self.tmux().args(["send-keys", "--"]).args(literal(keys))).ok();
    }

    #[track_caller]
    pub fn resize(&self, cols: u16, rows: u16) {
        let size = ["resize-window", "-x", &cols.to_string(), "-y", &rows.to_string()];
        Run::of(self.tmux().args(size)).ok();
    }

    /// Copies all that the terminal is sent from now on to a file.
    #[track_caller]
    pub fn pipe_to(&self, file: &Path) {
        Run::of(self.tmux().args(["pipe-pane", &format!("exec cat >'{}'", file.display())])).ok();
    }

    /// `None` until the program has exited and all that it printed is on the screen.
    #[track_caller]
    pub fn exit_code(&self) -> Option<i32> {
        let code = fs::read_to_string(self.exit_file()).ok()?.trim().parse().ok()?;
        let dead = Run::of(self.tmux().args(["list-panes", "-F", "#{pane_dead}"])).ok();
        (dead == "1").then_some(code)
    }

    pub(crate) fn tmux(&self) -> Command {
        let mut tmux = self.world.tmux_command();
        tmux.arg("-S").arg(self.folder.join("socket"));
        tmux
    }

    fn exit_file(&self) -> PathBuf {
        self.folder.join("exit")
    }
}

/// Every terminal that was opened in `world`.
pub(crate) fn all(world: &World) -> impl Iterator<Item = Terminal<'_>> {
    let entries = fs::read_dir(world.root()).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX))
        .map(move |entry| Terminal { world, folder: entry.path() })
}

/// Whether `process` is a terminal's server or launcher, both of which name its folder.
pub(crate) fn is_scaffolding(world: &World, process: &Process) -> bool {
    process.command.contains(&*world.root().join(FOLDER_PREFIX).to_string_lossy())
}

/// tmux takes a word's final `;` for the end of the command unless it is escaped.
fn literal(words: &[&str]) -> impl Iterator<Item = String> {
    words
        .iter()
        .map(|&word| word.strip_suffix(';').map_or(word.into(), |rest| format!(r"{rest}\;")))
}
