//! The values that declarations are made of: words, numbers, lists, and tables of names.

use serde_json::json;

use super::*;

/// A whole number within bounds.
#[derive(Clone, Copy)]
pub struct Whole<const MIN: i64, const MAX: i64>(pub i64);

/// A list of tags. Unlike other values, these add up under `extends`.
#[derive(Clone)]
pub struct Tags(pub Vec<Text>);

/// A table whose keys are names that the game chooses, in the order written.
#[derive(Clone)]
pub struct Entries<T>(pub Vec<Entry<T>>);

#[derive(Clone)]
pub struct Entry<T> {
    pub name: Text,
    /// None if it could not be read. The name still counts as declared, so that its uses are not errors too.
    pub value: Option<Box<T>>,
    /// About how many bytes it takes to write.
    pub weight: usize,
}

pub type Vector = [f32; 3];

impl<T> Entries<T> {
    /// Those that could be read.
    pub fn iter(&self) -> impl Iterator<Item = (&Text, &T)> {
        self.0.iter().filter_map(|entry| Some((&entry.name, entry.value.as_deref()?)))
    }
}

impl<T> Entry<T> {
    pub(super) fn new(key: At<&str>, written: Value, value: Option<T>) -> Self {
        Self { name: key.span.text(&key), value: value.map(Box::new), weight: written.weight() }
    }
}

/// The items of a list that may be left out.
pub fn items<T>(list: &Option<Vec<T>>) -> &[T] {
    list.as_deref().unwrap_or_default()
}

/// The readable entries of a table that may be left out.
pub fn entries<T>(table: &Option<Entries<T>>) -> impl Iterator<Item = (&Text, &T)> {
    table.iter().flat_map(Entries::iter)
}

impl Syntax for bool {
    fn expected() -> Vec<String> {
        vec!["true".into(), "false".into()]
    }

    fn fits(toml: &DeValue) -> bool {
        toml.is_bool()
    }

    fn read(value: Value, _: &mut Problems) -> Option<Self> {
        value.get().as_bool()
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": "boolean" })
    }
}

impl Syntax for String {
    fn expected() -> Vec<String> {
        vec!["a string".into()]
    }

    fn fits(toml: &DeValue) -> bool {
        toml.is_str()
    }

    fn read(value: Value, _: &mut Problems) -> Option<Self> {
        Some(value.get().as_str()?.trim().to_owned())
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": "string" })
    }
}

impl Syntax for f32 {
    fn expected() -> Vec<String> {
        vec!["a number".into()]
    }

    fn fits(toml: &DeValue) -> bool {
        toml.is_integer() || toml.is_float()
    }

    fn read(value: Value, problems: &mut Problems) -> Option<Self> {
        let number = match value.get() {
            DeValue::Float(float) => float.as_str().parse().ok(),
            other => integer(other).map(|integer| integer as f32),
        };
        let number = number.filter(|number| number.is_finite());
        if number.is_none() {
            problems.error(value.span(), "this number is too large, or is not a number");
        }
        number
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": "number" })
    }
}

impl<const MIN: i64, const MAX: i64> Syntax for Whole<MIN, MAX> {
    fn expected() -> Vec<String> {
        vec!["a whole number".into()]
    }

    fn fits(toml: &DeValue) -> bool {
        toml.is_integer()
    }

    fn read(value: Value, problems: &mut Problems) -> Option<Self> {
        let number = integer(value.get()).filter(|number| (MIN..=MAX).contains(number));
        if number.is_none() {
            problems.error(value.span(), format!("expected a whole number from {MIN} to {MAX}"));
        }
        number.map(Self)
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": "integer", "minimum": MIN, "maximum": MAX })
    }
}

pub(super) fn integer(toml: &DeValue) -> Option<i64> {
    let integer = toml.as_integer()?;
    i64::from_str_radix(integer.as_str(), integer.radix()).ok()
}

impl<T: Syntax> Syntax for At<T> {
    fn expected() -> Vec<String> {
        T::expected()
    }

    fn fits(toml: &DeValue) -> bool {
        T::fits(toml)
    }

    fn read(value: Value, problems: &mut Problems) -> Option<Self> {
        Some(Self { value: T::read(value, problems)?, span: value.span() })
    }

    fn schema(definitions: &mut Definitions) -> Json {
        T::schema(definitions)
    }

    fn add_up(&mut self, inherited: &Self) {
        self.value.add_up(inherited);
    }
}

/// An item that cannot be read is left out, so that the others are still checked.
impl<T: Syntax> Syntax for Vec<T> {
    fn expected() -> Vec<String> {
        vec!["a list".into()]
    }

    fn fits(toml: &DeValue) -> bool {
        toml.is_array()
    }

    fn read(value: Value, problems: &mut Problems) -> Option<Self> {
        Some(value.items().filter_map(|item| item.read(problems)).collect())
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "type": "array", "items": T::schema(definitions) })
    }
}

impl<T: Syntax, const N: usize> Syntax for [T; N] {
    fn expected() -> Vec<String> {
        vec![format!("a list of {N}")]
    }

    fn fits(toml: &DeValue) -> bool {
        toml.is_array()
    }

    fn read(value: Value, problems: &mut Problems) -> Option<Self> {
        let count = value.items().count();
        let items = Vec::read(value, problems)?;
        if count != N {
            problems.error(value.span(), format!("expected a list of {N}, found one of {count}"));
        }
        items.try_into().ok()
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "type": "array", "items": T::schema(definitions), "minItems": N, "maxItems": N })
    }
}

impl Syntax for Tags {
    fn expected() -> Vec<String> {
        Vec::<Text>::expected()
    }

    fn fits(toml: &DeValue) -> bool {
        toml.is_array()
    }

    fn read(value: Value, problems: &mut Problems) -> Option<Self> {
        Vec::read(value, problems).map(Self)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        Vec::<Text>::schema(definitions)
    }

    fn add_up(&mut self, inherited: &Self) {
        self.0.splice(..0, inherited.0.iter().cloned());
    }
}

impl<T: Syntax> Syntax for Entries<T> {
    fn expected() -> Vec<String> {
        vec!["a table".into()]
    }

    fn fits(toml: &DeValue) -> bool {
        toml.is_table()
    }

    fn read(value: Value, problems: &mut Problems) -> Option<Self> {
        Some(Self(value.entries().map(|(key, value)| Entry::new(key, value, value.read(problems))).collect()))
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "type": "object", "additionalProperties": T::schema(definitions) })
    }
}
