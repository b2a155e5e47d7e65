//! The real Chromium, headless, in a world. It is driven by the DevTools protocol over a pair of
//! pipes, so it opens no port, and it ends when they close.

mod tab;

use std::cell::{Cell, RefCell};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::{fs, thread};

use serde_json::{Value, json};

use crate::world::search_path;
use crate::{DEADLINE, World};
pub use tab::{Size, Tab};

/// Chrome comes first, since on Ubuntu the others are a snap, which cannot use a scratch home.
const PROGRAMS: [&str; 4] = [
    "google-chrome",
    "chromium",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

const FLAGS: [&str; 11] = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    // Or each window would load pages of Chromium's own, which takes seconds.
    "--disable-features=InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup",
    // Or macOS would ask for the real keychain.
    "--use-mock-keychain",
    // This gives each element `computedRole` and `computedName`, as a screen reader gets them.
    "--enable-blink-features=ComputedAccessibilityInfo",
];

/// Chromium reads descriptor 3 and writes to 4. The shell stays as its parent, since Chromium
/// overwrites the environment by which the world knows its processes.
const LAUNCH: &str = r#""$0" "$@" 3<&0 4>&1 </dev/null >"$TMPDIR/chromium.log" 2>&1; exit"#;

/// Dropping it fails the test if a page has logged an error, thrown an exception that it did not
/// catch, or broken its content security policy.
pub struct Browser<'a> {
    world: &'a World,
    shell: Child,
    messages: Receiver<Value>,
    last_id: Cell<u64>,
    faults: RefCell<Vec<String>>,
}

impl World {
    /// Starts a browser with a new profile. Its tabs share cookies and storage.
    #[track_caller]
    pub fn browser(&self) -> Browser<'_> {
        let profile = tempfile::tempdir_in(self.root().join("tmp")).expect("a folder").keep();
        let program = PROGRAMS.into_iter().find_map(search_path);
        let program = program.expect("Chromium is not on PATH; scripts/test installs it");
        let mut command = self.command("/bin/sh");
        command.args(["-c", LAUNCH]).arg(program).args(FLAGS);
        command.arg(format!("--user-data-dir={}", profile.display()));
        // Chromium refuses to start its sandbox as root.
        command.args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
        let mut shell =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("start Chromium");
        let output = BufReader::new(shell.stdout.take().expect("a pipe"));
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            let texts = output.split(0).map_while(Result::ok);
            texts.flat_map(|text| serde_json::from_slice(&text)).try_for_each(|it| sender.send(it))
        });
        Browser { world: self, shell, messages, last_id: Cell::new(0), faults: RefCell::default() }
    }
}

impl Browser<'_> {
    /// Calls a method of the browser, or of the tab with this session, and waits for its result.
    fn call(&self, session: Option<&str>, method: &str, params: Value) -> Result<Value, String> {
        let id = self.last_id.get() + 1;
        self.last_id.set(id);
        let mut request = json!({ "id": id, "method": method, "params": params });
        if let Some(session) = session {
            request["sessionId"] = session.into();
        }
        let mut input = self.shell.stdin.as_ref().expect("a pipe");
        input.write_all(format!("{request}\0").as_bytes()).map_err(|it| self.explain(it))?;
        loop {
            let mut message =
                self.messages.recv_timeout(DEADLINE).map_err(|it| self.explain(it))?;
            match message.get("error") {
                _ if message["id"] != id => self.faults.borrow_mut().extend(fault(&message)),
                Some(error) => return Err(format!("{method}: {error}")),
                None => return Ok(message["result"].take()),
            }
        }
    }

    fn explain(&self, error: impl std::error::Error) -> String {
        let log = fs::read_to_string(self.world.root().join("tmp/chromium.log"));
        format!("Chromium does not answer ({error}). Its log has:\n{}", log.unwrap_or_default())
    }
}

/// A failed request is no fault, since the tests bring about refusals and lost connections.
fn fault(event: &Value) -> Option<String> {
    let (params, entry) = (&event["params"], &event["params"]["entry"]);
    let is_fault = match event["method"].as_str()? {
        "Runtime.exceptionThrown" | "Inspector.targetCrashed" => true,
        "Page.javascriptDialogOpening" => true,
        "Runtime.consoleAPICalled" => params["type"] == "error",
        "Log.entryAdded" => entry["level"] == "error" && entry["source"] != "network",
        _ => false,
    };
    is_fault.then(|| format!("{:.1000}", event.to_string()))
}

impl Drop for Browser<'_> {
    fn drop(&mut self) {
        let faults = self.faults.take().join("\n");
        if thread::panicking() {
            eprintln!("\n===== faults in the browser\n{faults}");
        } else {
            assert!(faults.is_empty(), "the page had these faults:\n{faults}");
        }
    }
}
