//! The team file's JSON Schema, judged by a validator that is not ours.

use std::fs;

use serde_json::Value;

use super::{blocks, repository};
use crate::support::*;

const KEPT: &str = "docs/paneteam.schema.json";

fn validator() -> impl Fn(&str) -> Result<(), String> {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("team.json", world().run("schema").json()).unwrap();
    let schema = compiler.compile("team.json", &mut schemas).unwrap();
    move |file| {
        let file: Value = toml::from_str(file).unwrap();
        schemas.validate(&file, schema).map_err(|error| format!("{error:#}"))
    }
}

#[test]
fn the_copy_in_the_repository_is_current() {
    let is_current =
        world().run("schema").stdout == fs::read_to_string(repository().join(KEPT)).unwrap();
    assert!(is_current, "run: cargo run -- schema >{KEPT}");
}

#[test]
fn every_template_and_every_example_in_the_manual_is_valid() {
    let files =
        |folder| fs::read_dir(repository().join(folder)).unwrap().map(|it| it.unwrap().path());
    let templates = files("layouts/teams").map(|path| fs::read_to_string(path).unwrap());
    let pages = files("docs").filter(|path| path.extension().is_some_and(|it| it == "md"));
    let examples = pages.chain([repository().join("README.md")]).flat_map(blocks);
    let is_layout = |text: &str| text.starts_with("columns") || text.starts_with("rows");
    let examples = examples.filter(|(language, text)| language == "toml" && !is_layout(text));
    let all: Vec<_> = templates.chain(examples.map(|(_, text)| text)).collect();
    assert!(all.len() >= 9, "{} files", all.len());
    let validate = validator();
    for file in all {
        assert_eq!(validate(&file), Ok(()), "{file}");
    }
}

#[test]
fn it_agrees_with_up_on_keys_types_and_fixed_words() {
    let (world, validate) = (world(), validator());
    world.claude(|_| testkit::Reply::text(""));
    let cases = [
        ("", true),
        ("[defaults]\nagent = 'Claude'\npermission_mode = 'ACCEPTEDITS'", true),
        ("[defaults]\npermission_mode = 'default'\n[gates]\ntimeout = 9", true),
        ("member = [{ name = 'a', env = { A = 'b' } }]", true),
        ("gaol = 'x'", false),
        ("max_spawned = -1", false),
        ("[defaults]\nagent = 'claud'", false),
        ("[defaults]\npermission_mode = 'auto-x'", false),
        ("[[member]]\nname = 'a'\ncommand = 'npm test'", false),
        ("[[member]]\nname = 'a'\nenv = { A = 1 }", false),
        ("[member]\nname = 'a'", false),
        ("[[task]]\nkey = 'a'", false),
        ("[keys]\nnxt = 'F5'", false),
        ("[notify]\nbell = 'no'", false),
    ];
    for (file, is_valid) in cases {
        world.write("paneteam.toml", file);
        let verdicts = [validate(file).is_ok(), world.run("up --dry-run").code == 0];
        assert_eq!(verdicts, [is_valid; 2], "{file}");
    }
}
