//! Chooses how the program is linked on Linux with glibc. Most runs last about a millisecond, and
//! the dynamic loader would take a third of that.
//!
//! A release build is static and at a fixed address, if the C compiler has the libraries for that.
//! This is done here and not by a compiler flag, which `cargo install --git` would not pick up.
//! Any other build, and any with `RUSTFLAGS`, at least does without `libgcc_s`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Each library that Rust asks the linker for, and the archive that is to stand in for it.
const ARCHIVES: [(&str, &str); 7] = [
    ("c", "c"),
    ("m", "m"),
    ("dl", "dl"),
    ("rt", "rt"),
    ("util", "util"),
    ("pthread", "pthread"),
    ("gcc_s", "gcc_eh"),
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let var = |name| env::var(name).unwrap_or_default();
    if var("CARGO_CFG_TARGET_OS") != "linux" || var("CARGO_CFG_TARGET_ENV") != "gnu" {
        return;
    }
    let is_plain = var("HOST") == var("TARGET") && var("CARGO_ENCODED_RUSTFLAGS").is_empty();
    let folder = PathBuf::from(var("OUT_DIR"));
    // The linker takes a library from the first folder that has it in either form.
    let arguments = [&format!("-L{}", folder.display()), "-static", "-no-pie"];
    let works = || gather_archives(&folder).and_then(|()| try_out(&folder, &arguments)).is_some();
    if var("PROFILE") == "release" && is_plain && works() {
        arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    } else {
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    }
}

/// `None` unless a small program links with these arguments, and runs.
fn try_out(folder: &Path, arguments: &[&str]) -> Option<()> {
    let (source, program) = (folder.join("probe.rs"), folder.join("probe"));
    fs::write(&source, "fn main() { std::thread::spawn(|| {}).join().unwrap() }").ok()?;
    let mut rustc = Command::new(env::var_os("RUSTC")?);
    rustc
        .arg(source)
        .arg("-o")
        .arg(&program)
        .args(arguments.iter().map(|it| format!("-Clink-arg={it}")));
    let succeeds = |command: &mut Command| command.output().is_ok_and(|it| it.status.success());
    (succeeds(&mut rustc) && succeeds(&mut Command::new(program))).then_some(())
}

/// `None` if one is missing.
fn gather_archives(folder: &Path) -> Option<()> {
    for (name, archive) in ARCHIVES {
        let found =
            Command::new("cc").arg(format!("-print-file-name=lib{archive}.a")).output().ok()?;
        let path = PathBuf::from(String::from_utf8(found.stdout).ok()?.trim_end());
        fs::copy(Some(path).filter(|it| it.is_absolute())?, folder.join(format!("lib{name}.a")))
            .ok()?;
    }
    Some(())
}
