//! `paneteam web`. `access` and `requests` talk to the server directly, and the others use its page
//! in the real Chromium.

mod access;
mod hostile;
mod prompts;
mod requests;
mod review;
mod steering;

use serde_json::{Value, json};
use testkit::{
    Browser, Model, Reply, Request, Size, Tab, WebClient, WebResponse, WebServer, World, until_true,
};

use crate::support::*;
use crate::worktrees::{Worktrees, gate, repository};

const TEAM: &str = "/api/teams/project";
const LEAD: &str = "[[member]]\nname = 'lead'\npermission_mode = 'manual'\n";
const SIZES: [Size; 2] = [Size::Phone, Size::Desktop];

/// Goes to one of the team's screens by its address, as a link in an alert would.
fn visit(tab: &Tab<'_>, server: &WebServer, screen: &str) {
    tab.go(&format!("{}/#/project{screen}", server.origin()));
}

/// Opens the printed address, and waits for the team's first screen.
#[track_caller]
fn sign_in<'a>(browser: &'a Browser<'_>, server: &WebServer, size: Size) -> Tab<'a> {
    let tab = browser.open(&server.address, size);
    tab.await_text("Pause all");
    tab
}

fn serve(world: &World) -> WebServer {
    world.web(&["--port", "0"])
}

/// Returns a request for this action, with a new id.
fn intent(action: Value) -> Value {
    json!({ "id": uuid::Uuid::new_v4().to_string(), "action": action })
}

fn act(client: &WebClient, intent: &Value) -> WebResponse {
    client.post(&format!("{TEAM}/actions"), intent)
}

/// Sends each request on a connection of its own, all at the same moment.
fn act_at_once<const N: usize>(client: &WebClient, intents: [&Value; N]) -> [WebResponse; N] {
    std::thread::scope(|scope| {
        intents.map(|it| scope.spawn(|| act(client, it))).map(|it| it.join().unwrap())
    })
}

/// Returns a team file whose member `api` has a worktree, and whose changes the user reviews.
fn reviewed_team() -> String {
    sleepers(&["lead", "api"]) + "worktree = true\n" + &gate("true") + "review = 'user'\n"
}

/// `api` runs the script for a new task with this subject, which then waits for review.
fn submit(world: &World, subject: &str, script: &str) {
    let id = world.paneteam(&["task", "add", subject]).ok();
    world.run(&format!("task claim {id} --as api")).ok();
    world.shell_of("api", &format!("{script}; git add ."));
    world.paneteam(&["task", "done", &id, "--as", "api", "--result", subject]).ok();
}
