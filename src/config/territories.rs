//! From `owns` and `[worktrees]` to patterns. No file is in two territories.

use super::syntax::{Located, Member, Mistake, Worktrees};
use crate::model::{Furnishing, MemberSpec, Pattern, Refusal, refuse};

/// In one list. Each is compared with every other member's.
const MOST_PATTERNS: usize = 64;

pub fn resolve(
    own: &Member,
    defaults: &Member,
    earlier: &[MemberSpec],
) -> Result<Vec<Pattern>, Mistake> {
    if let Some(owns) = &defaults.owns {
        owns.check(|_| refuse!("[defaults] cannot hold a territory"; "move `owns` under the [[member]] whose it is"))?;
    }
    own.owns.as_ref().map_or(Ok(Vec::new()), |owns| owns.check(|typed| territory(typed, earlier)))
}

fn territory(typed: &[String], earlier: &[MemberSpec]) -> Result<Vec<Pattern>, Refusal> {
    let mut patterns = Vec::new();
    for typed in typed {
        patterns.extend(Pattern::parse(typed)?);
        if patterns.len() > MOST_PATTERNS {
            refuse!("a territory has at most {MOST_PATTERNS} patterns"; "name whole folders, such as \"src/api/**\"");
        }
    }
    for (other, theirs) in earlier.iter().flat_map(|it| it.owns.iter().map(move |own| (it, own))) {
        if let Some(ours) = patterns.iter().find(|ours| ours.overlaps(theirs)) {
            refuse!(
                "the territory `{}` overlaps {}'s `{}`", ours.as_str(), other.name, theirs.as_str();
                "narrow one of them; a file that nobody owns goes to whoever edits it first"
            );
        }
    }
    Ok(patterns)
}

pub fn furnishing(table: &Worktrees) -> Result<Furnishing, Mistake> {
    let copy = table.copy.iter().map(|typed| typed.check(|typed| Pattern::parse(typed)));
    let setup = table.setup.as_ref().map(|line| line.check(|line| super::rules::shell_line(line)));
    Ok(Furnishing {
        copy: copy.collect::<Result<Vec<_>, _>>()?.concat(),
        setup: setup.transpose()?,
    })
}
