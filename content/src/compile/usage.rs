//! What can be said only once everything is compiled: what specs must carry, and which names nothing uses.

use std::collections::BTreeSet;

use portent_sim::{
    TagId,
    internal::{AbilityQuery, ActionKind, AnyId, Node, limits::CARRIED},
};

use super::Compiler;

impl Compiler<'_> {
    pub(super) fn check_what_specs_carry(&mut self) {
        let data = &self.data;
        let mut snapshots_of_effects = Vec::new();
        for (effect, declared) in data.effects.iter().zip(&self.names.effects.declared) {
            let (mut snapshots, mut callers) = (BTreeSet::new(), BTreeSet::new());
            data.each_id_within(effect, &mut |id| match id {
                AnyId::SnapshotId(id) => drop(snapshots.insert(id)),
                AnyId::ExprId(id) if matches!(data[id], Node::Caller(_)) => drop(callers.insert(id)),
                _ => {}
            });
            self.problems.limit(declared.name.span, "snapshots in this effect", snapshots.len(), CARRIED);
            self.problems.limit(declared.name.span, "caller values that this effect reads", callers.len(), CARRIED);
            snapshots_of_effects.push(snapshots);
        }
        for spawn in &data.spawns {
            let mut snapshots = BTreeSet::new();
            data.each_id_within(spawn, &mut |id| match id {
                AnyId::SnapshotId(id) => drop(snapshots.insert(id)),
                AnyId::EffectId(id) => {
                    snapshots.extend(snapshots_of_effects.get(id.index()).into_iter().flatten().take(CARRIED))
                }
                _ => {}
            });
            let Some(index) = self.names.spawns.index(&spawn.name) else { continue };
            let carried = snapshots.iter().filter(|&&id| !data[id].of_target).count();
            let span = self.names.spawns.declared[index].name.span;
            self.problems.limit(span, "snapshots in this spawn and its effects", carried, CARRIED);
        }
    }

    /// An error can hide a use, so this waits until there is none. Archetypes are left out: Rust code spawns them.
    pub(super) fn warn_of_unused(&mut self) {
        if self.problems.has_errors() {
            return;
        }
        self.count_indirect_uses();
        let names = &self.names;
        let kinds = [
            ("tag", &names.tags),
            ("curve", &names.curves),
            ("attribute set", &names.sets),
            ("attribute", &names.attributes),
            ("effect", &names.effects),
            ("ability", &names.abilities),
            ("timeline", &names.timelines),
            ("spawn", &names.spawns),
            ("extension", &names.extensions),
            ("`let` name", &names.locals),
        ];
        for (what, table) in kinds {
            for unused in table.declared.iter().filter(|declared| !declared.used) {
                self.problems.warning(unused.name.span, format!("{what} `{}` is never used", unused.name.value));
            }
        }
        let read = || names.callers.declared.iter().filter(|declared| declared.used).map(|read| read.name.as_str());
        for unread in names.callers.declared.iter().filter(|declared| !declared.used) {
            let help = self.problems.suggest(&unread.name, read());
            let problem =
                self.problems.warning(unread.name.span, format!("nothing reads `caller.{}`", unread.name.value));
            help.into_iter().for_each(|help| problem.help(help));
        }
    }

    fn count_indirect_uses(&mut self) {
        // Descendants follow their ancestors, so going backwards carries a use all the way up.
        for index in (0..self.data.tags.len()).rev() {
            if let (Some(parent), true) = (self.data.tags[index].parent, self.names.tags.declared[index].used) {
                self.mark_used::<TagId>(parent);
            }
        }
        let by_tags = |kind: &ActionKind| matches!(kind, ActionKind::Grant { abilities: AbilityQuery::Tagged(_), .. });
        if self.data.blocks.iter().flatten().any(|action| by_tags(&action.kind)) {
            for (declared, ability) in self.names.abilities.declared.iter_mut().zip(&self.data.abilities) {
                declared.used |= !ability.tags.is_empty();
            }
        }
    }
}
