//! What each tool does, and what it tells the model.

use anyhow::Result;

use super::arguments::{
    Action, AddTasks, ClaimTask, CompleteTask, ListTasks, ReadInbox, Reference, SendMessage,
    StopTeammate, UpdateTask, given,
};
use crate::model::{Message, State, Task, TaskDraft, TaskStatus, limits, refuse, text};
use crate::team::{OutgoingMessage, Spawned, TURN_TIME, Team, handover_text, role_notes};

/// The most bytes in one reply. Claude Code rejects a result of more than 25,000 tokens.
const PAGE: usize = 40_000;
const LISTED_TASKS: usize = 200;

const THEN_WAIT: &str = "If you have nothing else to do, end your turn: mail wakes you.";

pub fn send(team: &Team, call: &SendMessage) -> Result<String> {
    let reply_to = call.reply_to.as_deref().filter(|id| !id.is_empty());
    let message = OutgoingMessage {
        reply_to,
        urgent: call.urgent == Some(true),
        ..OutgoingMessage::new(&call.to, &call.text)
    };
    let lines = team.mail().send(&message)?.into_iter().map(|sent| match sent.why {
        Some(why) => format!(
            "Queued {} for {}, who is {why}; it waits until they are back.\n",
            sent.id, sent.to
        ),
        None => format!("Sent {} to {}.\n", sent.id, sent.to),
    });
    Ok(lines.chain([THEN_WAIT.to_owned()]).collect())
}

pub fn inbox(team: &Team, call: &ReadInbox) -> Result<String> {
    let wanted = given(call.id.clone());
    if let Some(id) = &wanted {
        let receipt = team.mail().receipt(id)?;
        let is_sent = receipt.from.name == *team.caller()
            && (receipt.to != *team.caller() || id.contains('@'));
        if is_sent {
            return Ok(format!("Your {id} to {} is {}.", receipt.to, receipt.state));
        }
    }
    let id = wanted.as_deref().map(str::parse).transpose()?;
    let is_pushed = team.mail().is_pushed();
    if is_pushed && call.offset.is_none() {
        // The runner is about to deliver this mail. Showing it here would put it in the
        // conversation twice.
        let mut coming = team.mail().peek(limits::TEXT)?;
        coming.retain(|message| id.is_none_or(|id| id == message.id));
        if !coming.is_empty() {
            let mail = text::list(coming.iter().map(|it| format!("{} from {}", it.id, it.from)));
            return Ok(format!(
                "On its way to you: {mail}. It arrives by itself, so carry on or end your turn."
            ));
        }
    }
    if let Some(id) = id {
        return Ok(page(&team.mail().message(id)?, call.offset.unwrap_or(0)));
    }
    let mut reply = String::new();
    if !is_pushed {
        team.mail().read(PAGE, |message| {
            reply += &page(message, 0);
            Ok(())
        })?;
    }
    Ok(if reply.is_empty() { format!("No unread mail. {THEN_WAIT}") } else { reply })
}

fn page(message: &Message, offset: usize) -> String {
    let start = message.text.floor_char_boundary(offset);
    let part = text::head(&message.text[start..], PAGE);
    let more = match start + part.len() {
        end if end < message.text.len() => {
            format!("(for the rest, call read_inbox with id \"{}\" and offset {end})\n", message.id)
        }
        _ => String::new(),
    };
    format!("{}:\n{}{more}", message.heading(), text::indented(part))
}

pub fn status(team: &Team) -> Result<String> {
    let overview = team.status().overview()?;
    let mut lines = vec![format!("Team {}. You are {}.", overview.team, team.caller())];
    lines.extend(overview.goal.map(|goal| format!("Goal: {goal}")));
    lines.extend(overview.members.iter().map(|member| {
        let lead = if member.lead { ", lead" } else { "" };
        let task = member.task.map(|id| format!(", on task {id}")).unwrap_or_default();
        let task = task + if member.paused { ", paused" } else { "" };
        let reason = member.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        format!(
            "{} ({}{lead}): {}{task}{reason}",
            member.name,
            member.agent_and_host(),
            member.state.name()
        )
    }));
    lines.push(format!("Tasks: {}", overview.tasks));
    lines.extend(overview.landing.lines());
    lines.extend(
        team.worktrees()
            .branches()
            .iter()
            .map(|work| format!("{}: {}", work.branch, work.summary())),
    );
    Ok(lines.join("\n"))
}

pub fn list(team: &Team, call: &ListTasks) -> Result<String> {
    if let Some(id) = Reference::optional_id(call.id.as_ref())? {
        return Ok(serde_json::to_string(&team.tasks().get(id)?.task)?);
    }
    let list = team.tasks().list()?;
    // If the list has to be cut, the open tasks are the ones that matter.
    let mut tasks: Vec<&Task> = list.tasks.values().collect();
    tasks.sort_by_key(|task| task.is_completed());
    let mut lines: Vec<_> = (tasks.iter().take(LISTED_TASKS))
        .map(|task| {
            let owner = task
                .owner()
                .map(|owner| format!(", {}", text::line(owner, 40)))
                .unwrap_or_default();
            format!(
                "{} [{}{owner}] {}",
                task.id,
                list.progress(task),
                text::line(&task.subject, 120)
            )
        })
        .collect();
    match tasks.len() {
        0 => lines.push("There are no tasks.".to_owned()),
        total if total > LISTED_TASKS => {
            lines.push(format!("… and {} more.", total - LISTED_TASKS))
        }
        _ => {}
    }
    Ok(lines.join("\n"))
}

pub fn add(team: &Team, call: AddTasks) -> Result<String> {
    team.landing().check_plan_mode("add_tasks", None)?;
    let tasks =
        team.tasks().add(&call.tasks.into_iter().map(TaskDraft::from).collect::<Vec<_>>())?;
    let has_self_claimer = team.spec().members.iter().any(|member| team.spec().self_claims(member));
    let next = match has_self_claimer || tasks.iter().all(|task| task.owner.is_some()) {
        true => {
            "End your turn: they are handed out as they unblock, and the lead is woken with the results."
        }
        false => {
            "No teammate takes unowned tasks: spawn some, assign them with update_task, or claim them yourself."
        }
    };
    Ok(format!("Added {}. {next}", text::list(tasks.iter().map(Task::title))))
}

pub fn claim(team: &Team, call: ClaimTask) -> Result<String> {
    Ok(handover_text(&team.tasks().claim(Reference::optional_id(call.id.as_ref())?)?, None))
}

pub fn complete(team: &Team, call: &CompleteTask) -> Result<String> {
    team.landing().check_plan_mode("complete_task", None)?;
    let task = team.landing().complete(call.id.id()?, Some(&call.result))?;
    if !task.is_completed() {
        return Ok(format!(
            "Submitted {}. Change no more files, and end your turn now: you are woken if it is refused.",
            task.title()
        ));
    }
    let next = match team
        .spec()
        .find(team.caller())
        .is_some_and(|member| team.spec().self_claims(member))
    {
        true => "End your turn now: your next task will be handed to you.",
        false => {
            "Only tasks that are assigned to you are handed to you. Take another with claim_task, or end your turn."
        }
    };
    Ok(format!("Completed {}. {next}", task.title()))
}

pub fn update(team: &Team, call: &UpdateTask) -> Result<String> {
    let id = call.id.id()?;
    let action = serde_json::to_value(call.action)?;
    team.landing().check_plan_mode("update_task", action.as_str())?;
    let (owner, reason) = (given(call.owner.clone()), given(call.reason.clone()));
    let (done, task) = match (call.action, &owner, &reason) {
        (Action::Assign, Some(owner), _) => ("Assigned", team.tasks().assign(id, owner)?),
        (Action::Assign, None, _) => refuse!("assign needs an owner"; "call again with `owner`"),
        (Action::Fail, _, Some(reason)) => ("Failed", team.tasks().fail(id, reason)?),
        (Action::Fail, _, None) => refuse!("fail needs a reason"; "call again with `reason`"),
        (Action::Release, ..) => {
            let task = team.tasks().release(id)?;
            (
                if task.failure().is_some() { "A second release has failed" } else { "Released" },
                task,
            )
        }
        (Action::Accept, ..) => {
            return Ok(format!("{} {THEN_WAIT}", team.landing().accept(id)?.describe_acceptance()));
        }
        (Action::Reject, _, None) => {
            refuse!("reject needs a reason"; "call again with `reason`, and say what to mend")
        }
        (Action::Reject, _, reason) => {
            let tasks = team.landing().reject(id, reason.as_deref(), false)?;
            return Ok(format!("{} {THEN_WAIT}", Task::describe_rejection(&tasks)));
        }
        (Action::Retry, ..) => ("Retrying", team.tasks().retry(id)?),
        (Action::Remove, ..) if !team.directs() => {
            refuse!("only the lead removes a task"; "fail it with a reason, or ask the lead")
        }
        (Action::Remove, ..) => {
            let task = team.tasks().remove(id)?;
            let freed = Some(text::list(&task.blocks)).filter(|ids| !ids.is_empty());
            let freed = freed.map_or_default(|ids| format!(" Task {ids} no longer waits for it."));
            return Ok(format!("Removed {}.{freed}", task.title()));
        }
        (Action::Edit, ..) => {
            let was_started = team.tasks().get(id)?.task.status == TaskStatus::InProgress;
            let task = team.tasks().edit(id, &call.edit()?)?;
            if was_started && task.status == TaskStatus::Pending {
                return Ok(format!(
                    "Put back {}. End your turn now: it is handed to you again once it is unblocked.",
                    task.title()
                ));
            }
            let blockers = Some(text::list(&task.blocked_by)).filter(|ids| !ids.is_empty());
            let blockers = blockers.map_or_default(|ids| format!(" It comes after task {ids}."));
            return Ok(format!("Edited {}.{blockers}", task.title()));
        }
    };
    Ok(format!("{done} {}. {THEN_WAIT}", task.title()))
}

pub fn spawn(spawned: Spawned) -> Result<String> {
    let team = spawned.team.clone();
    let task = spawned.added_task().map_or_default(|id| format!(" Its prompt is task {id}."));
    // An agent makes these calls one after another, so waiting would keep its teammates from
    // starting together.
    let (spec, state) = if team.mail().is_pushed() {
        (spawned.watch_start(), "is starting, and you are told if it cannot".to_owned())
    } else {
        let (spec, status) = spawned.await_running()?;
        match (status.state, status.reason) {
            (State::Waiting, Some(reason)) => {
                (spec, format!("has started, and waits for the user: {reason}"))
            }
            _ => (spec, "is running".to_owned()),
        }
    };
    let (reader, spawner) = (team.spec().superior(&spec.name), team.caller());
    let next = match reader == *spawner {
        true => "Spawn any others, then end your turn: its answer will wake you.".to_owned(),
        false => format!(
            "Its answers go to {reader}; you hear only what it mails you. For an answer of your own, spawn with `once`."
        ),
    };
    let work_hint = team.team_work_hint(spawner).filter(|_| spec.worktree == Some(true));
    let notes: String =
        role_notes([&spec]).iter().chain(&work_hint).map(|note| format!(" {note}")).collect();
    Ok(format!("{} {state}.{task}{notes} {next}", spec.name))
}

pub fn stop(team: &Team, call: &StopTeammate) -> Result<String> {
    let (member, tasks) = team.members().order_stop(&call.name, TURN_TIME)?;
    let tasks = match text::line(&text::list(tasks), 200) {
        ids if ids.is_empty() => ids,
        ids => format!(" Whatever it has not completed of task {ids} is then released."),
    };
    Ok(format!("{member} stops after its turn, or in {} s.{tasks}", TURN_TIME.as_secs()))
}
