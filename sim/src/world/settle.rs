//! Brings the world to rest after a change: effects first, then the reports, then the abilities that listen.

use smallvec::SmallVec;

use super::{Reaction, Sim};
use crate::{Cause, Fault, id::EntityId};

/// Reviews in a row that may change one entity. Past that, its conditions are chasing each other.
const ROUNDS: u32 = 64;

impl Sim<'_> {
    /// Changes are reported only once effects have stopped changing, so one operation gives one event.
    pub fn settle(&mut self) {
        let mut rounds = SmallVec::<[(EntityId, u32); 4]>::new();
        loop {
            if let Some(entity) = self.world.cascade.unsettled.pop() {
                let counted = rounds.iter().position(|round| round.0 == entity);
                if counted.is_none_or(|index| rounds[index].1 < ROUNDS) && self.shielded(|sim| sim.review(entity)) {
                    let index = counted.unwrap_or_else(|| {
                        rounds.push((entity, 0));
                        rounds.len() - 1
                    });
                    rounds[index].1 += 1;
                    if rounds[index].1 == ROUNDS {
                        // What listens to each round may start the chase again, so it comes out of the budget.
                        self.world.cascade.spend(4 * ROUNDS);
                        self.world.fault(entity, Cause::default(), Fault::Cycle);
                    }
                }
                if !self.world.cascade.unwatched.contains(&entity) {
                    self.world.cascade.unwatched.push(entity);
                }
            } else if !self.world.cascade.changes.is_empty() {
                self.report_changes();
            } else if let Some(entity) = self.world.cascade.unwatched.pop() {
                self.watch(entity);
            } else if let Some(reaction) = self.world.cascade.reactions.pop() {
                rounds.clear();
                self.shielded(|sim| sim.react(reaction));
            } else {
                return;
            }
        }
    }

    fn react(&mut self, reaction: Reaction) {
        match reaction {
            Reaction::Wait(firing) => self.fire_wait(firing),
            Reaction::Trigger(triggered) => self.fire_trigger(triggered),
            Reaction::Cancel(entity, run) => self.end_run(entity, run, true),
            Reaction::AfterChange(change, new) => self.after_change(&change, new),
        }
    }
}
