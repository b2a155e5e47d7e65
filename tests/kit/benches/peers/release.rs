//! Pairing this build with the last release. Both do the same work in turn, each in a world of its own.

use std::cell::Cell;
use std::path::PathBuf;

use testkit::installed_tool;

use crate::sampling::{Side, medians};
use crate::table::{Line, Target};

/// No timing may be more than this many times the release's.
const MOST_SLOWDOWN: f64 = 1.1;

thread_local!(static IS_RELEASE: Cell<bool> = const { Cell::new(false) });

/// Returns the paneteam that a new world gets. It is this build, except on the release's side of a pair.
pub fn program() -> PathBuf {
    if IS_RELEASE.get() {
        return released_program();
    }
    std::env::var_os("BENCH_PANETEAM").expect("run the benchmark by scripts/bench").into()
}

pub fn released_program() -> PathBuf {
    installed_tool("paneteam-format-1/release/bin/paneteam", "scripts/bench")
}

/// Returns a line for each time that the side takes, under the titles in `works`.
pub fn paired<const N: usize>(
    rounds: usize,
    works: [impl Into<String>; N],
    set_up: impl Fn() -> Side<N>,
) -> Vec<Line> {
    let side = |is_release| -> Side<N> {
        IS_RELEASE.set(is_release);
        let mut side = set_up();
        // Some sides make a new world in each round.
        Box::new(move |round| {
            IS_RELEASE.set(is_release);
            side(round)
        })
    };
    let [ours, release] = medians(rounds, [&|| side(false), &|| side(true)]);
    IS_RELEASE.set(false);
    let lines = works.into_iter().enumerate().map(|(index, work)| {
        let line = Line::new(work, "ms").ours(ours[index]).peer("the release", release[index]);
        line.target(Target::TimesPeer(MOST_SLOWDOWN))
    });
    lines.collect()
}
