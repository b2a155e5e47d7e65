//! Gives an idle agent a new conversation before its next job, if that is due.

use anyhow::Result;

use super::context::RunnerContext;
use super::watchdog::Watchdog;
use crate::agent::{Adapter, Host};
use crate::model::{ContextRule, Message, MessageId, Status};

const REASON: &str = "its next task starts in a new conversation";

#[derive(Default)]
pub struct FreshStart {
    /// The newest job that has had its decision. Each gets one, so a failure holds up no task.
    decided: MessageId,
    /// A person has prompted or interrupted the agent since the last job was handed over.
    pub was_attended: bool,
}

impl FreshStart {
    /// Returns whether a new conversation or a recap is on its way, for which `batch` has to wait.
    pub fn begin_if_due(
        &mut self,
        runner: &mut RunnerContext,
        (agent, watchdog): (&mut dyn Adapter, &mut Watchdog),
        status: &Status,
        batch: &[Message],
    ) -> Result<bool> {
        let job = batch.iter().find(|it| it.job().is_some() && it.id > self.decided);
        let Some(job) = job.filter(|_| runner.worker.spec().agent.is_ai()) else {
            return Ok(false);
        };
        self.decided = job.id;
        let is_forced = runner.worker.context_rule() == ContextRule::Fresh;
        let was_attended = std::mem::take(&mut self.was_attended) && !is_forced;
        // The last conversation may have overflowed, or have been cleared or lost.
        if runner.worker.is_in_new_conversation() {
            return runner.worker.queue_recap(job);
        }
        // A job in the background would report to a conversation that knows nothing of it.
        if was_attended
            || status.background
            || !runner.worker.wants_fresh_start(job, agent.conversation_size())?
            || agent.would_lose_draft(runner)
        {
            return Ok(false);
        }
        // A restart would lose a draft.
        let must_restart = agent.conversation_size().is_none();
        if (must_restart || !is_forced) && runner.view_pane().is_some_and(|it| it.is_typed_in) {
            return Ok(false);
        }
        runner.worker.record_typed_words(&runner.launch_env)?;
        runner.worker.queue_recap(job)?;
        tracing::info!("{} starts a new conversation", job.id);
        if must_restart {
            runner.worker.leave_conversation(REASON)?;
            watchdog.restart(runner, status, REASON)?;
        } else {
            agent.start_new_conversation();
        }
        Ok(true)
    }
}
