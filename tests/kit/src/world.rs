//! A scratch machine for one test. Nothing that runs in it sees the real home, environment, tmux
//! server or agents, and nothing that runs in it outlives it.

mod agents;
mod copilot;
mod opencode2;
mod pi;

use std::ffi::OsStr;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::model::Server;
use crate::system::{self, Isolation, Process};
use crate::wait::DEADLINE;
use crate::{Run, postmortem, terminal};

/// The variable that every process of a world inherits. Its value is the world's root.
const MARK: &str = "TESTKIT_WORLD";

/// On Linux the thread that makes a world joins its network, as do the threads that it starts
/// afterwards. Use a world only from those.
pub struct World {
    root: PathBuf,
    tmux: PathBuf,
    isolation: Isolation,
    pub(crate) server: OnceLock<Server>,
    _files: TempDir,
}

impl World {
    /// A world in which `paneteam` is the given binary.
    pub fn new(paneteam: impl AsRef<Path>) -> Self {
        let isolation = Isolation::enter();
        // Not TMPDIR: a socket's whole path must fit in about 100 bytes.
        let files = tempfile::Builder::new().prefix("pt").tempdir_in("/tmp").expect("write /tmp");
        let root = files.path().canonicalize().expect("resolve the world's root");
        for folder in ["bin", "home", "project", "run", "tmp"] {
            DirBuilder::new().mode(0o700).create(root.join(folder)).expect("make a folder");
        }
        let world = Self {
            root,
            tmux: find_program("tmux"),
            isolation,
            server: OnceLock::new(),
            _files: files,
        };
        let paneteam = std::path::absolute(paneteam).expect("a path to paneteam");
        symlink(paneteam, world.bin().join("paneteam")).expect("link paneteam");
        world.script(
            "claude",
            "echo 'this world has no Claude Code: see World::claude' >&2; exit 127",
        );
        world
    }

    pub fn root(&self) -> PathBuf {
        self.root.clone()
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    /// The folder in which commands start.
    pub fn project(&self) -> PathBuf {
        self.root.join("project")
    }

    /// The first folder on `PATH`.
    pub fn bin(&self) -> PathBuf {
        self.root.join("bin")
    }

    /// Writes a file and the folders above it. A relative path starts at the project.
    #[track_caller]
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.project().join(path);
        fs::create_dir_all(path.parent().expect("a path to a file")).expect("make its folder");
        fs::write(path, content).expect("write the file");
    }

    /// Puts a shell script on `PATH` as `name`, in place of whatever had that name.
    #[track_caller]
    pub fn script(&self, name: &str, body: impl AsRef<str>) {
        // A child writes it. Were it open here, another test's fork could inherit the descriptor,
        // and running the script would then fail with ETXTBSY.
        let install =
            r#"PATH=/usr/bin:/bin; cat >"$0.new" && chmod +x "$0.new" && mv -f "$0.new" "$0""#;
        let text = format!("#!/bin/sh\n{}\n", body.as_ref());
        let mut shell = self.command("/bin/sh");
        Run::with_input(shell.args(["-c", install]).arg(self.bin().join(name)), text.as_bytes())
            .ok();
    }

    /// A command with the world's environment and no other, in the project, with no input.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let tmux_folder = self.tmux.parent().expect("tmux is in a folder");
        let path = [&self.bin(), tmux_folder, Path::new("/usr/bin"), Path::new("/bin")];
        let mut command = Command::new(program);
        command
            .current_dir(self.project())
            .stdin(Stdio::null())
            .env_clear()
            .env(MARK, &self.root)
            .env("HOME", self.home())
            .env("PATH", env::join_paths(path).expect("folders that fit on PATH"))
            .env("TMPDIR", self.root.join("tmp"))
            .env("TMUX_TMPDIR", self.root.join("run"))
            .env("XDG_RUNTIME_DIR", self.root.join("run"))
            .env("SHELL", "/bin/sh")
            .env("TERM", "xterm-256color")
            .env("LANG", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" });
        command
    }

    #[track_caller]
    pub fn paneteam(&self, args: &[&str]) -> Run {
        Run::of(self.command(self.bin().join("paneteam")).args(args))
    }

    /// Runs a command on the world's default tmux server.
    #[track_caller]
    pub fn tmux(&self, args: &[&str]) -> Run {
        Run::of(self.tmux_command().args(args))
    }

    /// The real tmux, even where a test has put a script of that name on `PATH`.
    pub fn tmux_command(&self) -> Command {
        let mut tmux = self.command(&self.tmux);
        tmux.arg("-u");
        tmux
    }

    /// What a pane of the default server shows, with wrapped lines joined.
    #[track_caller]
    pub fn screen(&self, pane: impl AsRef<str>) -> String {
        self.tmux(&["capture-pane", "-p", "-J", "-t", pane.as_ref()]).ok()
    }

    /// The world's live processes. The program in a [`Terminal`](crate::Terminal) counts, and the
    /// terminal itself does not, so a list that should be empty is.
    pub fn processes(&self) -> Vec<Process> {
        let mut processes = self.all_processes();
        processes.retain(|process| !terminal::is_scaffolding(self, process));
        processes
    }

    fn all_processes(&self) -> Vec<Process> {
        system::processes(&self.isolation, &format!("{MARK}={}", self.root.display()))
    }

    /// Kills every process of the world, terminals included, and leaves its files.
    pub fn end_processes(&self) {
        let start = Instant::now();
        // One process may start another before the signal reaches it.
        while start.elapsed() < DEADLINE {
            let processes = self.all_processes();
            if processes.is_empty() {
                return;
            }
            // All are held still first, so that none gets to act on another's end.
            let stops = processes.iter().map(|process| (process.pid, Signal::SIGSTOP));
            let kills = processes.iter().rev().map(|process| (process.pid, Signal::SIGKILL));
            for (pid, signal) in stops.chain(kills) {
                // It fails only for a process that has just ended by itself.
                let _ = kill(Pid::from_raw(pid), signal);
            }
            // A process counts as gone before its last thread has let go of its locks.
            let has_threads = |process: &Process| {
                let status = fs::read_to_string(format!("/proc/{}/status", process.pid));
                status.is_ok_and(|it| !it.contains("State:\tZ") || !it.contains("Threads:\t1\n"))
            };
            thread::sleep(Duration::from_millis(1));
            while processes.iter().any(has_threads) && start.elapsed() < DEADLINE {
                thread::sleep(Duration::from_millis(1));
            }
        }
        eprintln!("these processes outlived their world: {:#?}", self.all_processes());
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if thread::panicking() {
            postmortem::print(self);
        }
        self.end_processes();
    }
}

/// A program of the real machine's.
pub(crate) fn find_program(name: &str) -> PathBuf {
    search_path(name).unwrap_or_else(|| panic!("{name} is not on PATH; scripts/test installs it"))
}

pub(crate) fn search_path(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join(name))
        .find(|program| program.is_absolute() && program.is_file())
}
