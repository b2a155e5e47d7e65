//! What `rm` does with a run's snapshots.

use anyhow::Result;

use super::Snapshots;
use super::checkout::SharedCheckout;
use crate::model::snapshots::Ledger;

impl Snapshots<'_> {
    /// Drops this run's snapshots that hold nothing but what the checkout has now. Any other may
    /// be the only copy of something.
    pub(in crate::team) fn drop_redundant(&self) -> Result<()> {
        let Some(checkout) = self.teams_checkout()? else { return Ok(()) };
        let mut own = checkout.list()?;
        own.retain(|it| it.details.run.as_ref() == Some(&self.team.record().run));
        if own.is_empty() {
            return Ok(());
        }
        let tree = checkout.capture(&checkout.look()?, &Ledger::default())?.tree;
        let now = checkout.git.commit_tree(&tree, &[], "The checkout as it is")?;
        let pairs = own.iter().flat_map(|it| [(&*it.parent, &*it.commit), (&*now, &*it.commit)]);
        let changes = checkout.git.file_changes(&Vec::from_iter(pairs))?;
        let redundant = own.iter().zip(changes.as_chunks().0).filter(|(_, [saved, differing])| {
            !saved.keys().any(|file| differing.contains_key(file))
        });
        checkout.delete(redundant.map(|(snapshot, _)| snapshot))
    }

    /// Returns how many snapshots the checkout of the team's folder has.
    pub fn count(&self) -> Result<usize> {
        self.teams_checkout()?.map_or(Ok(0), |checkout| Ok(checkout.list()?.len()))
    }

    fn teams_checkout(&self) -> Result<Option<SharedCheckout>> {
        SharedCheckout::around(&self.team.record().folder, self.team.own_environment())
    }
}
