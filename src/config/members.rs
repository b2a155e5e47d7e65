//! This module resolves `[[member]]` and `[defaults]` into each member's full settings.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::key_checks;
use super::limit_keys::{positive, prompt_timeout};
use super::parse::{FileError, Spanned, check_if_given};
use super::roles::Roles;
use super::syntax::Member;
use crate::model::{
    AgentKind, ContextRule, HostName, MemberName, MemberSpec, Pattern, PermissionMode, Refusal,
    limits, refuse,
};
use crate::os::Environment;

const MAX_PATTERNS: usize = 64;
/// This limits all of a team's territories together, since each is compared with every other.
const MAX_PATTERN_BYTES: usize = 16 << 10;

/// If the file names no member, the team has just a lead.
pub fn resolve(
    members: &[Spanned<Member>],
    defaults: &Member,
    folder: &Path,
) -> Result<Vec<MemberSpec>, FileError> {
    key_checks::check_defaults(defaults)?;
    check_counts(members)?;
    let lead = [implied_member("lead", None)];
    let members = if members.is_empty() { &lead } else { members };
    let roles = lazy_roles(folder);
    let mut specs: Vec<MemberSpec> = Vec::new();
    for member in members {
        for name in new_names(member, &specs)? {
            let spec = resolve_one(name, member, defaults, folder, &specs, &roles)?;
            key_checks::check_keys_apply(member.get_ref(), &[spec.agent], spec.agent)?;
            specs.push(spec);
        }
    }
    if !specs.iter().any(|spec| spec.agent.has_pane()) {
        members[0].check(|_| refuse!("no member has a pane"; "add one that is not external"))?;
    }
    let agents: Vec<_> = specs.iter().map(|spec| spec.agent).collect();
    key_checks::check_keys_apply(defaults, &agents, default_ai(defaults)?)?;
    Ok(specs)
}

/// Returns the settings of an AI teammate that sets nothing itself.
pub fn default_teammate(defaults: &Member, folder: &Path) -> Result<MemberSpec, FileError> {
    let entry = implied_member("teammate", Some(default_ai(defaults)?.name()));
    let name = new_names(&entry, &[])?.remove(0);
    let spec = resolve_one(name, &entry, defaults, folder, &[], &lazy_roles(folder))?;
    Ok(MemberSpec { self_claim: defaults.self_claim.unwrap_or(true), ..spec })
}

/// Checks each `count`, and the size of the team with all copies.
fn check_counts(members: &[Spanned<Member>]) -> Result<(), FileError> {
    let mut total: usize = 0;
    for member in members {
        let Member { count, owns, .. } = member.get_ref();
        let Some(count) = count else {
            total += 1;
            member.check(|_| limits::check_members(total))?;
            continue;
        };
        total = total.saturating_add(*count.get_ref());
        count.check(|&count| match count {
            0 => refuse!("`count` is at least 1"; "remove this [[member]] if the team does not need it"),
            _ => limits::check_members(total),
        })?;
        if let Some(owns) = owns.as_ref().filter(|_| *count.get_ref() > 1) {
            owns.check(|_| refuse!("copies of a member cannot own the same files"; "remove `owns`, or give each copy a [[member]] of its own"))?;
        }
    }
    Ok(())
}

/// Returns the entry's name, or the names of its copies.
fn new_names(
    entry: &Spanned<Member>,
    earlier: &[MemberSpec],
) -> Result<Vec<MemberName>, FileError> {
    let Some(name) = &entry.get_ref().name else {
        return entry
            .check(|_| refuse!("this member has no name"; "add a line such as name = \"api\""));
    };
    name.check(|_| entry.get_ref().names().iter().map(|it| unique_name(it, earlier)).collect())
}

fn implied_member(name: &str, agent: Option<&str>) -> Spanned<Member> {
    let [name, agent] = [Some(name), agent].map(|it| Some(Spanned::new(0..0, it?.to_owned())));
    Spanned::new(0..0, Member { name, agent, ..Member::default() })
}

fn lazy_roles(folder: &Path) -> LazyCell<Roles, impl FnOnce() -> Roles> {
    LazyCell::new(|| Roles::load(folder, &Environment::current()))
}

fn resolve_one(
    name: MemberName,
    entry: &Spanned<Member>,
    defaults: &Member,
    team_folder: &Path,
    earlier: &[MemberSpec],
    roles: &LazyCell<Roles, impl FnOnce() -> Roles>,
) -> Result<MemberSpec, FileError> {
    let own = entry.get_ref();
    let default_agent = agent_of(defaults, AgentKind::Claude)?;
    let agent = agent_of(own, default_agent)?;
    // Each default applies only where it can, so an `exec` member simply ignores a default model.
    let none = Member::default();
    let for_ai = if agent.is_ai() { defaults } else { &none };
    // Each agent has its own names for models and its own rules.
    let for_its_kind = if agent == default_ai(defaults)? { defaults } else { &none };
    let for_terminal = if agent == AgentKind::Terminal { defaults } else { &none };
    let for_agent = if agent == default_agent { defaults } else { &none };

    let mut command = match own.command.as_ref().or(for_agent.command.as_ref()) {
        Some(command) if !agent.has_pane() => command.check(|_| refuse!("an external member has no command"; "remove it, or set agent = \"terminal\""))?,
        Some(command) => command.check(|words| check_command(words))?,
        None if !agent.has_pane() => Vec::new(),
        None if agent.is_ai() => vec![agent.name().to_owned()],
        None => entry.check(|_| refuse!("{name} has no command"; "add one, such as command = [\"cargo\", \"test\"]"))?,
    };
    let args = checked(&own.args, &for_agent.args, |words| check_arguments(words))?;
    command.extend(args.unwrap_or_default());
    let mut env = BTreeMap::new();
    for table in [&defaults.env, &own.env].into_iter().flatten() {
        env.extend(table.check(check_env)?);
    }
    let folder = checked(&own.folder, &defaults.folder, |path| {
        existing_path(team_folder, path, "folder", Path::is_dir)
    })?;
    let role = checked(&own.role, &for_ai.role, |name| roles.get(name).cloned())?;
    let (role_model, role_mode) =
        role.as_ref().map(|it| (it.model.clone(), it.permission_mode)).unwrap_or_default();
    let owns = checked(&own.owns, &None, |it| check_territory(it, earlier))?.unwrap_or_default();
    let self_claim = own.self_claim.or(defaults.self_claim);
    let mode = |key| checked(key, &None, |mode: &String| PermissionMode::parse(mode));
    let for_pane = if agent.has_pane() { defaults } else { &none };
    let host = checked(&own.host, &for_pane.host, |name| HostName::parse(name))?.flatten();
    if let Some(key) = own.worktree.as_ref().filter(|it| host.is_some() && !it.get_ref()) {
        key.check(|_| refuse!("a member on another host needs a worktree"; "remove this, or set host = \"\" for it"))?;
    }
    let worktree = value(&own.worktree, &None)
        .or(role.as_ref().and_then(|it| it.isolated.then_some(true)))
        .or((host.is_some() && agent != AgentKind::Exec).then_some(true))
        .or(value(&defaults.worktree, &None).filter(|&is_on| is_on || host.is_none()));
    Ok(MemberSpec {
        name,
        agent,
        command,
        folder: folder.unwrap_or_else(|| team_folder.to_owned()),
        env,
        self_claim: self_claim.unwrap_or(agent.is_ai() && !earlier.is_empty()),
        restart: own.restart.or(defaults.restart).unwrap_or(true),
        nudge: value(&own.nudge, &for_ai.nudge).unwrap_or(agent.is_ai()),
        prompt_timeout: checked(&own.prompt_timeout, &for_ai.prompt_timeout, prompt_timeout)?,
        task_timeout: checked(&own.task_timeout, &for_ai.task_timeout, positive("task_timeout"))?,
        task_tokens: checked(&own.task_tokens, &for_ai.task_tokens, positive("task_tokens"))?,
        context: checked(&own.context, &for_ai.context, |name| ContextRule::parse(name))?,
        prompt: value(&own.prompt, &for_ai.prompt),
        model: value(&own.model, &None).or(role_model).or(value(&for_its_kind.model, &None)),
        permission_mode: mode(&own.permission_mode)?
            .or(role_mode)
            .or(mode(&for_ai.permission_mode)?),
        allow: value(&own.allow, &for_its_kind.allow).unwrap_or_default(),
        mcp_config: checked(&own.mcp_config, &for_its_kind.mcp_config, |path| {
            existing_path(team_folder, path, "file", Path::is_file)
        })?,
        sandbox: value(&own.sandbox, &for_ai.sandbox).unwrap_or(false),
        ready: checked(&own.ready, &for_terminal.ready, |it| {
            MemberSpec::ready_pattern(it).map(|_| it.clone())
        })?,
        owns,
        worktree,
        host,
        spawned_by: None,
        once: false,
        role,
    })
}

fn value<T: Clone>(own: &Option<Spanned<T>>, default: &Option<Spanned<T>>) -> Option<T> {
    own.as_ref().or(default.as_ref()).map(|value| value.get_ref().clone())
}

fn checked<T, U>(
    own: &Option<Spanned<T>>,
    default: &Option<Spanned<T>>,
    check: impl FnOnce(&T) -> Result<U, Refusal>,
) -> Result<Option<U>, FileError> {
    check_if_given(own.as_ref().or(default.as_ref()), check)
}

/// A member that has a command but names no agent is a `terminal` member, not an AI.
fn agent_of(member: &Member, default: AgentKind) -> Result<AgentKind, FileError> {
    match &member.agent {
        Some(agent) => agent.check(|name| AgentKind::parse(name)),
        None if member.command.is_some() && default.is_ai() => Ok(AgentKind::Terminal),
        None => Ok(default),
    }
}

/// Returns the agent that `model`, `allow` and `mcp_config` in `[defaults]` apply to.
fn default_ai(defaults: &Member) -> Result<AgentKind, FileError> {
    let agent = agent_of(defaults, AgentKind::Claude)?;
    Ok(if agent.is_ai() { agent } else { AgentKind::Claude })
}

fn unique_name(name: &str, earlier: &[MemberSpec]) -> Result<MemberName, Refusal> {
    let name = MemberName::for_member(name)?;
    if earlier.iter().any(|other| other.name == name) {
        refuse!("two members are named `{name}`"; "give each its own name; letter case does not count");
    }
    Ok(name)
}

fn check_command(words: &[String]) -> Result<Vec<String>, Refusal> {
    if words.first().is_none_or(String::is_empty) {
        refuse!("this is not a command"; "name the program and then its arguments: [\"cargo\", \"test\"]");
    }
    check_arguments(words)
}

fn check_arguments(words: &[String]) -> Result<Vec<String>, Refusal> {
    if words.iter().any(|word| word.contains('\0')) {
        refuse!("a command cannot hold a NUL character"; "take it out");
    }
    Ok(words.to_vec())
}

fn check_env(table: &BTreeMap<String, String>) -> Result<BTreeMap<String, String>, Refusal> {
    for (name, value) in table {
        let is_valid_name = !name.is_empty() && !name.contains(['=', '\0']);
        if !is_valid_name || name.starts_with("PANETEAM_") || value.contains('\0') {
            refuse!("the variable {name:?} cannot be set"; "use a name without `=` that does not start with PANETEAM_");
        }
    }
    Ok(table.clone())
}

/// Parses the patterns of `owns`, and refuses any that overlaps an earlier member's territory.
fn check_territory(typed: &[String], earlier: &[MemberSpec]) -> Result<Vec<Pattern>, Refusal> {
    let mut patterns = Vec::new();
    for typed in typed {
        patterns.extend(Pattern::parse(typed)?);
        if patterns.len() > MAX_PATTERNS {
            refuse!("a territory has at most {MAX_PATTERNS} patterns"; "name whole folders, such as \"src/api/**\"");
        }
    }
    let all = earlier.iter().flat_map(|member| &member.owns).chain(&patterns);
    if all.map(|pattern| pattern.as_str().len()).sum::<usize>() > MAX_PATTERN_BYTES {
        refuse!("a team's territories have at most 16 KiB of patterns"; "name whole folders, such as \"src/api/**\"");
    }
    for (other, theirs) in earlier.iter().flat_map(|it| it.owns.iter().map(move |own| (it, own))) {
        if let Some(ours) = patterns.iter().find(|ours| ours.overlaps(theirs)) {
            refuse!(
                "the territory `{}` overlaps {}'s `{}`", ours.as_str(), other.name, theirs.as_str();
                "narrow one of them; a file that nobody owns goes to whoever edits it first"
            );
        }
    }
    Ok(patterns)
}

fn existing_path(
    base: &Path,
    path: &str,
    what: &str,
    is_what: fn(&Path) -> bool,
) -> Result<PathBuf, Refusal> {
    let full = match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => base.join(path),
    };
    let Some(found) = full.canonicalize().ok().filter(|found| is_what(found)) else {
        refuse!("there is no {what} at {}", full.display(); "create it, or correct the path");
    };
    Ok(found)
}
