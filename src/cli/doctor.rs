use std::process::ExitCode;

use anyhow::Result;

use super::Context;
use super::output::{ATTENTION, BAD, BOLD, GOOD};
use crate::model::text;
use crate::team::{self, Check, Verdict};

pub fn run(context: &Context) -> Result<ExitCode> {
    let checks = team::doctor(&context.selector)?;
    let width = checks.iter().map(|check| check.subject.len()).max().unwrap_or(0);
    let show = |Check { subject, verdict, finding, fix }: &Check| {
        let (word, style) = match verdict {
            Verdict::Ok => ("ok", GOOD),
            Verdict::Warning => ("warning", ATTENTION),
            Verdict::Problem => ("problem", BAD),
        };
        let fix =
            fix.iter().map(|fix| format!("{:9}{BOLD}fix:{BOLD:#} {}\n", "", text::printable(fix)));
        let finding = text::line(finding, 400);
        format!("{style}{word:7}{style:#}  {subject:width$}  {finding}\n{}", String::from_iter(fix))
    };
    context.out.print(&checks, |checks| checks.iter().map(show).collect())?;
    Ok(ExitCode::from(u8::from(checks.iter().any(|check| check.verdict == Verdict::Problem))))
}
