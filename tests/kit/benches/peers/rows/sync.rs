//! One short line appended to a file and synced: what this disk charges for each durable change.

use std::fs::File;
use std::io::Write;
use std::time::Instant;

use crate::contenders::world;
use crate::sampling::{Side, samples};
use crate::table::Line;

pub fn measure() -> Vec<Line> {
    let [[times]] = samples(200, [&append]);
    vec![
        Line::new("One bare append and sync", "ms").floor(times.quantile(0.5)),
        Line::new("One bare append and sync: 99th percentile", "ms").floor(times.quantile(0.99)),
    ]
}

fn append() -> Side<1> {
    let world = world();
    Box::new(move |_| {
        let path = world.home().join("journal");
        let mut file = File::options().create(true).append(true).open(path).expect("open a file");
        let start = Instant::now();
        file.write_all(&[b'x'; 200]).and_then(|()| file.sync_data()).expect("append and sync");
        [start.elapsed()]
    })
}
