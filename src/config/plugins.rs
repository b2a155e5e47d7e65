//! This module finds the Claude Code plugins that are enabled in a folder, with their agents and
//! hooks.
//!
//! Loading never fails. A plugin that cannot be used is skipped, and the reason is kept.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use crate::model::{Refusal, refuse, text};
use crate::os::{Environment, claude_settings, files, paths};

/// Plugins whose ids end like this are not installed from a marketplace, so no file lists them.
const UNLISTED: [&str; 4] = ["@builtin", "@inline", "@skills-dir", "@synced"];

#[derive(Default)]
pub struct Plugins {
    pub enabled: Vec<Plugin>,
    /// The ids, such as `kit@market`, of those that the settings turn off.
    pub disabled: Vec<String>,
    /// Why each of the others was skipped.
    pub broken: Vec<Refusal>,
}

pub struct Plugin {
    pub name: String,
    pub root: PathBuf,
    /// The folder that it keeps its own data in.
    pub data: PathBuf,
    /// Only the project's settings enable it.
    pub is_projects: bool,
    /// The files and folders that hold its agents.
    pub agents: Vec<PathBuf>,
    /// Each map from events to hooks, and the file that it is in.
    pub hooks: Vec<(PathBuf, Value)>,
}

impl Plugins {
    pub fn load(folder: &Path, env: &Environment) -> Self {
        let (mut plugins, switches) = (Self::default(), switches(folder, env));
        let Some(dir) = plugins_dir(env).filter(|_| !switches.is_empty()) else { return plugins };
        let mut installs = Installs::read(dir);
        for (id, Switch { is_on, is_projects }) in switches {
            if !is_on {
                plugins.disabled.push(text::line(&id, 100));
                continue;
            }
            match installs.plugin(&id, folder, is_projects) {
                Ok(plugin) => plugins.enabled.push(plugin),
                Err(refusal) => {
                    let skipped = format!("the plugin {} is skipped", text::line(&id, 100));
                    plugins.broken.push(refusal.within(skipped));
                }
            }
        }
        plugins
    }

    /// Returns the groups of hooks that the enabled plugins have for `event`.
    pub fn hooks<'a>(
        &'a self,
        event: &'a str,
    ) -> impl Iterator<Item = (&'a Plugin, &'a Path, &'a Value)> {
        self.enabled.iter().flat_map(move |plugin| {
            let files = plugin.hooks.iter();
            files.filter_map(move |(file, hooks)| Some((plugin, file.as_path(), hooks.get(event)?)))
        })
    }
}

struct Switch {
    is_on: bool,
    is_projects: bool,
}

/// Reads `enabledPlugins`. The strongest file that names a plugin decides.
fn switches(folder: &Path, env: &Environment) -> BTreeMap<String, Switch> {
    let mut switches = BTreeMap::new();
    for file in claude_settings::files(folder, env) {
        let settings: Value = files::peek_json(&file).unwrap_or_default();
        for (id, value) in settings["enabledPlugins"].as_object().into_iter().flatten() {
            let is_on = *value == true || value.is_array();
            let switch = switches.entry(id.clone()).or_insert(Switch { is_on, is_projects: true });
            switch.is_projects &= !is_on || claude_settings::is_projects(&file, env);
        }
    }
    switches.retain(|id, _| !UNLISTED.iter().any(|end| id.ends_with(end)));
    switches
}

fn plugins_dir(env: &Environment) -> Option<PathBuf> {
    let usual = || Some(paths::claude_dir(env).ok()?.join("plugins"));
    env.path("CLAUDE_CODE_PLUGIN_CACHE_DIR").or_else(usual)
}

/// Claude Code's records of what it has installed, and from where.
struct Installs {
    dir: PathBuf,
    installed: Value,
    marketplaces: Value,
    /// Each marketplace's list of plugins, once it has been read.
    catalogues: BTreeMap<String, Value>,
}

impl Installs {
    fn read(dir: PathBuf) -> Self {
        let [installed, marketplaces] = ["installed_plugins.json", "known_marketplaces.json"]
            .map(|name| files::peek_json(&dir.join(name)).unwrap_or_default());
        Self { dir, installed, marketplaces, catalogues: BTreeMap::new() }
    }

    fn plugin(&mut self, id: &str, folder: &Path, is_projects: bool) -> Result<Plugin, Refusal> {
        let (name, market) = id.rsplit_once('@').unwrap_or((id, ""));
        let location = self.marketplaces[market]["installLocation"].as_str().map(Path::new);
        let catalogue_file = location.map(|dir| dir.join(".claude-plugin/marketplace.json"));
        let read = || catalogue_file.as_deref().and_then(files::peek_json).unwrap_or_default();
        let catalogue = self.catalogues.entry(market.to_owned()).or_insert_with(read);
        let mut entries = catalogue["plugins"].as_array().into_iter().flatten();
        let entry = entries.find(|entry| entry["name"] == name).unwrap_or(&Value::Null);

        // Claude Code runs a plugin of a local marketplace where it is, and not from its copy.
        let is_local = self.marketplaces[market]["source"]["source"] == "directory";
        let in_place = location.filter(|_| is_local).zip(entry["source"].as_str());
        let in_place = in_place.and_then(|(dir, source)| below(dir, source).ok());
        let copy = install_path(&self.installed["plugins"][id], folder);
        let Some(root) = in_place.into_iter().chain(copy).find(|root| root.is_dir()) else {
            refuse!("its files are missing"; "run `claude plugin install {}`", text::line(id, 100));
        };

        let manifest_file = root.join(".claude-plugin/plugin.json");
        let manifest = read_object(&manifest_file)?;
        let mut agents = paths_in(&manifest["agents"], &root)?;
        if manifest["agents"].is_null() && (manifest.is_object() || entry["agents"].is_null()) {
            agents.push(root.join("agents"));
        }
        agents.extend(paths_in(&entry["agents"], &root)?);

        let (mut hooks, mut hook_files) = (Vec::new(), vec![root.join("hooks/hooks.json")]);
        for (file, keys) in
            [(manifest_file, &manifest), (catalogue_file.unwrap_or_default(), entry)]
        {
            hook_files.extend(paths_in(&keys["hooks"], &root)?);
            let inline = one_or_many(&keys["hooks"]).iter().filter(|it| it.is_object());
            hooks.extend(inline.map(|it| (file.clone(), it.get("hooks").unwrap_or(it).clone())));
        }
        for file in hook_files {
            let events = read_object(&file)?["hooks"].clone();
            hooks.push((file, events));
        }
        let plain_id = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        Ok(Plugin {
            name: manifest["name"].as_str().unwrap_or(name).to_owned(),
            data: self.dir.join("data").join(plain_id),
            root,
            is_projects,
            agents,
            hooks,
        })
    }
}

/// A plugin can be installed in several versions. The one for this project comes first, and then
/// the user's.
fn install_path(installs: &Value, folder: &Path) -> Option<PathBuf> {
    let rank = |install: &&Value| match install["projectPath"].as_str() {
        Some(project) if folder.starts_with(project) => 0,
        None => 1,
        Some(_) => 2,
    };
    one_or_many(installs).iter().min_by_key(rank)?["installPath"].as_str().map(PathBuf::from)
}

/// Returns null if there is no such file.
fn read_object(file: &Path) -> Result<Value, Refusal> {
    match files::peek_json(file).filter(Value::is_object) {
        Some(object) => Ok(object),
        None if !file.exists() => Ok(Value::Null),
        None => refuse!("{} is not valid JSON", file.display(); "update or reinstall the plugin"),
    }
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn paths_in(value: &Value, root: &Path) -> Result<Vec<PathBuf>, Refusal> {
    one_or_many(value).iter().filter_map(Value::as_str).map(|path| below(root, path)).collect()
}

fn below(root: &Path, path: &str) -> Result<PathBuf, Refusal> {
    let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !Path::new(path).components().all(is_plain) {
        refuse!("its path `{}` leads out of its folder", text::line(path, 100); "update or reinstall the plugin");
    }
    Ok(root.join(path).components().collect())
}
