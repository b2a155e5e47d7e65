//! The jobs, and the words by which a scripted model knows their parts and results.

use std::path::Path;

use testkit::World;

pub const GOAL: &str = "Review every part of the data";

const FILES: &str = " is in these files: ";

pub struct Job {
    /// Its name in `BENCH_JOB`.
    pub name: &'static str,
    pub title: &'static str,
    /// Each part is one task. Both are numbered from 1.
    pub parts: usize,
    files_per_part: usize,
    /// Each line has 100 bytes.
    lines_per_file: usize,
    /// Whether each task waits for the one before it, and all have the same files.
    pub is_chain: bool,
    /// Our bill is at most this many times that of a native team.
    pub target: f64,
}

pub static JOBS: [Job; 3] = [
    Job {
        name: "large",
        title: "12 tasks of five 20 kB reads",
        parts: 12,
        files_per_part: 5,
        lines_per_file: 200,
        is_chain: false,
        target: 0.5,
    },
    Job {
        name: "tiny",
        title: "30 tasks of one 200 B read",
        parts: 30,
        files_per_part: 1,
        lines_per_file: 2,
        is_chain: false,
        target: 1.0,
    },
    Job {
        name: "chain",
        title: "A chain of 5 tasks on the same five 20 kB files",
        parts: 5,
        files_per_part: 5,
        lines_per_file: 200,
        is_chain: true,
        target: 1.0,
    },
];

impl Job {
    pub fn write_files(&self, world: &World) {
        for file in (1..=self.parts).flat_map(|part| self.files(part)) {
            let line = |number| format!("{:.<99}\n", format!("This is line {number} of {file}"));
            world.write(&file, (1..=self.lines_per_file).map(line).collect::<String>());
        }
    }

    /// Returns the subject and the description of a part's task.
    pub fn task(&self, part: usize, project: &Path) -> (String, String) {
        let paths = self.files(part).map(|file| project.join(file).display().to_string());
        let paths = paths.collect::<Vec<_>>().join(" ");
        (format!("Review part {part}"), format!("Part {part}{FILES}{paths} (report any mistakes)."))
    }

    /// Whether `text` has the result of every part.
    pub fn is_reported_in(&self, text: &str) -> bool {
        (1..=self.parts).all(|part| text.contains(&result(part)))
    }

    fn files(&self, part: usize) -> impl Iterator<Item = String> {
        let folder = if self.is_chain { 1 } else { part };
        (1..=self.files_per_part).map(move |file| format!("data/{folder}/{file}.txt"))
    }
}

/// Returns the part and the files of each task's description in `text`, in their order.
pub fn descriptions(text: &str) -> Vec<(usize, Vec<&str>)> {
    let found = text.match_indices(FILES).filter_map(|(at, _)| {
        let part = text[..at].rsplit(' ').next()?.parse().ok()?;
        let words = text[at + FILES.len()..].split_whitespace();
        Some((part, words.take_while(|word| word.starts_with('/')).collect()))
    });
    found.collect()
}

/// Returns what a worker reports on a part, in about 400 bytes.
pub fn result(part: usize) -> String {
    format!(
        "Part {part} is sound.{}",
        " Its lines are in order, and each names its file.".repeat(8)
    )
}
