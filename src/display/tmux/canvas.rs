//! Keeping a running team's windows, borders and status line up to date.

use std::collections::HashMap;

use anyhow::Result;
use tmux_interface::SetOption;

use super::clients::list_clients;
use super::controls::{NEEDY_OPTION, NEXT_OPTION, PREVIOUS_OPTION};
use super::native::{self, TITLE_OPTION};
use super::run::set;
use super::survey::{Pane, list_panes};
use super::tiling::{Site, live_size};
use super::windows::list_hooks;
use super::{LABEL_OPTION, Tmux, looks};
use crate::display::scene::label;
use crate::display::{Canvas, Controls, Scene, Seating, colour};
use crate::model::{MemberName, TeamSpec};

/// What tmux has been told.
pub struct Borders {
    tmux: Tmux,
    /// The members' panes, as they were last found.
    panes: Vec<Pane>,
    /// By pane, or for the session by none.
    values: HashMap<(Option<String>, &'static str), String>,
    /// Set once the controls are installed.
    attention_key: Option<Option<String>>,
}

impl Canvas for Borders {
    fn tile(&mut self, seating: &Seating<'_>) -> Result<()> {
        let printed = self.tmux.ask(vec![list_panes(), list_hooks(), list_clients()])?;
        let mut panes = self.tmux.panes_in(&printed);
        if let Some(size) = live_size(&panes) {
            let site = Site { run: &self.tmux.run, panes: &panes, new: &[], size, hooks: &printed };
            let (mut commands, clients) = (site.tile(seating), self.tmux.clients_in(&printed));
            if !clients.is_empty() {
                let is_native = clients.iter().any(|client| client.is_native);
                // A window that has just been made has borders.
                let is_due =
                    |pane: &&Pane| !commands.is_empty() || pane.window.has_borders == is_native;
                let due: Vec<_> = panes.iter().filter(is_due).collect();
                commands.extend(native::fit_borders(due, is_native));
            }
            self.tmux.run(commands)?;
        }
        panes.retain(|pane| pane.member.is_some());
        let is_there = |id: &String| panes.iter().any(|pane| pane.id == *id);
        self.values.retain(|(pane, _), _| pane.as_ref().is_none_or(is_there));
        self.panes = panes;
        Ok(())
    }

    fn paint(&mut self, team: &TeamSpec, scene: &Scene, controls: &Controls<'_>) -> Result<()> {
        self.tell(team, scene)?;
        self.equip(controls)?;
        // The status line names a key.
        self.tell(team, scene)
    }
}

impl Borders {
    pub fn new(tmux: Tmux) -> Self {
        Self { tmux, panes: Vec::new(), values: HashMap::new(), attention_key: None }
    }

    /// Installs the controls, unless the session has them from us.
    fn equip(&mut self, controls: &Controls<'_>) -> Result<()> {
        let Some(home) = self.panes.iter_mut().find(|it| it.in_our_session) else { return Ok(()) };
        if home.controls != controls.digest() || self.attention_key.is_none() {
            self.attention_key = Some(self.tmux.install(controls, home)?);
            home.controls = controls.digest();
        }
        Ok(())
    }

    /// One call of tmux, or none if nothing has changed.
    fn tell(&mut self, team: &TeamSpec, scene: &Scene) -> Result<()> {
        let Some(home) = self.panes.iter().find(|it| it.in_our_session) else { return Ok(()) };
        let pane_of = |name: &MemberName| self.panes.iter().find(|pane| pane.is_of(name));
        let mut wanted = Vec::new();
        let mut want = |pane: Option<&Pane>, options: looks::Options| {
            let keyed = |(name, value)| ((pane.map(|pane| pane.id.clone()), name), value);
            wanted.extend(options.into_iter().map(keyed));
        };
        for figure in &scene.figures {
            let Some(pane) = pane_of(&figure.name) else { continue };
            let title = vec![(TITLE_OPTION, figure.title(team))];
            want(
                Some(pane),
                [identity(team, &figure.name), looks::pane_options(figure), title].concat(),
            );
        }
        let reachable = |name| pane_of(name).filter(|pane| pane.in_our_session);
        let ring: Vec<_> = team.members.iter().filter_map(|it| reachable(&it.name)).collect();
        let steps = |next: usize, previous: usize| {
            let id = |at: usize| ring[at % ring.len()].id.clone();
            vec![(NEXT_OPTION, id(next)), (PREVIOUS_OPTION, id(previous + ring.len() - 1))]
        };
        for (at, pane) in ring.iter().enumerate() {
            want(Some(pane), steps(at + 1, at));
            // For the panes that are no member's.
            if at == 0 {
                want(None, steps(0, 0));
            }
        }
        let needy = scene.needy.iter().find_map(reachable).map(|pane| pane.id.clone());
        let news = looks::news(scene, self.attention_key.as_ref().and_then(Option::as_deref));
        want(None, vec![(NEEDY_OPTION, needy.unwrap_or_default()), news]);

        wanted.retain(|(key, value)| self.values.get(key) != Some(value));
        let commands = wanted.iter().map(|((pane, name), value)| match pane {
            Some(pane) => set(SetOption::new().pane(), pane, name, value),
            None => set(SetOption::new(), &home.session, name, value),
        });
        let retitled = wanted.iter().filter(|((_, name), _)| *name == TITLE_OPTION);
        let titles = retitled.filter_map(|((pane, _), _)| pane.as_deref().map(native::retitle));
        self.tmux.run(commands.chain(titles).collect())?;
        self.values.extend(wanted);
        Ok(())
    }
}

/// The options by which a pane shows whose it is.
pub fn identity(team: &TeamSpec, member: &MemberName) -> looks::Options {
    let position = team.members.iter().position(|it| it.name == *member).unwrap_or_default();
    vec![
        (LABEL_OPTION, label(team, member)),
        (looks::COLOUR_OPTION, format!("colour{}", colour(position))),
    ]
}
