//! A cold `up -d` for a user who has 50 plugins with 1,000 roles, timed as a whole command. The
//! floor is the same `up` with no plugin. A bare name is the worst case, since every plugin has to
//! be read to tell that it is unique.

use std::time::Duration;

use serde_json::{Map, json};
use testkit::World;

use crate::contenders::{command, world};
use crate::sampling::{Side, let_settle, medians, timed};
use crate::table::{Line, Target};

const PLUGINS: usize = 50;
const ROLES_EACH: usize = 20;

pub fn measure() -> Vec<Line> {
    let side = |role: Option<&'static str>| move || -> Side<1> { Box::new(move |_| [up(role)]) };
    let [[full], [bare], [floor]] =
        medians(15, [&side(Some("kit7:role-7-3")), &side(Some("role-7-3")), &side(None)]);
    let line = |how| Line::new(format!("`up -d` with 50 plugins and 1,000 roles, {how}"), "ms");
    [line("one by its full name").ours(full), line("one by its bare name").ours(bare)]
        .map(|line| line.floor(floor).target(Target::AboveFloor(50.0)))
        .into()
}

fn up(role: Option<&str>) -> Duration {
    let world = world();
    world.trust();
    world.script("claude", "exec sleep 9999");
    let mut team = "[[member]]\nname = 'lead'\n".to_owned();
    if let Some(role) = role {
        install_plugins(&world);
        team += &format!("role = '{role}'");
    }
    world.write("paneteam.toml", team);
    // Our own syncs must not pay for writing the plugins.
    timed(&mut world.command("sync"));
    let_settle();
    timed(&mut command(&world, "paneteam", &["up", "-d"]))
}

fn install_plugins(world: &World) {
    let claude = world.home().join(".claude");
    let (mut enabled, mut installed) = (Map::new(), Map::new());
    let description = "Use it when a change needs a careful look. ".repeat(6);
    let body = "Read the change, and say what is wrong with it.\n".repeat(120);
    let hooks =
        json!({ "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "true" }] }] } });
    for plugin in 0..PLUGINS {
        let name = format!("kit{plugin}");
        let root = claude.join("plugins/cache/market").join(&name);
        world.write(root.join(".claude-plugin/plugin.json"), json!({ "name": name }).to_string());
        world.write(root.join("hooks/hooks.json"), hooks.to_string());
        for role in 0..ROLES_EACH {
            let keys = format!(
                "name: role-{plugin}-{role}\ndescription: {description}\ntools: Read, Grep"
            );
            world
                .write(root.join(format!("agents/{role}.md")), format!("---\n{keys}\n---\n{body}"));
        }
        enabled.insert(format!("{name}@market"), json!(true));
        installed
            .insert(format!("{name}@market"), json!([{ "scope": "user", "installPath": root }]));
    }
    world.write(claude.join("settings.json"), json!({ "enabledPlugins": enabled }).to_string());
    let installed = json!({ "version": 2, "plugins": installed });
    world.write(claude.join("plugins/installed_plugins.json"), installed.to_string());
}
