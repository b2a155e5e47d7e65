//! Remembers the answers to the latest actions, so that each is done at most once.
//!
//! The page gives each intent an id, and sends the same id again after a double tap or a lost
//! connection. Such a request gets the first one's answer.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};

use super::error::Answer;

const REMEMBERED: usize = 1000;

type SharedAnswer = Shared<BoxFuture<'static, Answer>>;

/// The latest actions by their ids, newest first. Some may still be running.
#[derive(Default)]
pub struct Answers(Mutex<VecDeque<(uuid::Uuid, SharedAnswer)>>);

impl Answers {
    pub fn once(&self, id: uuid::Uuid, work: BoxFuture<'static, Answer>) -> SharedAnswer {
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
