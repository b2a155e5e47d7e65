//! macOS: no namespaces, so a world relies on its cleared environment; processes come from `ps`.

use std::collections::HashSet;
use std::process::Command;

use super::{Candidate, Process};

pub(crate) struct Isolation;

impl Isolation {
    pub(crate) fn enter() -> Self {
        Self
    }
}

pub(super) fn candidates(_: &Isolation, mark: &str) -> Vec<Candidate> {
    // `-E` appends the environment to the command with nothing between them, hence two listings.
    let marked: HashSet<i32> = ps("-xwwE")
        .into_iter()
        .filter(|each| each.process.command.split(' ').any(|word| word == mark))
        .map(|each| each.process.pid)
        .collect();
    let with_mark =
        |each: Candidate| Candidate { marked: marked.contains(&each.process.pid), ..each };
    ps("-xww").into_iter().map(with_mark).collect()
}

fn ps(flags: &str) -> Vec<Candidate> {
    let columns = ["-o", "pid=", "-o", "ppid=", "-o", "state=", "-o", "command="];
    let output = Command::new("/bin/ps").arg(flags).args(columns).output().expect("run ps");
    String::from_utf8_lossy(&output.stdout).lines().filter_map(candidate).collect()
}

fn candidate(line: &str) -> Option<Candidate> {
    let mut fields = line.split_whitespace();
    let (pid, parent) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    if fields.next()?.starts_with('Z') {
        return None;
    }
    let command = fields.collect::<Vec<_>>().join(" ");
    Some(Candidate { process: Process { pid, parent, command }, marked: false })
}
