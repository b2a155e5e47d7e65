//! Runs the demo of an installed paneteam in a world of its own. `scripts/check-install` runs this
//! with the program's path.

use testkit::World;

fn main() {
    let world = World::new(std::env::args().nth(1).expect("run this by scripts/check-install"));

    let summary = world.paneteam(&["demo"]).ok();
    assert!(summary.contains("into main: 3 commits"), "{summary}");
    assert_eq!(world.processes(), []);
}
