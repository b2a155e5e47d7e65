//! `paneteam prompts`, `approve` and `deny`: list and answer permission prompts.

use anyhow::Result;
use serde::Serialize;

use super::context::Context;
use super::output::BOLD;
use crate::model::{MemberName, Prompt, PromptAnswer, text};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:  paneteam prompts && paneteam approve api 3f9a1c
           paneteam approve api --always")]
pub struct ApproveArgs {
    #[command(flatten)]
    which: WhichPrompt,
    /// Also allow this member the same command, file or call for the rest of this run
    #[arg(long)]
    always: bool,
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:  paneteam prompts && paneteam deny api 3f9a1c
           paneteam deny api --reason \"Do not push; I will do that\"")]
pub struct DenyArgs {
    #[command(flatten)]
    which: WhichPrompt,
    /// Tell the model why, or what to do instead
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
}

#[derive(clap::Args)]
struct WhichPrompt {
    member: String,
    /// The prompt's id, so that no later one is answered in its place [default: its only one]
    request: Option<String>,
}

#[derive(Serialize)]
struct Row {
    member: MemberName,
    #[serde(flatten)]
    prompt: Prompt,
    /// The later calls that `--always` has approved.
    #[serde(skip_serializing_if = "Option::is_none")]
    covers: Option<String>,
}

pub fn list(context: &Context) -> Result<()> {
    let (team, mut rows) = (context.team()?, Vec::new());
    for member in &team.spec().members {
        for prompt in team.members().prompts(&member.name) {
            rows.push(Row { member: member.name.clone(), prompt, covers: None });
        }
    }
    context.out.print(&rows, |rows| match rows.is_empty() {
        true => "No tool call waits for permission.".to_owned(),
        false => {
            rows.iter().map(show).collect::<String>()
                + "Answer with `paneteam approve MEMBER ID` or `paneteam deny MEMBER ID`."
        }
    })
}

pub fn approve(args: &ApproveArgs, context: &Context) -> Result<()> {
    let answer = if args.always { PromptAnswer::ApproveAlways } else { PromptAnswer::Approve };
    decide(&args.which, &answer, context)
}

pub fn deny(args: &DenyArgs, context: &Context) -> Result<()> {
    decide(&args.which, &PromptAnswer::Deny { reason: args.reason.clone() }, context)
}

fn decide(which: &WhichPrompt, answer: &PromptAnswer, context: &Context) -> Result<()> {
    let (member, prompt, approval) =
        context.team()?.members().answer_prompt(&which.member, which.request.as_deref(), answer)?;
    let verb = if answer.allows() { "Approved" } else { "Denied" };
    let covers = approval.map(|it| it.describe(&member));
    let row = Row { member, prompt: Prompt { denied_at: None, ..prompt }, covers };
    context.out.print(&row, |row| format!("{verb} {}", show(row)))
}

/// Formats the tool call with all of its arguments.
fn show(Row { member, prompt, covers }: &Row) -> String {
    format!(
        "{BOLD}{member} {}{BOLD:#}: {}{}\n{}{}",
        prompt.id,
        text::line(&prompt.tool, 200),
        prompt.time_left(jiff::Timestamp::now()).map_or_default(|it| format!(" ({it})")),
        text::indented(&prompt.arguments()),
        covers.as_deref().unwrap_or_default()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tools_name_cannot_act_on_the_terminal_or_pass_for_an_argument() {
        let prompt = Prompt {
            id: "3f9a1c".into(),
            tool: "Read\n  file_path: a\x1b[8m".into(),
            input: serde_json::json!({ "command": "ls" }),
            since: jiff::Timestamp::now(),
            is_question: false,
            denied_at: None,
        };
        let shown = show(&Row { member: MemberName::user(), prompt, covers: None });
        assert!(shown.ends_with(": Read file_path: a\\u{1b}[8m\n  command: ls\n"), "{shown:?}");
    }
}
