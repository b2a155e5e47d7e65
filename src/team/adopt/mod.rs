//! `adopt`: makes a new team of one that Claude Code ran by itself, or of a plain task list.
//!
//! The tasks and the mail are copied, and the originals are only read. So a refusal, a failed start
//! and a later `rm` all leave them as they were.

mod choice;
mod crew;
mod names;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::findings::describe_commands;
use super::founding::{found, record};
use super::target::Target;
use super::up::prepared;
use super::venue::choose_display;
use super::{Finding, Request, Team};
use crate::model::{MemberName, Task, TeamName, TeamSpec, text};
use crate::os::files;
use crate::store::{ForeignList, Origin};
use choice::Candidate;
use crew::Crew;

/// What has been taken over.
#[derive(Serialize)]
pub struct Adoption {
    pub list: String,
    pub tasks: usize,
    pub messages: usize,
    pub members: Vec<Finding>,
    /// The new name of each member whose old one it could not keep.
    pub renamed: BTreeMap<String, MemberName>,
    /// What the user should know.
    pub notes: Vec<String>,
}

/// With no `list`, it takes the one native team of this folder.
pub fn adopt(list: Option<&str>, name: Option<TeamName>) -> Result<(Team, Adoption)> {
    let request = Request { name, ..Request::default() };
    prepared(&request, |registry, context| {
        let Candidate { name, dir, native } = Candidate::choose(list, registry, &context.env)?;
        let native = native?;
        let folder = native.as_ref().map(|team| team.folder().to_owned());
        let mut target = Target::anew(&request, folder, registry, &context.env)?;
        let mut list = ForeignList::read(&dir)?;
        let crew = match native {
            Some(team) => {
                let crew = Crew::gather(&team, &target.plan.spec, &mut list.tasks)?;
                target.keep_roster(crew.specs());
                Some(crew)
            }
            None => None,
        };
        context.check(&target.plan.spec.members)?;

        let mut record = record(&request, &target, context)?;
        record.display = choose_display(&request, &target.folder, &context.env)?;
        record.origin = Some(Origin { list: dir, with_members: crew.is_some() });
        if crew.is_some() {
            record.spec.goal = None;
        }
        let mut notes = describe_commands(&record.spec.rules, &Default::default());
        notes.extend(match &crew {
            Some(crew) => crew.notes.clone(),
            None => vec![format!(
                "{name} stays as it is; to share the team's tasks, start Claude Code with CLAUDE_CODE_TASK_LIST_ID={}",
                target.name
            )],
        });
        notes.extend(strangers(&list.tasks, &record.spec));
        if registry.current()?.iter().any(|(folder, _)| *folder == target.folder) {
            notes.push(format!(
                "its folder has another team, so name this one with -t {}",
                target.name
            ));
        }

        let (crew, mut copies, mut members) = (crew.unwrap_or_default(), Vec::new(), Vec::new());
        let started = found(&target, &record, registry, context, |team| {
            let conversations = crew.conversations(&mut copies)?;
            team.store.change(|change| {
                crew.bring_in(change, &conversations, &list.tasks);
                change.copy_in(&list);
                Ok(())
            })?;
            let summary = team.store.summary()?;
            for spec in team.spec().members.iter().filter(|it| it.agent.has_pane()) {
                let finding = team.finding(spec, &summary, None)?;
                let unfinished = crew.is_mid_turn(&spec.name) || finding.task.is_some();
                members.push(Finding { found: None, unfinished, ..finding });
            }
            Ok(())
        });
        if started.is_err() {
            let _best_effort = copies.iter().try_for_each(|copy| files::remove_file(copy));
        }
        let (team, note) = started?;
        notes.extend(note);
        let (tasks, messages, renamed) = (list.tasks.len(), crew.mail.len(), crew.renamed());
        Ok((team, Adoption { list: name, tasks, messages, members, renamed, notes }))
    })
}

/// A note on the open tasks that nobody will be handed, since their owners are not in the team.
fn strangers(tasks: &[Task], spec: &TeamSpec) -> Option<String> {
    let owners = tasks.iter().filter(|task| !task.is_completed()).filter_map(Task::owner);
    let owners: BTreeSet<_> = owners.filter(|owner| spec.resolve(owner).is_err()).collect();
    let owners = text::list(owners.iter().map(|owner| text::line(owner, 40)));
    (!owners.is_empty()).then(|| {
        format!("some open tasks belong to no member, but to {owners}; `paneteam task release ID` frees one")
    })
}
