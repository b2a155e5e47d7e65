//! These tests check what each key asks for.

use crossterm::event::KeyModifiers;

use super::*;
use crate::actions::Action;
use crate::dashboard::key_names;
use crate::model::{PromptAnswer, TaskDraft};

#[test]
fn an_answer_never_goes_to_a_prompt_that_has_replaced_the_one_shown() {
    let mut session = Session::new(shop());
    session.update(|team_view| team_view.overview.members[1].prompts = vec![prompt("old", "ls")]);
    assert_eq!(session.press_keys("yp"), []);
    session
        .update(|team_view| team_view.overview.members[1].prompts = vec![prompt("new", "rm -r .")]);
    session.update(|_| {});
    assert_eq!(session.press_keys("yn"), []);

    session.press_keys("p");
    session.update(|team_view| team_view.overview.members[0].prompts = vec![prompt("other", "ls")]);
    assert_eq!(session.press_keys("y"), [decision("new", PromptAnswer::Approve)]);
}

fn decision(prompt: &str, answer: PromptAnswer) -> Effect {
    Effect::Start(Action::Decide { member: name("api"), prompt: prompt.into(), answer })
}

#[test]
fn always_takes_a_yes_and_a_reason_goes_to_the_prompt_that_was_shown() {
    let mut session = Session::new(shop());
    session.update(|team_view| team_view.overview.members[1].prompts = vec![prompt("old", "ls")]);
    assert_eq!(session.press_keys("pYn"), []);
    assert_eq!(session.press_keys("Yy"), [decision("old", PromptAnswer::ApproveAlways)]);

    let mut session = Session::new(shop());
    session.update(|team_view| team_view.overview.members[1].prompts = vec![prompt("old", "ls")]);
    assert_eq!(session.press_keys("pN\nnot "), []);
    session.update(|team_view| team_view.overview.members[1].prompts = vec![prompt("new", "ls")]);
    let reason = Some("not yet".into());
    assert_eq!(session.press_keys("yet\n"), [decision("old", PromptAnswer::Deny { reason })]);
}

#[test]
fn stopping_and_restarting_take_a_yes_and_keep_their_member() {
    let mut session = Session::new(shop());
    assert_eq!(session.press_keys("jsns\nr\x1b"), []);
    session.press_keys("s");
    session.update(|team_view| team_view.overview.members.rotate_left(1));
    let expected = [Action::Stop(name("api")), Action::Restart(name("api"))];
    assert_eq!(session.press_keys("yry"), expected.map(Effect::Start));
}

#[test]
fn interrupting_takes_a_yes() {
    let expected = Effect::Start(Action::Interrupt(name("api")));
    assert_eq!(Session::new(shop()).press_keys("jiniy"), [expected]);
}

#[test]
fn forms_take_every_letter_as_text() {
    let expected = [
        Action::Send { to: "lead".into(), text: "q?".into() },
        Action::Send { to: "all".into(), text: "y".into() },
        Action::AddTask(TaskDraft { subject: "Docs".into(), ..TaskDraft::default() }),
        Action::AddTask(TaskDraft {
            subject: "More".into(),
            owner: Some("api".into()),
            ..TaskDraft::default()
        }),
        Action::Assign { task: TaskId(2), owner: "web".into() },
    ];
    let keys = "m\nq?\nMy\nadropped\x1baDocs\naMore\t\t\n\to\t\n";
    assert_eq!(Session::new(shop()).press_keys(keys), expected.map(Effect::Start));
}

#[test]
fn the_toggle_key_quits_even_from_a_form() {
    for (name, code, modifiers) in [
        ("F2", KeyCode::F(2), KeyModifiers::NONE),
        ("M-d", KeyCode::Char('d'), KeyModifiers::ALT),
        ("M-D", KeyCode::Char('D'), KeyModifiers::ALT | KeyModifiers::SHIFT),
        ("C-Space", KeyCode::Char(' '), KeyModifiers::CONTROL),
        ("C-S-Up", KeyCode::Up, KeyModifiers::CONTROL | KeyModifiers::SHIFT),
    ] {
        let Session { mut app, team_view } = Session::new(shop());
        app.toggle_key = key_names::parse(name);
        app.press(KeyCode::Char('m').into(), &team_view);
        assert_eq!(
            app.press(KeyEvent::new(code, modifiers), &team_view),
            Some(Effect::Quit),
            "{name}"
        );
    }
}
