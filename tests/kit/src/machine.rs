//! What can happen to a world as a whole: a restart, or a return to an earlier moment.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use crate::{Run, World};

/// How paneteam's files name the boot in which they were written.
const BOOT: &str = r#""boot":""#;

/// The home folder as it was.
pub struct Snapshot<'w>(&'w World);

impl World {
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

impl Snapshot<'_> {
    pub fn restore(&self) {
        self.0.copy(&self.0.root().join("snapshot"), &self.0.home());
    }
}
