//! These checks refuse a limit that nothing could stay within, and name its key.

use crate::model::{Dollars, Refusal, refuse};

/// Returns the check for the limit `key`.
pub fn positive(key: &str) -> impl FnOnce(&i64) -> Result<u64, Refusal> {
    move |&limit| match limit {
        1.. => Ok(limit.unsigned_abs()),
        _ => refuse!("`{key}` must be above 0"; "raise it, or remove it to have no such limit"),
    }
}

pub fn cost_budget(&dollars: &f64) -> Result<Dollars, Refusal> {
    if !dollars.is_finite() || Dollars::from(dollars).0 == 0 {
        refuse!("`cost_budget` must be a number above 0"; "give the US dollars, such as 20, or remove it to have no such limit");
    }
    Ok(dollars.into())
}

pub fn plan_limit(&percent: &i64) -> Result<u8, Refusal> {
    match u8::try_from(percent) {
        Ok(percent @ 1..=100) => Ok(percent),
        _ => refuse!("`plan_limit` must be from 1 to 100"; "give a percentage, such as 85"),
    }
}

pub fn max_repeats(&count: &i64) -> Result<u32, Refusal> {
    match count {
        0 | 2.. => Ok(count.try_into().unwrap_or(u32::MAX)),
        _ => refuse!("`max_repeats` must be at least 2"; "raise it, or write 0 to turn it off"),
    }
}

pub fn prompt_timeout(&seconds: &f64) -> Result<f64, Refusal> {
    if seconds <= 0.0 || !seconds.is_finite() {
        refuse!("`prompt_timeout` must be a number above zero"; "give the seconds, such as 600, or remove it to let prompts wait");
    }
    Ok(seconds)
}
