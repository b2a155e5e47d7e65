//! This module writes a run's history as Markdown, or as one page of HTML.
//!
//! This file has the wording that both formats share, as plain text, which each format escapes.

mod cost;
mod diff;
mod graph;
mod html;
mod markdown;
mod markup;
mod task_words;
#[cfg(test)]
mod tests;
mod timeline;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::model::OutcomeKind;
use crate::model::run_history::{MemberRecord, Restart, RunHistory};
use crate::model::{BranchStatus, Message, State, describe_cost, style, text};

pub struct Report<'a> {
    run: &'a RunHistory,
    zone: TimeZone,
    /// The format includes the date only if the run spans more than one day.
    time_format: &'static str,
}

const MEMBER_COLUMNS: [&str; 6] = ["Member", "Tasks", "Working", "Waiting", "Restarts", "Tokens"];
const RESTART_COLUMNS: [&str; 3] = ["When", "Member", "Cause"];
const BRANCH_COLUMNS: [&str; 3] = ["Branch", "Changed files", "Unmerged commits"];
const NONE: &str = "–";

impl<'a> Report<'a> {
    pub fn new(run: &'a RunHistory, zone: TimeZone) -> Self {
        let day = |at: Timestamp| zone.to_datetime(at).date();
        let is_one_day = day(run.period.from) == day(run.period.to);
        Self { run, time_format: if is_one_day { "%T" } else { "%b %-d %T" }, zone }
    }

    fn outcome_text(&self) -> &'static str {
        match self.run.outcome {
            OutcomeKind::Completed => "Completed",
            OutcomeKind::Failed => "Failed",
            OutcomeKind::Waiting => "Waiting for a person",
            OutcomeKind::Working => "Still working",
            OutcomeKind::Stuck => "Unfinished",
        }
    }

    fn summary(&self) -> String {
        let [from, to] =
            [self.run.period.from, self.run.period.to].map(|at| self.format_time(at, "%F %R"));
        let zone = self.format_time(self.run.period.to, "%Z");
        format!("Tasks: {}. From {from} to {to} {zone}.", self.run.counts)
    }

    fn totals(&self) -> [(&'static str, String); 6] {
        let run = self.run;
        [
            ("Time", length(run.period.length())),
            ("Members", number(run.members.len() as u64)),
            ("Messages", number(run.mail.len() as u64)),
            ("Restarts", number(run.restarts.len() as u64)),
            ("Tokens", number(run.spent.tokens)),
            ("Cost", describe_cost(run.spent.cost, None, &run.cost_omits)),
        ]
    }

    fn mail_facts(&self, message: &Message) -> String {
        let reply = message.reply_to.map(|id| format!(" · in reply to {id}")).unwrap_or_default();
        let urgent = if message.urgent { " · urgent" } else { "" };
        let unverified = if message.unverified { " · sender unverified" } else { "" };
        format!("{} · {}{reply}{urgent}{unverified}", self.time(message.sent), message.id)
    }

    fn restart_row(&self, restart: &Restart) -> [String; 3] {
        [self.time(restart.at), restart.member.to_string(), text::line(&restart.cause, 300)]
    }

    fn time(&self, at: Timestamp) -> String {
        self.format_time(at, self.time_format)
    }

    fn format_time(&self, at: Timestamp, format: &str) -> String {
        at.to_zoned_datetime(self.zone.clone()).strftime(format).to_string()
    }
}

fn member_row(member: &MemberRecord) -> [String; 6] {
    let time = |state| Some(member.time_in(state)).filter(|time| !time.is_zero());
    let time = |state| time(state).map_or(NONE.to_owned(), length);
    [
        style::title(&member.name, member.lead),
        count(member.completed as u64),
        time(State::Working),
        time(State::Waiting),
        count(member.restarts as u64),
        count(member.spent.tokens),
    ]
}

fn branch_row(work: &BranchStatus) -> [String; 3] {
    [work.branch.clone(), count(work.changes as u64), count(work.unmerged as u64)]
}

fn count(count: u64) -> String {
    if count == 0 { NONE.to_owned() } else { number(count) }
}

/// Formats a duration as "0.4s", "12s", "3m 05s" or "2h 10m".
fn length(time: SignedDuration) -> String {
    match time.as_secs() {
        ..10 => format!("{:.1}s", time.as_secs_f64()),
        seconds @ 10..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// Formats a number as "1,234,567".
fn number(value: u64) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", number(value / 1000), value % 1000),
    }
}
