//! Brings the world to rest after a change: effects first, then the reports, then the abilities that listen.

use smallvec::SmallVec;

use super::{Reaction, Sim, Slot, work};
use crate::{Cause, Fault, id::EntityId};

/// Reviews in a row that may change one entity. Past that, its conditions are chasing each other.
const ROUNDS: u32 = 64;

/// How many reviews have changed each entity, in order of id.
type Rounds = SmallVec<[(EntityId, u32); 4]>;

impl Sim<'_> {
    /// Changes are reported only once effects have stopped changing, so one operation gives one event.
    pub fn settle(&mut self) {
        let mut rounds = Rounds::new();
        loop {
            if let Some(entity) = self.world.cascade.to_review.pop() {
                self.review_in_turn(entity, &mut rounds);
            } else if !self.world.cascade.changes.is_empty() {
                self.report_changes();
            } else if let Some(entity) = self.world.cascade.runs_to_check.pop() {
                if let Some(slot) = self.world.store.slot_mut(entity) {
                    slot.runs_unchecked = false;
                }
                self.check_runs(entity);
            } else if let Some(reaction) = self.world.cascade.reactions.pop() {
                rounds.clear();
                self.shielded(|sim| sim.react(reaction));
            } else {
                return;
            }
        }
    }

    /// Reviews an entity that has come off the queue, unless it has had all its rounds, and queues its runs.
    fn review_in_turn(&mut self, entity: EntityId, rounds: &mut Rounds) {
        if let Some(slot) = self.world.store.slot_mut(entity) {
            slot.review_ticket = None;
        }
        let counted = rounds.binary_search_by_key(&entity, |round| round.0);
        let so_far = counted.map_or(0, |index| rounds[index].1);
        if so_far < ROUNDS && self.shielded(|sim| sim.review(entity)) {
            match counted {
                Ok(index) => rounds[index].1 += 1,
                Err(index) => rounds.insert(index, (entity, 1)),
            }
            if so_far + 1 == ROUNDS {
                // What listens to each round may start the chase again, so it counts towards the cascade's length.
                self.world.cascade.lengthen(4 * ROUNDS);
                let effect = self.world.store.slot(entity).and_then(Slot::first_dirty).map(|effect| effect.def);
                self.world.fault(entity, Cause { effect, ..Cause::default() }, Fault::Cycle);
            }
        }
        if let Some(slot) = self.world.store.slot_mut(entity).filter(|slot| !slot.runs_unchecked) {
            slot.runs_unchecked = true;
            self.world.cascade.runs_to_check.push(entity);
        }
    }

    fn react(&mut self, reaction: Reaction) {
        self.world.count(1, work::REVIEW);
        match reaction {
            Reaction::Wait(firing) => self.fire_wait(firing),
            Reaction::Trigger(triggered) => self.fire_trigger(triggered),
            Reaction::Cancel(entity, run) => self.end_run(entity, run, true),
            Reaction::AfterChange(change, new) => self.after_change(&change, new),
        }
    }
}
