//! What a world looked like when its test failed. This runs during a panic, where a second one
//! would abort every test, so nothing here may panic or wait long.

use std::process::Command;
use std::time::Duration;

use crate::{Request, Run, World, terminal};

const PATIENCE: Duration = Duration::from_secs(5);
const LAST_LINES: usize = 80;
const EXCERPT_CHARS: usize = 400;

pub(crate) fn print(world: &World) {
    print_panes("pane", || world.tmux_command());
    for terminal in terminal::all(world) {
        print_panes("terminal", || terminal.tmux());
    }
    section("paneteam log", &output(world.command(world.bin().join("paneteam")).arg("log")));
    if let Some(server) = world.server.get() {
        let digests: Vec<_> = server.model().requests().iter().map(digest).collect();
        section("requests to the model", &digests.join("\n"));
    }
}

fn print_panes(kind: &str, tmux: impl Fn() -> Command) {
    let format = "#{pane_id} #{session_name} dead=#{pane_dead}";
    let panes = output(tmux().args(["list-panes", "-a", "-F", format]));
    for pane in panes.lines().filter(|line| line.starts_with('%')) {
        let id = pane.split(' ').next().unwrap_or(pane);
        let screen = output(tmux().args(["capture-pane", "-p", "-J", "-S", "-20", "-t", id]));
        section(&format!("{kind} {pane}"), &screen);
    }
}

fn output(command: &mut Command) -> String {
    Run::attempt(command, b"", PATIENCE)
        .map_or_else(|e| e.to_string(), |run| run.stdout + &run.stderr)
}

fn section(title: &str, text: &str) {
    let lines: Vec<_> = text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    eprintln!("\n===== {title}\n{}", lines[lines.len().saturating_sub(LAST_LINES)..].join("\n"));
}

fn digest(request: &Request) -> String {
    let age = request.at.elapsed().as_secs_f32();
    let mut line = format!("{age:.1} s ago, {:.8}: {}", request.session, excerpt(&request.text));
    for result in &request.results {
        let outcome = if result.is_error { "failed" } else { "gave" };
        line += &format!(" [{} {outcome} {}]", result.tool, excerpt(&result.text));
    }
    line
}

/// The opening and the end, less the reminders that Claude Code puts before a first message.
fn excerpt(mut text: &str) -> String {
    while let Some((_, rest)) = text
        .strip_prefix("<system-reminder>")
        .and_then(|rest| rest.split_once("</system-reminder>"))
        && !rest.trim().is_empty()
    {
        text = rest.trim_start();
    }
    let chars: Vec<_> = text.escape_debug().collect();
    if chars.len() <= EXCERPT_CHARS {
        return String::from_iter(chars);
    }
    let (opening, end) = (&chars[..EXCERPT_CHARS / 2], &chars[chars.len() - EXCERPT_CHARS / 2..]);
    format!("{} ... {}", String::from_iter(opening), String::from_iter(end))
}
