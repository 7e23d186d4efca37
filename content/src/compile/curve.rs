//! Curves, from `[curves]` and from Unreal's curve tables.

use portent_sim::{
    CurveId,
    internal::{Between, Curve},
};

use super::{Compiler, names};
use crate::{
    limits,
    source::{At, Text},
    syntax::{self, CurveFile, CurveImport, Entry},
    unreal::{self, CurveRow},
};

impl Compiler<'_> {
    pub(super) fn declare_curves(&mut self, files: &[CurveFile], written: Vec<Entry<syntax::Curve>>) {
        for file in files {
            match file {
                CurveFile::Path(path) => self.import_curves(path, None, None),
                CurveFile::Import(CurveImport { file, prefix, between }) => {
                    self.import_curves(file, prefix.as_ref(), *between);
                }
            }
        }
        for Entry { name, value, weight: _ } in written {
            let between = value.as_ref().and_then(|curve| curve.between);
            self.curve(&name, value.map(|curve| curve.keys.value), between);
        }
    }

    fn import_curves(&mut self, path: &Text, prefix: Option<&Text>, between: Option<Between>) {
        if let Some(prefix) = prefix.filter(|prefix| !prefix.is_empty())
            && let Some(flaw) = names::flaw(prefix)
        {
            self.problems.error(prefix.span, format!("this prefix {flaw}"));
            return;
        }
        let Some(file) = self.sources.open_named(path, self.problems) else { return };
        let from_earlier_files = self.data.curves.len();
        for CurveRow { mut name, keys } in unreal::read_curve_table(file, self.sources.text(file), self.problems) {
            // A prefix must not make up for a missing name.
            if let Some(prefix) = prefix.filter(|_| !name.is_empty()) {
                name.value.insert_str(0, prefix);
            }
            if let Some(first) = self.names.curves.index(&name).filter(|&index| index < from_earlier_files) {
                let first = self.sources.describe(self.names.curves.declared[first].name.span);
                let help = format!("the first is at {first}; a `prefix` in `curve_files` keeps two tables apart");
                self.problems.error(name.span, format!("curve `{}` is defined twice", name.value)).help(help);
            } else if let Some(id) = self.curve(&name, keys, between) {
                self.mark_used(id); // An engine's table has many curves that are not for us.
            }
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
