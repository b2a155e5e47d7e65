//! This module lists the page's files, which are part of the binary. They hold nothing about a team.

pub struct Asset {
    pub path: &'static str,
    pub content_type: &'static str,
    pub text: &'static str,
}

const HTML: &str = "text/html; charset=utf-8";
const CSS: &str = "text/css; charset=utf-8";
const JAVASCRIPT: &str = "text/javascript; charset=utf-8";

macro_rules! asset {
    ($name:literal, $content_type:expr) => {
        Asset {
            path: concat!("/", $name),
            content_type: $content_type,
            text: include_str!(concat!("page/", $name)),
        }
    };
}

pub const ASSETS: &[Asset] = &[
    Asset { path: "/", content_type: HTML, text: include_str!("page/index.html") },
    asset!("icon.svg", "image/svg+xml"),
    asset!("base.css", CSS),
    asset!("layout.css", CSS),
    asset!("content.css", CSS),
    asset!("actions.js", JAVASCRIPT),
    asset!("api.js", JAVASCRIPT),
    asset!("connection.js", JAVASCRIPT),
    asset!("diff.js", JAVASCRIPT),
    asset!("dom.js", JAVASCRIPT),
    asset!("drafts.js", JAVASCRIPT),
    asset!("mail.js", JAVASCRIPT),
    asset!("main.js", JAVASCRIPT),
    asset!("members.js", JAVASCRIPT),
    asset!("merge.js", JAVASCRIPT),
    asset!("needs.js", JAVASCRIPT),
    asset!("notifications.js", JAVASCRIPT),
    asset!("overview.js", JAVASCRIPT),
    asset!("permission.js", JAVASCRIPT),
    asset!("resources.js", JAVASCRIPT),
    asset!("routes.js", JAVASCRIPT),
    asset!("screen.js", JAVASCRIPT),
    asset!("shell.js", JAVASCRIPT),
    asset!("sign-in.js", JAVASCRIPT),
    asset!("state.js", JAVASCRIPT),
    asset!("tap-guard.js", JAVASCRIPT),
    asset!("task-form.js", JAVASCRIPT),
    asset!("task.js", JAVASCRIPT),
    asset!("tasks.js", JAVASCRIPT),
    asset!("toast.js", JAVASCRIPT),
    asset!("transcript.js", JAVASCRIPT),
    asset!("widgets.js", JAVASCRIPT),
    asset!("worker.js", JAVASCRIPT),
];
