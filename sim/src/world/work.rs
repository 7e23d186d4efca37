//! Counts the work of a tick, so that no mistake in the rules can keep a thread for long.
//!
//! Work is counted and not timed, so the same calls are cut short at the same place on every machine. At the budget,
//! timers, projectiles and areas wait for the next tick. At twice the budget, whatever is running is cut and players'
//! activations are refused. The room between the two lets players act while the timers are behind.

use std::collections::BTreeMap;

use super::{Phase, World};
use crate::{Cause, EventKind, Fault, Rules, id::*};

// The weights are in proportion to the measured times. The `growth` benchmark prints the time of a unit.
/// Reading one item of a list: a modifier, a watcher, or an effect for a query.
pub(crate) const LOOK: u64 = 1;
/// Testing one avatar against a shape, or one effect's conditions.
pub(crate) const TEST: u64 = 4;
/// Moving one avatar, projectile or area, or firing one timer.
pub(crate) const MOVE: u64 = 10;
/// One action, application, execution or activation.
pub(crate) const STEP: u64 = 25;
/// Making a projectile or an area, with its later end and with what a server does to replicate it.
pub(crate) const LAUNCH: u64 = 100;

/// A part of the rules that work or a fault is put down to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "each holds the id of its kind")]
pub enum Definition {
    Effect(EffectId),
    Ability(AbilityId),
    Spawn(SpawnId),
    /// Its avatar's movement, or the game's own calls on such an entity.
    Archetype(ArchetypeId),
}

impl Definition {
    /// Its table and name as the game's files have them, such as `effects.burn`.
    pub fn path(self, rules: &Rules) -> String {
        match self {
            Self::Effect(id) => format!("effects.{}", rules.effect_name(id)),
            Self::Ability(id) => format!("abilities.{}", rules.ability_name(id)),
            Self::Spawn(id) => format!("spawns.{}", rules.spawn_name(id)),
            Self::Archetype(id) => format!("archetypes.{}", rules.archetype_name(id)),
        }
    }
}

#[derive(Clone)]
pub(crate) struct WorkMeter {
    budget: u64,
    /// Since this tick began.
    spent: u64,
    /// What had been spent when the game's present call began. A call is never cut for what came before it.
    before_call: u64,
    /// The kind of projectile or area whose tick is running.
    pub spawn: Option<SpawnId>,
    /// Who spent it. This is kept only past a quarter of the budget, so an ordinary tick does not pay for it.
    spenders: BTreeMap<Definition, u64>,
}

impl WorkMeter {
    pub fn new(budget: u64) -> Self {
        Self { budget, spent: 0, before_call: 0, spawn: None, spenders: BTreeMap::new() }
    }

    pub fn begin_tick(&mut self) {
        self.spent = 0;
        self.spenders.clear();
    }

    pub fn begin_call(&mut self) {
        self.before_call = self.spent;
    }

    pub fn end_cascade(&mut self) {
        self.before_call = 0;
    }

    /// Whether what can wait for the next tick must do so.
    pub fn is_over_budget(&self) -> bool {
        self.spent > self.budget
    }

    /// Whether nothing more may run.
    pub fn is_exhausted(&self) -> bool {
        self.spent - self.before_call > self.budget.saturating_mul(2)
    }

    pub fn spenders(&self) -> impl Iterator<Item = (Definition, u64)> {
        self.spenders.iter().map(|(&definition, &spent)| (definition, spent))
    }
}

impl World {
    /// The units of work done since the present tick began, to compare with
    /// [`WorldBuilder::work_per_tick`](crate::WorldBuilder::work_per_tick).
    pub fn work(&self) -> u64 {
        self.meter.spent
    }

    pub(crate) fn charge(&mut self, entity: EntityId, cause: Cause, units: u64) {
        let was_over = self.meter.is_over_budget();
        self.meter.spent += units;
        if self.meter.spent <= self.meter.budget / 4 {
            return;
        }
        let definition = match (cause.effect, self.meter.spawn) {
            (None, Some(spawn)) => Some(Definition::Spawn(spawn)),
            _ => self.definition_behind(entity, cause),
        };
        if let Some(definition) = definition {
            *self.meter.spenders.entry(definition).or_default() += units;
        }
        // Between ticks nothing waits, and a game may set up as large a world as it likes.
        if !was_over && self.meter.is_over_budget() && self.phase != Phase::Between {
            self.emit(entity, cause, EventKind::Fault(Fault::Budget));
        }
    }

    pub(super) fn definition_behind(&self, entity: EntityId, cause: Cause) -> Option<Definition> {
        let archetype = || Some(Definition::Archetype(self.store.slot(entity)?.state.archetype));
        cause.effect.map(Definition::Effect).or(cause.ability.map(Definition::Ability)).or_else(archetype)
    }
}
