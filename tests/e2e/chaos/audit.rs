//! The promises that the chaos run checks, against what the members themselves saw.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::notes::{Kind, Letter, Notes};
use super::team::MEMBERS;
use crate::support::column;

/// Two that were at work together would have left their notes mixed.
pub fn one_program_and_runner_at_a_time(notes: &Notes) {
    for (name, _) in MEMBERS {
        let mut deeds: Vec<_> = notes.deeds.iter().filter(|deed| deed.by == name).collect();
        for pair in deeds.windows(2) {
            assert!(
                pair[0].life <= pair[1].life,
                "a program outlived its successor's start: {pair:#?}"
            );
        }
        deeds.dedup_by_key(|deed| deed.runner);
        for three in deeds.windows(3) {
            assert_ne!(three[0].runner, three[2].runner, "two runners took turns: {three:#?}");
        }
    }
}

/// Each acknowledged message was read, in its sender's order, and again only as a repeat.
/// Returns the counts.
pub fn mail(notes: &Notes) -> String {
    let mut repeats = 0;
    for (&reader, letters) in &notes.read {
        let firsts = first_readings(letters);
        repeats += letters.len() - firsts.len();
        for (sender, _) in MEMBERS {
            let sent = notes.of_kind(Kind::Sent).filter(|it| it.by == sender && it.to == reader);
            let mut unseen = firsts.iter().filter(|letter| letter.from == sender);
            for deed in sent {
                assert!(
                    unseen.any(|letter| letter.id == deed.id && letter.text == deed.tag),
                    "lost, or out of order: {deed:?} was read as {:?}",
                    firsts.iter().find(|letter| letter.id == deed.id)
                );
            }
        }
    }
    let acknowledged = notes.of_kind(Kind::Sent).count();
    assert!(acknowledged > 0, "no mail was sent");
    format!("{acknowledged} acknowledged, all read; {repeats} read again, each marked as a repeat")
}

fn first_readings(letters: &[Letter]) -> Vec<&Letter> {
    let (mut ids, mut texts, mut firsts) = (HashSet::new(), HashSet::new(), Vec::new());
    for letter in letters {
        if !ids.insert(&letter.id) {
            assert!(letter.repeat, "read again, and not marked: {letter:?}");
            continue;
        }
        // What a member sends is a tag, and a task is reported as completed only once.
        let is_unique =
            letter.text.starts_with(&letter.from) || letter.text.starts_with("Completed");
        assert!(texts.insert(&letter.text) || !is_unique, "it came under two ids: {letter:?}");
        firsts.push(letter);
    }
    firsts
}

/// Each acknowledged task exists, and each task was completed once, after its blockers. `events`
/// are the journal's. Returns the counts.
pub fn tasks(notes: &Notes, list: &[Value], events: &[Value]) -> String {
    let tasks: HashMap<_, _> = column(list, "id").into_iter().zip(list).collect();
    let subjects: HashSet<_> = column(list, "subject").into_iter().collect();
    assert_eq!([tasks.len(), subjects.len()], [list.len(); 2], "a task is listed twice");
    for added in notes.of_kind(Kind::Added) {
        let task = tasks.get(&*added.id).unwrap_or_else(|| panic!("lost: {added:?}"));
        assert_eq!(task["subject"], added.tag, "one id for two tasks: {added:?}");
        assert_eq!(blockers(task), added.after.iter().map(String::as_str).collect(), "{added:?}");
    }

    // For each task, when each attempt at it was made, and under what tag.
    let mut attempts = HashMap::<_, Vec<_>>::new();
    for (time, deed) in notes.of_kind(Kind::Worked).enumerate() {
        attempts.entry(&*deed.id).or_default().push((time, &deed.tag));
    }
    let at = |id: &str| attempts.get(id).unwrap_or_else(|| panic!("nobody worked on task {id}"));
    for (id, task) in &tasks {
        assert_eq!(task["status"], "completed", "{task}");
        let (first, last) = (at(id)[0], at(id).last().unwrap());
        assert_eq!(result(task), last.1, "task {id} was worked on after its end: {:?}", at(id));
        for blocker in blockers(task) {
            assert!(
                at(blocker).iter().all(|it| *it < first),
                "task {id} began before {blocker} ended"
            );
        }
    }
    for completed in notes.of_kind(Kind::Completed) {
        assert_eq!(result(tasks[&*completed.id]), completed.tag, "completed twice: {completed:?}");
    }

    let with = |action| events.iter().filter(move |event| event["action"] == action);
    let mut completions: Vec<_> = with("completed").map(|it| &it["task"]["id"]).collect();
    completions.sort_by_key(|id| id.as_str().unwrap().parse::<u64>().unwrap());
    assert_eq!(completions, column(list, "id"), "the journal's completions");
    let acknowledged = notes.of_kind(Kind::Added).count();
    assert!(acknowledged > 0, "no task was added");
    format!(
        "{} completed once each, {acknowledged} of them acknowledged to members; {} released, {} retried",
        list.len(),
        with("released").count(),
        with("retried").count()
    )
}

fn blockers(task: &Value) -> BTreeSet<&str> {
    task["blockedBy"].as_array().unwrap().iter().filter_map(Value::as_str).collect()
}

/// The last line, since an `exec` member's shell also tells of the commands that were killed.
fn result(task: &Value) -> &str {
    let result = task["metadata"]["paneteam"]["result"].as_str().unwrap_or_default();
    result.lines().last().unwrap_or_default()
}
