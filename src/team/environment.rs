//! Builds each member's environment from that of the `up` that started it, and not from tmux's.
//!
//! The environment holds secrets, so we pass it in a private runtime file that lasts as long as the
//! member runs.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::handle::{Relation, Team};
use crate::agent;
use crate::display::{self, PANE_VARIABLES};
use crate::model::{MemberName, MemberSpec, refuse, text};
use crate::os::files::{self, At};
use crate::os::{Environment, OrLog, paths};

pub const TEAM: &str = "PANETEAM_TEAM";
pub const MEMBER: &str = "PANETEAM_MEMBER";
/// This marks a process as one of this team's, even after it has left the runner's process tree.
pub const RUN: &str = "PANETEAM_RUN";

/// The first of a member's own ports.
const PORT: &str = "PANETEAM_PORT";

/// The environment of the shell that started the team.
#[derive(Clone)]
pub struct Context {
    pub env: Environment,
    /// The path of this program.
    pub paneteam: String,
}

impl Context {
    pub fn of_caller() -> Result<Self> {
        Ok(Self { env: for_team(Environment::current()), paneteam: paths::executable()? })
    }

    pub fn for_member(&self, member: &MemberSpec) -> Environment {
        for_member(&self.env, member, &self.paneteam)
    }

    /// Refuses a member that could not start.
    pub fn check<'a>(&self, members: impl IntoIterator<Item = &'a MemberSpec>) -> Result<()> {
        members.into_iter().try_for_each(|member| agent::check(member, &self.for_member(member)))
    }
}

/// Removes from `env` the variables of any team or agent that the caller runs inside.
pub fn for_team(mut env: Environment) -> Environment {
    env.remove_if(|name| name.starts_with("PANETEAM_"));
    agent::remove_markers(&mut env);
    env
}

/// Adds the member's own variables, and puts `paneteam` on its PATH.
fn for_member(team_env: &Environment, member: &MemberSpec, paneteam: &str) -> Environment {
    let mut env = team_env.clone();
    member.env.iter().for_each(|(name, value)| env.set(name, value));
    env.set("PWD", &member.folder);
    if env.find("paneteam", &member.folder).is_none() {
        let path = env.get("PATH").map(std::env::split_paths).into_iter().flatten();
        let path = path.chain(Path::new(paneteam).parent().map(PathBuf::from));
        if let Some(path) = std::env::join_paths(path).or_log("add paneteam to PATH") {
            env.set("PATH", path);
        }
    }
    env
}

/// Refuses to carry on a team's conversations under what may be another account.
pub fn check_account(before: &[String], now: &[String]) -> Result<()> {
    // An older record has a variable's name without its value.
    let is_named = |one: &str, name: &str| one.split('=').next() == Some(name);
    let is_same =
        |one: &str, other: &str| one == other || is_named(one, other) || is_named(other, one);
    let only_in = |these: &[String], those: &[String]| {
        text::list(these.iter().filter(|one| !those.iter().any(|other| is_same(one, other))))
    };
    let (lacking, added) = (only_in(before, now), only_in(now, before));
    let hint = "or pass --new-account to carry on under this shell's account";
    if !lacking.is_empty() {
        refuse!("the team was started with {lacking}, which this shell lacks"; "set it again, {hint}");
    }
    if !added.is_empty() {
        refuse!("the team was started without {added}, which this shell sets"; "unset it, {hint}");
    }
    Ok(())
}

impl Team {
    pub(super) fn hand_over_environment(
        &self,
        member: &MemberName,
        env: &Environment,
    ) -> Result<()> {
        paths::create_runtime_dir(&self.record().runtime_dir)?;
        files::write(&self.environment_file(member), &env.to_bytes()).map(drop)
    }

    /// Returns the environment of the command that last started `member`.
    pub(super) fn handed_environment(&self, member: &MemberName) -> Result<Environment> {
        let path = self.environment_file(member);
        Ok(Environment::from_bytes(&std::fs::read(&path).at("read", &path)?))
    }

    /// Returns the environment for the programs that this process runs, such as git. A runner's own is
    /// tmux's, where the user's git filters or ssh agent may not be found.
    pub(super) fn own_environment(&self) -> Environment {
        let handed =
            (self.relation == Relation::Runner).then(|| self.handed_environment(&self.caller).ok());
        handed.flatten().unwrap_or_else(Environment::current)
    }

    /// Returns the complete environment for the program of the calling runner's member.
    pub(super) fn member_environment(&self, member: &MemberSpec, context: &Context) -> Environment {
        let mut env = context.env.clone();
        env.remove_if(|name| PANE_VARIABLES.contains(&name));
        for name in PANE_VARIABLES {
            if let Some(value) = std::env::var_os(name) {
                env.set(name, value);
            }
        }
        if let Some((name, value)) = display::title_variable() {
            env.set(name, value);
        }
        let mut env = for_member(&env, member, &context.paneteam);
        env.set(TEAM, self.name().as_str());
        env.set(MEMBER, member.name.as_str());
        env.set(paths::CHECKOUT_VARIABLE, self.team_checkout());
        env.set(RUN, &self.record().run);
        env.set(paths::STATE_VARIABLE, self.state_root());
        let own = self.caller_with_worktree().map(|member| &member.name);
        self.fit_environment(own, &mut env);
        env
    }

    /// Fits `env` to a command that runs in the worktree of `place`, or else in the caller's folder.
    pub(super) fn fit_environment(&self, place: Option<&MemberName>, env: &mut Environment) {
        let owner = place.or(self.spec().find(&self.caller).map(|member| &member.name));
        if let Some(port) = owner.and_then(|it| self.port_of(it).or_log("choose a port")) {
            env.set(PORT, port.to_string());
        }
        if let Some((repo, place)) = self.record().repo.as_ref().zip(place) {
            super::python::redirect(env, repo, place, self.spec().rules.worktrees.setup.is_some());
        }
    }

    /// Returns the folder that holds the state of all teams.
    pub(super) fn state_root(&self) -> &Path {
        self.store.state_dir().parent().unwrap_or(Path::new("/"))
    }

    pub(super) fn environment_file(&self, member: &MemberName) -> PathBuf {
        self.record().runtime_dir.join(format!("{member}.env"))
    }
}
