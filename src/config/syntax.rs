//! The team file as it was typed, with the place of each value for error messages.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
pub use toml::Spanned;

use crate::model::{Keys, Notify, Refusal, closest, text};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub name: Option<Spanned<String>>,
    pub goal: Option<String>,
    pub layout: Option<Spanned<String>>,
    pub max_spawned: Option<usize>,
    pub max_replies: Option<u32>,
    pub token_budget: Option<u64>,
    pub holds: Option<bool>,
    #[serde(default)]
    pub notify: Notify,
    pub keys: Option<Spanned<Keys>>,
    #[serde(default)]
    pub gates: Gates,
    #[serde(default)]
    pub worktrees: Worktrees,
    #[serde(default)]
    pub defaults: Member,
    #[serde(default)]
    pub member: Vec<Spanned<Member>>,
    #[serde(default)]
    pub task: Vec<Spanned<Task>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Member {
    pub name: Option<Spanned<String>>,
    pub agent: Option<Spanned<String>>,
    pub command: Option<Spanned<Vec<String>>>,
    pub args: Option<Spanned<Vec<String>>>,
    pub folder: Option<Spanned<String>>,
    pub env: Option<Spanned<BTreeMap<String, String>>>,
    pub self_claim: Option<bool>,
    pub restart: Option<bool>,
    pub nudge: Option<Spanned<bool>>,
    pub role: Option<Spanned<String>>,
    pub prompt: Option<Spanned<String>>,
    pub model: Option<Spanned<String>>,
    pub permission_mode: Option<Spanned<String>>,
    pub allow: Option<Spanned<Vec<String>>>,
    pub mcp_config: Option<Spanned<String>>,
    pub ready: Option<Spanned<String>>,
    pub owns: Option<Spanned<Vec<String>>>,
    pub worktree: Option<Spanned<bool>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Worktrees {
    pub copy: Vec<Spanned<String>>,
    pub setup: Option<Spanned<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gates {
    pub task_created: Vec<Spanned<String>>,
    pub task_completed: Vec<Spanned<String>>,
    pub teammate_idle: Vec<Spanned<String>>,
    pub timeout: Option<Spanned<f64>>,
    pub claude_hooks: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    pub key: Option<String>,
    pub subject: String,
    #[serde(default)]
    pub description: String,
    pub owner: Option<Spanned<String>>,
    #[serde(default)]
    pub after: Vec<Spanned<String>>,
}

/// A refusal, and the byte of the file that it is about.
#[derive(Debug)]
pub struct Mistake {
    pub at: usize,
    pub refusal: Refusal,
}

pub trait Located<T> {
    /// Runs a check on the value, and blames its place in the file for a refusal.
    fn check<U>(&self, check: impl FnOnce(&T) -> Result<U, Refusal>) -> Result<U, Mistake>;
}

impl<T> Located<T> for Spanned<T> {
    fn check<U>(&self, check: impl FnOnce(&T) -> Result<U, Refusal>) -> Result<U, Mistake> {
        check(self.get_ref()).map_err(|refusal| Mistake { at: self.span().start, refusal })
    }
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Mistake> {
    toml::from_str(text).map_err(|error| Mistake {
        at: error.span().map_or(0, |span| span.start),
        refusal: reword(error.message()),
    })
}

impl Mistake {
    /// Puts the file and the line before the cause, and the line's text after it.
    pub fn explain(self, file: &str, contents: &str) -> Refusal {
        let number = text::head(contents, self.at).matches('\n').count();
        let line = text::line(contents.lines().nth(number).unwrap_or_default(), 100);
        let Refusal { cause, hint } = self.refusal;
        Refusal::new(format!("{file}:{0}: {cause}\n  {0} | {line}", number + 1), hint)
    }
}

/// Turns the parser's words into ours, with the likely fix.
fn reword(message: &str) -> Refusal {
    let quoted: Vec<_> = message.split('`').skip(1).step_by(2).collect();
    let hint = match quoted.as_slice() {
        [key, known @ ..] if message.starts_with("unknown field") => {
            let mut refusal = Refusal::unknown("key", key, known);
            if closest(key, known).is_none()
                && ["goal", "layout", "max_spawned", "max_replies", "token_budget", "holds"]
                    .contains(key)
            {
                refusal.hint =
                    format!("move `{key}` to the top of the file, above every [section]");
            }
            return refusal;
        }
        [word, known @ ..] if message.starts_with("unknown variant") => {
            return Refusal::unknown("value", word, known);
        }
        [key] if message.starts_with("missing field") => {
            format!("add a line such as {key} = \"...\"")
        }
        _ if message.contains("map, expected a sequence") => {
            "use double brackets: [[member]] or [[task]]".into()
        }
        _ if message.contains("expected a sequence") => {
            "write a list, one string an item: [\"npm\", \"test\"]".into()
        }
        _ if message.contains("expected a boolean") => "write true or false, without quotes".into(),
        _ if message.contains("expected a string") || message.contains("quoted") => {
            "put the value in double quotes".into()
        }
        _ if message.contains("duplicate key") => {
            "give each key once, and each member its own [[member]] line".into()
        }
        _ => "correct the TOML on this line".into(),
    };
    Refusal::new(text::line(message, 200), hint)
}
