//! Running the gates. They run in the member's folder, and may call `paneteam`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::Tasks;
use crate::agent::claude::is_trusted;
use crate::model::{
    Event, Gate, GateEvent, GateKind, GateRefusal, MemberName, PermissionMode, Process, Refusal,
    Task, refuse, text,
};
use crate::os::{Environment, OrLog, applications, command, process};
use crate::remote::{FarMember, was_cut_off};
use crate::store::Change;
use crate::team::Team;
use crate::team::environment::TEAM;
use crate::team::handle::Relation;

/// This is set for a gate, so that one which causes its own event does not start itself for ever.
const INSIDE: &str = "PANETEAM_GATE";
/// This names the worktree or the task that a gate runs for, by which we find the processes that it leaves.
const GATE_RUN: &str = "PANETEAM_GATE_RUN";
/// How much of the end of a gate's output goes back to the member.
const FEEDBACK_BYTES: usize = 6000;

/// The gates of one event, ready to be run from any thread.
pub struct GateRun {
    gates: Vec<Gate>,
    /// The user has yet to trust the folder that some of them come from.
    lacks_trust: bool,
    input: Vec<u8>,
    folder: PathBuf,
    project_folder: String,
    env: Environment,
    /// No two runs with the same mark are under way at once.
    mark: String,
    /// A key or a hang-up in a runner's pane must not reach its gates.
    has_own_group: bool,
    /// The gates run on this member's host.
    far: Option<FarMember>,
}

#[derive(Default)]
pub struct GateOutcome {
    pub refusal: Option<GateRefusal>,
    /// Somebody else has killed a gate.
    pub was_killed: bool,
    /// The link to a gate's host was lost, so the outcome means nothing.
    pub was_cut_off: bool,
}

impl GateRun {
    pub fn run(&self) -> Option<GateRefusal> {
        self.run_while(|_| {}, || true).refusal
    }

    /// Every hook runs, as under Claude Code. The team file's lines stop at the first refusal. The
    /// outcome means nothing once `is_wanted` has returned false.
    pub fn run_while(
        &self,
        started: impl Fn(&Gate),
        mut is_wanted: impl FnMut() -> bool,
    ) -> GateOutcome {
        let mut outcome = GateOutcome::default();
        for gate in &self.gates {
            if gate.kind == GateKind::Background {
                self.start(gate).or_log("start a hook in the background");
            } else if (gate.kind == GateKind::Hook || outcome.refusal.is_none()) && is_wanted() {
                started(gate);
                let GateOutcome { refusal, was_killed, was_cut_off } =
                    self.run_one(gate, &mut is_wanted);
                outcome.was_cut_off |= was_cut_off;
                outcome.was_killed |= was_killed;
                outcome.refusal =
                    outcome.refusal.into_iter().chain(refusal).reduce(|first, next| GateRefusal {
                        feedback: format!("{}\n{}", first.feedback, next.feedback),
                        is_final: first.is_final || next.is_final,
                    });
            }
        }
        outcome
    }

    fn run_one(&self, gate: &Gate, is_wanted: impl FnMut() -> bool) -> GateOutcome {
        if self.lacks_trust && gate.awaits_trust_in.is_some() {
            let feedback = format!(
                "{} cannot run until the user trusts the folder in Claude Code, or sets claude_hooks = false under [gates]",
                gate.title()
            );
            return GateOutcome {
                refusal: Some(GateRefusal { feedback, is_final: true }),
                ..GateOutcome::default()
            };
        }
        let timeout = Duration::try_from_secs_f64(gate.seconds).unwrap_or(Duration::MAX);
        // A server that a gate leaves, or a gate whose caller was killed, would spoil the next one.
        let end_leftovers = || {
            let mark = OsString::from(format!("{GATE_RUN}={}", self.mark));
            let is_left =
                |it: &Process| applications::is_marked(it.id.pid, |all| all.contains(&mark));
            (gate.event == GateEvent::TaskCompleted)
                .then(|| process::end_trees(Duration::from_millis(200), is_left))
        };
        end_leftovers();
        let ran = command::run_while(
            timeout,
            self.command(gate).env(GATE_RUN, &self.mark),
            &self.input,
            is_wanted,
        );
        end_leftovers();
        let trouble = match ran {
            Ok(command::Finished { exit: Some(exit), stdout, stderr }) => {
                // A hook's JSON is read whole.
                let (for_stdout, for_stderr) = match gate.kind {
                    GateKind::Line => (FEEDBACK_BYTES / 2, FEEDBACK_BYTES / 2),
                    _ => (usize::MAX, FEEDBACK_BYTES),
                };
                let (stdout, stderr) =
                    (text::ending(&stdout, for_stdout), text::ending(&stderr, for_stderr));
                let refusal = gate.judge(exit.code(), &stdout, &stderr);
                return GateOutcome {
                    refusal,
                    was_killed: Gate::was_killed(exit.code()),
                    was_cut_off: self.far.is_some() && was_cut_off(exit),
                };
            }
            Ok(_) => format!("did not finish in {} s", gate.seconds),
            Err(error) => format!("could not be run: {error}"),
        };
        let refusal =
            GateRefusal { feedback: format!("{} {trouble}", gate.title()), is_final: false };
        GateOutcome { refusal: Some(refusal), ..GateOutcome::default() }
    }

    fn start(&self, gate: &Gate) -> Result<()> {
        let (mut command, input) = (self.command(gate), command::file_with(&self.input)?);
        let mut child = command.stdin(input).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        std::thread::spawn(move || child.wait());
        Ok(())
    }

    fn command(&self, gate: &Gate) -> Command {
        let words = gate.words(&self.project_folder);
        let mut command = self.env.command(Path::new(&words[0]));
        command.args(&words[1..]).envs(&gate.env).current_dir(&self.folder);
        if let Some(far) = &self.far {
            command = far.command(&command);
        }
        if self.has_own_group {
            command.process_group(0);
        }
        command
    }
}

impl Team {
    /// Leaves out the project's own hooks while the user has not trusted its folder. One that
    /// guards a task's completion stays, and refuses without being run.
    pub(in crate::team) fn gates_in_force(&self, event: GateEvent) -> impl Iterator<Item = &Gate> {
        self.spec().rules.gates_at(event).filter(move |gate| {
            (event == GateEvent::TaskCompleted && gate.kind != GateKind::Background)
                || !self.lacks_trust(gate)
        })
    }

    fn lacks_trust(&self, gate: &Gate) -> bool {
        gate.awaits_trust_in.as_ref().is_some_and(|file| !is_trusted(&self.record().folder, file))
    }
}

impl Tasks<'_> {
    pub(in crate::team) fn has_gates(&self, event: GateEvent) -> bool {
        self.team.gates_in_force(event).next().is_some()
    }

    /// The gates with the input that Claude Code would give its hooks.
    pub(in crate::team) fn gate_run(
        &self,
        event: GateEvent,
        task: Option<&Task>,
        env: Environment,
    ) -> Result<GateRun> {
        self.gate_run_in(
            self.team.caller_with_worktree().map(|member| &member.name),
            event,
            task,
            env,
        )
    }

    /// The gates run in the caller's folder as it is in the worktree `place`, or in the user's checkout.
    pub(in crate::team) fn gate_run_in(
        &self,
        place: Option<&MemberName>,
        event: GateEvent,
        task: Option<&Task>,
        mut env: Environment,
    ) -> Result<GateRun> {
        let member = self.team.spec().find(&self.team.caller);
        let folder =
            self.team.folder_in(place, member.map_or(&self.team.record().folder, |it| &it.folder));
        let conversation = self.team.store.summary()?.member(&self.team.caller).conversation;
        let (session, transcript) = conversation.map(|it| (it.id, it.transcript)).unzip();
        let mode = self
            .team
            .permission_mode_of(&self.team.caller)
            .filter(|&mode| mode != PermissionMode::Manual);
        let mut input = json!({
            "session_id": session.unwrap_or_default(), "transcript_path": transcript.unwrap_or_default(),
            "cwd": folder, "permission_mode": mode.map_or("default".to_owned(), |mode| mode.to_string()),
            "hook_event_name": event.name(), "teammate_name": self.team.caller, "team_name": self.team.name(),
        });
        if let Some(task) = task {
            input["task_id"] = json!(task.id);
            input["task_subject"] = json!(task.subject);
            input["task_description"] = json!(task.description);
            env.set("PANETEAM_TASK", task.id.to_string());
        }
        let project_folder = self.team.folder_in(place, &self.team.record().folder);
        env.set("CLAUDE_PROJECT_DIR", &project_folder);
        env.set(TEAM, self.team.name().as_str());
        env.set("PWD", &folder);
        env.set(INSIDE, event.name());
        self.team.fit_environment(place, &mut env);
        let subject = place.map_or_else(
            || format!("task/{}", text::list(task.map(|it| it.id))),
            ToString::to_string,
        );
        Ok(GateRun {
            lacks_trust: self.team.gates_in_force(event).any(|gate| self.team.lacks_trust(gate)),
            gates: self.team.gates_in_force(event).cloned().collect(),
            input: format!("{input}\n").into_bytes(),
            folder,
            project_folder: project_folder.to_string_lossy().into_owned(),
            env,
            mark: format!("{}/{}/{subject}", self.team.record().run, event.name()),
            has_own_group: self.team.relation == Relation::Runner,
            far: place.and_then(|place| self.team.far_member(place)),
        })
    }

    /// Refuses a new task if a gate does.
    pub(super) fn pass_creation_gates(&self, task: &Task) -> Result<()> {
        let event = GateEvent::TaskCreated;
        check_not_inside(event)?;
        let Some(gate) = self.gate_run(event, Some(task), Environment::current())?.run() else {
            return Ok(());
        };
        let what = format!("the task \"{}\" was not added", text::line(&task.subject, 80));
        Err(self
            .team
            .store
            .change(|change| self.record_refusal(change, event, &gate, &what, true))?
            .into())
    }

    /// Records that a gate has refused the caller, with the consequence `what`. If `may_tell`, its
    /// superior is told after some refusals in a row. Returns what to tell the caller.
    pub(in crate::team) fn record_refusal(
        &self,
        change: &mut Change<'_>,
        gate: GateEvent,
        GateRefusal { feedback, is_final }: &GateRefusal,
        what: &str,
        may_tell: bool,
    ) -> Result<Refusal> {
        let (member, superior) = (&self.team.caller, self.team.spec().superior(&self.team.caller));
        let refusals = change.summary()?.member(member).refusals + 1;
        change.record(Event::Refused { member: member.clone(), gate, feedback: feedback.clone() });
        if refusals == Gate::MOST_REFUSALS && may_tell && !member.is_user() {
            let notice = format!(
                "A gate has refused {member} {refusals} times in a row, and {what}. {feedback}"
            );
            change.post(&MemberName::system(), &superior, notice);
        }
        let hint = match member.is_user() {
            false if refusals >= Gate::MOST_REFUSALS => {
                format!("{superior} has been told; unless you can now mend this, end your turn")
            }
            _ if *is_final => "do not try again".to_owned(),
            _ if gate == GateEvent::TaskCompleted => {
                "mend that, and complete the task again".to_owned()
            }
            _ => "mend that, and try again".to_owned(),
        };
        Ok(Refusal::new(format!("{what}, since the gate {feedback}"), hint))
    }
}

pub fn check_not_inside(event: GateEvent) -> Result<()> {
    if std::env::var_os(INSIDE).is_some_and(|inside| inside == event.name()) {
        refuse!("a {} gate cannot do what would start it again", event.name(); "take that command out of the gate");
    }
    Ok(())
}
