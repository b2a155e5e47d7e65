//! An `exec` member: a command that runs once for each task.
//!
//! The task goes to its standard input as JSON, and never into its arguments or a shell.

use std::io::{PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::Command;

use anyhow::Result;
use nix::fcntl::{FcntlArg, OFlag, fcntl};

use crate::model::{Assignment, MemberSpec, text};
use crate::os::command::file_with;
use crate::os::{Environment, OrLog, terminal};

/// How much of the end of its output becomes the task's result.
const RESULT_BYTES: usize = 4000;
/// This is more than a pipe holds, so that one call reads all that an ended command wrote.
const BYTES_AT_ONCE: u64 = 2 << 20;

/// The output of one run of the command.
pub struct Output {
    reader: PipeReader,
    /// We keep this end open. Otherwise the pipe would always be readable once the command closed
    /// its output.
    writer: PipeWriter,
    tail: Vec<u8>,
}

/// `on_its_host` turns the command into one that runs where the member does.
pub fn command(
    spec: &MemberSpec,
    env: &Environment,
    job: &Assignment,
    on_its_host: impl FnOnce(Command) -> Command,
) -> Result<(Command, Output)> {
    // The input is a file, since a long write to a pipe would block if the command never read it.
    let input = file_with(&[serde_json::to_vec(job)?, b"\n".to_vec()].concat())?;
    let (reader, writer) = std::io::pipe()?;
    fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    let mut command = super::launch::command(spec, env)?;
    command.env("PANETEAM_TASK", job.task.id.to_string());
    let mut command = on_its_host(command);
    command.stdin(input).stdout(writer.try_clone()?).stderr(writer.try_clone()?);
    Ok((command, Output { reader, writer, tail: Vec::new() }))
}

impl Output {
    /// Copies what has been written to the pane, and keeps its end.
    pub fn relay(&mut self) {
        copy_to_pane((&self.reader).take(BYTES_AT_ONCE), |chunk| {
            self.tail.extend(chunk);
            self.tail.drain(..self.tail.len().saturating_sub(RESULT_BYTES));
        });
    }

    /// Returns the end of the output as plain text.
    pub fn result(&self) -> String {
        let output = String::from_utf8_lossy(&self.tail);
        let plain = anstream::adapter::strip_str(&output).to_string();
        let cut = if self.tail.len() == RESULT_BYTES { "…" } else { "" };
        format!("{cut}{}", text::printable(plain.trim_end()))
    }

    /// Lets any processes that the command left running go on printing to the pane, outside any
    /// task's result.
    pub fn detach(self) {
        let Self { reader, writer, .. } = self;
        drop(writer);
        if fcntl(&reader, FcntlArg::F_SETFL(OFlag::empty()))
            .or_log("follow a command's output")
            .is_some()
        {
            std::thread::spawn(move || copy_to_pane(reader, |_| {}));
        }
    }

    pub fn readable_fd(&self) -> BorrowedFd<'_> {
        self.reader.as_fd()
    }
}

fn copy_to_pane(mut output: impl Read, mut keep: impl FnMut(&[u8])) {
    let mut chunk = [0; 16 << 10];
    while let Ok(length @ 1..) = output.read(&mut chunk) {
        terminal::show(&chunk[..length]);
        keep(&chunk[..length]);
    }
}
