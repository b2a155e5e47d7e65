//! The source keeps to the table of modules in the architecture page.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// Each line of the table, from the top.
fn floors(repository: &Path) -> Vec<Vec<String>> {
    let page = fs::read_to_string(repository.join("docs/architecture.md")).unwrap();
    let table = page.split("| Modules | Job |").nth(1).expect("the table").lines().skip(2);
    let cells = table.map_while(|line| line.split('|').nth(1));
    cells.map(|cell| cell.split('`').skip(1).step_by(2).map(str::to_owned).collect()).collect()
}

#[test]
fn a_module_uses_only_those_below_it() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (floors, source) = (floors(repository), repository.join("src"));
    let floor = |room: &str| floors.iter().position(|rooms| rooms.iter().any(|it| it == room));
    let mut uses = BTreeSet::new();
    for entry in walkdir::WalkDir::new(&source).min_depth(2).into_iter().flatten() {
        let room =
            entry.path().strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        let text = fs::read_to_string(entry.path()).unwrap_or_default();
        for path in text.split("crate::").skip(1) {
            let names = match path.strip_prefix('{') {
                Some(list) => list.split(';').next().unwrap(),
                None => path.split(|c: char| !c.is_alphanumeric()).next().unwrap(),
            };
            let used = names
                .split(|c: char| !c.is_alphanumeric())
                .filter(|it| *it != room && floor(it).is_some());
            uses.extend(used.map(|used| (room.to_owned(), used.to_owned())));
        }
    }
    assert!(uses.contains(&("cli".to_owned(), "team".to_owned())));
    uses.retain(|(room, used)| floor(room).is_none() || floor(room) >= floor(used));
    assert_eq!(uses, BTreeSet::new());
}
