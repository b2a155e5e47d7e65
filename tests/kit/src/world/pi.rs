//! The real Pi in a world, with the mock as its provider.

use serde_json::json;

use super::agents::Pinned;
use crate::World;

impl World {
    /// `node` is quoted for a shell.
    #[track_caller]
    pub(super) fn install_pi(&self, api: &str, node: &str) {
        let pi =
            Pinned::new("pi", "@earendil-works/pi-coding-agent", include_str!("../../pi-version"));
        let cache = crate::claude::quoted(&pi.modules.with_file_name("compile-cache"));
        self.install(&pi, format!("export PI_OFFLINE=1 NODE_COMPILE_CACHE={cache}\nexec {node}"));
        let cost = json!({ "input": 1, "output": 2, "cacheRead": 0, "cacheWrite": 0 });
        let provider = json!({
            "baseUrl": format!("{api}/pi/v1"), "api": "openai-completions", "apiKey": "mock",
            "models": [{ "id": "usual", "cost": cost }, { "id": "other", "reasoning": true }],
        });
        let settings = json!({
            "defaultProvider": "mock", "defaultModel": "usual",
            // By default a compaction leaves a test's whole conversation as it is.
            "compaction": { "keepRecentTokens": 2000 },
        });
        let own = self.home().join(".pi/agent");
        self.write(
            own.join("models.json"),
            json!({ "providers": { "mock": provider } }).to_string(),
        );
        self.write(own.join("settings.json"), settings.to_string());
    }
}
