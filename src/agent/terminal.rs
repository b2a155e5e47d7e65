//! A `terminal` member: any long-running program. It reads its own mail, with `paneteam inbox`.
//!
//! With a `ready` pattern it is told to, once for whatever has come since it was last told.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::typist::Typist;
use super::{Activity, Adapter, Host, Report};
use crate::model::{MemberSpec, MessageId, State};

const LINE: &str = "You have mail. Read it with: paneteam inbox";
const BEFORE_ENTER: Duration = Duration::from_millis(150);

pub struct Program {
    typist: Option<Typist>,
    announced: MessageId,
}

impl Program {
    pub fn new(spec: &MemberSpec) -> Result<Self> {
        let ready = spec.ready.as_deref().map(MemberSpec::ready_pattern).transpose()?;
        Ok(Self {
            typist: ready.map(|it| Typist::new(it, LINE, BEFORE_ENTER)),
            announced: MessageId::default(),
        })
    }
}

impl Adapter for Program {
    fn observe(&mut self, host: &dyn Host) -> (Activity, Vec<Report>) {
        let mut activity = Activity { state: State::Running, ..Activity::default() };
        if let Some(typist) = &mut self.typist {
            let newest = host.mail_after(self.announced);
            if newest.is_none() && !typist.is_halfway() {
                typist.rest();
            } else if typist.knock(host) {
                self.announced = newest.unwrap_or(self.announced);
            }
            activity.route = Some("typing");
            activity.reason = typist.reason();
        }
        (activity, Vec::new())
    }

    fn deadline(&self) -> Option<Instant> {
        self.typist.as_ref()?.due
    }
}
