//! Keeps a checkout's ledger in a file, which all of the team's runners share.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::snapshots::Ledger;
use crate::os::files::{self, At};
use crate::os::lock;

pub struct LedgerFile {
    path: PathBuf,
    /// What the file held when it was last read.
    bytes: Vec<u8>,
    pub ledger: Ledger,
}

impl LedgerFile {
    /// Reads the ledger of the checkout at `top`, with no lock. A missing or damaged one is empty.
    pub fn read(state_dir: &Path, top: &Path) -> Self {
        let hash = xxhash_rust::xxh3::xxh3_64(top.as_os_str().as_encoded_bytes());
        let path = state_dir.join(format!("snapshots-{hash:016x}.json"));
        let mut file = Self { path, bytes: Vec::new(), ledger: Ledger::default() };
        file.refresh();
        file
    }

    /// Runs `work` on the latest ledger under its lock, and stores any change even if `work` fails.
    pub fn update(&mut self, work: impl FnOnce(&mut Ledger) -> Result<()>) -> Result<()> {
        let _lock =
            lock::acquire(&self.path.with_extension("lock"), "the snapshots", lock::TIMEOUT)?;
        self.refresh();
        let outcome = work(&mut self.ledger);
        let (bytes, draft) = (serde_json::to_vec(&self.ledger)?, self.path.with_extension("tmp"));
        if bytes != self.bytes {
            files::write(&draft, &bytes)?;
            files::swap_in(&draft, &self.path).at("write", &self.path)?;
        }
        outcome
    }

    fn refresh(&mut self) {
        let bytes = std::fs::read(&self.path).unwrap_or_default();
        if bytes != self.bytes {
            (self.ledger, self.bytes) = (files::parse_json(&bytes).unwrap_or_default(), bytes);
        }
    }
}
