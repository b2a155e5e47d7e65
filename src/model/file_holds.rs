//! Tracks which member is editing each file in its current turn, and who waits for that file.
//!
//! A file has at most one holder, and a hold ends with the holder's turn. A member that is refused
//! a file waits by ending its own turn, so two members can never wait for each other.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::MemberName;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FileHolds {
    pub holders: BTreeMap<MemberName, Holder>,
    pub waiting: BTreeMap<String, BTreeSet<MemberName>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Holder {
    /// When the member took its most recent file.
    pub since: Timestamp,
    pub files: Vec<String>,
}

/// For each member that was waiting, the files that are now free.
pub type Freed = BTreeMap<MemberName, Vec<String>>;

impl FileHolds {
    pub fn holder(&self, file: &str) -> Option<(&MemberName, &Holder)> {
        self.holders.iter().find(|(_, holder)| holder.files.iter().any(|held| held == file))
    }

    /// Returns the name under which `file` is held, or else `file` itself.
    pub fn spelling_of(&self, file: &str, ignores_case: bool) -> String {
        let mut held = self.holders.values().flat_map(|holder| &holder.files);
        let same = held.find(|it| ignores_case && it.to_lowercase() == file.to_lowercase());
        same.map_or(file, String::as_str).to_owned()
    }

    /// Gives `member` the file. If another member holds it, this records that `member` waits, and
    /// returns the holder.
    pub fn take(&mut self, member: &MemberName, file: &str, now: Timestamp) -> Option<MemberName> {
        let Some(holder) = self.holder(file).map(|(name, _)| name.clone()) else {
            let holder = self.holders.entry(member.clone()).or_default();
            holder.files.push(file.to_owned());
            holder.since = now;
            return None;
        };
        (holder != *member).then(|| {
            self.waiting.entry(file.to_owned()).or_default().insert(member.clone());
            holder
        })
    }

    /// Ends each hold for which `ends` is true.
    pub fn release(&mut self, ends: impl Fn(&MemberName, &str) -> bool) -> Freed {
        let mut freed = Freed::new();
        self.holders.retain(|name, holder| {
            for file in holder.files.extract_if(.., |file| ends(name, file)) {
                for waiter in self.waiting.remove(&file).unwrap_or_default() {
                    freed.entry(waiter).or_default().push(file.clone());
                }
            }
            !holder.files.is_empty()
        });
        freed
    }

    pub fn is_waiting(&self, member: &MemberName) -> bool {
        self.waiting.values().any(|waiters| waiters.contains(member))
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    #[test]
    fn another_spelling_is_the_same_file_only_where_case_is_ignored() {
        let mut holds = FileHolds::default();
        holds.take(&"a".parse().unwrap(), "/New.ts", Timestamp::UNIX_EPOCH);
        assert_eq!(holds.spelling_of("/new.ts", true), "/New.ts");
        assert_eq!(holds.spelling_of("/new.ts", false), "/new.ts");
    }

    proptest! {
        #![proptest_config(seeded())]

        /// Each step is a member's edit of a file. A step with no file ends that member's turn.
        #[test]
        fn a_file_has_one_holder_and_whoever_is_refused_is_woken_once(
            steps in vec(("[abc]", proptest::option::weighted(0.7, "[xyz]")), 0..40),
        ) {
            let (mut holds, mut owed) = (FileHolds::default(), BTreeSet::new());
            let mut edited = BTreeMap::new();
            for (member, file) in steps.into_iter().chain(["a", "b", "c"].map(|it| (it.into(), None))) {
                let member: MemberName = member.parse().unwrap();
                if let Some(file) = file {
                    let first = edited.entry(file.clone()).or_insert(member.clone());
                    let refusal = holds.take(&member, &file, Timestamp::UNIX_EPOCH);
                    prop_assert_eq!(refusal.as_ref(), Some(&*first).filter(|it| **it != member));
                    owed.extend(refusal.map(|_| (member, file)));
                    continue;
                }
                edited.retain(|_, first| *first != member);
                for (waiter, files) in holds.release(|holder, _| *holder == member) {
                    prop_assert!(files.into_iter().all(|file| owed.remove(&(waiter.clone(), file))));
                }
            }
            prop_assert!(owed.is_empty() && holds == FileHolds::default());
        }
    }
}
