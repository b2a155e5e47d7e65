//! The real Claude Code in a world: the project's pinned copy, set up to start at its prompt with
//! no account and to take a mock for its model.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::model::Server;
use crate::{Model, Reply, Request, World};

/// The version of Claude Code that the scripts install and every world runs.
pub const CLAUDE_VERSION: &str = include_str!("../claude-code-version").trim_ascii();

/// Claude Code knows an approved key by its last 20 characters.
const KEY_END: &str = "accepted-by-the-mock";

/// The file at `path` under `target/tools/`. Panics, naming `installer`, if it is not there.
#[track_caller]
pub fn installed_tool(path: &str, installer: &str) -> PathBuf {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    let tool = repository.expect("the kit is in tests/kit").join("target/tools").join(path);
    assert!(tool.exists(), "{} is missing; {installer} installs it", tool.display());
    tool
}

/// A path as one word of a shell script.
pub(crate) fn quoted(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"))
}

impl World {
    /// Makes `claude` the real Claude Code, with the project trusted and `script` as its model.
    ///
    /// The script may block: each connection has a thread. The model lasts as long as the world.
    #[track_caller]
    pub fn claude(&self, script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Model {
        let path = format!("claude-code-{CLAUDE_VERSION}/node_modules/.bin/claude");
        let program = installed_tool(&path, "scripts/test");
        assert!(self.server.get().is_none(), "a world has one model");
        let server = self.server.get_or_init(|| Server::start(script));
        self.script(
            "claude",
            format!(
                "export ANTHROPIC_BASE_URL=http://{} ANTHROPIC_API_KEY=sk-ant-{KEY_END}\n\
                 export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_AUTOUPDATER=1\n\
                 exec {} \"$@\"",
                server.address(),
                quoted(&program),
            ),
        );
        self.configure("hasCompletedOnboarding", json!(true));
        self.configure("customApiKeyResponses", json!({ "approved": [KEY_END] }));
        self.trust();
        server.model()
    }

    /// Starts the lead of a team of Claude Code's own on the default tmux server, by this
    /// command. Its teammates run in `tmux` panes or `in-process`, as `mode` says.
    #[track_caller]
    pub fn native_lead(&self, mode: &str, command: &[&str]) {
        let settings = json!({
            "teammateMode": mode,
            "env": {
                "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1",
                // Left to itself the lead starts the bare program, which knows nothing of the mock.
                "CLAUDE_CODE_TEAMMATE_COMMAND": self.bin().join("claude"),
            },
        });
        self.write(self.home().join(".claude/settings.json"), settings.to_string());
        self.tmux(&[&["new-session", "-d", "-x", "200", "-y", "50"], command].concat()).ok();
    }

    /// Makes the `claude` of [`Self::claude`] act as if its user had a subscription, and no API key.
    pub fn subscribe(&self) {
        let path = self.bin().join("claude");
        let script = fs::read_to_string(&path).expect("a script for Claude Code");
        self.write(path, script.replace("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"));
    }

    /// Makes the API report a subscription's windows of five hours and seven days. Each has the
    /// fraction that is used, and the time from now to its reset.
    pub fn report_plan(&self, windows: [(f64, Duration); 2]) {
        let header =
            |name: &str, value: String| format!("anthropic-ratelimit-unified-{name}: {value}\r\n");
        let mut headers = header("status", "allowed".into());
        for (name, (used, resets_in)) in ["5h", "7d"].into_iter().zip(windows) {
            let reset = (SystemTime::now() + resets_in).duration_since(SystemTime::UNIX_EPOCH);
            let reset = reset.expect("a time after 1970").as_secs();
            headers += &header(&format!("{name}-utilization"), used.to_string());
            headers += &header(&format!("{name}-reset"), reset.to_string());
        }
        self.server.get().expect("a mock").add_headers(headers);
    }

    /// Records that the person has accepted Claude Code's trust dialog for the project.
    pub fn trust(&self) {
        let project = self.project().display().to_string();
        self.configure("projects", json!({ project: { "hasTrustDialogAccepted": true } }));
    }

    /// Makes the project a folder that Claude Code has never seen.
    pub fn distrust(&self) {
        self.configure("projects", json!({}));
    }

    fn configure(&self, key: &str, value: Value) {
        let path = self.home().join(".claude.json");
        let text = fs::read_to_string(&path).unwrap_or_else(|_| "{}".into());
        let mut config: Value = serde_json::from_str(&text).expect(".claude.json holds JSON");
        config[key] = value;
        self.write(path, config.to_string());
    }
}
