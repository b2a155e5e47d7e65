//! Notices an agent that makes the same tool calls over and over, with the same results.
//!
//! A call that waits is never part of a loop, since that is how an agent polls a build.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Deserialize;
use serde_json::Value;

use super::attention::describe_call;

/// A cycle of more different calls than this is not noticed.
const LONGEST_CYCLE: usize = 4;
/// A cycle has to come round this often, unless `max_repeats` is lower still.
const MIN_ROUNDS: usize = 3;

/// The agents' tools that wait for a job, or read what it has printed so far.
const WAITING_TOOLS: [&str; 8] = [
    "BashOutput",
    "Monitor",
    "Sleep",
    "TaskOutput",
    "read_background_output",
    "wait",
    "wait_agent",
    "write_stdin",
];
/// A shell command with one of these words waits.
const WAITING_WORDS: [&str; 5] = ["sleep", "wait", "watch", "--wait", "--watch"];
/// Codex and Gemini CLI add lines that start like these to a command's output. They differ at each
/// run.
const CHANGING_LINES: [&str; 3] = ["Chunk ID:", "Wall time", "Process Group PGID:"];
/// These arguments only explain a call to a person, and the model may reword them each time.
const EXPLANATIONS: [&str; 2] = ["description", "justification"];

/// A tool call that has returned.
#[derive(Debug, Clone, PartialEq, serde::Serialize, Deserialize)]
pub struct ToolCall {
    /// Names the subagent that made the call. It is empty for the agent itself.
    pub subagent: String,
    /// The tool and its main argument.
    pub line: String,
    /// This is the same for the same call with the same result.
    digest: u64,
    waits: bool,
}

impl ToolCall {
    /// Reads a call as an agent's extension reports it, with its whole input and result.
    pub fn from_whole<'a, D: serde::Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Whole {
            subagent: String,
            tool: String,
            input: Value,
            result: String,
        }
        let Whole { subagent, tool, input, result } = Whole::deserialize(from)?;
        Ok(Self { subagent, ..Self::new(&tool, input, &result) })
    }

    pub fn new(tool: &str, mut input: Value, result: &str) -> Self {
        let command =
            input.get("command").or(input.get("cmd")).or(input.is_string().then_some(&input));
        let waits = WAITING_TOOLS.contains(&tool) || command.is_some_and(has_waiting_word);
        if command.is_some()
            && let Some(arguments) = input.as_object_mut()
        {
            arguments.retain(|name, _| !EXPLANATIONS.contains(&name.as_str()));
        }
        let mut hasher = DefaultHasher::new();
        (tool, &input).hash(&mut hasher);
        let is_stable = |line: &&str| !CHANGING_LINES.iter().any(|start| line.starts_with(start));
        result.lines().filter(is_stable).for_each(|line| line.hash(&mut hasher));
        let line = describe_call(tool, &input, 120);
        Self { subagent: String::new(), line, digest: hasher.finish(), waits }
    }
}

fn has_waiting_word(command: &Value) -> bool {
    let line = command.as_str().map_or_else(|| command.to_string(), str::to_owned);
    line.split(|c: char| c.is_whitespace() || ";&|()\"'`".contains(c))
        .any(|word| WAITING_WORDS.contains(&word))
}

/// The latest calls of one agent or subagent.
#[derive(Debug, Default)]
pub struct Repeats {
    /// The newest is first.
    digests: VecDeque<u64>,
    /// For each length of cycle, how many calls in a row have equalled the one a cycle before.
    matches: [usize; LONGEST_CYCLE],
}

impl Repeats {
    /// Returns whether `call` completes a loop of `max_repeats` calls. The count then starts anew.
    pub fn completes_loop(&mut self, call: &ToolCall, max_repeats: u32) -> bool {
        let max_repeats = max_repeats as usize;
        let mut is_loop = false;
        for (cycle, matches) in (1..).zip(&mut self.matches) {
            *matches =
                if self.digests.get(cycle - 1) == Some(&call.digest) { *matches + 1 } else { 0 };
            let needed = max_repeats.max(cycle * MIN_ROUNDS.min(max_repeats));
            is_loop |= *matches > 0 && *matches + cycle >= needed;
        }
        self.digests.push_front(call.digest);
        self.digests.truncate(LONGEST_CYCLE);
        if is_loop || call.waits {
            *self = Self::default();
        }
        is_loop && max_repeats > 0
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::model::properties::seeded;

    fn shell(command: &str, result: &str) -> ToolCall {
        ToolCall::new("Bash", json!({ "command": command }), result)
    }

    /// Returns the numbers, from 1, of the calls that complete a loop.
    fn loops(calls: impl IntoIterator<Item = ToolCall>, max_repeats: u32) -> Vec<usize> {
        let mut repeats = Repeats::default();
        let found = (1..).zip(calls).filter(|(_, call)| repeats.completes_loop(call, max_repeats));
        found.map(|(number, _)| number).collect()
    }

    fn cycle(commands: &[&str], calls: usize) -> impl Iterator<Item = ToolCall> {
        commands.iter().cycle().take(calls).map(|command| shell(command, "same"))
    }

    #[test]
    fn the_same_call_and_short_cycles_are_loops() {
        assert_eq!(loops(cycle(&["a"], 30), 10), [10, 20, 30]);
        assert_eq!(loops(cycle(&["a", "b"], 20), 10), [10, 20]);
        assert_eq!(loops(cycle(&["a", "b", "c", "d"], 24), 10), [12, 24]);
        assert_eq!(loops(cycle(&["a"], 4), 2), [2, 4]);
        assert!(loops(cycle(&["a"], 30), 0).is_empty());
    }

    #[test]
    fn polling_is_no_loop() {
        for commands in [
            &["sleep 5; cat build.log"][..],
            &["test -f done||(sleep 1)"],
            &["tail build.log", "sleep 30"],
            &["gh pr checks --watch"],
        ] {
            assert!(loops(cycle(commands, 100), 3).is_empty(), "{commands:?}");
        }
        let read = ToolCall::new("TaskOutput", json!({ "task_id": "1" }), "running");
        assert!(loops(vec![read; 100], 3).is_empty());
        assert_eq!(loops(cycle(&["cat src/sleep.rs"], 3), 3), [3]);
    }

    #[test]
    fn neither_a_new_explanation_nor_an_agents_own_remarks_hide_a_loop() {
        let call = |n: usize| {
            let input = json!({ "cmd": "ls /no", "description": format!("Try {n}") });
            ToolCall::new("shell", input, &format!("Chunk ID: {n}\nWall time: {n} s\nNo such file"))
        };
        assert_eq!(loops((0..3).map(call), 3), [3]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn calls_whose_results_change_are_no_loop(commands in vec("[ab]", 0..60), max_repeats in 2..6u32) {
            let calls = commands.iter().enumerate().map(|(n, it)| shell(it, &n.to_string()));
            prop_assert!(loops(calls, max_repeats).is_empty());
        }

        #[test]
        fn a_cycle_is_noticed_in_time_whatever_came_before(
            before in vec("[a-c]", 0..20),
            round in vec("[a-c]", 1..=LONGEST_CYCLE),
            max_repeats in 2..15u32,
        ) {
            let length = (max_repeats as usize).max(MIN_ROUNDS * round.len());
            let commands = before.iter().chain(round.iter().cycle().take(length));
            let found = loops(commands.map(|it| shell(it, "same")), max_repeats);
            prop_assert!(found.last().is_some_and(|&number| number > before.len()));
            prop_assert!(found[0] >= max_repeats as usize);
        }
    }
}
