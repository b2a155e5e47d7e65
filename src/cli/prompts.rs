use anyhow::Result;
use serde::Serialize;

use super::Context;
use super::output::BOLD;
use crate::model::{MemberName, Prompt, text};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:  paneteam prompts && paneteam approve api 3f9a1c
           paneteam deny api")]
pub struct Args {
    member: String,
    /// The prompt's id, so that no later one is answered in its place [default: its only one]
    request: Option<String>,
}

#[derive(Serialize)]
struct Row {
    member: MemberName,
    #[serde(flatten)]
    prompt: Prompt,
}

pub fn list(context: &Context) -> Result<()> {
    let members = context.team()?.overview()?.members.into_iter();
    let rows = members.flat_map(|it| {
        it.prompts.into_iter().map(move |prompt| Row { member: it.name.clone(), prompt })
    });
    context.out.print(&rows.collect::<Vec<_>>(), |rows| match rows.is_empty() {
        true => "No tool call waits for permission.".to_owned(),
        false => {
            rows.iter().map(show).collect::<String>()
                + "Answer with `paneteam approve MEMBER ID` or `paneteam deny MEMBER ID`."
        }
    })
}

pub fn decide(args: &Args, allow: bool, context: &Context) -> Result<()> {
    let (member, prompt) = context.team()?.decide(&args.member, args.request.as_deref(), allow)?;
    let verb = if allow { "Approved" } else { "Denied" };
    context.out.print(&Row { member, prompt }, |row| format!("{verb} {}", show(row)))
}

/// The whole call, with each argument.
fn show(Row { member, prompt }: &Row) -> String {
    format!(
        "{BOLD}{member} {}{BOLD:#}: {}\n{}",
        prompt.id,
        prompt.tool,
        text::indented(&prompt.arguments())
    )
}
