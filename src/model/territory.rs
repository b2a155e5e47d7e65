//! The file patterns in a member's `owns` setting, which make up its territory.
//!
//! A path is a pattern with no wildcard, so one algorithm decides both whether a file matches a
//! pattern and whether two patterns overlap. Brackets are plain characters, as in
//! `app/[id]/page.tsx`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Refusal, refuse, text};

const MAX_BYTES: usize = 256;
const MAX_CHOICES: usize = 64;
const ANY_DEPTH: &str = "**";

/// A pattern of files below the team's folder. Its braces are expanded, and it has no empty, `.` or
/// `..` part.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pattern(String);

impl Pattern {
    /// Returns one pattern for each choice in braces. A folder matches everything below it.
    pub fn parse(typed: &str) -> Result<Vec<Self>, Refusal> {
        let shown = text::line(typed, 60);
        let (mut open, mut patterns) = (vec![typed.to_owned()], Vec::new());
        while let Some(next) = open.pop() {
            if next.len() > MAX_BYTES || open.len() + patterns.len() >= MAX_CHOICES {
                refuse!("`{shown}` is over {MAX_BYTES} bytes, or has over {MAX_CHOICES} choices"; "write it as several patterns");
            }
            match next.split_once('}').and_then(|(to, after)| Some((to.rsplit_once('{')?, after))) {
                Some(((before, choices), after)) => {
                    open.extend(choices.rsplit(',').map(|it| format!("{before}{it}{after}")))
                }
                None => patterns.push(Self::plain(&next, &shown)?),
            }
        }
        Ok(patterns)
    }

    fn plain(typed: &str, shown: &str) -> Result<Self, Refusal> {
        let mut parts: Vec<_> = typed.split('/').filter(|it| !["", "."].contains(it)).collect();
        if typed.is_empty()
            || typed.starts_with(['/', '~', '!'])
            || typed.contains(['{', '}', '\\', '\0'])
            || parts.contains(&"..")
        {
            refuse!("`{shown}` is not a pattern of files below the team's folder"; "write one such as \"src/api/**\" or \"docs/*.md\"");
        }
        if typed.ends_with('/') || !has_wildcard(typed) {
            parts.push(ANY_DEPTH);
        }
        Ok(Self(parts.join("/")))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        paths_overlap(&self.parts(), &other.parts(), true)
    }

    /// Returns the leading path that has no wildcard, and a function that tests paths relative to
    /// it.
    pub fn split(&self) -> (PathBuf, impl Fn(&Path) -> bool) {
        let mut parts = self.parts();
        let plain = parts.iter().take_while(|part| !has_wildcard(part)).count();
        let start = parts.drain(..plain).collect();
        (start, move |below: &Path| {
            let names: Vec<_> = below.iter().map(|name| name.to_string_lossy()).collect();
            paths_overlap(&parts, &Vec::from_iter(names.iter().map(AsRef::as_ref)), false)
        })
    }

    pub fn to_lowercase(&self) -> Self {
        Self(self.0.to_lowercase())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn parts(&self) -> Vec<&str> {
        self.0.split('/').collect()
    }
}

fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?'])
}

/// Returns whether some path matches both. Wildcards in `other` are literal unless `is_pattern` is
/// true.
fn paths_overlap(pattern: &[&str], other: &[&str], is_pattern: bool) -> bool {
    let names_overlap = |one: &&str, other: &&str| {
        if one == other || !(has_wildcard(one) || has_wildcard(other)) {
            return one == other;
        }
        let [one, other] = [one, other].map(|name| Vec::from_iter(name.chars()));
        let agree = |a: &char, b: &char| a == b || *a == '?' || (is_pattern && *b == '?');
        sequences_overlap(&one, &other, &'*', is_pattern, agree)
    };
    sequences_overlap(pattern, other, &ANY_DEPTH, is_pattern, names_overlap)
}

/// Returns whether some sequence matches both `one` and `other`. `star` matches any number of
/// items.
fn sequences_overlap<T: PartialEq>(
    one: &[T],
    other: &[T],
    star: &T,
    both_have_stars: bool,
    agree: impl Fn(&T, &T) -> bool,
) -> bool {
    // In round `i`, `row[j]` is true if `one[..i]` and `other[..j]` can match the same sequence.
    let mut rows = vec![false; 2 * (other.len() + 2)];
    let (mut row, mut next) = rows.split_at_mut(other.len() + 2);
    next[0] = true;
    for i in 0..=one.len() {
        if !next.contains(&true) {
            return false;
        }
        std::mem::swap(&mut row, &mut next);
        next.fill(false);
        for j in 0..=other.len() {
            match (one.get(i), other.get(j)) {
                _ if !row[j] => {}
                (a, b) if a == Some(star) || (both_have_stars && b == Some(star)) => {
                    (next[j], row[j + 1]) = (true, true)
                }
                (Some(a), Some(b)) => next[j + 1] |= agree(a, b),
                _ => {}
            }
        }
    }
    row[other.len()]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    fn covers(typed: &str, file: &str) -> bool {
        Pattern::parse(typed).unwrap().iter().any(|pattern| {
            let (start, fits) = pattern.split();
            Path::new(file).strip_prefix(start).is_ok_and(fits)
        })
    }

    #[test]
    fn patterns_mean_what_they_do_in_a_shell() {
        for (typed, inside, outside) in [
            ("src/api", "src/api/v1/x.rs", "src/api2/x.rs"),
            ("./Makefile", "Makefile", "sub/Makefile"),
            ("*.md", "README.md", "docs/a.md"),
            ("**/*.{ts,tsx}", "a/b/c.tsx", "a/b/c.js"),
            ("app/[id]/*", "app/[id]/page.tsx", "app/i/page.tsx"),
            ("v?/", "v1/x", "v10/x"),
            ("x*/b", "xy/b", "*/b"),
        ] {
            assert!(covers(typed, inside) && !covers(typed, outside), "{typed}");
        }
    }

    /// Returns every path of up to three names. If two patterns of two parts overlap, they share
    /// one of these.
    fn all_paths() -> Vec<String> {
        let names = ["a", "b", "aa", "ab", "ba", "bb"];
        let longer = |paths: &Vec<String>| {
            Some(paths.iter().flat_map(|it| names.map(|name| format!("{it}/{name}"))).collect())
        };
        let first = Vec::from(names.map(String::from));
        std::iter::successors(Some(first), longer).take(3).flatten().collect()
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn two_patterns_overlap_just_if_a_file_is_in_both(
            one in "([ab*?][ab*?]?)(/[ab*?][ab*?]?)?", other in "([ab*?][ab*?]?)(/[ab*?][ab*?]?)?",
        ) {
            let shared = all_paths().iter().any(|file| covers(&one, file) && covers(&other, file));
            let [one, other] = [one, other].map(|it| Pattern::parse(&it).unwrap().remove(0));
            prop_assert_eq!(one.overlaps(&other), shared);
            prop_assert_eq!(other.overlaps(&one), shared);
        }

        #[test]
        fn no_accepted_pattern_leaves_the_folder(typed in "[a./*{},]{0,12}") {
            for pattern in Pattern::parse(&typed).unwrap_or_default() {
                let start = pattern.split().0;
                prop_assert!(start.is_relative() && start.iter().all(|part| part != ".."));
            }
        }
    }
}
