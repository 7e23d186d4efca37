//! Counted tags on an entity.

use smallvec::SmallVec;

use crate::{
    Cause, EventKind, Fault, Rules,
    id::{EntityId, TagId},
    limits,
    rules::Topic,
    state::{EntityState, TagCount},
    world::Sim,
};

impl EntityState {
    /// Descendants follow their ancestor directly, so those that match are one run of the list.
    pub(crate) fn tags_matching(&self, rules: &Rules, tag: TagId) -> impl Iterator<Item = &TagCount> {
        let first = self.tags.partition_point(|held| held.tag < tag);
        self.tags[first..].iter().take_while(move |held| rules.tag_matches(held.tag, tag))
    }

    /// Whether it holds the tag or a descendant.
    pub fn has_tag(&self, rules: &Rules, tag: TagId) -> bool {
        self.tags_matching(rules, tag).next().is_some()
    }

    /// How often it holds the tag itself, without its descendants.
    pub fn exact_tag_count(&self, tag: TagId) -> u32 {
        self.tags.binary_search_by_key(&tag, |held| held.tag).map_or(0, |index| self.tags[index].count)
    }

    /// How often it holds the tag and its descendants.
    pub fn tag_count(&self, rules: &Rules, tag: TagId) -> u32 {
        self.tags_matching(rules, tag).fold(0, |sum, held| sum.saturating_add(held.count))
    }
}

/// For each ancestor of an entity's tags, how often it holds the descendants, so that a change need not add them up.
#[derive(Clone, Default)]
pub(crate) struct TagTotals(SmallVec<[(TagId, u64); 8]>);

impl TagTotals {
    pub fn recount(&mut self, rules: &Rules, tags: &[TagCount]) {
        self.0.clear();
        for held in tags {
            self.add(rules, held.tag, held.count.into());
        }
    }

    /// Takes in a change to the count of `tag` itself.
    fn add(&mut self, rules: &Rules, tag: TagId, change: i64) {
        for ancestor in rules.tag_lineage(tag).skip(1) {
            let index = self.find(ancestor).unwrap_or_else(|index| {
                self.0.insert(index, (ancestor, 0));
                index
            });
            self.0[index].1 = self.0[index].1.saturating_add_signed(change);
            if self.0[index].1 == 0 {
                self.0.remove(index);
            }
        }
    }

    fn descendants_of(&self, tag: TagId) -> u64 {
        self.find(tag).map_or(0, |index| self.0[index].1)
    }

    /// They are in order of id.
    fn find(&self, tag: TagId) -> Result<usize, usize> {
        self.0.binary_search_by_key(&tag, |total| total.0)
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
        let Some(slot) = self.world.store.slot_mut(entity) else { return };
        slot.tag_totals.add(self.rules, changed, if added { 1 } else { -1 });
        // An `exact` query sees this even while a descendant keeps the total above zero.
        let came_or_went = slot.state.exact_tag_count(changed) == u32::from(added);
        for tag in self.rules.tag_lineage(changed) {
            let Some(slot) = self.world.store.slot(entity) else { return };
            let total = u64::from(slot.state.exact_tag_count(tag)) + slot.tag_totals.descendants_of(tag);
            let new = u32::try_from(total).unwrap_or(u32::MAX);
            let old = if added { new - 1 } else { new.saturating_add(1) };
            self.world.emit(entity, cause, EventKind::TagChanged { tag, old, new });
            if old == 0 || new == 0 {
                self.trigger_on_tag(entity, tag, added, cause);
            }
            if old == 0 || new == 0 || tag == changed && came_or_went {
                self.world.mark_dirty(entity, &[Topic::Tag(tag), Topic::TagCount(tag)]);
            } else {
                self.world.mark_dirty(entity, &[Topic::TagCount(tag)]);
            }
        }
    }
}
