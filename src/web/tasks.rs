//! The JSON for the list of tasks, for one task, and for their graph.

use axum::Json;

use axum::extract::{Path, Query, State};
use serde::Deserialize;
use serde_json::json;

use super::context::Context;
use super::error::{Answer, with_team};
use super::task_row::row;
use crate::model::graph_layout::{CELL, GAP, MAX_TASKS, lay_out};
use crate::model::{TaskId, TeamName, refuse};
use crate::team::{Monitor, TaskView};

const PAGE: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Listing {
    search: String,
    offset: usize,
}

pub async fn list(
    State(shared): Context,
    Path(team): Path<TeamName>,
    Query(listing): Query<Listing>,
) -> Answer {
    let search = listing.search.trim().to_lowercase();
    let lacks_index = |monitor: &mut Monitor| Ok(monitor.team_view().index.is_none());
    if !search.is_empty() && shared.live.read(team.clone(), lacks_index).await?.0 {
        // This reads the whole journal, so it must not hold up the other teams.
        let index = with_team(team.clone(), |team| team.status().task_index()).await?.0;
        let Json(()) = shared.live.read(team.clone(), |monitor| monitor.set_index(index)).await?;
    }
    let read = move |monitor: &mut Monitor| {
        let found = Vec::from_iter(monitor.team_view().changes_with(&search).map(|(id, _)| id));
        let page = Vec::from_iter(found.iter().copied().skip(listing.offset).take(PAGE));
        monitor.read_tasks(&page)?;
        let view = monitor.team_view();
        let rows = page.iter().filter_map(|id| Some(row(view.tasks.get(id)?, view)));
        Ok(json!({ "total": found.len(), "tasks": Vec::from_iter(rows) }))
    };
    shared.live.read(team, read).await
}

pub async fn one(State(shared): Context, Path((team, id)): Path<(TeamName, TaskId)>) -> Answer {
    let read = move |monitor: &mut Monitor| {
        monitor.read_tasks(&[id])?;
        let view = monitor.team_view();
        let Some(found @ TaskView { task, .. }) = view.tasks.get(&id) else {
            refuse!("there is no task {id}"; "it may have been removed; see the list of tasks");
        };
        let mut all = row(found, view);
        all["subject"] = json!(task.subject);
        all["description"] = json!(task.description);
        all["result"] = json!(task.meta().result);
        all["failure"] = json!(task.failure());
        all["refusal"] = json!(task.meta().refusal.as_ref().map(|refusal| &refusal.cause));
        all["after"] = json!(task.blocked_by);
        all["blocks"] = json!(task.blocks);
        all["tokens"] = json!(task.meta().tokens);
        all["cost"] = json!(task.meta().cost.map(|cost| cost.to_string()));
        Ok(all)
    };
    shared.live.read(team, read).await
}

pub async fn graph(State(shared): Context, Path(team): Path<TeamName>) -> Answer {
    let read = |monitor: &mut Monitor| {
        let mut ids = Vec::from_iter(monitor.team_view().order.iter().copied().take(MAX_TASKS));
        ids.sort();
        monitor.read_tasks(&ids)?;
        let view = monitor.team_view();
        let tasks = Vec::from_iter(ids.iter().filter_map(|id| view.tasks.get(id)));
        let edges = Vec::from_iter(tasks.iter().map(|it| (it.task.id, &it.task.blocked_by[..])));
        let (rows, across) = lay_out(&edges);
        let rows = Vec::from_iter(rows.into_iter().map(|it| {
            let tasks = Vec::from_iter(it.tasks.iter().map(|&at| row(tasks[at], view)));
            json!({ "tasks": tasks, "above": it.above, "through": it.through })
        }));
        let (total, shown) = (view.order.len(), tasks.len());
        Ok(
            json!({ "total": total, "shown": shown, "across": across, "cell": CELL, "gap": GAP, "rows": rows }),
        )
    };
    shared.live.read(team, read).await
}
