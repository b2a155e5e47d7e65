//! A `terminal` member: any long-running program. It reads its own mail, with `paneteam inbox`.

use super::{Activity, Adapter, Report};
use crate::model::State;

pub struct Silent;

impl Adapter for Silent {
    fn observe(&mut self) -> (Activity, Vec<Report>) {
        (Activity { state: State::Running, ..Activity::default() }, Vec::new())
    }
}
