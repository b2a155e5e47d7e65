//! `paneteam web` and its page in Chromium, at a phone's size, on a team with 64 members and 10,000
//! tasks.
//!
//! Each time runs until the page has drawn a frame with the new text, by the page's own clock. It
//! starts before the address is entered, or before the `send` that changes the team. Each opening
//! has a new server and an empty cache.

use std::thread;
use std::time::{Duration, SystemTime};

use serde_json::json;
use testkit::{Run, Size, Tab, World};

use super::scale::team;
use crate::contenders::command;
use crate::procfs::{WakeUps, cpu_seconds};
use crate::sampling::{attempt, let_settle};
use crate::table::{Line, Target};

/// The page shows only the latest mail, so the team needs less of it than the row `scale` has.
const TEAM: team::Size = team::Size { members: 64, tasks: 10_000, messages: 1_000 };
const ROUNDS: usize = 9;
const WINDOW: Duration = Duration::from_secs(60);
/// The server sends four keep-alives in the window, and a timer may need two wake-ups to get there.
const KEEP_ALIVE_WAKE_UPS: f64 = 8.0;

/// `shown(text)` gives the time of the first frame that has the text.
const SHOWN: &str = "globalThis.shown = text => new Promise(resolve => {
    new MutationObserver((_, observer) => {
        if (!document.body?.textContent.includes(text)) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve(Date.now()));
    }).observe(document, { subtree: true, childList: true, characterData: true });
});
globalThis.next = shown('m62');";

pub fn measure() -> Vec<Line> {
    let figures = attempt(|| figures(&team::build(TEAM)));
    let lines = [
        ("opening", "ms", 1000.0),
        ("the first view", "KB", 150.0),
        ("`send user`, until it shows", "ms", 100.0),
        ("the server, with an open page on an idle team", "% of a core", 0.1),
        ("the server's wake-ups meanwhile", "a minute", KEEP_ALIVE_WAKE_UPS),
    ];
    let line = |(index, (work, unit, limit))| {
        Line::new(format!("The web page with 64 members and 10,000 tasks: {work}"), unit)
            .ours(figures.map(|all| all[index]))
            .target(Target::AtMost(limit))
    };
    lines.into_iter().enumerate().map(line).collect()
}

fn figures(world: &World) -> [f64; 5] {
    let browser = world.browser();
    let tab = browser.open("about:blank", Size::Phone);
    tab.call("Page.addScriptToEvaluateOnNewDocument", json!({ "source": SHOWN }));
    let open = || {
        let server = world.web(&["--port", "0"]);
        let time = until_shown(&tab, || tab.go(&server.address));
        (server, time)
    };
    let opening = median(|_| {
        let (server, time) = open();
        tab.go("about:blank");
        server.stop();
        time
    });

    let (server, _) = open();
    // The browser counts a request only once it has ended, and the stream has not.
    let (_, state) = server.sign_in().events("/api/events").next().expect("the state");
    let files = tab
        .evaluate("performance.getEntries().reduce((sum, it) => sum + (it.transferSize ?? 0), 0)");
    let bytes = files.as_f64().expect("a number") + state.to_string().len() as f64;

    let change = median(|round| {
        let text = format!("news-{round}");
        tab.evaluate(&format!("void (next = shown('{text}'))"));
        let mut send = command(world, "paneteam", &["send", "user", &text, "--as", "m1"]);
        let time = until_shown(&tab, || drop(Run::of(&mut send).ok()));
        world.paneteam(&["inbox"]).ok();
        tab.await_gone(&text);
        time
    });

    // The server's spare threads are still ending.
    thread::sleep(WINDOW / 4);
    let (cpu, wake_ups) = (cpu_seconds(server.pid()), WakeUps::of(server.pid()));
    thread::sleep(WINDOW);
    let share = 100.0 * (cpu_seconds(server.pid()) - cpu) / WINDOW.as_secs_f64();
    [opening, bytes / 1e3, change, share, WakeUps::of(server.pid()).since(&wake_ups) as f64]
}

/// Returns the milliseconds from before `cause` until the page's promise `next` is kept.
fn until_shown(tab: &Tab<'_>, cause: impl FnOnce()) -> f64 {
    let_settle();
    let start = SystemTime::UNIX_EPOCH.elapsed().expect("a time after 1970");
    cause();
    tab.evaluate("next").as_f64().expect("a time") - start.as_secs_f64() * 1e3
}

fn median(sample: impl FnMut(usize) -> f64) -> f64 {
    let mut samples = Vec::from_iter((0..ROUNDS).map(sample));
    samples.sort_by(f64::total_cmp);
    samples[ROUNDS / 2]
}
