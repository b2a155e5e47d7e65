//! `journal.jsonl`: one line for each change, so that a change is there whole or not at all.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::format::{self, FORMAT};
use crate::model::{Event, refuse};
use crate::os::OrLog;
use crate::os::files::{self, At};

pub(super) const JOURNAL: &str = "journal.jsonl";

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    format: u32,
    pub at: Timestamp,
    pub events: Vec<Event>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) omitted: Vec<Omission>,
}

/// Records that a task's text was shortened at byte `at` in the event with this index. See
/// `long_texts`.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Omission {
    pub event: usize,
    pub text: TaskText,
    pub at: usize,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum TaskText {
    Description,
    Result,
    Failure,
}

/// A place in the journal, between two lines. The default is its start.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cursor(pub(super) u64);

pub(super) enum Line<'a> {
    Entry(Entry),
    /// The line is not JSON, as when a power cut has lost part of it.
    Damaged(&'a [u8]),
}

/// The open journal. Only the holder of the team lock writes to it.
#[derive(Clone, Copy)]
pub(super) struct Journal<'a> {
    pub file: &'a File,
    pub path: &'a Path,
}

impl Journal<'_> {
    pub fn len(self) -> Result<u64> {
        Ok(self.file.metadata().at("read", self.path)?.len())
    }

    /// Returns whether a line starts or the journal ends at `cursor`.
    pub fn is_line_start(self, cursor: Cursor) -> bool {
        let mut before = [0];
        cursor.0 == 0
            || (self.file.read_exact_at(&mut before, cursor.0 - 1).is_ok() && before == *b"\n")
    }

    /// Writes a line at `end`, and returns the new end. On an error the journal is as it was.
    pub fn append(self, end: Cursor, events: Vec<Event>, omitted: Vec<Omission>) -> Result<Cursor> {
        let needs_sync = events.iter().any(Event::needs_sync);
        // A receipt promises nothing to anyone. If it is lost, its message is sent again as a repeat.
        let is_receipt = |it: &Event| matches!(it, Event::Delivered { .. }) || !it.needs_sync();
        let sync = if events.iter().all(is_receipt) { files::sync_in_order } else { files::sync };
        let mut line =
            serde_json::to_vec(&Entry { format: FORMAT, at: Timestamp::now(), events, omitted })?;
        line.push(b'\n');
        let written = files::write_at(self.file, &line, end.0);
        let synced = written.and_then(|()| if needs_sync { sync(self.file) } else { Ok(()) });
        if synced.is_err() {
            files::set_len(self.file, end.0).or_log("remove a failed write from the journal");
        }
        synced.at("write", self.path)?;
        Ok(Cursor(end.0 + line.len() as u64))
    }

    /// Removes a last line that a crash has cut short, and returns whether there was one. That is
    /// safe, because its change was never reported as committed.
    pub fn truncate(self, end: Cursor) -> Result<bool> {
        let is_torn = self.len()? > end.0;
        if is_torn {
            files::set_len(self.file, end.0).at("repair", self.path)?;
        }
        Ok(is_torn)
    }

    /// Turns a damaged line into an empty one of the same length, so that no other line moves.
    pub fn blank(self, start: Cursor, line: &[u8]) -> Result<()> {
        files::write_at(self.file, &vec![b' '; line.len() - 1], start.0).at("repair", self.path)
    }

    /// Passes each whole line after `cursor` to `each`, with its start, and moves `cursor` past it.
    pub fn read(
        self,
        cursor: &mut Cursor,
        mut each: impl FnMut(Cursor, Line<'_>) -> Result<()>,
    ) -> Result<()> {
        let (mut reader, mut line) = (self.reader(*cursor)?, Vec::new());
        while reader.read_until(b'\n', &mut line).at("read", self.path)? > 0
            && line.ends_with(b"\n")
        {
            if !line.trim_ascii().is_empty() {
                each(*cursor, self.parse(*cursor, &line)?)?;
            }
            cursor.0 += line.len() as u64;
            line.clear();
        }
        Ok(())
    }

    /// Returns the line that begins at `start`, unless it is damaged.
    pub fn entry_at(self, start: Cursor) -> Result<Option<Entry>> {
        let mut line = Vec::new();
        self.reader(start)?.read_until(b'\n', &mut line).at("read", self.path)?;
        Ok(if let Line::Entry(entry) = self.parse(start, &line)? { Some(entry) } else { None })
    }

    fn reader(self, start: Cursor) -> Result<impl BufRead> {
        let mut reader = BufReader::with_capacity(32 << 10, self.file);
        reader.seek(SeekFrom::Start(start.0)).at("read", self.path)?;
        Ok(reader)
    }

    fn parse(self, start: Cursor, line: &[u8]) -> Result<Line<'_>> {
        match format::parse(line, self.path, |entry: &Entry| entry.format)? {
            Ok(entry) => Ok(Line::Entry(entry)),
            Err(_) if files::parse_json::<IgnoredAny>(line).is_err() => Ok(Line::Damaged(line)),
            Err(error) => refuse!(
                "cannot understand the line at byte {} of {}: {error}", start.0, self.path.display();
                "upgrade paneteam if a newer one wrote it; otherwise mend or delete that line"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::MemberName;
    use crate::model::properties::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_cut_or_a_hole_costs_only_the_lines_that_it_touches(
            texts in prop::collection::vec("[a\n\r\"\\\\é\0]{0,8}", 1..6),
            hole: prop::sample::Index,
            cut: prop::sample::Index,
        ) {
            let file = tempfile::tempfile().unwrap();
            let (journal, mut ends) = (Journal { file: &file, path: Path::new("") }, vec![0]);
            for text in &texts {
                let event = Event::Answer { member: MemberName::user(), text: text.clone(), held: false };
                ends.push(journal.append(Cursor(ends[ends.len() - 1]), vec![event], vec![]).unwrap().0);
            }
            let length = ends[texts.len()] as usize;
            let (hole, cut) = (hole.index(length) as u64, cut.index(length + 1) as u64);
            file.write_all_at(&[0], hole).and_then(|()| file.set_len(cut)).unwrap();

            let (mut cursor, mut read) = (Cursor::default(), Vec::new());
            let keep = |_, line: Line<'_>| {
                if let Line::Entry(Entry { events, .. }) = line
                    && let [Event::Answer { text, .. }] = &events[..]
                {
                    read.push(text.clone());
                }
                Ok(())
            };
            journal.read(&mut cursor, keep).unwrap();
            // A hole in place of a line's end joins it to the next.
            let is_whole = |line: &[u64]| line[1] <= cut && !(line[0].saturating_sub(1)..line[1]).contains(&hole);
            let whole = ends.windows(2).zip(texts).filter(|(line, _)| is_whole(line));
            prop_assert_eq!(read, whole.map(|(_, text)| text).collect::<Vec<_>>());
            prop_assert!(journal.is_line_start(cursor));
        }
    }
}
