//! Finds what the release's JSON Schema accepted and the present one does not.
//!
//! The two are walked side by side through their references, so the names of definitions do not matter.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

/// What was lost, and one path at which that shows.
type Losses = BTreeMap<String, String>;

pub fn losses(released: &Value, present: &Value) -> Vec<String> {
    let mut comparison = Comparison { released, present, compared: HashMap::new() };
    let losses = comparison.schemas(released, present);
    losses.into_iter().map(|(what, path)| format!("{what}, as at `{path}`")).collect()
}

struct Comparison<'a> {
    released: &'a Value,
    present: &'a Value,
    /// By the addresses of the two forms. A pair has no losses while it is being compared, which ends recursion.
    compared: HashMap<[*const Value; 2], Losses>,
}

impl<'a> Comparison<'a> {
    /// Each form of the old schema must be covered by one form of the new.
    fn schemas(&mut self, old: &'a Value, new: &'a Value) -> Losses {
        let new_forms = forms(self.present, new);
        let mut losses = Losses::new();
        for old in forms(self.released, old) {
            let similar = new_forms.iter().filter(|new| is_similar(old, new));
            match similar.map(|new| self.forms(old, new)).min_by_key(Losses::len) {
                Some(least) => losses.extend(least),
                None => drop(losses.insert(describe(old), String::new())),
            }
        }
        losses
    }

    fn forms(&mut self, old: &'a Value, new: &'a Value) -> Losses {
        let pair = [old, new].map(std::ptr::from_ref);
        if let Some(known) = self.compared.get(&pair) {
            return known.clone();
        }
        self.compared.insert(pair, Losses::new());
        let mut losses: Losses = narrowings(old, new).into_iter().map(|what| (what, String::new())).collect();
        let mut parts = vec![
            ("[]".to_owned(), &old["items"], &new["items"]),
            (".*".to_owned(), &old["additionalProperties"], &new["additionalProperties"]),
        ];
        for (key, schema) in old["properties"].as_object().into_iter().flatten() {
            match new["properties"].get(key) {
                Some(new) => parts.push((format!(".{key}"), schema, new)),
                None => drop(losses.insert(format!("the key `{key}`"), String::new())),
            }
        }
        // A part that is left out accepts anything, and `false` accepts nothing.
        for (step, old, new) in parts.into_iter().filter(|(_, old, new)| **old != false && !new.is_null()) {
            for (what, path) in self.schemas(old, new) {
                losses.entry(what).or_insert(format!("{step}{path}"));
            }
        }
        self.compared.insert(pair, losses.clone());
        losses
    }
}

/// The schemas without references or alternatives, of which `schema` accepts any one.
fn forms<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    if let Some(reference) = schema["$ref"].as_str() {
        return root.pointer(reference.trim_start_matches('#')).map_or(Vec::new(), |target| forms(root, target));
    }
    match (schema["anyOf"].as_array(), schema["allOf"].as_array().map(Vec::as_slice)) {
        (Some(alternatives), _) => alternatives.iter().flat_map(|schema| forms(root, schema)).collect(),
        (None, Some([only])) => forms(root, only),
        _ if *schema == false => Vec::new(),
        _ => vec![schema],
    }
}

/// Whether `new` is for the same kind of value, and requires no key that `old` did not.
fn is_similar(old: &Value, new: &Value) -> bool {
    let widens = match new["type"].as_str() {
        Some("number") => old["type"] == "integer",
        Some("string") => old["enum"].is_array(),
        _ => false,
    };
    (old["type"] == new["type"] || widens)
        && list(new, "required").iter().all(|key| list(old, "required").contains(key))
}

/// What `new` refuses by its own keywords, and `old` did not.
fn narrowings(old: &Value, new: &Value) -> Vec<String> {
    let mut lost = Vec::new();
    for (keyword, value) in new.as_object().into_iter().flatten() {
        let bounds = old[keyword].as_f64().zip(value.as_f64());
        let accepts_as_much = match keyword.as_str() {
            "$schema" | "title" | "description" | "default" | "definitions" => true,
            // These are compared by the callers.
            "type" | "required" | "properties" | "items" | "additionalProperties" => true,
            "enum" if old["enum"].is_array() => {
                let gone = list(old, "enum").iter().filter(|choice| !list(new, "enum").contains(choice));
                lost.extend(gone.map(|choice| format!("the choice {choice}")));
                true
            }
            "minimum" | "minItems" => bounds.is_some_and(|(old, new)| new <= old),
            "maximum" | "maxItems" => bounds.is_some_and(|(old, new)| new >= old),
            _ => old[keyword] == *value,
        };
        if !accepts_as_much {
            lost.push(format!("the values that `\"{keyword}\": {value}` refuses"));
        }
    }
    lost
}

fn describe(form: &Value) -> String {
    match (form["type"].as_str(), list(form, "required")) {
        (Some("object"), []) => "a table that needs no key".to_owned(),
        (Some("object"), required) => format!("a table that needs only {}", Value::from(required)),
        (Some(kind), _) => format!("a value of type {kind}"),
        (None, _) if form["enum"].is_array() => format!("the choices {}", form["enum"]),
        (None, _) => "any value".to_owned(),
    }
}

fn list<'a>(form: &'a Value, keyword: &str) -> &'a [Value] {
    form[keyword].as_array().map_or(&[], Vec::as_slice)
}
