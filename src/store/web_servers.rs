//! The addresses at which `paneteam web` is running, so that an alert can link to the page.
//!
//! Each server keeps a file locked, named after its port. The file holds no token.

use std::fs::File;
use std::time::Duration;

use anyhow::Result;

use super::Registry;
use crate::os::{files, lock};

const FOLDER: &str = ".web";

impl Registry {
    /// The address counts for as long as the returned file is open.
    pub fn add_web_address(&self, port: u16, address: &str) -> Result<File> {
        let dir = self.root.join(FOLDER);
        files::create_dir(&dir)?;
        for unused in files::entries(&dir).filter(|path| !lock::is_held(path)) {
            files::remove_file(&unused)?;
        }
        let path = dir.join(port.to_string());
        let file = lock::acquire(&path, "the page's address", Duration::from_secs(5))?;
        files::write_start(&path, address.as_bytes()).map(|()| file)
    }

    /// Prefers an address that works from other machines.
    pub fn web_address(&self) -> Option<String> {
        let running = files::entries(&self.root.join(FOLDER)).filter(|path| lock::is_held(path));
        let addresses = running.filter_map(|path| std::fs::read_to_string(path).ok());
        addresses.filter(|it| !it.is_empty()).max_by_key(|it| it.starts_with("https:"))
    }
}
