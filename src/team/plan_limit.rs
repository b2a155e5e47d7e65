//! Finds a member's subscription windows, and whether `plan_limit` keeps new tasks from it.

use jiff::Timestamp;

use super::handle::Team;
use crate::agent;
use crate::model::{MemberName, PlanWindows};

impl Team {
    /// Returns the newest figures of any member on the same account, since an agent learns them
    /// only from its own requests.
    pub(super) fn plan_windows(&self, member: &MemberName) -> Option<PlanWindows> {
        let own = self.spec().find(member)?;
        let sharing = self.spec().members.iter().filter(|it| agent::share_account(own, it));
        let reports = sharing.filter_map(|it| self.store.last_status(&it.name)?.plan);
        reports.max_by_key(|it| it.reported)?.at(Timestamp::now())
    }

    /// Returns the time until which the member gets no new task.
    pub fn plan_hold(&self, member: &MemberName) -> Option<Timestamp> {
        let limit = self.spec().rules.plan_limit?;
        self.plan_windows(member)?.hold_until(limit)
    }
}
