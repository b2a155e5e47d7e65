//! Turns git's diff into rows that are printable and fit the screen, so that drawing costs the same
//! however large the diff is. It does no I/O.

use unicode_width::UnicodeWidthChar;

use super::text;

/// This starts each further row of a line that is too long for one.
const CONTINUATION: &str = "↪";
/// A file's title makes these lines of git's header redundant.
const HIDDEN_HEADERS: [&str; 4] = ["index ", "--- ", "+++ ", "similarity index "];

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RowKind {
    File,
    Hunk,
    Added,
    Removed,
    Context,
    /// This is a line of git's about a file, or one of ours about the diff.
    Note,
    Warning,
}

#[derive(Debug, Default, PartialEq)]
pub struct DiffText {
    pub rows: Vec<(RowKind, String)>,
    /// Each file has the row of its title, and its name.
    pub files: Vec<(usize, String)>,
    pub added: usize,
    pub removed: usize,
    /// The rows and the counts cover only the start of the diff.
    pub is_cut: bool,
}

impl DiffText {
    /// Returns a text that stands in place of a diff.
    pub fn message(kind: RowKind, message: &str, columns: usize) -> Self {
        let mut text = Self::default();
        textwrap::wrap(message, columns.max(2)).iter().for_each(|it| text.push(kind, it, columns));
        text
    }

    /// Takes the output of `git diff --no-prefix`.
    pub fn parse(diff: &str, columns: usize) -> Self {
        let (mut parsed, mut is_in_header) = (Self::default(), true);
        for line in diff.split_terminator('\n') {
            if let Some(names) = line.strip_prefix("diff --git ") {
                parsed.start_file(file_name(names), columns);
                is_in_header = true;
                continue;
            }
            is_in_header &= !line.starts_with("@@");
            let kind = match line.bytes().next() {
                _ if is_in_header && HIDDEN_HEADERS.iter().any(|it| line.starts_with(it)) => {
                    continue;
                }
                _ if is_in_header => RowKind::Note,
                Some(b'@') => RowKind::Hunk,
                Some(b'+') => RowKind::Added,
                Some(b'-') => RowKind::Removed,
                Some(b'\\') => RowKind::Note,
                _ => RowKind::Context,
            };
            parsed.added += usize::from(kind == RowKind::Added);
            parsed.removed += usize::from(kind == RowKind::Removed);
            // A changed line keeps its carriage return, since that may be all that has changed.
            let line = if kind == RowKind::Context { line.trim_end_matches('\r') } else { line };
            parsed.push(kind, line, columns);
        }
        parsed
    }

    /// Puts `other` and an empty row above these rows.
    pub fn prepend(&mut self, mut other: Self) {
        other.rows.push((RowKind::Context, String::new()));
        self.files.iter_mut().for_each(|(row, _)| *row += other.rows.len());
        self.rows.splice(..0, other.rows);
    }

    /// Adds any line, in as many rows as it needs.
    pub fn push(&mut self, kind: RowKind, line: &str, columns: usize) {
        let (mut row, mut used) = (String::new(), 0);
        let line = text::literal(line).replace('\t', "    ");
        for character in line.chars() {
            let width = character.width().unwrap_or(0);
            if used + width > columns.max(4) {
                self.rows.push((kind, std::mem::replace(&mut row, CONTINUATION.to_owned())));
                used = 1;
            }
            row.push(character);
            used += width;
        }
        self.rows.push((kind, row));
    }

    fn start_file(&mut self, name: &str, columns: usize) {
        self.rows.extend((!self.files.is_empty()).then(|| (RowKind::Context, String::new())));
        self.files.push((self.rows.len(), name.to_owned()));
        self.push(RowKind::File, name, columns);
    }
}

/// Git gives the name twice. Both are kept if the file has been renamed.
fn file_name(names: &str) -> &str {
    match names.split_at_checked(names.len() / 2) {
        Some((old, new)) if new.strip_prefix(' ') == Some(old) => old,
        _ => names,
    }
}
