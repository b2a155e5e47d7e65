//! A private socket for an agent to call, and the way from its threads to the runner's loop.
//!
//! The loop never waits for an agent: threads read and write, and it takes what they have read.

use std::io::{Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use anyhow::Result;
use serde_json::Value;

use crate::os::files::{self, At};
use crate::os::paths;

pub struct Feed<T> {
    items: Receiver<T>,
    post: Arc<Post<T>>,
    bell: UnixStream,
    /// The threads that listen end when it is gone.
    socket: Arc<PathBuf>,
    /// What serves a socket that is to be made again if it is removed.
    lasting: Option<Serve<T>>,
}

type Serve<T> = Arc<dyn Fn(UnixStream, &Arc<Post<T>>) + Send + Sync>;

/// A thread's end.
pub struct Post<T> {
    items: Sender<T>,
    rope: UnixStream,
}

impl<T: Send + 'static> Feed<T> {
    /// `kind` ends the name of the socket, in `dir`.
    pub fn new(dir: &Path, kind: &str) -> Result<Self> {
        let (sender, items) = channel();
        let (bell, rope) = UnixStream::pair()?;
        bell.set_nonblocking(true)?;
        rope.set_nonblocking(true)?;
        let post = Arc::new(Post { items: sender, rope });
        Ok(Self { items, post, bell, socket: Arc::new(socket_path(dir, kind)), lasting: None })
    }

    /// Passes each connection to `serve`, one after another.
    pub fn listen(
        &self,
        mut serve: impl FnMut(UnixStream, &Arc<Post<T>>) + Send + 'static,
    ) -> Result<()> {
        let listener = bind(self.socket())?;
        let (post, life) = (self.post(), Arc::downgrade(&self.socket));
        thread::spawn(move || {
            while let Ok((stream, _)) = listener.accept()
                && life.strong_count() > 0
            {
                serve(stream, &post);
            }
        });
        Ok(())
    }

    /// Like [`Self::listen`], and anew if the socket is removed, as it may be at a logout.
    pub fn keep_listening(
        &mut self,
        serve: impl Fn(UnixStream, &Arc<Post<T>>) + Send + Sync + 'static,
    ) -> Result<()> {
        self.lasting = Some(Arc::new(serve));
        self.restore()
    }

    fn restore(&self) -> Result<()> {
        let Some(serve) = self.lasting.clone() else { return Ok(()) };
        self.listen(move |stream, post| serve(stream, post))
    }

    /// The folder to watch for the socket's removal.
    pub fn folder(&self) -> PathBuf {
        self.socket.parent().unwrap_or(&self.socket).to_owned()
    }

    pub fn socket(&self) -> &Path {
        &self.socket
    }

    pub fn post(&self) -> Arc<Post<T>> {
        Arc::clone(&self.post)
    }

    pub fn drain(&self) -> Vec<T> {
        if !self.socket.exists() {
            let _tried_again_later = self.restore();
        }
        let _until_it_would_block = (&self.bell).read_to_end(&mut Vec::new());
        self.items.try_iter().collect()
    }

    pub fn doorbell(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }
}

impl<T> Post<T> {
    pub fn send(&self, item: T) {
        // A bell that is full is ringing.
        let _unheard = (self.items.send(item), (&self.rope).write(&[0]));
    }
}

impl<T> Drop for Feed<T> {
    fn drop(&mut self) {
        let socket = self.socket.to_path_buf();
        self.socket = Arc::default();
        // The listener sees that the feed is gone only when a connection wakes it.
        let _already_gone = (UnixStream::connect(&socket), std::fs::remove_file(&socket));
    }
}

/// Named by pid, since a member's name could make the path too long for a socket.
pub fn socket_path(dir: &Path, kind: &str) -> PathBuf {
    dir.join(format!("{}.{kind}", std::process::id()))
}

/// Listens in a folder that only the user can enter.
pub fn bind(socket: &Path) -> Result<UnixListener> {
    paths::create_runtime_dir(socket.parent().unwrap_or(socket))?;
    files::remove_file(socket)?;
    UnixListener::bind(socket).at("listen on", socket)
}

/// Writes each value to `output` as a line. A null closes it.
pub fn line_writer(mut output: impl Write + Send + 'static) -> Sender<Value> {
    let (sender, values) = channel::<Value>();
    thread::spawn(move || {
        let mut values = values.iter().take_while(|value| !value.is_null());
        values.try_for_each(|value| output.write_all(format!("{value}\n").as_bytes()))
    });
    sender
}
