//! A team as one tmux session.
//!
//! tmux renumbers panes and reuses their ids, so a pane is ours only if it carries the team's run
//! id in a pane option. A user's text reaches tmux only as the value of an option.

mod backend;
mod canvas;
mod clients;
mod controls;
mod greeting;
mod looks;
mod moves;
mod native;
mod open;
mod panes;
mod run;
mod session;
mod survey;
mod tiling;
mod typing;
mod version;
mod windows;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use nix::sys::signal::Signal;
use tmux_interface::KillPane;

pub use session::new_size;

use crate::display::Home;
use crate::model::refuse;
use crate::os::{self, Environment, files, process};

const SOCKET_FILE: &str = "tmux-socket.json";

const RUN_OPTION: &str = "@paneteam_run";
const MEMBER_OPTION: &str = "@paneteam_member";
const LABEL_OPTION: &str = "@paneteam_label";
const WINDOW_OPTION: &str = "@paneteam_window";
const SESSION_OPTION: &str = "@paneteam_session";

/// A tmux server, as seen by one team.
#[derive(Clone)]
pub struct Tmux {
    program: PathBuf,
    env: Environment,
    /// `None` for the server that the user's own `tmux` would reach.
    socket: Option<PathBuf>,
    /// For the files that are kept of the team.
    dir: PathBuf,
    run: String,
}

impl Tmux {
    /// `env` is what a server started from here inherits.
    pub fn find(env: Environment) -> Result<Self> {
        let Some(program) = env.find("tmux", Path::new(".")) else {
            refuse!("tmux is not installed, or is not on PATH"; "{}", version::INSTALL);
        };
        Ok(Self { program, env, socket: None, dir: PathBuf::new(), run: String::new() })
    }

    /// The server that the team was last started on.
    pub fn of_team(env: Environment, home: &Home<'_>) -> Result<Self> {
        let (dir, run) = (home.dir.to_owned(), home.run.to_owned());
        let tmux =
            Self { socket: files::peek_json(&dir.join(SOCKET_FILE)), dir, run, ..Self::find(env)? };
        tmux.restore_socket(home.in_pane);
        Ok(tmux)
    }

    /// Has the server make its socket anew if that was deleted, as cleaners of `/tmp` do.
    /// `in_pane` gives the first process of any of its panes.
    fn restore_socket(&self, in_pane: impl FnOnce() -> Option<u32>) {
        let Some(socket) = self.socket.as_ref().filter(|socket| !socket.exists()) else { return };
        let is_tmux = |pid: &u32| {
            process::arguments(*pid).first().is_some_and(|it| it.to_string_lossy().contains("tmux"))
        };
        if let Some(server) =
            in_pane().and_then(process::process).map(|it| it.parent).filter(is_tmux)
            && socket.parent().is_some_and(|dir| files::create_dir(dir).is_ok())
        {
            process::signal(server, Signal::SIGUSR1);
            os::poll(Duration::from_secs(1), || socket.exists().then_some(()));
        }
    }

    fn kill_panes(&self) -> Result<()> {
        match self.detach() {
            Err(error) if error.downcast_ref().is_some_and(run::Failed::is_silence) => {
                return Err(error);
            }
            _a_client_may_have_left => {}
        }
        let panes = self.panes()?;
        let (ours, others): (Vec<_>, Vec<_>) = panes.iter().partition(|pane| pane.member.is_some());
        let lasting = others.iter().find(|pane| pane.in_our_session);
        let commands = lasting.into_iter().flat_map(|pane| controls::uninstall(&pane.session));
        let kills = ours.iter().map(|pane| KillPane::new().target_pane(pane.id.clone()).build());
        self.ask(commands.chain(kills).chain(self.remove_key_table()).collect())?;
        if let (Some(pane), []) = (ours.first(), others.as_slice()) {
            // An emptied server exits, and turns away whoever connects meanwhile.
            os::poll(Duration::from_millis(500), || {
                process::process(pane.server).is_none().then_some(())
            });
        }
        Ok(())
    }
}
