//! `journal.jsonl`: one line for each change, so that a change is there whole or not at all.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::record::check_format;
use super::{FORMAT, Store};
use crate::model::{Event, refuse};
use crate::os::files::At;

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    format: u32,
    pub at: Timestamp,
    pub events: Vec<Event>,
}

/// A place in the journal, between two lines. The default is its start.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor(pub(super) u64);

/// The open journal. Its holder has the team lock.
#[derive(Clone, Copy)]
pub(super) struct Journal<'a> {
    pub file: &'a File,
    pub path: &'a Path,
}

impl Journal<'_> {
    pub fn len(self) -> Result<u64> {
        Ok(self.file.metadata().at("read", self.path)?.len())
    }

    /// Writes a line at `end`, and returns the new end. On an error the journal is as it was.
    pub fn append(self, end: Cursor, events: Vec<Event>) -> Result<Cursor> {
        let sync = events.iter().any(Event::needs_sync);
        let mut line = serde_json::to_vec(&Entry { format: FORMAT, at: Timestamp::now(), events })?;
        line.push(b'\n');
        let written = self.file.write_all_at(&line, end.0);
        let synced = written.and_then(|()| if sync { self.file.sync_data() } else { Ok(()) });
        synced.inspect_err(|_| drop(self.file.set_len(end.0))).at("write", self.path)?;
        Ok(Cursor(end.0 + line.len() as u64))
    }

    /// Drops a last line that a crash cut short. Nobody was told that it had been written.
    pub fn truncate(self, end: Cursor) -> Result<()> {
        if self.len()? > end.0 {
            self.file.set_len(end.0).at("repair", self.path)?;
        }
        Ok(())
    }

    /// Passes each whole line after `cursor` to `each`, and moves `cursor` past it.
    pub fn read(
        self,
        cursor: &mut Cursor,
        mut each: impl FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        let mut reader = BufReader::new(self.file);
        reader.seek(SeekFrom::Start(cursor.0)).at("read", self.path)?;
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line).at("read", self.path)? > 0
            && line.ends_with(b"\n")
        {
            match serde_json::from_slice::<Entry>(&line) {
                Ok(entry) => {
                    check_format(entry.format, self.path)?;
                    each(entry)?;
                }
                Err(error) => refuse!(
                    "{} is damaged in the line at byte {}: {error}", self.path.display(), cursor.0;
                    "mend or delete that line"
                ),
            }
            cursor.0 += line.len() as u64;
            line.clear();
        }
        Ok(())
    }
}

impl Store {
    /// Reads the history after `cursor` with no lock held, so `each` may be as slow as it likes.
    pub fn history(
        &self,
        cursor: &mut Cursor,
        each: impl FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        let path = self.journal_path();
        Journal { file: &crate::os::files::open(&path)?, path: &path }.read(cursor, each)
    }

    /// Whether anything has happened since `cursor`.
    pub fn has_grown(&self, cursor: Cursor) -> bool {
        self.journal_path().metadata().is_ok_and(|journal| journal.len() != cursor.0)
    }
}
