//! This module opens the members' panes, in a new session or in the one that the team has.
//!
//! Each new pane starts in a window of its own, where there is always space, and is then tiled.
//! A call of tmux takes milliseconds, so a new team or one new member starts in the first call.

use anyhow::Result;
use tmux_interface::{NewSession, NewWindow, RespawnPane, TmuxCommand};

use super::commands::{
    Scope, command, parse_rows, row_format, script, set_option, set_options, show, show_title,
    with_program,
};
use super::list_panes::{Pane, list_panes, window_size};
use super::options::{self, MEMBER_OPTION, RUN_OPTION, SESSION_OPTION};
use super::server::{ErrorKind, SOCKET_FILE, Tmux};
use super::tiling::Tiler;
use super::windows::list_hooks;
use super::{key_bindings, resurrect};
use crate::display::geometry::Size;
use crate::display::{OpenRequest, TileRequest, terminal};
use crate::model::{MemberName, TeamName};
use crate::os::files;

/// A new window has this name until its pane is marked, since its id is not known yet.
const NEW_WINDOW: &str = "paneteam-new";
/// Creating a session is tried this often if the server is just exiting.
const ATTEMPTS: u32 = 3;
const EXIT_UNATTACHED_NOTE: &str =
    "turned off exit-unattached on this tmux server, so that the team outlives a detach";

type Program<'a> = (&'a MemberName, Vec<String>);

#[derive(Default)]
struct Opened {
    /// tmux has printed the ids of the new panes, and then the lists of panes and hooks.
    printed: String,
    is_new_session: bool,
    note: Option<String>,
}

pub fn open(tmux: &mut Tmux, request: &OpenRequest<'_>) -> Result<Option<String>> {
    let OpenRequest { team, tiling, is_first, programs } = request;
    let printed = match programs.as_slice() {
        _ if *is_first => String::new(),
        [only] => {
            tmux.query(vec![add_if_new(&tmux.run, team, only), list_panes(), list_hooks()])?
        }
        _ => tmux.query(vec![list_panes()])?,
    };
    let found = tmux.parse_panes(&printed);
    let ours = found.iter().find(|pane| pane.member.is_some() || pane.in_our_session);
    // If nothing of the team is left on its old server, it moves to the user's current server.
    tmux.socket = ours.map(|pane| pane.socket.clone());
    let opened = match new_panes(&printed).is_empty() {
        true => start_programs(tmux, &found, team, programs)?,
        false => Opened { printed, ..Opened::default() },
    };
    label_and_tile(tmux, &opened, tiling)?;
    let socket_file = tmux.state_dir.join(SOCKET_FILE);
    if files::peek_json(&socket_file) != tmux.socket {
        files::write(&socket_file, &serde_json::to_vec(&tmux.socket)?)?;
    }
    Ok(opened.note)
}

/// Gives the member a window if it has no pane, and if the team's session has the team's name.
fn add_if_new(run: &str, team: &TeamName, start: &Program<'_>) -> TmuxCommand<'static> {
    let is_its = format!("#{{==:#{{{RUN_OPTION}}}/#{{{MEMBER_OPTION}}},{run}/{}}}", start.0);
    let its_panes = format!("#{{S:#{{W:#{{P:#{{?{is_its},#{{pane_id}},}}}}}}}}");
    let is_due =
        format!("#{{==:#{{session_name}}/#{{{SESSION_OPTION}}}/{its_panes},{team}/{run}/}}");
    let add = script(&add_window(run, &format!("={team}"), start));
    command(&["if-shell", "-F", "-t", &format!("={team}:"), &is_due, &add])
}

/// Starts each program in its member's pane if that is in `found`, and otherwise in a new pane.
fn start_programs(
    tmux: &mut Tmux,
    found: &[Pane],
    team: &TeamName,
    programs: &[Program<'_>],
) -> Result<Opened> {
    let (mut commands, mut missing) = (Vec::new(), Vec::new());
    for start @ (member, program) in programs {
        match found.iter().find(|pane| pane.is_of(member)) {
            Some(pane) => commands.extend([
                with_program(RespawnPane::new().kill().target_pane(&pane.id).build(), program),
                show_title(&pane.id),
            ]),
            None => missing.push(start),
        }
    }
    if let Some(pane) = found.iter().find(|pane| pane.in_our_session) {
        commands.extend(missing.iter().flat_map(|it| add_window(&tmux.run, &pane.session, it)));
    } else if !missing.is_empty() {
        tmux.run(commands)?;
        return new_session(tmux, team, &missing);
    }
    commands.extend([list_panes(), list_hooks()]);
    Ok(Opened { printed: tmux.run(commands)?, ..Opened::default() })
}

/// Creates the session under the first name that is free. `programs` must not be empty.
fn new_session(tmux: &mut Tmux, team: &TeamName, programs: &[&Program<'_>]) -> Result<Opened> {
    let (mut name, mut attempt) = (team.clone(), 1);
    let printed = loop {
        let error = match tmux.run(session_commands(tmux, &name, team, programs)) {
            Ok(printed) => break printed,
            Err(error) => error,
        };
        match ErrorKind::of(&error) {
            ErrorKind::DuplicateSession => name = team.numbered(attempt + 1),
            ErrorKind::NoServer if attempt < ATTEMPTS => {}
            ErrorKind::Timeout => return Err(error),
            _ => {
                tmux.check_version()?;
                tmux.check_server_version()?;
                return Err(error);
            }
        }
        attempt += 1;
    };
    let Some([exit_unattached, socket]) = parse_rows(&printed).pop() else {
        tmux.check_version()?;
        anyhow::bail!("tmux made no session");
    };
    tmux.socket = Some(socket.into());
    let note = (exit_unattached == "1").then(|| EXIT_UNATTACHED_NOTE.to_owned());
    Ok(Opened { printed, is_new_session: true, note })
}

/// Returns the commands that create a session with all of its panes, in one call.
fn session_commands<'a>(
    tmux: &Tmux,
    name: &'a TeamName,
    team: &TeamName,
    programs: &[&'a Program<'_>],
) -> Vec<TmuxCommand<'a>> {
    let (session, target) = (format!("={name}"), format!("={name}:"));
    let (Size { width, height }, (member, program)) = (first_size(tmux), programs[0]);
    let format = row_format(&["pane_id"]) + "\n" + &row_format(&["exit-unattached", "socket_path"]);
    let create = NewSession::new().detached().session_name(name.as_str()).window_name(NEW_WINDOW);
    let mut create = create.width(width).height(height).print().format(format).build();
    // This flag does nothing here, but a tmux before 3.2 cannot parse it and so runs no command.
    create.push_option("-f", "ignore-size");
    // These options go in the same call, or a user's setting could end the session or the server.
    let mut commands = vec![
        with_program(create, program),
        set_option(Scope::Session, &target, "destroy-unattached", "off"),
        set_option(Scope::Session, &target, SESSION_OPTION, &tmux.run),
        command(&["set-option", "-s", "exit-unattached", "off"]),
    ];
    commands.extend(mark_pane(&tmux.run, &session, member));
    commands.extend(resurrect::protect_team());
    commands.extend(key_bindings::ask_for_extended_keys());
    commands.extend(programs[1..].iter().flat_map(|start| add_window(&tmux.run, &session, start)));
    commands.extend(set_options(Scope::Session, &target, options::session_options(team)));
    commands.extend([list_panes(), list_hooks()]);
    commands
}

/// iTerm2 opens a new window for the team, so the size of the current terminal is no limit there.
fn first_size(tmux: &Tmux) -> Size {
    if tmux.can_be_native() { terminal::iterm2_window_size() } else { terminal::new_window_size() }
}

fn label_and_tile(tmux: &Tmux, opened: &Opened, tiling: &TileRequest<'_>) -> Result<()> {
    let (panes, new) = (tmux.parse_panes(&opened.printed), new_panes(&opened.printed));
    let pane_of = |member| panes.iter().find(|pane| pane.is_of(member));
    let mut commands = Vec::new();
    for member in &tiling.team.members {
        if let Some(pane) = pane_of(&member.name).filter(|it| new.contains(&it.id)) {
            let identity = options::identity_options(tiling.team, &member.name);
            commands.extend(set_options(Scope::Pane, &pane.id, identity));
        }
    }
    // tmux 3.2 ignores the size of a new session, and takes it from the layout.
    let size = window_size(&panes).filter(|_| !opened.is_new_session);
    let size = size.unwrap_or_else(|| first_size(tmux));
    let tiler = Tiler { run: &tmux.run, panes: &panes, new: &new, size, hooks: &opened.printed };
    commands.extend(tiler.tile(tiling));
    if let Some(lead) = pane_of(tiling.team.lead()).filter(|_| opened.is_new_session) {
        commands.extend(show(&lead.id));
    }
    tmux.run(commands).map(drop)
}

fn add_window<'a>(run: &str, session: &str, start: &'a Program<'_>) -> Vec<TmuxCommand<'a>> {
    let (member, program) = start;
    let window = NewWindow::new().detached().window_name(NEW_WINDOW).print();
    let window = window.target_window(format!("{session}:")).format(row_format(&["pane_id"]));
    [vec![with_program(window.build(), program)], mark_pane(run, session, member)].concat()
}

/// These commands must run in the call that creates the pane, since its runner may exit at once.
/// The pane remains after its runner is killed, so that the next runner can start in its place.
fn mark_pane(run: &str, session: &str, member: &MemberName) -> Vec<TmuxCommand<'static>> {
    let window = format!("{session}:={NEW_WINDOW}");
    let marks = [(RUN_OPTION, run), (MEMBER_OPTION, member.as_str()), ("remain-on-exit", "on")];
    let marks = marks.map(|(name, value)| set_option(Scope::Pane, &window, name, value));
    marks.into_iter().chain([command(&["rename-window", "-t", &window, "team"])]).collect()
}

fn new_panes(printed: &str) -> Vec<String> {
    parse_rows(printed).into_iter().map(|[pane]| pane).collect()
}
