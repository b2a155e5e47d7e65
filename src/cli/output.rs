//! Printing: data on standard output, as text or JSON, and remarks on standard error.

use std::io::{BufWriter, Write};

use anyhow::Result;
use serde::Serialize;

pub use crate::model::style::{ATTENTION, BAD, BOLD, BUSY, DIM, GOOD};
use crate::model::text;
use crate::os::files::hint;

pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints `value` as one line of JSON, or else what `plain` makes of it.
    pub fn print<T: Serialize + ?Sized>(
        &self,
        value: &T,
        plain: impl FnOnce(&T) -> String,
    ) -> Result<()> {
        if self.json {
            let mut out = BufWriter::new(std::io::stdout().lock());
            serde_json::to_writer(&mut out, value).map_err(std::io::Error::from)?;
            return Ok(out.write_all(b"\n").and_then(|()| out.flush())?);
        }
        let plain = plain(value);
        if !plain.is_empty() {
            writeln!(anstream::stdout().lock(), "{}", plain.trim_end_matches('\n'))?;
        }
        Ok(())
    }
}

pub fn note(remark: &str) {
    let _nobody_listens =
        writeln!(anstream::stderr(), "{BOLD}note:{BOLD:#} {}", text::printable(remark));
}

pub fn report(error: &anyhow::Error) {
    complain(&format!("{error:#}"), hint(error));
}

pub fn complain(cause: &str, hint: Option<&str>) {
    let hint = hint
        .map(|hint| format!("{BOLD}hint:{BOLD:#} {}\n", text::printable(hint)))
        .unwrap_or_default();
    let _nobody_listens =
        write!(anstream::stderr(), "{BAD}error:{BAD:#} {}\n{hint}", text::printable(cause));
}
