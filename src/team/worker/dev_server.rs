//! The command that `[worktrees] run` keeps running beside the member.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use super::{LaunchEnv, Worker};
use crate::model::{State, text};
use crate::os::files;
use crate::team::ports;

/// The file of its output is emptied when it is larger than this.
const MAX_LOG_BYTES: u64 = 16 << 20;
const QUOTED_BYTES: usize = 1000;

impl Worker {
    pub fn wants_dev_server(&self) -> bool {
        self.team.spec().rules.worktrees.run.is_some()
            && self.team.caller_with_worktree().is_some()
            && self.published.state != State::Failed
            && self.is_workplace_ready()
    }

    pub fn dev_server_command(&self, launch_env: &LaunchEnv) -> Result<Command> {
        let (name, line) = (&self.spec.name, self.team.spec().rules.worktrees.run.as_deref());
        let port = self.team.port_of(name)?;
        ensure!(
            self.spec.host.is_some() || !ports::is_taken(port),
            "another program has taken its port, {port}"
        );
        let log = files::open_to_append(&self.team.dev_server_log(name))?;
        let mut command =
            self.team.worktrees().set_up_command(name, line.unwrap_or_default(), &launch_env.env);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).process_group(0);
        Ok(command)
    }

    pub fn trim_dev_server_log(&self) -> Result<()> {
        let log = self.team.dev_server_log(&self.spec.name);
        if log.metadata().is_ok_and(|found| found.len() > MAX_LOG_BYTES) {
            files::write(&log, &[])?;
        }
        Ok(())
    }

    /// Tells the user, and whoever the member reports to.
    pub fn report_dev_server(&self, cause: &str) -> Result<()> {
        let (name, log) = (&self.spec.name, self.team.dev_server_log(&self.spec.name));
        let output = std::fs::read(&log).unwrap_or_default();
        let output = text::ending(String::from_utf8_lossy(&output).trim_end(), QUOTED_BYTES);
        let notice = format!(
            "The `run` command of {name} keeps failing: {cause}. It is tried again every half minute, \
            so mend the cause. Its output is in {}.\n{}",
            log.display(),
            text::indented(&text::printable(&output))
        );
        self.store().change(|change| {
            super::set_aside::report(&self.team, change, notice.trim_end());
            Ok(())
        })
    }
}
