//! Chooses how the program is linked on Linux with glibc. Most runs last about a millisecond, and
//! the dynamic loader would take a third of that.
//!
//! The program is static and at a fixed address, if the C compiler has the libraries for that.
//! This is done here and not by a compiler flag, which `cargo install --git` would not pick up.
//! A build for another machine, or one with `RUSTFLAGS`, at least does without `libgcc_s`.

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
    let folder = PathBuf::from(var("OUT_DIR"));
    // The linker takes a library from the first folder that has it in either form.
    let statically = [&format!("-L{}", folder.display()), "-static", "-no-pie"];
    let is_static = var("HOST") == var("TARGET")
        && var("CARGO_ENCODED_RUSTFLAGS").is_empty()
        && gather_archives(&folder).and_then(|()| adopt(&folder, &statically)).is_some();
    if !is_static {
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    }
}

/// Links with these arguments if a small program does, and runs.
fn adopt(folder: &Path, arguments: &[&str]) -> Option<()> {
    let (source, program) = (folder.join("probe.rs"), folder.join("probe"));
    fs::write(&source, "fn main() { std::thread::spawn(|| {}).join().unwrap() }").ok()?;
    let mut rustc = Command::new(env::var_os("RUSTC")?);
    rustc.arg(source).arg("-o").arg(&program);
    // With the person's own linker, which may not take all that the usual ones do.
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default().split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(arguments.iter().map(|it| format!("-Clink-arg={it}")));
    let succeeds = |command: &mut Command| command.output().is_ok_and(|it| it.status.success());
    if !succeeds(&mut rustc) || !succeeds(&mut Command::new(program)) {
        return None;
    }
    for argument in arguments {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Some(())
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
