//! The process in each pane. It runs its member's program on the same terminal, delivers mail to
//! it, and claims work for it.
//!
//! The runner is one loop: look at everything, do what is due, sleep until something may have
//! changed. No step depends on why it woke, so a lost event only delays and a spurious one is harmless.

mod automatic_answers;
mod context;
mod delivery;
mod dev_server;
mod exec_driver;
mod fresh_start;
mod gate_thread;
mod held_results;
mod host;
mod host_link;
mod long_running;
mod nudges;
mod paint_thread;
mod program;
mod restarts;
mod runner_watch;
mod set_up;
mod supervisor;
mod watchdog;
mod work_clock;

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use nix::sys::signal::Signal;

use crate::model::{AgentKind, MemberName, State, Status};
use crate::os::sleep::Sleeper;
use crate::os::terminal::Terminal;
use crate::os::{OrLog, files, lock, log, process};
use crate::remote::OutOfReach;
use crate::store::{Store, Watch};
use crate::team::{self, LandingThreads, Supervisor, Worker};
use context::{Driver, End, RETRY, RunnerContext, WakeOn, instant};
use set_up::SetUpFirst;

/// Runs `member` until its pane is closed or the runner is told to end.
pub fn run(state_dir: &Path, member: &MemberName) -> Result<()> {
    let mut sleeper = Sleeper::new()?;
    log::write_to(state_dir, member.as_str());
    let store = team::upgraded(Store::open(state_dir)?)?;
    files::create_dir(&store.member_dir(member))?;
    // Whoever checks whether the member is alive holds the lock for a moment.
    let _alive = lock::acquire(
        &store.liveness_path(member),
        &format!("the member {member}"),
        process::GRACE,
    )?;
    tracing::info!("the runner of paneteam {} has started", env!("CARGO_PKG_VERSION"));
    let mut runner =
        start_up(&store, member).inspect_err(|error| store.note_error(member, error))?;
    let driver: Box<dyn Driver> = match runner.worker.spec().agent {
        AgentKind::Exec => Box::new(exec_driver::ExecDriver::new(&runner)),
        _ => Box::new(long_running::LongRunningDriver::new()),
    };
    let mut driver = SetUpFirst::new(driver);
    let end = serve(&mut runner, &mut driver, &mut sleeper);
    tracing::info!("the runner ends: {end:?}");
    shut_down(&mut runner, &mut driver, end).inspect_err(|error| store.note_error(member, error))
}

fn start_up(store: &Store, member: &MemberName) -> Result<RunnerContext> {
    let was_killed = store.last_runner(member).is_some();
    store.set_runner(member, Some(std::process::id()))?;
    process::adopt_orphans()?;
    let (worker, terminal) = (Worker::open(store.clone(), member)?, Terminal::take());
    if was_killed {
        worker.end_processes();
        terminal.reset_screen();
    }
    worker.team().checkout_snapshots().at_start();
    Ok(RunnerContext {
        launch_env: worker.launch_env()?,
        terminal,
        worker,
        polls: None,
        has_lost_link: false,
    })
}

fn serve(runner: &mut RunnerContext, driver: &mut SetUpFirst, sleeper: &mut Sleeper) -> End {
    let (store, name) = (runner.worker.store().clone(), runner.worker.spec().name.clone());
    let (mut watch, landings) = (None, LandingThreads::default());
    let (mut dev_server, mut link) =
        (dev_server::DevServer::default(), host_link::HostLink::default());
    loop {
        let environment = runner.worker.keep_launch_env(&runner.launch_env);
        let stepped = runner.worker.catch_up().and_then(|()| match link.step(runner)? {
            Some(wake_on) => Ok(wake_on),
            None => driver.step(runner),
        });
        let stepped = stepped.and_then(|wake_on| runner.worker.catch_up().map(|()| wake_on));
        let is_link_down = link.is_down(runner);
        if driver.is_set_up() && !is_link_down {
            runner.worker.start_landings(&landings, &runner.launch_env);
        }
        let has_failed = stepped.is_err();
        let mut wake_on = stepped.unwrap_or_else(|error| {
            // The next step connects again, and reports it if that fails.
            if error.is::<OutOfReach>() && is_link_down {
                return WakeOn::until(Instant::now() + host_link::SHORTEST_PAUSE);
            }
            store.note_error(&name, &error);
            WakeOn::until(Instant::now() + RETRY)
        });
        if let Some(order) = runner.worker.history().stop {
            if runner.worker.status().state != State::Working || order.deadline <= Timestamp::now()
            {
                return End::Stopped;
            }
            wake_on.no_later_than(instant(order.deadline));
        }
        if is_link_down {
            wake_on.deadline.get_or_insert_with(Instant::now);
        } else {
            wake_on.no_later_than(dev_server.step(runner));
        }
        // The supervisor and the watch start after the first step, so that they do not delay the
        // program.
        let watch = watch.get_or_insert_with(|| {
            supervisor::spawn_thread(Supervisor::new(&runner.worker, &runner.launch_env));
            Watch::new(&store, sleeper.waker())
        });
        drop(watch.changed());
        wake_on.paths.extend([store.liveness_path(&name)].into_iter().chain(environment));
        let is_new = !watch.set(&wake_on.paths).is_empty();
        let polling_changed = std::mem::replace(&mut runner.polls, watch.failure()) != runner.polls;
        let max_wait = if (is_new || polling_changed) && !has_failed {
            Duration::ZERO
        } else {
            watch.max_sleep()
        };
        let until = wake_on.deadline.into_iter().fold(Instant::now() + max_wait, Instant::min);
        // A failed step may have left the descriptor readable, and waiting on it would spin.
        let readable_fd = driver.readable_fd().filter(|_| !has_failed && !is_link_down);
        if let ControlFlow::Break(signal) = sleeper.sleep(until, readable_fd) {
            return if signal == Signal::SIGHUP { End::HungUp } else { End::Terminated };
        }
    }
}

fn shut_down(runner: &mut RunnerContext, driver: &mut SetUpFirst, end: End) -> Result<()> {
    // The file stays locked until this process exits, so that no thread starts a gate again.
    std::mem::forget(runner.worker.store().note_ending_processes(&runner.worker.spec().name));
    let last = runner.worker.status().clone();
    let (state, reason) = match end {
        _ if last.state == State::Failed => (last.state, last.reason),
        End::Terminated if last.state != State::Exited => {
            (State::Crashed, Some("its runner was told to end".into()))
        }
        End::HungUp | End::Terminated => (State::Exited, Some("its pane is closed".into())),
        End::Stopped => (State::Exited, Some("it is being stopped".into())),
    };
    // We publish first, since the member's processes may take seconds to end.
    let turn = Status { program: last.program, ..runner.status(state, reason.clone()) };
    runner
        .worker
        .update_within(Duration::from_secs(1), turn)
        .or_log("publish that the member is ending");
    runner.worker.end_processes();
    runner.terminal.reap();
    let status = driver.record_last_events(runner, runner.worker.status_in(state, reason))?;
    match end {
        // This leaves the same state as a killed runner, so that the member is brought back.
        End::Terminated => runner.worker.update(status),
        End::HungUp => runner.worker.update(status).and(runner.worker.forget_runner()),
        End::Stopped => {
            runner.worker.leave(Status { state: State::Stopped, reason: None, ..status }, "")?;
            runner.worker.forget_runner()?;
            runner.worker.close_pane(&runner.launch_env)
        }
    }
}
