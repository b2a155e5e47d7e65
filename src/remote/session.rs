//! Home's end of a link on which a program runs. Dropping it ends that program.

use std::sync::mpsc::{Receiver, sync_channel};

use super::frames::Writer;
use super::link::Link;
use super::member::FarMember;
use super::member_commands::MemberCommands;
use super::protocol::ToHome;

/// With this many messages unread, the host has to wait.
const MAX_UNREAD: usize = 64;

pub struct Session {
    pub writer: Writer,
    /// Each message comes with its body. The channel closes with the link.
    pub messages: Receiver<(ToHome, Vec<u8>)>,
}

impl Session {
    /// `wake` is called from another thread after each message, and at the link's end.
    pub fn start(link: Link, member: &FarMember, wake: impl Fn() + Send + 'static) -> Self {
        let Link { writer, mut reader, .. } = link;
        reader.input().1 = None;
        let (sender, messages) = sync_channel(MAX_UNREAD);
        let mut commands = MemberCommands::new(member.clone(), writer.clone());
        std::thread::spawn(move || {
            while let Ok(message) = reader.receive()
                && let Ok(body) = reader.body()
            {
                match message {
                    ToHome::Command(number, step) => commands.take_step(number, step, body),
                    message => match sender.send((message, body)) {
                        Ok(()) => wake(),
                        Err(_) => break,
                    },
                }
            }
            drop(sender);
            wake();
        });
        Self { writer, messages }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.writer.close();
    }
}
