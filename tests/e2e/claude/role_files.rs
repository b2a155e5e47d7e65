//! Which role files load, held against the real Claude Code, and what a team file hears of the rest.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;

use testkit::Run;

use super::*;

/// What follows a file's `name`, up to its closing dashes.
const LOOSE: [(&str, &str); 17] = [
    ("plain", "description: d\n"),
    ("colons", "description: Use when: x. user: \"hi\" # c\\nmore\ntools: [Read, Grep]\n"),
    ("colons-list", "description: a: b\ntools:\n  - Read\n"),
    ("bracket", "description: [x] y\n"),
    ("star", "description: *x* y\ntools: *\n"),
    ("tick", "description: `x` y\n"),
    ("block", "description: |\n  a: b\n  c\n"),
    ("dashes", "description: a --- b\n"),
    ("glued", "description: d"),
    ("tab", "description: d\ntools:\n\t- Read\n"),
    ("twice", "description: d\ntools: Read\ntools: Grep\n"),
    ("odd", "description: d\nmodel: 3\neffort: x\nskills: none\nmcpServers: 3\nmaxTurns: .inf\n"),
    ("tagged", "description: d\ncolor: !x y\nhooks:\n  Foo: 1\n"),
    ("Two Words", "description: d\n"),
    ("no-description", ""),
    ("no-hooks", "description: d\nhooks:\n  PreToolUse:\n    - command: x\n"),
    ("no-yaml", "description: Examples:\n\n<example>\nuser: hi\n</example>\n"),
];

#[test]
fn the_roles_that_load_are_the_subagents_that_claude_code_loads() {
    let world = world();
    let model = world.claude(ok);
    let subagents = || -> BTreeSet<String> {
        Run::of(world.command("claude").args(["-p", "hi", "--permission-mode", "manual"])).ok();
        let text = model.requests().pop().unwrap().all_text();
        let list = text.split("Available agent types").nth(1).unwrap().split("\n\n").next();
        let lines = list.unwrap().lines();
        lines.filter_map(|line| Some(line.strip_prefix("- ")?.split_once(": ")?.0.into())).collect()
    };
    let built_in = subagents();

    let agents = world.project().join(".claude/agents");
    let sound = |name: &str| format!("---\nname: {name}\ndescription: a: b\n---\nBody\n");
    for (index, (name, keys)) in LOOSE.iter().enumerate() {
        world.write(agents.join(format!("{index}.md")), format!("---\nname: {name}\n{keys}---"));
    }
    for (path, contents) in [
        ("crlf.md", sound("crlf").replace('\n', "\r\n")),
        ("bom.md", format!("\u{feff}{}", sound("bom"))),
        ("spaced.md", sound("spaced").replace('\n', "  \n\n")),
        ("a/.b/deep.md", sound("deep")),
        ("../../../.claude/agents/above.md", sound("above")),
        ("../../../home/.claude/agents/users.md", sound("users")),
        ("../../elsewhere/linked.md", sound("linked")),
        ("no.txt", sound("no-markdown")),
        ("node_modules/no.md", sound("no-module")),
        ("no-name.md", sound("x").replace("name: x\n", "")),
        ("no-end.md", sound("no-end").replace("---\nBody", "")),
        ("no-room.md", sound("no-room") + &"x".repeat(1_100_000)),
        ("README.md", "Our roles".into()),
    ] {
        world.write(agents.join(path), contents);
    }
    world.write(agents.join("latin.md"), [sound("latin").as_bytes(), b"caf\xe9"].concat());
    symlink(world.project().join("elsewhere"), agents.join("link")).unwrap();
    symlink(&agents, agents.join("loop")).unwrap();

    world.write("paneteam.toml", format!("{LEAD}role = '?'"));
    let complaint = world.run("up").refused();
    let ours = complaint.trim().split_once("choose from: ").unwrap().1.split(", ");
    let theirs = &subagents() - &built_in;
    assert_eq!(ours.map(String::from).collect::<BTreeSet<_>>(), theirs);
    assert_eq!(theirs.len(), 22, "{theirs:?}");
}

#[test]
fn a_role_that_cannot_be_used_is_a_mistake_with_its_line() {
    let world = world();
    let refused = |team_file: String, parts: &[&str]| {
        world.write("paneteam.toml", team_file);
        world.assert_refused("up", parts);
    };
    refused(format!("{LEAD}role = 'reader'"), &["toml:4: unknown role", ".claude/agents/"]);
    for (name, key) in [("reader", "tools: Read"), ("apart", "isolation: remote")] {
        let contents = format!("---\nname: {name}\ndescription: d\n{key}\n---\n");
        world.write(format!(".claude/agents/{name}.md"), contents);
    }
    refused(format!("{LEAD}role = 'raeder'"), &["toml:4: ", "did you mean `reader`"]);
    refused("[defaults]\nrole = 'apart'".into(), &["toml:2: ", "apart.md", "`isolation: remote`"]);
    refused(sleepers(&["lead"]) + "role = 'reader'", &["toml:4: `role` does nothing"]);
    refused(format!("{LEAD}role = 'reader'\nargs = ['--agent', 'other']"), &["--agent"]);
}
