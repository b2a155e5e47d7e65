//! The other real agent CLIs in a world: the project's pinned copies, each set up as a user would
//! have it, logged in to the mock. Animations are off, since they would take most of a small machine.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::json;

use super::find_program;
use crate::claude::quoted;
use crate::{Model, Reply, Request, World, installed_tool};

impl World {
    /// Makes `claude`, `codex`, `gemini` and `opencode` the real programs, with the project trusted.
    /// `script` is the model of them all, and names tools as Claude Code does.
    #[track_caller]
    pub fn agents(&self, script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Model {
        let model = self.claude(script);
        let api = format!("http://{}", self.server.get().expect("a mock").address());
        let node = quoted(&find_program("node"));

        let codex = Pinned::new("codex", "@openai/codex", include_str!("../../codex-version"));
        self.install(&codex, format!("exec {node}"));
        let config = format!(
            "model_provider = 'mock'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n\
             features = {{ daemon_updates = false, plugins = false }}\n\
             tui = {{ screen_reader_detection_done = true, animations = false }}\n\
             model_providers.mock = {{ name = 'mock', base_url = '{api}/v1', stream_max_retries = 0 }}\n"
        );
        self.write(self.home().join(".codex/config.toml"), config);

        // All worlds share what Node.js has compiled of it, since each start parses it twice.
        let gemini =
            Pinned::new("gemini", "@google/gemini-cli", include_str!("../../gemini-version"));
        let cache = quoted(&gemini.modules.with_file_name("compile-cache"));
        self.install(&gemini, format!("export GEMINI_API_KEY=mock GOOGLE_GEMINI_BASE_URL={api} NODE_COMPILE_CACHE={cache}\nexec {node}"));
        let settings = json!({
            "security": { "auth": { "selectedType": "gemini-api-key" } },
            "privacy": { "usageStatisticsEnabled": false },
            "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
            "model": { "name": "gemini-2.5-pro" },
            "ui": { "showSpinner": false },
        });
        self.write(self.home().join(".gemini/settings.json"), settings.to_string());
        let trust = json!({ self.project().display().to_string(): "TRUST_FOLDER" });
        self.write(self.home().join(".gemini/trustedFolders.json"), trust.to_string());

        // Before it loads any plugin, it tries for a minute to fetch a package. Its own catalogue
        // of models would double the cost of a start, and the mock is not in it.
        let opencode =
            Pinned::new("opencode", "opencode-ai", include_str!("../../opencode-version"));
        let catalogue = self.root().join("lib/models.json");
        self.write(&catalogue, "{}");
        let catalogue = quoted(&catalogue);
        self.install(&opencode, format!("export npm_config_offline=true OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_MODELS_PATH={catalogue}\nexec"));
        let provider = json!({ "npm": "@ai-sdk/openai-compatible", "options": { "baseURL": format!("{api}/opencode/v1") }, "models": { "usual": { "cost": { "input": 1, "output": 2 }, "limit": { "context": 200_000, "output": 8000 } }, "other": {} } });
        let config = json!({
            "$schema": "https://opencode.ai/config.json", "autoupdate": false, "share": "disabled",
            "model": "mock/usual", "provider": { "mock": provider },
        });
        self.write(self.home().join(".config/opencode/opencode.json"), config.to_string());
        let preferences = json!({ "animations_enabled": false });
        self.write(self.home().join(".local/state/opencode/kv.json"), preferences.to_string());
        self.set_up_opencode2(&api);
        self.install_pi(&api, &node);
        self.install_copilot(&api, &node);
        model
    }

    /// Puts on `PATH` a script that has `start` before the agent's program. As after `npm install`,
    /// it is a link into a package, whose manifest spares paneteam a slow run of `--version`.
    pub(super) fn install(&self, pinned: &Pinned, start: String) {
        let Pinned { agent, package, modules } = pinned;
        self.script(agent, format!("{start} {} \"$@\"", quoted(&modules.join(".bin").join(agent))));
        let folder = self.root().join("lib").join(agent);
        let (link, script) = (self.bin().join(agent), folder.join("bin").join(agent));
        fs::create_dir_all(folder.join("bin")).expect("make the package's folder");
        fs::copy(modules.join(package).join("package.json"), folder.join("package.json"))
            .expect("copy the manifest");
        fs::rename(&link, &script).expect("move the script");
        symlink(script, link).expect("link the script");
    }
}

/// An agent's npm package, as the scripts have installed it.
pub(super) struct Pinned {
    agent: &'static str,
    package: &'static str,
    pub modules: PathBuf,
}

impl Pinned {
    #[track_caller]
    pub fn new(agent: &'static str, package: &'static str, version: &str) -> Self {
        let path = format!("{agent}-{}/node_modules", version.trim());
        Self { agent, package, modules: installed_tool(&path, "scripts/test") }
    }
}
