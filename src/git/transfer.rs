//! These methods copy commits between two repositories as packs, which the caller carries across.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Git;
use crate::os::command::file_with;
use crate::os::files;

/// A pack with fewer objects is unpacked, as git itself does, so that packs do not pile up.
const UNPACK_LIMIT: u32 = 100;
const IDENTITY_KEYS: [&str; 2] = ["user.name", "user.email"];

/// What another repository needs to hold this one's commits, and to make more as its user.
#[derive(Serialize, Deserialize)]
pub struct RepositorySettings {
    object_format: String,
    /// The commits at which a shallow clone's history ends, one to a line.
    shallow: String,
    /// These are the user's name and address, and the folder of the hooks if each checkout has its own.
    config: Vec<(String, String)>,
    /// The patterns of ignored files that no `.gitignore` holds.
    excludes: String,
}

/// Returns whether this is the full id of an object, and so cannot be an option or a ref.
pub fn is_object_id(text: &str) -> bool {
    [40, 64].contains(&text.len()) && text.bytes().all(|it| it.is_ascii_hexdigit())
}

impl Git {
    pub fn repository_settings(&self) -> Result<RepositorySettings> {
        let hooks = self.relative_hooks_folder()?;
        let mut config =
            Vec::from_iter(hooks.map(|it| ("core.hooksPath".to_owned(), it.display().to_string())));
        for key in IDENTITY_KEYS {
            config.extend(self.query(&["config", key])?.map(|value| (key.to_owned(), value)));
        }
        let excludes = [self.global_excludes_file()?, Some(self.git_path("info/exclude")?)];
        let excludes = excludes.iter().flatten().flat_map(std::fs::read_to_string);
        Ok(RepositorySettings {
            excludes: Vec::from_iter(excludes).join("\n"),
            object_format: self.line(&["rev-parse", "--show-object-format"])?,
            shallow: std::fs::read_to_string(self.git_path("shallow")?).unwrap_or_default(),
            config,
        })
    }

    fn global_excludes_file(&self) -> Result<Option<PathBuf>> {
        let named = self.query(&["config", "--type=path", "core.excludesFile"])?.map(PathBuf::from);
        let folder =
            self.env.path("XDG_CONFIG_HOME").or(self.env.path("HOME").map(|it| it.join(".config")));
        Ok(named.or(folder.map(|it| it.join("git/ignore"))))
    }

    /// Makes this folder a repository, if it is none, and gives it these settings.
    pub fn init_like(&self, settings: &RepositorySettings) -> Result<()> {
        files::create_dir(&self.dir)?;
        self.check_version()?;
        self.run(&["init", "--quiet", "--object-format", &settings.object_format])?;
        for (key, value) in &settings.config {
            self.run(&["config", "--", key, value])?;
        }
        files::write_with_folders(&self.git_path("info/exclude")?, &settings.excludes)?;
        let path = self.git_path("shallow")?;
        let known = std::fs::read_to_string(&path).unwrap_or_default();
        let all =
            std::collections::BTreeSet::from_iter(known.lines().chain(settings.shallow.lines()));
        if !all.is_empty() {
            files::replace_durably(&path, (Vec::from_iter(all).join("\n") + "\n").as_bytes())?;
        }
        Ok(())
    }

    /// Returns a pack of all that `commit` needs and none of `known` has. Unknown ones are skipped.
    pub fn pack(&self, commit: &str, known: &[String]) -> Result<File> {
        let known = known.iter().filter(|it| is_object_id(it));
        let mut list = self.command(&["rev-list", "--no-walk", "--ignore-missing", "--stdin"]);
        list.stdin(file_with(String::from_iter(known.map(|it| format!("{it}\n"))).as_bytes())?);
        let found = super::line(&self.run_checked(&mut list, &[0])?.stdout);
        let revisions =
            String::from_iter(found.lines().map(|it| format!("^{it}\n"))) + commit + "\n";
        let (pack, options) = (tempfile::tempfile()?, ["--revs", "--thin", "--delta-base-offset"]);
        let mut write = self.command(&["pack-objects", "--quiet", "--stdout"]);
        write.args(options).stdin(file_with(revisions.as_bytes())?).stdout(pack.try_clone()?);
        self.run_checked(&mut write, &[0]).map(|_| pack)
    }

    /// Takes in a pack's objects. With `is_strict`, git refuses any that is malformed or lacks a part.
    pub fn unpack(&self, pack: File, is_strict: bool) -> Result<()> {
        let mut count = [0; 4];
        pack.read_exact_at(&mut count, 8)?;
        let mut read = self.command(match u32::from_be_bytes(count) {
            ..UNPACK_LIMIT => &["unpack-objects", "-q"],
            _ => &["index-pack", "--stdin", "--fix-thin"],
        });
        self.run_checked(read.args(is_strict.then_some("--strict")).stdin(pack), &[0]).map(drop)
    }

    /// Returns whether the repository has `commit` with all its files and its history.
    pub fn has_whole(&self, commit: &str) -> Result<bool> {
        let mut list =
            self.command(&["rev-list", "--quiet", "--objects", commit, "--not", "--glob=refs/*"]);
        Ok(self.run_checked(&mut list, &[0, 128])?.status.success())
    }
}
