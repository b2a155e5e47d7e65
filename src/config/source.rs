//! A team's description comes from a file, a template or a list of agents, or is the default.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::agent_list::{is_agent_list, parse_agent_list, team_file_for};
use crate::model::{Refusal, limits, refuse};
use crate::os::files::{self, At};
use crate::os::{Environment, paths};

pub const FILE_NAME: &str = "paneteam.toml";

const TEMPLATES: [(&str, &str); 4] = [
    ("starter", include_str!("../../layouts/teams/starter.toml")),
    ("review", include_str!("../../layouts/teams/review.toml")),
    ("debug", include_str!("../../layouts/teams/debug.toml")),
    ("feature", include_str!("../../layouts/teams/feature.toml")),
];

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    File(PathBuf),
    Template(String),
    /// Without a team file, a team is one Claude Code lead.
    LeadOnly,
}

impl Source {
    /// Interprets the argument of `up`, which is the path of a file or the name of a template.
    pub fn named(argument: &str) -> Result<Self> {
        let path = Path::new(argument);
        if path.is_file() || path.extension().is_some() || argument.contains('/') {
            if !path.is_file() {
                refuse!("there is no team file at {argument}"; "check the path, or write one with `paneteam init`");
            }
            // Only the folder is resolved, since the file may be a link to one that projects share.
            let folder = std::path::absolute(path)?.with_file_name(".").canonicalize()?;
            return Ok(Self::File(folder.join(path.file_name().unwrap_or_default())));
        }
        template(argument)?;
        Ok(Self::Template(argument.to_ascii_lowercase()))
    }

    /// Interprets the list of agents in `up --with LIST`.
    pub fn with(list: &str) -> Result<Self> {
        let counted = parse_agent_list(list)?
            .into_iter()
            .map(|(agent, count)| format!("{}:{count}", agent.name()));
        Ok(Self::Template(Vec::from_iter(counted).join(",")))
    }

    /// Returns `None` for a list of agents, although that is stored as a template's name.
    pub fn template_name(&self) -> Option<&str> {
        match self {
            Self::Template(name) if !is_agent_list(name) => Some(name),
            _ => None,
        }
    }

    /// Returns the names of the built-in templates, and then those of the user's own.
    pub fn templates() -> Vec<String> {
        let ours = TEMPLATES.iter().map(|(name, _)| (*name).to_owned());
        ours.chain(user_templates().into_keys()).collect()
    }

    /// Finds the team file in `folder`, whatever the letter case of its name.
    pub fn in_folder(folder: &Path) -> Option<PathBuf> {
        let exact = Some(folder.join(FILE_NAME)).filter(|path| path.exists());
        exact.or_else(|| {
            let entries = fs::read_dir(folder).ok()?.flatten();
            let mut named = entries.filter(|it| it.file_name().eq_ignore_ascii_case(FILE_NAME));
            Some(named.next()?.path())
        })
    }

    pub(super) fn read(&self) -> Result<String> {
        match self {
            Self::File(path) => read(path),
            Self::Template(name) => template(name),
            Self::LeadOnly => Ok(String::new()),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Template(name) => match user_templates().get(name) {
                Some(path) => path.display().fmt(f),
                None if is_agent_list(name) => write!(f, "--with {name}"),
                None => write!(f, "the {name} template"),
            },
            Self::LeadOnly => f.write_str("the default team"),
        }
    }
}

pub(super) fn read(path: &Path) -> Result<String> {
    let bytes = File::open(path).and_then(|file| files::read_capped(file, limits::TEXT));
    let bytes = bytes.at("read", path)?;
    limits::check_size(&path.to_string_lossy(), bytes.len())?;
    let Ok(text) = String::from_utf8(bytes) else {
        refuse!("{} is not UTF-8 text", path.display(); "save it with the UTF-8 encoding");
    };
    // TOML would keep the carriage returns in a string of several lines.
    Ok(text.replace("\r\n", "\n"))
}

/// The user's own template overrides a built-in one of the same name.
pub fn template(name: &str) -> Result<String> {
    if is_agent_list(name) {
        return Ok(team_file_for(&parse_agent_list(name)?));
    }
    let own = user_templates();
    if let Some((_, path)) = own.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        return read(path);
    }
    if let Some((_, text)) = TEMPLATES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        return Ok((*text).to_owned());
    }
    let known = Source::templates();
    Err(Refusal::unknown("template", name, &Vec::from_iter(known.iter().map(String::as_str)))
        .into())
}

fn user_templates() -> BTreeMap<String, PathBuf> {
    let entries = paths::templates(&Environment::current()).into_iter().flat_map(fs::read_dir);
    let named = entries.flatten().flatten().filter_map(|entry| {
        let name = entry.file_name().to_str()?.to_lowercase();
        Some((name.strip_suffix(".toml")?.to_owned(), entry.path()))
    });
    named.collect()
}

pub fn is_built_in_starter(name: &str) -> bool {
    name.eq_ignore_ascii_case("starter") && !user_templates().contains_key("starter")
}

/// Refuses if the folder has a team file already.
pub fn write_team_file(text: &str, folder: &Path) -> Result<PathBuf> {
    let path = Source::in_folder(folder).unwrap_or_else(|| folder.join(FILE_NAME));
    match File::create_new(&path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            refuse!("{} already exists", path.display(); "edit it, or move it away first")
        }
        file => file.and_then(|mut file| file.write_all(text.as_bytes())).at("write", &path)?,
    }
    Ok(path)
}
