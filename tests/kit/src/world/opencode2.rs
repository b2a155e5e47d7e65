//! OpenCode 2 in a world, as the program `opencode2`. It shares its folders with version 1, as it
//! does for a user who upgrades.

use serde_json::json;

use super::agents::Pinned;
use crate::World;
use crate::claude::quoted;

impl World {
    pub(super) fn set_up_opencode2(&self, api: &str) {
        let pinned =
            Pinned::new("opencode2", "@opencode/cli", include_str!("../../opencode2-version"));
        // This file overrides the one that both versions read, and gives it its own mock address.
        let config = self.root().join("lib/opencode2.json");
        let options = json!({ "baseURL": format!("{api}/opencode2/v1") });
        // By default, a compaction would keep all of a test's conversation.
        let settings = json!({
            "provider": { "mock": { "options": options } }, "compaction": { "keep": { "tokens": 1000 } },
        });
        self.write(&config, settings.to_string());
        let [config, catalogue] =
            [config, self.root().join("lib/models.json")].map(|path| quoted(&path));
        self.install(&pinned, format!("export OPENCODE_CONFIG={config} OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_MODELS_PATH={catalogue}\nexec"));
    }
}
