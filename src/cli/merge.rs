use anyhow::Result;

use super::choice::ChoiceArgs;
use super::context::Context;
use super::output::{self, ATTENTION, DIM};
use super::{status, table};
use crate::model::text;
use crate::team::Merged;

/// How many commits, and how many files, are listed.
const LISTED: usize = 30;

#[derive(clap::Args)]
#[command(after_help = "\
Exit status 1 means that nothing was changed, or with --check that nothing would be.

Examples:  paneteam merge --check
           paneteam merge --except 4,7 --squash")]
pub struct Args {
    /// Show what would land and what would conflict, and change nothing
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    choice: ChoiceArgs,
    /// Make one commit of all the tasks
    #[arg(long)]
    squash: bool,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let merged = context.team()?.landing().merge(&args.choice.choice(args.squash)?, args.check)?;
    if merged.repaired {
        output::note("an earlier merge had been cut short, and was undone first");
    }
    context.out.print(&merged, show)?;
    merged.refusal.map_or(Ok(()), |refusal| Err(refusal.into()))
}

fn show(merge: &Merged) -> String {
    let (branch, into) = (&merge.branch, text::printable(&merge.into));
    let size = merge.size();
    let mut lines = vec![match merge.merged {
        true => format!("Merged {branch} into {into}: {size}."),
        false if merge.commits.is_empty() && merge.files.is_empty() => {
            format!("{into} has all of {branch} already.")
        }
        false => format!("{branch} has {size} for {into}."),
    }];
    let fit = |words: &str| text::line(words, table::width().clamp(40, 200) - 12);
    let mut list = |all: Vec<String>| {
        let more = all.len().saturating_sub(LISTED);
        lines.extend(all.into_iter().take(LISTED).map(|line| format!("  {line}")));
        lines.extend((more > 0).then(|| format!("  {DIM}and {more} more{DIM:#}")));
    };
    list(
        merge
            .commits
            .iter()
            .map(|it| format!("{DIM}{}{DIM:#} {}", it.id, fit(&it.subject)))
            .collect(),
    );
    let file = |path: &std::path::Path| fit(&path.to_string_lossy());
    list(
        merge
            .conflicts
            .iter()
            .map(|path| format!("{ATTENTION}conflict{ATTENTION:#} {}", file(path)))
            .collect(),
    );
    let clean = merge.files.iter().filter(|path| !merge.merged && !merge.conflicts.contains(path));
    list(clean.map(|path| format!("{DIM}changes{DIM:#} {}", file(path))).collect());
    if !merge.left_behind.is_empty() {
        lines.push(format!(
            "\n{ATTENTION}Left behind{ATTENTION:#}, since no completed task holds it:"
        ));
        lines.push(status::branches(&merge.left_behind).trim_end().to_owned());
    }
    lines.extend(merge.left_out.iter().map(|change| {
        let (what, command) = match change.task {
            Some(id) => (format!("Task {id}"), format!("paneteam merge --only {id}")),
            None => (
                "A change".to_owned(),
                format!("git cherry-pick {}", text::head(&change.commit, 12)),
            ),
        };
        format!("{ATTENTION}{what} is left out{ATTENTION:#}. To take it: {command}")
    }));
    if !merge.in_review.is_empty() {
        let tasks = text::line(&text::list(&merge.in_review), 200);
        lines.push(format!(
            "{ATTENTION}Still in review{ATTENTION:#}, and so not included: task {tasks}"
        ));
    }
    lines.extend(merge.saved.iter().map(|name| format!("Set aside from a worktree: {name}")));
    lines.join("\n")
}
