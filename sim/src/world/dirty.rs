//! Carries a change of an entity to the effects that read it.

use super::{World, work};
use crate::{EntityId, effect::Watcher, rules::Topic};

impl World {
    /// Notes that the entity has changed in these ways, and perhaps in others that have no topic.
    pub(crate) fn mark_dirty(&mut self, entity: EntityId, topics: &[Topic]) {
        self.queue_review(entity);
        for &topic in topics.iter().chain(&[Topic::Anything]) {
            self.mark_watchers(entity, topic);
        }
    }

    /// Has the entity's dirty effects and its runs looked at when the world next settles.
    pub(crate) fn queue_review(&mut self, entity: EntityId) {
        let Some(slot) = self.store.slot_mut(entity) else { return };
        let queue = &mut self.cascade.to_review;
        if slot.review_ticket.is_none_or(|ticket| queue.is_shielded(ticket)) {
            slot.review_ticket = Some(queue.push(entity));
        }
    }

    /// Nothing reports the passing of time or a move, so a review first looks whether either has happened.
    pub(crate) fn notice_motion(&mut self, entity: EntityId) {
        let stamp = Some((self.now, self.store.moves));
        let Some(slot) = self.store.slot_mut(entity).filter(|slot| slot.motion_seen != stamp) else { return };
        slot.motion_seen = stamp;
        self.mark_watchers(entity, Topic::Motion);
    }

    /// Leaves the entity's dirty effects to the end of a later tick.
    pub(crate) fn postpone_review(&mut self, entity: EntityId) {
        if let Some(slot) = self.store.touch_state(entity) {
            slot.review_postponed = true;
        }
    }

    fn mark_watchers(&mut self, entity: EntityId, topic: Topic) {
        let Some(slot) = self.store.slot_mut(entity).filter(|slot| !slot.watchers.is_empty()) else { return };
        // The list is taken out while the holders are changed, one of which may be this entity.
        let watchers = std::mem::take(&mut slot.watchers);
        let of_topic = watchers.range((topic, Watcher::FIRST)..).take_while(|&&(watched, _)| watched == topic);
        let mut marked = 0;
        for &(_, Watcher { holder, serial, .. }) in of_topic {
            marked += 1;
            if let Some(slot) = self.store.slot_mut(holder) {
                slot.effects.mark_dirty(serial);
            }
            if holder != entity {
                self.queue_review(holder);
            }
        }
        self.count(marked, work::TEST);
        if let Some(slot) = self.store.slot_mut(entity) {
            slot.watchers = watchers;
        }
    }
}
