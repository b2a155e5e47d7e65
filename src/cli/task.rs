//! `paneteam task`: the commands that add, list and change tasks.

use anstyle::Style;
use anyhow::Result;

use super::context::{Context, text_argument};
use super::output::{self, BAD, BOLD, BUSY, DIM};
use super::table::{plain, table};
use crate::model::{Assignment, Refusal, Stage, Task, TaskDraft, TaskId, text};
use crate::team::{Edit, Landing, TaskList, Team};

#[derive(clap::Subcommand)]
#[command(
    defer = true,
    after_help = "Example:  paneteam task add \"Fix the login\" && paneteam task list"
)]
pub enum Command {
    /// Add a task, and print its id
    #[command(
        after_help = "Example:  paneteam task add \"Run the suite\" --after 1,2 --owner tests"
    )]
    Add {
        /// `-` reads standard input; any lines after the first start the description
        subject: String,
        /// What is to be done; `-` reads standard input
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        description: Option<String>,
        /// The tasks that it waits for
        #[arg(long, value_name = "ID,...", value_delimiter = ',')]
        after: Vec<String>,
        /// The member that gets it [default: any idle AI teammate]
        #[arg(long, value_name = "NAME")]
        owner: Option<String>,
        /// A task with a higher number is handed out first
        #[arg(long, value_name = "N", allow_negative_numbers = true, default_value_t)]
        priority: i32,
    },
    /// Add the tasks of a Markdown checklist or a JSON array that have not been imported yet
    Import(super::task_import::Args),
    /// List every task
    #[command(after_help = "Example:  paneteam task list --json")]
    List,
    /// Show one task in full
    #[command(after_help = "Example:  paneteam task show 3")]
    Show { id: String },
    /// Take a task, or the next one that is ready, and print its id
    #[command(after_help = "Example:  paneteam task claim --as api")]
    Claim { id: Option<String> },
    /// Complete your task
    #[command(after_help = "Example:  paneteam task done 3 --result \"All 40 tests pass\"")]
    Done {
        id: String,
        /// What the lead and dependent tasks are told; `-` reads standard input
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        result: Option<String>,
        /// Do not run the gates; for people only
        #[arg(long)]
        skip_gates: bool,
    },
    /// Mark a task as failed; it holds its dependants until it is retried or reassigned
    #[command(after_help = "Example:  paneteam task fail 3 --reason \"No database\"")]
    Fail {
        id: String,
        /// Why; `-` reads standard input
        #[arg(
            long,
            value_name = "TEXT",
            allow_hyphen_values = true,
            default_value = "no reason given"
        )]
        reason: String,
    },
    /// Offer a failed task again
    #[command(after_help = "Example:  paneteam task retry 3")]
    Retry { id: String },
    /// Give a task back; the second release fails it
    #[command(after_help = "Example:  paneteam task release 3")]
    Release { id: String },
    /// Give a task to a member
    #[command(after_help = "Example:  paneteam task assign 3 api")]
    Assign { id: String, owner: String },
    /// Change a task's text, dependencies or priority
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
    #[command(after_help = "Example:  paneteam task edit 3 --after 1,2")]
    Edit {
        id: String,
        /// `-` reads standard input
        #[arg(long, value_name = "TEXT", group = "change")]
        subject: Option<String>,
        /// `-` reads standard input
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true, group = "change")]
        description: Option<String>,
        /// All the tasks that it waits for; "" for none
        #[arg(long, value_name = "ID,...", value_delimiter = ',', group = "change")]
        after: Option<Vec<String>>,
        /// A task with a higher number is handed out first
        #[arg(long, value_name = "N", allow_negative_numbers = true, group = "change")]
        priority: Option<i32>,
    },
    /// Let a task that is in review land
    #[command(after_help = "Example:  paneteam task accept 3")]
    Accept { id: String },
    /// Send back a task that is in review, or has landed and is not merged
    #[command(after_help = "Example:  paneteam task reject 3 --comment \"Keep the old flag\"")]
    Reject {
        id: String,
        /// What its member is told; `-` reads standard input
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        comment: Option<String>,
        /// Mark it as failed instead
        #[arg(long)]
        drop: bool,
    },
    /// Delete a task; its dependants stop waiting for it
    #[command(after_help = "Example:  paneteam task rm 3")]
    Rm { id: String },
}

pub fn run(command: Command, context: &Context) -> Result<()> {
    let (team, out) = (context.team()?, &context.out);
    let long = |argument: Option<String>| argument.map(text_argument).transpose();
    let print_id = |task: &Task| out.print(task, |task| task.id.to_string());
    let (done, task) = match command {
        Command::Add { subject, description, after, owner, priority } => {
            let (subject, description) = texts(Some(subject), description)?;
            let (subject, description) =
                (subject.unwrap_or_default(), description.unwrap_or_default());
            let draft =
                TaskDraft { subject, description, after, owner, priority, ..TaskDraft::default() };
            return team.tasks().add(&[draft])?.iter().try_for_each(print_id);
        }
        Command::Import(args) => return super::task_import::run(&args, &team, out),
        Command::List => return list(&team, context),
        Command::Show { id } => {
            let found = team.tasks().get(id.parse()?)?;
            return out.print(&found.task, |_| show(&found));
        }
        Command::Claim { id } => {
            let claimed = team.tasks().claim(id.map(|id| id.parse()).transpose()?)?;
            if let Some(note) = &claimed.note {
                output::note(note);
            }
            return print_id(&claimed.task);
        }
        Command::Done { id, result, skip_gates } => {
            let complete =
                if skip_gates { Landing::complete_without_gates } else { Landing::complete };
            let task = complete(&team.landing(), id.parse()?, long(result)?.as_deref())?;
            (if task.is_completed() { "Completed" } else { "Submitted" }, task)
        }
        Command::Accept { id } => {
            let task = team.landing().accept(id.parse()?)?;
            return out.print(&task, Task::describe_acceptance);
        }
        Command::Reject { id, comment, drop } => {
            let tasks = team.landing().reject(id.parse()?, long(comment)?.as_deref(), drop)?;
            return out.print(&tasks, |tasks| Task::describe_rejection(tasks));
        }
        Command::Fail { id, reason } => {
            ("Failed", team.tasks().fail(id.parse()?, &text_argument(reason)?)?)
        }
        Command::Retry { id } => ("Retrying", team.tasks().retry(id.parse()?)?),
        Command::Release { id } => {
            let task = team.tasks().release(id.parse()?)?;
            if task.failure().is_some() {
                output::note("that was its second release, so it has failed");
            }
            ("Released", task)
        }
        Command::Assign { id, owner } => ("Assigned", team.tasks().assign(id.parse()?, &owner)?),
        Command::Edit { id, subject, description, after, priority } => {
            let (subject, description) = texts(subject, description)?;
            let edit = Edit {
                subject,
                description,
                priority,
                after: after.as_deref().map(ids).transpose()?,
            };
            ("Edited", team.tasks().edit(id.parse()?, &edit)?)
        }
        Command::Rm { id } => ("Removed", team.tasks().remove(id.parse()?)?),
    };
    out.print(&task, |task| format!("{done} {}.", task.title()))
}

/// Returns a task's subject and description, of which one may come from standard input.
fn texts(
    subject: Option<String>,
    description: Option<String>,
) -> Result<(Option<String>, Option<String>)> {
    if subject.as_deref() != Some("-") {
        return Ok((subject, description.map(text_argument).transpose()?));
    }
    if description.as_deref() == Some("-") {
        crate::model::refuse!("standard input cannot be both the subject and the description"; "give `-` once");
    }
    let input = text_argument("-".into())?;
    let input = input.trim_start_matches('\u{feff}').trim();
    let (first, rest) = input.split_once('\n').unwrap_or((input, ""));
    let parts =
        Some(rest.trim().to_owned()).filter(|it| !it.is_empty()).into_iter().chain(description);
    Ok((Some(first.trim().to_owned()), parts.reduce(|all, next| all + "\n\n" + &next)))
}

/// An empty argument stands for no ids.
fn ids(arguments: &[String]) -> Result<Vec<TaskId>, Refusal> {
    arguments.iter().filter(|id| !id.is_empty()).map(|id| id.parse()).collect()
}

fn list(team: &Team, context: &Context) -> Result<()> {
    let list = team.tasks().list()?;
    context.out.print(&list.tasks.values().collect::<Vec<_>>(), |tasks| {
        if tasks.is_empty() {
            return "No tasks. Add one with `paneteam task add`.".to_owned();
        }
        let rows = tasks.iter().map(|task| {
            let owner = text::line(task.owner().unwrap_or("-"), 40);
            [plain(task.id), (list.progress(task), style(task)), plain(owner), plain(&task.subject)]
        });
        table(["ID", "STATUS", "OWNER", "SUBJECT"], rows)
    })
}

fn style(task: &Task) -> Style {
    match task.stage() {
        Stage::Completed => DIM,
        Stage::InProgress => BUSY,
        Stage::Failed => BAD,
        Stage::Pending => Style::new(),
    }
}

fn show(Assignment { task, waited_for, .. }: &Assignment) -> String {
    let blockers =
        TaskList { tasks: waited_for.iter().map(|task| (task.id, task.clone())).collect() };
    let mut shown =
        format!("{BOLD}Task {}: {}{BOLD:#}\n", task.id, text::line(&task.subject, usize::MAX));
    let facts = [
        ("Status", blockers.progress(task)),
        ("Waits for", task.landing_detail(jiff::Timestamp::now()).unwrap_or_default()),
        ("Priority", text::list(Some(task.meta().priority).filter(|&it| it != 0))),
        ("Change", text::list(task.meta().change.as_ref().map(|it| text::printable(&it.saved_as)))),
        ("Owner", text::line(task.owner().unwrap_or_default(), 60)),
        ("Tokens", text::list(task.meta().tokens)),
        ("Cost", text::list(task.meta().cost)),
        ("After", text::list(&task.blocked_by)),
        ("Blocks", text::list(&task.blocks)),
    ];
    for (name, fact) in facts.iter().filter(|(_, fact)| !fact.is_empty()) {
        shown += &format!("{name}: {fact}\n");
    }
    let texts = [
        ("Description", Some(task.description.as_str())),
        ("Result", task.meta().result.as_deref()),
        ("Failure", task.failure()),
        (
            "Last refusal",
            task.meta().refusal.as_ref().map(|it| &*it.cause).filter(|_| task.failure().is_none()),
        ),
    ];
    for (name, words) in texts {
        if let Some(words) = words.filter(|words| !words.is_empty()) {
            shown += &format!("{name}:\n{}", text::indented(words));
        }
    }
    shown
}
