//! What a team remembers of a checkout from one look to the next, and whose work each change is.
//!
//! No file says who changed it. A change is a member's if its edit tool has had the file in this
//! turn, or if one of its commands may have been running at the time. Any other is the user's.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::wipe::Cause;
use crate::model::MemberName;

/// The clock that dates files advances in steps of at most this, unless it counts whole seconds.
const FILE_CLOCK_STEP: SignedDuration = SignedDuration::from_millis(20);
const COARSE_FILE_CLOCK_STEP: SignedDuration = SignedDuration::from_secs(2);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// When the last look began.
    pub looked: Timestamp,
    /// The commit that the checkout was at, which is empty if there was none.
    pub head: String,
    /// The uncommitted files at that time.
    pub files: BTreeMap<String, SeenFile>,
    /// The commit of the snapshot that holds them.
    pub snapshot: Option<String>,
    /// How many bytes this run has saved.
    pub written: u64,
    /// The members that have run a command or edited a file in their current turns.
    members: BTreeMap<MemberName, Turn>,
    last_command_ended: Timestamp,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Turn {
    running_commands: u32,
    edited: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SeenFile {
    /// It is `None` for a file that has been deleted.
    pub stamp: Option<FileStamp>,
    pub is_saved: bool,
    pub holds_users_work: bool,
}

/// Tells one version of a file from another without reading it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct FileStamp {
    pub bytes: u64,
    pub inode: u64,
    /// When the content was written, in nanoseconds.
    pub modified: i64,
    /// When anything about the file last changed, in nanoseconds. No program can set this.
    pub changed: i64,
}

impl FileStamp {
    /// Returns whether this is the same content as `other`, perhaps under another name.
    pub fn is_same_file(&self, other: &Self) -> bool {
        (self.inode, self.bytes, self.modified) == (other.inode, other.bytes, other.modified)
    }

    /// Returns whether the file has been unchanged since before `time`, beyond doubt.
    fn predates(&self, time: Timestamp) -> bool {
        let is_coarse = self.changed % 1_000_000_000 == 0;
        let step = if is_coarse { COARSE_FILE_CLOCK_STEP } else { FILE_CLOCK_STEP };
        i128::from(self.changed) + step.as_nanos() < time.as_nanosecond()
    }
}

impl Ledger {
    pub fn begin_command(&mut self, member: &MemberName) {
        self.members.entry(member.clone()).or_default().running_commands += 1;
    }

    pub fn end_command(&mut self, member: &MemberName, now: Timestamp) {
        if let Some(turn) = self.members.get_mut(member).filter(|it| it.running_commands > 0) {
            turn.running_commands -= 1;
            self.last_command_ended = now;
        }
    }

    pub fn note_edit(&mut self, member: &MemberName, path: String) {
        self.members.entry(member.clone()).or_default().edited.insert(path);
    }

    /// Forgets the turns of the members for which `has_ended` is true.
    pub fn end_turns(&mut self, has_ended: impl Fn(&MemberName) -> bool) {
        self.members.retain(|member, _| !has_ended(member));
    }

    pub fn is_in_turn(&self, member: &MemberName) -> bool {
        self.members.contains_key(member)
    }

    /// Returns whether a look now would find the file as the last one did.
    pub fn knows(&self, path: &str, stamp: Option<FileStamp>) -> bool {
        self.files.get(path).is_some_and(|seen| seen.stamp == stamp)
            && stamp.is_none_or(|stamp| stamp.predates(self.looked))
    }

    /// Returns whether the user may have changed the file since the last look. That includes a
    /// change after a member's edit or during its command, which anyone may have made.
    pub fn may_hold_unseen_work(&self, stamp: FileStamp) -> bool {
        !stamp.predates(self.looked)
    }

    /// Returns the members that may have changed the file since the last look, and by what means.
    pub fn suspects(&self, path: &str) -> Option<(Vec<MemberName>, Cause)> {
        let those = |test: &dyn Fn(&Turn) -> bool, cause| {
            let members = self.members.iter().filter(|(_, turn)| test(turn));
            let names = Vec::from_iter(members.map(|(name, _)| name.clone()));
            (!names.is_empty()).then_some((names, cause))
        };
        those(&|turn| turn.running_commands > 0, Cause::Command)
            .or_else(|| those(&|turn| turn.edited.contains(path), Cause::Edit))
    }

    /// Returns whether the user has made this version of an uncommitted file since the last look.
    pub fn is_users_edit(&self, path: &str, stamp: FileStamp) -> bool {
        self.files.get(path).is_none_or(|seen| seen.stamp != Some(stamp))
            && !self.is_members_change(path, stamp)
    }

    /// Returns whether this version of an uncommitted file holds work of the user's. A file still
    /// does after a member has added to it.
    pub fn holds_users_work(&self, path: &str, stamp: FileStamp) -> bool {
        self.files.get(path).is_some_and(|seen| seen.holds_users_work)
            || self.is_users_edit(path, stamp)
    }

    fn is_members_change(&self, path: &str, stamp: FileStamp) -> bool {
        // Each command begins with a look, so whatever has changed since then did so after its start.
        i128::from(stamp.changed) <= self.last_command_ended.as_nanosecond()
            || self.members.values().any(|it| it.running_commands > 0 || it.edited.contains(path))
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    fn time(second: i64) -> Timestamp {
        Timestamp::new(second, 1).unwrap()
    }

    fn changed_at(second: i64) -> FileStamp {
        let changed = time(second).as_nanosecond() as i64;
        FileStamp { bytes: 1, inode: 1, modified: changed, changed }
    }

    fn with_file(stamp: FileStamp, holds_users_work: bool, looked: Timestamp) -> Ledger {
        let seen = SeenFile { stamp: Some(stamp), is_saved: true, holds_users_work };
        Ledger { looked, files: [("a".into(), seen)].into(), ..Ledger::default() }
    }

    #[test]
    fn a_file_that_changed_just_before_a_look_is_read_again() {
        let stamp = changed_at(10);
        assert!(!with_file(stamp, true, time(10)).knows("a", Some(stamp)));
        assert!(with_file(stamp, true, time(11)).knows("a", Some(stamp)));
        let coarse = FileStamp { changed: 10_000_000_000, ..stamp };
        assert!(!with_file(coarse, true, time(11)).knows("a", Some(coarse)));
    }

    #[test]
    fn a_members_edit_neither_claims_the_users_file_nor_becomes_the_users() {
        let member: MemberName = "api".parse().unwrap();
        for was_users in [false, true] {
            let mut ledger = with_file(changed_at(1), was_users, time(2));
            assert!(ledger.may_hold_unseen_work(changed_at(3)));
            ledger.note_edit(&member, "a".into());
            assert_eq!(ledger.holds_users_work("a", changed_at(3)), was_users);
            assert_eq!(ledger.suspects("a"), Some((vec![member.clone()], Cause::Edit)));
            assert_eq!(ledger.suspects("b"), None);
        }
    }

    #[test]
    fn a_file_that_changed_during_a_command_or_after_an_edit_is_saved_before_it_is_edited() {
        let member: MemberName = "api".parse().unwrap();
        let mut ledger = Ledger { looked: time(2), ..Ledger::default() };
        ledger.begin_command(&member);
        assert!(ledger.may_hold_unseen_work(changed_at(3)));
        ledger.end_command(&member, time(4));
        assert!(ledger.may_hold_unseen_work(changed_at(3)));
        ledger.note_edit(&member, "a".into());
        assert!(ledger.may_hold_unseen_work(changed_at(5)));
        assert!(!ledger.may_hold_unseen_work(changed_at(1)));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_change_is_the_users_only_while_no_command_runs(steps in vec((0..3usize, any::<bool>()), 0..20)) {
            let (mut ledger, mut running) = (Ledger::default(), [0u32; 3]);
            for (second, (member, begins)) in (1..).step_by(2).zip(steps) {
                let name = format!("m{member}").parse().unwrap();
                let was_running = running[member] > 0;
                if begins {
                    ledger.begin_command(&name);
                } else {
                    ledger.end_command(&name, time(second));
                }
                running[member] = running[member].saturating_add_signed(if begins { 1 } else { -1 });
                let is_quiet = running == [0; 3];
                prop_assert_eq!(ledger.is_users_edit("a", changed_at(second + 1)), is_quiet);
                prop_assert_eq!(ledger.suspects("a").is_none(), is_quiet);
                prop_assert!(!(was_running && ledger.is_users_edit("a", changed_at(second - 1))));
            }
        }
    }
}
