//! The job in the picture of a review. This module plays the members, so it needs no model.

use std::path::Path;

use testkit::{Run, World};

/// What the review screen shows once it has loaded.
pub const SHOWN: [&str; 2] = ["Last refusal", "2 files"];

pub const TEAM: &str = r#"
name = "shop"
goal = "Add refunds"

[gates]
review = "user"

[[member]]
name = "api"
command = ["sleep", "9999"]
worktree = true

[[member]]
name = "web"
command = ["sleep", "9999"]
worktree = true
"#;

const ROUTES: &str = r#"import { db } from "./db.js";

export function routes(app) {
  app.get("/orders/:id", async (request, response) => {
    response.json(await db.order(request.params.id));
  });
}
"#;

const REFUND_ROUTE: &str = r#"  });

  app.post("/refunds", async ({ body }, response) => {
    const order = await db.order(body.order_id);
    if (body.cents > refundable(order)) return response.sendStatus(422);
    response.status(201).json(await db.addRefund(order, body.cents));
  });
"#;

const ORDERS: &str = "export function refundable(order) {\n  return order.cents;\n}\n";

/// Each task has its subject, its owner and the file that it adds.
const TASKS: [(&str, &str, Option<&str>); 8] = [
    ("Add the refunds table", "api", Some("db/refunds.sql")),
    ("Add POST /refunds", "api", Some("src/refunds.js")),
    ("Add the refund button", "web", Some("web/button.js")),
    ("List refunds on the order", "web", Some("web/list.js")),
    ("Mail a receipt", "api", Some("src/receipt.js")),
    ("Check the old invoices", "web", None),
    ("Format amounts", "web", Some("web/amounts.js")),
    ("Document refunds", "web", Some("docs/refunds.md")),
];

pub fn prepare(world: &World) {
    world.write(world.home().join(".gitconfig"), "[user]\nname = Ann\nemail = ann@localhost\n");
    world.write("paneteam.toml", TEAM);
    world.write("src/routes.js", ROUTES);
    world.write("src/orders.js", ORDERS);
    shell(world, &world.project(), "git init -qb main && git add . && git commit -qm Start");
    world.paneteam(&["up", "-d"]).ok();
    for (subject, owner, file) in TASKS {
        let id = world.paneteam(&["task", "add", subject]).ok();
        work(world, &id, owner, "It is done.", &Vec::from_iter(file.map(|it| (it, subject))));
    }
    for id in ["1", "6", "7"] {
        world.paneteam(&["task", "accept", id]).ok();
    }
    world.paneteam(&["task", "fail", "5", "--reason", "There is no mail server."]).ok();
    let comment = "An order can be refunded twice. Count the earlier refunds.";
    world.paneteam(&["task", "reject", "2", "--comment", comment]).ok();
    let routes = ROUTES.replace("  });\n", REFUND_ROUTE).replacen(
        ";\n",
        ";\nimport { refundable } from \"./orders.js\";\n",
        1,
    );
    let orders = ORDERS.replace("order.cents;", "order.cents - order.refundedCents;");
    let result = "A refund above what is left of the order now gets a 422.";
    work(world, "2", "api", result, &[("src/routes.js", &routes), ("src/orders.js", &orders)]);
}

/// The member completes the task with these files, and without those of an earlier attempt.
fn work(world: &World, id: &str, member: &str, result: &str, files: &[(&str, &str)]) {
    world.paneteam(&["task", "claim", id, "--as", member]).ok();
    let status = world.paneteam(&["status", "--json"]).json();
    let members = status["members"].as_array().expect("the members");
    let folder =
        members.iter().find(|it| it["name"] == member).and_then(|it| it["folder"].as_str());
    let worktree = Path::new(folder.expect("the member's worktree"));
    shell(world, worktree, "git reset -q --hard paneteam/shop/team");
    files.iter().for_each(|(name, text)| world.write(worktree.join(name), text));
    shell(world, worktree, "git add .");
    world.paneteam(&["task", "done", id, "--as", member, "--result", result]).ok();
}

fn shell(world: &World, folder: &Path, script: &str) {
    Run::of(world.command("sh").args(["-c", script]).current_dir(folder)).ok();
}
