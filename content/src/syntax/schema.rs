//! Builds the JSON Schema that the declarations describe.

use serde_json::{Map, Value as Json, json};

use super::{GameFile, Syntax};

/// The schema of one game file, in draft 7, which is what editors know best.
pub fn json_schema() -> String {
    let mut definitions = Definitions::default();
    GameFile::schema(&mut definitions);
    let mut root = definitions.0.remove("GameFile").unwrap_or_default();
    root["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    root["title"] = "Portent game file".into();
    root["definitions"] = definitions.0.into();
    format!("{root:#}")
}

/// The schemas that others refer to by name.
#[derive(Default)]
pub(super) struct Definitions(Map<String, Json>);

impl Definitions {
    /// A reference to the schema with this name, which is built the first time.
    pub fn define(&mut self, name: &str, description: &str, build: impl FnOnce(&mut Self) -> Json) -> Json {
        if !self.0.contains_key(name) {
            self.0.insert(name.into(), Json::Null); // It may refer to itself.
            let schema = described(build(self), description);
            self.0.insert(name.into(), schema);
        }
        json!({ "$ref": format!("#/definitions/{name}") })
    }
}

/// The sets of keys that a table may have.
pub(super) struct Shapes(Vec<Vec<Property>>);

#[derive(Clone)]
struct Property {
    key: &'static str,
    schema: Json,
    required: bool,
}

impl Shapes {
    pub fn key(key: &'static str, description: &str, schema: Json, required: bool) -> Self {
        Self(vec![vec![Property { key, schema: described(schema, description), required }]])
    }

    /// One shape of each part, together.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        Self(parts.into_iter().fold(vec![Vec::new()], |shapes, part| {
            shapes.iter().flat_map(|shape| part.0.iter().map(move |more| [&shape[..], more].concat())).collect()
        }))
    }

    /// A shape of any one part.
    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }

    pub fn schema(self) -> Json {
        let object = |shape: Vec<Property>| {
            let required: Vec<_> = shape.iter().filter(|property| property.required).map(|p| p.key).collect();
            let properties: Map<_, _> = shape.into_iter().map(|p| (p.key.to_owned(), p.schema)).collect();
            json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
        };
        match <[_; 1]>::try_from(self.0) {
            Ok([shape]) => object(shape),
            Err(shapes) => json!({ "anyOf": shapes.into_iter().map(object).collect::<Vec<_>>() }),
        }
    }
}

pub(super) fn described(schema: Json, description: &str) -> Json {
    // Draft 7 ignores whatever stands beside a reference.
    let mut schema = if schema.get("$ref").is_some() { json!({ "allOf": [schema] }) } else { schema };
    schema["description"] = description.trim().into();
    schema
}
