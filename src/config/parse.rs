//! This module parses TOML into our types. Each error names its position in the file.

use std::ops::{Deref, Range};

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use crate::model::{Refusal, limits, text};

/// Two bytes can open a table, for which the parser needs a kilobyte of memory. A file that is full
/// of the shortest tasks stays below this limit.
const MAX_OPENINGS: usize = 100_000;
const TOP_LEVEL_KEYS: [&str; 12] = [
    "max_attempts",
    "host_timeout",
    "goal",
    "layout",
    "max_spawned",
    "max_replies",
    "max_repeats",
    "token_budget",
    "cost_budget",
    "plan_limit",
    "holds",
    "snapshots",
];

/// This wraps a value with its position in the file. The schema shows only the value.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(with = "T", inline, bound = "T: JsonSchema", description = "")]
pub struct Spanned<T>(toml::Spanned<T>);

impl<T> Spanned<T> {
    pub fn new(span: Range<usize>, value: T) -> Self {
        Self(toml::Spanned::new(span, value))
    }

    /// Runs a check on the value, and adds the value's position to any refusal.
    pub fn check<U>(&self, check: impl FnOnce(&T) -> Result<U, Refusal>) -> Result<U, FileError> {
        check(self.get_ref()).map_err(|refusal| FileError { at: self.span().start, refusal })
    }
}

impl<T> Deref for Spanned<T> {
    type Target = toml::Spanned<T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// `at` is the offset of the byte that the refusal is about.
#[derive(Debug)]
pub struct FileError {
    pub at: usize,
    pub refusal: Refusal,
}

pub fn check_if_given<T, U>(
    value: Option<&Spanned<T>>,
    check: impl FnOnce(&T) -> Result<U, Refusal>,
) -> Result<Option<U>, FileError> {
    value.map(|value| value.check(check)).transpose()
}

pub fn toml<T: DeserializeOwned>(text: &str) -> Result<T, FileError> {
    check_openings(text)?;
    let read = DeTable::parse(text).and_then(|mut table| {
        // Members take much memory, and one more than the limit is enough to refuse the file.
        let members = table.get_mut().get_mut("member").map(toml::Spanned::get_mut);
        if let Some(DeValue::Array(members)) = members {
            *members = members.iter().take(limits::MEMBERS + 1).cloned().collect();
        }
        T::deserialize(toml::Deserializer::from(table))
    });
    read.map_err(|error| {
        let at = error.span().map_or(0, |span| span.start);
        let line = text.split('\n').nth(line_index(text, at)).unwrap_or_default();
        FileError { at, refusal: reword(error.message(), line) }
    })
}

/// Counts the tokens that can open a table or a list, before the parser builds any.
fn check_openings(text: &str) -> Result<(), FileError> {
    use TokenKind::{Dot, LeftCurlyBracket, LeftSquareBracket};
    let tokens = Source::new(text).lex();
    let mut openings =
        tokens.filter(|it| matches!(it.kind(), Dot | LeftCurlyBracket | LeftSquareBracket));
    let Some(extra) = openings.nth(MAX_OPENINGS) else { return Ok(()) };
    let refusal = Refusal::new(
        "a file has at most 100,000 of the characters `[`, `{` and `.` outside its strings",
        "add some of the tasks later, with `paneteam task add`",
    );
    Err(FileError { at: extra.span().start(), refusal })
}

fn line_index(text: &str, at: usize) -> usize {
    text::head(text, at).matches('\n').count()
}

impl FileError {
    /// Puts the file's name and the line number before the cause, and the line's text after it.
    pub fn explain(self, file: &str, contents: &str) -> Refusal {
        let number = line_index(contents, self.at);
        let line = text::line(contents.lines().nth(number).unwrap_or_default(), 100);
        let Refusal { cause, hint } = self.refusal;
        Refusal::new(format!("{file}:{0}: {cause}\n  {0} | {line}", number + 1), hint)
    }
}

/// Turns a message of the TOML parser into a refusal with the likely fix.
fn reword(message: &str, line: &str) -> Refusal {
    let quoted: Vec<_> = message.split('`').skip(1).step_by(2).collect();
    let says = |text| message.contains(text);
    let hint = match quoted.as_slice() {
        [key, known @ ..] if message.starts_with("unknown field") => {
            let mut refusal = Refusal::unknown("key", key, known);
            if TOP_LEVEL_KEYS.contains(key) {
                refusal.hint =
                    format!("move `{key}` to the top of the file, above every [section]");
            }
            return refusal;
        }
        [word, known @ ..] if message.starts_with("unknown variant") => {
            return Refusal::unknown("value", word, known);
        }
        [key] if message.starts_with("missing field") => {
            &format!("add a line such as {key} = \"...\"")
        }
        _ if says("map, expected a sequence") => "use double brackets: [[member]] or [[task]]",
        _ if says("expected a sequence") => "write a list of strings, such as [\"npm\", \"test\"]",
        _ if says("expected a boolean") => "write true or false, without quotes",
        _ if says("expected i64") => "write a whole number, without quotes",
        _ if says("expected u") || says("expected f64") => {
            "write a number from 0 up, without quotes"
        }
        _ if !message.starts_with("invalid type") && line.contains(['\u{a0}', '“', '‘']) => {
            "retype the line with plain spaces and straight quotes"
        }
        _ if line.contains('\r') => "save the file with LF or CRLF line ends",
        _ if line.starts_with("```") => "delete the lines of backticks",
        _ if says("expected a string") || says("quoted") => "put the value in double quotes",
        _ if says("duplicate key") => "give each key once, and each member its own [[member]] line",
        _ => "correct the TOML on this line",
    };
    Refusal::new(text::line(message, 200), hint)
}
