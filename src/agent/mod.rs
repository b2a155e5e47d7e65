//! The programs that members run. An adapter knows one agent's ways in and out: how it starts,
//! how it shows what it is doing, and how it takes mail. Adapters report; they record nothing.

pub mod claude;
pub mod exec;
mod terminal;

use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::Result;

use crate::model::{
    AgentKind, Conversation, Ending, MemberSpec, Message, MessageId, Need, Prompt, State, TeamName,
    refuse,
};
use crate::os::Environment;

/// What one start of a member's program is made from.
pub struct Setup<'a> {
    pub team: &'a TeamName,
    pub spec: &'a MemberSpec,
    pub env: &'a Environment,
    /// This program, for the agent to call back.
    pub paneteam: &'a str,
    /// For files that the agent reads.
    pub member_dir: PathBuf,
    /// For sockets.
    pub runtime_dir: &'a Path,
    /// The conversation to carry on.
    pub conversation: Option<Conversation>,
    /// The conversation to start from a copy of, if there is none to carry on.
    pub fork: Option<String>,
    /// What the member has used so far.
    pub tokens: u64,
}

/// What a program is doing now.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Activity {
    pub state: State,
    pub reason: Option<String>,
    pub need: Option<Need>,
    pub prompts: Vec<Prompt>,
    pub mid_turn: bool,
    pub background: bool,
    /// Its turn has broken off at an error of its model's API.
    pub stalled: bool,
    pub permission_mode: Option<String>,
    /// The model that a person has switched it to.
    pub model: Option<String>,
    /// How mail reaches it.
    pub route: Option<&'static str>,
    /// In all of the member's conversations.
    pub tokens: Option<u64>,
    /// Those of its last response may be still to come.
    pub tokens_lag: bool,
}

/// Something that has happened since the adapter was last asked.
#[derive(Debug, Clone, PartialEq)]
pub enum Report {
    /// The agent is in this conversation from now on.
    Began(Conversation),
    /// Its saved conversation holds these messages.
    Received(Vec<MessageId>),
    /// A person has prompted or interrupted it.
    Attended,
    /// It has changed a file.
    Edited,
    TurnEnded(Ending),
}

/// One run of a long-lived program. The defaults suit one that tells us nothing.
pub trait Adapter {
    fn observe(&mut self) -> (Activity, Vec<Report>);

    /// How many bytes of mail it can take now; `None` if it can take none.
    fn room(&self) -> Option<usize> {
        None
    }

    /// Hands over a batch. Only [`Report::Received`] says that it arrived.
    fn deliver(&mut self, _batch: &[Message]) {}

    /// Whether this message is in the agent's own queue, so that another batch may follow it.
    fn has_taken(&self, _message: MessageId) -> bool {
        false
    }

    /// The agent has sat idle without taking the last batch. Turns to the surest way in, and says
    /// whether that is open.
    fn try_another_route(&mut self) -> bool {
        false
    }

    /// Answers the permission prompt `id`, if it is still open.
    fn decide(&mut self, _id: &str, _allow: bool) {}

    /// Files and folders whose changes call for a new look.
    fn watched(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Becomes readable when the agent has something to say.
    fn doorbell(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    /// When to look again even if nothing has happened.
    fn deadline(&self) -> Option<Instant> {
        None
    }
}

/// The command that starts a long-lived member, and the adapter that follows it.
pub fn start(setup: &Setup<'_>) -> Result<(Command, Box<dyn Adapter>)> {
    let mut command = command(setup.spec, setup.env)?;
    let adapter: Box<dyn Adapter> = match setup.spec.agent {
        AgentKind::Claude => Box::new(claude::Session::prepare(setup, &mut command)?),
        _ => Box::new(terminal::Silent),
    };
    Ok((command, adapter))
}

/// Refuses a member that could not start, or could not work as one of a team.
pub fn check(spec: &MemberSpec, env: &Environment) -> Result<()> {
    match spec.agent {
        AgentKind::Claude => program(spec, env).and_then(|_| claude::check(spec, env)),
        AgentKind::Terminal | AgentKind::Exec => program(spec, env).map(drop),
        AgentKind::External => Ok(()),
    }
}

/// Whether the agent can carry on from `conversation`, and will not start a new one.
pub fn can_resume(conversation: Option<&Conversation>) -> bool {
    conversation.is_some_and(claude::can_resume)
}

/// The agent's version as it gives it, for one that has a version that matters.
pub fn version(spec: &MemberSpec, env: &Environment) -> Result<Option<String>> {
    let program = program(spec, env)?;
    (spec.agent == AgentKind::Claude).then(|| claude::version(&program, spec, env)).transpose()
}

/// What the agent will ask a person about its folder before it starts, if anything.
pub fn opening_question(spec: &MemberSpec, env: &Environment) -> Option<&'static str> {
    (spec.agent == AgentKind::Claude).then(|| claude::opening_question(&spec.folder, env))?
}

/// Removes what an agent sets for its own children. Inherited, they would make a member take
/// itself for a part of that agent.
pub fn remove_markers(env: &mut Environment) {
    claude::remove_markers(env);
}

/// The names of the variables in `env` that choose whose account an agent uses.
pub fn account_variables(env: &Environment) -> Vec<String> {
    let set = claude::ACCOUNT_VARIABLES.into_iter().filter(|name| env.get(name).is_some());
    set.map(str::to_owned).collect()
}

fn command(spec: &MemberSpec, env: &Environment) -> Result<Command> {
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
    let hint = match program.as_str() {
        "claude" => {
            "install Claude Code with `npm install -g @anthropic-ai/claude-code`, or try `paneteam demo`"
        }
        words if words.contains(' ') => {
            "give each argument its own string, as in command = [\"cargo\", \"test\"]"
        }
        _ => "install it, or correct `command` in the team file",
    };
    refuse!("{name}'s program {program:?} is not on PATH, or is not executable"; "{hint}")
}
