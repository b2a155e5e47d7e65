//! What can happen to a world as a whole: a sleep, a restart, or a return to an earlier moment.

use std::fs;
use std::path::Path;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use walkdir::WalkDir;

use crate::{Process, Run, World, until_true};

/// How paneteam's files name the boot in which they were written.
const BOOT: &str = r#""boot":""#;

/// The home folder as it was.
pub struct Snapshot<'w>(&'w World);

impl World {
    /// Every process is held still while `meanwhile` runs. None is caught with a team's lock, for
    /// which the test's own commands would wait.
    pub fn asleep(&self, meanwhile: impl FnOnce()) {
        let files = WalkDir::new(self.home()).into_iter().flatten();
        let journals = files.filter(|file| file.file_name() == "journal.jsonl");
        let locks = Vec::from_iter(journals.map(|it| fs::File::open(it.path()).expect("open it")));
        for lock in &locks {
            lock.lock().expect("lock it");
        }
        let signal_all = |signal| {
            for process in self.processes() {
                let _just_ended = kill(Pid::from_raw(process.pid), signal);
            }
        };
        // tmux and the runners continue a child that stops before they do.
        until_true("every process to stop", || {
            signal_all(Signal::SIGSTOP);
            self.processes().iter().all(is_still)
        });
        for lock in &locks {
            // Closing it would not do, while another test's fork has the descriptor.
            lock.unlock().expect("unlock it");
        }
        meanwhile();
        signal_all(Signal::SIGCONT);
    }

    /// Every process dies at once, the runtime folder is emptied, and the boot is a new one.
    pub fn reboot(&self) {
        self.end_processes();
        let runtime = self.root().join("run");
        fs::remove_dir_all(&runtime).and_then(|()| fs::create_dir(&runtime)).expect("empty it");
        let files = WalkDir::new(self.home()).into_iter();
        let files = files.filter_entry(|entry| entry.file_name() != "mail").flatten();
        for file in files.filter(|it| it.file_name() == "stamp" || it.file_name() == "status.json")
        {
            let text = fs::read_to_string(file.path()).expect("read it");
            self.write(file.path(), text.replace(BOOT, &format!("{BOOT}earlier")));
        }
    }

    /// Replaces any earlier snapshot. Nothing should be running.
    pub fn snapshot(&self) -> Snapshot<'_> {
        self.copy(&self.home(), &self.root().join("snapshot"));
        Snapshot(self)
    }

    fn copy(&self, from: &Path, to: &Path) {
        let _never_made = fs::remove_dir_all(to);
        Run::of(self.command("cp").arg("-a").args([from, to])).ok();
    }
}

/// Whether none of its threads can go on. Only Linux tells.
fn is_still(process: &Process) -> bool {
    let threads =
        fs::read_dir(format!("/proc/{}/task", process.pid)).into_iter().flatten().flatten();
    let mut statuses = threads.filter_map(|it| fs::read_to_string(it.path().join("status")).ok());
    !statuses.any(|status| status.contains("State:\tR") || status.contains("State:\tS"))
}

impl Snapshot<'_> {
    pub fn restore(&self) {
        self.0.copy(&self.0.root().join("snapshot"), &self.0.home());
    }
}
