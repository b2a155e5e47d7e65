//! iTerm2, by both routes, and what every display has to do.

mod choice;
mod control_mode;
mod scripting;
mod suite;

use serde_json::Value;
use testkit::{World, until, until_true};

use crate::support::*;

/// A lead that reads its mail when it is told to at its prompt.
const LISTENER: &str = r#"
[[member]]
name = 'lead'
command = ['sh', '-c', 'while printf "bot> " && read -r line; do case $line in "You have mail"*) paneteam inbox >>mail; esac; done']
ready = '^bot> $'
"#;

/// A world, and the display that its team is on, as a person has it in front of them.
struct Desk {
    world: World,
    is_tmux: bool,
}

impl Desk {
    fn new(display: &str) -> Self {
        let world = world();
        world.install_iterm2();
        Self { world, is_tmux: display == "tmux" }
    }

    fn start(&self, team_file: &str) {
        self.world.write("paneteam.toml", team_file);
        self.run(if self.is_tmux { "up --display tmux" } else { "up --display iterm2" }).ok();
    }

    /// Each pane's id and title, and whether it is the one that is shown.
    fn panes(&self) -> Vec<(String, String, bool)> {
        if !self.is_tmux {
            let panes = self.world.iterm2().panes().into_iter();
            return panes.map(|pane| (pane.id, pane.title, pane.is_shown)).collect();
        }
        let format = "#{pane_id} #{&&:#{window_active},#{pane_active}} #{pane_title}";
        let pane = |row: &str| {
            let [id, shown, title] = Vec::from_iter(row.splitn(3, ' ')).try_into().unwrap();
            (id.to_owned(), title.to_owned(), shown == "1")
        };
        self.world.tmux(&["list-panes", "-a", "-F", format]).stdout.lines().map(pane).collect()
    }

    fn ids(&self) -> Vec<String> {
        self.panes().into_iter().map(|(id, ..)| id).collect()
    }

    #[track_caller]
    fn await_title(&self, name: &str, title: &str) {
        let pane = self.pane(name);
        until_true(&format!("the title {title:?}"), || {
            self.panes().iter().any(|it| it.0 == pane && it.1 == title)
        });
    }

    #[track_caller]
    fn await_peek(&self, name: &str, text: &str) -> String {
        until(&format!("{name}'s pane to show {text:?}"), || {
            Some(self.run(&format!("peek {name}")).ok()).filter(|screen| screen.contains(text))
        })
    }

    fn type_in(&self, name: &str, keys: &[&str]) {
        match self.is_tmux {
            true => self.press(name, keys),
            false => self.world.iterm2().keys(&self.pane(name), keys),
        }
    }

    fn close(&self, name: &str) {
        match self.is_tmux {
            true => drop(self.world.tmux(&["kill-pane", "-t", &self.pane(name)]).ok()),
            false => self.world.iterm2().close(&self.pane(name)),
        }
        self.await_state(name, "exited");
    }

    /// Adds a pane of the person's own beside a member's.
    fn split(&self, name: &str) -> String {
        let pane = self.pane(name);
        match self.is_tmux {
            true => self
                .world
                .tmux(&["split-window", "-PF#{pane_id}", "-t", &pane, "sleep", "9999"])
                .ok(),
            false => self.world.iterm2().split(&pane),
        }
    }

    /// Ends the whole display, and waits until nothing is left of the team.
    fn quit(&self) {
        match self.is_tmux {
            true => drop(self.world.tmux(&["kill-server"]).ok()),
            false => self.world.iterm2().quit(),
        }
        until_true("the team to end", || self.world.processes().is_empty());
    }

    fn first_process(&self, name: &str) -> Value {
        match self.is_tmux {
            true => self.runner(name),
            false => self.world.iterm2().pane(&self.pane(name)).pid.into(),
        }
    }
}

impl Teams for Desk {
    fn world(&self) -> &World {
        &self.world
    }
}
