//! Keeps a verdict or a merge to the work that the person has looked at.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::model::{TaskId, refuse};
use crate::team::Team;

/// A task's work as it was shown. It has no commit if it has changed no file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SeenChange {
    pub task: TaskId,
    pub commit: Option<String>,
}

impl SeenChange {
    /// A task that has been removed has no commit, though its change may still be merged.
    pub fn now(team: &Team, task: TaskId) -> Result<Self> {
        let found = team.tasks().find(task)?;
        Ok(Self { task, commit: found.and_then(|it| it.commit().map(str::to_owned)) })
    }

    /// Refuses if the task has been worked on again since.
    pub fn check(&self, team: &Team) -> Result<()> {
        if Self::now(team, self.task)? != *self {
            refuse!("task {} has changed since you looked at it", self.task; "look at it again");
        }
        Ok(())
    }
}
