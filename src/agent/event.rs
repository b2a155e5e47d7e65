//! The events that adapters report, which are the same for all agents.
//!
//! An agent's extension writes these as JSON, so the names are part of the JavaScript too.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::model::{PermissionMode, PlanWindow, Spending, ToolCall};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(tag = "event")]
pub enum AgentEvent {
    /// The agent is in this conversation from now on, or the conversation's file has moved.
    Entered {
        id: String,
        #[serde(default)]
        transcript: PathBuf,
    },
    /// The agent has taken the last batch of mail, and may not have shown it to the model yet.
    Accepted,
    /// The agent has answered the last batch with an error. The batch gets no receipt, and is sent again.
    Refused {
        error: String,
    },
    /// A turn has begun, or goes on.
    Working,
    /// The model is shown this text. If it holds none of our mail, a person has written it.
    Prompted {
        text: String,
    },
    /// The saved conversation holds this text, with whatever mail is in it.
    Saved {
        text: String,
    },
    /// The model has said this, which is the turn's answer unless it says more.
    Said {
        text: String,
    },
    /// One more request has used this.
    Used(Spending),
    /// The conversation before this one has used this much more than was known when it was left.
    UsedEarlier(Spending),
    /// The conversation has used these tokens in all. If `may_lag`, its last response is not counted yet.
    UsedInAll {
        spent: Spending,
        may_lag: bool,
    },
    /// The context is this full, if that is known.
    Context {
        percent: Option<u8>,
    },
    /// The subscription's windows of five hours and of seven days.
    PlanWindows {
        windows: [Option<PlanWindow>; 2],
    },
    /// A tool call has returned.
    #[serde(deserialize_with = "ToolCall::from_whole")]
    Called(ToolCall),
    Edited,
    /// The user has put the agent in this permission mode.
    Mode {
        mode: PermissionMode,
    },
    /// The user's settings in the pane give the agent no more rights than this mode would.
    Within {
        mode: PermissionMode,
    },
    /// Whether the agent is known to be out of plan mode.
    PlanMode {
        has_left: bool,
    },
    /// The user has switched the agent to this model.
    Model {
        name: String,
    },
    /// A dialog is open. `key` is the agent's own id for it.
    Asked {
        key: Value,
        tool: String,
        input: Value,
        is_question: bool,
    },
    Answered {
        key: Value,
    },
    /// This many subagents are at work whose results will wake the agent.
    Subagents {
        running: usize,
    },
    /// The agent is busy even outside a turn, as in a compaction, or has a job in the background.
    Outside {
        is_busy: bool,
        has_background_job: bool,
    },
    /// The API keeps giving this error, and the agent goes on trying.
    Retrying {
        error: String,
    },
    /// The model has given its answer.
    Ended,
    Interrupted,
    Failed {
        error: String,
    },
}
