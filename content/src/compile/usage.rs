//! What can be said only once everything is compiled: what specs must carry, and which names nothing uses.

use std::collections::BTreeSet;

use portent_sim::{
    TagId,
    internal::{AnyId, limits::CARRIED},
};

use super::{
    Compiler,
    names::Names,
    summary::{ActionSummary, NodeSummary},
};

impl Compiler<'_> {
    /// A spec carries the snapshots and the caller values that its effect reads, and has room for only so many.
    pub(super) fn check_what_specs_carry(&mut self) {
        let data = &self.data;
        let mut snapshots_of_effects = Vec::new();
        for (effect, declared) in data.effects.iter().zip(&self.names.effects.declared) {
            let mut snapshots = BTreeSet::new();
            let mut callers = BTreeSet::new();
            data.each_id_within(effect, &mut |id| {
                if let AnyId::SnapshotId(snapshot) = id {
                    snapshots.insert(snapshot);
                } else if let AnyId::ExprId(node) = id
                    && let Some(caller) = NodeSummary::of(&data[node]).reads_caller
                {
                    callers.insert(caller);
                }
            });
            self.problems.limit(declared.name.span, "snapshots in this effect", snapshots.len(), CARRIED);
            self.problems.limit(declared.name.span, "caller values that this effect reads", callers.len(), CARRIED);
            snapshots_of_effects.push(snapshots);
        }
        for spawn in &data.spawns {
            let mut snapshots = BTreeSet::new();
            data.each_id_within(spawn, &mut |id| {
                if let AnyId::SnapshotId(snapshot) = id {
                    snapshots.insert(snapshot);
                } else if let AnyId::EffectId(effect) = id
                    && let Some(of_effect) = snapshots_of_effects.get(effect.index())
                {
                    // Any more have been reported for the effect itself.
                    snapshots.extend(of_effect.iter().take(CARRIED));
                }
            });
            let Some(index) = self.names.spawns.index(&spawn.name) else { continue };
            let carried = snapshots.iter().filter(|&&id| !data[id].of_target).count();
            let span = self.names.spawns.declared[index].name.span;
            self.problems.limit(span, "snapshots in this spawn and its effects", carried, CARRIED);
        }
    }

    /// An error can hide a use, so this waits until there is none.
    pub(super) fn warn_of_unused(&mut self) {
        if self.problems.has_errors() {
            return;
        }
        self.count_indirect_uses();
        // Rust code may use archetypes and teams, and an input is declared by its use.
        let Names {
            tags,
            curves,
            sets,
            attributes,
            effects,
            abilities,
            timelines,
            spawns,
            archetypes: _,
            extensions,
            inputs: _,
            teams: _,
            callers,
            locals,
        } = &self.names;
        let kinds = [
            ("tag", tags),
            ("curve", curves),
            ("attribute set", sets),
            ("attribute", attributes),
            ("effect", effects),
            ("ability", abilities),
            ("timeline", timelines),
            ("spawn", spawns),
            ("extension", extensions),
            ("`let` name", locals),
        ];
        for (what, table) in kinds {
            for unused in table.declared.iter().filter(|declared| !declared.used) {
                self.problems.warning(unused.name.span, format!("{what} `{}` is never used", unused.name.value));
            }
        }
        let read = || callers.declared.iter().filter(|declared| declared.used).map(|read| read.name.as_str());
        for unread in callers.declared.iter().filter(|declared| !declared.used) {
            let help = self.problems.suggest(&unread.name, read());
            let problem =
                self.problems.warning(unread.name.span, format!("nothing reads `caller.{}`", unread.name.value));
            if let Some(help) = help {
                problem.help(help);
            }
        }
    }

    fn count_indirect_uses(&mut self) {
        // Descendants follow their ancestors, so going backwards carries a use all the way up.
        for index in (0..self.data.tags.len()).rev() {
            if self.names.tags.declared[index].used
                && let Some(parent) = self.data.tags[index].parent
            {
                self.mark_used::<TagId>(parent);
            }
        }
        if self.data.blocks.iter().flatten().any(|action| ActionSummary::of(&action.kind).grants_by_tags) {
            for (declared, ability) in self.names.abilities.declared.iter_mut().zip(&self.data.abilities) {
                declared.used |= !ability.tags.is_empty();
            }
        }
    }
}
