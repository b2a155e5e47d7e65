//! The job in the pictures, and the mock model's part in it. It comes to a standstill halfway.

use serde_json::{Value, json};
use testkit::{Latch, Reply, Request, World};

/// What the panes show by then.
pub const HALFWAY: [&str; 2] = ["The schema is in", "Do you want to proceed?"];

const TEAM: &str = r#"
name = "shop"
goal = "Add refunds"

[defaults]
permission_mode = "acceptEdits"

[[member]]
name = "lead"

[[member]]
name = "api"

[[member]]
name = "web"

[[member]]
name = "tests"
agent = "exec"
command = ["echo", "42 passed"]
"#;

const PLAN: &str = "I have split this into five tasks:\n\n\
    1. **tests** checks that we start from green\n\
    2. **api** adds the `refunds` table\n\
    3. **api** adds `POST /refunds`\n\
    4. **web** adds the button to the order page\n\
    5. **tests** runs the suite once both are in";

const SCHEMA: &str =
    "create table refunds (\n  order_id bigint references orders,\n  cents integer not null\n);\n";

pub fn prepare(world: &World) {
    world.write("paneteam.toml", TEAM);
    world.write(world.home().join(".claude/settings.json"), r#"{ "spinnerTipsEnabled": false }"#);
    let (project, never) = (world.project(), Latch::new());
    world.claude(move |request| {
        let is = |name| request.all_text().contains(&format!("You are {name},"));
        let last_tool = request.results.last().and_then(|it| it.tool.rsplit("__").next());
        match (last_tool, request.text.as_str()) {
            _ if is("lead") => lead(request),
            (None, text) if text.contains("Task 2 is yours") => Reply::tool(
                "Write",
                json!({ "file_path": project.join("db/refunds.sql"), "content": SCHEMA }),
            ),
            (Some("Write"), _) => {
                ours("complete_task", json!({ "id": 2, "result": "See db/refunds.sql" }))
            }
            (Some("complete_task"), _) => Reply::text("One row for each refund."),
            (None, text) if text.contains("Task 3 is yours") => {
                ours("send_message", json!({ "to": "web", "text": "Post { order_id, cents }." }))
            }
            (None, text) if text.contains("Task 4 is yours") => {
                Reply::tool("Bash", json!({ "command": "npm install currency.js" }))
            }
            _ => {
                never.wait();
                Reply::text("")
            }
        }
    });
}

fn lead(request: &Request) -> Reply {
    if request.text.contains("from user]") {
        let tasks = json!([
            { "key": "green", "subject": "Run the suite as it is", "owner": "tests" },
            { "key": "db", "subject": "Add the refunds table", "owner": "api", "after": ["green"] },
            { "key": "api", "subject": "Add POST /refunds", "owner": "api", "after": ["db"] },
            { "key": "web", "subject": "Add the refund button", "owner": "web", "after": ["db"] },
            { "subject": "Run the suite", "owner": "tests", "after": ["api", "web"] },
        ]);
        return ours("add_tasks", json!({ "tasks": tasks }));
    }
    Reply::text(match request.results.is_empty() {
        false => PLAN,
        true if request.text.contains("refunds.sql") => {
            "The schema is in. api and web now work side by side."
        }
        true => "The suite is green.",
    })
}

fn ours(tool: &str, input: Value) -> Reply {
    Reply::tool(&format!("mcp__paneteam__{tool}"), input)
}
