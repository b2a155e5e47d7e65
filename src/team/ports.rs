//! Each member, and the spare worktree, has a block of ports that it keeps for the whole run. No
//! other member of any of the user's teams has the same.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::path::Path;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::Team;
use crate::model::{MemberName, refuse};
use crate::os::files;

/// The blocks lie below the ports that Linux and macOS give to outgoing connections.
const FIRST_PORT: u16 = 20_000;
const BLOCKS: u16 = 1000;
const BLOCK_SIZE: u16 = 10;
const FOLDER: &str = "ports";

impl Team {
    /// Returns the first port of the block, which is chosen on the first call.
    pub(super) fn port_of(&self, member: &MemberName) -> Result<u16> {
        let folder = self.store.state_dir().join(FOLDER);
        let own = folder.join(member.as_str());
        if let Some(port) = read_port(&own) {
            return Ok(port);
        }
        files::create_dir(&folder)?;
        let teams = || self.store.state_dir().parent().into_iter().flat_map(files::entries);
        let seed = xxh3_64(format!("{}/{member}", self.record().run).as_bytes());
        for port in blocks(seed).filter(|&first| !(first..first + BLOCK_SIZE).any(is_taken)) {
            // Each writes before it looks, so two that choose at once cannot both miss the other.
            files::write(&own, port.to_string().as_bytes())?;
            let mut claims = teams().flat_map(|team| files::entries(&team.join(FOLDER)));
            if !claims.any(|claim| claim != own && read_port(&claim) == Some(port)) {
                return Ok(port);
            }
        }
        files::remove_file(&own)?;
        refuse!("no block of ports is free for {member}"; "remove old teams with `paneteam rm`");
    }
}

/// Returns whether a program listens on this port of the machine.
pub(super) fn is_taken(port: u16) -> bool {
    [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()].into_iter().any(|address| {
        // macOS lets us bind loopback beside a program that listens on every address.
        TcpListener::bind((address, port)).is_err_and(|error| error.kind() == ErrorKind::AddrInUse)
            || (cfg!(target_os = "macos") && TcpStream::connect((address, port)).is_ok())
    })
}

fn read_port(file: &Path) -> Option<u16> {
    std::fs::read_to_string(file).ok()?.parse().ok()
}

/// Returns the first port of every block, starting at one that `seed` chooses.
fn blocks(seed: u64) -> impl Iterator<Item = u16> {
    let start = (seed % u64::from(BLOCKS)) as u16;
    (start..BLOCKS).chain(0..start).map(|block| FIRST_PORT + block * BLOCK_SIZE)
}

#[test]
fn every_block_is_tried_once_from_any_start() {
    for seed in [0, 999, u64::MAX] {
        let mut ports = Vec::from_iter(blocks(seed));
        ports.sort_unstable();
        assert_eq!(ports, Vec::from_iter((20_000..30_000).step_by(10)));
    }
}
