//! What is saved in a Gemini CLI's pane outlives the team, although it has a home of its own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use testkit::until_true;

use super::*;

/// The user's folder, and bob's.
fn folders(world: &World) -> (PathBuf, PathBuf) {
    (world.home().join(".gemini"), world.state_dir().join("members/bob/gemini/.gemini"))
}

/// As Gemini CLI saves a login: by a new file, in the place of whatever is there.
fn save(path: &Path, text: &str, at: SystemTime) {
    let draft = path.with_extension("tmp");
    fs::write(&draft, text).unwrap();
    File::open(&draft).unwrap().set_modified(at).unwrap();
    fs::rename(draft, path).unwrap();
}

#[test]
fn what_is_saved_in_the_pane_reaches_the_users_folder() {
    let world = world();
    world.agents(ok);
    world
        .shell("mv ~/.gemini/settings.json ~/dotfile && ln -s ~/dotfile ~/.gemini/settings.json")
        .ok();
    world.up(&with_bob("gemini", ""));
    world.await_state("bob", "idle");
    steps! {
        (&world):
        a_setting_goes_to_the_users_file_even_if_that_is_a_link,
        each_login_goes_to_the_users_folder_unless_that_has_a_newer_one,
        any_other_file_goes_there_if_the_user_has_none_of_its_name,
    }
}

fn each_login_goes_to_the_users_folder_unless_that_has_a_newer_one(world: &World) {
    let (own, made) = folders(world);
    let (own, made) = (own.join("oauth_creds.json"), made.join("oauth_creds.json"));
    for (login, at, kept) in [
        ("first", SystemTime::now(), "first"),
        ("second", SystemTime::now(), "second"),
        ("stale", SystemTime::UNIX_EPOCH, "second"),
    ] {
        save(&made, login, at);
        until_true("the link to be back", || made.is_symlink());
        assert_eq!([&own, &made].map(|it| fs::read_to_string(it).unwrap()), [kept; 2]);
    }
}

fn a_setting_goes_to_the_users_file_even_if_that_is_a_link(world: &World) {
    draft(world, "/vim");
    let saved = || fs::read_to_string(world.home().join("dotfile")).unwrap();
    submit(world, || saved().contains("vimMode"));
    assert_has(&saved(), &["gemini-api-key"]);
    assert!(folders(world).0.join("settings.json").is_symlink());
}

fn any_other_file_goes_there_if_the_user_has_none_of_its_name(world: &World) {
    let (own, made) = folders(world);
    world.write(made.join("notes/new"), "new");
    world.write(made.join("notes/both"), "made");
    world.write(own.join("notes/both"), "own");
    world.run("rm --force").ok();
    let kept = ["notes/new", "notes/both"].map(|it| fs::read_to_string(own.join(it)).unwrap());
    assert_eq!(kept, ["new", "own"]);
}
