//! Decides when to read the screen of a member that a person is watching.

use std::time::{Duration, Instant};

use super::{MemberName, State};

const MIN_PAUSE: Duration = Duration::from_millis(250);
/// An agent keeps drawing for this long after it has become idle.
const SETTLE_TIME: Duration = Duration::from_secs(2);
/// This pause is reached by a program that reports no state and has printed nothing for a while.
const MAX_PAUSE: Duration = Duration::from_secs(30);

/// Each capture runs tmux, so the pause between two doubles while the screen stays the same, and an
/// idle member is not captured at all.
#[derive(Default)]
pub struct CaptureTimer {
    member: Option<MemberName>,
    last: Option<Instant>,
    pause: Duration,
    is_capturing: bool,
}

impl CaptureTimer {
    /// Returns the time until the next capture, or `None` if none is due before something changes.
    pub fn wait(&mut self, member: &MemberName, state: State, now: Instant) -> Option<Duration> {
        if self.is_capturing {
            return None;
        }
        if self.member.as_ref() != Some(member) {
            *self = Self { member: Some(member.clone()), ..Self::default() };
        }
        let Some(last) = self.last else { return Some(Duration::ZERO) };
        let pause = match state {
            State::Working | State::Starting => self.pause.min(2 * MIN_PAUSE),
            State::Running => self.pause,
            _ if self.pause < SETTLE_TIME => self.pause,
            _ => return None,
        };
        Some((last + pause).saturating_duration_since(now))
    }

    pub fn begin(&mut self) {
        self.is_capturing = true;
    }

    pub fn captured(&mut self, is_new: bool, now: Instant) {
        let pause = if is_new { MIN_PAUSE } else { (2 * self.pause).clamp(MIN_PAUSE, MAX_PAUSE) };
        (self.last, self.pause, self.is_capturing) = (Some(now), pause, false);
    }

    pub fn note_change(&mut self) {
        self.pause = Duration::from_millis(100);
    }
}

#[test]
fn a_pane_at_rest_is_left_alone_until_something_happens() {
    let (mut capture_timer, lead, now) =
        (CaptureTimer::default(), MemberName::user(), Instant::now());
    assert_eq!(capture_timer.wait(&lead, State::Idle, now), Some(Duration::ZERO));
    (0..10).for_each(|_| capture_timer.captured(false, now));
    let waits =
        [State::Idle, State::Working, State::Running].map(|it| capture_timer.wait(&lead, it, now));
    assert_eq!(waits, [None, Some(500), Some(30_000)].map(|it| it.map(Duration::from_millis)));
    capture_timer.note_change();
    assert!(capture_timer.wait(&lead, State::Idle, now).is_some());
}
