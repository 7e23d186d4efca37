//! Finds the applications that are sure to be refused for want of a caller value.
//!
//! Only abilities and archetypes are looked at. They hand on no caller values, so what is written is all there is;
//! anything else may inherit some from Rust code.

use std::collections::{BTreeSet, HashMap};

use portent_sim::{
    CallerId, EffectId, SpawnId,
    internal::{ActionKind, AnyId, Node, Passed, RulesData},
};

use super::Compiler;
use crate::source::{Span, Text};

/// A place where a spec or a spawn is made that inherits nothing.
pub struct Origin {
    span: Span,
    made: Made,
    given: Vec<CallerId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Made {
    /// By an `apply`.
    Applied(EffectId),
    /// By a list of names, which has no room for caller values.
    Listed(EffectId),
    /// As a cost or a cooldown.
    Committed(EffectId),
    Spawned(SpawnId),
}

impl Compiler<'_> {
    pub(super) fn note_origin(&mut self, span: Span, made: Made, passed: &Passed) {
        self.origins.push(Origin { span, made, given: passed.caller.iter().map(|value| value.0).collect() });
    }

    pub(super) fn note_listed(&mut self, names: &[Text], effects: &[EffectId]) {
        for (name, &effect) in names.iter().zip(effects) {
            self.note_origin(name.span, Made::Listed(effect), &Passed::default());
        }
    }

    pub(super) fn warn_of_missing_callers(&mut self) {
        if self.problems.has_errors() {
            return;
        }
        let mut needs = Needs { data: &self.data, effects: HashMap::new(), spawns: HashMap::new() };
        for Origin { span, made, given } in &self.origins {
            let is_missing = |name: &CallerId| !given.contains(name);
            let missing = match *made {
                Made::Applied(effect) | Made::Listed(effect) | Made::Committed(effect) => {
                    needs.of_effect(effect).iter().copied().find(is_missing).map(|name| (name, effect))
                }
                Made::Spawned(spawn) => needs.of_spawn(spawn).iter().copied().find(|need| is_missing(&need.0)),
            };
            let Some((name, effect)) = missing else { continue };
            let (name, effect) = (&self.names.callers.declared[name.index()].name.value, &self.data[effect].name);
            let refused = if matches!(made, Made::Committed(_)) { "the ability" } else { "it" };
            let message =
                format!("nothing gives `{effect}` the `caller.{name}` that it reads, so {refused} is refused");
            let help = match made {
                Made::Applied(_) | Made::Spawned(_) => {
                    format!("add `caller = {{ {name} = ... }}` here, or to `{effect}` as a default")
                }
                Made::Listed(_) | Made::Committed(_) => format!(
                    "add `caller = {{ {name} = ... }}` to `{effect}` as a default, or read `level` or an attribute"
                ),
            };
            self.problems.warning(*span, message).help(help);
        }
    }
}

/// The caller values that are read and have no default, worked out once for each definition.
struct Needs<'a> {
    data: &'a RulesData,
    effects: HashMap<EffectId, BTreeSet<CallerId>>,
    spawns: HashMap<SpawnId, Vec<(CallerId, EffectId)>>,
}

impl Needs<'_> {
    fn of_effect(&mut self, id: EffectId) -> &BTreeSet<CallerId> {
        let data = self.data;
        self.effects.entry(id).or_insert_with(|| {
            let mut read = BTreeSet::new();
            data.each_id_within(&data[id], &mut |id| {
                if let AnyId::ExprId(id) = id
                    && let Node::Caller(name) = data[id]
                {
                    read.insert(name);
                }
            });
            read.retain(|name| data[id].caller_defaults.iter().all(|default| default.0 != *name));
            read
        })
    }

    /// Those of the effects that it applies, each with one effect that needs it.
    fn of_spawn(&mut self, id: SpawnId) -> &[(CallerId, EffectId)] {
        if !self.spawns.contains_key(&id) {
            let data = self.data;
            let mut applied: Vec<_> = data[id].while_inside.iter().map(|&effect| (effect, &[][..])).collect();
            data.each_id_within(&data[id], &mut |id| {
                let AnyId::BlockId(block) = id else { return };
                applied.extend(data[block].iter().filter_map(|action| match &action.kind {
                    ActionKind::Apply { effect, passed, .. } => Some((*effect, &passed.caller[..])),
                    _ => None,
                }));
            });
            let mut needs = Vec::new();
            for (effect, given) in applied {
                let missing = self.of_effect(effect).iter().filter(|&&name| given.iter().all(|value| value.0 != name));
                needs.extend(missing.map(|&name| (name, effect)));
            }
            needs.sort_unstable();
            needs.dedup_by_key(|need| need.0);
            self.spawns.insert(id, needs);
        }
        &self.spawns[&id]
    }
}
