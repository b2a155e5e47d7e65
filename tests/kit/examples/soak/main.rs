//! A night, compressed: a mixed team works through dependent tasks while things go wrong around it.
//! `scripts/soak` runs this with the program's path, the number of tasks and a seed.
//!
//! The seed fixes the tasks and the order of the faults, and not what each member is doing when it is hit.

#[cfg(target_os = "linux")]
mod audit;
#[cfg(target_os = "linux")]
mod faults;
#[cfg(target_os = "linux")]
mod model;
#[cfg(target_os = "linux")]
mod project;

#[cfg(target_os = "linux")]
fn main() {
    use std::time::{Duration, Instant};

    /// With no task completed for this long, the team counts as stuck.
    const STUCK: Duration = Duration::from_secs(420);

    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [paneteam, tasks, seed] = &arguments[..] else { panic!("run this by scripts/soak") };
    let (tasks, seed) = (tasks.parse().expect("a number of tasks"), seed.parse().expect("a seed"));
    let (world, mut random) = (testkit::World::new(paneteam), fastrand::Rng::with_seed(seed));
    world.agents(model::script(random.fork()));
    project::create(&world, tasks, &mut random);
    let host = world.host("box", "sh");
    world.paneteam(&["up", "-d"]).ok();

    let mut faults = faults::Faults::new(&world, host, random);
    let (start, mut progress) = (Instant::now(), (0, Instant::now()));
    loop {
        faults.cause_one();
        let completed = faults.retry_failed_tasks();
        if completed > progress.0 {
            progress = (completed, Instant::now());
            eprintln!("{:5} s: {completed} of {tasks} tasks", start.elapsed().as_secs());
        }
        if completed == tasks {
            break;
        }
        assert!(progress.1.elapsed() < STUCK, "it is stuck:\n{}", world.paneteam(&["status"]));
    }
    println!(
        "seed {seed}: {tasks} tasks in {} s, under {:?}",
        start.elapsed().as_secs(),
        faults.counts
    );
    let own_files = faults.own_files;
    audit::sizes(&world, tasks);
    audit::delivery(&world, tasks, own_files);
    audit::every_landing_passes(&world);
    audit::nothing_is_left(&world);
}

#[cfg(not(target_os = "linux"))]
fn main() {
    panic!("the soak's other host needs Linux");
}
