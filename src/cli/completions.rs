//! `paneteam completions`: prints a shell script, and answers that script's requests.
//!
//! The script calls paneteam at each Tab, so names are current. An argument's id decides its
//! candidates. They are added only here, so that other commands do not spend time on them.

use std::ffi::{OsStr, OsString};

use anyhow::{Context as _, Result};
use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::engine::{ArgValueCompleter, PathCompleter, ValueCompleter};
use clap_complete::env::{CompleteEnv, Shells};

use crate::config::{Roles, Source};
use crate::model::{AgentKind, Layout, PermissionMode};
use crate::os::Environment;
use crate::team::{self, Selector};

/// The script sets this variable to the shell's name.
const VARIABLE: &str = "PANETEAM_COMPLETE";

#[derive(clap::Args)]
#[command(after_help = "\
Examples:  source <(paneteam completions bash)  # in ~/.bashrc
           source <(paneteam completions zsh)   # in ~/.zshrc, after compinit
           paneteam completions fish | source   # in ~/.config/fish/config.fish")]
pub struct Args {
    #[arg(value_parser = PossibleValuesParser::new(["bash", "zsh", "fish"]))]
    shell: String,
}

pub fn run(args: &Args) -> Result<()> {
    let (shells, name) = (Shells::builtins(), "paneteam");
    let shell = shells.completer(&args.shell).context("that shell has no completions")?;
    Ok(shell.write_registration(VARIABLE, name, name, name, &mut std::io::stdout())?)
}

/// If a shell is asking, prints the candidates and exits.
pub fn answer_shell(cli: fn() -> Command) {
    if std::env::var_os(VARIABLE).is_none() {
        return;
    }
    let command = || {
        let mut command = cli();
        command.build();
        with_completers(command, &typed_team(cli()))
    };
    let (shell, folder) = (CompleteEnv::with_factory(command), std::env::current_dir().ok());
    let words = rejoin_options(std::env::args_os().collect());
    if shell.var(VARIABLE).try_complete(words, folder.as_deref()).unwrap_or_else(|it| it.exit()) {
        std::process::exit(0);
    }
}

/// bash splits `--team=shop` into three words, and gives the cursor's position as a word's index.
/// To keep that index valid, this rewrites them as three words: `--team= --team shop`.
fn rejoin_options(mut words: Vec<OsString>) -> Vec<OsString> {
    for at in 1..words.len() {
        if words[at] == "=" && words[at - 1].as_encoded_bytes().starts_with(b"--") {
            words[at] = words[at - 1].clone();
            words[at - 1].push("=");
        }
    }
    words
}

fn with_completers(command: Command, team: &Option<String>) -> Command {
    command
        .mut_args(|arg| with_completer(arg, team.clone()))
        .mut_subcommands(|it| with_completers(it, team))
}

fn with_completer(arg: Arg, team: Option<String>) -> Arg {
    if !arg.get_possible_values().is_empty() {
        return arg;
    }
    let id = arg.get_id().to_string();
    arg.add(ArgValueCompleter::new(move |typed: &OsStr| {
        if id == "file" {
            return PathCompleter::file().complete(typed);
        }
        let start = typed.to_string_lossy().to_lowercase();
        let names =
            names(&id, &team).into_iter().filter(|name| name.to_lowercase().starts_with(&start));
        let files = PathCompleter::any()
            .filter(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")));
        let files = ["source", "layout"].contains(&&*id).then(|| files.complete(typed));
        names.map(Into::into).chain(files.into_iter().flatten()).collect()
    }))
}

/// Returns the candidates for an argument. Errors are ignored, because printing one would garble
/// the line that is being typed.
fn names(id: &str, team: &Option<String>) -> Vec<String> {
    let members = || members(team.clone());
    let words = |words: &[&str]| words.iter().map(ToString::to_string).collect::<Vec<_>>();
    match id {
        "team" => team::all().into_iter().flatten().map(|(name, _)| name.to_string()).collect(),
        "member" | "fork" => members(),
        "acting" | "owner" => [members(), words(&["user"])].concat(),
        "to" => [members(), words(&["all", "user"])].concat(),
        "source" | "template" => Source::templates(),
        "layout" => words(&Layout::built_in_names()),
        "agent" => words(&AgentKind::names()),
        "permission_mode" => words(&PermissionMode::NAMES),
        "role" => roles(),
        _ => Vec::new(),
    }
}

fn members(team: Option<String>) -> Vec<String> {
    let team = Selector { team, acting: None }.open();
    team.iter().flat_map(|team| &team.spec().members).map(|it| it.name.to_string()).collect()
}

/// Returns only role names that are safe in a shell. They come from files in the repository, and
/// bash inserts them unquoted.
fn roles() -> Vec<String> {
    let roles = Roles::load(&std::env::current_dir().unwrap_or_default(), &Environment::current());
    let is_plain = |name: &String| name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    roles.iter().map(|role| role.name.clone()).filter(is_plain).collect()
}

/// Returns the `-t` value of the line that is being completed. That line follows `--` in our own
/// arguments.
fn typed_team(command: Command) -> Option<String> {
    let line =
        rejoin_options(std::env::args_os().skip_while(|word| word != "--").skip(1).collect());
    let lenient = command.ignore_errors(true).args_override_self(true);
    lenient.try_get_matches_from(line).ok()?.get_one("team").cloned()
}
