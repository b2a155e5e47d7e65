//! The other real agent CLIs in a world: the project's pinned copies, each set up as a user would
//! have it, logged in to the mock.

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

        self.script(
            "codex",
            format!(
                "exec {node} {} \"$@\"",
                quoted(&pinned("codex", include_str!("../../codex-version")))
            ),
        );
        let config = format!(
            "model_provider = 'mock'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n\
             features = {{ daemon_updates = false, plugins = false }}\n\
             tui.screen_reader_detection_done = true\n\
             model_providers.mock = {{ name = 'mock', base_url = '{api}/v1', stream_max_retries = 0 }}\n"
        );
        self.write(self.home().join(".codex/config.toml"), config);

        let gemini = quoted(&pinned("gemini", include_str!("../../gemini-version")));
        self.script("gemini", format!("export GEMINI_API_KEY=mock GOOGLE_GEMINI_BASE_URL={api}\nexec {node} {gemini} \"$@\""));
        let settings = json!({
            "security": { "auth": { "selectedType": "gemini-api-key" } },
            "privacy": { "usageStatisticsEnabled": false },
            "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
            "model": { "name": "gemini-2.5-pro" },
        });
        self.write(self.home().join(".gemini/settings.json"), settings.to_string());
        let trust = json!({ self.project().display().to_string(): "TRUST_FOLDER" });
        self.write(self.home().join(".gemini/trustedFolders.json"), trust.to_string());

        // Before it loads any plugin, it tries for a minute to fetch a package.
        let opencode = quoted(&pinned("opencode", include_str!("../../opencode-version")));
        self.script("opencode", format!("export npm_config_offline=true OPENCODE_DISABLE_MODELS_FETCH=1\nexec {opencode} \"$@\""));
        let provider = json!({ "npm": "@ai-sdk/openai-compatible", "options": { "baseURL": format!("{api}/v1") }, "models": { "usual": {}, "other": {} } });
        let config = json!({
            "$schema": "https://opencode.ai/config.json", "autoupdate": false, "share": "disabled",
            "model": "mock/usual", "provider": { "mock": provider },
        });
        self.write(self.home().join(".config/opencode/opencode.json"), config.to_string());
        model
    }
}

#[track_caller]
fn pinned(agent: &str, version: &str) -> PathBuf {
    installed_tool(&format!("{agent}-{}/node_modules/.bin/{agent}", version.trim()), "scripts/test")
}
