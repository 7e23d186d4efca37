//! Counted tags on an entity.

use crate::{
    Cause, EventKind, Fault, Rules,
    id::{EntityId, TagId},
    limits,
    state::{EntityState, TagCount},
    world::Sim,
};

impl EntityState {
    /// Descendants follow their ancestor directly, so those that match are one run of the list.
    fn tags_matching(&self, rules: &Rules, tag: TagId) -> impl Iterator<Item = &TagCount> {
        let first = self.tags.partition_point(|held| held.tag < tag);
        self.tags[first..].iter().take_while(move |held| rules.tag_matches(held.tag, tag))
    }

    pub(crate) fn has_tag(&self, rules: &Rules, tag: TagId) -> bool {
        self.tags_matching(rules, tag).next().is_some()
    }

    pub(crate) fn tag_count(&self, rules: &Rules, tag: TagId) -> u32 {
        self.tags_matching(rules, tag).fold(0, |sum, held| sum.saturating_add(held.count))
    }
}

impl Sim<'_> {
    pub fn add_tag(&mut self, entity: EntityId, tag: TagId, loose: bool, cause: Cause) {
        let Some(tags) = self.world.store.state_mut(entity).map(|state| &mut state.tags) else { return };
        match tags.binary_search_by_key(&tag, |held| held.tag) {
            Ok(index) if tags[index].count < u32::MAX => {
                tags[index].count += 1;
                tags[index].loose += u32::from(loose);
            }
            Err(index) if tags.len() < limits::TAGS => {
                tags.insert(index, TagCount { tag, count: 1, loose: loose.into() })
            }
            _ => return self.world.fault(entity, cause, Fault::Limit),
        }
        self.report_tag(entity, tag, true, cause);
    }

    /// A loose removal takes only a loose count, and any other only one that is not.
    pub fn remove_tag(&mut self, entity: EntityId, tag: TagId, loose: bool, cause: Cause) {
        let Some(tags) = self.world.store.state_mut(entity).map(|state| &mut state.tags) else { return };
        let Ok(index) = tags.binary_search_by_key(&tag, |held| held.tag) else { return };
        let held = &mut tags[index];
        if held.loose == if loose { 0 } else { held.count } {
            return;
        }
        held.count -= 1;
        held.loose -= u32::from(loose);
        if held.count == 0 {
            tags.remove(index);
        }
        self.report_tag(entity, tag, false, cause);
    }

    fn report_tag(&mut self, entity: EntityId, changed: TagId, added: bool, cause: Cause) {
        for tag in self.rules.tag_lineage(changed) {
            let new = self.world.store.state(entity).map_or(0, |state| state.tag_count(self.rules, tag));
            let old = if added { new - 1 } else { new.saturating_add(1) };
            self.world.emit(entity, cause, EventKind::TagChanged { tag, old, new });
            if old == 0 || new == 0 {
                self.trigger_on_tag(entity, tag, added, cause);
            }
        }
        self.world.disturb(entity);
    }
}
