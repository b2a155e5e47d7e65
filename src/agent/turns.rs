//! Derives an agent's state, its receipts and the ends of its turns from its events. The rules are
//! the same for every agent, and do no I/O.

use std::mem::take;
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::Value;

use super::adapter::{Activity, Report, Setup, new_prompt};
use super::event::AgentEvent;
use super::labels::Labels;
use super::profile::Profile;
use crate::model::{
    Conversation, MessageId, Need, PermissionMode, PlanWindows, Prompt, Recovery, Route, Spending,
    State, TurnEnd, limits, text,
};

/// These words in an API's error mean that a login is missing or has expired.
const LOGIN_ERRORS: [&str; 4] = ["unauthorized", "api key", "autherror", "authentication"];

/// These words in an error mean that the conversation is too long for the model.
const OVERFLOW_ERRORS: [&str; 9] = [
    "prompt is too long",
    "prompt as too long",
    "input is too long",
    "context window",
    "context length",
    "context_length_exceeded",
    "context limit",
    "contextoverflow",
    "exceeds the maximum number of tokens",
];

/// An agent that overflows this often in a row, compacting in between, will not recover by itself.
const MAX_OVERFLOWS: u32 = 3;

pub struct TurnTracker {
    pub profile: &'static Profile,
    pub labels: Labels,
    /// The status to show if the agent is late to make contact.
    pub late_start: String,
    /// When the agent last entered a conversation with a past that is not to be counted, such as a fork.
    pub forked_at: Option<Timestamp>,
    conversation: Option<Conversation>,
    /// The mode that the agent was started in.
    first_mode: PermissionMode,
    /// The turn that is under way, as it would end now.
    turn: Option<TurnEnd>,
    /// The mail of a turn that an error has ended. The next turn answers it.
    unanswered: Vec<MessageId>,
    subagents: usize,
    error: Option<String>,
    /// How many requests have been too long since one led to a tool call or to an answer.
    overflows: u32,
    dialogs: Vec<(Value, Prompt)>,
    last_batch: LastBatch,
    /// What the events have said of the agent apart from its turn.
    facts: Activity,
    reports: Vec<Report>,
}

#[derive(PartialEq)]
enum LastBatch {
    Unanswered,
    Accepted,
    Refused(String),
}

impl TurnTracker {
    pub fn new(profile: &'static Profile, setup: &Setup<'_>) -> Self {
        Self {
            profile,
            labels: Labels::of_run(setup.run),
            late_start: profile.late_start(setup.version),
            forked_at: None,
            conversation: setup.conversation.clone(),
            first_mode: setup.spec.permission_mode.unwrap_or(PermissionMode::Manual),
            turn: None,
            unanswered: Vec::new(),
            subagents: 0,
            error: None,
            overflows: 0,
            dialogs: Vec::new(),
            last_batch: LastBatch::Accepted,
            facts: Activity { spent: setup.spent, ..Activity::default() },
            reports: Vec::new(),
        }
    }

    pub fn apply(&mut self, event: AgentEvent) {
        match event {
            AgentEvent::Entered { id, transcript } => self.enter(id, transcript),
            AgentEvent::Accepted => self.last_batch = LastBatch::Accepted,
            AgentEvent::Refused { error } => self.last_batch = LastBatch::Refused(error),
            AgentEvent::Working => drop(self.turn()),
            AgentEvent::Prompted { text } => {
                let mail = Vec::from_iter(self.labels.find(&text));
                if mail.is_empty() {
                    self.reports.push(Report::UserActed);
                    self.turn().forward = false;
                }
                let shown = &mut self.turn().mail;
                shown.retain(|id| !mail.contains(id));
                shown.extend(mail);
            }
            AgentEvent::Saved { text } => {
                let mail = Vec::from_iter(self.labels.find(&text));
                self.reports.extend((!mail.is_empty()).then_some(Report::Received(mail)));
            }
            AgentEvent::Said { text } => {
                if let Some(turn) = &mut self.turn {
                    turn.answer = text::opening(&text, limits::TEXT / 2, "cut short").into();
                }
            }
            AgentEvent::Used(spent) => self.facts.spent += spent,
            AgentEvent::UsedEarlier(spent) => {
                self.facts.spent += spent;
                if let Some(it) = &mut self.conversation {
                    let before = spent_before(it) + spent;
                    (it.tokens_before, it.usage_before) = (before.tokens, before.usage);
                    self.reports.push(Report::Began(it.clone()));
                }
            }
            AgentEvent::Context { percent } => self.facts.context = percent,
            AgentEvent::PlanWindows { windows } => {
                self.facts.plan = PlanWindows::updated(self.facts.plan, windows, Timestamp::now())
            }
            AgentEvent::UsedInAll { spent, may_lag } => {
                let before = self.conversation.as_ref().map(spent_before).unwrap_or_default();
                self.facts.spent = self.facts.spent.max(before + spent);
                self.facts.tokens_lag = may_lag;
            }
            // A resumed conversation's old calls are read between turns.
            AgentEvent::Called(call) if self.is_busy() => {
                self.overflows = 0;
                self.reports.push(Report::Called(call))
            }
            AgentEvent::Called(_) => {}
            AgentEvent::Edited => self.reports.push(Report::Edited),
            AgentEvent::Mode { mode } => self.facts.permission_mode = Some(mode),
            AgentEvent::Within { mode } => {
                self.facts.permission_mode = Some(mode).filter(|&it| it < self.first_mode)
            }
            AgentEvent::PlanMode { has_left } => self.facts.has_left_plan_mode = has_left,
            AgentEvent::Model { name } => self.facts.model = Some(name),
            AgentEvent::Asked { key, tool, input, is_question } => {
                self.dialogs.push((key, new_prompt(text::line(&tool, 80), input, is_question)))
            }
            AgentEvent::Answered { key } => self.dialogs.retain(|(open, _)| *open != key),
            AgentEvent::Subagents { running } => self.subagents = running,
            AgentEvent::Outside { is_busy, has_background_job } => {
                (self.facts.mid_turn, self.facts.background) = (is_busy, has_background_job)
            }
            AgentEvent::Retrying { error } => self.error = Some(error),
            // The model only waits, and its real answer follows the subagents' results.
            AgentEvent::Ended if self.subagents > 0 => {}
            AgentEvent::Ended => {
                if let Some(turn) = self.end() {
                    (self.error, self.overflows) = (None, 0);
                    self.reports.push(Report::TurnEnded(turn));
                }
            }
            AgentEvent::Interrupted => {
                self.error = None;
                if self.end().is_some() {
                    self.reports.push(Report::UserActed);
                }
            }
            AgentEvent::Failed { error } => {
                let turn = self.end();
                self.unanswered.extend(turn.into_iter().flat_map(|turn| turn.mail));
                self.overflows += u32::from(is_overflow(&error));
                self.error = Some(error);
            }
        }
    }

    pub fn apply_all(&mut self, events: impl IntoIterator<Item = AgentEvent>) {
        events.into_iter().for_each(|event| self.apply(event));
    }

    pub fn conversation(&self) -> Option<&Conversation> {
        self.conversation.as_ref()
    }

    pub fn is_busy(&self) -> bool {
        self.turn.is_some() || self.facts.mid_turn
    }

    /// Returns the mail that the turn under way was shown, unless a person has prompted it too.
    pub fn mail_of_turn(&self) -> Option<&[MessageId]> {
        self.turn.as_ref().filter(|turn| turn.forward).map(|turn| &turn.mail[..])
    }

    /// Notes that a batch is on its way to an agent that will accept or refuse it.
    pub fn note_batch_sent(&mut self) {
        self.last_batch = LastBatch::Unanswered;
    }

    /// Returns whether another batch may follow the last. It must not pass one that is to be sent again.
    pub fn has_taken_mail(&self) -> bool {
        self.is_busy() && self.last_batch == LastBatch::Accepted
    }

    pub fn has_refused_mail(&self) -> bool {
        matches!(self.last_batch, LastBatch::Refused(_))
    }

    pub fn is_stalled(&self) -> bool {
        self.error.is_some() && !self.is_busy()
    }

    /// Returns the error at which the last turn has broken off.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    /// Returns the agent's own id for the dialog that we show as the prompt `id`.
    pub fn key_of(&self, id: &str) -> Option<&Value> {
        self.dialogs.iter().find(|(_, prompt)| prompt.id == id).map(|(key, _)| key)
    }

    /// `blocker` is whatever keeps the agent from its prompt. It overrides the state that the
    /// events give.
    pub fn report(
        &mut self,
        route: Option<Route>,
        blocker: Option<Activity>,
    ) -> (Activity, Vec<Report>) {
        let Activity { state, reason, need, recovery, .. } =
            blocker.unwrap_or_else(|| self.state());
        let in_turn = self.turn.iter().flat_map(|turn| &turn.mail);
        let activity = Activity {
            state,
            reason,
            need,
            recovery,
            route,
            prompts: self.dialogs.iter().map(|(_, prompt)| prompt.clone()).collect(),
            mid_turn: self.is_busy(),
            open_mail: self.unanswered.iter().chain(in_turn).copied().collect(),
            stalled: self.is_stalled(),
            has_overflowed: self.overflows >= MAX_OVERFLOWS
                || (self.is_stalled() && self.error.as_deref().is_some_and(is_overflow)),
            ..self.facts.clone()
        };
        (activity, take(&mut self.reports))
    }

    fn state(&self) -> Activity {
        if let Some((_, prompt)) = self.dialogs.first() {
            return Activity::asking(prompt);
        }
        if let Some(error) = self.error.as_ref().filter(|_| !self.facts.mid_turn) {
            let is_login = is_login_error(error);
            let fix = if is_login { format!("; {}", self.profile.login) } else { String::new() };
            let reason = format!("the API answered with an error: {}{fix}", text::line(error, 160));
            let is_retried = self.is_busy() || (self.profile.waits_out)(error);
            let recovery = if is_retried { Recovery::Expected } else { Recovery::Doubtful };
            let recovery = (!is_login).then_some(recovery);
            return Activity { recovery, ..Activity::waiting(Need::Limit, reason) };
        }
        let reason = match &self.last_batch {
            LastBatch::Refused(error) => Some(self.profile.refusal("its mail", error)),
            _ if self.subagents > 0 => Some("a subagent is at work".to_owned()),
            _ if self.facts.background && !self.is_busy() => {
                Some("a background job is running".to_owned())
            }
            _ => None,
        };
        let state = if self.is_busy() { State::Working } else { State::Idle };
        Activity { state, reason, ..Activity::default() }
    }

    fn enter(&mut self, id: String, transcript: PathBuf) {
        let conversation = match self.conversation.clone().filter(|it| it.id == id) {
            Some(same) if same.transcript == transcript => return,
            Some(moved) => Conversation { transcript, ..moved },
            None => {
                self.apply(AgentEvent::Interrupted);
                self.facts.context = None;
                let Spending { tokens: tokens_before, usage: usage_before, .. } = self.facts.spent;
                let (agent, forked_at) = (self.profile.agent, self.forked_at);
                Conversation { agent, id, transcript, tokens_before, usage_before, forked_at }
            }
        };
        self.reports.push(Report::Began(conversation.clone()));
        self.conversation = Some(conversation);
    }

    fn turn(&mut self) -> &mut TurnEnd {
        self.error = None;
        let mail = take(&mut self.unanswered);
        self.turn.get_or_insert_with(|| TurnEnd { forward: true, mail, ..TurnEnd::default() })
    }

    fn end(&mut self) -> Option<TurnEnd> {
        self.dialogs.clear();
        self.subagents = 0;
        self.turn.take()
    }
}

fn spent_before(conversation: &Conversation) -> Spending {
    Spending { tokens: conversation.tokens_before, usage: conversation.usage_before, cost: None }
}

fn is_overflow(error: &str) -> bool {
    OVERFLOW_ERRORS.iter().any(|sign| error.to_lowercase().contains(sign))
}

/// The status 401 counts only as a whole word, since a count or an id may hold those digits.
fn is_login_error(error: &str) -> bool {
    error.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == "401")
        || LOGIN_ERRORS.iter().any(|sign| error.to_lowercase().contains(sign))
}

#[test]
fn a_number_that_only_holds_401_is_no_login_error() {
    assert!(is_login_error("Error: 401 {}") && is_login_error("status=401."));
    assert!(!is_login_error("429: retry in 23.401s") && !is_login_error("Used 24015 tokens"));
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::model::properties::seeded;
    use crate::model::{AgentKind, MemberName, MemberSpec};

    pub const MAIL: &str = "[paneteam m1 from lead] (run abc)";

    pub fn tracker() -> TurnTracker {
        with_setup(|setup| TurnTracker::new(&Profile::DEFAULTS, &setup))
    }

    pub fn with_setup<T>(make: impl FnOnce(Setup<'_>) -> T) -> T {
        let setup = Setup {
            team: &"t".parse().unwrap(),
            run: "abc",
            spec: &MemberSpec::new(MemberName::user(), AgentKind::Claude, PathBuf::new()),
            leads: false,
            env: &Default::default(),
            paneteam: "",
            member_dir: PathBuf::new(),
            runtime_dir: "".as_ref(),
            confinement: Default::default(),
            conversation: None,
            fork: None,
            spent: Spending::default(),
            has_cost_budget: false,
            version: None,
        };
        make(setup)
    }

    #[test]
    fn the_turn_after_an_error_answers_the_failed_turns_mail() {
        let mut turns = tracker();
        turns.apply_all([
            AgentEvent::Prompted { text: MAIL.into() },
            AgentEvent::Failed { error: "500".into() },
            AgentEvent::Working,
            AgentEvent::Ended,
        ]);
        let reports = turns.report(None, None).1;
        assert!(matches!(&reports[..], [Report::TurnEnded(turn)] if turn.mail == [MessageId(1)]));
    }

    #[test]
    fn mail_stays_open_through_an_overflow_until_a_turn_answers_it() {
        let (mut turns, error) = (tracker(), "Prompt is too long".into());
        turns.apply_all([AgentEvent::Prompted { text: MAIL.into() }, AgentEvent::Failed { error }]);
        let activity = turns.report(None, None).0;
        assert!(activity.has_overflowed);
        assert_eq!(activity.open_mail, [MessageId(1)]);
        turns.apply_all([AgentEvent::Working, AgentEvent::Ended]);
        assert!(turns.report(None, None).0.open_mail.is_empty());
    }

    #[test]
    fn an_error_may_pass_unless_it_is_about_the_login() {
        for (event, recovery) in [
            (AgentEvent::Retrying { error: "500".into() }, Some(Recovery::Expected)),
            (AgentEvent::Failed { error: "500".into() }, Some(Recovery::Doubtful)),
            (AgentEvent::Failed { error: "401".into() }, None),
        ] {
            let mut turns = tracker();
            turns.apply_all([AgentEvent::Working, event]);
            assert_eq!(turns.report(None, None).0.recovery, recovery);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_turn_ends_once_and_never_under_a_subagent(events in prop::collection::vec(select(vec![
            AgentEvent::Prompted { text: MAIL.into() },
            AgentEvent::Prompted { text: "a person".into() },
            AgentEvent::Subagents { running: 1 },
            AgentEvent::Subagents { running: 0 },
            AgentEvent::Failed { error: "500".into() },
            AgentEvent::Interrupted,
            AgentEvent::Ended,
        ]), 0..20)) {
            // The turn that is open, as whether a person has prompted it.
            let (mut turns, mut open, mut has_subagent) = (tracker(), None, false);
            for event in events {
                let mut expected = None;
                match &event {
                    AgentEvent::Prompted { text } => open = Some(open == Some(true) || text != MAIL),
                    AgentEvent::Subagents { running } => has_subagent = *running > 0,
                    AgentEvent::Ended if has_subagent => {}
                    AgentEvent::Ended => expected = open.take(),
                    _ => (open, has_subagent) = (None, false),
                }
                turns.apply(event);
                let (activity, reports) = turns.report(None, None);
                let ended = reports.iter().find_map(|it| if let Report::TurnEnded(turn) = it { Some(!turn.forward) } else { None });
                prop_assert_eq!((ended, activity.mid_turn), (expected, open.is_some()));
            }
        }
    }
}
