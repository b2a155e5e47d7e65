//! Runs the demo of an installed paneteam in a world of its own. `scripts/check-install` runs this
//! with the program's path.

use testkit::World;

fn main() {
    let world = World::new(std::env::args().nth(1).expect("run this by scripts/check-install"));
    world.write("notes.md", "TODO: one\nTODO: two\n");
    let summary = world.paneteam(&["demo"]).ok();
    assert!(summary.contains("2 TODO or FIXME notes"), "{summary}");
    assert_eq!(world.processes(), []);
}
