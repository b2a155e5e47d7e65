//! One finding of `doctor`.

use anyhow::Result;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Check {
    pub subject: String,
    pub verdict: Verdict,
    pub finding: String,
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    /// It works, but slowly or not for sure.
    Warning,
    Problem,
}

impl Check {
    pub(super) fn ok(subject: &str, finding: impl Into<String>) -> Self {
        Self {
            subject: subject.to_owned(),
            verdict: Verdict::Ok,
            finding: finding.into(),
            fix: None,
        }
    }

    pub(super) fn warning(
        subject: &str,
        finding: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { verdict: Verdict::Warning, fix: Some(fix.into()), ..Self::ok(subject, finding) }
    }

    pub(super) fn problem(
        subject: &str,
        finding: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { verdict: Verdict::Problem, ..Self::warning(subject, finding, fix) }
    }

    pub fn failed(subject: &str, error: &anyhow::Error) -> Self {
        let fix = crate::os::hint(error)
            .unwrap_or("restore that file from a backup, or remove the team's state folder");
        Self::problem(subject, format!("{error:#}"), fix)
    }

    pub(super) fn of(subject: &str, finding: Result<String>) -> Self {
        finding.map_or_else(|error| Self::failed(subject, &error), |it| Self::ok(subject, it))
    }
}
