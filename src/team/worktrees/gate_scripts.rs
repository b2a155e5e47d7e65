//! A gate's script may be ignored by git, and so be missing from a worktree. It is copied there for
//! as long as the gates run, so that it finds the tree under test around itself.

use std::fs::read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::repository::Repository;
use crate::model::{GateEvent, MemberName};
use crate::os::OrLog;
use crate::os::files::{self, At};

const SCRIPT_ENDINGS: [&str; 8] = ["sh", "bash", "py", "js", "mjs", "ts", "rb", "pl"];

/// The copies are removed when this is dropped.
pub struct GateScripts(Vec<PathBuf>);

impl Repository<'_> {
    pub(in crate::team) fn copy_gate_scripts(&self, member: &MemberName) -> Result<GateScripts> {
        let (folder, mut copies) = (&self.team.record().folder, GateScripts(Vec::new()));
        let own_folder = self.team.folder_in(Some(member), folder);
        let gates = self.team.spec().rules.gates_at(GateEvent::TaskCompleted);
        let mut scripts = Vec::from_iter(gates.flat_map(|gate| gate.paths()));
        // A worktree has its own copy of an ignored hook, which the user or the member may have outdated.
        let is_hook = |path: &Path| path.starts_with(".claude");
        scripts.retain(|path| {
            (is_hook(Path::new(path)) || !own_folder.join(path).exists())
                && self.is_script(&folder.join(path))
        });
        if scripts.is_empty() || self.team.host_of(member).is_some() {
            return Ok(copies);
        }
        // A hook often has its helpers beside it.
        let wanted = scripts.iter().map(|path| match path.rsplit_once('/') {
            Some((hooks, _)) if hooks.starts_with(".claude/") => hooks,
            _ => path,
        });
        for file in self.git.within(folder).ignored_below(&Vec::from_iter(wanted))? {
            let (from, to) = (folder.join(&file), own_folder.join(&file));
            if from.is_file() && to.symlink_metadata().is_err() {
                files::create_dir(to.parent().unwrap_or(&to))?;
                std::fs::copy(&from, &to).at("copy", &from)?;
                copies.0.push(to);
            } else if is_hook(&file) && from.is_file() && read(&from).ok() != read(&to).ok() {
                files::remove_file(&to)?;
                std::fs::copy(&from, &to).at("copy", &from)?;
            }
        }
        Ok(copies)
    }

    /// A program of a Python environment names the user's checkout in its first line, and would test
    /// the code there. It is left missing, so that its gate fails.
    fn is_script(&self, path: &Path) -> bool {
        let Some(found) = path.symlink_metadata().ok().filter(|it| it.is_file()) else {
            return false;
        };
        let has_ending =
            SCRIPT_ENDINGS.iter().any(|ending| path.extension() == Some(ending.as_ref()));
        let start = std::fs::File::open(path)
            .and_then(|file| files::read_capped(file, 4096))
            .unwrap_or_default();
        let first_line =
            String::from_utf8_lossy(&start).lines().next().unwrap_or_default().to_owned();
        (has_ending || found.permissions().mode() & 0o100 != 0)
            && !first_line.contains(&*self.repo.top.to_string_lossy())
    }
}

impl Drop for GateScripts {
    fn drop(&mut self) {
        for copy in &self.0 {
            files::remove_file(copy).or_log("remove the copy of a gate's script");
        }
    }
}
