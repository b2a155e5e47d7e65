//! What Anthropic's API would charge for the input of each request, given its cache breakpoints.
//!
//! Four bytes of JSON count as a token. A cache entry can be read as soon as the request that
//! writes it has arrived, and never expires.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::request::items;

const BYTES_PER_TOKEN: usize = 4;

/// The API looks for an entry at each breakpoint, and at this many blocks before it. Parallel
/// tool calls count as one block, and so do their results.
const LOOK_BACK: usize = 19;

/// The input tokens of one request or of several, as the API's `usage` divides them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub uncached: usize,
    pub cache_read: usize,
    pub cache_write: usize,
}

impl Usage {
    /// Returns the number of uncached tokens that would cost as much.
    pub fn billed(&self) -> f64 {
        self.uncached as f64 + 0.1 * self.cache_read as f64 + 1.25 * self.cache_write as f64
    }
}

/// The sum of all requests, with those that never reach the script, such as one for a title.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bill {
    pub requests: usize,
    pub usage: Usage,
}

/// One account's prompt cache, and its bill so far.
#[derive(Default)]
pub(super) struct Account {
    cache: HashSet<u64>,
    pub bill: Bill,
}

impl Account {
    pub fn charge(&mut self, body: &Value) -> Usage {
        let prefixes = prefixes(body);
        let breakpoints: Vec<_> =
            (0..prefixes.len()).filter(|&index| prefixes[index].is_breakpoint).collect();
        let cache_read = breakpoints
            .iter()
            .flat_map(|&index| &prefixes[index.saturating_sub(LOOK_BACK)..=index])
            .filter(|prefix| self.cache.contains(&prefix.hash))
            .fold(0, |longest, prefix| prefix.tokens.max(longest));
        self.cache.extend(breakpoints.iter().map(|&index| prefixes[index].hash));

        let cached = breakpoints.last().map_or(0, |&index| prefixes[index].tokens);
        let all = prefixes.last().map_or(0, |prefix| prefix.tokens);
        let usage = Usage { uncached: all - cached, cache_read, cache_write: cached - cache_read };
        self.bill.requests += 1;
        self.bill.usage.uncached += usage.uncached;
        self.bill.usage.cache_read += usage.cache_read;
        self.bill.usage.cache_write += usage.cache_write;
        usage
    }
}

/// A request from its start to the end of one of its blocks.
struct Prefix {
    hash: u64,
    tokens: usize,
    is_breakpoint: bool,
    /// The last block's type, if it is a tool call or a result.
    tool_block: Option<&'static str>,
}

fn prefixes(body: &Value) -> Vec<Prefix> {
    let (deferred, tools): (Vec<_>, Vec<_>) =
        items(&body["tools"]).iter().partition(|tool| tool["defer_loading"] == true);
    let tools = tools.into_iter().map(|tool| ("tools", tool.clone()));
    // Claude Code's attribution differs between conversations, and is taken to be no part of the prompt.
    let is_prompt = |block: &Value| {
        !block["text"].as_str().is_some_and(|it| it.starts_with("x-anthropic-billing-header"))
    };
    let system = blocks(&body["system"]).into_iter().filter(is_prompt).map(|it| ("system", it));
    let messages = items(&body["messages"]).iter().flat_map(|message| {
        let role = message["role"].as_str().unwrap_or_default();
        blocks(&message["content"]).into_iter().map(move |block| (role, block))
    });

    let (mut hasher, mut bytes) = (DefaultHasher::new(), 0);
    body["model"].as_str().hash(&mut hasher);
    let prefixes = tools.chain(system).chain(messages).map(|(place, mut block)| {
        let marker = block.as_object_mut().and_then(|block| block.remove("cache_control"));
        // A deferred tool's definition takes the place of a reference to it.
        let references = items(&block["content"]).iter().chain([&block]);
        let loaded = references
            .filter_map(|it| deferred.iter().copied().find(|tool| tool["name"] == it["tool_name"]));
        let text: String = loaded.chain([&block]).map(Value::to_string).collect();
        (place, &text).hash(&mut hasher);
        bytes += text.len();
        let tokens = bytes / BYTES_PER_TOKEN;
        let tool_block = ["tool_use", "tool_result"].into_iter().find(|it| block["type"] == *it);
        Prefix { hash: hasher.finish(), tokens, is_breakpoint: marker.is_some(), tool_block }
    });
    let mut merged: Vec<Prefix> = Vec::new();
    for prefix in prefixes {
        let is_parallel =
            |last: &Prefix| last.tool_block.is_some() && last.tool_block == prefix.tool_block;
        merged.pop_if(|last| is_parallel(last) && !last.is_breakpoint);
        merged.push(prefix);
    }
    merged
}

/// A string is short for one block of text.
fn blocks(content: &Value) -> Vec<Value> {
    match content {
        Value::String(text) => vec![json!({ "type": "text", "text": text })],
        _ => items(content).to_vec(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter becomes a block of 100 tokens. A capital is the same block with a breakpoint.
    fn request(letters: &str) -> Value {
        let content = letters.chars().map(|letter| {
            let text = letter.to_ascii_lowercase().to_string().repeat(375);
            let mut block = json!({ "type": "text", "text": text });
            if letter.is_uppercase() {
                block["cache_control"] = json!({ "type": "ephemeral" });
            }
            block
        });
        json!({ "messages": [{ "role": "user", "content": Value::from_iter(content) }] })
    }

    fn charge(account: &mut Account, letters: &str) -> [usize; 3] {
        let usage = account.charge(&request(letters));
        [usage.cache_read, usage.cache_write, usage.uncached]
    }

    #[test]
    fn only_what_ended_at_a_breakpoint_is_read_again() {
        let account = &mut Account::default();
        assert_eq!(charge(account, "aBc"), [0, 200, 100]);
        assert_eq!(charge(account, "abcD"), [200, 200, 0]);
        assert_eq!(charge(account, "aX"), [0, 200, 0]);
        assert_eq!(charge(account, "abcd"), [0, 0, 400]);
        assert_eq!((account.bill.requests, account.bill.usage.billed()), (4, 1270.0));
    }

    #[test]
    fn an_entry_too_far_before_the_breakpoint_is_missed() {
        let account = &mut Account::default();
        charge(account, "A");
        assert_eq!(charge(account, &format!("a{}B", "x".repeat(18)))[0], 100);
        assert_eq!(charge(account, &format!("a{}B", "y".repeat(19)))[0], 0);
    }

    #[test]
    fn parallel_calls_do_not_put_an_entry_out_of_reach() {
        let (account, mut body) =
            (&mut Account::default(), request(&format!("a{}B", "x".repeat(30))));
        charge(account, "A");
        for index in 1..=30 {
            body["messages"][0]["content"][index]["type"] = json!("tool_use");
        }
        assert_eq!(account.charge(&body).cache_read, 100);
    }

    #[test]
    fn a_deferred_tool_costs_nothing_until_it_is_referred_to() {
        let (account, mut body) = (&mut Account::default(), request("Ab"));
        account.charge(&body);
        body["tools"] =
            json!([{ "name": "T", "description": "x".repeat(4000), "defer_loading": true }]);
        assert_eq!(account.charge(&body), Usage { uncached: 100, cache_read: 100, cache_write: 0 });
        body["messages"][0]["content"][1] = json!({ "content": [{ "tool_name": "T" }] });
        assert!(account.charge(&body).uncached > 1000);
    }
}
