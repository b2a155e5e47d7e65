//! The links from a member's `.gemini` folder to the user's.
//!
//! What Gemini CLI makes among them, such as a login, is moved to the user's folder if that has
//! nothing of the name. Nothing of the user's is replaced.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::refuse;
use crate::os::files::{self, At};

const EXTENSIONS: &str = "extensions";
const LOGINS: [&str; 3] = ["gemini-credentials.json", "oauth_creds.json", "google_accounts.json"];

/// Gemini CLI replaces a link by a file when it saves, as it does a refreshed token. When this is
/// dropped the links are made again, so that no such copy stays with the team.
pub struct Links {
    theirs: PathBuf,
    pub ours: PathBuf,
}

impl Links {
    pub fn new(theirs: PathBuf, ours: PathBuf) -> Result<Self> {
        let links = Self { theirs, ours };
        links.renew().map(|()| links)
    }

    /// For while it runs, since a runner may be killed, and its team then removed.
    pub fn save_login(&self) -> Result<()> {
        LOGINS.iter().try_for_each(|name| {
            let (made, home) = (self.ours.join(name), self.theirs.join(name));
            // An empty one is still being written.
            if made.metadata().is_ok_and(|it| it.len() > 0) && !is_there(&home) {
                bring_home(&made, &home)?;
                link(&home, &made)?;
            }
            Ok(())
        })
    }

    fn renew(&self) -> Result<()> {
        mirror(&self.theirs, &self.ours, |name| name != EXTENSIONS)?;
        mirror(&self.theirs.join(EXTENSIONS), &self.ours.join(EXTENSIONS), |name| {
            name != "paneteam"
        })
    }
}

impl Drop for Links {
    fn drop(&mut self) {
        // The team may have been removed.
        let _made_at_the_next_start = self.ours.exists().then(|| self.renew());
    }
}

/// Leaves in `ours`, of the names that are `wanted`, just a link to each entry of `theirs`.
pub fn mirror(theirs: &Path, ours: &Path, wanted: impl Fn(&str) -> bool) -> Result<()> {
    if files::resolve(theirs) == files::resolve(ours) {
        refuse!("GEMINI_CLI_HOME names a member's own folder, {}", ours.display(); "unset it, or set it to your own");
    }
    files::create_dir(ours)?;
    let is_wanted = |name: &OsString| wanted(&name.to_string_lossy());
    for name in names(ours).filter(is_wanted) {
        let (made, home) = (ours.join(&name), theirs.join(&name));
        if !made.is_symlink() {
            bring_home(&made, &home)?;
        } else if !is_there(&home) {
            files::remove_file(&made)?;
        }
    }
    names(theirs)
        .filter(is_wanted)
        .try_for_each(|name| link(&theirs.join(&name), &ours.join(&name)))
}

/// Copies what `home` lacks. The two may be on different file systems.
fn bring_home(made: &Path, home: &Path) -> Result<()> {
    if made.extension().is_some_and(|it| it == "lock" || it == "tmp") {
        return Ok(());
    }
    if made.is_dir() && !made.is_symlink() && (home.is_dir() || !is_there(home)) {
        files::create_dir(home)?;
        return names(made).try_for_each(|name| bring_home(&made.join(&name), &home.join(&name)));
    }
    if is_there(home) {
        return Ok(());
    }
    let folder = home.parent().unwrap_or(home);
    files::create_dir(folder)?;
    let copy = || -> io::Result<()> {
        if let Ok(target) = made.read_link() {
            return symlink(target, home);
        }
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(&fs::read(made)?)?;
        draft.as_file().set_permissions(made.metadata()?.permissions())?;
        files::sync(draft.as_file())?;
        draft.persist_noclobber(home).map(drop).map_err(|it| it.error)
    };
    copy().at("write", home)
}

/// In place of whatever is `at` that path.
fn link(target: &Path, at: &Path) -> Result<()> {
    match at.symlink_metadata() {
        Ok(found) if found.is_dir() => files::remove_dir(at)?,
        _ => files::remove_file(at)?,
    }
    symlink(target, at).at("make", at)
}

fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn names(dir: &Path) -> impl Iterator<Item = OsString> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.file_name())
}
