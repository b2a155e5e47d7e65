//! What a whole job costs, with the real Claude Code and the same scripted work on each side.
//!
//! The clock runs from the team's start until the lead asks its model with every result in hand.
//! The bill also has the requests that follow, until the team is quiet.
//!
//! `BENCH_JOB` and `BENCH_CONTENDER` each choose one by name. `BENCH_REQUESTS` names a folder in
//! which to keep the requests.

mod job;
mod script;

use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::thread::sleep;
use std::time::{Duration, Instant};
use std::{env, fs};

use serde_json::json;
use testkit::{Bill, DEADLINE, Request, World};

use crate::contenders::{commit_project, world};
use crate::release::released_program;
use crate::sampling::attempt;
use crate::table::{Line, Target};
use job::{GOAL, JOBS, Job};

/// The model takes this long over every reply.
const THINKING: Duration = Duration::from_millis(300);

/// A team is at rest after this long without a request. Native teams poll once a second.
const QUIET: Duration = Duration::from_secs(4);

/// A team that asks more often than this is going round in circles.
const MOST_REQUESTS: usize = 500;

#[derive(Clone, Copy, PartialEq)]
enum Contender {
    Ours,
    Native,
    Release,
}

const CONTENDERS: [(&str, Contender); 3] =
    [("paneteam", Contender::Ours), ("native", Contender::Native), ("release", Contender::Release)];

struct Cost {
    bill: Bill,
    time: Duration,
}

/// What the script has seen in one request.
enum Progress {
    Working,
    Finished(Instant),
    ToolFailed(String),
}

pub fn measure() -> Vec<Line> {
    let contenders = chosen("BENCH_CONTENDER", CONTENDERS.to_vec());
    let jobs = chosen("BENCH_JOB", JOBS.iter().map(|job| (job.name, job)).collect());
    let lines = jobs.into_iter().flat_map(|(_, job)| {
        let costs = contenders.iter().map(|&(name, it)| (it, attempt(|| run(job, name, it))));
        lines(job, &costs.collect::<Vec<_>>())
    });
    lines.collect()
}

/// Returns the one that `variable` names, or all if it is not set.
fn chosen<T>(variable: &str, mut all: Vec<(&'static str, T)>) -> Vec<(&'static str, T)> {
    if let Ok(wanted) = env::var(variable) {
        let names = all.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        all.retain(|(name, _)| *name == wanted);
        assert!(!all.is_empty(), "{variable} is `{wanted}`; set it to one of: {names}");
    }
    all
}

fn lines(job: &Job, costs: &[(Contender, Option<Cost>)]) -> Vec<Line> {
    let compare = |what: &str, unit, has_target: bool, amount: fn(&Cost) -> f64| {
        let figure = |contender| {
            let (_, cost) = costs.iter().find(|(each, _)| *each == contender)?;
            Some(cost.as_ref().map(amount))
        };
        let ours = figure(Contender::Ours);
        let line = || {
            let line = Line::new(format!("{}: {what}", job.title), unit);
            ours.into_iter().fold(line, Line::ours)
        };
        let peers = [
            ("native teams", Contender::Native, job.target),
            ("the release", Contender::Release, 1.0),
        ];
        let lines = peers.into_iter().filter_map(|(name, peer, limit)| {
            let line = line().peer(name, figure(peer)?);
            let is_judged = has_target && ours.is_some();
            Some(if is_judged { line.target(Target::TimesPeer(limit)) } else { line })
        });
        let lines: Vec<_> = lines.collect();
        if lines.is_empty() { vec![line()] } else { lines }
    };
    let groups = [
        compare("billed input", "k tokens", true, |cost| cost.bill.usage.billed() / 1e3),
        compare("requests", "", false, |cost| cost.bill.requests as f64),
        compare("time", "s", false, |cost| cost.time.as_secs_f64()),
    ];
    groups.into_iter().flatten().collect()
}

fn run(job: &'static Job, name: &str, contender: Contender) -> Cost {
    let is_native = contender == Contender::Native;
    let world =
        if contender == Contender::Release { World::new(released_program()) } else { world() };
    let script = if is_native { script::native } else { script::paneteam };
    let (project, (report, progress)) = (world.project(), mpsc::channel());
    let model = world.claude(move |request| {
        let (reply, is_finished) = script(job, &project, request);
        // The run may be over, in which case nobody listens.
        let _ = report.send(match request.results.iter().find(|result| result.is_error) {
            Some(result) => Progress::ToolFailed(format!("{}: {}", result.tool, result.text)),
            None if is_finished => Progress::Finished(request.at),
            None => Progress::Working,
        });
        sleep(THINKING.saturating_sub(request.at.elapsed()));
        reply
    });
    model.start_billing();
    job.write_files(&world);

    let start = if is_native { start_native(&world) } else { start_paneteam(&world) };
    let end = await_rest(&progress);
    if let Some(folder) = env::var_os("BENCH_REQUESTS") {
        keep(&Path::new(&folder).join(format!("{}-{name}", job.name)), &model.requests(), start);
    }
    let end = end.unwrap_or_else(|cause| panic!("{name} did not finish `{}`: {cause}", job.name));
    Cost { bill: model.bill(), time: end - start }
}

/// Every side asks for permissions by hand, since auto mode would put questions to the mock.
fn start_paneteam(world: &World) -> Instant {
    let members = ["lead"].iter().chain(&script::WORKERS);
    let members: String = members.map(|name| format!("[[member]]\nname = '{name}'\n")).collect();
    let file = format!("goal = '{GOAL}'\n[defaults]\npermission_mode = 'manual'\n{members}");
    world.write("paneteam.toml", file);
    commit_project(world);
    let start = Instant::now();
    world.paneteam(&["up", "-d"]).ok();
    start
}

fn start_native(world: &World) -> Instant {
    let settings = json!({ "env": { "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1" } });
    world.write(".claude/settings.json", settings.to_string());
    commit_project(world);
    let start = Instant::now();
    world.native_lead("tmux", &["claude", "--permission-mode", "manual", GOAL]);
    start
}

/// Waits until the job is finished and the team is quiet, and returns when the job was finished.
fn await_rest(progress: &Receiver<Progress>) -> Result<Instant, String> {
    let mut end = None;
    for _ in 0..MOST_REQUESTS {
        match progress.recv_timeout(if end.is_some() { QUIET } else { DEADLINE }) {
            Ok(Progress::Working) => {}
            Ok(Progress::Finished(at)) => end = end.or(Some(at)),
            Ok(Progress::ToolFailed(error)) => return Err(error),
            Err(_) => {
                return end.ok_or("the team fell silent before the lead had every result".into());
            }
        }
    }
    Err(format!("the team has made {MOST_REQUESTS} requests"))
}

/// Writes each request as JSON, and an index with a line for each, in place of an earlier run's.
fn keep(folder: &Path, requests: &[Request], start: Instant) {
    if folder.join("index.tsv").exists() {
        fs::remove_dir_all(folder).expect("remove the earlier requests");
    }
    fs::create_dir_all(folder).expect("make the folder for the requests");
    let mut index =
        "request\tseconds\tsession\tread\twritten\tuncached\tbilled\tresults\ttext\n".to_owned();
    for (request, number) in requests.iter().zip(1..) {
        let file = folder.join(format!("{number:03}.json"));
        fs::write(file, format!("{:#}\n", request.body)).expect("keep a request");
        let usage = request.usage.unwrap_or_default();
        let tools: Vec<_> = request.results.iter().map(|result| result.tool.as_str()).collect();
        index += &format!(
            "{number:03}\t{:.1}\t{:.8}\t{}\t{}\t{}\t{:.0}\t{}\t{:?}\n",
            (request.at - start).as_secs_f64(),
            request.session,
            usage.cache_read,
            usage.cache_write,
            usage.uncached,
            usage.billed(),
            tools.join(","),
            request.text,
        );
    }
    fs::write(folder.join("index.tsv"), index).expect("keep the index");
}
