//! Reading TOML into our types. Whatever is wrong is blamed on its place in the file.

use std::ops::{Deref, Range};

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use crate::model::{Refusal, closest, limits, text};

/// Two bytes can open a table, for which the parser takes a kilobyte. A file that is full of the
/// shortest tasks stays below this.
const MOST_OPENINGS: usize = 100_000;

/// A value with its place in the file. In the schema it is the value alone.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(with = "T", inline, bound = "T: JsonSchema", description = "")]
pub struct Spanned<T>(toml::Spanned<T>);

impl<T> Spanned<T> {
    pub fn new(span: Range<usize>, value: T) -> Self {
        Self(toml::Spanned::new(span, value))
    }

    /// Runs a check on the value, and blames its place in the file for a refusal.
    pub fn check<U>(&self, check: impl FnOnce(&T) -> Result<U, Refusal>) -> Result<U, Mistake> {
        check(self.get_ref()).map_err(|refusal| Mistake { at: self.span().start, refusal })
    }
}

impl<T> Deref for Spanned<T> {
    type Target = toml::Spanned<T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// A refusal, and the byte of the file that it is about.
#[derive(Debug)]
pub struct Mistake {
    pub at: usize,
    pub refusal: Refusal,
}

/// Checks a value if there is one.
pub fn check_if_given<T, U>(
    value: Option<&Spanned<T>>,
    check: impl FnOnce(&T) -> Result<U, Refusal>,
) -> Result<Option<U>, Mistake> {
    value.map(|value| value.check(check)).transpose()
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Mistake> {
    check_openings(text)?;
    let read = DeTable::parse(text).and_then(|mut table| {
        // One too many is enough to refuse. A member takes far more memory than its line has bytes.
        let members = table.get_mut().get_mut("member").map(toml::Spanned::get_mut);
        if let Some(DeValue::Array(members)) = members {
            *members = members.iter().take(limits::MEMBERS + 1).cloned().collect();
        }
        T::deserialize(toml::Deserializer::from(table))
    });
    read.map_err(|error| {
        let at = error.span().map_or(0, |span| span.start);
        let line = text.split('\n').nth(line_of(text, at)).unwrap_or_default();
        Mistake { at, refusal: reword(error.message(), line) }
    })
}

/// Counts whatever can open a table or a list, before any is built.
fn check_openings(text: &str) -> Result<(), Mistake> {
    use TokenKind::{Dot, LeftCurlyBracket, LeftSquareBracket};
    let tokens = Source::new(text).lex();
    let mut openings =
        tokens.filter(|it| matches!(it.kind(), Dot | LeftCurlyBracket | LeftSquareBracket));
    let Some(extra) = openings.nth(MOST_OPENINGS) else { return Ok(()) };
    let refusal = Refusal::new(
        "a file has at most 100,000 of `[`, `{` and `.` outside its strings",
        "add some of the tasks later, with `paneteam task add`",
    );
    Err(Mistake { at: extra.span().start(), refusal })
}

/// Counted from 0.
fn line_of(text: &str, at: usize) -> usize {
    text::head(text, at).matches('\n').count()
}

impl Mistake {
    /// Puts the file and the line before the cause, and the line's text after it.
    pub fn explain(self, file: &str, contents: &str) -> Refusal {
        let number = line_of(contents, self.at);
        let line = text::line(contents.lines().nth(number).unwrap_or_default(), 100);
        let Refusal { cause, hint } = self.refusal;
        Refusal::new(format!("{file}:{0}: {cause}\n  {0} | {line}", number + 1), hint)
    }
}

/// Turns the parser's words into ours, with the likely fix.
fn reword(message: &str, line: &str) -> Refusal {
    let quoted: Vec<_> = message.split('`').skip(1).step_by(2).collect();
    let hint = match quoted.as_slice() {
        [key, known @ ..] if message.starts_with("unknown field") => {
            let mut refusal = Refusal::unknown("key", key, known);
            if closest(key, known).is_none()
                && ["goal", "layout", "max_spawned", "max_replies", "token_budget", "holds"]
                    .contains(key)
            {
                refusal.hint =
                    format!("move `{key}` to the top of the file, above every [section]");
            }
            return refusal;
        }
        [word, known @ ..] if message.starts_with("unknown variant") => {
            return Refusal::unknown("value", word, known);
        }
        [key] if message.starts_with("missing field") => {
            format!("add a line such as {key} = \"...\"")
        }
        _ if message.contains("map, expected a sequence") => {
            "use double brackets: [[member]] or [[task]]".into()
        }
        _ if message.contains("expected a sequence") => {
            "write a list, one string an item: [\"npm\", \"test\"]".into()
        }
        _ if message.contains("expected a boolean") => "write true or false, without quotes".into(),
        _ if message.contains("expected u") || message.contains("expected f64") => {
            "write a number from 0 up, without quotes".into()
        }
        _ if !message.starts_with("invalid type") && line.contains(['\u{a0}', '“', '‘']) => {
            "retype the line with plain spaces and straight quotes".into()
        }
        _ if line.contains('\r') => "save the file with LF or CRLF line ends".into(),
        _ if line.starts_with("```") => "delete the lines of backticks".into(),
        _ if message.contains("expected a string") || message.contains("quoted") => {
            "put the value in double quotes".into()
        }
        _ if message.contains("duplicate key") => {
            "give each key once, and each member its own [[member]] line".into()
        }
        _ => "correct the TOML on this line".into(),
    };
    Refusal::new(text::line(message, 200), hint)
}
