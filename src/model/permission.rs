//! How much an agent may do unasked.

use super::Refusal;

/// From the strictest to the loosest.
pub const MODES: [&str; 6] =
    ["plan", "dontAsk", "manual", "acceptEdits", "auto", "bypassPermissions"];

/// The mode that asks before each edit and command.
pub const MANUAL: &str = MODES[2];

/// The mode's name on Claude Code's command line.
pub fn parse(mode: &str) -> Result<String, Refusal> {
    // Claude Code's settings and hooks say `default` where its command line says `manual`.
    let mode = if mode.eq_ignore_ascii_case("default") { MANUAL } else { mode };
    let known = MODES.into_iter().find(|known| known.eq_ignore_ascii_case(mode));
    known.map(str::to_owned).ok_or_else(|| Refusal::unknown("permission mode", mode, &MODES))
}

/// A mode that we do not know is looser than any other.
pub fn is_looser(mode: &str, than: &str) -> bool {
    let rank = |mode| MODES.iter().position(|known| *known == mode);
    mode != than && rank(mode).is_none_or(|rank_of_mode| Some(rank_of_mode) > rank(than))
}
