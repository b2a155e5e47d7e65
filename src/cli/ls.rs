use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::Context;
use super::output::{self, BAD, DIM, GOOD};
use super::table::{plain, table};
use crate::model::{Counts, TeamName};
use crate::team::{self, Team};

#[derive(Serialize)]
struct Row {
    team: TeamName,
    state: &'static str,
    folder: PathBuf,
    members: usize,
    tasks: Counts,
}

pub fn run(context: &Context) -> Result<()> {
    let rows = team::all()?.into_iter().map(|(name, team)| {
        team.and_then(|team| row(&team)).unwrap_or_else(|error| {
            output::note(&format!("{name}: {error:#}"));
            Row {
                team: name,
                state: "unreadable",
                folder: PathBuf::new(),
                members: 0,
                tasks: Counts::default(),
            }
        })
    });
    context.out.print(&rows.collect::<Vec<_>>(), |rows| {
        if rows.is_empty() {
            return "No teams. Start one with `paneteam up`.".to_owned();
        }
        let cells = rows.iter().map(|row| {
            let style = match row.state {
                "running" => GOOD,
                "unreadable" => BAD,
                _ => DIM,
            };
            let tasks = format!("{}/{}", row.tasks.completed, row.tasks.total);
            [
                plain(&row.team),
                (row.state.to_owned(), style),
                plain(row.members),
                plain(tasks),
                plain(row.folder.display()),
            ]
        });
        table(["TEAM", "STATE", "MEMBERS", "TASKS", "FOLDER"], cells)
    })
}

fn row(team: &Team) -> Result<Row> {
    let state = match (team.record().archived, team.is_up()) {
        (true, _) => "archived",
        (_, true) => "running",
        (_, false) => "down",
    };
    let overview = team.overview()?;
    Ok(Row {
        team: overview.team,
        state,
        folder: overview.folder,
        members: overview.members.len(),
        tasks: overview.tasks,
    })
}
