//! Curves, from `[curves]` and from Unreal's curve tables.

use portent_sim::{
    CurveId,
    internal::{Between, Curve},
};

use super::Compiler;
use crate::{
    limits,
    source::{At, Text},
    syntax::{self, CurveFile, Entry},
    unreal,
};

impl Compiler<'_> {
    pub(super) fn declare_curves(&mut self, files: &[CurveFile], written: Vec<Entry<syntax::Curve>>) {
        for file in files {
            let (name, between) = match file {
                CurveFile::Path(name) => (name, None),
                CurveFile::Import(import) => (&import.file, import.between),
            };
            let Some(file) = self.sources.open_named(name, self.problems) else { continue };
            for row in unreal::read_curve_table(file, self.sources.text(file), self.problems) {
                if let Some(id) = self.curve(&row.name, row.keys, between) {
                    self.mark_used(id); // An engine's table has many curves that are not for us.
                }
            }
        }
        for Entry { name, value, .. } in written {
            let (keys, between) = value.map_or((None, None), |curve| (Some(curve.keys.value), curve.between));
            self.curve(&name, keys, between);
        }
    }

    /// `keys` is none if they could not be read.
    fn curve(&mut self, name: &Text, keys: Option<Vec<At<[f32; 2]>>>, between: Option<Between>) -> Option<CurveId> {
        let id = self.declare(name)?;
        if keys.as_ref().is_some_and(Vec::is_empty) {
            self.problems.error(name.span, format!("curve `{}` has no keys", name.value));
        }
        let mut keys = keys.unwrap_or_default();
        self.problems.limit(name.span, "keys in this curve", keys.len(), limits::CURVE_KEYS);
        keys.sort_by(|a, b| a[0].total_cmp(&b[0]));
        for [first, second] in keys.array_windows().filter(|[a, b]| a[0] == b[0]) {
            self.problems.error(second.span, format!("level {} is given twice", second[0])).first_at(first.span);
        }
        let keys = keys.into_iter().map(|key| key.value).collect();
        self.data.curves.push(Curve { name: name.value.clone(), keys, between: between.unwrap_or_default() });
        Some(id)
    }
}
