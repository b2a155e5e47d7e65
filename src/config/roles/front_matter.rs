//! This module reads YAML front matter. It accepts at least everything that Claude Code accepts.

use serde_json::{Map, Value};
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

use crate::model::{Refusal, refuse, text};

const MAX_BYTES: usize = 64 << 10;

pub type Keys = Map<String, Value>;

/// Returns the YAML and the body. The YAML includes the opening dashes, to keep its line numbers.
pub fn split(contents: &str) -> Option<(&str, &str)> {
    let contents = contents.trim_start_matches('\u{feff}');
    let (opening, rest) = contents.trim_start().split_once('\n')?;
    if opening.trim_end() != "---" {
        return None;
    }
    // Claude Code stops at the first dashes, even inside a value, and loses the keys after them.
    let on_own_line =
        if rest.starts_with("---") { Some(0) } else { rest.find("\n---").map(|at| at + 1) };
    let end = contents.len() - rest.len() + on_own_line.or_else(|| rest.find("---"))?;
    Some((&contents[..end], contents[end..].trim_start_matches('-').trim()))
}

/// Returns the keys and the body.
pub fn parse(contents: &str) -> Result<(Keys, &str), Refusal> {
    let Some((yaml, body)) = split(contents) else {
        refuse!("it has no front matter"; "start it with `name:` and `description:` between two lines of ---, and save it as UTF-8 with LF or CRLF line ends");
    };
    if yaml.len() > MAX_BYTES {
        refuse!("its front matter is over the limit of 64 KiB"; "move the long text below the second ---");
    }
    match read(yaml).or_else(|_| read(&repaired(yaml))) {
        Ok(keys) => Ok((keys, body)),
        Err(line) => refuse!(
            "line {line} is not valid YAML: {}", text::line(yaml.lines().nth(line - 1).unwrap_or_default(), 100);
            "write each key as `key: value`, and text of several lines as `key: |` with the lines indented below it"
        ),
    }
}

/// Returns the `name` key, even if the other lines cannot be parsed.
pub fn name(contents: &str) -> Option<String> {
    let keys = parse(contents).map(|(keys, _)| keys).ok().or_else(|| {
        read(split(contents)?.0.lines().find(|line| line.starts_with("name:"))?).ok()
    })?;
    non_blank(keys.get("name")?).map(str::to_owned)
}

/// Returns whether Claude Code passes over this file.
pub fn is_broken(contents: &str) -> bool {
    let lacks = |keys: &Keys, key: &str| keys.get(key).and_then(non_blank).is_none();
    match parse(contents) {
        Ok((keys, _)) => lacks(&keys, "name") || lacks(&keys, "description"),
        Err(_) => split(contents).is_none_or(|(yaml, _)| yaml.len() <= MAX_BYTES),
    }
}

pub fn non_blank(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|non_blank| !non_blank.is_empty())
}

/// Returns the items of a list or a string. Commas and spaces divide them, except within brackets.
pub fn items(value: &Value) -> Option<Vec<&str>> {
    let strings = match value {
        Value::Null => Vec::new(),
        Value::Array(list) => list.iter().map(Value::as_str).collect::<Option<_>>()?,
        other => vec![other.as_str()?],
    };
    let items = strings.into_iter().flat_map(|string| {
        let mut is_inside = false;
        string.split(move |c: char| {
            is_inside = c == '(' || (is_inside && c != ')');
            !is_inside && (c == ',' || c.is_whitespace())
        })
    });
    Some(items.filter(|item| !item.is_empty()).collect())
}

/// Returns the note about a key or an event that we do not know.
pub fn unknown_note(what: &str, word: &str, likely: Option<&str>) -> String {
    let guess = likely.map(|it| format!(" (it may be meant as `{it}`)")).unwrap_or_default();
    format!("the unknown {what} `{}` has no effect{guess}", text::line(word, 60))
}

/// The error is the number of the line that cannot be parsed.
fn read(yaml: &str) -> Result<Keys, usize> {
    let options = serde_saphyr::options! {
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        strict_booleans: true,
        with_snippet: false,
        // A few lines of aliases could otherwise stand for a million values.
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 4 * yaml.len() },
        budget: serde_saphyr::budget! { max_total_scalar_bytes: 16 * yaml.len() },
    };
    serde_saphyr::from_str_with_options::<Option<Keys>>(yaml, options)
        .map(Option::unwrap_or_default)
        .map_err(|error| error.location().map_or(1, |at| at.line().max(1) as usize))
}

/// Replaces indenting tabs with spaces, and quotes each one-line value that is not valid YAML, such
/// as a description that contains a colon.
fn repaired(yaml: &str) -> String {
    let mut lines = yaml.lines().peekable();
    let mut output = String::new();
    while let Some(line) = lines.next() {
        let is_continued = lines
            .peek()
            .is_some_and(|next| next.starts_with([' ', '\t']) && !next.trim().is_empty());
        let is_key = |key: &str| key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        output += &match line.split_once(": ") {
            Some((key, value)) if is_key(key) && !is_continued && read(line).is_err() => {
                format!("{key}: {}\n", Value::from(value.trim()))
            }
            _ => {
                let rest = line.trim_start_matches('\t');
                format!("{}{rest}\n", "  ".repeat(line.len() - rest.len()))
            }
        };
    }
    output
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    #[test]
    fn aliases_may_repeat_a_value_but_not_multiply_it() {
        let keys =
            |yaml: &str| parse(&format!("---\n{yaml}\n---")).map(|(keys, _)| Value::from(keys));
        let repeated =
            keys("a: &guard [{hooks: [{type: command, command: x}]}]\nb: *guard\nc: *guard");
        assert_eq!(repeated.unwrap()["c"][0]["hooks"][0]["command"], "x");

        let tenfold = |n: u8| format!("k{n}: &k{n}\n{}", format!("  - *k{}\n", n - 1).repeat(10));
        let many = format!("k0: &k0 x\n{}", String::from_iter((1..=5).map(tenfold)));
        let long = format!("k0: &k0 {}\n{}{}", "x".repeat(10_000), tenfold(1), tenfold(2));
        assert!(keys(&many).is_err() && keys(&long).is_err());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_loose_description_costs_no_key_and_none_of_the_body(
            start in "\u{feff}?\n{0,2}--- {0,2}\n{1,2}",
            description in "[aé]: ([a: \"'\\\\#*\\[é]|---){0,8}a",
            end in "\n{1,2}--- {0,2}\n{1,2}",
            body in "(a([aé:\n ]|\n---\n){0,8}a)?",
        ) {
            let contents = format!("{start}name: n\ndescription: {description}\ntools: Read{end}{body}\n");
            let (keys, found) = parse(&contents).unwrap();
            let expected = serde_json::json!({ "name": "n", "description": description, "tools": "Read" });
            prop_assert_eq!((Value::from(keys), found), (expected, body.as_str()));
        }

        #[test]
        fn any_text_is_split_between_dashes_or_refused(contents in "(---\n)?(---|name: |[-aé:\\[\"&*\t\r\n ]){0,16}") {
            match split(&contents) {
                Some((yaml, body)) => {
                    let rest = contents.strip_prefix(yaml).unwrap();
                    prop_assert!(rest.starts_with("---") && rest.trim_end().ends_with(body));
                    prop_assert!(parse(&contents).map_or_else(|it| it.cause.starts_with("line "), |it| it.1 == body));
                }
                None => prop_assert!(parse(&contents).is_err()),
            }
        }
    }
}
