//! The form of all that crosses a link: two lengths, a message as JSON, and a body of any bytes.
//! A frame with no message only shows that its sender is alive.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// This limits a message, and a body that is read into memory.
const MAX_BYTES: u64 = 256 << 20;
const HEARTBEAT: Duration = Duration::from_secs(4);

/// The sending end. Its clones share it, and each frame goes out whole.
#[derive(Clone)]
pub struct Writer(Arc<Mutex<Option<Box<dyn Write + Send>>>>);

impl Writer {
    pub fn new(output: impl Write + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(Some(Box::new(output)))))
    }

    pub fn send(&self, message: &impl Serialize) -> io::Result<()> {
        self.send_bytes(message, &[])
    }

    pub fn send_bytes(&self, message: &impl Serialize, body: &[u8]) -> io::Result<()> {
        let start = frame_start(&serde_json::to_vec(message)?, body.len() as u64);
        self.write(|output| output.write_all(&[&start, body].concat()))
    }

    pub fn send_file(&self, message: &impl Serialize, mut body: &File) -> io::Result<()> {
        let length = body.rewind().and_then(|()| body.metadata())?.len();
        let start = frame_start(&serde_json::to_vec(message)?, length);
        self.write(|output| {
            output.write_all(&start)?;
            whole(io::copy(&mut body.take(length), output)?, length)
        })
    }

    /// Sends an empty frame every few seconds, for as long as the writer is open.
    pub fn start_heartbeat(&self) {
        let shared = Arc::downgrade(&self.0);
        let beat =
            move || Self(shared.upgrade()?).write(|it| it.write_all(&frame_start(&[], 0))).ok();
        std::thread::spawn(move || {
            std::thread::sleep(HEARTBEAT);
            while beat().is_some() {
                std::thread::sleep(HEARTBEAT);
            }
        });
    }

    /// Closes the output for all clones.
    pub fn close(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let mut output = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let written = write(output.as_mut().ok_or(ErrorKind::BrokenPipe)?);
        // Nothing can follow half a frame.
        written.inspect_err(|_| *output = None)
    }
}

fn frame_start(message: &[u8], body_length: u64) -> Vec<u8> {
    [&(message.len() as u64).to_be_bytes(), &body_length.to_be_bytes(), message].concat()
}

fn whole(length: u64, expected: u64) -> io::Result<()> {
    if length == expected { Ok(()) } else { Err(ErrorKind::UnexpectedEof.into()) }
}

/// The receiving end. Its limit is what is left of the last message's body.
pub struct Reader<R>(io::Take<BufReader<R>>);

impl<R: Read> Reader<R> {
    pub fn new(input: BufReader<R>) -> Self {
        Self(input.take(0))
    }

    /// Skips what has not been read of the last body.
    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        loop {
            self.copy_body(&mut io::sink())?;
            let (message_length, body_length) = (self.number()?, self.number()?);
            self.0.set_limit(message_length);
            let message = self.body()?;
            self.0.set_limit(body_length);
            if !message.is_empty() {
                return Ok(serde_json::from_slice(&message)?);
            }
        }
    }

    pub fn body(&mut self) -> io::Result<Vec<u8>> {
        if self.0.limit() > MAX_BYTES {
            return Err(io::Error::new(ErrorKind::InvalidData, "a message is too long"));
        }
        let mut bytes = Vec::new();
        self.copy_body(&mut bytes).map(|()| bytes)
    }

    /// Returns a temporary file in `folder` that holds the body.
    pub fn body_as_file(&mut self, folder: &Path) -> io::Result<File> {
        let mut file = tempfile::tempfile_in(folder)?;
        self.copy_body(&mut file).and_then(|()| file.rewind()).map(|()| file)
    }

    pub fn copy_body(&mut self, to: &mut impl Write) -> io::Result<()> {
        let length = self.0.limit();
        whole(io::copy(&mut self.0, to)?, length)
    }

    pub fn input(&mut self) -> &mut R {
        self.0.get_mut().get_mut()
    }

    /// Returns the input, at the end of the last message.
    pub fn into_input(self) -> BufReader<R> {
        self.0.into_inner()
    }

    fn number(&mut self) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.0.get_mut().read_exact(&mut bytes).map(|()| u64::from_be_bytes(bytes))
    }
}

/// An input whose reads fail after this long a silence.
pub struct TimedInput<R>(pub R, pub Option<Duration>);

impl<R: Read + AsFd> Read for TimedInput<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(silence) = self.1 else { return self.0.read(buffer) };
        let timeout = PollTimeout::try_from(silence).unwrap_or(PollTimeout::MAX);
        loop {
            match poll(&mut [PollFd::new(self.0.as_fd(), PollFlags::POLLIN)], timeout) {
                Ok(0) => return Err(ErrorKind::TimedOut.into()),
                Err(Errno::EINTR) => {}
                _ => return self.0.read(buffer),
            }
        }
    }
}

/// Passes on each piece of `input` as it comes, until either side ends.
pub fn forward(mut input: impl Read, mut pass_on: impl FnMut(&[u8]) -> io::Result<()>) {
    let mut piece = vec![0; 32 << 10];
    while let Ok(length @ 1..) = input.read(&mut piece)
        && pass_on(&piece[..length]).is_ok()
    {}
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_stream_that_is_cut_anywhere_gives_only_whole_frames(
            frames in vec((".{0,9}", vec(any::<u8>(), 0..9), any::<bool>()), 0..5),
            cut in 0..300usize,
        ) {
            let (mut stream, mut whole_frames) = (Vec::new(), 0);
            for (text, body, has_heartbeat) in &frames {
                stream.extend(has_heartbeat.then(|| frame_start(&[], 0)).unwrap_or_default());
                stream.extend(frame_start(&serde_json::to_vec(text)?, body.len() as u64));
                stream.extend(body);
                whole_frames += usize::from(stream.len() <= cut);
            }
            stream.truncate(cut);
            let mut reader = Reader::new(BufReader::new(&stream[..]));
            let next = || Some((reader.receive::<String>().ok()?, reader.body().ok()?));
            let expected = frames.into_iter().take(whole_frames).map(|(text, body, _)| (text, body));
            prop_assert_eq!(Vec::from_iter(std::iter::from_fn(next)), Vec::from_iter(expected));
        }
    }

    #[test]
    fn a_huge_message_is_refused_unread() {
        let error = Reader::new(BufReader::new(io::repeat(0x7f))).receive::<String>().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidData);
    }
}
