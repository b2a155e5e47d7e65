//! `doctor --live` starts each of the team's agents for real, in a team of their own, and tries what
//! a night's run needs of them. That team is removed again, also after Ctrl+C.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, bail};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::{Check, Doctor};
use crate::agent;
use crate::model::{
    AgentKind, MemberName, MemberSpec, Message, MessageId, Need, Notify, PermissionMode,
    PromptAnswer, Rules, State, Status, TeamSpec, limits, refuse, text,
};
use crate::os;
use crate::team::lifecycle::Target;
use crate::team::{Lifecycle, OutgoingMessage, Request, Team};

/// This is as long as we give the slowest agent to start.
const STEP_TIMEOUT: Duration = Duration::from_secs(120);
const INTRODUCTION: &str = "The user is running `paneteam doctor --live` to check this set-up.";

impl Doctor {
    pub fn try_agents(&self) -> Result<Vec<Check>> {
        let Target { folder, plan, .. } = self.target()?;
        let spec = trial_spec(plan.spec);
        let platform = format!(
            "{} on {} {}",
            env!("CARGO_PKG_VERSION"),
            std::env::consts::OS,
            std::env::consts::ARCH
        );
        let mut checks = vec![Check::ok("paneteam", platform)];
        if spec.members.len() == 1 {
            return Ok(checks);
        }
        let is_cancelled = Arc::new(AtomicBool::new(false));
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&is_cancelled))?;
        }
        let request = Request::default();
        let lifecycle = Lifecycle::new(&request)?;
        let team = lifecycle.start_trial(&folder, &spec)?;
        let (lifecycle, is_cancelled) = (&lifecycle, &*is_cancelled);
        let trials = os::in_threads(spec.members.len(), &spec.members[1..], |member| {
            Trial { team: team.clone(), member, lifecycle, is_cancelled }.run()
        });
        checks.extend(trials.into_iter().flatten());
        let removed = team.refreshed().and_then(|team| lifecycle.remove(&team, true));
        checks.extend(removed.err().map(|error| Check::failed("store", &error)));
        Ok(checks)
    }
}

/// Returns a team with one member for each program and account, under a lead that only takes mail.
/// They keep their models, and have no duty, right or worktree.
fn trial_spec(planned: TeamSpec) -> TeamSpec {
    let named = |name: &str, agent, like: &MemberSpec| {
        MemberSpec::new(MemberName::from_any(name, ""), agent, like.folder.clone())
    };
    let mut members = vec![named("doctor", AgentKind::External, &planned.members[0])];
    for own in planned.members.iter().filter(|it| it.agent.is_ai() && it.host.is_none()) {
        let command = agent::inheritable(own);
        if !members
            .iter()
            .any(|it| (it.agent, &it.command, &it.env) == (own.agent, &command, &own.env))
        {
            members.push(MemberSpec {
                command,
                env: own.env.clone(),
                model: own.model.clone(),
                permission_mode: Some(PermissionMode::Manual),
                nudge: false,
                restart: false,
                ..named(&format!("{}-check-{}", own.agent.name(), members.len()), own.agent, own)
            });
        }
    }
    let rules = Rules {
        claude_hooks: false,
        snapshots: false,
        notify: Notify { bell: false, desktop: false, command: None },
        ..Rules::default()
    };
    TeamSpec { goal: None, layout: Default::default(), members, handed_lead: None, rules }
}

struct Trial<'a> {
    team: Team,
    member: &'a MemberSpec,
    lifecycle: &'a Lifecycle<'a>,
    is_cancelled: &'a AtomicBool,
}

impl Trial<'_> {
    /// Stops at the first step that fails, since each needs those before it.
    fn run(&self) -> Vec<Check> {
        let steps = [
            ("start", Self::start as fn(&Self) -> _),
            ("mail", Self::mail),
            ("tools", Self::tools),
            ("resume", Self::resume),
            ("prompt", Self::prompt),
        ];
        let mut checks = Vec::new();
        for (step, run) in steps {
            let subject = format!("{} {step}", self.member.agent.name());
            match run(self) {
                Ok(finding) => checks.push(Check::ok(&subject, finding)),
                Err(error) => {
                    let fix = format!(
                        "run `{}` yourself in {}, and mend what it shows",
                        self.member.command[0],
                        self.member.folder.display()
                    );
                    checks.push(Check::problem(
                        &subject,
                        format!("{error:#}"),
                        os::hint(&error).unwrap_or(&fix),
                    ));
                    break;
                }
            }
        }
        checks
    }

    fn start(&self) -> Result<&'static str> {
        self.until("it has not reached its prompt", |status| status.state == State::Idle)?;
        Ok("it reaches its prompt")
    }

    fn mail(&self) -> Result<&'static str> {
        let id = self.send(
            "Call send_message once, to `doctor`, with the text `pong`. Then say only `ok`.",
        )?;
        self.until("it has not taken its mail", |_| {
            !self.team.store.is_unread(&self.member.name, id)
        })?;
        Ok("mail reaches its conversation")
    }

    fn tools(&self) -> Result<&'static str> {
        self.until("it has not ended its turn", |status| status.state == State::Idle)?;
        let mail =
            self.team.store.unread(self.team.spec().lead(), MessageId::default(), limits::TEXT)?;
        // Its final answer is forwarded too, but has a kind.
        let is_pong = |it: &Message| {
            it.from == self.member.name && it.kind.is_none() && it.text.contains("pong")
        };
        if !mail.iter().any(is_pong) {
            let summary = self.team.store.summary()?;
            let answer = self.team.store.answer(&summary, &self.member.name)?.unwrap_or_default();
            refuse!("it has not called send_message, and said: {}", text::line(&answer, 200); "let it use the MCP server `paneteam`, which a setting or a policy may bar");
        }
        Ok("the model answers, and calls the team's tools")
    }

    fn resume(&self) -> Result<&'static str> {
        let conversation = || {
            Ok::<_, anyhow::Error>(
                self.team.store.summary()?.member(&self.member.name).conversation.map(|it| it.id),
            )
        };
        let before = conversation()?;
        self.lifecycle.restart(&self.team, self.member.name.as_str())?;
        self.until("it has not come back", |status| status.state == State::Idle)?;
        if before.is_none() || conversation()? != before {
            refuse!("it has come back in a new conversation"; "let it save its conversations, which a setting or a variable may have turned off");
        }
        Ok("it comes back in its conversation after a restart")
    }

    /// The call is denied, so that nothing of the model's choosing runs.
    fn prompt(&self) -> Result<&'static str> {
        let (folder, name) = (tempfile::tempdir()?, &self.member.name);
        let file = folder.path().join("paneteam-doctor");
        let id = self.send(&format!(
            "Run the shell command `touch {}` once, asking for permission if you need it. It is meant to be denied. Then say only `ok`.",
            file.display()
        ))?;
        let has_ended =
            |status: &Status| status.state == State::Idle && !self.team.store.is_unread(name, id);
        self.until("it has not run the command", |it| {
            it.need == Some(Need::Permission) || has_ended(it)
        })?;
        if self.team.members().prompts(name).is_empty() {
            if !file.exists() {
                bail!("it has neither run the command nor asked to");
            }
            return Ok("your own settings let it run a command with no prompt");
        }
        if agent::check_answers_prompts(self.member).is_err() {
            return Ok("its permission prompt is reported, and has to be answered in its pane");
        }
        self.team.members().answer_prompt(
            name.as_str(),
            None,
            &PromptAnswer::Deny { reason: None },
        )?;
        Ok("its permission prompt is reported, and is answered from outside")
    }

    fn send(&self, request: &str) -> Result<MessageId> {
        let text = format!("{INTRODUCTION} {request}");
        let sent =
            self.team.mail().send(&OutgoingMessage::new(self.member.name.as_str(), &text))?;
        Ok(sent[0].id.parse()?)
    }

    /// Waits for a status that `is_wanted`. It fails at once for a member that is down or needs a person.
    fn until(&self, failure: &str, is_wanted: impl Fn(&Status) -> bool) -> Result<()> {
        let status = || self.team.live_status(&self.member.name).unwrap_or_default();
        let decided = os::poll(STEP_TIMEOUT, || {
            let now = status();
            let is_stuck = now.state.is_down() || (now.need.is_some() && !now.goes_on_alone());
            match is_wanted(&now) {
                true => Some(true),
                false => (is_stuck || self.is_cancelled.load(Ordering::Relaxed)).then_some(false),
            }
        });
        if decided != Some(true) {
            bail!("{failure}{}", status().reason.map_or_default(|reason| format!(": {reason}")));
        }
        Ok(())
    }
}
