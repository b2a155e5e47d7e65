//! The MCP server: the team's operations as tools, on standard input and output.
//!
//! Models follow what tool results tell them, so each result names the next step, and a refusal
//! comes back as a tool error that the model can read.

mod arguments;
mod replies;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, Once, PoisonError};

use anyhow::Result;
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use serde_json::{Map, Value};

use crate::agent::hook_call::HookCall;
use crate::model::Refusal;
use crate::team::{Selector, Team};
use arguments::{
    AddTasks, ClaimTask, CompleteTask, ListTasks, ReadInbox, SendMessage, SpawnTeammate,
    StopTeammate, UpdateTask,
};

type Reply = Result<String, String>;

/// `runner` is the socket of a runner that waits for its agent to load the tools.
pub fn serve(selector: Selector, runner: Option<PathBuf>) -> Result<()> {
    let mut tools = Server::tool_router();
    for route in tools.map.values_mut() {
        trim_schema(Arc::make_mut(&mut route.attr.input_schema));
    }
    let team = selector.open()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        Server { selector, team: Mutex::new(team), tools, runner, first_use: Once::new() }
            .serve(rmcp::transport::io::stdio_pipes())
            .await?
            .waiting()
            .await?;
        Ok(())
    });
    runtime.shutdown_background();
    served
}

/// Removes the parts of a schema that a model does not need, since it is sent with every request.
fn trim_schema(schema: &mut Map<String, Value>) {
    schema.retain(|key, _| {
        !["$schema", "format", "minimum", "additionalProperties"].contains(&key.as_str())
    });
    // An optional argument's type is `[T, "null"]`, and `T` alone is enough.
    if let Some(kinds) = schema.get_mut("type").filter(|kinds| kinds.is_array()) {
        *kinds = kinds[0].take();
    }
    for (key, value) in schema {
        match (key.as_str(), value.as_object_mut()) {
            ("items", Some(item)) => trim_schema(item),
            ("properties", Some(all)) => {
                all.values_mut().filter_map(Value::as_object_mut).for_each(trim_schema)
            }
            _ => {}
        }
    }
}

struct Server {
    selector: Selector,
    team: Mutex<Team>,
    tools: ToolRouter<Self>,
    runner: Option<PathBuf>,
    first_use: Once,
}

impl Server {
    /// Returns the tools. The first call is the client listing them, so it also tells the runner
    /// that they have loaded.
    fn tools(&self) -> &ToolRouter<Self> {
        if let Some(runner) = &self.runner {
            self.first_use.call_once(|| HookCall::report_tools_listed(runner.clone()));
        }
        &self.tools
    }

    /// Reopens the team first if its record has changed, as when `up` has added members.
    fn with_team(&self, call: impl FnOnce(&Team) -> Result<String>) -> Reply {
        let mut team = self.team.lock().unwrap_or_else(PoisonError::into_inner);
        if !team.is_current() {
            *team = self.selector.open().map_err(error_text)?;
        }
        call(&team).map_err(error_text)
    }
}

fn error_text(error: anyhow::Error) -> String {
    if !error.is::<Refusal>() {
        tracing::error!("a tool has failed: {error:#}");
    }
    match crate::os::hint(&error) {
        Some(hint) => format!("{error:#}. Next: {hint}"),
        None => format!("{error:#}"),
    }
}

#[tool_router]
impl Server {
    /// Send a message to a teammate. It wakes them, and any reply wakes you.
    #[tool]
    fn send_message(&self, Parameters(call): Parameters<SendMessage>) -> Reply {
        self.with_team(|team| replies::send(team, &call))
    }

    /// Read unread mail, or the rest of a long message. Mail arrives by itself: do not poll.
    #[tool]
    fn read_inbox(&self, Parameters(call): Parameters<ReadInbox>) -> Reply {
        self.with_team(|team| replies::inbox(team, &call))
    }

    /// Show the goal, each member's state and task, and the task counts.
    #[tool(annotations(read_only_hint = true))]
    fn team_status(&self) -> Reply {
        self.with_team(replies::status)
    }

    /// List the team's tasks, or show one in full.
    #[tool(annotations(read_only_hint = true))]
    fn list_tasks(&self, Parameters(call): Parameters<ListTasks>) -> Reply {
        self.with_team(|team| replies::list(team, &call))
    }

    /// Add tasks, all or none. Idle teammates are handed them once your turn ends.
    #[tool]
    fn add_tasks(&self, Parameters(call): Parameters<AddTasks>) -> Reply {
        self.with_team(|team| replies::add(team, call))
    }

    /// Take a task yourself: this one, or the next that is ready.
    #[tool]
    fn claim_task(&self, Parameters(call): Parameters<ClaimTask>) -> Reply {
        self.with_team(|team| replies::claim(team, call))
    }

    /// Finish your task, as your last step. The lead and dependent tasks get the result.
    #[tool]
    fn complete_task(&self, Parameters(call): Parameters<CompleteTask>) -> Reply {
        self.with_team(|team| replies::complete(team, &call))
    }

    /// Assign, release, fail, retry, edit or remove a task, or accept or reject its work.
    #[tool]
    fn update_task(&self, Parameters(call): Parameters<UpdateTask>) -> Reply {
        self.with_team(|team| replies::update(team, &call))
    }

    /// Start a teammate in a new pane. You are sent its final answer.
    #[tool]
    async fn spawn_teammate(&self, Parameters(call): Parameters<SpawnTeammate>) -> Reply {
        let spawned = self.selector.open().and_then(|team| team.members().spawn(&call.try_into()?));
        // Waiting on another thread lets several teammates start at the same time.
        let reply = tokio::task::spawn_blocking(|| replies::spawn(spawned?)).await;
        reply.unwrap_or_else(|error| Err(error.into())).map_err(error_text)
    }

    /// End a teammate after its turn, and release its tasks.
    #[tool]
    fn stop_teammate(&self, Parameters(call): Parameters<StopTeammate>) -> Reply {
        self.with_team(|team| replies::stop(team, &call))
    }
}

#[tool_handler(router = self.tools(), name = "paneteam")]
impl ServerHandler for Server {}
