//! The adapter of a program on another host. The agent's own adapter runs there, and this one
//! repeats what that has last reported.

use std::io::{Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::{Component, Path};
use std::process::{Command, ExitStatus};
use std::sync::OnceLock;
use std::sync::mpsc::{RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::member::{FarMember, sent_variables};
use super::protocol::{Answer, Observation, Order, ProgramStart, Question, Request, ToFar, ToHome};
use super::session::Session;
use super::ssh::Sharing;
use crate::agent::{Activity, Adapter, Host, Report, Setup};
use crate::model::{ConversationSize, Message, MessageId, PromptAnswer, State};
use crate::os;
use crate::os::files::At;

/// The host has this long to reply to an order, or to say how its program has ended.
const REPLY_TIMEOUT: Duration = Duration::from_secs(5);

struct FarAdapter {
    member: FarMember,
    session: Session,
    wake_reader: UnixStream,
    last: Observation,
    reports: Vec<Report>,
    orders: u64,
    /// The mail that has been sent, and has neither a receipt nor been taken back.
    sent: Vec<Message>,
    has_mail_to_take_back: bool,
    reply: Option<bool>,
    end: Option<Answer<i32>>,
    is_closed: bool,
}

impl FarMember {
    /// Like [`crate::agent::start`]. The command is the `ssh` that shows the program in the pane.
    pub fn start(
        &self,
        setup: &Setup<'_>,
        goal: Option<&Message>,
    ) -> Result<(Command, Box<dyn Adapter>)> {
        let read = |path: &Path| std::fs::read_to_string(path).at("read", path);
        let start = ProgramStart {
            team: setup.team.clone(),
            spec: setup.spec.clone(),
            mcp_config: setup.spec.mcp_config.as_deref().map(read).transpose()?,
            variables: sent_variables(setup.env.texts()),
            leads: setup.leads,
            must_check_edits: setup.confinement.must_check_edits,
            conversation: setup.conversation.clone(),
            spent: setup.spent,
            has_cost_budget: setup.has_cost_budget,
            goal: goal.cloned(),
        };
        let (mut link, request) =
            (self.host.open()?, Request::AwaitPane(self.place.clone(), Box::new(start)));
        let number: u32 = self.host.exchange(&mut link, &request, None)?;
        let mut ssh = self.host.ssh(setup.env, Sharing::Use)?;
        ssh.args(["-tt", "--", self.host.name.as_str(), "paneteam", "far-pane", setup.run]);
        ssh.arg(number.to_string());

        let (wake_reader, wake_writer) = UnixStream::pair()?;
        wake_reader.set_nonblocking(true).and(wake_writer.set_nonblocking(true))?;
        let activity =
            Activity { state: State::Starting, spent: setup.spent, ..Activity::default() };
        let adapter = FarAdapter {
            member: self.clone(),
            session: Session::start(link, self, move || drop((&wake_writer).write(&[0]))),
            wake_reader,
            last: Observation { activity, ..Observation::default() },
            reports: Vec::new(),
            orders: 0,
            sent: Vec::new(),
            has_mail_to_take_back: false,
            reply: None,
            end: None,
            is_closed: false,
        };
        Ok((ssh, Box::new(adapter)))
    }
}

impl FarAdapter {
    /// A link that has broken shows as the end of its messages.
    fn send(&self, message: &ToFar) {
        let _link_has_ended = self.session.writer.send(message);
    }

    fn order(&mut self, order: Order) {
        self.orders += 1;
        self.send(&ToFar::Order(order));
    }

    fn ask(&mut self, order: Order, host: &dyn Host) -> Option<bool> {
        self.reply = None;
        self.order(order);
        self.listen_until(host, |it| it.reply.is_some());
        self.reply
    }

    fn listen_until(&mut self, host: &dyn Host, is_done: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + REPLY_TIMEOUT;
        while !is_done(self) && !self.is_closed && Instant::now() < deadline {
            match self
                .session
                .messages
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            {
                Ok((message, _)) => self.take(message, host),
                Err(error) => self.is_closed = error == RecvTimeoutError::Disconnected,
            }
        }
    }

    fn take(&mut self, message: ToHome, host: &dyn Host) {
        match message {
            ToHome::Observed(observation, reports) => {
                for report in &reports {
                    if let Report::Received(ids) = report {
                        self.sent.retain(|it| !ids.contains(&it.id));
                    }
                }
                self.last = *observation;
                self.reports.extend(reports);
            }
            ToHome::Question(question) => {
                let answer = self.answer(question, host).map_err(|it| os::as_refusal(&it));
                self.send(&ToFar::Answer(answer));
            }
            ToHome::Reply(reply) => self.reply = Some(reply),
            ToHome::Ended(end) => self.end = Some(end),
            ToHome::Output | ToHome::ErrorOutput | ToHome::Command(..) => {}
        }
    }

    fn answer(&self, question: Question, host: &dyn Host) -> Result<Value> {
        Ok(match question {
            Question::Briefing => json!(host.briefing()?),
            Question::RequestEdit(file) => {
                let is_below = file.components().all(|it| matches!(it, Component::Normal(_)));
                ensure!(is_below, "that file is in no worktree");
                json!(host.request_edit(&self.member.place.worktrees_at_home.join(file))?)
            }
            Question::BeforeCommand(command) => json!(host.before_command(&command)),
            Question::EffectOf { tool, action } => json!(host.effect_of(&tool, action.as_deref())?),
            Question::Send { to, text } => json!(host.send(&to, &text)?),
            Question::HasFinishedTurn(mail) => json!(host.has_finished_turn(&mail)),
            Question::MailAfter(known) => json!(host.mail_after(known)),
            Question::ViewPane => json!(host.view_pane()),
            Question::TypeLine(line) => json!(host.type_line(fixed_line(line)?)),
            Question::PressEnter => json!(host.press_enter()),
            Question::PressEscape => json!(host.press_escape()),
        })
    }
}

/// An adapter types one fixed line of plain words, and nothing else.
fn fixed_line(line: String) -> Result<&'static str> {
    static LINE: OnceLock<String> = OnceLock::new();
    let is_plain = line.bytes().all(|it| it.is_ascii_alphanumeric() || b" .:".contains(&it));
    ensure!(is_plain && line.len() <= 100, "that line cannot be typed");
    Ok(LINE.get_or_init(|| line))
}

impl Adapter for FarAdapter {
    fn observe(&mut self, host: &dyn Host) -> (Activity, Vec<Report>) {
        let _until_it_would_block = (&self.wake_reader).read_to_end(&mut Vec::new());
        loop {
            match self.session.messages.try_recv() {
                Ok((message, _)) => self.take(message, host),
                Err(error) => {
                    self.is_closed = error == TryRecvError::Disconnected;
                    return (self.last.activity.clone(), std::mem::take(&mut self.reports));
                }
            }
        }
    }

    fn exit_status(&mut self, exit: ExitStatus, host: &dyn Host) -> Result<ExitStatus> {
        self.listen_until(host, |it| it.end.is_some());
        match &self.end {
            Some(Ok(raw)) => Ok(ExitStatus::from_raw(*raw)),
            Some(Err(refusal)) => Err(self.member.host.quoted(refusal)),
            None if self.is_closed => Err(self.member.host.lost()),
            None => Ok(exit),
        }
    }

    fn capacity(&self) -> Option<usize> {
        self.last.capacity.filter(|_| self.last.orders == self.orders)
    }

    fn deliver(&mut self, batch: &[Message]) {
        self.order(Order::Deliver(batch.to_vec()));
        self.sent.retain(|earlier| batch.iter().all(|it| it.id != earlier.id));
        self.sent.extend_from_slice(batch);
        self.has_mail_to_take_back = true;
    }

    fn has_taken(&self, message: MessageId) -> bool {
        self.last.taken.contains(&message)
    }

    fn holds_mail(&self) -> bool {
        self.last.holds_mail || self.last.orders != self.orders
    }

    fn receipt_timeout(&self) -> Duration {
        self.last.receipt_timeout.min(Duration::from_secs(3600))
    }

    fn conversation_size(&self) -> Option<ConversationSize> {
        self.last.conversation_size
    }

    fn would_lose_draft(&mut self, host: &dyn Host) -> bool {
        self.ask(Order::WouldLoseDraft, host).unwrap_or(true)
    }

    fn start_new_conversation(&mut self) {
        self.order(Order::StartNewConversation);
    }

    fn nudge(&mut self) {
        self.order(Order::Nudge);
    }

    fn interrupt(&mut self, host: &dyn Host) -> bool {
        self.ask(Order::Interrupt, host).unwrap_or(true)
    }

    /// The host's answer comes with an observation, and is returned by the next call.
    fn take_back_mail(&mut self) -> Vec<Message> {
        if std::mem::take(&mut self.has_mail_to_take_back) {
            self.order(Order::TakeBackMail);
        }
        let is_current = self.last.orders == self.orders;
        self.sent.extract_if(.., |it| is_current && self.last.taken_back.contains(&it.id)).collect()
    }

    fn is_broken(&self) -> bool {
        self.last.is_broken || (self.is_closed && self.end.is_none())
    }

    fn try_another_route(&mut self) -> bool {
        self.order(Order::TryAnotherRoute);
        true
    }

    fn decide(&mut self, id: &str, answer: &PromptAnswer) {
        self.order(Order::Decide(id.to_owned(), answer.clone()));
    }

    fn readable_fd(&self) -> Option<BorrowedFd<'_>> {
        (!self.is_closed).then(|| self.wake_reader.as_fd())
    }
}
