//! Attribute sets and their attributes.

use portent_sim::{
    AttributeId, Operation, Subject,
    internal::{AttributeDef, Bound, ExtensionKind, SetDef, SetId, limits::NESTING},
};

use super::{Compiler, graph::Graph, scope::Site, written};
use crate::{
    source::{At, Text},
    syntax::{self, Attribute, AttributeSet, Entry, IfMaxChanges, Penalties},
};

impl Compiler<'_> {
    /// Declares the sets and their attributes, and drops those whose names are taken. A set's attributes get consecutive ids.
    pub(super) fn declare_attributes(&mut self, sets: Vec<Entry<AttributeSet>>) -> Vec<Entry<AttributeSet>> {
        let mut sets = self.declare_all::<SetId, _>(sets);
        for set in sets.iter_mut().filter_map(|set| set.value.as_mut()) {
            let first = self.names.attributes.declared.len();
            set.attributes = self.declare_all::<AttributeId, _>(std::mem::take(&mut set.attributes));
            for (index, attribute) in set.attributes.iter().enumerate() {
                self.require_word(&attribute.name);
                if set.ext.is_none() && attribute.value.as_ref().is_some_and(|keys| keys.meta == Some(true)) {
                    self.plain_meta.insert(AttributeId::from_index(first + index));
                }
            }
        }
        sets
    }

    pub(super) fn attributes(&mut self, sets: &[Entry<AttributeSet>]) {
        for Entry { name, value, .. } in sets {
            self.enter(Site::Attribute);
            let set = SetId::from_index(self.data.sets.len());
            let hooks = value.as_ref().map_or_else(Vec::new, |set| self.extensions(&set.ext, ExtensionKind::Hooks));
            self.data.sets.push(SetDef { name: name.value.clone(), hooks });
            for Entry { name, value, .. } in value.iter().flat_map(|set| &set.attributes) {
                let def = value.as_ref().map(|attribute| self.attribute(name, attribute)).unwrap_or_default();
                self.data.attributes.push(AttributeDef { name: name.value.clone(), set, ..def });
            }
        }
        self.check_bounds();
    }

    /// Warns of a change to the base that multiplies or divides a meta attribute, whose base is always 0.
    pub(super) fn warn_of_scaling_meta(&mut self, name: &Text, attribute: AttributeId, operation: Operation) {
        if matches!(operation, Operation::Multiply | Operation::Divide | Operation::Compound)
            && self.plain_meta.contains(&attribute)
        {
            let message = format!("meta attribute `{}` stores nothing, so scaling it gives 0", name.value);
            self.problems.warning(name.span, message).help("scale the amount itself, as in `add = \"4 * 2\"`");
        }
    }

    fn attribute(&mut self, name: &Text, attribute: &Attribute) -> AttributeDef {
        let mut bound = |bound: &Option<At<syntax::Bound>>| match bound.as_deref()? {
            syntax::Bound::Number(number) => Some(Bound::Number(*number)),
            syntax::Bound::Attribute(name) => Some(Bound::Attribute(self.find(name))),
        };
        let mut def = AttributeDef {
            min: bound(&attribute.min),
            max: bound(&attribute.max),
            base: attribute.base.as_ref().and_then(|base| self.constant(base)).unwrap_or(0.0),
            visible: attribute.visible.unwrap_or_default(),
            keep_ratio: attribute.if_max_changes.as_deref() == Some(&IfMaxChanges::KeepRatio),
            strongest_penalty: attribute.penalties.as_deref() == Some(&Penalties::Strongest),
            bonus: attribute.bonus.as_deref().copied().unwrap_or_default(),
            meta: attribute.meta.unwrap_or(false),
            on_min: self.execution(&attribute.on_min),
            ..AttributeDef::default()
        };
        self.scope.value = Some("value");
        def.on_execute = self.execution(&attribute.on_execute);
        self.scope.value = None;
        self.note_ui(Subject::Attribute, name, &attribute.ui);
        self.check_attribute(name, attribute, &def);
        def
    }

    fn check_attribute(&mut self, name: &Text, attribute: &Attribute, def: &AttributeDef) {
        let Attribute {
            base,
            min,
            max,
            visible: _,
            if_max_changes,
            penalties,
            bonus,
            meta: _,
            on_execute: _,
            on_min,
            ui: _,
        } = attribute;
        if def.meta {
            let base = written!(base).filter(|_| def.base != 0.0);
            for (key, span) in written!(min, max, if_max_changes, penalties, bonus, on_min).chain(base) {
                self.problems.error(span, format!("a meta attribute stores nothing, so it has no `{key}`"));
            }
            return;
        }
        if let (Some(Bound::Number(min)), Some(Bound::Number(max))) = (def.min, def.max)
            && min > max
        {
            self.problems.error(name.span, format!("the minimum of `{}` is over its maximum", name.value));
        } else if matches!(def.min, Some(Bound::Number(min)) if def.base < min)
            || matches!(def.max, Some(Bound::Number(max)) if def.base > max)
        {
            self.problems.warning(name.span, format!("the base of `{}` is outside its bounds", name.value));
        }
        if let Some(on_min) = on_min
            && def.min.is_none()
        {
            self.problems.warning(on_min.span, "`on_min` never runs without a `min`");
        }
        if let Some(rule) = if_max_changes
            && !matches!(def.max, Some(Bound::Attribute(_)))
        {
            self.problems.warning(rule.span, "`if_max_changes` does nothing unless `max` names an attribute");
        }
    }

    fn check_bounds(&mut self) {
        let attributes = &self.data.attributes;
        let name = |index: usize| &self.names.attributes.declared[index].name;
        let mut graph = Graph::new();
        let mut edges = Vec::new();
        let mut circular = false;
        for (bounded, attribute) in attributes.iter().enumerate() {
            for bound in [attribute.min, attribute.max] {
                let Some(Bound::Attribute(by)) = bound else { continue };
                let Some(def) = attributes.get(by.index()) else { continue };
                if def.meta {
                    let message = format!("`{}` is a meta attribute, so it cannot be a bound", def.name);
                    self.problems.error(name(bounded).span, message);
                }
                graph.add_edge(bounded, by.index());
                edges.push((bounded, by.index()));
            }
        }
        graph.each_cycle(|cycle| {
            let path = cycle.describe(|index| format!("`{}`", name(index).value));
            self.problems.error(name(cycle.0[0]).span, format!("this attribute is bounded by itself: {path}"));
            circular = true;
        });
        // Each pass drops the last edge of every chain of bounds, so any edge that is left starts too long a chain.
        for _ in 0..NESTING {
            let mut starts = vec![false; attributes.len()];
            for &(bounded, _) in &edges {
                starts[bounded] = true;
            }
            edges.retain(|&(_, bound)| starts[bound]);
        }
        if let Some(edge) = edges.first()
            && !circular
        {
            self.problems.error(name(edge.0).span, format!("the bounds of this attribute go over {NESTING} deep"));
        }
    }
}
