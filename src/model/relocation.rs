//! Decides how a file that is copied into a worktree stops pointing at the user's checkout.

use std::path::{Component, Path, PathBuf};

/// Returns whether installers write absolute paths into such a file, as they do for the scripts and
/// the editable installs of a Python environment, and for pnpm's commands.
pub fn may_name_checkout(file: &Path) -> bool {
    let is_in = |name: &&str| file.parent().is_some_and(|dir| dir.ends_with(name));
    ["site-packages", "bin", ".bin"].iter().any(is_in)
        || ["pyvenv.cfg", "direct_url.json"].iter().any(|name| file.ends_with(name))
}

/// Replaces the folder `from` with `to` in each path in `text`. Returns `None` if there is none.
pub fn replace_folder(text: &str, from: &str, to: &str) -> Option<String> {
    let is_in_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let (mut replaced, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(from) {
        let end = start + from.len();
        if !text[..start].ends_with(is_in_name) && !text[end..].starts_with(is_in_name) {
            replaced.extend([&text[done..start], to]);
            done = end;
        }
    }
    (done > 0).then(|| replaced + &text[done..])
}

/// Returns where the link `file` of the checkout `top` leads, if it would lead elsewhere from a copy
/// of that checkout or back to the original. That is so if `target` is absolute, or leaves `top`.
pub fn absolute_target(top: &Path, file: &Path, target: &Path) -> Option<PathBuf> {
    let (mut path, mut has_left) = (top.join(file.parent()?), false);
    for part in target.components() {
        match part {
            Component::ParentDir => drop(path.pop()),
            part => path.push(part),
        }
        has_left |= !path.starts_with(top);
    }
    has_left.then_some(path)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    #[test]
    fn only_a_link_that_leaves_the_checkout_needs_a_new_target() {
        for (target, expected) in [
            ("../lib", None),
            ("../../other", Some("/home/other")),
            ("../../app/lib", Some("/home/app/lib")),
            ("/home/app/lib", Some("/home/app/lib")),
        ] {
            let found = absolute_target("/home/app".as_ref(), "deps/a".as_ref(), target.as_ref());
            assert_eq!(found, expected.map(PathBuf::from));
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_folder_is_replaced_but_not_a_longer_name(name in "[a-z._-]{1,4}", lead in "[ '\"=:!]") {
            let others = format!("/app{name} /{name}/app");
            prop_assert_eq!(replace_folder(&others, "/app", "/copy"), None);
            let text = |top| format!("{others}{lead}{top}/{name}{lead}{top}");
            prop_assert_eq!(replace_folder(&text("/app"), "/app", "/copy"), Some(text("/copy")));
        }
    }
}
