//! Which adapter a member gets, and what is checked before its program starts.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::profile::Profile;
use super::{Adapter, Setup, claude, codex, gemini, invocation, opencode, terminal};
use crate::model::{AgentKind, Conversation, MemberSpec, refuse};
use crate::os::Environment;

/// The agents besides Claude Code, whose settings are the team file's own.
const PROFILES: [&Profile; 3] = [&codex::PROFILE, &gemini::PROFILE, &opencode::PROFILE];

fn profile(agent: AgentKind) -> Option<&'static Profile> {
    PROFILES.into_iter().find(|profile| profile.agent == agent)
}

/// The command that starts a long-lived member, and the adapter that follows it.
pub fn start(setup: &Setup<'_>) -> Result<(Command, Box<dyn Adapter>)> {
    let Setup { spec, env, .. } = *setup;
    // The team file may have given the member another agent.
    let conversation = setup.conversation.clone().filter(|it| it.agent == spec.agent);
    let setup = Setup { conversation, ..setup.clone() };
    let mut command = command(spec, env)?;
    let adapter: Box<dyn Adapter> = match profile(spec.agent) {
        Some(profile) => {
            // An older one might start, and quietly ignore the member's limits.
            profile.version(self::command(spec, env)?)?;
            (profile.prepare)(&setup, &mut command)?
        }
        None if spec.agent.is_ai() => Box::new(claude::Session::prepare(&setup, &mut command)?),
        None => Box::new(terminal::Program::new(spec)?),
    };
    Ok((command, adapter))
}

/// Refuses a member that could not start, or could not work as one of a team.
pub fn check(spec: &MemberSpec, env: &Environment) -> Result<()> {
    if spec.agent.has_pane() {
        program(spec, env)?;
    }
    check_settings(spec, env)
}

/// [`check`], for one of `team`.
pub fn check_among(spec: &MemberSpec, env: &Environment, team: &[MemberSpec]) -> Result<()> {
    check_territories(spec, team)?;
    match fails_alone(spec, team) && spec.folder.is_dir() {
        true => check_settings(spec, env),
        false => check(spec, env),
    }
}

/// In a mixed team, an agent that cannot start holds up no other kind of member. It fails in its
/// own pane, and its status says why.
pub fn fails_alone(spec: &MemberSpec, team: &[MemberSpec]) -> bool {
    spec.agent.is_ai()
        && team.iter().any(|member| profile(member.agent).is_some())
        && team.iter().any(|member| member.agent.has_pane() && member.agent != spec.agent)
}

/// Refuses an agent whose edits cannot be stopped, in the checkout of another's territory.
pub fn check_territories(spec: &MemberSpec, team: &[MemberSpec]) -> Result<()> {
    let shares = |member: &MemberSpec| member.worktree != Some(true);
    let unguarded = profile(spec.agent).filter(|it| it.tools.is_empty() && shares(spec));
    let owner = team.iter().find(|it| it.name != spec.name && !it.owns.is_empty() && shares(it));
    if let Some((Profile { title, .. }, MemberSpec { name: owner, .. })) = unguarded.zip(owner) {
        refuse!("{title} cannot be kept out of what {owner} `owns`"; "give {} a worktree, or remove `owns`", spec.name);
    }
    Ok(())
}

fn check_settings(spec: &MemberSpec, env: &Environment) -> Result<()> {
    match profile(spec.agent) {
        Some(profile) => profile.check(spec, env),
        None if spec.agent.is_ai() => claude::check(spec, env),
        None => Ok(()),
    }
}

/// Whether the agent can carry on from `conversation`, and will not start a new one.
pub fn can_resume(conversation: Option<&Conversation>) -> bool {
    conversation.is_some_and(|conversation| match profile(conversation.agent) {
        Some(profile) => (profile.can_resume)(conversation),
        None => claude::can_resume(conversation),
    })
}

/// The agent's version as it gives it, for one that has a version that matters.
pub fn version(spec: &MemberSpec, env: &Environment) -> Result<Option<String>> {
    let program = program(spec, env)?;
    match profile(spec.agent) {
        Some(profile) => profile.version(command(spec, env)?).map(Some),
        None if spec.agent.is_ai() => claude::version(&program, spec, env).map(Some),
        None => Ok(None),
    }
}

/// What the agent will ask a person about its folder before it starts, if anything.
pub fn opening_question(spec: &MemberSpec, env: &Environment) -> Option<&'static str> {
    match spec.agent {
        AgentKind::Claude => claude::opening_question(&spec.folder, env),
        _ => None,
    }
}

/// The command of `spec`, for another member that is given a permission mode of its own. Only
/// Claude Code's can set one: such flags are refused for the others.
pub fn inheritable(spec: &MemberSpec) -> Vec<String> {
    match spec.agent {
        AgentKind::Claude => claude::inheritable(&spec.command),
        _ => spec.command.clone(),
    }
}

/// Removes what an agent sets for its own children. Inherited, they would make a member take
/// itself for a part of that agent.
pub fn remove_markers(env: &mut Environment) {
    claude::remove_markers(env);
    env.remove_if(|name| PROFILES.iter().any(|profile| profile.markers.contains(&name)));
    for name in PROFILES.iter().flat_map(|profile| profile.replaced) {
        invocation::restore(env, name);
    }
}

/// The names of the variables in `env` that choose whose account the agents of `team` use. Spawned
/// members do not count, or a spawn would look like a change of account.
pub fn accounts(env: &Environment, team: &[MemberSpec]) -> Vec<String> {
    let is_used = |agent| team.iter().any(|it| it.agent == agent && it.spawned_by.is_none());
    let others = PROFILES.iter().filter(|it| is_used(it.agent)).flat_map(|it| it.account);
    let names = claude::ACCOUNT_VARIABLES.iter().chain(others);
    let set: BTreeSet<_> = names.filter(|name| env.get(name).is_some()).collect();
    set.into_iter().map(|name| (*name).to_owned()).collect()
}

pub(super) fn command(spec: &MemberSpec, env: &Environment) -> Result<Command> {
    let mut command = env.command(&program(spec, env)?);
    command.args(&spec.command[1..]).current_dir(&spec.folder);
    Ok(command)
}

fn program(spec: &MemberSpec, env: &Environment) -> Result<PathBuf> {
    let (name, program) = (&spec.name, &spec.command[0]);
    if !spec.folder.is_dir() {
        refuse!("{name}'s folder {} is missing", spec.folder.display(); "restore it, or correct `folder` in the team file");
    }
    if let Some(path) = env.find(program, &spec.folder) {
        return Ok(path);
    }
    let known = PROFILES.iter().find(|profile| profile.agent.name() == program);
    let hint = match (program.as_str(), known) {
        (_, Some(Profile { title, package, .. })) => {
            &format!("install {title} with `npm install -g {package}`")
        }
        ("claude", _) => {
            "install Claude Code with `npm install -g @anthropic-ai/claude-code`, or try `paneteam demo`"
        }
        (words, _) if words.contains(' ') => {
            "give each argument its own string, as in command = [\"cargo\", \"test\"]"
        }
        _ => "install it, or correct `command` in the team file",
    };
    refuse!("{name}'s program {program:?} is not on PATH, or is not executable"; "{hint}")
}
