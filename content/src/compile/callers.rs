//! Finds the applications that are sure to be refused for want of a caller value.
//!
//! Only abilities and archetypes are looked at. They hand on no caller values, so what is written is all there is;
//! anything else may inherit some from Rust code.

use std::collections::{BTreeSet, HashMap};

use portent_sim::{
    CallerId, EffectId, SpawnId,
    internal::{AnyId, Passed, RulesData},
};

use super::{
    Compiler,
    summary::{ActionSummary, NodeSummary},
};
use crate::source::{Span, Text};

/// A place that applies an effect or makes a spawn, and has no caller values to hand on but those written there.
pub struct CallSite {
    span: Span,
    call: Call,
    given: Vec<CallerId>,
}

/// What a call site applies or launches, and how.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Call {
    /// By an `apply`.
    Applied(EffectId),
    /// By a list of names, which has no room for caller values.
    Listed(EffectId),
    /// As a cost or a cooldown.
    Committed(EffectId),
    /// By a `spawn`.
    Launched(SpawnId),
}

impl Compiler<'_> {
    pub(super) fn note_call_site(&mut self, span: Span, call: Call, passed: &Passed) {
        self.call_sites.push(CallSite { span, call, given: passed.caller.iter().map(|value| value.0).collect() });
    }

    pub(super) fn note_listed(&mut self, names: &[Text], effects: &[EffectId]) {
        for (name, &effect) in names.iter().zip(effects) {
            self.note_call_site(name.span, Call::Listed(effect), &Passed::default());
        }
    }

    pub(super) fn warn_of_missing_callers(&mut self) {
        if self.problems.has_errors() {
            return;
        }
        let mut needs = Needs { data: &self.data, effects: HashMap::new(), spawns: HashMap::new() };
        for CallSite { span, call, given } in &self.call_sites {
            let is_missing = |name: &CallerId| !given.contains(name);
            let missing = match *call {
                Call::Applied(effect) | Call::Listed(effect) | Call::Committed(effect) => {
                    needs.of_effect(effect).iter().copied().find(is_missing).map(|name| (name, effect))
                }
                Call::Launched(spawn) => needs.of_spawn(spawn).iter().copied().find(|need| is_missing(&need.0)),
            };
            let Some((name, effect)) = missing else { continue };
            let name = &self.names.callers.declared[name.index()].name.value;
            let effect = &self.data[effect].name;
            let refused = match call {
                Call::Committed(_) => "the ability",
                Call::Applied(_) | Call::Listed(_) | Call::Launched(_) => "it",
            };
            let message =
                format!("nothing gives `{effect}` the `caller.{name}` that it reads, so {refused} is refused");
            let help = match call {
                Call::Applied(_) | Call::Launched(_) => {
                    format!("add `caller = {{ {name} = ... }}` here, or to `{effect}` as a default")
                }
                Call::Listed(_) | Call::Committed(_) => format!(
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
                    && let Some(name) = NodeSummary::of(&data[id]).reads_caller
                {
                    read.insert(name);
                }
            });
            read.retain(|name| data[id].caller_defaults.iter().all(|default| default.0 != *name));
            read
        })
    }

    /// The caller values that the spawn's effects need and its actions do not give, each with one such effect.
    fn of_spawn(&mut self, id: SpawnId) -> &[(CallerId, EffectId)] {
        if !self.spawns.contains_key(&id) {
            let data = self.data;
            let mut applied: Vec<_> = data[id].while_inside.iter().map(|&effect| (effect, &[][..])).collect();
            data.each_id_within(&data[id], &mut |id| {
                let AnyId::BlockId(block) = id else { return };
                for action in &data[block] {
                    if let Some((effect, passed)) = ActionSummary::of(&action.kind).applies {
                        applied.push((effect, &passed.caller));
                    }
                }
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
