//! Another machine in a world: the real `sshd`, with a disk, processes and a name of its own.
//!
//! Its disk is mounted over the world's root, so it has the same paths as home and none of its files.
//! It shares the world's loopback, on which it finds the mock model.

mod network;

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

pub use network::Network;

use crate::claude::quoted;
use crate::world::find_program;
use crate::{Run, World, until_true};

/// `$1` is the host's disk, `$2` the world's root and `$3` the host's name.
const BOOT: &str = r#"set -e
mount --bind "$1" "$2"
cd "$2"
mount --bind etc/passwd /etc/passwd
mount --bind etc/group /etc/group
mount -t tmpfs -o mode=755 none /run
mkdir /run/sshd
mount -t devpts -o newinstance,ptmxmode=666 none /dev/pts
hostname "$3"
! test -e etc/at-boot || . etc/at-boot
/usr/sbin/sshd -D -E "$2/etc/log" -f "$2/etc/sshd_config" &
while :; do sleep 9998 & wait; done"#;

pub struct Host<'a> {
    world: &'a World,
    name: String,
    port: u16,
    machine: Option<Child>,
    /// All connections to the host go through this.
    pub network: Network,
}

impl World {
    /// Starts a host that `ssh NAME` logs in to with `shell`. It has a copy of the programs and the
    /// agents' settings that the world has now.
    #[track_caller]
    pub fn host(&self, name: &str, shell: &str) -> Host<'_> {
        let port =
            TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr()).expect("a port").port();
        let mut host = Host {
            world: self,
            name: name.into(),
            port,
            machine: None,
            network: Network::to(port),
        };
        host.install(shell);
        host.make_known();
        host.boot();
        host
    }
}

impl Host<'_> {
    /// The host's root, as the test sees it.
    pub fn disk(&self) -> PathBuf {
        self.world.root().join("hosts").join(&self.name)
    }

    pub fn home(&self) -> PathBuf {
        self.disk().join("home")
    }

    /// Runs a shell script there, over `ssh`.
    #[track_caller]
    pub fn shell(&self, script: &str) -> Run {
        Run::with_input(self.world.command("ssh").args([&self.name, "sh"]), script.as_bytes())
    }

    /// Kills all its processes, and starts it again on the same disk.
    pub fn reboot(&mut self) {
        self.switch_off();
        self.boot();
    }

    /// Adds a setting that overrides the usual ones, from the next boot.
    pub fn configure(&self, line: &str) {
        let path = self.disk().join("etc/sshd_config");
        self.world
            .write(&path, format!("{line}\n{}", fs::read_to_string(&path).expect("its settings")));
    }

    /// Reboots it with a disk that has no room at this folder of its home.
    pub fn mount_full_disk(&mut self, folder: &str) {
        let mount =
            format!("mkdir -p home/{folder}; mount -t tmpfs -o nr_inodes=1 none home/{folder}");
        self.world.write(self.disk().join("etc/at-boot"), mount);
        self.reboot();
    }

    /// Gives it a new host key, from the next boot.
    pub fn change_key(&self) {
        self.new_key(&self.disk().join("etc/key"));
    }

    fn new_key(&self, path: &Path) {
        let _is_new = fs::remove_file(path);
        Run::of(
            self.world
                .command("ssh-keygen")
                .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                .arg(path),
        )
        .ok();
    }

    fn install(&self, shell: &str) {
        let (world, disk) = (self.world, self.disk());
        let copy = "mkdir -p \"$1/etc\" && mkdir -m 700 \"$1/run\" \"$1/tmp\" && cd .. && cp -a home bin $(ls -d lib) \"$1\" \
            && rm -rf \"$1/home/.ssh\" \"$1/home/.gitconfig\" \"$1/bin/ssh\"";
        Run::of(world.command("sh").args(["-c", copy, "sh"]).arg(&disk)).ok();
        let (user, group) = (nix::unistd::getuid(), nix::unistd::getgid());
        let (root, shell) =
            (world.root().display().to_string(), find_program(shell).display().to_string());
        world.write(
            disk.join("etc/passwd"),
            format!("tester:*:{user}:{group}::{root}/home:{shell}\nsshd:*:65533:65533::/run/sshd:/bin/false\n"),
        );
        world.write(disk.join("etc/group"), format!("tester:x:{group}:\n"));
        let settings = [
            format!("ListenAddress 127.0.0.1:{}", self.port),
            format!("HostKey {root}/etc/key"),
            format!("AuthorizedKeysFile {root}/etc/authorized_keys"),
            format!(
                "SetEnv PATH={root}/bin:/usr/bin:/bin TMPDIR={root}/tmp XDG_RUNTIME_DIR={root}/run LANG=C.UTF-8"
            ),
            "PidFile none\nStrictModes no\nKexAlgorithms curve25519-sha256\nMaxStartups 100\n"
                .to_owned(),
        ];
        world.write(disk.join("etc/sshd_config"), settings.join("\n"));
        self.change_key();
    }

    /// `ssh` finds the user's folder by the password file, so a script points it at the world's.
    fn make_known(&self) {
        let (world, own) = (self.world, self.world.home().join(".ssh"));
        let read = |path: PathBuf| fs::read_to_string(path).unwrap_or_default();
        if !own.exists() {
            let folder = own.display();
            world.write(
                own.join("config"),
                format!("User tester\nIdentityFile {folder}/key\nIdentitiesOnly yes\nUserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile /dev/null\n"),
            );
            self.new_key(&own.join("key"));
            world.script(
                "ssh",
                format!(
                    "exec {} -F {} \"$@\"",
                    quoted(&find_program("ssh")),
                    quoted(&own.join("config"))
                ),
            );
        }
        world.write(self.disk().join("etc/authorized_keys"), read(own.join("key.pub")));
        let (name, port) = (&self.name, self.network.port());
        let entry = format!("Host {name}\nHostName 127.0.0.1\nPort {port}\nHostKeyAlias {name}\n");
        world.write(own.join("config"), read(own.join("config")) + &entry);
        let key = format!("{name} {}", read(self.disk().join("etc/key.pub")));
        world.write(own.join("known_hosts"), read(own.join("known_hosts")) + &key);
    }

    fn boot(&mut self) {
        let mut unshare = self.world.command("unshare");
        unshare.args([
            "--mount",
            "--uts",
            "--ipc",
            "--pid",
            "--fork",
            "--kill-child",
            "--mount-proc",
        ]);
        unshare
            .args(["sh", "-c", BOOT, "boot"])
            .arg(self.disk())
            .arg(self.world.root())
            .arg(&self.name);
        self.machine = Some(unshare.stdout(Stdio::null()).spawn().expect("run unshare"));
        until_true("sshd to listen", || self.is_listening());
    }

    fn switch_off(&mut self) {
        let Some(mut machine) = self.machine.take() else { return };
        machine.kill().and_then(|()| machine.wait()).expect("end the host");
        until_true("sshd to be gone", || !self.is_listening());
    }

    fn is_listening(&self) -> bool {
        TcpStream::connect(("127.0.0.1", self.port)).is_ok()
    }
}

impl Drop for Host<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = fs::read_to_string(self.disk().join("etc/log")).unwrap_or_default();
            let end = Vec::from_iter(log.lines().rev().take(5));
            eprintln!("the last lines of {}'s sshd, newest first:\n{}", self.name, end.join("\n"));
        } else {
            self.switch_off();
        }
    }
}
