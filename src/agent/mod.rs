//! The programs that members run.
//!
//! Each AI agent has a folder with a [`profile::Profile`] and an [`Adapter`]. The adapter turns what
//! its agent says into [`event::AgentEvent`]s, and one [`turns::TurnTracker`] derives state, receipts
//! and the ends of turns from those. Adapters only report, and record nothing.

mod adapter;
pub mod claude;
mod codex;
mod copilot;
mod event;
pub mod exec;
mod extension;
mod gemini;
pub mod hook_call;
mod invocation;
mod json;
mod json_lines;
mod labels;
mod launch;
mod line_typer;
mod open_calls;
mod opencode;
mod pi;
mod profile;
mod saved_text;
mod socket;
mod terminal;
mod tool_guard;
mod turns;
mod version;

pub use adapter::{Activity, Adapter, Confinement, Host, RECEIPT_POLL, Report, Setup, View};
pub use launch::{
    accounts, can_resume, check, check_among, check_answers_prompts, fails_alone, inheritable,
    opening_question, project_files, read_conversation, remove_markers, share_account, start,
    takes_first_prompt, typed_by_user, version,
};
