//! Works out a spawned member's settings. It never gets a right that its spawner lacks.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Members;
use super::Spawn;
use crate::agent::inheritable;
use crate::model::{
    AgentKind, HostName, MemberName, MemberSpec, PermissionMode, Role, refuse, text,
};

impl Members<'_> {
    pub(super) fn spec_for(&self, request: &Spawn) -> Result<MemberSpec> {
        let name = MemberName::for_member(&request.name)?;
        let implied =
            if request.command.is_empty() { self.usual_agent() } else { AgentKind::Terminal };
        let agent = request.agent.as_deref().map_or(Ok(implied), AgentKind::parse)?;
        if !request.command.is_empty() || !agent.is_ai() {
            self.team.require_user("a command")?;
        }
        // Only the user may choose another agent, since the same mode gives each agent different
        // rights.
        if agent != implied {
            self.team.require_user(&format!("--agent {}", agent.name()))?;
        }
        let mut spec = match agent {
            AgentKind::External => {
                refuse!("an external member is not spawned"; "use `paneteam join {name}`")
            }
            _ if agent.is_ai() => self.ai_spec(name, agent, request)?,
            _ => self.program_spec(name, agent, request)?,
        };
        if !request.command.is_empty() {
            spec.command = request.command.clone();
        }
        spec.self_claim &= !request.once;
        spec.host = self.host_for(request)?;
        if spec.host.is_some() {
            if request.fork.is_some() {
                refuse!("a conversation cannot be copied to another host"; "spawn it with a prompt instead");
            }
            spec.worktree = (agent != AgentKind::Exec).then_some(true);
        }
        Ok(MemberSpec { spawned_by: Some(self.team.caller.clone()), once: request.once, ..spec })
    }

    /// A member spawns only onto the team file's hosts, and onto this machine only from here.
    fn host_for(&self, request: &Spawn) -> Result<Option<HostName>> {
        let team = self.team.spec();
        let own = self.team.host_of(&self.team.caller);
        let default = team.rules.defaults.as_ref().and_then(|it| it.host.as_ref());
        let host = match &request.host {
            Some(name) => HostName::parse(name)?,
            None => own.or(default).cloned(),
        };
        let of_file = team.members.iter().filter(|it| it.spawned_by.is_none());
        let listed = BTreeSet::from_iter(of_file.filter_map(|it| it.host.as_ref()).chain(default));
        if !self.team.caller.is_user()
            && host.as_ref().map_or(own.is_some(), |it| !listed.contains(it))
        {
            let hint = match listed.is_empty() {
                true => "leave the host out".to_owned(),
                false => format!("choose from: {}", text::list(listed)),
            };
            refuse!("{} can spawn only onto a host that the team file lists", self.team.caller; "{hint}");
        }
        Ok(host)
    }

    /// An agent spawns its own kind by default, and the user spawns the lead's kind.
    fn usual_agent(&self) -> AgentKind {
        let team = self.team.spec();
        let defaults = team.rules.defaults.as_ref().filter(|it| it.agent.is_ai());
        let example =
            self.ai_member(&self.team.caller).or(self.ai_member(team.lead())).or(defaults);
        example.map(|it| it.agent).unwrap_or_default()
    }

    fn ai_member(&self, name: &MemberName) -> Option<&MemberSpec> {
        self.team.spec().find(name).filter(|member| member.agent.is_ai())
    }

    /// An `exec` or `terminal` member, which takes only the environment of `[defaults]`.
    fn program_spec(
        &self,
        name: MemberName,
        agent: AgentKind,
        request: &Spawn,
    ) -> Result<MemberSpec> {
        if request.command.is_empty() {
            refuse!("{name} has no command"; "give one after --, such as: -- cargo test");
        }
        let for_ai = [
            ("role", &request.role),
            ("model", &request.model),
            ("permission-mode", &request.permission_mode),
            ("fork", &request.fork),
        ];
        if let Some((flag, _)) = for_ai.into_iter().find(|(_, value)| value.is_some()) {
            refuse!("--{flag} does nothing for the agent `{}`", agent.name(); "leave it out, or pass --agent claude");
        }
        let env = self.team.spec().rules.defaults.iter().flat_map(|it| it.env.clone()).collect();
        Ok(MemberSpec { env, ..MemberSpec::new(name, agent, self.team.record().folder.clone()) })
    }

    /// Starts from `[defaults]`, and adds the spawner's command and folder, and the lead's model
    /// and mode.
    fn ai_spec(&self, name: MemberName, agent: AgentKind, request: &Spawn) -> Result<MemberSpec> {
        if let Some(source) = &request.fork {
            let source = self.team.spec().member(source)?.agent;
            if agent != AgentKind::Claude || (source.is_ai() && source != agent) {
                refuse!("only Claude Code can copy a conversation, and only its own"; "spawn it with a prompt instead");
            }
        }
        let mut spec = self.default_spec(name, agent);
        let (lead, spawner) =
            (self.ai_member(self.team.spec().lead()), self.ai_member(&self.team.caller));
        if let Some(parent) = if self.team.caller.is_user() { lead } else { spawner } {
            if parent.agent == agent {
                spec.command = inheritable(parent);
                spec.sandbox |= parent.sandbox;
            }
            spec.folder = parent.folder.clone();
            // The parent's variables are meant for its own host.
            if parent.host == self.host_for(request)? {
                spec.env = parent.env.clone();
            }
        }
        if let Some(name) = &request.role {
            spec.role = self.role(name)?;
        }

        let roles_model = spec.role.as_ref().and_then(|role| role.model.clone());
        let leads_model = lead.filter(|lead| lead.agent == agent).and_then(|lead| {
            self.team.live_status(&lead.name).and_then(|it| it.model).or(lead.model.clone())
        });
        spec.model = request.model.clone().or(roles_model).or(leads_model).or(spec.model);

        let named_mode = match &request.permission_mode {
            Some(mode) => Some(PermissionMode::parse(mode)?),
            None => spec.role.as_ref().and_then(|role| role.permission_mode),
        };
        let leads_mode = lead.and_then(|lead| self.mode_handed_down(lead, agent));
        spec.permission_mode = named_mode.or(leads_mode).or(spec.permission_mode);
        if self.team.caller.is_user() { Ok(spec) } else { self.confine(spec, named_mode) }
    }

    /// Some keys of `[defaults]` are for its own kind of agent alone.
    fn default_spec(&self, name: MemberName, agent: AgentKind) -> MemberSpec {
        let plain = MemberSpec::new(name.clone(), agent, self.team.record().folder.clone());
        match self.team.spec().rules.defaults.clone() {
            Some(defaults) if defaults.agent == agent => MemberSpec { name, ..defaults },
            Some(defaults) => {
                let MemberSpec { command, model, allow, mcp_config, .. } = plain;
                MemberSpec { name, agent, command, model, allow, mcp_config, ..defaults }
            }
            None => plain,
        }
    }

    fn mode_handed_down(&self, lead: &MemberSpec, agent: AgentKind) -> Option<PermissionMode> {
        let mode = self.team.permission_mode_of(&lead.name)?;
        // Not every agent has `auto`, so another kind of agent gets the next stricter mode.
        Some(if mode == PermissionMode::Auto && lead.agent != agent {
            PermissionMode::AcceptEdits
        } else {
            mode
        })
    }

    /// Removes from `spec` each right that the spawner lacks. A looser mode that was asked for by
    /// name is refused instead.
    fn confine(
        &self,
        mut spec: MemberSpec,
        named_mode: Option<PermissionMode>,
    ) -> Result<MemberSpec> {
        let own = self.team.permission_mode_of(&self.team.caller).unwrap_or(PermissionMode::Manual);
        if let Some(mode) = named_mode.filter(|&mode| mode > own) {
            refuse!("{} cannot spawn a member in the mode {mode}, which is looser than its own, {own}", self.team.caller; "name a stricter mode or none, or ask the user to spawn it");
        }
        if spec.permission_mode.is_none_or(|mode| mode > own) {
            spec.permission_mode = Some(own);
        }
        let spawner = self.ai_member(&self.team.caller);
        spec.command = inheritable(&spec);
        spec.allow.retain(|rule| spawner.is_some_and(|it| it.allow.contains(rule)));
        if spawner.is_none_or(|it| it.mcp_config != spec.mcp_config) {
            spec.mcp_config = None;
        }
        if let Some(limits) = spawner.and_then(|spawner| spawner.role.as_ref()) {
            spec.role = Role::confined_by(spec.role, limits);
        }
        Ok(spec)
    }

    /// Chooses the checkout for a new member. A member spawned from a worktree never works in the
    /// user's checkout: a helper shares its spawner's worktree, and any other member gets its own.
    pub(super) fn with_checkout(&self, mut new: MemberSpec, asked: bool) -> MemberSpec {
        let wants_own = asked || new.role.as_ref().is_some_and(|role| role.isolated);
        let here =
            self.team.spec().find(&self.team.caller).map(|spawner| self.team.workplace(spawner));
        if let Some(here) = here
            && let Some(repo) = &self.team.record().repo
            && let Some((Some(_), within)) = repo.locate(&here)
        {
            let joins = new.once && !wants_own && new.host.is_none();
            new.folder = if joins { here.clone() } else { repo.top.iter().chain(within).collect() };
            new.worktree = Some(!joins);
        } else if wants_own {
            new.worktree = Some(true);
        }
        new
    }
}
