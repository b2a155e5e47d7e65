//! Runs a member's long-lived program on its host, with the agent's own adapter.
//!
//! That takes two `ssh` sessions, since one with a terminal can carry nothing else. `paneteam far-pane`
//! has the terminal and does the work. The other session's `paneteam far` joins it to home.

use std::io::{BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::sys::signal::Signal;

use super::folders::Folders;
use super::follower::Follower;
use super::home::Home;
use super::program::{FarProgram, runtime_dir};
use super::worktree::AGENT_FILES;
use crate::agent::{self, Confinement, Setup};
use crate::os::files::{self, At};
use crate::os::sleep::Sleeper;
use crate::os::terminal::Terminal;
use crate::os::{self, Environment, as_refusal, checkout, paths};
use crate::remote::frames::{Reader, Writer, forward};
use crate::remote::protocol::{Answer, Place, ProgramStart, ToHome};
use crate::store::Watch;

/// The pane's session has this long to log in.
const PANE_TIMEOUT: Duration = Duration::from_secs(30);

fn socket_path(run: &str, number: u32) -> Result<PathBuf> {
    Ok(runtime_dir(run)?.join(format!("{number}.pane")))
}

/// Waits for the pane's session, and then copies between it and home until either ends.
pub fn relay(
    place: Place,
    start: &ProgramStart,
    reader: Reader<impl Read + Send + 'static>,
    home: &Writer,
    mut output: impl Write,
) -> Result<()> {
    let listen = || -> Result<_> {
        let path = socket_path(&place.run, std::process::id())?;
        files::remove_file(&path)?;
        let listener = UnixListener::bind(&path).at("listen on", &path)?;
        Ok((listener.set_nonblocking(true).map(|()| listener)?, path))
    };
    let (listener, path) = match listen() {
        Ok(listening) => listening,
        Err(error) => return Ok(home.send(&Answer::<u32>::Err(as_refusal(&error)))?),
    };
    home.send(&Answer::Ok(std::process::id()))?;
    let accepted = os::poll(PANE_TIMEOUT, || listener.accept().ok());
    files::remove_file(&path)?;
    let (pane, _) = accepted.context("the pane's session has not come")?;
    pane.set_nonblocking(false)?;
    Writer::new(pane.try_clone()?).send(&(place, start))?;
    let mut to_pane = pane.try_clone()?;
    std::thread::spawn(move || {
        forward(reader.into_input(), |piece| to_pane.write_all(piece));
        to_pane.shutdown(std::net::Shutdown::Both)
    });
    forward(pane, |piece| output.write_all(piece));
    Ok(())
}

pub fn run_in_pane(run: &str, number: u32) -> Result<()> {
    let (sleeper, path) = (Sleeper::new()?, socket_path(run, number)?);
    let stream = UnixStream::connect(&path).at("connect to", &path)?;
    let (writer, mut reader) =
        (Writer::new(stream.try_clone()?), Reader::new(BufReader::new(stream)));
    let (place, start) = reader.receive()?;
    let end = Folders::of(place).and_then(|it| run_program(&it, start, reader, &writer, sleeper));
    // A full disk is no fault of the program's. With no outcome, home starts it again.
    if end.as_ref().is_err_and(files::is_full) {
        return end.map(drop);
    }
    let end = end.map(ExitStatus::into_raw).map_err(|it| as_refusal(&it));
    let _link_has_ended = writer.send(&ToHome::Ended(end));
    Ok(())
}

fn run_program(
    folders: &Folders,
    start: ProgramStart,
    reader: Reader<UnixStream>,
    writer: &Writer,
    mut sleeper: Sleeper,
) -> Result<ExitStatus> {
    let mut env = folders.environment(&start.variables);
    let program = FarProgram::prepare(&folders.place.run, &mut env, writer)?;
    let ((sender, messages), is_lost) = (channel(), Arc::new(AtomicBool::new(false)));
    let (wake, flag) = (sleeper.waker(), Arc::clone(&is_lost));
    program.listen(reader, move |message| {
        match message {
            Some(message) => drop(sender.send(message)),
            None => flag.store(true, Ordering::SeqCst),
        }
        wake();
    });
    let home = Home { folders, writer: writer.clone(), messages, orders: Default::default() };
    let mut terminal = Terminal::take();
    let mut follower = launch(folders, start, env, &mut terminal)?;
    let mut watch = Watch::at(folders.beside_worktree(AGENT_FILES).join("probe"), sleeper.waker());
    let exit = loop {
        if let Some(exit) = terminal.reap() {
            break exit;
        }
        drop(watch.changed());
        follower.step(&home);
        let is_new = !watch.set(&follower.adapter.watched()).is_empty();
        let longest = Instant::now() + if is_new { Duration::ZERO } else { watch.max_sleep() };
        let until = follower.deadline().into_iter().fold(longest, Instant::min);
        if is_lost.load(Ordering::SeqCst)
            || sleeper.sleep(until, follower.adapter.readable_fd()).is_break()
        {
            break ExitStatus::from_raw(Signal::SIGHUP as i32);
        }
    };
    program.end_processes();
    follower.step(&home);
    Ok(exit)
}

fn launch(
    folders: &Folders,
    start: ProgramStart,
    mut env: Environment,
    terminal: &mut Terminal,
) -> Result<Follower> {
    let (mut spec, member_dir) =
        (folders.localize_spec(&start.spec), folders.beside_worktree(AGENT_FILES));
    files::create_dir(&member_dir.join("probe"))?;
    if let Some(servers) = &start.mcp_config {
        let path = spec.mcp_config.insert(member_dir.join("mcp_config.json"));
        files::write(path, servers.as_bytes())?;
    }
    env.set("PWD", &spec.folder);
    agent::check(&spec, &env)?;
    let common = folders.repository()?.dir().join(".git");
    let confinement = Confinement {
        must_check_edits: start.must_check_edits,
        commit_folders: checkout::commit_folders(
            &common,
            &folders.worktree(),
            &folders.place.branch,
        ),
        users_git_files: Vec::new(),
    };
    let setup = Setup {
        team: &start.team,
        run: &folders.place.run,
        spec: &spec,
        leads: start.leads,
        env: &env,
        paneteam: &paths::executable()?,
        member_dir,
        runtime_dir: &runtime_dir(&folders.place.run)?,
        confinement,
        conversation: start.conversation,
        fork: None,
        spent: start.spent,
        has_cost_budget: start.has_cost_budget,
        version: None,
    };
    let (mut command, adapter) = agent::start(&setup, start.goal.as_ref())?;
    terminal.spawn(&mut command)?;
    Ok(Follower::new(adapter, start.goal.map(|goal| goal.id)))
}
