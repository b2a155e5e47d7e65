//! Taking samples from several sides in turn, so that the machine's drift falls on all alike.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use testkit::{DEADLINE, Run, World};

use crate::table::Figure;

/// Rounds that fill caches and are not counted.
const WARM_UP: usize = 2;

/// One contender, set up. Given the round's number, it does the work once and returns `N` times.
pub type Side<const N: usize> = Box<dyn FnMut(usize) -> [Duration; N]>;

/// For each side, the median of each of its times, in milliseconds. A side that panics drops out.
pub fn medians<const N: usize, const SIDES: usize>(
    rounds: usize,
    set_ups: [&dyn Fn() -> Side<N>; SIDES],
) -> [[Figure; N]; SIDES] {
    samples(rounds, set_ups).map(|side| side.map(|times| times.quantile(0.5)))
}

/// One time's samples, in order of size. `None` if its side has failed.
pub struct Samples(Option<Vec<Duration>>);

impl Samples {
    /// In milliseconds, between the two nearest samples.
    pub fn quantile(&self, share: f64) -> Figure {
        let times = self.0.as_ref()?;
        let place = share * (times.len() - 1) as f64;
        let [below, above] =
            [place.floor(), place.ceil()].map(|at| times[at as usize].as_secs_f64());
        Some((below + (above - below) * place.fract()) * 1e3)
    }
}

pub fn samples<const N: usize, const SIDES: usize>(
    rounds: usize,
    set_ups: [&dyn Fn() -> Side<N>; SIDES],
) -> [[Samples; N]; SIDES] {
    let mut sides = set_ups.map(|set_up| attempt(|| (set_up(), Vec::new())));
    for round in 0..WARM_UP + rounds {
        for slot in &mut sides {
            let Some((mut side, mut samples)) = slot.take() else { continue };
            let_settle();
            // The side moves in, so that a panic drops its world, which then reports.
            *slot = attempt(move || {
                samples.push(side(round));
                (side, samples)
            });
        }
    }
    sides.map(|side| {
        std::array::from_fn(|index| {
            Samples(side.as_ref().map(|(_, samples)| {
                let mut times: Vec<_> = samples[WARM_UP..].iter().map(|it| it[index]).collect();
                times.sort();
                times
            }))
        })
    })
}

/// `None` if `work` panics; the panic has then been printed.
pub fn attempt<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Gives what the last step set off in the background time to finish.
pub fn let_settle() {
    thread::sleep(Duration::from_millis(25));
}

/// How long `command` takes, from before it starts until it has exited with 0.
pub fn timed(command: &mut Command) -> Duration {
    let start = Instant::now();
    let run = Run::of(command);
    let elapsed = start.elapsed();
    run.ok();
    elapsed
}

/// Runs `command` while another thread is in `watch`, which returns the moments of what it saw.
/// Gives the time from before the command starts until each; when the command ends plays no part.
pub fn time_until<const N: usize>(
    command: &mut Command,
    watch: impl FnOnce() -> [Instant; N] + Send + 'static,
) -> [Duration; N] {
    time_from(|| drop(Run::of(command).ok()), watch)
}

/// [`time_until`], for any `cause`.
pub fn time_from<const N: usize>(
    cause: impl FnOnce(),
    watch: impl FnOnce() -> [Instant; N] + Send + 'static,
) -> [Duration; N] {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(watch()));
    let_settle();
    let start = Instant::now();
    cause();
    let moments = receiver.recv_timeout(DEADLINE).expect("its effect");
    moments.map(|moment| moment.checked_duration_since(start).expect("an effect after its cause"))
}

/// Makes a named pipe in the project. While the result is open, opening the pipe never blocks.
pub fn named_pipe(world: &World, name: &str) -> File {
    Run::of(world.command("mkfifo").arg(name)).ok();
    File::options().read(true).write(true).open(world.project().join(name)).expect("open the pipe")
}
