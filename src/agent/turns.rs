//! What an agent is doing, from the news that its adapter has of it. No I/O.
//!
//! Codex, Gemini CLI and OpenCode each tell of their turns in another way. The rules are the same.

use std::mem::take;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::profile::Profile;
use super::{Activity, Report, Setup, framing, new_prompt};
use crate::model::{
    Conversation, Ending, MessageId, Need, Prompt, State, limits, permission, text,
};

/// Signs, in an API's error, of a login that is missing or has expired.
const LOGIN_ERRORS: [&str; 4] = ["401", "unauthorized", "api key", "autherror"];

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(tag = "news")]
pub enum News {
    Entered {
        id: String,
        #[serde(default)]
        transcript: PathBuf,
    },
    Working,
    /// The model is shown this: our mail, or else a person's words.
    Prompted {
        text: String,
    },
    /// The saved conversation holds this text, with whatever mail is in it.
    Saved {
        text: String,
    },
    Said {
        text: String,
    },
    Used {
        tokens: u64,
    },
    Edited,
    /// As it is set in its pane, it has the rights of no looser mode than this.
    Within {
        mode: String,
    },
    /// A dialog is open. `key` is the agent's own id for it.
    Asked {
        key: Value,
        tool: String,
        input: Value,
        is_question: bool,
    },
    Answered {
        key: Value,
    },
    /// The API keeps giving this error, and the agent goes on trying.
    Retrying {
        error: String,
    },
    Ended,
    Interrupted,
    Failed {
        error: String,
    },
}

pub struct Turns {
    profile: &'static Profile,
    conversation: Option<Conversation>,
    reports: Vec<Report>,
    tokens: u64,
    /// The turn that is under way, as it would end now.
    turn: Option<Ending>,
    error: Option<String>,
    dialogs: Vec<(Value, Prompt)>,
    /// The mode that it was started in, and a stricter one that it has been put in.
    mode: String,
    stricter_mode: Option<String>,
}

impl Turns {
    pub fn new(profile: &'static Profile, setup: &Setup<'_>) -> Self {
        let (reports, turn, error, dialogs) = Default::default();
        let (conversation, tokens) = (setup.conversation.clone(), setup.tokens);
        let mode = setup.spec.permission_mode.as_deref().unwrap_or(permission::MANUAL).to_owned();
        Self {
            profile,
            conversation,
            reports,
            tokens,
            turn,
            error,
            dialogs,
            mode,
            stricter_mode: None,
        }
    }

    pub fn hear(&mut self, news: News) {
        match news {
            News::Entered { id, transcript } => self.enter(id, transcript),
            News::Working => drop(self.turn()),
            News::Prompted { text } => {
                let mail: Vec<_> = framing::labelled(&text).collect();
                self.reports.extend(mail.is_empty().then_some(Report::Attended));
                self.turn().forward &= !mail.is_empty();
                self.turn().mail.extend(mail);
            }
            News::Saved { text } => {
                let mail: Vec<MessageId> = framing::labelled(&text).collect();
                self.reports.extend((!mail.is_empty()).then_some(Report::Received(mail)));
            }
            News::Said { text } => {
                let answer = text::opening(&text, limits::TEXT / 2, "cut short");
                self.turn.iter_mut().for_each(|turn| turn.answer = answer.clone().into());
            }
            News::Used { tokens } => self.tokens = self.tokens.saturating_add(tokens),
            News::Edited => self.reports.push(Report::Edited),
            News::Within { mode } => {
                self.stricter_mode = Some(mode).filter(|it| permission::is_looser(&self.mode, it));
            }
            News::Asked { key, tool, input, is_question } => {
                let prompt = new_prompt(text::line(&tool, 80), input, is_question);
                self.dialogs.push((key, prompt));
            }
            News::Answered { key } => self.dialogs.retain(|(open, _)| *open != key),
            News::Retrying { error } => self.error = Some(error),
            News::Ended => {
                let ending = self.end();
                self.error.take_if(|_| ending.is_some());
                self.reports.extend(ending.map(Report::TurnEnded));
            }
            News::Interrupted => {
                self.error = None;
                let ending = self.end();
                self.reports.extend(ending.map(|_| Report::Attended));
            }
            News::Failed { error } => (_, self.error) = (self.end(), Some(error)),
        }
    }

    pub fn conversation(&self) -> Option<&Conversation> {
        self.conversation.as_ref()
    }

    pub fn is_busy(&self) -> bool {
        self.turn.is_some()
    }

    pub fn is_stalled(&self) -> bool {
        self.error.is_some() && !self.is_busy()
    }

    /// The agent's own id for the dialog that we show as the prompt `id`.
    pub fn key_of(&self, id: &str) -> Option<&Value> {
        self.dialogs.iter().find(|(_, prompt)| prompt.id == id).map(|(key, _)| key)
    }

    /// `hindrance` is what keeps it from its prompt, if anything does, and counts before all else.
    pub fn report(
        &mut self,
        route: &'static str,
        hindrance: Option<Activity>,
    ) -> (Activity, Vec<Report>) {
        let (mid_turn, stalled) = (self.is_busy(), self.is_stalled());
        let state = if mid_turn { State::Working } else { State::Idle };
        let prompts: Vec<_> = self.dialogs.iter().map(|(_, prompt)| prompt.clone()).collect();
        let activity = hindrance
            .or(prompts.first().map(Activity::asking))
            .or(self
                .error
                .as_ref()
                .map(|error| Activity::waiting(Need::Limit, self.explain(error))))
            .unwrap_or(Activity { state, ..Activity::default() });
        let (route, tokens) = (Some(route), Some(self.tokens));
        let permission_mode = self.stricter_mode.clone();
        (
            Activity { prompts, mid_turn, stalled, route, tokens, permission_mode, ..activity },
            take(&mut self.reports),
        )
    }

    fn explain(&self, error: &str) -> String {
        let is_login = LOGIN_ERRORS.iter().any(|sign| error.to_lowercase().contains(sign));
        let fix = if is_login { format!("; {}", self.profile.login) } else { String::new() };
        format!("the API answered with an error: {}{fix}", text::line(error, 160))
    }

    fn enter(&mut self, id: String, transcript: PathBuf) {
        if self
            .conversation
            .as_ref()
            .is_none_or(|it| (&it.id, &it.transcript) != (&id, &transcript))
        {
            let (agent, tokens_before) = (self.profile.agent, self.tokens);
            let conversation =
                Conversation { agent, id, transcript, tokens_before, forked_at: None };
            self.reports.push(Report::Began(conversation.clone()));
            self.conversation = Some(conversation);
            self.hear(News::Interrupted);
        }
    }

    fn turn(&mut self) -> &mut Ending {
        self.error = None;
        self.turn.get_or_insert_with(|| Ending { forward: true, ..Ending::default() })
    }

    fn end(&mut self) -> Option<Ending> {
        self.dialogs.clear();
        self.turn.take()
    }
}
