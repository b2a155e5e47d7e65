//! The way to a host: a relay of TCP connections that a test can cut, silence or slow down.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::channel;
use std::thread;
use std::time::{Duration, Instant};

use crate::wait::Watched;

#[derive(Clone)]
pub struct Network {
    port: u16,
    state: Arc<Watched<State>>,
}

#[derive(Default)]
struct State {
    streams: Vec<TcpStream>,
    is_down: bool,
    /// The connections with a lower number pass nothing on, not even their end.
    silenced: usize,
    connections: usize,
    bytes: usize,
    delay: Duration,
}

impl Network {
    pub(super) fn to(host_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("listen on loopback");
        let network =
            Self { port: listener.local_addr().expect("a port").port(), state: Arc::default() };
        let shared = network.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let _host_is_off = shared.connect(client, host_port);
            }
        });
        network
    }

    pub(super) fn port(&self) -> u16 {
        self.port
    }

    /// Closes every connection, and returns whether there was one.
    pub fn cut(&self) -> bool {
        let streams = std::mem::take(&mut self.state.lock().streams);
        streams.iter().filter(|stream| stream.shutdown(Shutdown::Both).is_ok()).count() > 0
    }

    /// Makes the connections that are open drop all they carry, so that neither end is told.
    pub fn silence(&self) {
        self.state.change(|state| state.silenced = state.connections);
    }

    /// While it is down, each new connection is closed at once.
    pub fn set_down(&self, is_down: bool) {
        self.state.lock().is_down = is_down;
    }

    pub fn set_round_trip(&self, time: Duration) {
        self.state.lock().delay = time / 2;
    }

    /// How many connections have been made so far.
    pub fn connections(&self) -> usize {
        self.state.lock().connections
    }

    /// How many bytes have crossed so far, in both directions.
    pub fn bytes(&self) -> usize {
        self.state.lock().bytes
    }

    fn connect(&self, client: TcpStream, host_port: u16) -> std::io::Result<()> {
        let mut state = self.state.lock();
        if state.is_down {
            return Ok(());
        }
        let host = TcpStream::connect(("127.0.0.1", host_port))?;
        for (from, to) in [(&client, &host), (&host, &client)] {
            to.set_nodelay(true)?;
            self.carry(state.connections, from.try_clone()?, to.try_clone()?);
        }
        state.connections += 1;
        state.streams.extend([client, host]);
        Ok(())
    }

    fn carry(&self, number: usize, mut from: TcpStream, mut to: TcpStream) {
        let (reading, writing) = (Arc::clone(&self.state), Arc::clone(&self.state));
        let (sender, pieces) = channel();
        thread::spawn(move || {
            let mut piece = vec![0; 64 << 10];
            while let Ok(length @ 1..) = from.read(&mut piece) {
                let mut state = reading.lock();
                state.bytes += length;
                if number >= state.silenced {
                    let _has_closed =
                        sender.send((Instant::now() + state.delay, piece[..length].to_vec()));
                }
            }
        });
        thread::spawn(move || {
            let _has_closed = pieces.iter().try_for_each(|(due, piece): (Instant, Vec<u8>)| {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                to.write_all(&piece)
            });
            if number >= writing.lock().silenced {
                let _has_closed = to.shutdown(Shutdown::Both);
            }
        });
    }
}
