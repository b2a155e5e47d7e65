//! Works out how a project is set up and tested, from the files that it has committed.
//!
//! Each worktree installs for itself, so that its tests run its own code.

use std::path::{Path, PathBuf};

use serde_json::Value;

/// The usual names of the packages that only a Python project's tests need.
const TEST_GROUPS: [&str; 4] = ["test", "tests", "testing", "dev"];
const REQUIREMENTS: [&str; 6] = [
    "requirements.txt",
    "requirements-dev.txt",
    "requirements-test.txt",
    "dev-requirements.txt",
    "test-requirements.txt",
    "requirements/tests.txt",
];

/// What one language's tools need in a worktree.
#[derive(Debug, PartialEq)]
pub struct Toolchain {
    pub name: &'static str,
    setup: Option<String>,
    /// It is `None` if the project has no tests that we can find.
    pub test: Option<String>,
    /// The folders that these commands make, as patterns of git's.
    pub outputs: &'static [&'static str],
}

/// A folder and the files that are committed below it, which are all that a worktree gets.
pub struct Project<'a> {
    pub folder: &'a Path,
    pub files: &'a [PathBuf],
}

impl Project<'_> {
    pub fn toolchains(&self) -> Vec<Toolchain> {
        [self.cargo(), self.node(), self.python(), self.go()].into_iter().flatten().collect()
    }

    fn has(&self, name: &str) -> bool {
        self.files.iter().any(|file| file == name)
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        std::fs::read(self.folder.join(name)).ok().filter(|_| self.has(name))
    }

    fn cargo(&self) -> Option<Toolchain> {
        let test = Some("cargo test --workspace".to_owned());
        self.has("Cargo.toml").then_some(Toolchain {
            name: "Cargo",
            setup: None,
            test,
            outputs: &["/target/"],
        })
    }

    fn go(&self) -> Option<Toolchain> {
        let test = Some("go test ./...".to_owned());
        self.has("go.mod").then_some(Toolchain { name: "Go", setup: None, test, outputs: &[] })
    }

    fn node(&self) -> Option<Toolchain> {
        let manifest: Value = crate::os::files::parse_json(&self.read("package.json")?).ok()?;
        let wants_pnpm =
            manifest["packageManager"].as_str().is_some_and(|it| it.starts_with("pnpm"));
        let (name, setup) = match () {
            _ if self.has("pnpm-lock.yaml") => ("pnpm", "pnpm install --frozen-lockfile"),
            _ if self.has("yarn.lock") => ("yarn", "yarn install --frozen-lockfile"),
            _ if self.has("package-lock.json") => ("npm", "npm ci"),
            _ if wants_pnpm => ("pnpm", "pnpm install --no-lockfile"),
            _ => ("npm", "npm install --no-package-lock"),
        };
        let script = manifest["scripts"]["test"].as_str();
        // Without `CI`, some test runners watch for changes and never end.
        let test = script
            .filter(|it| !it.contains("no test specified"))
            .map(|_| format!("CI=true {name} test"));
        let builds = manifest["scripts"]["build"].is_string()
            && !self.files.iter().any(|it| it.starts_with("dist"));
        let outputs: &[_] = if builds { &["node_modules/", "/dist/"] } else { &["node_modules/"] };
        Some(Toolchain { name, setup: Some(setup.to_owned()), test, outputs })
    }

    fn python(&self) -> Option<Toolchain> {
        let text = String::from_utf8(self.read("pyproject.toml").unwrap_or_default()).ok()?;
        let manifest: Value = toml::from_str(&text).ok()?;
        let extra = test_group(&manifest["project"]["optional-dependencies"]);
        let group = test_group(&manifest["dependency-groups"]);
        let (name, setup, python) = if self.has("uv.lock") {
            let flags = [("--extra", extra), ("--group", group)].into_iter();
            let flags = flags.filter_map(|(flag, name)| Some([flag, name?])).flatten();
            let setup =
                shlex::try_join(["uv", "sync", "--frozen"].into_iter().chain(flags)).ok()?;
            ("uv", setup, "uv run --no-sync --with pytest python")
        } else {
            let install = self.pip_arguments(&manifest, extra, group)?;
            let setup = format!("python3 -m venv .venv && .venv/bin/pip install {install} pytest");
            ("pip", setup, ".venv/bin/python")
        };
        let is_test = |file: &PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            (name.starts_with("test_") && name.ends_with(".py")) || name.ends_with("_test.py")
        };
        let test = self.files.iter().any(is_test).then(|| format!("{python} -m pytest"));
        Some(Toolchain {
            name,
            setup: Some(setup),
            test,
            outputs: &[".venv/", "__pycache__/", "*.egg-info/"],
        })
    }

    /// A group's packages are named one by one, since only a recent pip knows of groups.
    fn pip_arguments(
        &self,
        manifest: &Value,
        extra: Option<&str>,
        group: Option<&str>,
    ) -> Option<String> {
        let mut words = Vec::new();
        if self.has("setup.py")
            || ["project", "build-system"].iter().any(|it| manifest[it].is_object())
        {
            words.extend(["-e".to_owned(), extra.map_or(".".into(), |it| format!(".[{it}]"))]);
        }
        for file in REQUIREMENTS.into_iter().filter(|file| self.has(file)) {
            words.extend(["-r", file].map(str::to_owned));
        }
        if words.is_empty() {
            return None;
        }
        let packages =
            group.and_then(|it| manifest["dependency-groups"][it].as_array()).into_iter().flatten();
        words.extend(packages.filter_map(Value::as_str).map(str::to_owned));
        shlex::try_join(words.iter().map(String::as_str)).ok()
    }
}

/// Returns the list of Python packages that the tests need: the one with a usual name, or else one
/// that has pytest.
fn test_group(lists: &Value) -> Option<&str> {
    let lists = lists.as_object()?;
    let with_pytest = lists.iter().find(|(_, packages)| packages.to_string().contains("\"pytest"));
    let usual = TEST_GROUPS.into_iter().find(|name| lists.contains_key(*name));
    usual.or(with_pytest.map(|(name, _)| name.as_str()))
}

/// Returns the text of a team file whose teammates work in worktrees of such a project.
pub fn team_file(toolchains: &[Toolchain]) -> String {
    let mut text = include_str!("project.toml").to_owned();
    let setups = Vec::from_iter(toolchains.iter().filter_map(|it| it.setup.as_deref()));
    if !setups.is_empty() {
        let setup = toml::Value::from(setups.join(" && "));
        text +=
            &format!("\n# This runs once in each new worktree.\n[worktrees]\nsetup = {setup}\n");
    }
    let tests = Vec::from_iter(toolchains.iter().filter_map(|it| it.test.clone()));
    text + "\n# A task lands only if each of these passes with its change.\n[gates]\n"
        + &format!("task_completed = {}\n", toml::Value::from(tests))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the set-up command and the gates of the team file for these committed files.
    fn commands(files: &[(&str, &str)]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        files
            .iter()
            .for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        // This one is on the disk, and not committed.
        std::fs::write(folder.path().join("yarn.lock"), "").unwrap();
        let files = Vec::from_iter(files.iter().map(|(name, _)| PathBuf::from(name)));
        let text = team_file(&Project { folder: folder.path(), files: &files }.toolchains());
        let file: Value = toml::from_str(&text).unwrap();
        let gates = file["gates"]["task_completed"].as_array().unwrap();
        let lines = [&file["worktrees"]["setup"]].into_iter().chain(gates);
        lines.filter_map(Value::as_str).map(str::to_owned).collect()
    }

    #[test]
    fn each_kind_of_project_gets_its_own_commands() {
        let package = ("package.json", "\u{feff}{\"scripts\": {\"test\": \"vitest\"}}");
        let untested =
            ("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\""}}"#);
        let python = (
            "pyproject.toml",
            "\u{feff}[project]\r\noptional-dependencies.test = []\r\n[dependency-groups]\r\ndev = ['a>=1']",
        );
        for (files, expected) in [
            (
                &[("Cargo.toml", ""), ("go.mod", "")][..],
                &["cargo test --workspace", "go test ./..."][..],
            ),
            (&[package, ("package-lock.json", "")], &["npm ci", "CI=true npm test"]),
            (
                &[package, ("pnpm-lock.yaml", "")],
                &["pnpm install --frozen-lockfile", "CI=true pnpm test"],
            ),
            (&[untested], &["npm install --no-package-lock"]),
            (
                &[python, ("uv.lock", ""), ("test_a.py", "")],
                &[
                    "uv sync --frozen --extra test --group dev",
                    "uv run --no-sync --with pytest python -m pytest",
                ],
            ),
            (
                &[python],
                &["python3 -m venv .venv && .venv/bin/pip install -e '.[test]' 'a>=1' pytest"],
            ),
            (
                &[("pyproject.toml", "[project.optional-dependencies]\nall = ['pytest']")],
                &["python3 -m venv .venv && .venv/bin/pip install -e '.[all]' pytest"],
            ),
            (&[("pyproject.toml", "[tool.ruff]")], &[]),
        ] {
            assert_eq!(commands(files), expected, "{files:?}");
        }
    }
}
