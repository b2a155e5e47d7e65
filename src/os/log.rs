//! The diagnostic log: a `tracing` subscriber that appends JSON lines to a file of the team's.
//!
//! The log is meant to be pasted into a bug report. So nothing may log the text of a message, a
//! task or a command, and the values of secret variables are blanked in case an error quotes one.

use std::fmt::{Debug, Write as _};
use std::fs::DirBuilder;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

use super::{Environment, files};
use crate::model::text;

/// The newer file comes first. When it is full, it replaces the older one.
const FILES: [&str; 2] = ["debug.jsonl", "debug.old.jsonl"];
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_TEXT_COLUMNS: usize = 2000;
const PROBLEMS: &str = "problems";
/// The `kind` under which [`report_problem`] records a panic.
pub const PANIC: &str = "panic";

static OUTPUT: Mutex<Option<Output>> = Mutex::new(None);
static IS_OFF: AtomicBool = AtomicBool::new(false);

struct Output {
    dir: PathBuf,
    member: String,
    secrets: Vec<String>,
    /// An error that recurs at every retry is logged once.
    last_text: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct LogLine {
    pub at: Timestamp,
    pub level: String,
    pub member: String,
    pub pid: u32,
    pub text: String,
}

/// Turns an error that must not stop the caller into a line of the log.
pub trait OrLog<T> {
    /// `action` completes the sentence "could not ...".
    fn or_log(self, action: &str) -> Option<T>;
}

impl<T, E: Into<anyhow::Error>> OrLog<T> for Result<T, E> {
    fn or_log(self, action: &str) -> Option<T> {
        self.map_err(|error| tracing::warn!("could not {action}: {:#}", error.into())).ok()
    }
}

/// Sends this process's log to the team whose state is in `dir`, under the name of `member`.
pub fn write_to(dir: &Path, member: &str) {
    if IS_OFF.load(Ordering::SeqCst) {
        return;
    }
    let (dir, member, secrets) = (dir.to_owned(), member.to_owned(), Vec::new());
    let mut output = OUTPUT.lock().unwrap_or_else(PoisonError::into_inner);
    if output.replace(Output { dir, member, secrets, last_text: String::new() }).is_none() {
        let _set_already = tracing::subscriber::set_global_default(FileSubscriber);
        let print = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            // The standard library's messages quote the text that they are about.
            let message = panic.payload_as_str().unwrap_or_default().split(['`', '"', '\'']).next();
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            report_problem(
                PANIC,
                &format!("paneteam panicked at {place}: {}", text::list(message)),
                "",
            );
            print(panic);
        }));
    }
}

/// Keeps this process out of every team's log. It is for one that serves several teams at once.
pub fn turn_off() {
    IS_OFF.store(true, Ordering::SeqCst);
}

/// Blanks the secrets in `env` too, and not only those in this process's own environment.
pub fn hide_secrets(env: &Environment) {
    with_output(|output| output.secrets = env.secrets());
}

/// Logs an error, and has `status` show it until [`clear_problem`] is called with the same `kind`.
/// `detail` is for `status` alone, and stays out of the log.
pub fn report_problem(kind: &str, text: &str, detail: &str) {
    with_output(|output| {
        let mut line = output.append(Level::ERROR, text);
        line.text += &output.without_secrets(detail);
        let line = serde_json::to_vec(&line).unwrap_or_default();
        let folder = output.dir.join(PROBLEMS);
        // The helpers that write whole files can panic in tests, and this runs in the panic hook.
        let _exists_already = DirBuilder::new().mode(0o700).create(&folder);
        let _nowhere_to_report = files::open(&folder.join(kind))
            .map(|mut file| file.set_len(0).and_then(|()| file.write_all(&line)));
    });
}

pub fn clear_problem(dir: &Path, kind: &str) {
    files::if_present(std::fs::remove_file(dir.join(PROBLEMS).join(kind)))
        .or_log("clear a problem");
}

pub fn problems(dir: &Path) -> Vec<LogLine> {
    files::entries(&dir.join(PROBLEMS)).filter_map(|path| files::peek_json(&path)).collect()
}

/// Returns the whole log of the team in `dir`, oldest line first.
pub fn read(dir: &Path) -> Vec<LogLine> {
    let files = FILES.iter().rev().filter_map(|name| std::fs::read(dir.join(name)).ok());
    let bytes = Vec::from_iter(files).concat();
    bytes.split(|&byte| byte == b'\n').filter_map(|line| files::parse_json(line).ok()).collect()
}

fn with_output(write: impl FnOnce(&mut Output)) {
    OUTPUT.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map(write);
}

impl Output {
    fn without_secrets(&self, text: &str) -> String {
        let secrets = Environment::current().secrets().into_iter().chain(self.secrets.clone());
        secrets.fold(text.to_owned(), |text, secret| text.replace(&secret, "[secret]"))
    }

    fn append(&mut self, level: Level, text: &str) -> LogLine {
        let text = self.without_secrets(text);
        let line = LogLine {
            at: Timestamp::now(),
            level: level.as_str().to_lowercase(),
            member: self.member.clone(),
            pid: std::process::id(),
            text: text::line(&text, MAX_TEXT_COLUMNS),
        };
        let json = serde_json::to_string(&line).unwrap_or_default() + "\n";
        if std::mem::replace(&mut self.last_text, text) != self.last_text {
            let [newer, older] = FILES.map(|name| self.dir.join(name));
            if newer.metadata().is_ok_and(|file| file.len() >= MAX_FILE_BYTES) {
                let _moved_by_another_process = std::fs::rename(&newer, older);
            }
            let _nowhere_to_report =
                files::open_to_append(&newer).map(|mut file| file.write_all(json.as_bytes()));
        }
        line
    }
}

/// The subscriber accepts only paneteam's events, because libraries log the data that they handle.
/// It ignores spans.
struct FileSubscriber;

impl Subscriber for FileSubscriber {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && metadata.target().starts_with("paneteam")
    }

    fn event(&self, event: &Event<'_>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            let _cannot_fail = match field.name() {
                "message" => write!(text, "{value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        with_output(|output| drop(output.append(*event.metadata().level(), &text)));
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
