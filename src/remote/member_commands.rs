//! Runs at home the paneteam commands that a far member calls, such as `send` or `mcp`.
//!
//! Each is a process of its own that acts as that member. The command line refuses it all but a
//! member's own commands.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::sync::{Arc, OnceLock};
use std::thread;

use anyhow::Result;
use nix::sys::signal::Signal;

use super::frames::{Writer, forward};
use super::member::{FROM_HOST_VARIABLE, FarMember, paneteam};
use super::protocol::{CommandStep, ToFar};
use crate::model::ProcessId;
use crate::os::process;

const MAX_AT_ONCE: usize = 32;

/// Returns whether this process is a command that has come from another host.
pub fn is_called_from_far_host() -> bool {
    std::env::var_os(FROM_HOST_VARIABLE).is_some()
}

pub struct MemberCommands {
    member: FarMember,
    writer: Writer,
    running: HashMap<u32, Running>,
}

/// Dropping this ends the command.
struct Running {
    input: Sender<Vec<u8>>,
    process: Arc<OnceLock<ProcessId>>,
    /// This closes once the command has ended.
    has_ended: Receiver<()>,
}

impl MemberCommands {
    pub fn new(member: FarMember, writer: Writer) -> Self {
        Self { member, writer, running: HashMap::new() }
    }

    pub fn take_step(&mut self, number: u32, step: CommandStep, body: Vec<u8>) {
        match step {
            CommandStep::Start(arguments) => {
                self.running.retain(|_, it| it.has_ended.try_recv() == Err(TryRecvError::Empty));
                let running = self.start(number, arguments);
                self.running.insert(number, running);
            }
            CommandStep::Input => drop(self.running.get(&number).map(|it| it.input.send(body))),
            _ => drop(self.running.remove(&number)),
        }
    }

    fn start(&self, number: u32, arguments: Vec<String>) -> Running {
        let ((input, pieces), (is_running, has_ended)) = (channel(), channel());
        let running = Running { input, process: Arc::default(), has_ended };
        let call =
            Call { number, writer: self.writer.clone(), process: Arc::clone(&running.process) };
        let (member, has_room) = (self.member.clone(), self.running.len() < MAX_AT_ONCE);
        thread::spawn(move || {
            let code = match has_room {
                true => call.run(&member, &arguments, pieces),
                false => Err(anyhow::anyhow!("{MAX_AT_ONCE} of your commands are running already")),
            };
            let code = code.unwrap_or_else(|error| {
                drop(call.send(CommandStep::ErrorOutput, format!("error: {error:#}\n").as_bytes()));
                1
            });
            let _link_has_ended = call.send(CommandStep::End(code), &[]);
            drop(is_running);
        });
        running
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let found =
            self.process.get().and_then(|id| process::process(id.pid).filter(|it| it.id == *id));
        found.inspect(|it| process::signal(it.id.pid, Signal::SIGTERM));
    }
}

struct Call {
    number: u32,
    writer: Writer,
    process: Arc<OnceLock<ProcessId>>,
}

impl Call {
    /// Returns the exit code.
    fn run(
        &self,
        member: &FarMember,
        arguments: &[String],
        pieces: Receiver<Vec<u8>>,
    ) -> Result<u8> {
        let mut command = member.host.env.command(paneteam().as_ref());
        command.args(arguments).envs(&member.identity).env(FROM_HOST_VARIABLE, "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.current_dir("/").process_group(0).spawn()?;
        process::process(child.id()).map(|found| self.process.set(found.id));
        let mut input = child.stdin.take().expect("it is piped");
        thread::spawn(move || {
            pieces.iter().take_while(|it| !it.is_empty()).try_for_each(|it| input.write_all(&it))
        });
        let (output, errors) =
            child.stdout.take().zip(child.stderr.take()).expect("both are piped");
        thread::scope(|scope| {
            scope.spawn(|| self.pass_on(errors, || CommandStep::ErrorOutput));
            self.pass_on(output, || CommandStep::Output);
        });
        Ok(child.wait()?.code().and_then(|code| code.try_into().ok()).unwrap_or(1))
    }

    fn pass_on(&self, output: impl Read, step: impl Fn() -> CommandStep) {
        forward(output, |piece| self.send(step(), piece));
    }

    fn send(&self, step: CommandStep, body: &[u8]) -> std::io::Result<()> {
        self.writer.send_bytes(&ToFar::Command(self.number, step), body)
    }
}
