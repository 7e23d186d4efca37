//! Logs a room's faults by name, at a rate that no game can raise.

use std::time::Duration;

use portent_sim::{
    Event, Fault, Rules, Tick, World,
    internal::{Definition, WorldInternal},
};

/// In this time each fault of each definition is logged once, and then once more with how often it came again.
const WINDOW: Duration = Duration::from_secs(60);
/// How many different ones a window tells apart. Further ones are only counted.
const DISTINCT: usize = 8;

#[derive(Default)]
pub(super) struct FaultLog {
    /// None while no window is open.
    window_ends: Option<Tick>,
    logged: Vec<Logged>,
    /// Faults in this window that found no place in `logged`.
    others: u64,
}

struct Logged {
    fault: Fault,
    definition: Option<Definition>,
    repeats: u64,
}

impl FaultLog {
    pub fn note(&mut self, world: &World, event: &Event, fault: Fault) {
        let rules = world.rules();
        let definition = world.definition_of(event);
        self.window_ends.get_or_insert_with(|| world.tick() + rules.tick_rate().ticks(WINDOW));
        let same = |logged: &&mut Logged| logged.fault == fault && logged.definition == definition;
        if let Some(logged) = self.logged.iter_mut().find(same) {
            logged.repeats += 1;
        } else if self.logged.len() < DISTINCT {
            self.logged.push(Logged { fault, definition, repeats: 0 });
            tracing::warn!(
                fault = fault.code(),
                definition = definition.map(|definition| definition.path(rules)),
                ability = event.cause.ability.map(|ability| rules.ability_name(ability)),
                archetype = world.entity(event.entity).map(|entity| rules.archetype_name(entity.archetype())),
                "{fault}"
            );
        } else {
            self.others += 1;
        }
    }

    /// Closes the window if its time is up.
    pub fn end_tick(&mut self, world: &World) {
        if self.window_ends.is_some_and(|ends| ends <= world.tick()) {
            self.flush(world.rules());
        }
    }

    /// Logs what has only been counted so far, and closes the window.
    pub fn flush(&mut self, rules: &Rules) {
        let Self { window_ends: _, logged, others } = std::mem::take(self);
        for Logged { fault, definition, repeats } in logged {
            if repeats > 0 {
                let definition = definition.map(|definition| definition.path(rules));
                tracing::warn!(fault = fault.code(), definition, repeats, "a fault came again");
            }
        }
        if others > 0 {
            tracing::warn!(count = others, "further faults were counted and not logged");
        }
    }
}
