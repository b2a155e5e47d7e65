//! Where a team's description comes from: a file, a built-in template, or nowhere.

use std::fmt;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::{Refusal, limits, refuse};
use crate::os::files::{self, At};

pub const FILE_NAME: &str = "paneteam.toml";

const TEMPLATES: [(&str, &str); 2] = [
    ("starter", include_str!("../../layouts/teams/starter.toml")),
    ("demo", include_str!("../../layouts/teams/demo.toml")),
];

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    File(PathBuf),
    Template(String),
    /// With no team file, a team is one Claude Code lead.
    LeadOnly,
}

impl Source {
    /// What a person meant by `up ARGUMENT`.
    pub fn named(argument: &str) -> Result<Self> {
        let path = Path::new(argument);
        if path.is_file() || path.extension().is_some() || argument.contains('/') {
            if !path.is_file() {
                refuse!("there is no team file at {argument}"; "check the path, or write one with `paneteam init`");
            }
            return Ok(Self::File(
                // The file itself may be a link to one that projects share.
                std::path::absolute(path)?
                    .with_file_name(".")
                    .canonicalize()?
                    .join(path.file_name().unwrap_or_default()),
            ));
        }
        template(argument)?;
        Ok(Self::Template(argument.to_ascii_lowercase()))
    }

    /// The team file in `folder`, whatever the letter case of its name.
    pub fn in_folder(folder: &Path) -> Option<PathBuf> {
        let exact = Some(folder.join(FILE_NAME)).filter(|path| path.exists());
        exact.or_else(|| {
            let mut entries = fs::read_dir(folder).ok()?.flatten();
            entries
                .find(|entry| entry.file_name().eq_ignore_ascii_case(FILE_NAME))
                .map(|entry| entry.path())
        })
    }

    pub(super) fn read(&self) -> Result<String> {
        let path = match self {
            Self::File(path) => path,
            Self::Template(name) => return Ok(template(name)?.to_owned()),
            Self::LeadOnly => return Ok(String::new()),
        };
        let bytes = File::open(path)
            .and_then(|file| files::read_capped(file, limits::TEXT))
            .at("read", path)?;
        limits::check_size(&self.to_string(), bytes.len())?;
        match String::from_utf8(bytes) {
            // TOML would keep the carriage returns in a string of several lines.
            Ok(text) => Ok(text.replace("\r\n", "\n")),
            Err(_) => refuse!("{self} is not UTF-8 text"; "save it with the UTF-8 encoding"),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Template(name) => write!(f, "the {name} template"),
            Self::LeadOnly => f.write_str("the default team"),
        }
    }
}

fn template(name: &str) -> Result<&'static str, Refusal> {
    let found = TEMPLATES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found
        .map(|(_, text)| *text)
        .ok_or_else(|| Refusal::unknown("template", name, &TEMPLATES.map(|(known, _)| known)))
}

/// Writes a template as the team file of `folder`, which must not have one.
pub fn write_template(name: &str, folder: &Path) -> Result<PathBuf> {
    let text = template(name)?;
    let path = Source::in_folder(folder).unwrap_or_else(|| folder.join(FILE_NAME));
    match File::create_new(&path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            refuse!("{} already exists", path.display(); "edit it, or move it away first")
        }
        file => file.and_then(|mut file| file.write_all(text.as_bytes())).at("write", &path)?,
    }
    Ok(path)
}
