//! Decides whether a member may edit a file. The file must be in the member's own checkout, and no
//! other member may own or hold it. Paths are resolved first, so links and other spellings count as
//! the same file.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::Holds;
use crate::model::{FileHolds, MemberName, MemberSpec, Pattern, refuse, text};
use crate::os::{files, letter_case};
use crate::store::Change;

/// An edit can be seen this long before its runner has said that a turn has begun.
const TURN_LAG: SignedDuration = SignedDuration::from_secs(5);

#[derive(Debug, Serialize)]
pub struct HeldFile {
    pub file: String,
    pub holder: MemberName,
    pub waiting: Vec<MemberName>,
}

impl Holds<'_> {
    /// Holds the file until the caller's turn ends. Returns the reason for a refusal, worded for
    /// the model.
    pub fn request_edit(&self, path: &Path) -> Result<Option<String>> {
        let Some(member) = self.team.spec().find(&self.team.caller) else { return Ok(None) };
        let path = files::resolve(&self.team.workplace(member).join(path));
        if let Some(refusal) = self.wrong_checkout(member, &path) {
            return Ok(Some(refusal));
        }
        let shown = self.team.shorten(&path);
        if self.team.has_worktree(member)
            && self.team.store.peek_summary()?.board.has_submitted(&member.name)
        {
            return Ok(Some(format!(
                "Your completed task is being tested in your worktree, so {shown} was not changed. \
                Change nothing there, and end your turn."
            )));
        }
        if let Some(owner) = self.owner_of(&path)? {
            return Ok(Some(format!(
                "{shown} is in {owner}'s territory, so it was not changed. Do not change it by other means: \
                send {owner} the change that you need, or add a task for {owner}."
            )));
        }
        if self.team.spec().rules.holds
            && let Some(holder) = self.take_hold(&path.to_string_lossy())?
        {
            return Ok(Some(format!(
                "{holder} is editing {shown}, so it was not changed. Do not change it by other means. \
                Do what else you can, and end your turn: you are woken when the file is free."
            )));
        }
        self.team.worktrees().note_edit(&path).map(|()| None)
    }

    pub fn list(&self) -> Vec<HeldFile> {
        let FileHolds { holders, waiting } = self.team.store.holds();
        let live = holders.into_iter().filter(|(name, it)| self.may_be_editing(name, it.since));
        let held =
            live.flat_map(|(holder, it)| it.files.into_iter().map(move |it| (holder.clone(), it)));
        let view = |(holder, file): (MemberName, String)| HeldFile {
            waiting: waiting.get(&file).into_iter().flatten().cloned().collect(),
            file,
            holder,
        };
        held.map(view).collect()
    }

    /// Ends the holds of the member, or on the file, that `what` names. Returns how many there were.
    pub fn release(&self, what: &str) -> Result<usize> {
        let path = files::resolve(&std::path::absolute(what)?);
        let is_meant = |holder: &MemberName, file: &str| holder.is(what) || path == Path::new(file);
        let held: Vec<_> =
            self.list().into_iter().filter(|it| is_meant(&it.holder, &it.file)).collect();
        if held.is_empty() && self.team.spec().member(what).is_err() {
            refuse!("`{}` is no member, and no file that is held", text::line(what, 200); "see `paneteam holds`");
        }
        if let Some(other) =
            held.iter().find(|it| it.holder != self.team.caller && !self.team.directs())
        {
            refuse!("{} cannot end {}'s hold", self.team.caller, other.holder; "ask the lead or the user");
        }
        self.change_holds(|holds, change| self.end_holds(holds, change, is_meant))?;
        Ok(held.len())
    }

    /// Releases the caller's holds, within the change that ends its turn or records its death.
    pub(in crate::team) fn release_own(&self, change: &mut Change<'_>) -> Result<()> {
        self.edit_holds(change, |holds, change| {
            self.end_holds(holds, change, |holder, _| *holder == self.team.caller)
        })
    }

    /// Returns the other member that holds the file, if there is one.
    fn take_hold(&self, file: &str) -> Result<Option<MemberName>> {
        let ignores_case = letter_case::is_ignored_at(file.as_ref());
        self.change_holds(|holds, change| {
            let file = &holds.spelling_of(file, ignores_case);
            if let Some((other, hold)) = holds.holder(file)
                && *other != self.team.caller
                && !self.may_be_editing(other, hold.since)
            {
                let lapsed = other.clone();
                self.end_holds(holds, change, |holder, _| *holder == lapsed);
            }
            holds.take(&self.team.caller, file, Timestamp::now())
        })
    }

    fn change_holds<T>(&self, edit: impl Fn(&mut FileHolds, &mut Change<'_>) -> T) -> Result<T> {
        self.team.store.change(|change| self.edit_holds(change, &edit))
    }

    fn edit_holds<T>(
        &self,
        change: &mut Change<'_>,
        edit: impl FnOnce(&mut FileHolds, &mut Change<'_>) -> T,
    ) -> Result<T> {
        let before = self.team.store.holds();
        let mut holds = before.clone();
        let outcome = edit(&mut holds, change);
        if holds != before {
            change.set_holds(&holds)?;
        }
        Ok(outcome)
    }

    fn end_holds(
        &self,
        holds: &mut FileHolds,
        change: &mut Change<'_>,
        ends: impl Fn(&MemberName, &str) -> bool,
    ) {
        for (waiter, files) in holds.release(ends) {
            let files = text::list(files.iter().map(|file| self.team.shorten(file.as_ref())));
            let notice = format!("Now free: {files}. Read again before you edit, and carry on.");
            if self.team.spec().find(&waiter).is_some() {
                change.post(&MemberName::system(), &waiter, text::head(&notice, 20_000).to_owned());
            }
        }
    }

    fn may_be_editing(&self, holder: &MemberName, since: Timestamp) -> bool {
        let is_recent = Timestamp::now().duration_since(since).abs() < TURN_LAG;
        let status = self.team.live_status(holder).filter(|status| !status.state.is_down());
        status.is_some_and(|status| status.mid_turn || status.background || is_recent)
    }

    /// Returns a refusal if `path` is in a checkout that `member` does not work in.
    fn wrong_checkout(&self, member: &MemberSpec, path: &Path) -> Option<String> {
        let (repo, workplace) = (self.team.record().repo.as_ref()?, self.team.workplace(member));
        let ((place, within), own) = (repo.locate(path)?, repo.locate(&workplace)?.0);
        let right = own.map_or(repo.top.clone(), |own| repo.worktree(own)).join(within);
        (place != own).then(|| {
            let (path, right) = (path.display(), right.display());
            format!("{path} is not in the checkout that you work in, so it was not changed. Yours is {right}.")
        })
    }

    /// Returns the other member that owns `path`. A stopped member owns nothing.
    fn owner_of(&self, path: &Path) -> Result<Option<&MemberName>> {
        let folder = self.folder_beside(path);
        let ignores_case = letter_case::is_ignored_at(path);
        let fold = |it: &Path| if ignores_case { letter_case::lowercase(it) } else { it.into() };
        let covers = |pattern: &Pattern| {
            let pattern = if ignores_case { &pattern.to_lowercase() } else { pattern };
            let (start, fits) = pattern.split();
            fold(path).strip_prefix(fold(&files::resolve(&folder.join(start)))).is_ok_and(fits)
        };
        let mut owners = self.team.spec().members.iter().filter(|it| it.owns.iter().any(covers));
        Ok(match owners.next().map(|owner| &owner.name).filter(|name| **name != self.team.caller) {
            Some(owner) if self.team.store.summary()?.member(owner).stop.is_none() => Some(owner),
            _ => None,
        })
    }

    /// Returns the team's folder within the checkout that `path` is in.
    fn folder_beside(&self, path: &Path) -> PathBuf {
        let place = self.team.record().repo.as_ref().and_then(|repo| repo.locate(path)?.0);
        self.team.folder_in(place, &self.team.record().folder)
    }
}
