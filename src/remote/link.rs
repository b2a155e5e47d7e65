//! A link is one `ssh` session with `paneteam far` at its other end. It takes one request at a time,
//! and is then kept for the next.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{ChildStdout, Command, Stdio};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

use anyhow::{Error, Result};
use nix::sys::signal::Signal;
use serde::de::DeserializeOwned;

use super::frames::{Reader, TimedInput, Writer};
use super::protocol::{Answer, GREETING, Request, VERSION};
use super::ssh::{self, Sharing};
use crate::model::{HostName, Process, ProcessId, Refusal, text};
use crate::os::{Environment, OrLog, command, files, lock, paths, process};

/// A host has this long to take the login and to greet us.
const GREETING_TIMEOUT: Duration = Duration::from_secs(20);
/// A login script may print this much.
const MAX_NOISE_BYTES: u64 = 1 << 20;
const MAX_IDLE_LINKS: usize = 2;
/// This marks a link's processes. One of them may carry the connection of a host's other members.
const LINK_VARIABLE: &str = "PANETEAM_LINK";

/// The error of a request that may not have reached its host. Below it is a [`Refusal`] with the cause.
#[derive(Debug, thiserror::Error)]
#[error("{0} is out of reach")]
pub struct OutOfReach(HostName);

/// This process's links to each host.
static LINKS: Mutex<BTreeMap<HostName, Links>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
struct Links {
    idle: Vec<Link>,
    /// The `ssh` of each link, whether it is idle or not.
    processes: Vec<ProcessId>,
    has_lost_one: bool,
}

pub(super) struct Link {
    pub writer: Writer,
    pub reader: Reader<TimedInput<ChildStdout>>,
    ssh: Option<ProcessId>,
}

#[derive(Clone)]
pub struct FarHost {
    pub name: HostName,
    /// The environment of `ssh` here. Only the user's own `SendEnv` would send any of it.
    pub env: Environment,
    pub runtime_dir: PathBuf,
    /// Only a runner opens the shared connection, so that a command leaves none behind.
    pub is_for_runner: bool,
}

impl FarHost {
    /// Returns whether a link is open, and none has been lost since [`Self::forget_loss`].
    pub fn is_connected(&self) -> bool {
        self.with_links(|links| {
            links.processes.retain(is_alive);
            !links.has_lost_one && !links.processes.is_empty()
        })
    }

    pub fn forget_loss(&self) {
        self.with_links(|links| {
            links.idle.clear();
            links.has_lost_one = false;
        });
    }

    /// Notes that a link has broken, and returns the error for that.
    pub fn lost(&self) -> Error {
        let hint = format!("check it with `ssh {} paneteam --version`", self.name);
        self.out_of_reach(Refusal::new("the connection was lost", hint))
    }

    /// Ends every process there that has all of `marks`, such as `NAME=value`, among its variables.
    pub fn end_processes(&self, marks: Vec<String>, grace: Duration) -> Result<()> {
        self.call(&Request::EndProcesses { marks, grace }, None)
    }

    /// Closes the connection that the host's members have shared.
    pub fn disconnect(&self) {
        self.forget_loss();
        let exit = |mut ssh: Command| {
            ssh.args(["-O", "exit", "--", self.name.as_str()]);
            Ok(command::capture_within(Duration::from_secs(2), &mut ssh)?)
        };
        self.ssh(&self.env, Sharing::Use).and_then(exit).or_log("close a host's connection");
    }

    /// Returns whether a process is part of a link or of a shared connection. Those end by themselves.
    pub fn is_link(found: &Process) -> bool {
        let mark = std::ffi::OsString::from(format!("{LINK_VARIABLE}=1"));
        // The shared connection writes its title over its variables.
        let is_title = |word: &std::ffi::OsString| word.to_string_lossy().contains(" [mux]");
        process::variables(found.id.pid).contains(&mark)
            || process::arguments(found.id.pid).first().is_some_and(is_title)
    }

    pub(super) fn call<T: DeserializeOwned>(
        &self,
        request: &Request,
        body: Option<&File>,
    ) -> Result<T> {
        let mut link = self.take_link()?;
        let answer = self.exchange(&mut link, request, body);
        self.keep(link, answer)
    }

    /// Returns the body of the answer.
    pub(super) fn download(&self, request: &Request) -> Result<File> {
        let mut link = self.take_link()?;
        let file = self.exchange::<()>(&mut link, request, None).and_then(|()| {
            link.reader.body_as_file(&std::env::temp_dir()).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => self.lost(),
                _ => error.into(),
            })
        });
        self.keep(link, file)
    }

    pub(super) fn exchange<T: DeserializeOwned>(
        &self,
        link: &mut Link,
        request: &Request,
        body: Option<&File>,
    ) -> Result<T> {
        link.reader.input().1 = Some(request.timeout());
        // A request that cannot be written as JSON says nothing about the link.
        let request = serde_json::to_value(request)?;
        let sent = match body {
            Some(body) => link.writer.send_file(&request, body),
            None => link.writer.send(&request),
        };
        match sent.and_then(|()| link.reader.receive::<Answer<T>>()) {
            Ok(answer) => answer.map_err(|refusal| self.quoted(&refusal)),
            Err(error) => {
                tracing::warn!("a link to {} has broken: {error}", self.name);
                Err(self.lost())
            }
        }
    }

    /// Returns the host's refusal as text that is safe to show.
    pub(super) fn quoted(&self, Refusal { cause, hint }: &Refusal) -> Error {
        let [cause, hint] = [cause, hint].map(|it| text::printable(text::head(it, 4000)));
        Refusal::new(cause, hint).within(format!("on {}", self.name)).into()
    }

    /// Returns a lock that all of the team's processes share for this host.
    pub(super) fn lock(&self, purpose: &str) -> Result<File> {
        paths::create_runtime_dir(&self.runtime_dir)?;
        let path = ssh::control_path(&self.name, &self.runtime_dir).with_extension(purpose);
        lock::acquire(&path, &format!("the link to {}", self.name), Duration::from_secs(3600))
    }

    pub(super) fn ssh(&self, env: &Environment, sharing: Sharing) -> Result<Command> {
        ssh::command(env, &self.name, &self.runtime_dir, sharing)
    }

    pub(super) fn take_link(&self) -> Result<Link> {
        match self.with_links(|links| links.idle.pop()) {
            Some(link) if link.ssh.as_ref().is_some_and(is_alive) => Ok(link),
            // Whatever ran there when it broke has to be ended first, which is the runner's job.
            Some(_) if self.is_for_runner => Err(self.lost()),
            _ => self.open(),
        }
    }

    fn keep<T>(&self, link: Link, answer: Result<T>) -> Result<T> {
        if !answer.as_ref().is_err_and(Error::is::<OutOfReach>) {
            self.with_links(|links| {
                links.idle.push(link);
                links.idle.truncate(MAX_IDLE_LINKS);
            });
        }
        answer
    }

    pub(super) fn open(&self) -> Result<Link> {
        let is_shared = || ssh::control_path(&self.name, &self.runtime_dir).exists();
        // Several that open the shared connection at once would each get their own. The wait is
        // short, or each member of a silent host would wait for all the others to give up.
        let mut opening = None;
        if self.is_for_runner && !is_shared() {
            paths::create_runtime_dir(&self.runtime_dir)?;
            let path = ssh::control_path(&self.name, &self.runtime_dir).with_extension("opening");
            let file = opening.insert(files::open(&path)?);
            crate::os::poll(Duration::from_secs(3), || {
                (is_shared() || file.try_lock().is_ok()).then_some(())
            });
        }
        let mut env = self.env.clone();
        env.remove_if(|name| name.starts_with("PANETEAM_"));
        env.set(LINK_VARIABLE, "1");
        let mut ssh =
            self.ssh(&env, if self.is_for_runner { Sharing::Open } else { Sharing::Use })?;
        let mut errors = tempfile::tempfile()?;
        ssh.args(["-T", "--", self.name.as_str(), "paneteam", "far"]).process_group(0);
        ssh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors.try_clone()?);
        let (id, writer, output) = start(ssh)?;
        let mut input = BufReader::new(TimedInput(output, Some(GREETING_TIMEOUT)));
        let cause = match read_greeting(&mut input) {
            Ok(Some(version)) if version == VERSION => {
                writer.start_heartbeat();
                self.with_links(|links| links.processes.extend(id.clone()));
                return Ok(Link { writer, reader: Reader::new(input), ssh: id });
            }
            Ok(Some(version)) => Refusal::new(
                format!("it has paneteam {}, and this is {VERSION}", text::line(&version, 40)),
                ssh::install_hint(&self.name),
            ),
            Ok(None) => {
                crate::os::poll(Duration::from_secs(1), || {
                    id.iter().all(|it| !is_alive(it)).then_some(())
                });
                let said = errors.rewind().and_then(|()| files::read_capped(errors, 64 << 10))?;
                ssh::explain(&self.name, &String::from_utf8_lossy(&said))
            }
            Err(_) => ssh::explain(&self.name, "it does not answer"),
        };
        id.filter(is_alive).inspect(|ssh| process::signal(ssh.pid, Signal::SIGKILL));
        Err(self.out_of_reach(cause))
    }

    fn out_of_reach(&self, cause: Refusal) -> Error {
        self.with_links(|links| {
            links.idle.clear();
            links.has_lost_one = true;
        });
        Error::new(cause).context(OutOfReach(self.name.clone()))
    }

    fn with_links<T>(&self, work: impl FnOnce(&mut Links) -> T) -> T {
        let mut all = LINKS.lock().unwrap_or_else(PoisonError::into_inner);
        work(all.entry(self.name.clone()).or_default())
    }
}

/// `ssh` starts on a thread of its own, since a runner's thread collects all its children.
fn start(mut ssh: Command) -> Result<(Option<ProcessId>, Writer, ChildStdout)> {
    let (on_start, started) = mpsc::channel();
    std::thread::spawn(move || match ssh.spawn() {
        Ok(mut child) => {
            let id = process::process(child.id()).map(|it| it.id);
            drop(on_start.send(Ok((id, child.stdin.take().zip(child.stdout.take())))));
            child.wait().or_log("wait for ssh");
        }
        Err(error) => drop(on_start.send(Err(error))),
    });
    let (id, pipes) = started.recv()??;
    let (input, output) = pipes.expect("both are piped");
    Ok((id, Writer::new(input), output))
}

/// Returns the far end's version, or `None` if the output ends before its greeting.
fn read_greeting(input: &mut impl BufRead) -> io::Result<Option<String>> {
    for line in input.take(MAX_NOISE_BYTES).split(b'\n') {
        if let Some(version) = String::from_utf8_lossy(&line?).strip_prefix(GREETING) {
            return Ok(Some(version.to_owned()));
        }
    }
    Ok(None)
}

fn is_alive(id: &ProcessId) -> bool {
    process::process(id.pid).is_some_and(|found| found.id == *id)
}
