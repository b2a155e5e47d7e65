//! Each stated limit is refused by name, with little memory and little processor time. Where it can
//! be, the input is endless or far larger than that memory, so it cannot have been read first.

use serde_json::{Value, json};
use testkit::{Run, World};

use crate::support::*;

/// 256 MiB of memory, which macOS cannot cap, and 20 s of processor time for a debug build. A cap
/// on address space would count the 64 MiB that glibc reserves for each thread and never uses.
const CAPS: &str =
    if cfg!(target_os = "linux") { "ulimit -d 262144; ulimit -t 20" } else { "ulimit -t 20" };

#[track_caller]
fn capped(world: &World, script: &str) -> Run {
    world.shell(&format!("set -e; {CAPS}; {script}"))
}

#[track_caller]
fn assert_limit(world: &World, script: &str, limit: &str) {
    let complaint = capped(world, script).refused();
    assert_has(&complaint, &[limit, "hint: "]);
    assert!(complaint.len() < 1000, "{complaint:.1000}");
}

/// A file that starts with `start` and has 4 GiB, most of it a hole.
fn write_huge(world: &World, path: impl AsRef<std::path::Path>, start: &str) {
    world.write(&path, start);
    let file = std::fs::File::options().write(true).open(world.project().join(path));
    file.unwrap().set_len(4 << 30).unwrap();
}

/// The error that the MCP server gives for this call, after which it must still work.
fn call(world: &World, tool: &str, arguments: Value) -> String {
    let mut client = world.mcp("lead");
    let answer = client.call(tool, arguments).unwrap_err();
    client.call("team_status", json!({})).unwrap();
    answer
}

/// From here on, `paneteam` in this world runs under the caps.
fn cap_paneteam(world: &World) {
    let program = env!("CARGO_BIN_EXE_paneteam");
    world.script("paneteam", format!("set -e; {CAPS}; exec '{program}' \"$@\""));
}

#[test]
fn a_text_of_1_mib_is_taken_and_an_endless_one_is_refused() {
    let world = stopped_team();
    world.run("task add a").ok();
    let before = world.stored();
    for command in [
        "send bob -",
        "task add b --description -",
        "task edit 1 --description -",
        "task done 1 --result -",
        "task fail 1 --reason -",
        "spawn new --prompt -",
        "up --goal -",
    ] {
        assert_limit(&world, &format!("yes | paneteam {command}"), "limit of 1 MiB");
    }
    assert_limit(&world, "yes | head -c 1048577 | paneteam send bob -", "limit of 1 MiB");
    cap_paneteam(&world);
    let long = json!({ "to": "bob", "text": "x".repeat(10 << 20) });
    assert_has(&call(&world, "send_message", long), &["limit of 1 MiB"]);
    assert!(world.stored() == before);

    capped(&world, "yes | head -c 1048576 | paneteam send bob -").ok();
    assert_eq!(world.inbox("bob")[0]["text"].as_str().unwrap().len(), 1 << 20);
}

#[test]
fn a_request_larger_than_memory_is_dropped_and_the_mcp_server_goes_on() {
    let world = stopped_team();
    let hello = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {
        "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" },
    } });
    let ping = json!({ "jsonrpc": "2.0", "id": 2, "method": "ping" });
    let wait = "until grep -q '\"id\":2' out; do sleep 0.05; done";
    let input = format!("echo '{hello}'; head -c 300000000 /dev/zero; echo; echo '{ping}'; {wait}");
    let out = capped(&world, &format!("({input}) | paneteam mcp --as lead >out; cat out"));
    assert_eq!(
        out.json_lines().last().unwrap(),
        &json!({ "jsonrpc": "2.0", "id": 2, "result": {} })
    );
}

#[test]
fn another_programs_huge_mail_and_task_are_set_aside() {
    let world = stopped_team();
    write_huge(&world, world.tasks_dir().join("mail/bob/new/a"), r#"{"from":"ci","text":""#);
    write_huge(&world, world.tasks_dir().join("1.json"), r#"{"id":"1","subject":""#);
    // A file that is still being written is given time.
    world.shell("touch -t 202001010000 ~/.claude/tasks/project/1.json ~/.claude/tasks/project/mail/bob/new/a").ok();
    assert_eq!(capped(&world, "paneteam inbox --as bob; paneteam task list --json").ok(), "[]");
    let reasons = json!(world.events("set_aside")).to_string();
    assert_has(&reasons, &["limit of 1 MiB", "1.json"]);
}

#[test]
fn a_huge_team_layout_or_role_file_is_refused() {
    let world = stopped_team();
    write_huge(&world, "huge.toml", "");
    write_huge(&world, ".claude/agents/huge.md", "---\nname: huge\n---\n");
    write_huge(&world, world.home().join(".config/paneteam/teams/huge.toml"), "");
    world.write("role.toml", "[defaults]\nrole = 'huge'\n");
    for command in ["up huge.toml", "up huge", "init huge", "up role.toml", "layout huge.toml"] {
        assert_limit(&world, &format!("paneteam {command}"), "limit of 1 MiB");
    }
}

#[test]
fn the_costliest_team_files_within_1_mib_are_refused_too() {
    let world = world();
    let filled = |start: &str, unit: &str, end: &str| {
        format!("{start}{}{end}", unit.repeat(((1 << 20) - start.len() - end.len()) / unit.len()))
    };
    let numbered = |count, line: fn(usize) -> String| String::from_iter((0..count).map(line));
    let members = numbered(64, |n| format!("[[member]]\nname = 'm{n}'\n"));
    let owners = numbered(64, |n| {
        format!(
            "[[member]]\nname = 'm{n}'\nowns = ['**/*-{n}-{{0,1,2,3,4,5,6,7}}{{0,1,2,3}}.component.tsx']\n"
        )
    });
    let most_tables = numbered(1265, |n| format!("{n}{}=1\n", ".a".repeat(79)));
    for (file, cause) in [
        (filled("member = [", "{name='a'},", "]"), "at most 64 members"),
        (filled("member = [", "{},", "]"), "at most 100,000"),
        (filled("a = [", &format!("{{a{}=1}},", ".a".repeat(78)), "]"), "at most 100,000"),
        (filled("a = [", "[[[[[[[[1]]]]]]]],", "]"), "at most 100,000"),
        (format!("{most_tables}a = [{}]", "1,".repeat(419_000)), "unknown key"),
        (
            format!("a = {}1{}", format!("{{a{}=", ".a".repeat(78)).repeat(79), "}".repeat(79)),
            "unknown key",
        ),
        (filled(&format!("{members}[defaults]\nargs = ["), "'',", "]"), "at most 1,000 entries"),
        (
            format!("{members}[defaults.env]\n{}", numbered(100_000, |n| format!("{n}=''\n"))),
            "at most 1,000 entries",
        ),
        (
            filled("[worktrees]\ncopy = [", "'{a,b}{a,b}{a,b}{a,b}{a,b}',", "]"),
            "at most 1,000 patterns",
        ),
        (owners, "16 KiB of patterns"),
        (filled("goal = ", "[", ""), "paneteam.toml:1"),
        (filled("", "a.", "a = 1"), "paneteam.toml:1"),
        (filled("name = '", "a", "'"), "at most 40"),
        (filled("[keys]\nnext = '", "C-", "'"), "is not a key"),
        (filled("[defaults]\nagent = '", "a", "'"), "unknown agent"),
        (filled("[[member]]\nname = 'a'\nowns = ['", "{a,b}", "']"), "paneteam.toml:3"),
    ] {
        world.write("paneteam.toml", file);
        assert_limit(&world, "paneteam up", cause);
    }
    assert_eq!(world.stored().len(), 0);
}

#[test]
fn the_task_after_100_000_is_refused() {
    let world = stopped_team();
    world.run("task add first").ok();
    cap_paneteam(&world);
    let tasks = vec![json!({ "subject": "t" }); 100_000];
    assert_has(&call(&world, "add_tasks", json!({ "tasks": tasks })), &["at most 100,000 tasks"]);
    assert_eq!(world.tasks().len(), 1);

    let list = world.home().join(".claude/tasks/backlog");
    world.write(list.join("0"), "");
    for id in 1..=100_001 {
        // Links are far cheaper than files, and a file takes only so many.
        let (first, path) = (list.join((id / 1000).to_string()), list.join(format!("{id}.json")));
        if id % 1000 == 0 {
            world.write(&first, "");
        }
        std::fs::hard_link(first, path).unwrap();
    }
    assert_limit(&world, "paneteam adopt backlog", "100,000 tasks");
}

#[test]
fn the_65th_member_is_refused() {
    let externals = (2..64).map(|n| format!("[[member]]\nname = 'm{n}'\nagent = 'external'\n"));
    let world = running(&(sleepers(&["lead"]) + &externals.collect::<String>()));
    capped(&world, "paneteam join m64").ok();
    for command in ["join m65", "spawn m65 -- sleep 9999"] {
        assert_limit(&world, &format!("paneteam {command}"), "at most 64 members");
    }
    for list in ["claude:4000000000", "claude:64,codex"] {
        assert_limit(&world, &format!("paneteam up --with {list}"), "64");
    }
}

#[test]
fn the_ninth_spawn_of_an_agent_is_refused_until_one_has_stopped() {
    let world = world();
    world.claude(|_| testkit::Reply::text(""));
    world.up(&sleepers(&["lead"]));
    (1..=8).for_each(|n| drop(world.run(&format!("spawn w{n} --as lead")).ok()));
    assert_limit(&world, "paneteam spawn w9 --as lead", "at most 8 spawned members");
    world.shell("paneteam stop w1 && paneteam spawn w9 --as lead").ok();
}

#[test]
fn a_name_has_up_to_40_characters() {
    let world = running(&sleepers(&["lead"]));
    for long in ["a".repeat(41), "a".repeat(100_000)] {
        for command in ["join", "spawn", "up --name", "status -t"] {
            assert_limit(&world, &format!("paneteam {command} {long}"), "at most 40");
        }
    }
    capped(&world, &format!("paneteam join {}", "a".repeat(40))).ok();
}
