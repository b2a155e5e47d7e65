//! A spawned member's settings. Whoever spawns gains no right by it.

use anyhow::Result;

use super::{Spawn, Team};
use crate::agent::claude;
use crate::model::{AgentKind, MemberName, MemberSpec, Role, permission, refuse};

impl Team {
    pub(super) fn spec_for(&self, request: &Spawn) -> Result<MemberSpec> {
        let name = MemberName::for_member(&request.name)?;
        // An agent spawns its own kind, and a person the lead's.
        let parent =
            [&self.caller, self.spec().lead()].into_iter().filter_map(|it| self.spec().find(it));
        let mut kinds = parent.chain(&self.spec().rules.defaults).map(|it| it.agent);
        let implied = match request.command.is_empty() {
            true => kinds.find(|agent| agent.is_ai()).unwrap_or_default(),
            false => AgentKind::Terminal,
        };
        let agent = request.agent.as_deref().map_or(Ok(implied), AgentKind::parse)?;
        if !request.command.is_empty() || !agent.is_ai() {
            self.require_user("a command")?;
        }
        // A mode of the same name gives each agent other rights.
        if agent != implied {
            self.require_user(&format!("--agent {}", agent.name()))?;
        }
        let spec = match agent {
            _ if agent.is_ai() => self.ai_spec(name, agent, request)?,
            AgentKind::External => {
                refuse!("an external member is not spawned"; "use `paneteam join {name}`")
            }
            _ if request.command.is_empty() => {
                refuse!("{name} has no command"; "give one after --, such as: -- cargo test")
            }
            _ => {
                let for_ai = [
                    ("role", &request.role),
                    ("model", &request.model),
                    ("permission-mode", &request.permission_mode),
                    ("fork", &request.fork),
                ];
                if let Some((flag, _)) = for_ai.into_iter().find(|(_, value)| value.is_some()) {
                    refuse!("--{flag} does nothing for the agent `{}`", agent.name(); "leave it out, or pass --agent claude");
                }
                let env = self.spec().rules.defaults.iter().flat_map(|it| it.env.clone()).collect();
                MemberSpec { env, ..MemberSpec::new(name, agent, self.record().folder.clone()) }
            }
        };
        Ok(MemberSpec {
            command: if request.command.is_empty() {
                spec.command
            } else {
                request.command.clone()
            },
            self_claim: spec.self_claim && !request.once,
            spawned_by: Some(self.caller.clone()),
            once: request.once,
            ..spec
        })
    }

    /// The mode that a member is in, as far as is known.
    pub(super) fn permission_mode_of(&self, member: &MemberName) -> Option<String> {
        let reported = self.live_status(member).and_then(|status| status.permission_mode);
        reported.or_else(|| self.spec().find(member)?.permission_mode.clone())
    }

    /// `[defaults]`, with the program and the place of its spawner, and the lead's model and mode.
    fn ai_spec(&self, name: MemberName, agent: AgentKind, request: &Spawn) -> Result<MemberSpec> {
        let (team, is_user) = (self.spec(), self.caller.is_user());
        let source = request.fork.as_deref().map(|name| team.member(name)).transpose()?;
        if source
            .is_some_and(|it| agent != AgentKind::Claude || (it.agent.is_ai() && it.agent != agent))
        {
            refuse!("only Claude Code can copy a conversation, and only its own"; "spawn it with a prompt instead");
        }
        let plain = MemberSpec::new(name.clone(), agent, self.record().folder.clone());
        let mut spec = match team.rules.defaults.clone() {
            Some(defaults) if defaults.agent == agent => MemberSpec { name, ..defaults },
            Some(defaults) => {
                let MemberSpec { command, model, allow, mcp_config, .. } = plain;
                MemberSpec { name, agent, command, model, allow, mcp_config, ..defaults }
            }
            None => plain,
        };
        let ai = |name| team.find(name).filter(|member| member.agent.is_ai());
        let (lead, spawner) = (ai(team.lead()), ai(&self.caller));
        if let Some(parent) = if is_user { lead } else { spawner } {
            if parent.agent == agent {
                spec.command = claude::inheritable(&parent.command);
            }
            (spec.folder, spec.env) = (parent.folder.clone(), parent.env.clone());
        }
        if !is_user {
            spec.command = claude::inheritable(&spec.command);
            spec.allow.retain(|rule| spawner.is_some_and(|it| it.allow.contains(rule)));
            spec.mcp_config
                .take_if(|file| spawner.is_none_or(|it| it.mcp_config.as_ref() != Some(file)));
        }
        if let Some(name) = &request.role {
            spec.role = self.role(name)?;
        }
        let (roles_model, roles_mode) =
            spec.role.clone().map(|it| (it.model, it.permission_mode)).unwrap_or_default();
        if let Some(limits) = spawner.and_then(|spawner| spawner.role.as_ref()) {
            spec.role = Role::confined_by(spec.role, limits);
        }
        let leads_model = lead.filter(|lead| lead.agent == agent).and_then(|lead| {
            self.live_status(&lead.name).and_then(|it| it.model).or(lead.model.clone())
        });
        spec.model = request.model.clone().or(roles_model).or(leads_model).or(spec.model);

        let named =
            request.permission_mode.as_deref().map(permission::parse).transpose()?.or(roles_mode);
        let leads_mode = lead.and_then(|lead| self.permission_mode_of(&lead.name));
        // Not every agent has this one, and the next stricter is no surprise.
        let is_foreign =
            |mode: &str| mode == "auto" && lead.is_some_and(|lead| lead.agent != agent);
        let leads_mode =
            leads_mode.map(|mode| if is_foreign(&mode) { "acceptEdits".into() } else { mode });
        spec.permission_mode = named.clone().or(leads_mode).or(spec.permission_mode);
        if !is_user {
            let own = self
                .permission_mode_of(&self.caller)
                .unwrap_or_else(|| permission::MANUAL.to_owned());
            if let Some(mode) = named.filter(|mode| permission::is_looser(mode, &own)) {
                refuse!("{} cannot spawn a member in the mode {mode}, which is looser than its own, {own}", self.caller; "name a stricter mode or none, or ask the user to spawn it");
            }
            spec.permission_mode = spec
                .permission_mode
                .filter(|mode| !permission::is_looser(mode, &own))
                .or(Some(own));
        }
        Ok(spec)
    }
}
