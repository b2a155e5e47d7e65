//! Linux: a network namespace with only loopback, and processes read from `/proc`.

use std::cell::Cell;
use std::fs;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::libc;
use nix::sched::{CloneFlags, unshare};
use nix::sys::socket::{self, AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType};

use super::{Candidate, Process};

thread_local! {
    static ISOLATED: Cell<bool> = const { Cell::new(false) };
}

/// Proof that a thread, and all that it starts from now on, has no network but its own loopback.
pub(crate) struct Isolation {
    namespace: PathBuf,
}

impl Isolation {
    /// A thread moves once: a second move would cut its earlier worlds off from their models.
    pub(crate) fn enter() -> Self {
        if !ISOLATED.get() {
            if let Err(error) = unshare(CloneFlags::CLONE_NEWNET) {
                panic!(
                    "a world runs only in a network namespace of its own, and cannot make one \
                     ({error}); run scripts/test or scripts/bench, which arrange it for any user"
                );
            }
            raise_loopback().expect("bring the loopback interface up");
            ISOLATED.set(true);
        }
        Self { namespace: fs::read_link("/proc/thread-self/ns/net").expect("read /proc") }
    }
}

/// `ip link set lo up`, said in rtnetlink(7): `ip` may be missing, and the ioctl needs `unsafe`.
fn raise_loopback() -> nix::Result<()> {
    const LOOPBACK_INDEX: i32 = 1;
    const HEADER: usize = size_of::<libc::nlmsghdr>();
    let up = libc::IFF_UP.to_ne_bytes();
    let link = [[0; 4], LOOPBACK_INDEX.to_ne_bytes(), up, up].concat();
    let request = [
        &((HEADER + link.len()) as u32).to_ne_bytes()[..],
        &libc::RTM_SETLINK.to_ne_bytes(),
        &((libc::NLM_F_REQUEST | libc::NLM_F_ACK) as u16).to_ne_bytes(),
        &[0; 8],
        &link,
    ]
    .concat();

    let kernel = socket::socket(
        AddressFamily::Netlink,
        SockType::Raw,
        SockFlag::SOCK_CLOEXEC,
        SockProtocol::NetlinkRoute,
    )?;
    socket::send(kernel.as_raw_fd(), &request, MsgFlags::empty())?;
    let mut answer = [0; HEADER + size_of::<i32>()];
    socket::recv(kernel.as_raw_fd(), &mut answer, MsgFlags::empty())?;
    let [.., a, b, c, d] = answer;
    match i32::from_ne_bytes([a, b, c, d]) {
        0 => Ok(()),
        negated => Err(Errno::from_raw(-negated)),
    }
}

/// Looks only inside our namespace, so that no stranger's environment is ever read.
pub(super) fn candidates(isolation: &Isolation, mark: &str) -> Vec<Candidate> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .map(|entry| entry.path())
        .filter(|dir| fs::read_link(dir.join("ns/net")).is_ok_and(|ns| ns == isolation.namespace))
        .filter_map(|dir| candidate(&dir, mark))
        .collect()
}

fn candidate(dir: &Path, mark: &str) -> Option<Candidate> {
    let read = |file| Some(String::from_utf8_lossy(&fs::read(dir.join(file)).ok()?).into_owned());
    let pid = dir.file_name()?.to_str()?.parse().ok()?;
    let stat = read("stat")?;
    // The program's name comes first, in parentheses, and may hold any character.
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    if matches!(fields.next()?, "Z" | "X") {
        return None;
    }
    Some(Candidate {
        process: Process {
            pid,
            parent: fields.next()?.parse().ok()?,
            command: read("cmdline")?.replace('\0', " ").trim_end().into(),
        },
        marked: read("environ")?.split('\0').any(|entry| entry == mark),
    })
}
