//! `paneteam far-command` stands at home for one command on another host: a gate, a commit, a set-up
//! command or an `exec` member's. So whoever runs those needs to know nothing of hosts.

use std::io::{IsTerminal, Write, stderr, stdin, stdout};
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitCode, ExitStatus};

use anyhow::Result;
use nix::sys::signal::{Signal, raise};

use super::link::{FarHost, OutOfReach};
use super::member::{COMMAND_VARIABLE, FarMember, Relayed};
use super::protocol::{Request, ToHome};
use super::session::Session;
use crate::os::{Environment, command};

/// The stand-in ends by this signal if its link is lost, and for no other reason.
const CUT_OFF: Signal = Signal::SIGUSR1;

/// Returns whether a command on another host has no outcome, since its link was lost.
pub fn was_cut_off(exit: ExitStatus) -> bool {
    exit.signal() == Some(CUT_OFF as i32)
}

pub fn relay_command() -> Result<ExitCode> {
    let signal = match run() {
        Ok(exit) => match exit.code() {
            Some(code) => return Ok(ExitCode::from(code as u8)),
            None => {
                exit.signal().and_then(|it| Signal::try_from(it).ok()).unwrap_or(Signal::SIGKILL)
            }
        },
        Err(error) => {
            let _nobody_listens = writeln!(stderr(), "paneteam: {error:#}");
            if error.is::<OutOfReach>() {
                raise(CUT_OFF)?;
            }
            // This is how a shell says that a command could not start.
            return Ok(ExitCode::from(127));
        }
    };
    if [Signal::SIGKILL, Signal::SIGTERM, Signal::SIGHUP].contains(&signal) {
        raise(signal)?;
    }
    Ok(ExitCode::from(128 + signal as u8))
}

fn run() -> Result<ExitStatus> {
    let Relayed { host, runtime_dir, place, identity, command } =
        serde_json::from_str(&std::env::var(COMMAND_VARIABLE)?)?;
    let host =
        FarHost { name: host, env: Environment::current(), runtime_dir, is_for_runner: false };
    let member = FarMember { host, place, identity };
    let mut input = command::file_with(&[])?;
    if !stdin().is_terminal() {
        std::io::copy(&mut stdin(), &mut input)?;
    }
    let mut link = member.host.take_link()?;
    let request = Request::Run(member.place.clone(), command);
    member.host.exchange::<()>(&mut link, &request, Some(&input))?;
    let session = Session::start(link, &member, || {});
    for (message, body) in &session.messages {
        let _nobody_listens = match message {
            ToHome::Output => stdout().write_all(&body).and_then(|()| stdout().flush()),
            ToHome::ErrorOutput => stderr().write_all(&body),
            ToHome::Ended(end) => {
                return end.map(ExitStatus::from_raw).map_err(|it| member.host.quoted(&it));
            }
            _ => Ok(()),
        };
    }
    Err(member.host.lost())
}
