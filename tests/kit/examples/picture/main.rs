//! Takes the docs' pictures of a team halfway through a small job, of the review of its work, and of
//! the web page. `scripts/picture` runs this with the path of paneteam and the folder to write to.

mod job;
mod review;

use std::path::Path;

use anstyle_svg::{Palette, Term};
use serde_json::json;
use testkit::{Reply, Size, Terminal, World, until_true};

/// The 16 colours of the pictures' terminal. The first is its background, and the eighth its text.
const THEME: [u32; 16] = [
    0x1b1d23, 0xe06c75, 0x98c379, 0xe5c07b, 0x61afef, 0xc678dd, 0x56b6c2, 0xd7dae0, 0x5c6370,
    0xe06c75, 0x98c379, 0xe5c07b, 0x61afef, 0xc678dd, 0x56b6c2, 0xffffff,
];

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [paneteam, folder, only @ ..] = arguments.as_slice() else {
        panic!("run this by scripts/picture")
    };
    let is_known = |name: &String| ["team", "review", "web"].contains(&name.as_str());
    assert!(only.iter().all(is_known), "name team, review or web");
    let is_wanted = |name| only.is_empty() || only.iter().any(|it| it == name);
    if is_wanted("team") {
        take_team(&World::new(paneteam), Path::new(folder));
    }
    if is_wanted("review") {
        take_review(&World::new(paneteam), Path::new(folder));
    }
    if is_wanted("web") {
        take_web(&World::new(paneteam), &Path::new(folder).join("web.png"));
    }
}

/// The team under review gets one more member, which asks for permission.
fn take_web(world: &World, path: &Path) {
    let call =
        json!({ "command": "npm install currency.js", "description": "Add a library for amounts" });
    world.claude(move |_| Reply::tool("Bash", call.clone()));
    review::prepare(world);
    world.paneteam(&["task", "rm", "5"]).ok();
    let billing = "[[member]]\nname = 'billing'\npermission_mode = 'manual'\n";
    world.write("paneteam.toml", review::TEAM.to_owned() + billing);
    world.paneteam(&["up", "-d"]).ok();
    world.paneteam(&["task", "add", "Round amounts to cents", "--owner", "billing"]).ok();
    let (server, browser) = (world.web(&["--port", "0"]), world.browser());
    let tab = browser.open(&server.address, Size::Desktop);
    tab.call("Emulation.setScrollbarsHidden", json!({ "hidden": true }));
    tab.resize(1200, 720);
    tab.prefer_colours("dark");
    tab.await_text("Add a library for amounts");
    tab.await_text("Add POST /refunds");
    // A button that has just appeared is held for a moment, and is dimmed meanwhile.
    tab.await_true(
        "!document.querySelector('[aria-disabled]') && !document.getAnimations().length",
    );
    std::fs::write(path, tab.screenshot()).expect("write the picture");
    eprintln!("wrote {}", path.display());
}

fn take_review(world: &World, folder: &Path) {
    review::prepare(world);
    let dashboard = world.terminal(132, 30, &["paneteam"]);
    until_true("the dashboard", || dashboard.screen().contains("to review"));
    dashboard.keys(&["v"]);
    take(&dashboard, &review::SHOWN, &folder.join("review.svg"));
}

fn take_team(world: &World, folder: &Path) {
    job::prepare(world);
    let panes = world.terminal(132, 42, &["paneteam", "up"]);
    take(&panes, &job::HALFWAY, &folder.join("picture.svg"));

    let dashboard = world.terminal(140, 28, &["paneteam"]);
    until_true("the dashboard", || dashboard.screen().contains("Prompts"));
    dashboard.keys(&["j"]);
    take(&dashboard, &["api (claude)", "❯"], &folder.join("dashboard.svg"));
}

/// Takes the picture once the terminal shows all of `signs`, and no hook is running.
fn take(terminal: &Terminal<'_>, signs: &[&str], path: &Path) {
    until_true(&format!("{signs:?}"), || {
        let screen = terminal.screen();
        signs.iter().all(|sign| screen.contains(sign)) && !screen.contains(" hook")
    });
    let colour = |rgb: u32| ((rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8).into();
    let style = Term::new().palette(Palette(THEME.map(colour)));
    // Few fonts have these two, and in one that lacks them the rest of the line would shift.
    let screen = terminal.coloured_screen().replace('⏵', "▸").replace('⎿', "└");
    // Terminals show dim text brighter than this crate does.
    let picture = style.render_svg(&screen).replace("opacity: 0.4", "opacity: 0.6");
    std::fs::write(path, picture).expect("write the picture");
    eprintln!("wrote {}", path.display());
}
