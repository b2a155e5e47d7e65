//! Members on other hosts. Each host is a real `sshd` on this machine, so all share its cores.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use testkit::{Host, Reply, Run, World, until};

use crate::contenders::{await_members, command, git, world_with_repository};
use crate::sampling::{Side, attempt, medians};
use crate::table::{Line, Target};

const ROUNDS: usize = 16;
/// Between two messages. It clears the rate limit of Claude Code's socket.
const GAP: Duration = Duration::from_secs(2);
const SLOW_LINK: Duration = Duration::from_millis(50);
const GATE_SECONDS: usize = 3;
const TASKS_EACH: usize = 4;

pub fn measure() -> Vec<Line> {
    let sides = [None, Some(Duration::ZERO), Some(SLOW_LINK)].map(|link| move || mail(link));
    let [[here], [near], [slow]] = medians(ROUNDS, [&sides[0], &sides[1], &sides[2]]);
    let mail = |work: &str, time, link: Duration| {
        let allowed = 5.0 + link.as_secs_f64() * 1e3;
        Line::new(work, "ms").ours(time).peer("at home", here).target(Target::AbovePeer(allowed))
    };
    let job = |work: &str, hosts, each, link| {
        Line::new(work, "s")
            .ours(attempt(|| gated_job(hosts, each, link).as_secs_f64()))
            .peer("the ideal schedule", Some((TASKS_EACH * GATE_SECONDS) as f64))
    };
    let mut lines = vec![
        mail(
            "`send`, until an idle Claude Code on another host asks its model",
            near,
            Duration::ZERO,
        ),
        mail("The same, with a round trip of 50 ms", slow, SLOW_LINK),
        job("48 tasks with a 3 s gate, on 12 members over 4 hosts", 4, 3, Duration::ZERO)
            .target(Target::TimesPeer(1.35)),
        job("The same, with a round trip of 50 ms", 4, 3, SLOW_LINK),
    ];
    if std::env::var_os("BENCH_MANY_HOSTS").is_some() {
        lines.push(job("256 such tasks, on 64 members over 16 hosts", 16, 4, Duration::ZERO));
    }
    lines
}

/// `link` is the round trip to the member's host, if it has one.
fn mail(link: Option<Duration>) -> Side<1> {
    let world = world_with_repository(10);
    let model = world.claude(|_| Reply::text("ok"));
    // It stays on until the world ends.
    let host = link.map(|_| std::mem::ManuallyDrop::new(world.host("box", "sh")));
    let place = if link.is_some() { "host = 'box'" } else { "worktree = true" };
    world.write("paneteam.toml", format!("[[member]]\nname = 'm0'\n{place}\n"));
    world.paneteam(&["up", "-d"]).ok();
    if let Some((host, link)) = host.as_ref().zip(link) {
        trust_repository(&world, host);
        host.network.set_round_trip(link);
    }
    await_members(&world, "idle");
    Box::new(move |round| {
        let (text, start) = (format!("letter-{round}-"), Instant::now());
        Run::of(&mut command(&world, "paneteam", &["send", "m0", &text])).ok();
        let asked = model.wait_for(&text, |request| request.text.contains(&text)).at;
        await_members(&world, "idle");
        sleep((GAP / 3).saturating_sub(asked.elapsed()));
        [asked - start]
    })
}

fn trust_repository(world: &World, host: &Host<'_>) {
    await_members(world, "waiting");
    world.paneteam(&["down"]).ok();
    let top = host.shell("echo $PWD/.local/state/paneteam/.far/*/repository").ok();
    let path = host.home().join(".claude.json");
    let mut answers: Value =
        until("its settings", || serde_json::from_slice(&std::fs::read(&path).ok()?).ok());
    answers["projects"][top] = json!({ "hasTrustDialogAccepted": true });
    world.write(path, answers.to_string());
    world.paneteam(&["up", "-d"]).ok();
}

/// Every task waits for task 1, so the clock starts when that is removed from a team at rest.
fn gated_job(host_count: usize, each: usize, link: Duration) -> Duration {
    let world = world_with_repository(10);
    let hosts = Vec::from_iter((0..host_count).map(|n| world.host(&format!("host{n}"), "sh")));
    let mut file = format!(
        "[defaults]\nagent = 'exec'\nself_claim = true\ncommand = ['sh', '-c', 'echo done >task-$PANETEAM_TASK; git add .']\n\
         [gates]\ntask_completed = ['sleep {GATE_SECONDS}']\n\
         [[task]]\nkey = 'start'\nsubject = 'Start'\nowner = 'user'\n"
    );
    file.extend(
        (0..host_count)
            .map(|n| format!("[[member]]\nname = 'm{n}'\nhost = 'host{n}'\ncount = {each}\n")),
    );
    let tasks = host_count * each * TASKS_EACH;
    file.extend((0..tasks).map(|n| format!("[[task]]\nsubject = 'Task {n}'\nafter = ['start']\n")));
    world.write("paneteam.toml", file);
    world.paneteam(&["up", "-d"]).ok();
    await_members(&world, "idle");
    hosts.iter().for_each(|host| host.network.set_round_trip(link));
    let start = Instant::now();
    world.paneteam(&["task", "rm", "1"]).ok();
    let is_done = || world.paneteam(&["wait", "--timeout", "100"]).code == 0;
    assert!((0..9).any(|_| is_done()), "the job has not finished");
    let time = start.elapsed();
    let landed = git(&world, &["rev-list", "--count", "HEAD..paneteam/project/team"]);
    assert_eq!(landed, tasks.to_string(), "commits on the team's branch");
    time
}
