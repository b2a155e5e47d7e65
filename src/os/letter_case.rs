//! Compares paths on disks that ignore letter case, as a Mac's does by default.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Returns whether the disk that holds `path` ignores case. The path need not exist yet.
pub fn is_ignored_at(path: &Path) -> bool {
    let swap = |it: char| match it.is_ascii_lowercase() {
        true => it.to_ascii_uppercase(),
        false => it.to_ascii_lowercase(),
    };
    let verdict = |place: &Path| {
        let name: String = place.file_name()?.to_str()?.chars().map(swap).collect();
        let other = place.with_file_name(name);
        (other != place && place.exists()).then(|| is_same_entry(place, &other))
    };
    path.ancestors().find_map(verdict).unwrap_or(false)
}

/// Returns whether both paths name one existing file, and differ at most in case.
pub fn is_same_entry(one: &Path, other: &Path) -> bool {
    let id = |path: &Path| path.symlink_metadata().ok().map(|it| (it.dev(), it.ino()));
    lowercase(one) == lowercase(other) && id(one).is_some_and(|it| Some(it) == id(other))
}

pub fn lowercase(path: &Path) -> PathBuf {
    path.to_str().map_or_else(|| path.to_owned(), |text| text.to_lowercase().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A hard link stands in for a second spelling, which a disk that ignores case has already.
    #[test]
    fn two_spellings_of_one_file_show_that_case_is_ignored() {
        let dir = tempfile::tempdir().unwrap();
        let [file, swapped, other] = ["Ab", "aB", "c"].map(|name| dir.path().join(name));
        std::fs::write(&file, "").unwrap();
        std::fs::hard_link(&file, &other).unwrap();
        assert!(!is_same_entry(&file, &other));
        if !swapped.exists() {
            std::fs::write(&swapped, "").unwrap();
            assert!(!is_same_entry(&file, &swapped) && !is_ignored_at(&file));
            std::fs::remove_file(&swapped).unwrap();
            std::fs::hard_link(&file, &swapped).unwrap();
        }
        assert!(is_same_entry(&file, &swapped) && is_ignored_at(&file.join("1/new")));
    }
}
