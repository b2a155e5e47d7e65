//! `paneteam hook`, which an agent's hooks run. It passes the hook's input to the member's runner,
//! and prints the answer.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::context::Context;
use crate::agent::hook_call::{HookAnswer, HookCall, Purpose};
use crate::os::OrLog;

#[derive(clap::Args)]
pub struct Args {
    /// The runner's socket
    runner: PathBuf,
    /// Wait for mail
    #[arg(long)]
    listen: bool,
    /// Refuse the tool call if the runner does not answer
    #[arg(long)]
    guard: bool,
    /// Wait for an order to the agent's plugin
    #[arg(long)]
    order: bool,
    /// Pass on a status line's input
    #[arg(long)]
    status_line: bool,
    /// A variable to pass on
    #[arg(long)]
    env: Vec<String>,
}

pub fn run(args: Args, context: &Context) -> Result<ExitCode> {
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input)?;
    let purpose = match (args.listen, args.guard) {
        (true, _) => Purpose::Listen,
        (_, true) => Purpose::Guard,
        _ if args.order => Purpose::TakeOrder,
        _ if args.status_line => Purpose::StatusLine,
        _ => Purpose::Report,
    };
    let env =
        args.env.into_iter().filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)));
    let call =
        HookCall { purpose, env: env.collect(), input: String::from_utf8_lossy(&input).into() };
    let answer = call.send(&args.runner).unwrap_or_else(|| {
        // The runner may be an older version. Opening the team replaces such a runner.
        context.team().or_log("open the team");
        tracing::warn!("a hook got no answer from its runner");
        let complaint =
            args.guard.then(|| "paneteam could not check this call. Try it again.".into());
        HookAnswer { complaint, ..HookAnswer::default() }
    });
    std::io::stdout().write_all(answer.stdout.as_bytes())?;
    let Some(complaint) = answer.complaint else { return Ok(ExitCode::SUCCESS) };
    std::io::stderr().write_all(complaint.as_bytes())?;
    Ok(ExitCode::from(2))
}
