//! The one place that runs tmux: it escapes, batches, and checks the exit status.

use std::borrow::Cow;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use tmux_interface::{SetOption, TmuxCommand};

use super::Tmux;
use crate::os::command::answer_within;
use crate::os::files::At;

const PATIENCE: Duration = Duration::from_secs(10);
const SILENCE: &str = "the server does not answer";

/// One call holds about 16,350 bytes of arguments.
const BATCH_BYTES: usize = 15_000;

/// Starts each line that we asked for. A user's hooks can print lines too.
const ROW_MARK: &str = "paneteam";

#[derive(Debug, thiserror::Error)]
#[error("tmux failed: {0}")]
pub struct Failed(String);

impl Failed {
    pub fn is_silence(&self) -> bool {
        self.0 == SILENCE
    }

    pub fn is_duplicate_session(&self) -> bool {
        self.0.contains("duplicate session")
    }

    /// No server, one that is on its way out, or one with no session.
    pub fn is_no_server(&self) -> bool {
        let signs = [
            "no server running",
            "(No such file or directory)",
            "(Connection refused)",
            "server exited",
            "no current target",
            "no sessions",
        ];
        signs.iter().any(|sign| self.0.contains(sign))
    }
}

/// A format that prints these fields as one row.
pub fn row(fields: &[&str]) -> String {
    fields.iter().fold(ROW_MARK.to_owned(), |format, field| format!("{format}\t#{{{field}}}"))
}

/// The rows of `N` fields in tmux's output.
pub fn rows<const N: usize>(output: &str) -> Vec<[String; N]> {
    let fields = |line: &str| {
        let row = line.strip_prefix(ROW_MARK)?.strip_prefix('\t')?;
        row.split('\t').map(str::to_owned).collect::<Vec<_>>().try_into().ok()
    };
    output.lines().filter_map(fields).collect()
}

pub fn set<'a>(
    scope: SetOption<'a>,
    target: &'a str,
    option: &'a str,
    value: impl Into<Cow<'a, str>>,
) -> TmuxCommand<'a> {
    scope.target_pane(target).option(option).value(value).build()
}

/// A command that `tmux_interface` cannot spell.
pub fn words(words: &[&str]) -> TmuxCommand<'static> {
    let mut command = TmuxCommand::with_name(words[0].to_owned());
    for &word in &words[1..] {
        command.push_param(word.to_owned());
    }
    command
}

/// Ends a call of tmux, so that it sends its notifications before the commands that follow.
pub fn breath() -> TmuxCommand<'static> {
    TmuxCommand::new()
}

/// The commands as one argument, for a command that runs others.
pub fn script(commands: &[TmuxCommand<'_>]) -> String {
    let line = |command: &TmuxCommand<'_>| {
        Vec::from_iter(command.to_vec().iter().map(|word| quote(word))).join(" ")
    };
    Vec::from_iter(commands.iter().map(line)).join(" ; ")
}

/// One word for tmux's own parser, which is not a shell's and so not `shlex`'s: it gives a meaning
/// to a bare `%`, and drops a comment after a line break even within quotes.
fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''").replace('\n', r#"'"\n"'"#))
}

impl Tmux {
    /// Runs the commands in order, in as few calls as they fit, and returns what they printed.
    /// tmux stops at the first error, and undoes nothing.
    pub(super) fn run(&self, commands: Vec<TmuxCommand<'_>>) -> Result<String> {
        let mut printed = String::new();
        for batch in batches(&commands) {
            let output =
                answer_within(PATIENCE, self.client().args(batch)).at("run", &self.program)?;
            let Some(output) = output else { return Err(Failed(SILENCE.to_owned()).into()) };
            if !output.status.success() {
                return Err(
                    Failed(String::from_utf8_lossy(&output.stderr).trim().to_owned()).into()
                );
            }
            printed += &String::from_utf8_lossy(&output.stdout);
        }
        Ok(printed)
    }

    /// Runs a command that lists. With no server there is nothing to list.
    pub(super) fn query<const N: usize>(
        &self,
        command: TmuxCommand<'_>,
    ) -> Result<Vec<[String; N]>> {
        Ok(rows(&self.ask(vec![command])?))
    }

    /// Like [`Self::run`], for commands that list.
    pub(super) fn ask(&self, commands: Vec<TmuxCommand<'_>>) -> Result<String> {
        match self.run(commands) {
            Err(error) if error.downcast_ref().is_some_and(Failed::is_no_server) => {
                Ok(String::new())
            }
            printed => printed,
        }
    }

    pub(super) fn client(&self) -> Command {
        let mut client = self.env.command(&self.program);
        // In the C locale, tmux would print tabs and all that is not ASCII as `_`.
        client.arg("-u");
        if let Some(socket) = &self.socket {
            client.arg("-S").arg(socket);
        }
        client
    }
}

fn batches(commands: &[TmuxCommand<'_>]) -> Vec<Vec<String>> {
    let (mut batches, mut room) = (Vec::<Vec<String>>::new(), 0);
    for command in commands {
        if command.name.is_none() {
            room = 0;
            continue;
        }
        // A `;` at the end of an argument would end the command.
        let escape = |word: &Cow<'_, str>| {
            word.strip_suffix(';').map_or(word.to_string(), |rest| format!("{rest}\\;"))
        };
        let words: Vec<_> = command.to_vec().iter().map(escape).collect();
        let size = words.iter().map(|word| word.len() + 1).sum::<usize>() + 2;
        match batches.last_mut().filter(|_| size <= room) {
            Some(batch) => batch.extend([";".to_owned()].into_iter().chain(words)),
            None => {
                batches.push(words);
                room = BATCH_BYTES;
            }
        }
        room = room.saturating_sub(size);
    }
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_batch_is_split_between_commands_and_semicolons_are_escaped() {
        let value = format!("{};", "x".repeat(4000));
        let commands: Vec<_> = (0..7).map(|_| set(SetOption::new(), "%1", "@x", &value)).collect();
        let batches = batches(&commands);
        assert_eq!(
            batches.iter().map(|batch| batch.split(|word| word == ";").count()).collect::<Vec<_>>(),
            [3, 3, 1]
        );
        assert!(batches[2].last().unwrap().ends_with("x\\;"));
    }
}

#[cfg(test)]
mod properties {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn rows_are_found_among_whatever_a_users_hooks_print(
            lines in prop::collection::vec((["[ -~é]{0,6}"; 3], "[ -~\t]{0,12}"), 0..5),
        ) {
            let printed = |(fields, noise): &([String; 3], String)| format!("{noise}\n{ROW_MARK}\t{}\n", fields.join("\t"));
            let found = rows::<3>(&lines.iter().map(printed).collect::<String>());
            prop_assert_eq!(found, Vec::from_iter(lines.into_iter().map(|(fields, _)| fields)));
        }
    }
}
