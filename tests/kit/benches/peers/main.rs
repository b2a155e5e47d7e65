//! paneteam beside its peers, measured in one run and printed as one Markdown table.
//!
//! `scripts/bench` installs the peers and runs this. Every side has a world of its own. A side
//! that fails shows as an error and fails the run; a missed target shows as such and does not.

mod contenders;
mod procfs;
mod rows;
mod sampling;
mod table;

use std::process::ExitCode;

fn main() -> ExitCode {
    // Cargo adds `--bench` to the arguments.
    let wanted: Vec<_> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let names: Vec<_> = rows::ALL.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("there is no row `{unknown}`; the rows are: {}", names.join(", "));
        return ExitCode::from(2);
    }

    let mut lines = Vec::new();
    for (name, measure) in rows::ALL {
        if wanted.is_empty() || wanted.iter().any(|each| each == name) {
            eprintln!("measuring: {name}");
            lines.extend(measure());
        }
    }
    print!("{}", table::render(&lines));
    if lines.iter().any(table::Line::has_error) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
