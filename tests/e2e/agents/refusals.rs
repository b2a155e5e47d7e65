//! When Codex or OpenCode answers a request of ours with an error, nothing is lost or reordered.
//!
//! The errors are the real programs' own. A request that holds the word in the file `spoil` is
//! made invalid on its way there.

use std::fs;

use testkit::{Latch, until_true};

use super::*;

for_agents!([codex, opencode]: refused_mail_is_sent_again_before_any_later_mail);

/// Stands before the real `codex`, and filters its app server's input.
const CODEX: &str = r#"case "$*" in *app-server) ;; *) exec real-codex "$@" ;; esac
while IFS= read -r line; do
  if word=$(cat spoil 2>/dev/null) && [ "${line#*"$word"}" != "$line" ]; then
    echo >spoilt
    line=$(printf %s "$line" | sed 's/"threadId":"[^"]*"/"threadId":"none"/')
  fi
  printf '%s\n' "$line"
done | real-codex "$@""#;

/// A plugin of the user's, which shares its client with ours.
const OPENCODE: &str = r#"import { existsSync, readFileSync, writeFileSync } from "node:fs";
export async function spoiler({ client: { _client: api } }) {
  const post = api.post;
  api.post = (request) => {
    if (!existsSync("spoil") || !JSON.stringify(request).includes(readFileSync("spoil", "utf8"))) return post(request);
    writeFileSync("spoilt", "\n");
    return post({ ...request, body: { parts: 0, title: 0 } });
  };
  return {};
}"#;

fn spoiling(
    agent: &str,
    word: &str,
    script: impl Fn(&Request) -> Reply + Send + Sync + 'static,
) -> (World, Model) {
    let world = world();
    let model = world.agents(script);
    fs::rename(world.bin().join("codex"), world.bin().join("real-codex")).unwrap();
    world.script("codex", CODEX);
    world.write("spoiler.js", OPENCODE);
    world.write("opencode.json", r#"{"plugin": ["./spoiler.js"]}"#);
    world.write("spoil", word);
    world.up(&with_bob(agent, ""));
    (world, model)
}

fn stop_spoiling(world: &World) {
    fs::remove_file(world.project().join("spoil")).unwrap();
}

fn refused_mail_is_sent_again_before_any_later_mail(agent: &str) {
    let latch = Latch::new();
    let held = latch.clone();
    let (world, model) = spoiling(agent, "FIRST", move |request| {
        held.wait();
        ok(request)
    });
    tell(&world, "Think");
    heard(&model, "Think");
    // Urgent mail goes at once, even in the middle of a response.
    world.run("send bob FIRST --urgent").ok();
    await_reason(&world, "has refused its mail");
    assert_eq!(world.member("bob")["state"], "working");
    world.run("send bob SECOND --urgent").ok();
    stop_spoiling(&world);
    latch.open();

    let history = heard(&model, "SECOND").all_text();
    assert_eq!(["FIRST", "SECOND"].map(|it| history.matches(it).count()), [1, 1]);
    assert!(history.find("FIRST") < history.find("SECOND"));
    assert!(await_rest(&world)["reason"].is_null());
}

#[test]
fn a_briefing_that_codex_refuses_is_sent_again() {
    let (world, model) = spoiling("codex", "inject_items", ok);
    await_reason(&world, "Codex has refused its briefing");
    stop_spoiling(&world);
    until_true("the briefing to be taken", || world.member("bob")["reason"].is_null());
    tell(&world, "Hello");
    assert_eq!(heard(&model, "Hello").all_text().matches("You are bob").count(), 1);
}

#[test]
fn opencode_is_asked_again_for_a_session_and_gets_another_if_that_is_deleted() {
    let (world, model) = spoiling("opencode", "project-bob", ok);
    world.await_file("spoilt");
    stop_spoiling(&world);
    let first = await_rest(&world)["conversation"].as_str().unwrap().to_owned();

    world.shell(&format!("opencode session delete {first}")).ok();
    tell(&world, "Still there?");
    assert_has(&heard(&model, "Still there?").all_text(), &["You are bob"]);
    assert_ne!(await_rest(&world)["conversation"], first);
    world.await_screen("bob", "Still there?");
}
