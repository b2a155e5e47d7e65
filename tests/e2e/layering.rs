//! The source keeps to the layers in the architecture page, and no files import each other in a
//! circle.
//!
//! A file imports the file that defines an item, so a `pub use` in between does not count.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex_lite::Regex;

/// The path of a module or an item below `crate`, such as `["team", "mail"]`.
type ModulePath = Vec<String>;

/// What one source file says of other files, apart from its tests.
#[derive(Default)]
struct SourceFile {
    code: String,
    /// Each name that a `use` brings in, with the path as it is written there.
    names: BTreeMap<String, ModulePath>,
    /// Every path that it uses, as it is written.
    paths: Vec<ModulePath>,
}

struct Source(BTreeMap<ModulePath, SourceFile>);

impl Source {
    /// The tests share one reading, which takes seconds.
    fn read() -> &'static Self {
        static SOURCE: std::sync::OnceLock<Source> = std::sync::OnceLock::new();
        SOURCE.get_or_init(Self::parse)
    }

    fn parse() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let mut files = BTreeMap::new();
        for entry in walkdir::WalkDir::new(&root).min_depth(2).into_iter().flatten() {
            let relative = entry.path().strip_prefix(&root).unwrap().to_str().unwrap();
            let Some(name) = relative.strip_suffix(".rs") else { continue };
            let name = name.replace("os/linux", "os/system");
            if !name.contains("tests") {
                let module = name.trim_end_matches("/mod").split('/').map(str::to_owned).collect();
                files.insert(module, SourceFile::parse(&fs::read_to_string(entry.path()).unwrap()));
            }
        }
        Self(files)
    }

    /// Follows `path` from the module `from`. Returns the module that it ends in, and whether it
    /// names an item there and not the module itself.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<(ModulePath, bool)> {
        let mut module = from.to_vec();
        for (index, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            let imported = self.0.get(&module).and_then(|file| file.names.get(name));
            match (name.as_str(), imported.filter(|it| it[0] != *name)) {
                ("crate", _) => module.clear(),
                ("super", _) => drop(module.pop()),
                ("self", _) => {}
                _ if self.0.contains_key(&child) => module = child,
                (_, Some(import)) => {
                    return self.resolve(&module, &[import, &path[index + 1..]].concat());
                }
                _ => return (index > 0).then_some((module, true)),
            }
        }
        Some((module, false))
    }

    /// Each file with the other files whose items it uses.
    fn imports(&self) -> BTreeMap<ModulePath, BTreeSet<ModulePath>> {
        let imports_of = |module: &ModulePath, file: &SourceFile| {
            let resolved = file.paths.iter().filter_map(|path| self.resolve(module, path));
            resolved.filter(|(to, is_item)| *is_item && to != module).map(|it| it.0).collect()
        };
        self.0.iter().map(|(module, file)| (module.clone(), imports_of(module, file))).collect()
    }
}

impl SourceFile {
    fn parse(text: &str) -> Self {
        // A plain search is many times quicker than a pattern in a debug build.
        let has_body = |&at: &usize| text[at..].lines().nth(1).is_some_and(|it| it.ends_with('{'));
        let tests = text.match_indices("#[cfg(test)]\nmod ").map(|(at, _)| at).find(has_body);
        let before_tests = &text[..tests.unwrap_or(text.len())];
        let lines = before_tests.lines().filter(|line| !line.trim_start().starts_with("//"));
        let code = Vec::from_iter(lines).join("\n");
        let uses = Regex::new(r"(?m)^\s*(pub\S* )?use ([^;]+);").unwrap();
        let mut file = Self { code: uses.replace_all(&code, "").into_owned(), ..Self::default() };
        let modules = Regex::new(r"mod \w+;").unwrap();
        let items = modules.replace_all(&file.code, "").into_owned();
        let words = BTreeSet::from_iter(items.split(|c: char| !c.is_alphanumeric() && c != '_'));
        for found in uses.captures_iter(&code) {
            for leaf in expand_braces(&found[2]) {
                let (path, alias) = leaf.split_once(" as ").unwrap_or((&leaf, ""));
                let path = segments(path.trim_end_matches("::self"));
                let name = if alias.is_empty() { &path[path.len() - 1] } else { alias };
                file.names.insert(name.to_owned(), path.clone());
                let is_only_exported = found.get(1).is_some() && !words.contains(name);
                file.paths.extend((!is_only_exported).then_some(path));
            }
        }
        let inline = Regex::new(r"\b[a-z_]\w*(::\w+)+").unwrap();
        file.paths.extend(inline.find_iter(&file.code).map(|path| segments(path.as_str())));
        file
    }
}

fn segments(path: &str) -> ModulePath {
    path.split("::").map(|name| name.trim().to_owned()).collect()
}

/// Turns `a::{b, c::{d, e}}` into `a::b`, `a::c::d` and `a::c::e`.
fn expand_braces(tree: &str) -> Vec<String> {
    let innermost = Regex::new(r"([\w:]*)\{([^{}]*)\}").unwrap();
    let mut list = tree.to_owned();
    while let Some(found) = innermost.captures(&list) {
        let leaves = found[2].split(',').map(str::trim).filter(|leaf| !leaf.is_empty());
        let paths = Vec::from_iter(leaves.map(|leaf| format!("{}{leaf}", &found[1]))).join(",");
        list = list.replacen(&found[0], &paths, 1);
    }
    list.split(',').map(|path| path.trim().to_owned()).collect()
}

/// The line, counted from the top, of each name in the architecture page's table with this heading.
fn layers(heading: &str) -> BTreeMap<String, usize> {
    let page = include_str!("../../docs/architecture.md");
    let rows = page.split(heading).nth(1).expect("the table").lines().skip(2);
    let cells = rows.map_while(|row| row.split('|').nth(1)).enumerate();
    let names = |(line, cell): (usize, &'static str)| {
        cell.split('`').skip(1).step_by(2).map(move |name| (name.to_owned(), line))
    };
    cells.flat_map(names).collect()
}

/// The pairs in which the first part uses the second, and is not on a line above it.
fn upward<'a>(
    uses: impl Iterator<Item = (&'a String, &'a String)>,
    layers: &BTreeMap<String, usize>,
) -> BTreeSet<(&'a String, &'a String)> {
    let is_downward =
        |user, used| layers.get(user).zip(layers.get(used)).is_some_and(|(a, b)| a < b);
    uses.filter(|(user, used)| user != used && !is_downward(*user, *used)).collect()
}

#[test]
fn a_module_uses_only_those_below_it() {
    let imports = Source::read().imports();
    let uses = || imports.iter().flat_map(|(user, used)| used.iter().map(|it| (&user[0], &it[0])));
    assert!(uses().any(|(user, used)| user == "cli" && used == "team"));
    assert_eq!(upward(uses(), &layers("| Modules | Job |")), BTreeSet::new());
}

#[test]
fn a_part_of_team_uses_only_those_below_it() {
    let (source, layers) = (Source::read(), layers("| Parts of `team` | Job |"));
    let (imports, mut uses) = (source.imports(), Vec::new());
    // The files that lie loose in `team` count as one part, which the table calls `*.rs`.
    let loose = "*.rs".to_owned();
    let part_of = |module: &ModulePath| {
        let name = module.get(1).filter(|_| module[0] == "team")?;
        let is_folder = source.0.keys().any(|it| it.len() > 2 && it[..2] == module[..2]);
        Some(if is_folder { name.clone() } else { loose.clone() })
    };
    for (module, file) in &source.0 {
        let Some(user) = part_of(module) else { continue };
        // A call such as `team.tasks()` needs no import.
        let is_called = |part: &&String| {
            let call = format!(r"\bteam\s*\.{}\(\)", regex_lite::escape(part));
            Regex::new(&call).unwrap().is_match(&file.code)
        };
        let called = layers.keys().filter(is_called).cloned();
        let used = imports[module].iter().filter_map(part_of).chain(called);
        uses.extend(used.map(|used| (user.clone(), used)));
    }
    assert!(uses.iter().any(|(user, used)| *user == "worker" && *used == "tasks"));
    assert_eq!(upward(uses.iter().map(|(user, used)| (user, used)), &layers), BTreeSet::new());
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let imports = Source::read().imports();
    let reaches = |from: &ModulePath, goal: &ModulePath| {
        let (mut seen, mut next) = (BTreeSet::new(), vec![from]);
        while let Some(file) = next.pop() {
            next.extend(imports.get(file).into_iter().flatten().filter(|it| seen.insert(*it)));
        }
        seen.contains(goal)
    };
    let mut circles = String::new();
    for (file, used) in &imports {
        let back =
            Vec::from_iter(used.iter().filter(|it| reaches(it, file)).map(|it| it.join("/")));
        if !back.is_empty() {
            circles += &format!("{} imports {}\n", file.join("/"), back.join(", "));
        }
    }
    assert!(circles.is_empty(), "these imports lead back to their own file:\n{circles}");
}
