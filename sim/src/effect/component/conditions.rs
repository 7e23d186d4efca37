//! Components that decide whether an effect may be applied, be active, or stay.

use super::{Component, EffectStanding};
use crate::{
    Refusal, Scope, ScopeMut,
    rules::{ActiveWhile, Chance, ComponentDef, IfResumed, NeedsSource, RemoveWhen, Requires, Role},
    state::ActiveEffect,
    world::Sim,
};

impl Component for Requires {
    fn can_apply(&self, scope: &Scope<'_>) -> Result<(), Refusal> {
        scope.check(&self.0, Role::Holder)
    }
}

impl Component for Chance {
    fn can_apply(&self, scope: &Scope<'_>) -> Result<(), Refusal> {
        // A certain outcome needs no secret, so a client can predict it.
        let chance = scope.finite(self.0)?;
        let passes = chance >= 1.0 || chance > 0.0 && scope.random(u64::MAX)? < chance;
        if passes { Ok(()) } else { Err(Refusal::Chance) }
    }
}

impl Component for ActiveWhile {
    fn standing(&self, scope: &Scope<'_>) -> EffectStanding {
        match scope.holds(&self.0) {
            Some(true) => EffectStanding::Active,
            Some(false) => EffectStanding::Inhibited,
            None => EffectStanding::Unknown,
        }
    }
}

impl Component for IfResumed {
    fn resumed(&self, scope: &mut ScopeMut<'_>) {
        let Some(id) = scope.frame.instance else { return };
        scope.sim.restart_period(scope.frame.holder, id);
        if *self == Self::Execute {
            scope.sim.execute_period(scope.frame.holder, id);
        }
    }
}

impl Component for RemoveWhen {
    fn can_apply(&self, scope: &Scope<'_>) -> Result<(), Refusal> {
        if scope.holds(&self.0).ok_or(Refusal::Unknown)? { Err(Refusal::WouldBeRemoved) } else { Ok(()) }
    }

    fn standing(&self, scope: &Scope<'_>) -> EffectStanding {
        if scope.holds(&self.0) == Some(true) { EffectStanding::Remove } else { EffectStanding::Active }
    }
}

impl Component for NeedsSource {
    fn standing(&self, scope: &Scope<'_>) -> EffectStanding {
        if scope.world.is_gone(scope.source()) { EffectStanding::Remove } else { EffectStanding::Active }
    }
}

impl crate::World {
    /// A client lacks every other entity, which says nothing about them.
    fn is_gone(&self, source: Option<crate::EntityId>) -> bool {
        !self.predicts() && source.is_some_and(|source| self.store.state(source).is_none())
    }
}

impl Sim<'_> {
    pub(in crate::effect) fn needs_gone_source(&self, effect: &ActiveEffect) -> bool {
        self.world.is_gone(effect.spec.context.source)
            && self.rules.def(effect.def).components.contains(&ComponentDef::NeedsSource(NeedsSource))
    }
}
