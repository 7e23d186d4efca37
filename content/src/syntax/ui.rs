//! The `ui` tables, whose keys are the game's own.

use serde_json::json;

use super::*;

/// Any table, flattened to dotted keys and their values as text.
#[derive(Clone)]
pub struct Ui(pub Vec<(String, Text)>);

impl Ui {
    fn add(&mut self, key: String, value: Value, problems: &mut Problems) {
        if key.len() > crate::limits::NAME_BYTES {
            problems.limit(value.span(), "bytes in this value's key", key.len(), crate::limits::NAME_BYTES);
            return;
        }
        let text = match value.get() {
            DeValue::String(text) => text.to_string(),
            DeValue::Integer(written) => integer(value.get()).map_or_else(|| written.to_string(), |n| n.to_string()),
            DeValue::Float(number) => number.to_string(),
            DeValue::Boolean(truth) => truth.to_string(),
            DeValue::Datetime(date) => date.to_string(),
            DeValue::Array(_) | DeValue::Table(_) => {
                for (index, item) in value.items().enumerate() {
                    self.add(format!("{key}.{index}"), item, problems);
                }
                for (inner, item) in value.entries() {
                    self.add(format!("{key}.{}", *inner), item, problems);
                }
                return;
            }
        };
        self.0.push((key, At { value: text, span: value.span() }));
    }
}

impl Syntax for Ui {
    fn expected() -> Vec<String> {
        vec!["a table".into()]
    }

    fn fits(toml: &DeValue) -> bool {
        toml.is_table()
    }

    fn read(value: Value, problems: &mut Problems) -> Option<Self> {
        let mut ui = Self(Vec::new());
        for (key, value) in value.entries() {
            ui.add(key.to_string(), value, problems);
        }
        Some(ui)
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": "object" })
    }
}
