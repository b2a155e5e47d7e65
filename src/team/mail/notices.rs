//! The texts that paneteam itself sends to members. Models follow them literally, so each names the
//! next step, and none invites a reply.

use crate::model::{AgentKind, Assignment, MemberName, Message, MessageKind, Problem, Task, text};

/// How much of one task's result is quoted, and of all the results in one notice.
const ONE_RESULT: usize = 8_000;
const ALL_RESULTS: usize = 48_000;

pub const CUT_OFF: &str = "Your program was stopped in the middle of a turn or a background job, and has been started again. \
    Any command that you were running has been ended. Check how far you got, and carry on.";

pub const LOST_CONVERSATION: &str = "You have been started again in a new conversation, in the middle of your work. \
    Look at the folder and at list_tasks to see how far it got, and carry on.";

pub const NUDGE: &str =
    "Your last turn broke off at an API error or a usage limit. Carry on from where you were.";

pub const BUDGET_STOP: &str = "Your turn was interrupted, since the team's budget was spent. \
    The user has raised it. Check how far you got, and carry on.";

/// Quotes the `mail` that a dropped conversation has not answered. It is cut short, since it may be
/// what has filled the context. A task and a review are handed over again by other means.
pub fn open_mail(mail: &[Message]) -> Option<String> {
    let is_needed = |it: &&Message| {
        matches!(it.kind, None | Some(MessageKind::Goal | MessageKind::Results))
            && ![CUT_OFF, LOST_CONVERSATION, NUDGE].contains(&it.text.as_str())
    };
    let quote = |it: &Message| {
        let opening = text::opening(&it.text, ONE_RESULT, "cut short");
        format!("\n{}:\n{}", it.heading(), text::indented(&opening))
    };
    let quotes: String = mail.iter().filter(is_needed).map(quote).collect();
    let quotes = text::opening(&quotes, ALL_RESULTS, "cut short");
    (!quotes.is_empty()).then(|| {
        format!("Your last conversation grew too long before you had answered this mail.\n{quotes}")
    })
}

pub fn warning(problem: &Problem) -> String {
    let limit = match problem {
        Problem::Timeout { seconds } => format!("{seconds} seconds"),
        Problem::Tokens { limit } => format!("{limit} tokens"),
        Problem::Loop { .. } | Problem::Overflow => {
            return format!(
                "You have {problem}. Try another way, or say what blocks you. If you are waiting for something, put `sleep` in the command."
            );
        }
    };
    format!(
        "You have used most of the {limit} that you have for your task, and will be stopped at that limit. Finish now, or fail the task with update_task and say what is left."
    )
}

/// The task is given again, since a loop may have pushed it far back in the conversation.
pub fn interrupted(problem: &Problem, task: Option<&Assignment>) -> String {
    let task = task.map(|it| {
        format!(" If you cannot, fail the task with update_task.\n\n{}", handover_text(it, None))
    });
    format!(
        "Your turn was stopped, since you {problem}. Go on in another way.{}",
        task.unwrap_or_default()
    )
}

pub fn set_aside(
    member: &MemberName,
    task: &Task,
    problem: &Problem,
    has_worktree: bool,
) -> String {
    let id = task.id;
    let work = match has_worktree {
        true => format!("Its work is saved, and `paneteam diff {id}` shows it."),
        false => "Its edits are still in the folder.".to_owned(),
    };
    format!(
        "{member}'s {} is set aside, since {member} {problem}. {work} Change the task or split it before `paneteam task retry {id}`.",
        task.title()
    )
}

/// Tells a member of a native team, which was at work, to go on in this one.
pub fn adopted(task: Option<&Task>) -> String {
    let task = task.map(|it| {
        format!(" Your {} is still open; when it is done, call complete_task.", it.title())
    });
    format!(
        "Your team's lead process has died, and paneteam now runs the team, with the same tasks. \
        Check how far you got, and carry on.{}",
        task.unwrap_or_default()
    )
}

pub fn recap(to: &MemberName, text: String) -> Message {
    Message { kind: Some(MessageKind::Recap), ..Message::new(MemberName::system(), to, text) }
}

pub fn task_edited(task: &Task) -> String {
    let Task { id, subject, description, .. } = task;
    format!("Your task {id} has been changed. It now reads: {subject}\n\n{description}")
}

pub fn reminder(task_title: &str) -> String {
    format!(
        "Your {task_title} is still open. If it is done, call complete_task; if not, carry on, or fail or release it with update_task."
    )
}

/// Tells a member that its task is no longer its own.
pub fn task_withdrawn(to: &MemberName, task: &Task, what_happened: &str) -> Message {
    let text = format!("Your {} {what_happened}. Stop work on it.", task.title());
    Message {
        kind: Some(MessageKind::TaskWithdrawn),
        ..Message::new(MemberName::system(), to, text)
    }
}

pub fn handover(to: &MemberName, assignment: &Assignment, agent: AgentKind) -> Message {
    let (text, task) = (handover_text(assignment, Some(agent)), assignment.task.id);
    Message {
        kind: Some(MessageKind::Handover { task }),
        ..Message::new(MemberName::system(), to, text)
    }
}

/// Gives a member a task, with the results of those that it waited for.
pub fn handover_text(
    Assignment { task, waited_for, note }: &Assignment,
    agent: Option<AgentKind>,
) -> String {
    let id = task.id;
    let mut parts = vec![format!("Task {id} is yours: {}", task.subject), task.description.clone()];
    if !waited_for.is_empty() {
        parts.push(format!("It waited for:\n{}", outcomes(waited_for)));
    }
    parts.extend(
        task.meta()
            .refusal
            .as_ref()
            .map(|it| format!("An earlier attempt was refused: {}", it.cause)),
    );
    parts.extend(note.clone());
    parts.push(match agent {
        Some(AgentKind::Terminal) => {
            format!("When it is done, run: paneteam task done {id} --result TEXT")
        }
        _ => format!("When it is done, call complete_task with id \"{id}\" and your result."),
    });
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

/// Tells the lead how a member's tasks ended, and what it said afterwards.
pub fn report(tasks: &[Task], answer: Option<&str>) -> String {
    let is_quoted = |answer: &str| {
        tasks
            .iter()
            .any(|task| task.meta().result.as_deref() == Some(answer) && answer.len() <= ONE_RESULT)
    };
    match answer.map(str::trim).filter(|answer| !answer.is_empty() && !is_quoted(answer)) {
        Some(answer) if tasks.is_empty() => answer.to_owned(),
        Some(answer) => format!("{}\n\n{answer}", outcomes(tasks)),
        None => outcomes(tasks),
    }
}

fn outcomes(tasks: &[Task]) -> String {
    let max_bytes = (ALL_RESULTS / tasks.len().max(1)).min(ONE_RESULT);
    let outcome = |task: &Task| {
        let (title, rest) = (task.title(), format!("the rest is in task {}", task.id));
        let quote = |words| text::opening(words, max_bytes, &rest);
        match (task.failure(), &task.meta().result) {
            (Some(reason), _) => format!(
                "Failed {title}, which holds its dependants until it is retried or reassigned: {}",
                quote(reason)
            ),
            (None, Some(result)) if task.is_completed() && !result.is_empty() => {
                format!("Completed {title}: {}", quote(result))
            }
            (None, _) if task.is_completed() => format!("Completed {title}."),
            (None, _) if task.is_put_back() => {
                format!("Put back {title}, to wait for task {}.", text::list(&task.blocked_by))
            }
            (None, _) => format!("Released {title}, unfinished."),
        }
    };
    tasks.iter().map(outcome).collect::<Vec<_>>().join("\n")
}
