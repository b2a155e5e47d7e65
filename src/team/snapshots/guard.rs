//! What a runner does around its member's commands and edits, so that the user's work is saved
//! before the member can destroy it, and the user is told if it does.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;

use super::Snapshots;
use super::checkout::{SharedCheckout, top_of};
use super::ledger_file::LedgerFile;
use crate::model::snapshots::{Details, Ledger};
use crate::model::{MemberName, MemberSpec, TeamSpec};
use crate::os::{Environment, OrLog, files, log};

/// The kind of problem that a failed snapshot is.
const PROBLEM: &str = "snapshots";

impl Snapshots<'_> {
    /// Returns a note for the user if an AI member shares a folder that can have no snapshots.
    pub(in crate::team) fn note_unprotected(spec: &TeamSpec, env: &Environment) -> Option<String> {
        let shares = |it: &&MemberSpec| it.agent.is_ai() && it.worktree != Some(true);
        let mut folders = spec.members.iter().filter(shares).map(|it| &it.folder);
        let folder = folders.find(|it| spec.rules.snapshots && top_of(it, env).is_none())?;
        Some(format!(
            "{} is in no git repository of its own, so no snapshots protect its files",
            folder.display()
        ))
    }

    /// Takes the snapshot that precedes the caller's program.
    pub fn at_start(&self) {
        let caller = &self.team.caller;
        let take = |checkout: &SharedCheckout, ledger: &mut Ledger| {
            ledger.end_turns(|member| member == caller);
            // The user may have deleted the last snapshot since the team last ran.
            if let Some(last) = &ledger.snapshot
                && !checkout.is_kept(last)?
            {
                ledger.snapshot = None;
            }
            self.look(checkout, ledger, "at the start".to_owned())
        };
        if self.worktree().is_none() {
            self.with_ledger(take).or_log("take the first snapshot");
        }
    }

    /// Prepares for a shell command of the caller's. Returns why it must not run, worded for the model.
    pub fn before_command(&self, command: &str) -> Option<String> {
        let checked = self.stash_refusal(command).and_then(|refusal| match refusal {
            None if self.may_reach_checkout(command) => self.begin_command().map(|()| None),
            refusal => Ok(refusal),
        });
        checked.unwrap_or_else(|error| {
            Some(format!(
                "The command was not run, since paneteam could not protect the user's files from it: {error:#}. \
                Try once more, and then tell the user, who can mend that or set snapshots = false."
            ))
        })
    }

    /// Prepares for commands that we are not shown, and so cannot refuse, until the caller's turn ends.
    pub fn before_unseen_commands(&self) {
        if self.worktree().is_none() {
            self.begin_command().or_log("take a snapshot");
        }
    }

    pub fn after_command(&self) {
        let (caller, ended) = (&self.team.caller, Timestamp::now());
        let end = |checkout: &SharedCheckout, ledger: &mut Ledger| {
            let has_changed = checkout.users_changed_files(ledger).next().is_some();
            let looked = match has_changed {
                true => self.look(checkout, ledger, format!("after a command of {caller}")),
                false => Ok(()),
            };
            ledger.end_command(caller, ended);
            looked
        };
        self.with_ledger_if(|it| it.is_in_turn(caller), end)
            .or_log("check what a command has changed");
    }

    /// Takes a snapshot only if this very file has changed since the last one. Not every agent says
    /// when an edit has ended, so the caller's own last edit cannot be told from the user's.
    pub fn before_edit(&self, file: &Path) -> Result<()> {
        if self.worktree().is_some() {
            return Ok(());
        }
        let (caller, file) = (&self.team.caller, files::resolve(file));
        self.with_ledger(|checkout, ledger| {
            let Ok(name) = file.strip_prefix(checkout.top()) else { return Ok(()) };
            let name = name.to_string_lossy().into_owned();
            if checkout.stamp(&file).is_some_and(|it| ledger.may_hold_unseen_work(it)) {
                self.look(checkout, ledger, format!("before an edit of {caller}"))?;
            }
            ledger.note_edit(caller, name);
            Ok(())
        })
    }

    /// Settles whose work the caller's turn has left, so that later changes count as the user's.
    pub(in crate::team) fn after_turn(&self) {
        let caller = &self.team.caller;
        let end = |checkout: &SharedCheckout, ledger: &mut Ledger| {
            let looked = self.look(checkout, ledger, format!("after a turn of {caller}"));
            ledger.end_turns(|member| member == caller);
            looked
        };
        self.with_ledger_if(|it| it.is_in_turn(caller), end)
            .or_log("check what a turn has changed");
    }

    fn begin_command(&self) -> Result<()> {
        let caller = &self.team.caller;
        self.with_ledger(|checkout, ledger| {
            self.look(checkout, ledger, format!("before a command of {caller}"))?;
            ledger.begin_command(caller);
            Ok(())
        })
    }

    /// Tells the user of any work that has been wiped, and saves whatever is new.
    fn look(&self, checkout: &SharedCheckout, ledger: &mut Ledger, occasion: String) -> Result<()> {
        let (store, look) = (&self.team.store, checkout.look()?);
        ledger.end_turns(|member| *member != self.team.caller && !store.is_alive(member));
        if let Some(notice) = checkout.notice_wiped(&look, ledger)? {
            let (from, to) = (MemberName::system(), MemberName::user());
            store.change(|change| Ok(change.post(&from, &to, notice.clone())))?;
        }
        let run = Some(self.team.record().run.clone());
        checkout.save_if_new(look, ledger, Details { occasion, run, ..Details::default() })
    }

    fn with_ledger(
        &self,
        work: impl FnOnce(&SharedCheckout, &mut Ledger) -> Result<()>,
    ) -> Result<()> {
        self.with_ledger_if(|_| true, work)
    }

    /// Runs `work` under the ledger's lock, if the caller's folder has snapshots and the ledger
    /// passes `is_needed`, which waits for no lock. `status` shows a failure until the next success.
    fn with_ledger_if(
        &self,
        is_needed: impl FnOnce(&Ledger) -> bool,
        work: impl FnOnce(&SharedCheckout, &mut Ledger) -> Result<()>,
    ) -> Result<()> {
        let Some(folder) = self.folder() else { return Ok(()) };
        let env = self.team.own_environment();
        let Some(top) = top_of(folder, &env) else { return Ok(()) };
        let mut file = LedgerFile::read(self.team.store.state_dir(), &top);
        if !is_needed(&file.ledger) {
            return Ok(());
        }
        let outcome = SharedCheckout::at(&top, env)
            .and_then(|checkout| file.update(|ledger| work(&checkout, ledger)));
        let Err(error) = outcome else {
            log::clear_problem(self.team.store.state_dir(), PROBLEM);
            return Ok(());
        };
        log::report_problem(PROBLEM, "a snapshot has failed", &format!(": {error:#}"));
        // Where git has never worked, refusing every command would only make the team useless.
        let has_worked = file.ledger.looked != Timestamp::UNIX_EPOCH;
        if has_worked { Err(error) } else { Ok(()) }
    }

    /// Returns the caller's folder in the user's checkout, unless snapshots are turned off.
    fn folder(&self) -> Option<&Path> {
        let member = self.team.spec().find(&self.team.caller)?;
        self.team.spec().rules.snapshots.then_some(&member.folder)
    }

    /// A member in a worktree reaches the user's checkout by naming it.
    fn may_reach_checkout(&self, command: &str) -> bool {
        let top = self.team.record().repo.as_ref().filter(|_| self.worktree().is_some());
        top.is_none_or(|repo| command.contains(&*repo.top.to_string_lossy()))
    }
}
