//! GitHub Copilot CLI in a world.

use serde_json::json;

use super::agents::Pinned;
use crate::World;
use crate::claude::quoted;

impl World {
    /// Makes `copilot` the real program, with the mock at `api` as its provider and the project trusted.
    pub(super) fn install_copilot(&self, api: &str, node: &str) {
        let copilot =
            Pinned::new("copilot", "@github/copilot", include_str!("../../copilot-version"));
        // All worlds share the files that it unpacks on its first run, which takes seconds.
        let cache = quoted(&copilot.modules.with_file_name("unpacked"));
        let provider = format!("COPILOT_OFFLINE=true COPILOT_PROVIDER_BASE_URL={api}/copilot/v1");
        let start = format!(
            "export {provider} COPILOT_MODEL=usual\nCOPILOT_CACHE_HOME={cache} exec {node}"
        );
        self.install(&copilot, start);
        let config = json!({ "trustedFolders": [self.project()], "appTipShown": true });
        self.write(self.home().join(".copilot/config.json"), config.to_string());
        self.write(self.home().join(".copilot/settings.json"), r#"{"banner": "never"}"#);
    }
}
