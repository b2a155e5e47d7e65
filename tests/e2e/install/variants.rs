//! Team, layout and role files as other editors and systems save them.

use serde_json::Value;
use testkit::World;

use crate::support::*;

const TEAM: &str = r#"layout = "panes.toml"
max_spawned = 4

[[member]]
name = "lead"
command = ["sleep", "9999"]
env = { NOTE = """
café
two""" }
"#;
const LAYOUT: &str = "columns = [\n  { lead = true, size = 40 },\n  { rest = \"grid\" },\n]\n";
const ROLE: &str = "---\nname: critic\ndescription: d\ntools:\n  - Read\n---\ncafé\ntwo\n";

const SAME_CONTENT: [fn(&str) -> String; 6] = [
    |text| text.replace('\n', "\r\n"),
    |text| format!("\u{feff}{text}"),
    |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
    |text| format!("\n\n{text}\n\n"),
    |text| text.trim_end().to_owned(),
    |text| text.replace("\n  ", "\n\t"),
];

/// What a team that is started from the three files has stored of them.
fn understood(world: &World, save: fn(&str) -> String) -> [Value; 2] {
    let team = format!("{TEAM}[[member]]\nname = 'b'\nrole = 'critic'\n");
    for (path, text) in
        [("paneteam.toml", &*team), ("panes.toml", LAYOUT), (".claude/agents/a.md", ROLE)]
    {
        world.write(path, save(text));
    }
    world.run("up -d").ok();
    let record = std::fs::read(world.state_dir().join("team.json")).unwrap();
    let spec = serde_json::from_slice::<Value>(&record).unwrap()["spec"].take();
    world.run("rm --force").ok();
    ["layout", "members"].map(|key| spec[key].clone())
}

#[test]
fn line_ends_byte_order_marks_and_blank_lines_change_nothing() {
    let world = world();
    world.claude(|_| testkit::Reply::text(""));
    let plain = understood(&world, str::to_owned);
    assert_eq!(plain[0]["tree"]["columns"][0]["size"], 40);
    assert_eq!([&plain[1][0]["env"]["NOTE"], &plain[1][1]["role"]["prompt"]], ["café\ntwo"; 2]);
    for save in SAME_CONTENT {
        assert_eq!(understood(&world, save), plain, "{:?}", save(LAYOUT));
    }
}

#[test]
fn what_pasting_does_to_a_file_is_named() {
    let world = world();
    for (file, hint) in [
        (TEAM.replace("spawned =", "spawned\u{a0}="), "plain spaces"),
        (TEAM.replace("\"lead\"", "“lead”"), "straight quotes"),
        (TEAM.replace("= 4", "= \"4\""), "without quotes"),
        (TEAM.replace('\n', "\r"), "line ends"),
        (format!("```toml\n{TEAM}```\n"), "backticks"),
    ] {
        world.write("paneteam.toml", file);
        world.assert_refused("up", &["paneteam.toml:", hint]);
    }
    let utf16 =
        format!("\u{feff}{TEAM}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    world.write("paneteam.toml", utf16);
    world.assert_refused("up", &["UTF-8"]);
}
