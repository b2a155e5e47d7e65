//! The terminal: taking it and giving it back, and sleeping until there is something to do.
//!
//! No thread reads keys, so none is stolen from the tmux client that a jump starts.

use std::io::{self, Read, Stdout, Write};
use std::mem::ManuallyDrop;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGWINCH};

/// With no time at all, crossterm does not look.
const GLANCE: Duration = Duration::from_millis(2);

pub struct Console {
    rung: UnixStream,
    is_told_to_end: Arc<AtomicBool>,
    /// crossterm may hold events that it has read already.
    may_have_events: bool,
}

/// Ends a [`Console::wait`], from any thread.
#[derive(Clone)]
pub struct Bell(Arc<UnixStream>);

/// The terminal in full-screen mode, until this is dropped.
// ratatui's own drop prints, which panics on a terminal that has gone.
pub struct Screen(ManuallyDrop<Terminal<CrosstermBackend<io::BufWriter<Stdout>>>>);

impl Bell {
    pub fn ring(&self) {
        let _rung_already = (&*self.0).write(&[0]);
    }
}

impl Console {
    pub fn new() -> Result<(Self, Bell)> {
        let ((rung, bell), is_told_to_end) = (UnixStream::pair()?, Arc::default());
        rung.set_nonblocking(true)?;
        bell.set_nonblocking(true)?;
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&is_told_to_end))?;
        }
        for signal in [SIGHUP, SIGINT, SIGTERM, SIGWINCH] {
            signal_hook::low_level::pipe::register(signal, bell.try_clone()?)?;
        }
        Ok((Self { rung, is_told_to_end, may_have_events: true }, Bell(Arc::new(bell))))
    }

    /// Whether a signal says to end, or the terminal has gone.
    pub fn is_over(&self) -> bool {
        self.is_told_to_end.load(Ordering::Relaxed) || !crate::os::terminal::is_interactive()
    }

    /// The next event, or `None` if the bell or the end of `at_most` comes first.
    pub fn wait(&mut self, at_most: Duration) -> Result<Option<Event>> {
        if !self.may_have_events {
            let keyboard = io::stdin();
            let mut sources =
                [keyboard.as_fd(), self.rung.as_fd()].map(|it| PollFd::new(it, PollFlags::POLLIN));
            // Rounded up, or the last fraction of a millisecond would be spent spinning.
            let timeout = PollTimeout::try_from(at_most + Duration::from_millis(1))?;
            if poll(&mut sources, timeout) == Ok(0) {
                return Ok(None);
            }
        }
        let _not_rung = (&self.rung).read(&mut [0; 4096]);
        self.may_have_events = !self.is_over() && event::poll(GLANCE)?;
        Ok(if self.may_have_events { Some(event::read()?) } else { None })
    }
}

impl Screen {
    pub fn take() -> Result<Self> {
        let output = io::BufWriter::with_capacity(64 << 10, io::stdout());
        let screen = Self(ManuallyDrop::new(Terminal::new(CrosstermBackend::new(output))?));
        terminal::enable_raw_mode()?;
        let clear = terminal::Clear(terminal::ClearType::All);
        execute!(io::stdout(), EnterAlternateScreen, clear, EnableBracketedPaste)?;
        Ok(screen)
    }

    pub fn rows(&self) -> Result<usize> {
        Ok(self.0.size()?.height.into())
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame<'_>)) -> Result<()> {
        Ok(self.0.draw(draw).map(drop)?)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _gone =
            execute!(io::stdout(), DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
        let _gone = terminal::disable_raw_mode();
    }
}
