//! Performs the page's actions, each at most once.
//!
//! The page gives each intent an id, and sends the same id again after a double tap or a lost
//! connection. Such a request gets the first one's answer.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use axum::Json;
use axum::extract::{Path, State};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use serde::Deserialize;
use serde_json::json;

use super::Context;
use super::error::{Answer, with_team};
use crate::actions::{Action, SeenChange};
use crate::model::{TeamName, refuse};

const REMEMBERED: usize = 1000;

type SharedAnswer = Shared<BoxFuture<'static, Answer>>;

/// The latest actions by their ids, newest first. Some may still be running.
#[derive(Default)]
pub struct Answers(Mutex<VecDeque<(uuid::Uuid, SharedAnswer)>>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Intent {
    id: uuid::Uuid,
    action: Action,
    seen: Option<SeenChange>,
    /// The run that the person was looking at. A new run takes the team's name, and counts its tasks anew.
    run: Option<String>,
}

impl Answers {
    fn once(&self, id: uuid::Uuid, work: BoxFuture<'static, Answer>) -> SharedAnswer {
        let mut answers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, first)) = answers.iter().find(|(known, _)| *known == id) {
            return first.clone();
        }
        let answer = work.shared();
        answers.push_front((id, answer.clone()));
        answers.truncate(REMEMBERED);
        answer
    }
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
