//! This module finds the team file, reads it, and says what is wrong with it. It also reads the
//! files of tasks that are imported.
//!
//! Every key that it accepts takes effect. Any other key is an error that names its line.

mod agent_list;
mod key_checks;
mod limit_keys;
mod members;
mod parse;
mod plugins;
pub mod project;
mod review;
mod roles;
mod rules;
mod source;
mod syntax;
mod task_list;
mod tasks;

use std::path::Path;

use anyhow::Result;

pub use plugins::{Plugin, Plugins};
pub use roles::Roles;
pub use source::{FILE_NAME, Source, is_built_in_starter, template, write_team_file};
pub use syntax::schema;
pub use task_list::TaskFile;

use crate::model::{Area, Layout, Refusal, TaskDraft, TeamName, TeamSpec};
use parse::{FileError, check_if_given};
use syntax::File;

/// A plan is what a team file asks for.
#[derive(Debug)]
pub struct Plan {
    pub name: Option<TeamName>,
    pub spec: TeamSpec,
    pub tasks: Vec<TaskDraft>,
}

/// Relative paths in the file start from `folder`, which is the team's folder.
pub fn load(source: &Source, folder: &Path) -> Result<Plan> {
    let text = source.read()?;
    plan(&text, folder).map_err(|error| error.explain(&source.to_string(), &text).into())
}

/// Returns whether the file chooses a layout, rather than leaving the default.
pub fn names_layout(source: &Source) -> bool {
    source.read().is_ok_and(|text| parse::toml(&text).is_ok_and(|it: File| it.layout.is_some()))
}

/// Finds a built-in layout by its name, or reads a layout file whose path starts from `folder`.
pub fn layout(name: &str, folder: &Path) -> Result<Layout, Refusal> {
    let (built_in, path) = (Layout::built_in(name), folder.join(name));
    if built_in.is_ok() || !(path.is_file() || name.contains(['/', '.'])) {
        return built_in;
    }
    let text = source::read(&path).map_err(|error| {
        let hint = "check the path of the layout file";
        error.downcast().unwrap_or_else(|error| Refusal::new(format!("{error:#}"), hint))
    })?;
    let tree: Area = parse::toml(&text).map_err(|it| it.explain(name, &text))?;
    tree.check().map_err(|refusal| refusal.within(name))?;
    Ok(Layout::Own { file: name.to_owned(), tree })
}

fn plan(text: &str, folder: &Path) -> Result<Plan, FileError> {
    let file: File = parse::toml(text)?;
    let members = members::resolve(&file.member, &file.defaults, folder)?;
    let mut spec = TeamSpec {
        rules: rules::resolve(&file, folder)?,
        goal: file.goal.clone().filter(|goal| !goal.trim().is_empty()),
        layout: Layout::default(),
        members,
        handed_lead: None,
    };
    review::resolve(&file, &mut spec)?;
    check_if_given(file.cost_budget.as_ref(), |_| {
        spec.members.iter().try_for_each(|it| spec.rules.budget().check_covers(&it.name, it.agent))
    })?;
    if let Some(name) = file.layout {
        spec.layout = name.check(|name| {
            let layout = layout(name, folder)?;
            spec.check_layout(&layout).map(|()| layout)
        })?;
    }
    Ok(Plan {
        name: check_if_given(file.name.as_ref(), |name| name.parse())?,
        tasks: tasks::resolve(&file.task, &spec)?,
        spec,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::limits;
    use crate::model::properties::seeded;

    #[test]
    fn a_file_that_is_full_of_tasks_or_of_quoted_brackets_is_taken() {
        let filled = |unit: &str| unit.repeat((limits::TEXT - 10) / unit.len());
        let plan = |text: &str| plan(text, Path::new("/")).unwrap();
        assert_eq!(plan(&filled("[[task]]\nsubject='a'\n")).tasks.len(), 49_931);
        assert_eq!(plan(&format!("goal = '{}'", filled("[{."))).spec.goal, Some(filled("[{.")));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_damaged_file_is_accepted_or_blamed_on_one_of_its_lines(at in 0..1000usize, cut in 0..8usize, junk in "[\\[\\]=\"'#\n\\\\aé]{0,4}") {
            let mut text = include_str!("../demo/team.toml").to_owned();
            let at = at % (text.len() - cut);
            text.replace_range(at..at + cut, &junk);
            if let Err(error) = plan(&text, Path::new("/")) {
                let refusal = error.explain("file", &text);
                let line: usize = refusal.cause.split(':').nth(1).unwrap().parse().unwrap();
                prop_assert!(line <= text.lines().count() + 1 && !refusal.hint.is_empty());
            }
        }

        #[test]
        fn a_list_is_refused_or_makes_a_team_of_that_size(list in "((claude|Codex|exec|)(:[-0-9]{0,2})?,){0,3}gemini(:[1-9])?") {
            if let Ok(entries) = agent_list::parse_agent_list(&list) {
                let members = plan(&agent_list::team_file_for(&entries), Path::new("/")).unwrap().spec.members;
                prop_assert_eq!(members.len(), entries.iter().map(|(_, count)| count).sum::<usize>());
                prop_assert_eq!(members[0].agent, entries[0].0);
            }
        }
    }
}
