//! What every program of a far member needs: a way to call paneteam at home, and an end to all of
//! its processes when its link closes.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{BufReader, Read};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use anyhow::Result;

use crate::os::files::{self, At};
use crate::os::{Environment, OrLog, applications, paths, process};
use crate::remote::frames::{Reader, Writer};
use crate::remote::protocol::{CommandStep, ToFar, ToHome};

/// This marks the processes of one program, even after they have left its tree.
const PROGRAM_VARIABLE: &str = "PANETEAM_PROGRAM";
/// A socket that leads home has this extension.
pub const HOME_SOCKET: &str = "home";

/// The commands that wait for home, by their numbers.
type Callers = Arc<Mutex<HashMap<u32, Writer>>>;

/// Dropping this ends the program's processes.
pub struct FarProgram {
    socket: PathBuf,
    mark: OsString,
    callers: Callers,
}

impl FarProgram {
    /// Adds to `env` what the program needs.
    pub fn prepare(run: &str, env: &mut Environment, home: &Writer) -> Result<Self> {
        process::adopt_orphans()?;
        let socket = runtime_dir(run)?.join(format!("{}.{HOME_SOCKET}", std::process::id()));
        files::remove_file(&socket)?;
        let listener = UnixListener::bind(&socket).at("listen on", &socket)?;
        let (id, callers) = (uuid::Uuid::new_v4().simple().to_string(), Callers::default());
        env.set(paths::STATE_VARIABLE, &socket);
        env.set(PROGRAM_VARIABLE, &id);
        let (home, shared) = (home.clone(), Arc::clone(&callers));
        thread::spawn(move || {
            for (number, stream) in (0..).zip(listener.incoming().flatten()) {
                let (home, callers) = (home.clone(), Arc::clone(&shared));
                thread::spawn(move || {
                    pass_home(number, stream, &home, &callers).or_log("call home")
                });
            }
        });
        Ok(Self { socket, mark: format!("{PROGRAM_VARIABLE}={id}").into(), callers })
    }

    /// Reads home's messages on a thread. `take` gets those that are for the program itself, and
    /// `None` when the link has closed.
    pub fn listen(
        &self,
        mut reader: Reader<impl Read + Send + 'static>,
        take: impl Fn(Option<ToFar>) + Send + 'static,
    ) {
        let callers = Arc::clone(&self.callers);
        thread::spawn(move || {
            while let Ok(message) = reader.receive()
                && let Ok(body) = reader.body()
            {
                match message {
                    ToFar::Command(number, step) => {
                        let caller = lock(&callers).get(&number).cloned();
                        let _caller_has_gone = caller.map(|it| it.send_bytes(&step, &body));
                    }
                    message => take(Some(message)),
                }
            }
            take(None);
        });
    }

    pub fn end_processes(&self) {
        let me = std::process::id();
        let is_marked = |pid| applications::is_marked(pid, |all| all.contains(&self.mark));
        process::end_trees(process::GRACE, |found| found.parent == me || is_marked(found.id.pid));
    }
}

impl Drop for FarProgram {
    fn drop(&mut self) {
        self.end_processes();
        files::remove_file(&self.socket).or_log("remove a socket");
    }
}

/// Returns the run's private folder for sockets on this host.
pub fn runtime_dir(run: &str) -> Result<PathBuf> {
    let folder = paths::runtime_dir(&Environment::current(), run);
    paths::create_runtime_dir(&folder).map(|()| folder)
}

fn pass_home(number: u32, stream: UnixStream, home: &Writer, callers: &Callers) -> Result<()> {
    lock(callers).insert(number, Writer::new(stream.try_clone()?));
    let mut reader = Reader::new(BufReader::new(stream));
    while let Ok(step) = reader.receive() {
        home.send_bytes(&ToHome::Command(number, step), &reader.body().unwrap_or_default())?;
    }
    lock(callers).remove(&number);
    Ok(home.send(&ToHome::Command(number, CommandStep::End(0)))?)
}

fn lock(callers: &Callers) -> std::sync::MutexGuard<'_, HashMap<u32, Writer>> {
    callers.lock().unwrap_or_else(PoisonError::into_inner)
}
