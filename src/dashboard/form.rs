//! A form lets a person choose a member, type a text, or both. It does no I/O.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::actions::Action;
use crate::model::{MemberName, PromptAnswer, TaskId};
use crate::team::TeamView;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FormKind {
    Message,
    NewTask,
    Assign(TaskId),
    Reject(TaskId),
    Deny,
    Search,
}

pub struct Form {
    pub kind: FormKind,
    /// These are the members, after a general choice such as "all" if the form has one.
    choices: Vec<String>,
    chosen: usize,
    pub text: String,
    /// This is the prompt that the form denies, with its member.
    prompt: Option<(MemberName, String)>,
}

impl Form {
    /// The form starts with `member` chosen, or else with its first choice.
    pub fn new(kind: FormKind, member: Option<&str>, team_view: &TeamView) -> Self {
        let general = match kind {
            FormKind::Message => Some("all"),
            FormKind::NewTask => Some("whoever is free"),
            FormKind::Assign(_) | FormKind::Reject(_) | FormKind::Deny | FormKind::Search => None,
        };
        let members = team_view.overview.members.iter().map(|it| it.name.as_str());
        let choices: Vec<_> = general.into_iter().chain(members).map(str::to_owned).collect();
        let chosen = choices.iter().position(|it| Some(it.as_str()) == member).unwrap_or(0);
        Self { kind, choices, chosen, text: String::new(), prompt: None }
    }

    pub fn denying(member: MemberName, prompt: String, team_view: &TeamView) -> Self {
        Self { prompt: Some((member, prompt)), ..Self::new(FormKind::Deny, None, team_view) }
    }

    pub fn choice(&self) -> &str {
        &self.choices[self.chosen]
    }

    pub fn takes_text(&self) -> bool {
        !matches!(self.kind, FormKind::Assign(_))
    }

    pub fn insert(&mut self, text: &str) {
        if self.takes_text() {
            // Terminals paste a line's end as a carriage return.
            self.text += &text.replace("\r\n", "\n").replace('\r', "\n");
        }
    }

    /// Returns the action once the form is sent.
    pub fn press(&mut self, key: KeyEvent) -> Option<Action> {
        let count = self.choices.len();
        match (key.code, key.modifiers.difference(KeyModifiers::SHIFT)) {
            (KeyCode::Enter, _) => return self.action(),
            (KeyCode::Tab | KeyCode::Down | KeyCode::Right, _) => {
                self.chosen = (self.chosen + 1) % count;
            }
            (KeyCode::BackTab | KeyCode::Up | KeyCode::Left, _) => {
                self.chosen = (self.chosen + count - 1) % count;
            }
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), KeyModifiers::CONTROL) => {
                self.text.pop();
            }
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => self.text.clear(),
            (KeyCode::Char('w'), KeyModifiers::CONTROL) => {
                let kept = self.text.trim_end().trim_end_matches(|c: char| !c.is_whitespace());
                self.text.truncate(kept.len());
            }
            (KeyCode::Char(c), KeyModifiers::NONE) => self.insert(&c.to_string()),
            _ => {}
        }
        None
    }

    fn action(&self) -> Option<Action> {
        let (choice, text) = (self.choice().to_owned(), self.text.clone());
        Some(match self.kind {
            FormKind::Assign(task) => Action::Assign { task, owner: choice },
            FormKind::Reject(task) => Action::Reject { task, comment: text },
            FormKind::Search => return None,
            _ if text.trim().is_empty() => return None,
            FormKind::Deny => {
                let (member, prompt) = self.prompt.clone()?;
                Action::Decide { member, prompt, answer: PromptAnswer::Deny { reason: Some(text) } }
            }
            FormKind::Message => Action::Send { to: choice, text },
            FormKind::NewTask => {
                let owner = (self.chosen > 0).then_some(choice);
                Action::AddTask(crate::model::TaskDraft {
                    subject: text,
                    owner,
                    ..Default::default()
                })
            }
        })
    }
}
