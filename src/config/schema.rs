//! The team file's JSON Schema, derived from the types that read the file.
//!
//! It accepts every file that `up` does. `up` refuses more, such as an owner who is no member.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

use super::syntax::File;

/// Draft 7 is the one that editors' TOML plug-ins all read.
pub fn schema() -> Schema {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(without_null));
    settings.into_generator().into_root_schema_for::<File>()
}

/// These words in any letter case. An editor offers the list.
pub(super) fn one_of(words: &[&str]) -> Value {
    let either = |c: char| format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase());
    let patterns: Vec<String> = words.iter().map(|it| it.chars().map(either).collect()).collect();
    json!([{ "enum": words }, { "pattern": format!("^({})$", patterns.join("|")) }])
}

/// TOML has no null, so an editor must not offer one.
fn without_null(schema: &mut Schema) {
    if let Some(Value::Array(kinds)) = schema.get_mut("type") {
        let kind = kinds[0].take();
        schema.insert("type".into(), kind);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
    if schema.get("default").is_some_and(|default| default.is_null() || default.is_object()) {
        schema.remove("default");
    }
}
