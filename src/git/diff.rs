//! These methods show the difference between two commits.

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, Output, Stdio};

use anyhow::{Context, Result};
use nix::sys::signal::Signal;
use serde::Serialize;

use super::Git;
use crate::model::limits;
use crate::os::files::{self, At};
use crate::os::terminal;

/// What a diff changes in one file.
#[derive(Debug, PartialEq, Serialize)]
pub struct FileStat {
    pub path: String,
    pub renamed_from: Option<String>,
    /// The counts of lines are `None` for a binary file.
    pub added: Option<u64>,
    pub removed: Option<u64>,
}

/// The output of a running `git diff`. Git is ended if this is dropped early.
pub struct DiffLines<'a> {
    git: &'a Git,
    child: Child,
    output: BufReader<ChildStdout>,
    errors: File,
}

impl DiffLines<'_> {
    /// Waits for more output, and returns false at its end. It fails there if git has failed.
    pub fn has_more(&mut self) -> Result<bool> {
        if !self.output.fill_buf()?.is_empty() {
            return Ok(true);
        }
        let status = self.child.wait()?;
        // Ctrl+C in a pager also reaches git.
        if !status.success() && status.signal() != Some(Signal::SIGINT as i32) {
            self.errors.rewind()?;
            let stderr = files::read_capped(&self.errors, limits::TEXT)?;
            self.git.check_status(Output { status, stdout: Vec::new(), stderr }, &[0])?;
        }
        Ok(false)
    }

    /// Replaces `line` with the next line, which is empty at the end.
    pub fn read(&mut self, line: &mut Vec<u8>) -> Result<()> {
        line.clear();
        Ok(self.output.read_until(b'\n', line).map(drop)?)
    }
}

impl Drop for DiffLines<'_> {
    fn drop(&mut self) {
        let _has_ended = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Git {
    /// Starts `git diff` under the user's own settings. With `for_pager`, it has the colours that git
    /// would send to a pager, and otherwise none. Both ways give the same lines.
    pub fn diff_lines(
        &self,
        options: &[&str],
        from: &str,
        to: &str,
        for_pager: bool,
    ) -> Result<DiffLines<'_>> {
        // The colours of an external program could not be told from the escape codes in a file.
        let ours: &[&str] =
            if for_pager { &["--no-ext-diff"] } else { &["--no-ext-diff", "--no-color"] };
        let mut diff = self.diff_command(&[ours, options].concat(), from, to);
        diff.envs(for_pager.then_some(("GIT_PAGER_IN_USE", "true")));
        let columns = terminal::output_columns().filter(|_| self.env.get("COLUMNS").is_none());
        diff.envs(columns.map(|columns| ("COLUMNS", columns.to_string())));
        let errors = tempfile::tempfile()?;
        diff.stdout(Stdio::piped()).stderr(errors.try_clone()?);
        let mut child = diff.spawn().at("run", &self.program)?;
        let output = child.stdout.take().context("git has no output")?;
        Ok(DiffLines {
            git: self,
            child,
            output: BufReader::with_capacity(64 << 10, output),
            errors,
        })
    }

    /// Returns the shell line that `git diff` would page with, or `None` if it would use no pager.
    pub fn diff_pager(&self) -> Result<Option<OsString>> {
        let listing =
            self.query(&["config", "-z", "--get-regexp", r"^(pager\.diff|core\.pager)$"])?;
        let setting = |name: &str| {
            let entries = listing.as_deref()?.split('\0').filter_map(|it| it.split_once('\n'));
            entries.filter(|(key, _)| *key == name).map(|(_, value)| value).next_back()
        };
        let for_diff = match setting("pager.diff").map(str::to_lowercase).as_deref() {
            Some("false" | "no" | "off" | "0" | "") => return Ok(None),
            Some("true" | "yes" | "on" | "1") => None,
            _ => setting("pager.diff"),
        };
        // An empty variable turns the pager off, so these are not read through `Environment`.
        let pager = std::env::var_os("GIT_PAGER")
            .or_else(|| for_diff.or(setting("core.pager")).map(OsString::from))
            .or_else(|| std::env::var_os("PAGER"))
            .or_else(|| self.env.find("less", &self.dir).map(|_| "less".into()));
        Ok(pager.filter(|pager| !pager.is_empty() && pager != "cat"))
    }

    pub fn diff_files(&self, from: &str, to: &str) -> Result<Vec<FileStat>> {
        let mut diff = self.diff_command(&["--numstat", "-z", "--find-renames"], from, to);
        Ok(parse_numstat(&String::from_utf8_lossy(&self.run_checked(&mut diff, &[0])?.stdout)))
    }

    fn diff_command(&self, options: &[&str], from: &str, to: &str) -> Command {
        self.command(&[&["diff"], options, &[from, to, "--"]].concat())
    }

    /// Returns at most `limit` bytes of the diff without colour, and whether there is more. Git is
    /// ended at that point, so a huge diff costs no more than a small one. With no `paths`, it
    /// covers all files.
    pub fn diff_start(
        &self,
        options: &[&str],
        from: &str,
        to: &str,
        paths: &[&str],
        limit: usize,
    ) -> Result<(String, bool)> {
        let plain = ["--no-color", "--no-ext-diff", "--no-textconv", "--find-renames"];
        // Git would otherwise spell out each byte of a name that is not ASCII.
        let start = ["-c", "core.quotePath=false", "diff"];
        let mut diff = self.command(&[&start[..], &plain, options, &[from, to, "--"]].concat());
        diff.args(paths.iter().map(|path| format!(":(top,literal){path}")));
        let mut child =
            diff.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().at("run", &self.program)?;
        let mut bytes = Vec::new();
        child
            .stdout
            .take()
            .map(|out| out.take(limit as u64 + 1).read_to_end(&mut bytes))
            .transpose()?;
        let is_cut = bytes.len() > limit;
        if is_cut {
            child.kill().and_then(|()| child.wait())?;
            bytes.truncate(
                bytes[..limit].iter().rposition(|&byte| byte == b'\n').map_or(limit, |end| end + 1),
            );
        } else {
            self.check_status(child.wait_with_output()?, &[0])?;
        }
        Ok((String::from_utf8_lossy(&bytes).into_owned(), is_cut))
    }
}

/// A renamed file has an empty path, and its two names follow as fields of their own.
fn parse_numstat(listing: &str) -> Vec<FileStat> {
    let mut fields = listing.split('\0');
    let next_file = || {
        let [added, removed, path] =
            Vec::from_iter(fields.next()?.splitn(3, '\t')).try_into().ok()?;
        let renamed_from = if path.is_empty() { Some(fields.next()?.to_owned()) } else { None };
        let path = if path.is_empty() { fields.next()? } else { path }.to_owned();
        Some(FileStat {
            path,
            renamed_from,
            added: added.parse().ok(),
            removed: removed.parse().ok(),
        })
    };
    std::iter::from_fn(next_file).collect()
}
