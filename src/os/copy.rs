//! Copies a file so that the copy shares nothing with it that a write could change.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT, utimensat};

/// The standard library makes a reflink where the file system has them. The copy keeps the time of
/// the `original`, so that a build tool does not take an old product for a new one.
pub fn copy_file(from: &Path, original: &Metadata, to: &Path) -> io::Result<()> {
    fs::copy(from, to)?;
    let times = Timestamps {
        last_access: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
        last_modification: Timespec { tv_sec: original.mtime(), tv_nsec: original.mtime_nsec() },
    };
    Ok(utimensat(CWD, to, &times, AtFlags::empty())?)
}
