//! Reading a file of JSON lines that an agent is still writing.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::os::OrLog;
use crate::os::files::if_present;

/// Returns the complete lines from `offset` on. A line that cannot be parsed gives `T::default()`.
pub fn lines<T: DeserializeOwned + Default>(
    path: &Path,
    offset: u64,
) -> impl Iterator<Item = (Vec<u8>, T)> + use<T> {
    let file =
        File::open(path).and_then(|mut file| file.seek(SeekFrom::Start(offset)).map(|_| file));
    let mut reader = if_present(file).or_log("open a transcript").flatten().map(BufReader::new);
    std::iter::from_fn(move || {
        let mut raw = Vec::new();
        reader.as_mut()?.read_until(b'\n', &mut raw).ok().filter(|_| raw.ends_with(b"\n"))?;
        let line = super::json::parse(&raw).unwrap_or_default();
        Some((raw, line))
    })
}

/// Syncs a transcript. Our receipt is synced too, so a power cut must not lose the message that it
/// confirms.
pub fn make_durable(transcript: &Path) {
    if_present(File::open(transcript).and_then(|it| crate::os::sync_in_order(&it)))
        .or_log("sync a transcript");
}
