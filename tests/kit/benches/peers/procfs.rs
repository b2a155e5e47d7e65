//! What a process costs while it does nothing, from `/proc`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// How often each thread of a process has gone to sleep, and so has been woken.
#[derive(PartialEq)]
pub struct WakeUps(HashMap<PathBuf, u64>);

impl WakeUps {
    pub fn of(pid: i32) -> Self {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).expect("a live process").flatten();
        let counts = threads.map(|thread| thread.path().join("status")).filter_map(|status| {
            field(&status, "voluntary_ctxt_switches:").map(|count| (status, count))
        });
        Self(counts.collect())
    }

    /// A thread that has ended since `earlier` takes its count with it.
    pub fn since(&self, earlier: &Self) -> u64 {
        self.0.iter().map(|(thread, count)| count - earlier.0.get(thread).unwrap_or(&0)).sum()
    }
}

/// Whether every thread of the process is waiting for something other than the processor or a disk.
pub fn is_asleep(pid: i32) -> bool {
    let mut threads = fs::read_dir(format!("/proc/{pid}/task")).expect("a live process").flatten();
    threads.all(|thread| {
        fs::read_to_string(thread.path().join("status"))
            .is_ok_and(|text| text.contains("State:\tS"))
    })
}

/// The processor time that the process has used, with that of the children that it has waited for.
pub fn cpu_seconds(pid: i32) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).expect("a live process");
    let (_, after_name) = stat.rsplit_once(')').expect("a name in brackets");
    let times = after_name.split_whitespace().skip(11).take(4);
    times.map(|hundredths| hundredths.parse::<f64>().expect("a number") / 100.0).sum()
}

/// The proportional set size: the process's memory, with each shared page split among its users.
pub fn pss_megabytes(pid: i32) -> f64 {
    let kibibytes = field(Path::new(&format!("/proc/{pid}/smaps_rollup")), "Pss:");
    kibibytes.expect("a live process") as f64 * 1024.0 / 1e6
}

fn field(file: &Path, name: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok())
}
