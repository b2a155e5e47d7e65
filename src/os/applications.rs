//! Tells a process that has inherited a variable from one that macOS's `open` has passed it to.
//!
//! An application that `open` starts gets the caller's variables. It is the user's all the same,
//! and may hold unsaved work, so neither it nor what it starts counts as the caller's.

use std::ffi::OsString;

use super::process;

/// Returns whether the process is ours by `is_mark`, which tests its `NAME=value` pairs.
pub fn is_marked(pid: u32, is_mark: impl Fn(&[OsString]) -> bool) -> bool {
    let has_mark = |pid| is_mark(&process::variables(pid));
    let parent = |pid| process::process(pid).map(|it| it.parent);
    let program = |pid| process::arguments(pid).into_iter().next().unwrap_or_default();
    has_mark(pid) && !(cfg!(target_os = "macos") && was_opened(pid, has_mark, parent, program))
}

/// Returns whether the mark comes down to `pid` from an application that `launchd` has started.
fn was_opened(
    pid: u32,
    has_mark: impl Fn(u32) -> bool,
    parent: impl Fn(u32) -> Option<u32>,
    program: impl Fn(u32) -> OsString,
) -> bool {
    const LAUNCHD: u32 = 1;
    let marked_parent = |&pid: &u32| parent(pid).filter(|&it| it > LAUNCHD && has_mark(it));
    let first = std::iter::successors(Some(pid), marked_parent).last().unwrap_or(pid);
    let path = program(first).to_string_lossy().into_owned();
    // Python runs from a bundle inside its framework, and is no application.
    let is_application = path.contains(".app/Contents/MacOS/") && !path.contains(".framework/");
    is_application && parent(first) == Some(LAUNCHD)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_opened_application_and_its_children_are_spared_and_nothing_else() {
        // Each row has a parent, whether it is marked, a program, and whether it is spared.
        let table = [
            (1, false, "/Applications/iTerm.app/Contents/MacOS/iTerm2", false),
            (2, true, "claude", false),
            (3, true, "/cache/Chromium.app/Contents/MacOS/Chromium", false),
            (1, true, "/Applications/Docker.app/Contents/MacOS/Docker", true),
            (5, true, "/usr/local/bin/backend", true),
            (1, true, "node", false),
            (1, true, "/Library/Python.framework/Python.app/Contents/MacOS/Python", false),
        ];
        let row = |pid: u32| table[pid as usize - 2];
        for pid in (2..9).filter(|&pid| row(pid).1) {
            let spared =
                was_opened(pid, |it| row(it).1, |it| Some(row(it).0), |it| row(it).2.into());
            assert_eq!(spared, row(pid).3, "{}", row(pid).2);
        }
    }
}
