//! What a hook or the MCP server tells the runner: one line of JSON on the runner's socket.
//!
//! A hook has written its line before Claude Code goes on, so the lines arrive in the order of
//! the events, and ahead of any file that Claude Code writes afterwards.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agent::feed;
use crate::model::{MessageId, limits};

const PATIENCE: Duration = Duration::from_secs(2);
/// An answer at the limit, with every byte escaped.
const LONGEST_LINE: u64 = 7 * limits::TEXT as u64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "signal")]
pub enum Signal {
    Started {
        conversation: String,
        transcript: PathBuf,
        pid: Option<u32>,
        socket: Option<PathBuf>,
    },
    /// Claude Code has asked for our tools.
    Listed,
    Prompted {
        at: Timestamp,
        by_person: bool,
        mode: Option<String>,
        mail: Vec<MessageId>,
    },
    Mode {
        mode: Option<String>,
    },
    /// A permission dialog or a question is open. This connection waits for `true` or `false`.
    Asks {
        tool: String,
        input: serde_json::Value,
    },
    /// A tool call has run, so any dialog about it is over.
    Ran {
        tool: String,
        input: serde_json::Value,
    },
    Stopped {
        answer: String,
    },
    /// The API gave an error in place of an answer.
    Failed {
        error: String,
    },
    /// This connection stays open, and will pass on a batch of mail.
    Listening,
}

impl Signal {
    pub fn send(&self, socket: &Path) -> io::Result<UnixStream> {
        let mut stream = UnixStream::connect(socket)?;
        stream.write_all(&[serde_json::to_vec(self)?, b"\n".to_vec()].concat())?;
        Ok(stream)
    }
}

pub fn report_tools(runner: &Path) {
    let _about_to_be_replaced = Signal::Listed.send(runner);
}

/// The runner's end.
pub struct Receiver {
    listener: UnixListener,
    path: PathBuf,
}

impl Receiver {
    pub fn bind(dir: &Path) -> Result<Self> {
        let path = feed::socket_path(dir, "sock");
        Ok(Self { listener: listen(&path)?, path })
    }

    /// Listens anew if the socket has been removed, as the runtime folder may be at a logout.
    pub fn keep_bound(&mut self) {
        if !self.path.exists()
            && let Ok(listener) = listen(&self.path)
        {
            self.listener = listener;
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Every signal that is waiting, with its connection. Other lines are dropped: they are the
    /// model's own `SendMessage` calls, which the hook has already posted as mail.
    pub fn drain(&self) -> Vec<(Signal, UnixStream)> {
        let read = |stream: UnixStream| {
            stream.set_nonblocking(false).ok()?;
            // macOS refuses these once the other end has closed, when they are not needed.
            let _ =
                (stream.set_read_timeout(Some(PATIENCE)), stream.set_write_timeout(Some(PATIENCE)));
            let mut line = Vec::new();
            BufReader::new((&stream).take(LONGEST_LINE)).read_until(b'\n', &mut line).ok()?;
            Some((serde_json::from_slice(&line).ok()?, stream))
        };
        self.listener.incoming().map_while(Result::ok).filter_map(read).collect()
    }

    pub fn doorbell(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }
}

fn listen(path: &Path) -> Result<UnixListener> {
    let listener = feed::bind(path)?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

impl Drop for Receiver {
    fn drop(&mut self) {
        let _already_gone = std::fs::remove_file(&self.path);
    }
}
