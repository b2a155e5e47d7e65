//! Reading the team file, and what is said about mistakes in it.

use crate::support::*;

#[test]
fn init_writes_a_short_file_that_starts_and_is_never_overwritten() {
    let world = crate::worktrees::repository();
    world.run("init").ok();
    let text = world.await_file("paneteam.toml");
    assert!(text.lines().count() < 50 && text.starts_with('#'));
    assert_has(&world.run("init").refused(), &["already exists"]);
    world.assert_refused("init stater", &["did you mean `starter`"]);

    // With each commented example switched on, it is still a sound team.
    let example = |line: &&str| {
        line.starts_with("[[") || line.split_once(" = ").is_some_and(|(key, _)| !key.contains(' '))
    };
    let all_on: Vec<_> =
        text.lines().map(|line| line.strip_prefix("# ").filter(example).unwrap_or(line)).collect();
    world.script("claude", "exec sleep 9999");
    world.script("cargo", "true");
    world.up(&all_on.join("\n"));
    assert_eq!(world.member("tests")["agent"], "exec");
    assert_eq!(world.task(2)["blockedBy"][0], "1");
}

#[test]
fn a_mistake_gets_the_file_the_line_and_the_likely_fix() {
    let world = world();
    let member = "[[member]]\nname = 'a'\n";
    let exec = "[[member]]\nname = 'a'\nagent = 'exec'\ncommand = ['true']\n";
    let cases = [
        (format!("{member}modle = 'x'"), 3, "did you mean `model`"),
        (format!("{member}Model = 'x'"), 3, "did you mean `model`"),
        (format!("{member}goal = 'x'"), 3, "to the top of the file"),
        ("\nlayout = 'gird'".into(), 2, "did you mean `grid`"),
        ("[[members]]\nname = 'a'".into(), 1, "did you mean `member`"),
        ("[member]\nname = 'a'".into(), 1, "double brackets"),
        ("goal = ship it".into(), 1, "double quotes"),
        (format!("{member}agent = 'cluade'"), 3, "did you mean `claude`"),
        (format!("{member}command = 'cargo test'"), 3, "write a list"),
        (format!("{member}command = []"), 3, "name the program"),
        (format!("{member}agent = 'exec'"), 1, "has no command"),
        (format!("{member}self_claim = 'yes'"), 3, "true or false"),
        (format!("{member}permission_mode = 'acceptEdit'"), 3, "did you mean `acceptEdits`"),
        (format!("{member}folder = 'nowhere'"), 3, "no folder at"),
        (format!("{member}mcp_config = 'none.json'"), 3, "no file at"),
        (format!("{member}env = {{ PANETEAM_MEMBER = 'b' }}"), 3, "cannot be set"),
        (format!("{member}[[member]]\nname = 'A'"), 4, "two members are named `a`"),
        ("[[member]]\nname = 'user'".into(), 2, "reserved"),
        ("[[member]]\nname = 'My API'".into(), 2, "`my-api`"),
        ("[[member]]\nmodel = 'x'".into(), 1, "has no name"),
        ("[defaults]\nagent = 'external'".into(), 1, "no member has a pane"),
        (format!("{exec}args = [\"\\u0000\"]"), 5, "NUL"),
        ("[defaults]\nname = 'x'".into(), 2, "cannot hold a name"),
        (format!("{exec}model = 'x'"), 5, "`model` does nothing"),
        (format!("{exec}nudge = true"), 5, "`nudge` does nothing"),
        (format!("[defaults]\nprompt = 'x'\n{exec}"), 2, "`prompt` does nothing"),
        (format!("{exec}[[task]]\nsubject = 's'\nowner = 'b'"), 7, "choose from: a, user"),
        (format!("{exec}[[task]]\nkey = 'k'"), 5, "subject = "),
        (
            format!(
                "{exec}[[task]]\nsubject = 's'\nkey = 'build'\n[[task]]\nsubject = 't'\nafter = ['biuld']"
            ),
            10,
            "did you mean `build`",
        ),
        (format!("{exec}[[task]]\nsubject = 's'\nkey = 'k'\nafter = ['k']"), 5, "cycle: k -> k"),
        ("[defaults]\ncount = 2".into(), 2, "cannot hold a count"),
        (format!("{member}count = 0"), 3, "at least 1"),
        (format!("{member}[[member]]\nname = 'b'\ncount = 64"), 5, "at most 64 members"),
        (format!("{member}count = 2\nowns = ['src/**']"), 4, "cannot own the same files"),
        (format!("{member}count = 2\n[[member]]\nname = 'a-2'"), 5, "named `a-2`"),
        (format!("[[member]]\nname = '{}'\ncount = 10", "a".repeat(38)), 2, "at most 40"),
        ((0..65).map(|n| sleepers(&[&format!("m{n}")])).collect(), 193, "at most 64 members"),
    ];
    for (text, line, fix) in cases {
        world.write("paneteam.toml", &text);
        world.assert_refused("up -d", &[&format!("paneteam.toml:{line}:"), fix]);
    }
    world.write("paneteam.toml", "#".repeat((1 << 20) + 1));
    world.assert_refused("up -d", &["1 MiB"]);
    world.assert_refused("up -d other.toml", &["no team file at other.toml"]);
    assert_eq!(world.processes(), []);
}

#[test]
fn a_file_as_people_save_it_gives_the_same_team() {
    let world = world();
    let text = "\u{feff}\nname = 'Shop'\nlayout = 'GRID'\n\n[[member]]\nname = 'API'\nagent = 'Terminal'\ncommand = ['sleep', '9999']\n\n\
                [[task]]\nkey = 'One'\nsubject = 'é'\ndescription = \"\"\"\na\nb\"\"\"\nowner = 'User'\n[[task]]\nsubject = 'two'\nafter = ['ONE']";
    world.write("PaneTeam.toml", text.replace('\n', "\r\n"));
    world.run("up -d").ok();
    assert_eq!(world.run("status --json -t SHOP").json()["team"], "shop");
    assert_eq!(world.member("api")["agent"], "terminal");
    assert_eq!([&world.task(1)["description"], &world.task(1)["blocks"][0]], ["a\nb", "2"]);
}

#[test]
fn a_count_gives_numbered_copies() {
    let world = running(&(sleepers(&["lead", "Dev"]) + "count = 2\n"));
    let status = world.run("status --json").json();
    assert_eq!(column(status["members"].as_array().unwrap(), "name"), ["lead", "dev-1", "dev-2"]);
    world.up(&(sleepers(&["lead", "Dev"]) + "count = 3\n"));
    world.await_state("dev-3", "running");
}

#[test]
fn defaults_apply_and_a_members_own_keys_win() {
    let world = world();
    world.write("sub/.keep", "");
    world.script("note", r#"echo "$* $A $B ${PWD##*/}""#);
    world.up("[defaults]\nagent = 'exec'\ncommand = ['note']\nargs = ['shared']\nenv = { A = 'a', B = 'b' }\n\
        [[member]]\nname = 'one'\n\
        [[member]]\nname = 'two'\nargs = ['own', '$A']\nenv = { B = 'mine' }\nfolder = 'sub'\nself_claim = true\n\
        [[task]]\nsubject = 'x'\nowner = 'one'\n[[task]]\nsubject = 'y'");
    world.finish();
    assert_eq!(world.task(1)["metadata"]["paneteam"]["result"], "shared a b project");
    assert_eq!(world.task(2)["metadata"]["paneteam"]["result"], "own $A a mine sub");
}

#[test]
fn up_applies_an_edited_file_and_adds_each_task_once() {
    let task = |subject: &str| format!("[[task]]\nsubject = '{subject}'\nkey = '{subject}'\n");
    let world = running(&format!("{}{}{}", sleepers(&["lead"]), task("a"), task("gone")));
    let lead = world.member("lead")["pid"].clone();
    world.run("task rm 2").ok();

    let members = sleepers(&["lead", "late"]).replacen("9999", "8888", 1);
    world.write(
        "paneteam.toml",
        format!("{members}{}{}{}after = ['a', 'gone']", task("a"), task("gone"), task("b")),
    );
    assert_has(&world.run("up -d").stderr, &["lead's settings have changed"]);
    assert_eq!(world.member("lead")["pid"], lead);
    assert_eq!(world.member("late")["state"], "running");

    world.write("paneteam.toml", format!("{members}{}description = 'new'", task("a")));
    let notes = world.shell("paneteam down && paneteam up").stderr;
    assert_has(
        &notes,
        &["starting with new settings: lead", "task 1 was added before its entry changed"],
    );
    assert!(world.processes().iter().any(|process| process.command.ends_with("sleep 8888")));
    assert_eq!(column(&world.tasks(), "subject"), ["a", "b"]);
    assert_eq!(world.task(3)["blockedBy"], serde_json::json!(["1"]));
}

#[test]
fn init_gives_a_project_a_set_up_and_a_gate_that_work_as_written() {
    let world = crate::worktrees::repository();
    let scripts = r#"{"prepare": "mkdir -p node_modules/made && touch node_modules/made/it", "test": "ls node_modules/made/it && grep two a.txt"}"#;
    world.write("package.json", format!(r#"{{"scripts": {scripts}}}"#));
    let [node, npm] = ["node", "npm"].map(|name| which::which(name).unwrap());
    world.shell(&format!("ln -sf {node:?} {npm:?} {:?}", world.bin())).ok();
    world.claude(|request| match request.results.is_empty() {
        true if request.text.contains("stays open") => crate::claude::ours(
            "update_task",
            serde_json::json!({ "id": 2, "action": "fail", "reason": "red" }),
        ),
        true if request.text.contains("is yours") => {
            let (_, subject) = crate::claude::last_handed(request).unwrap();
            testkit::Reply::tool("Bash", serde_json::json!({ "command": subject }))
        }
        true => crate::claude::ok(request),
        false => {
            let (id, _) = crate::claude::last_handed(request).unwrap();
            crate::claude::ours("complete_task", serde_json::json!({ "id": id, "result": "done" }))
        }
    });
    world.write(
        world.home().join(".claude/settings.json"),
        r#"{"permissions": {"allow": ["Bash"]}}"#,
    );
    let said = world.shell("git add -A && git commit -qm Package && paneteam init").ok();
    assert_has(&said, &["pass `CI=true npm test`", "node_modules/, so that is now in"]);
    let tasks =
        "paneteam task add 'echo two >a.txt' && paneteam task add 'echo three >a.txt' --after 1";
    world.shell(&format!("paneteam up -d && {tasks}")).ok();
    assert_eq!(world.run("wait --timeout 100").code, 1);
    assert_eq!(world.shell("paneteam merge >/dev/null && cat a.txt").ok(), "two");
}
