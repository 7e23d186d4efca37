//! Granting abilities, and taking them away.

use crate::{
    AbilityChange, Cause, NewGrant, Refusal,
    expr::{Frame, Lineage},
    id::*,
    limits,
    rules::Topic,
    state::{GrantState, Num},
    world::Sim,
};

impl Sim<'_> {
    /// A second grant from the same giver and for the same item replaces the first one's level and input.
    pub fn grant(
        &mut self,
        frame: &Frame<'_>,
        entity: EntityId,
        new: NewGrant,
        effect: Option<Identity>,
    ) -> Result<(), Refusal> {
        let NewGrant { ability, level, input, source_object } = new;
        let input = input.or(self.rules.def(ability).input);
        let grants = &mut self.world.store.state_mut(entity).ok_or(Refusal::NoSuchEntity)?.grants;
        let id = frame.lineage.step(ability.index() as u64).identity.unless(|id| grants.iter().any(|it| it.id == id));
        let grant = GrantState {
            id,
            ability,
            level: Num::new(level),
            input,
            source_object,
            effect,
            leaving: false,
            buffered: None,
        };
        if let Some(same) =
            grants.iter_mut().find(|it| (it.ability, it.effect, it.source_object) == (ability, effect, source_object))
        {
            *same = GrantState { id: same.id, ..grant };
            return Ok(());
        }
        if grants.len() >= limits::GRANTS {
            self.world.fault(entity, frame.cause(), crate::Fault::Limit);
            return Err(Refusal::Limit);
        }
        grants.push(grant);
        self.world.mark_dirty(entity, &[Topic::Abilities]);
        let cause = Cause { identity: id, ..frame.cause() };
        self.report_ability(entity, cause, ability, AbilityChange::Granted);
        self.trigger_on_grant(entity, id, cause);
        Ok(())
    }

    /// Takes the grants at once, and cancels their runs whether or not they are cancellable.
    pub fn revoke(&mut self, entity: EntityId, cause: Cause, chosen: impl Fn(&GrantState) -> bool) {
        let grants = self.world.store.state(entity).map_or(&[][..], |state| &state.grants);
        let runs = self.runs_where(entity, |run| grants.iter().any(|grant| grant.id == run.grant && chosen(grant)));
        self.retire(entity, cause, chosen);
        for run in runs {
            self.end_run(entity, run, true);
        }
    }

    /// Lets the grants start nothing more. Each goes when its runs have ended.
    pub fn retire(&mut self, entity: EntityId, cause: Cause, chosen: impl Fn(&GrantState) -> bool) {
        self.each_grant(entity, chosen, |grant| grant.leaving = true);
        self.drop_finished_grants(entity, cause);
    }

    /// Frees the grants from the effect that gave them. One that the entity has for good already is not kept twice.
    pub fn keep_grants(&mut self, entity: EntityId, chosen: impl Fn(&GrantState) -> bool) {
        let Some(grants) = self.world.store.state_mut(entity).map(|state| &mut state.grants) else { return };
        let Some(index) = grants.iter().position(chosen) else { return };
        let GrantState { ability, source_object, .. } = grants[index];
        if grants
            .iter()
            .any(|it| (it.ability, it.source_object, it.effect, it.leaving) == (ability, source_object, None, false))
        {
            grants[index].leaving = true;
        } else {
            grants[index].effect = None;
        }
        self.drop_finished_grants(entity, Cause::default());
    }

    pub fn each_grant(
        &mut self,
        entity: EntityId,
        chosen: impl Fn(&GrantState) -> bool,
        change: impl Fn(&mut GrantState),
    ) {
        let Some(grants) = self.world.store.state_mut(entity).map(|state| &mut state.grants) else { return };
        for index in 0..grants.len() {
            if chosen(&grants[index]) {
                change(&mut grants[index]);
            }
        }
    }

    pub(super) fn drop_finished_grants(&mut self, entity: EntityId, cause: Cause) {
        while let Some(state) = self.world.store.state_mut(entity)
            && let Some(index) = (state.grants.iter())
                .position(|grant| grant.leaving && state.runs.iter().all(|run| run.grant != grant.id))
        {
            let grant = state.grants.remove(index);
            self.world.mark_dirty(entity, &[Topic::Abilities]);
            self.report_ability(entity, Cause { identity: grant.id, ..cause }, grant.ability, AbilityChange::Revoked);
            self.run_on_revoke(entity, grant);
        }
    }

    /// Runs `on_revoke` if this was the entity's last grant of the ability.
    fn run_on_revoke(&mut self, entity: EntityId, grant: GrantState) {
        let Some(slot) = self.world.store.live_slot(entity).filter(|slot| !slot.is_losing_body) else { return };
        if slot.state.is_granted(grant.ability) || !self.world.runs_here(&slot.state, grant.ability) {
            return;
        }
        let mut frame = Frame {
            ability: Some(grant.ability),
            level: grant.level,
            source_object: grant.source_object,
            ..Frame::new(entity, Some(entity), Lineage { identity: grant.id, ..Lineage::default() })
        };
        self.run_block(&mut frame, self.rules.def(grant.ability).on_revoke);
    }
}
