//! `paneteam task import`: adds the tasks of a file, and says what was added and skipped.

use std::path::PathBuf;

use anyhow::Result;

use super::output::{self, Output};
use crate::config::TaskFile;
use crate::model::task_import::SkipReason;
use crate::model::text;
use crate::team::{Imported, Team};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:  paneteam task import TODO.md
           gh issue list --json number,title,body | paneteam task import -")]
pub struct Args {
    /// `-` reads standard input
    file: PathBuf,
}

impl Args {
    pub fn reads_input(&self) -> bool {
        self.file.as_os_str() == "-"
    }
}

pub fn run(args: &Args, team: &Team, out: &Output) -> Result<()> {
    let file = TaskFile::read(&args.file)?;
    let imported = team.tasks().import(&file.entries)?;
    if !file.ignored_fields.is_empty() {
        let fields = text::line(&text::list(&file.ignored_fields), 200);
        output::note(&format!("these fields are not imported: {fields}"));
    }
    out.print(&imported, describe)
}

fn describe(Imported { added, skipped }: &Imported) -> String {
    let mut lines = Vec::from_iter(added.iter().map(|task| format!("Added {}.", task.title())));
    let (mut done, mut known) = (0, 0);
    for entry in skipped {
        match entry.reason {
            SkipReason::Done => done += 1,
            SkipReason::Imported(_) => known += 1,
            SkipReason::Changed(id) => {
                known += 1;
                lines.push(format!(
                    "Skipped \"{}\", which was imported as task {id} with other details; \
                    `paneteam task edit {id}` changes that task.",
                    text::line(&entry.subject, 80)
                ));
            }
        }
    }
    let reasons = [(done, "marked as done"), (known, "imported before")];
    let reasons = reasons.iter().filter(|it| it.0 > 0).map(|(count, why)| format!("{count} {why}"));
    let skips = match text::list(reasons) {
        reasons if reasons.is_empty() => reasons,
        reasons => format!(" Skipped {}: {reasons}.", skipped.len()),
    };
    lines.push(format!("Imported {}.{skips}", text::count(added.len(), "task")));
    lines.join("\n")
}
