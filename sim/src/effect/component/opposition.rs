//! Components that refuse, inhibit, block or remove something else.

use super::{Component, Opposed};
use crate::{
    Refusal, Removal, Scope, ScopeMut, SpecRef,
    rules::{BlocksAbilities, BlocksInputs, EffectQuery, ImmuneTo, Removes, Suppresses},
};

fn refuse_matching(queries: &[EffectQuery], scope: &Scope<'_>, spec: SpecRef<'_>) -> Result<(), Refusal> {
    match scope.frame.effect {
        Some(own) if queries.iter().any(|query| query.matches(spec.rules, spec.effect, spec.data)) => {
            Err(Refusal::Immune(own))
        }
        _ => Ok(()),
    }
}

impl Component for ImmuneTo {
    fn allows(&self, scope: &Scope<'_>, opposed: Opposed<'_>) -> Result<(), Refusal> {
        let Opposed::Application(spec) = opposed else { return Ok(()) };
        refuse_matching(&self.0, scope, spec)
    }
}

/// Never its own kind, whose instances would switch each other off and on without end.
impl Component for Suppresses {
    fn allows(&self, scope: &Scope<'_>, opposed: Opposed<'_>) -> Result<(), Refusal> {
        match opposed {
            Opposed::Effect(effect) if Some(effect.id()) != scope.frame.effect => {
                refuse_matching(&self.0, scope, effect.spec())
            }
            _ => Ok(()),
        }
    }
}

impl Component for BlocksAbilities {
    fn allows(&self, scope: &Scope<'_>, opposed: Opposed<'_>) -> Result<(), Refusal> {
        let Opposed::Ability(ability) = opposed else { return Ok(()) };
        let blocked = scope.rules().first_match(&scope.rules().def(ability).tags, &self.0);
        blocked.map_or(Ok(()), |tag| Err(Refusal::Blocked(Some(tag))))
    }
}

impl Component for BlocksInputs {
    fn allows(&self, _: &Scope<'_>, opposed: Opposed<'_>) -> Result<(), Refusal> {
        match opposed {
            Opposed::Input(input) if self.0.contains(&input) => Err(Refusal::InputBlocked(input)),
            _ => Ok(()),
        }
    }
}

impl Component for Removes {
    fn applied(&self, ScopeMut { sim, frame, .. }: &mut ScopeMut<'_>) {
        for query in &self.0 {
            for (id, effect) in sim.matching(frame.holder, query) {
                if Some(effect) != frame.effect {
                    sim.remove_effect(frame.holder, id, Removal::Removed);
                }
            }
        }
    }
}
