//! How much of a subscription's two windows is used, and whether that holds back new tasks.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::{percent, text};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct PlanWindow {
    /// This is a percentage.
    pub used: u8,
    pub resets: Timestamp,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanWindows {
    pub five_hour: Option<PlanWindow>,
    pub seven_day: Option<PlanWindow>,
    /// When the agent first reported these figures.
    pub reported: Timestamp,
}

impl PlanWindow {
    /// `resets` is in seconds since 1970.
    pub fn new(used: Option<f64>, resets: Option<i64>) -> Option<Self> {
        Some(Self { used: percent(used?)?, resets: Timestamp::from_second(resets?).ok()? })
    }
}

impl PlanWindows {
    /// Takes in a report. A window that it lacks keeps its last figures.
    pub fn updated(
        known: Option<Self>,
        windows: [Option<PlanWindow>; 2],
        now: Timestamp,
    ) -> Option<Self> {
        let old = known.unwrap_or_default();
        let (five_hour, seven_day) = (windows[0].or(old.five_hour), windows[1].or(old.seven_day));
        let is_same = (five_hour, seven_day) == (old.five_hour, old.seven_day);
        if is_same { known } else { Some(Self { five_hour, seven_day, reported: now }) }
    }

    /// Leaves out a window that has been reset, since its use is no longer known.
    pub fn at(self, now: Timestamp) -> Option<Self> {
        let [five_hour, seven_day] =
            [self.five_hour, self.seven_day].map(|it| it.filter(|it| it.resets > now));
        five_hour.or(seven_day).map(|_| Self { five_hour, seven_day, ..self })
    }

    /// Returns the last reset of the windows that have reached `limit`.
    pub fn hold_until(self, limit: u8) -> Option<Timestamp> {
        self.named().filter(|(_, it)| it.used >= limit).map(|(_, it)| it.resets).max()
    }

    pub fn describe(self, zone: &TimeZone) -> String {
        text::list(self.named().map(|(name, it)| {
            format!("{}% of {name} until {}", it.used, reset_time(it.resets, zone))
        }))
    }

    fn named(self) -> impl Iterator<Item = (&'static str, PlanWindow)> {
        let windows = [("5 hours", self.five_hour), ("7 days", self.seven_day)];
        windows.into_iter().filter_map(|(name, window)| Some((name, window?)))
    }
}

/// Says why a member gets no task before `until`.
pub fn describe_plan_hold(until: Timestamp, zone: &TimeZone) -> String {
    format!("`plan_limit` is reached, so it gets no new task until {}", reset_time(until, zone))
}

fn reset_time(at: Timestamp, zone: &TimeZone) -> String {
    zone.to_datetime(at).strftime("%a %R").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_at_the_limit_holds_tasks_until_its_own_reset() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let windows = [(90.0, 100), (40.0, 900)].map(|it| PlanWindow::new(Some(it.0), Some(it.1)));
        let plan = PlanWindows::updated(None, windows, at(0));
        let hold = |limit, now| plan?.at(at(now))?.hold_until(limit);
        assert_eq!([hold(91, 0), hold(90, 0), hold(90, 100)], [None, Some(at(100)), None]);
        assert_eq!([hold(40, 0), hold(40, 900)], [Some(at(900)), None]);
        assert_eq!(PlanWindows::updated(plan, [windows[0], None], at(5)), plan);
        assert_eq!(PlanWindows::updated(None, [None; 2], at(5)), None);
    }
}
