//! Reads what the app server says of tokens, the context and a subscription. It reports no money.

use serde_json::Value;

use crate::agent::event::AgentEvent;
use crate::model::{PlanWindow, Spending, Usage, percent};

/// Reads the last request of a `tokenUsage`. Codex counts cached input as input too.
pub fn used(usage: &Value) -> Option<AgentEvent> {
    let count = |name: &str| usage["last"][name].as_u64();
    let (cache_read, cache_write) = (count("cachedInputTokens"), count("cacheWriteInputTokens"));
    let cached = cache_read.unwrap_or(0).saturating_add(cache_write.unwrap_or(0));
    let input = count("inputTokens").map(|it| it.saturating_sub(cached));
    let usage = Usage { input, output: count("outputTokens"), cache_read, cache_write };
    Some(AgentEvent::Used(Spending { tokens: count("totalTokens")?, usage, cost: None }))
}

pub fn context(usage: &Value) -> AgentEvent {
    let sizes = usage["last"]["totalTokens"].as_f64().zip(usage["modelContextWindow"].as_f64());
    AgentEvent::Context { percent: sizes.and_then(|(used, all)| percent(100.0 * used / all)) }
}

/// Reads a `rateLimits`, whose windows are known by their lengths. Some models have
/// limits of their own, which are left out.
pub fn plan_windows(limits: &Value) -> AgentEvent {
    let is_general = limits["limitId"].as_str().is_none_or(|id| id == "codex");
    let windows = [5 * 60, 7 * 24 * 60].map(|minutes| {
        let both = [&limits["primary"], &limits["secondary"]];
        let window =
            both.into_iter().find(|it| is_general && it["windowDurationMins"] == minutes)?;
        PlanWindow::new(window["usedPercent"].as_f64(), window["resetsAt"].as_i64())
    });
    AgentEvent::PlanWindows { windows }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn cached_input_counts_once_and_a_window_is_known_by_its_length() {
        let last = json!({ "totalTokens": 110, "inputTokens": 100, "cachedInputTokens": 30, "outputTokens": 10 });
        let report = json!({ "last": last, "modelContextWindow": 1000 });
        let usage =
            Usage { input: Some(70), output: Some(10), cache_read: Some(30), cache_write: None };
        assert_eq!(used(&report), Some(AgentEvent::Used(Spending::of_usage(usage))));
        assert_eq!(context(&report), AgentEvent::Context { percent: Some(11) });
        let week =
            json!({ "primary": { "usedPercent": 4, "windowDurationMins": 10_080, "resetsAt": 9 } });
        let windows = [None, PlanWindow::new(Some(4.0), Some(9))];
        assert_eq!(plan_windows(&week), AgentEvent::PlanWindows { windows });
    }
}
