//! Finds the team that a command is for.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Team;
use super::environment::TEAM;
use super::{moved_folder, upgraded};
use crate::model::{Refusal, TeamName, refuse, text};
use crate::os::Environment;
use crate::store::{Registry, Store};

/// `-t` and `--as`, as they were given.
#[derive(Debug, Clone, Default)]
pub struct Selector {
    pub team: Option<String>,
    pub acting: Option<String>,
}

impl Selector {
    pub fn of(team: &TeamName) -> Self {
        Self { team: Some(team.to_string()), acting: None }
    }
    /// Opens the team named by `-t`, else by `PANETEAM_TEAM`, else that of this folder or a parent.
    pub fn open(&self) -> Result<Team> {
        match self.find()? {
            Some(team) => team,
            None => {
                refuse!("there is no team in {}", current_folder()?.display(); "start one with `paneteam up`, or name one from `paneteam ls` with -t")
            }
        }
    }

    /// Returns `None` if no team is named and this folder has none. The inner error is from opening
    /// the team.
    pub fn find(&self) -> Result<Option<Result<Team>>> {
        let env = Environment::current();
        let registry = Registry::new(&env)?;
        let store = match self.team_name(&env)? {
            Some(name) if !registry.has(&name) => return Err(unknown(&registry, &name)?.into()),
            Some(name) => registry.open(&name),
            None => nearest(&registry),
        };
        Ok(store.transpose().map(|store| Team::enter(store?, self.acting.as_deref(), &env)))
    }

    pub(super) fn team_name(&self, env: &Environment) -> Result<Option<TeamName>> {
        let inherited = || env.get(TEAM).map(|name| name.to_string_lossy().into_owned());
        Ok(self.team.clone().or_else(inherited).map(|name| name.parse()).transpose()?)
    }
}

/// Returns every team, or the error from opening it.
pub fn all() -> Result<Vec<(TeamName, Result<Team>)>> {
    let env = Environment::current();
    let registry = Registry::new(&env)?;
    let open = |name: &TeamName| {
        Team::enter(registry.open(name)?.context("it is gone")?, None, &Environment::default())
    };
    Ok(registry.names()?.into_iter().map(|name| (name.clone(), open(&name))).collect())
}

pub(super) fn current_folder() -> Result<PathBuf> {
    std::env::current_dir()
        .context(Refusal::new("the current folder is gone", "change to the project's folder"))
}

/// Returns each current team with its folder. A team whose folder has moved to this one, or to one
/// above it, has its record updated first.
pub(super) fn current_teams(
    registry: &Registry,
    dry_run: bool,
) -> Result<Vec<(PathBuf, Result<Store>)>> {
    let (here, mut teams) = (current_folder()?, registry.current()?);
    for (folder, store) in &mut teams {
        if let Ok(store) = store
            && !here.starts_with(&*folder)
            && let Some(new) =
                here.ancestors().find(|it| moved_folder::has_moved_to(store.record(), it))
        {
            *folder = new.to_owned();
            if !dry_run {
                *store = moved_folder::follow_move(store, new)?;
            }
        }
    }
    Ok(teams)
}

/// Takes the teams of `folder` out of `teams`. One that cannot be opened is an error, not an absence.
pub(super) fn teams_in(
    folder: &Path,
    teams: &mut Vec<(PathBuf, Result<Store>)>,
) -> Result<Vec<Store>> {
    teams.extract_if(.., |(its, _)| its == folder).map(|(_, store)| store).collect()
}

/// Returns the only team in `stores`, which all belong to `folder`, and refuses several.
pub(super) fn only(mut stores: Vec<Store>, folder: &Path) -> Result<Option<Store>> {
    if stores.len() > 1 {
        let names = text::list(stores.iter().map(Store::name));
        refuse!("{} has several teams: {names}", folder.display(); "name one with -t");
    }
    Ok(stores.pop())
}

fn nearest(registry: &Registry) -> Result<Option<Store>> {
    let (here, mut stores) = (current_folder()?, current_teams(registry, false)?);
    let has_worktree_here =
        |store: &Store| store.record().repo.as_ref().is_some_and(|it| here.starts_with(&it.home));
    if let Some(at) =
        stores.iter().position(|(_, store)| store.as_ref().is_ok_and(has_worktree_here))
    {
        return stores.swap_remove(at).1.map(Some);
    }
    for folder in here.ancestors() {
        if let Some(store) = only(teams_in(folder, &mut stores)?, folder)? {
            return Ok(Some(store));
        }
    }
    Ok(None)
}

pub(super) fn named(registry: &Registry, name: &TeamName) -> Result<Store> {
    match registry.open(name)? {
        Some(store) if store.record().archived => {
            refuse!("{name} is an archived run"; "see `paneteam ls`")
        }
        Some(store) => upgraded(store),
        None => Err(unknown(registry, name)?.into()),
    }
}

fn unknown(registry: &Registry, name: &TeamName) -> Result<Refusal> {
    let names = registry.names()?;
    Ok(match names.as_slice() {
        [] => Refusal::new(
            format!("unknown team `{name}`"),
            "there are no teams yet; start one with `paneteam up`",
        ),
        names => Refusal::unknown(
            "team",
            name.as_str(),
            &names.iter().map(TeamName::as_str).collect::<Vec<_>>(),
        ),
    })
}
