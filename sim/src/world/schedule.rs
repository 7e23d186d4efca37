//! Finds what a tick must look at, so that an idle entity costs nothing.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{Sim, Turn, World};
use crate::{
    Cause, EventKind, Fault, Rules, Tick,
    ability::timeline_due,
    id::{EntityId, Identity},
    state::EntityState,
    time::{Moment, Span},
};

/// Timers that may fire in one tick. The rest wait for the next.
const TIMERS_PER_TICK: u32 = 1 << 20;

#[derive(Clone, Default)]
pub(super) struct Schedule {
    /// An entry counts only while it is its entity's `due`, and may be earlier than any timer that it still has.
    timers: BinaryHeap<Reverse<(Due, Turn)>>,
    /// Entities with something to do on every tick, in the order of this tick.
    awake: Vec<Turn>,
}

impl Schedule {
    pub fn begin(&mut self, tick: Tick) {
        Turn::redraw(&mut self.awake, tick);
    }
}

/// The fields are in the order in which timers fire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Due {
    tick: Tick,
    /// Effects come first, so that a stun ending on this tick cannot block this tick's cast.
    of_ability: bool,
    at: Moment,
    /// Executions come before expiries, and waits before marks.
    second: bool,
    age: Moment,
}

#[derive(Clone, Copy)]
enum Timer {
    Execution(Identity),
    Expiry(Identity),
    Wait(Identity, usize),
    Timeline,
}

fn next_timer(rules: &Rules, state: &EntityState) -> Option<(Due, Timer)> {
    let mut next: Option<(Due, Timer)> = None;
    let mut offer = |at: Option<Moment>, age, timer| {
        let Some(at) = at else { return };
        let of_ability = matches!(timer, Timer::Wait(..) | Timer::Timeline);
        let second = matches!(timer, Timer::Expiry(_) | Timer::Timeline);
        let due = Due { tick: at.due_tick(), of_ability, at, second, age };
        if next.is_none_or(|next| due < next.0) {
            next = Some((due, timer));
        }
    };
    for effect in &state.effects {
        offer(effect.period.map(|period| period.next()), effect.started, Timer::Execution(effect.id));
        let ends = effect.stack_ends.first().copied().or(effect.timer.map(|timer| timer.ends));
        offer(ends, effect.started, Timer::Expiry(effect.id));
    }
    for run in state.runs.iter().filter(|run| !run.suspended) {
        for (index, wait) in run.waits.iter().enumerate() {
            offer(wait.due, Moment::default(), Timer::Wait(run.id, index));
        }
    }
    offer(state.timeline.map(|playing| timeline_due(rules, &playing).0), Moment::default(), Timer::Timeline);
    next
}

/// Whether something of the entity's reads what changes without notice.
fn is_restless(rules: &Rules, state: &EntityState) -> bool {
    state.effects.iter().any(|effect| rules.linked(effect.def).restless)
        || state.runs.iter().any(|run| rules.links().abilities[run.ability.index()].restless)
}

fn is_busy(rules: &Rules, state: &EntityState) -> bool {
    state.inputs != 0 || state.avatar.is_some_and(|avatar| !avatar.is_at_rest()) || is_restless(rules, state)
}

impl World {
    /// Takes in the timers of every entity that has been touched.
    pub(super) fn reschedule(&mut self) {
        let Self { setup, store, schedule, tick, .. } = self;
        while let Some(id) = store.pop_stale() {
            let Some(slot) = store.slot_mut(id).filter(|slot| !slot.departed) else { continue };
            if let Some((due, _)) = next_timer(&setup.rules, &slot.state)
                && slot.due.is_none_or(|scheduled| due < scheduled)
            {
                slot.due = Some(due);
                schedule.timers.push(Reverse((due, Turn::of(&slot.state, due.tick))));
            }
            if !slot.awake && is_busy(&setup.rules, &slot.state) {
                slot.awake = true;
                let turn = Turn::of(&slot.state, *tick);
                if let Err(index) = schedule.awake.binary_search(&turn) {
                    schedule.awake.insert(index, turn);
                }
            }
        }
        if schedule.timers.len() > 4 * store.count() + 64 {
            let mut timers = std::mem::take(&mut schedule.timers).into_vec();
            timers.retain(|Reverse((due, turn))| store.slot(turn.entity()).is_some_and(|slot| slot.due == Some(*due)));
            timers.sort_unstable();
            timers.dedup();
            schedule.timers = timers.into();
        }
    }

    pub(super) fn clear_schedule(&mut self, only: EntityId) {
        self.schedule.timers.clear();
        self.schedule.awake.clear();
        if let Some(slot) = self.store.slot_mut(only) {
            (slot.due, slot.awake) = (None, false);
        }
    }

    /// Takes those that fell asleep in this tick off the list, all in one pass.
    pub(super) fn drop_sleepers(&mut self) {
        self.schedule.awake.retain(|turn| self.store.slot(turn.entity()).is_some_and(|slot| slot.awake));
    }

    fn pop_due(&mut self) -> Option<(EntityId, Moment, Timer)> {
        loop {
            self.reschedule();
            let Reverse((due, turn)) = *self.schedule.timers.peek().filter(|entry| entry.0.0.tick <= self.tick)?;
            self.schedule.timers.pop();
            let id = turn.entity();
            let Some(slot) = self.store.slot_mut(id).filter(|slot| slot.due == Some(due) && !slot.departed) else {
                continue;
            };
            let next = next_timer(&self.setup.rules, &slot.state);
            slot.due = next.map(|next| next.0).filter(|&next| next != due);
            match next {
                Some((next, timer)) if next == due => return Some((id, due.at, timer)),
                Some((later, _)) => self.schedule.timers.push(Reverse((later, Turn::of(&slot.state, later.tick)))),
                None => {}
            }
        }
    }
}

impl Sim<'_> {
    /// Steps 1 and 2 of a tick. Each timer changes its entity, which schedules the next.
    pub(super) fn run_timers(&mut self) {
        let mut fired = 0;
        while let Some((entity, at, timer)) = self.world.pop_due() {
            self.world.now = at;
            self.cascade(|sim| match timer {
                Timer::Execution(effect) => sim.pass_period(entity, effect),
                Timer::Expiry(effect) => sim.expire(entity, effect, Span::default()),
                Timer::Wait(run, index) => sim.fire_timed_wait(entity, run, index),
                Timer::Timeline => sim.advance_timeline(entity),
            });
            fired += 1;
            if fired == TIMERS_PER_TICK {
                self.world.emit(entity, Cause::default(), EventKind::Fault(Fault::Cascade));
                break;
            }
        }
        self.world.now = Moment::of(self.world.tick);
    }

    /// Runs `act` as a cascade of its own on each entity that is awake, and on each that it wakes further on.
    pub(super) fn for_each_awake(&mut self, act: impl Fn(&mut Self, EntityId)) {
        self.world.reschedule();
        let mut index = 0;
        while let Some(&turn) = self.world.schedule.awake.get(index) {
            self.cascade(|sim| act(sim, turn.entity()));
            let awake = &self.world.schedule.awake;
            index = match awake.get(index) {
                Some(&still) if still == turn => index + 1,
                _ => awake.partition_point(|&other| other <= turn),
            };
        }
    }

    /// Looks again at what reads space or time, and lets the entity sleep if it has nothing to do.
    pub(super) fn follow_motion(&mut self, entity: EntityId) {
        match self.world.store.state(entity) {
            Some(state) if is_restless(self.rules, state) => self.world.cascade.unsettle(entity),
            Some(state) if is_busy(self.rules, state) => {}
            _ => {
                if let Some(slot) = self.world.store.slot_mut(entity) {
                    slot.awake = false;
                }
            }
        }
    }
}
