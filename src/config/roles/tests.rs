//! These tests check which role file wins, what is noted or refused, and the limits on reading.

use std::fs;

use tempfile::TempDir;

use super::*;

/// The repository has a home folder inside it.
struct Repository(TempDir);

impl Repository {
    fn new() -> Self {
        let repo = Self(tempfile::tempdir().unwrap());
        repo.write(".git/HEAD", "");
        repo
    }

    fn write(&self, path: &str, contents: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn role(&self, name: &str, keys: &str) {
        self.write(&format!(".claude/agents/{name}.md"), &file(name, keys));
    }

    fn load(&self) -> Roles {
        let mut env = Environment::default();
        env.set("HOME", self.0.path().join("home"));
        Roles::load(self.0.path(), &env)
    }
}

fn file(name: &str, keys: &str) -> String {
    format!("---\nname: {name}\ndescription: d\n{keys}\n---\nbody")
}

#[test]
fn what_has_no_effect_is_noted_once_with_its_file() {
    let repo = Repository::new();
    repo.write(".claude/skills/live/SKILL.md", "Status: !`git status`");
    repo.write(".claude/skills/mine/SKILL.md", &file("mine", "disable-model-invocation: true"));
    for (keys, note) in [
        ("color: red", "`color` has no effect"),
        ("maxTurns: 3", "`maxTurns` has no effect"),
        ("modle: x", "`modle` has no effect (it may be meant as `model`)"),
        ("allowed-tools: Read", "meant as `tools`"),
        ("model: 3", "`model` has no effect"),
        ("effort: 3", "one of low, medium"),
        ("tools:", "`tools` is empty"),
        ("tools: Grep, read", "`read` in `tools` is not"),
        ("tools: Bash(git add, x *)", "counts as `Bash`"),
        ("disallowedTools: Bash(rm *)", "counts as `Bash`"),
        ("disallowedTools: mcp__paneteam__*", "no effect on the team's tools"),
        ("hooks: {Stpo: []}", "meant as `Stop`"),
        ("mcpServers: [{paneteam: {command: x}}]", "the team's server"),
        ("mcpServers: [{db: {comand: x}}]", "needs a `command`"),
        ("skills: absent", "`absent` in `skills` is not preloaded"),
        ("skills: mine", "disable-model-invocation"),
        ("skills: live", "are not run"),
    ] {
        repo.role("r", keys);
        let notes = repo.load().get("R").unwrap().notes.clone();
        assert!(
            matches!(&notes[..], [it] if it.contains(note) && it.contains("r.md: ")),
            "{notes:?}"
        );
    }
}

#[test]
fn a_limit_that_cannot_be_honoured_refuses_the_role_and_no_other_takes_its_name() {
    let repo = Repository::new();
    repo.write("home/.claude/agents/r.md", &file("r", ""));
    for (keys, cause) in [
        ("isolation: remote", "`isolation: remote`"),
        ("permissionMode: readonly", "`readonly` in `permissionMode`"),
        ("tools: {Read: true}", "`tools` is not a list"),
        ("disallowedTools: write", "`write` in `disallowedTools`"),
        ("disallowedTools: mcp__git*", "would forbid nothing"),
        ("hooks: 3", "`hooks` must be"),
        ("hooks: {PreToolUse: [{command: x}]}", "`hooks.PreToolUse` must be"),
        (
            "hooks: {Stop: [{hooks: [{type: command, command: x, timeout: '5'}]}]}",
            "timeout` must be",
        ),
        ("hooks: {TaskCompleted: []}", "`hooks.TaskCompleted`"),
        ("tools: [codebase, editFiles]", "no tool that it can use"),
        ("tools: Bash\ndisallowedTools: Bash", "no tool that it can use"),
        (&"#".repeat(1 << 16), "64 KiB"),
    ] {
        repo.role("r", keys);
        let refusal = repo.load().get("r").unwrap_err();
        assert!(refusal.cause.contains(cause) && refusal.cause.contains("r.md: "), "{refusal}");
    }
}

#[test]
fn a_catalogue_survives_storing_and_knows_what_has_changed_since() {
    let repo = Repository::new();
    repo.write(".claude/agents/README.md", "Our roles");
    assert!(repo.load().get("any").unwrap_err().cause.contains("README.md"));
    repo.write(".claude/skills/s/SKILL.md", "one");
    for (name, keys) in [("same", "model: inherit"), ("skilled", "skills: s"), ("gone", "")] {
        repo.role(name, keys);
    }
    let old: Roles = serde_json::from_value(serde_json::to_value(repo.load()).unwrap()).unwrap();
    assert_eq!(old, repo.load());
    assert_eq!(old.get("same").unwrap().model, None);
    assert!(old.get("readme").unwrap_err().cause.contains("no front matter"));
    assert_eq!(
        old.get("sane").unwrap_err().hint,
        "did you mean `same`? Choose from: gone, same, skilled"
    );

    repo.write(".claude/skills/s/SKILL.md", "two");
    repo.role("new", "");
    fs::remove_file(repo.0.path().join(".claude/agents/gone.md")).unwrap();
    assert_eq!(repo.load().changes_since(&old), ["gone", "new", "skilled"]);
}

#[test]
fn reading_stops_at_the_limits() {
    let repo = Repository::new();
    repo.write("home/.claude/agents/late.md", &file("late", ""));
    repo.role("big", &"#".repeat(1 << 20));
    let agents = repo.0.path().join(".claude/agents");
    nix::unistd::mkfifo(&agents.join("pipe.md"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    assert!(repo.load().get("big").unwrap_err().cause.contains("1 MiB"));
    assert!(repo.load().get("late").is_ok());
    for copy in 0..32 {
        fs::hard_link(agents.join("big.md"), agents.join(format!("{copy}.md"))).unwrap();
    }
    assert!(repo.load().get("late").unwrap_err().cause.contains("32 MiB"));
}

#[test]
fn a_broken_file_gives_way_to_a_sound_one_and_is_named() {
    let repo = Repository::new();
    repo.role("r", "model: a\n  b: c");
    let cause = "line 5 is not valid YAML: b: c";
    assert!(repo.load().get("r").unwrap_err().cause.contains(cause));
    for twin in ["home/.claude/agents/r.md", ".claude/agents/a/r.md"] {
        repo.write(twin, &file("r", ""));
        let notes = repo.load().get("r").unwrap().notes.clone();
        assert!(matches!(&notes[..], [it] if it.contains(cause) && it.contains(twin)), "{notes:?}");
    }
}

#[test]
fn a_plugins_role_has_its_skills_grants_nothing_and_yields_its_bare_name() {
    let repo = Repository::new();
    let installed = serde_json::json!({ "plugins": { "kit@m": [{ "installPath": repo.0.path().join("kit") }] } });
    repo.write("home/.claude/plugins/installed_plugins.json", &installed.to_string());
    repo.write("home/.claude/settings.json", r#"{"enabledPlugins": {"kit@m": true}}"#);
    repo.write("kit/skills/s/SKILL.md", "the skill");
    repo.write("kit/agents/r.md", &file("r", "skills: kit:s\npermissionMode: bypassPermissions"));
    let stored: Roles = serde_json::from_value(serde_json::to_value(repo.load()).unwrap()).unwrap();
    let role = stored.get("R").unwrap();
    assert_eq!((role.name.as_str(), role.permission_mode, role.notes.len()), ("kit:r", None, 1));
    assert!(role.prompt.ends_with("the skill"));

    repo.role("r", "");
    assert_eq!(repo.load().get("r").unwrap().name, "r");
    assert_eq!(repo.load().get("Kit:r"), Ok(role));
    repo.write(".claude/settings.local.json", r#"{"enabledPlugins": {"kit@m": false}}"#);
    assert!(repo.load().get("kit:r").is_err());
}
