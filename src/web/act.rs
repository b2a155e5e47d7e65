//! Performs one of the page's actions, if it is still about what the person saw.

use axum::Json;
use axum::extract::{Path, State};
use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::json;

use super::context::Context;
use super::error::{Answer, with_team};
use crate::actions::{Action, SeenChange};
use crate::model::{TeamName, refuse};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Intent {
    id: uuid::Uuid,
    action: Action,
    seen: Option<SeenChange>,
    /// The run that the person was looking at. A new run takes the team's name, and counts its tasks anew.
    run: Option<String>,
}

pub async fn perform(
    State(shared): Context,
    Path(name): Path<TeamName>,
    Json(intent): Json<Intent>,
) -> Answer {
    let Intent { id, action, seen, run } = intent;
    let work = with_team(name, move |team| {
        if run.is_some_and(|run| run != team.record().run) {
            refuse!("{} has started a new run since you looked", team.name(); "look at it again");
        }
        match (action.task_to_have_seen(), seen) {
            (None, _) => {}
            (Some(task), Some(seen)) if seen.task == task => seen.check(&team)?,
            (Some(task), _) => {
                refuse!("the verdict on task {task} does not say which change you saw"; "reload the page")
            }
        }
        Ok(json!({ "message": action.perform(team)? }))
    });
    shared.answers.once(id, work.boxed()).await
}
