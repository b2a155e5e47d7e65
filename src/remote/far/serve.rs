//! `paneteam far` answers home's requests on its standard input and output.

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufReader, Write, stdin, stdout};
use std::os::fd::AsFd;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::folders::{Folders, login_environment};
use super::{command, pane, worktree};
use crate::agent;
use crate::git::Git;
use crate::model::MemberSpec;
use crate::os::{applications, as_refusal, files, paths, process};
use crate::remote::frames::{Reader, TimedInput, Writer};
use crate::remote::protocol::{Answer, Findings, GREETING, Request, VERSION};

/// After this long with no word from home, the link counts as lost.
const SILENCE: Duration = Duration::from_secs(20);

pub fn serve() -> Result<()> {
    let mut output = File::from(stdout().as_fd().try_clone_to_owned()?);
    output.write_all(format!("\n{GREETING}{VERSION}\n").as_bytes())?;
    let input = TimedInput(File::from(stdin().as_fd().try_clone_to_owned()?), Some(SILENCE));
    let (writer, mut reader) =
        (Writer::new(output.try_clone()?), Reader::new(BufReader::new(input)));
    while let Ok(request) = reader.receive() {
        let answer = match request {
            Request::Run(place, far_command) => {
                return command::run(place, &far_command, reader, writer);
            }
            Request::AwaitPane(place, start) => {
                return pane::relay(place, &start, reader, &writer, output);
            }
            Request::Worktree(place, request) => {
                Folders::of(place).and_then(|it| worktree::answer(&it, request, &mut reader))
            }
            request => answer(request).map(|value| (value, None)),
        };
        match answer {
            Ok((value, Some(body))) => writer.send_file(&Answer::Ok(value), &body)?,
            answer => writer.send(&answer.map(|it| it.0).map_err(|it| as_refusal(&it)))?,
        }
    }
    Ok(())
}

fn answer(request: Request) -> Result<Value> {
    Ok(match request {
        Request::EndProcesses { marks, grace } => {
            let has_marks = |all: &[OsString]| marks.iter().all(|mark| all.contains(&mark.into()));
            let left =
                process::end_trees(grace, |it| applications::is_marked(it.id.pid, has_marks));
            anyhow::ensure!(left.is_empty(), "{} of its processes would not end", left.len());
            Value::Null
        }
        Request::CanResume(conversation) => json!(agent::can_resume(Some(&conversation))),
        Request::ReadConversation(place, spec, conversation) => {
            let folders = Folders::of(place)?;
            let (spec, env) = (folders.localize_spec(&spec), login_environment(&spec.env));
            json!(agent::read_conversation(&conversation, &spec, &env)?)
        }
        Request::Examine(spec) => json!(examine(*spec)?),
        Request::Worktree(..) | Request::Run(..) | Request::AwaitPane(..) => unreachable!(),
    })
}

/// The member may have no worktree yet, so its agent is tried in the login's own folder.
fn examine(spec: MemberSpec) -> Result<Findings> {
    let env = login_environment(&spec.env);
    let spec = MemberSpec { folder: paths::home(&env)?, host: None, ..spec };
    let is_in_project = spec.command[0].contains('/') && !spec.command[0].starts_with('/');
    let agent = match is_in_project {
        true => Ok(None),
        false => agent::check(&spec, &env).and_then(|()| agent::version(&spec, &env)),
    };
    let git = Git::new(env.clone(), &spec.folder).and_then(|git| git.check_version());
    let question = agent::opening_question(&spec, &env).filter(|it| it.text.contains("log in"));
    Ok(Findings {
        git: git.map_err(|it| as_refusal(&it)),
        free_bytes: files::free_bytes(&paths::state_root(&env)?),
        agent: agent.map_err(|it| as_refusal(&it)),
        question: question.map(|it| it.to_string()),
    })
}
