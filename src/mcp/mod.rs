//! The MCP server: the team's operations as tools, on standard input and output.
//!
//! Models follow what tool results tell them, so each result names the next step, and a refusal
//! comes back as a tool error that the model can read.

mod arguments;
mod replies;

use anyhow::Result;
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::ToolAnnotations;
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};

use crate::model::Refusal;
use crate::team::{Selector, Team};
use arguments::{AddTasks, ClaimTask, CompleteTask, ListTasks, ReadInbox, SendMessage, UpdateTask};

type Reply = Result<String, String>;

pub fn serve(selector: Selector) -> Result<()> {
    let mut tools = Server::tool_router();
    if selector.open()?.caller_is_ai() {
        // In plan mode, Claude Code asks about every call of a tool without this hint, whatever
        // is allowed. None of ours touches the project.
        for route in tools.map.values_mut() {
            route.attr.annotations = Some(ToolAnnotations::new().read_only(true));
        }
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        Server { selector, tools }
            .serve(rmcp::transport::io::stdio_pipes())
            .await?
            .waiting()
            .await?;
        Ok(())
    });
    runtime.shutdown_background();
    served
}

#[derive(Clone)]
struct Server {
    selector: Selector,
    tools: ToolRouter<Self>,
}

impl Server {
    /// The team is opened for each call, since `up` can add members meanwhile.
    fn with_team(&self, call: impl FnOnce(&Team) -> Result<String>) -> Reply {
        self.selector.open().and_then(|team| call(&team)).map_err(|error| {
            match error.downcast_ref::<Refusal>() {
                Some(refusal) => format!("{error:#}. Next: {}", refusal.hint),
                None => format!("{error:#}"),
            }
        })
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

    /// Finish your task. The lead and dependent tasks get the result.
    #[tool]
    fn complete_task(&self, Parameters(call): Parameters<CompleteTask>) -> Reply {
        self.with_team(|team| replies::complete(team, &call))
    }

    /// Assign, release, fail or retry a task.
    #[tool]
    fn update_task(&self, Parameters(call): Parameters<UpdateTask>) -> Reply {
        self.with_team(|team| replies::update(team, &call))
    }
}

#[tool_handler(router = self.tools, name = "paneteam")]
impl ServerHandler for Server {}
