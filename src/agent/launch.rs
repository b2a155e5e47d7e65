//! Which adapter a member gets, and what is checked before its program starts.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use jiff::Timestamp;

use super::labels::Labels;
use super::profile::{OpeningQuestion, Profile};
use super::version::show;
use super::{Adapter, Setup, terminal};
use crate::model::transcript::Entry;
use crate::model::{AgentKind, Conversation, MemberSpec, Message, Refusal, refuse, with_ai_agents};
use crate::os::{Environment, paths};

macro_rules! profiles {
    ($($kind:ident { name: $name:ident, $($rest:tt)* })+) => { &[$(&super::$name::PROFILE),+] };
}
const PROFILES: &[&Profile] = with_ai_agents!(profiles);

/// Linux allows 128 KiB in one argument, and escaping can lengthen a text.
const ARGUMENT_BYTES: usize = 100_000;

fn profile(agent: AgentKind) -> Option<&'static Profile> {
    PROFILES.iter().copied().find(|profile| profile.agent == agent)
}

/// Returns whether the goal is to be an argument of the member's program.
pub fn takes_first_prompt(spec: &MemberSpec, goal: &Message) -> bool {
    goal.text.len() <= ARGUMENT_BYTES
        && profile(spec.agent).is_some_and(|profile| profile.first_prompt.is_some())
}

/// Returns the command that starts a long-lived member, and the adapter that follows it.
pub fn start(setup: &Setup<'_>, goal: Option<&Message>) -> Result<(Command, Box<dyn Adapter>)> {
    let Setup { spec, env, .. } = *setup;
    // The team file may have given the member another agent.
    let conversation = setup.conversation.clone().filter(|it| it.agent == spec.agent);
    let mut setup = Setup { conversation, ..setup.clone() };
    let mut command = command(spec, env)?;
    let adapter: Box<dyn Adapter> = match profile(spec.agent) {
        Some(profile) => {
            // An older version might start, and silently ignore the limits that we pass to it.
            setup.version = match profile.takes_every_setting {
                true => profile.installed_version(&command),
                false => Some(profile.version(self::command(spec, env)?, env)?),
            };
            let adapter = (profile.start)(profile, &setup, &mut command)?;
            if let Some((arguments, goal)) = profile.first_prompt.zip(goal) {
                command.args(arguments(Labels::of_run(setup.run).prompt(goal, ARGUMENT_BYTES)));
            }
            adapter
        }
        None => Box::new(terminal::Program::new(spec)?),
    };
    Ok((command, adapter))
}

/// Refuses a member that could not start, or could not work as one of a team. One on another host
/// is checked there, as it starts.
pub fn check(spec: &MemberSpec, env: &Environment) -> Result<()> {
    if spec.host.is_some() {
        return Ok(());
    }
    if spec.agent.has_pane() {
        program(spec, env)?;
    }
    check_settings(spec, env)
}

/// Like [`check`], but a member that [`fails_alone`] need not have its program installed.
pub fn check_among(spec: &MemberSpec, env: &Environment, team: &[MemberSpec]) -> Result<()> {
    match fails_alone(spec, team) && spec.folder.is_dir() && spec.host.is_none() {
        true => check_settings(spec, env),
        false => check(spec, env),
    }
}

/// In a mixed team, an agent that cannot start holds up no other kind of member. It fails in its
/// own pane, and its status says why. So does a member on another host.
pub fn fails_alone(spec: &MemberSpec, team: &[MemberSpec]) -> bool {
    let is_mixed = || {
        team.iter().any(|member| member.agent.is_ai() && member.agent != AgentKind::default())
            && team.iter().any(|member| member.agent.has_pane() && member.agent != spec.agent)
    };
    spec.host.is_some() || (spec.agent.is_ai() && is_mixed())
}

/// Returns whether two members run the same agent on one host, and the team file gives them the same account.
pub fn share_account(one: &MemberSpec, other: &MemberSpec) -> bool {
    let is_same = |name: &&str| one.env.get(*name) == other.env.get(*name);
    (one.agent, &one.host) == (other.agent, &other.host)
        && profile(one.agent).is_some_and(|it| it.account.iter().all(is_same))
}

/// Refuses a member whose permission prompts can be answered only in its pane.
pub fn check_answers_prompts(spec: &MemberSpec) -> Result<()> {
    if let Some(Profile { title, .. }) = profile(spec.agent).filter(|it| !it.answers_prompts) {
        refuse!("{title} takes no answer to a prompt from outside its pane"; "answer it there: `paneteam focus {}`", spec.name);
    }
    Ok(())
}

fn check_settings(spec: &MemberSpec, env: &Environment) -> Result<()> {
    profile(spec.agent).map_or(Ok(()), |profile| profile.check(spec, env))
}

/// Returns whether the agent can carry on from `conversation`, and will not start a new one.
pub fn can_resume(conversation: Option<&Conversation>) -> bool {
    conversation.is_some_and(|it| profile(it.agent).is_some_and(|profile| (profile.can_resume)(it)))
}

pub fn read_conversation(
    conversation: &Conversation,
    spec: &MemberSpec,
    env: &Environment,
) -> Result<Vec<Entry>> {
    // The team file may have given the member another agent.
    let Some(profile) = profile(spec.agent).filter(|it| it.agent == conversation.agent) else {
        return Ok(Vec::new());
    };
    let words = without_agent_flags(&spec.command, spec.agent).to_vec();
    let bare = MemberSpec { command: words, ..spec.clone() };
    let mut entries = (profile.read_conversation)(conversation, &|| command(&bare, env))?;
    entries.retain(|entry| !entry.is_blank());
    Ok(entries)
}

/// Returns all that a person has typed to the member among these entries, and when.
pub fn typed_by_user(entries: &[Entry], spec: &MemberSpec) -> Vec<(Option<Timestamp>, String)> {
    let typed = |entry: &Entry| {
        let words =
            (profile(spec.agent)?.typed_words)(entry).filter(|it| !Labels::appear_in(it))?;
        Some((entry.at, words.to_owned()))
    };
    entries.iter().filter_map(typed).collect()
}

/// Leaves out the flags for the agent's interface. A wrapper such as `npx -y opencode-ai` keeps its
/// own, since it would otherwise take our next word for the program to run.
fn without_agent_flags(command: &[String], agent: AgentKind) -> &[String] {
    let program = command.iter().position(|word| word.contains(agent.name()));
    let after_program = program.unwrap_or(0) + 1;
    let flags = (after_program..command.len()).find(|&at| command[at].starts_with('-'));
    &command[..flags.unwrap_or(command.len())]
}

/// Returns the agent's name and version, with a warning if that is a major version past those tested.
pub fn version(spec: &MemberSpec, env: &Environment) -> Result<Option<(String, Option<Refusal>)>> {
    let Some(profile) = profile(spec.agent) else { return Ok(None) };
    let version = profile.version(command(spec, env)?, env)?;
    let warning =
        profile.untested_major(version).map(|it| Refusal::new(it, profile.downgrade_hint()));
    Ok(Some((format!("{} {}", profile.title, show(version)), warning)))
}

/// Returns the files and folders in a project that any agent reads its instructions from.
pub fn project_files() -> impl Iterator<Item = &'static str> {
    PROFILES.iter().flat_map(|profile| profile.project_files).copied()
}

/// Only a member's own host can foresee its question.
pub fn opening_question(spec: &MemberSpec, env: &Environment) -> Option<OpeningQuestion> {
    (profile(spec.agent).filter(|_| spec.host.is_none())?.opening_question)(spec, env)
}

pub fn inheritable(spec: &MemberSpec) -> Vec<String> {
    profile(spec.agent).map_or(spec.command.clone(), |profile| (profile.inheritable)(&spec.command))
}

/// Removes the variables that an agent sets for its children. A member that inherited them would
/// act as a part of that agent.
pub fn remove_markers(env: &mut Environment) {
    PROFILES.iter().for_each(|profile| (profile.remove_markers)(env));
}

/// Returns the names of the variables in `env` that choose the agents' accounts. Spawned members do
/// not count, or a spawn would look like a change of account. `CLAUDE_CONFIG_DIR` comes with its
/// value, which is no secret, since each such folder has a login and conversations of its own.
pub fn accounts(env: &Environment, team: &[MemberSpec]) -> Vec<String> {
    let is_used = |agent| team.iter().any(|it| it.agent == agent && it.spawned_by.is_none());
    let in_use = PROFILES.iter().filter(|it| it.agent == AgentKind::default() || is_used(it.agent));
    let names = in_use.flat_map(|it| it.account);
    let set: BTreeSet<_> = names.filter(|name| env.get(name).is_some()).collect();
    let describe = |name: &&str| match paths::claude_dir(env) {
        Ok(dir) if *name == "CLAUDE_CONFIG_DIR" => {
            format!("{name}={}", PathBuf::from_iter(dir.components()).display())
        }
        _ => (*name).to_owned(),
    };
    set.into_iter().map(describe).collect()
}

/// The program of a member on another host is looked for there.
pub(super) fn command(spec: &MemberSpec, env: &Environment) -> Result<Command> {
    let program =
        if spec.host.is_some() { spec.command[0].clone().into() } else { program(spec, env)? };
    let mut command = env.command(&program);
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
        (_, Some(Profile { title, packages: [package, ..], .. })) => {
            &format!("install {title} with `npm install -g {package}`, or try `paneteam demo`")
        }
        (words, _) if words.contains(' ') => {
            "give each argument its own string, as in command = [\"cargo\", \"test\"]"
        }
        _ => "install it, or correct `command` in the team file",
    };
    refuse!("{name}'s program {program:?} is not on PATH, or is not executable"; "{hint}")
}

#[test]
fn each_profile_names_the_versions_that_the_tests_run_on() {
    let kit = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kit");
    for profile in PROFILES {
        let is_its_own = |path: &PathBuf| {
            let name = path.file_name().unwrap().to_string_lossy();
            name.starts_with(profile.agent.name()) && name.ends_with("-version")
        };
        let read = |path| crate::model::text::version(&std::fs::read_to_string(path).unwrap());
        let pinned =
            BTreeSet::from_iter(crate::os::files::entries(&kit).filter(is_its_own).flat_map(read));
        assert_eq!(Vec::from_iter(pinned), profile.tested, "{}", profile.title);
    }
}

#[test]
fn a_wrapper_keeps_its_own_flags() {
    for (line, kept) in [
        ("opencode --model opencode/big", "opencode"),
        ("npx -y opencode-ai@latest --port 1", "npx -y opencode-ai@latest"),
        ("env -u DEBUG /opt/opencode", "env -u DEBUG /opt/opencode"),
        ("./my-agent --port 1", "./my-agent"),
    ] {
        let command = Vec::from_iter(line.split(' ').map(str::to_owned));
        assert_eq!(without_agent_flags(&command, AgentKind::OpenCode).join(" "), kept);
    }
}
