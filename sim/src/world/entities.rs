//! Entities coming into the world and leaving it.

use glam::Vec3;

use super::{NewGrant, Sim, World};
use crate::{
    AbilityChange, Cause, CuePhase, EventKind, Refusal, Removal,
    expr::{Frame, Lineage},
    id::*,
    rules::{Passed, RulesInternal, Topic},
    space,
    state::{AttributeState, Avatar, EntityState, Num},
};

/// An entity to spawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct NewEntity {
    archetype: ArchetypeId,
    team: Option<TeamId>,
    place: [f32; 3],
    owned: bool,
}

impl NewEntity {
    /// One of this archetype, at the origin, without a team or a player.
    pub fn new(archetype: ArchetypeId) -> Self {
        Self { archetype, team: None, place: [0.0; 3], owned: false }
    }

    /// Its team. An entity without one is the enemy of all others.
    pub fn team(self, team: impl Into<Option<TeamId>>) -> Self {
        Self { team: team.into(), ..self }
    }

    /// Where its avatar stands, which is also its home.
    pub fn at(self, place: [f32; 3]) -> Self {
        Self { place, ..self }
    }

    /// A player controls it, so its `local_only` abilities run on their client alone.
    pub fn owned(self) -> Self {
        Self { owned: true, ..self }
    }
}

impl World {
    /// Adds an entity with its archetype's attributes, tags, abilities and effects. A client's world refuses.
    pub fn spawn(&mut self, new: NewEntity) -> Result<EntityId, Refusal> {
        let data = self.rules().data();
        let known = new.archetype.index() < data.archetypes.len()
            && new.team.is_none_or(|team| team.index() < data.teams.len());
        if !known {
            return Err(Refusal::Invalid);
        }
        let place = space::checked(new.place).ok_or(Refusal::Invalid)?;
        if self.predicts() {
            return Err(Refusal::Unknown);
        }
        let id = self.store.new_id().ok_or(Refusal::Limit)?;
        self.call(|sim, lineage| sim.create(id, new, place, lineage));
        Ok(id)
    }

    /// Removes an entity. Its effects and abilities end without running any actions; effects that it caused on
    /// others stay, and read its last values, unless they say `if_source_gone = "remove"`.
    pub fn despawn(&mut self, entity: EntityId) -> Result<(), Refusal> {
        if self.predicts() {
            return Err(Refusal::Unknown);
        }
        self.call_on(entity, |sim, frame| {
            sim.despawn(entity, frame.cause());
            Ok(())
        })
    }
}

impl Sim<'_> {
    fn create(&mut self, id: EntityId, new: NewEntity, place: Vec3, lineage: Lineage) {
        let archetype = self.rules.def(new.archetype);
        let attributes = archetype.attributes.iter().map(|&(id, base)| {
            let base = if self.rules.def(id).meta { Num::ZERO } else { Num::new(base) };
            AttributeState { id, base, current: base, ..AttributeState::default() }
        });
        let avatar = archetype.avatar.as_ref().map(|def| {
            let grounded = space::stands_at(&*self.setup.level, def, place);
            Avatar { position: place.into(), home: place.into(), grounded, ..Avatar::default() }
        });
        let salt = if self.rules.links().luck { mix(!self.world.seed ^ mix(id.get().into())) as u32 } else { 0 };
        self.world.store.put(&EntityState {
            id,
            archetype: new.archetype,
            team: new.team,
            owned: new.owned,
            salt,
            attributes: attributes.collect(),
            avatar,
            ..EntityState::default()
        });
        if avatar.is_some() {
            self.world.space.grid.insert(id, place);
        }
        let frame = Frame::new(id, Some(id), lineage);
        self.world.emit(id, frame.cause(), EventKind::Spawned);
        let clamped = self.clamp_starting_values(&frame);
        for &tag in &archetype.grants_tags {
            self.add_tag(id, tag, true, frame.cause());
        }
        for (index, &effect) in archetype.effects.iter().enumerate() {
            let _ = self.apply_from(&frame.step(index as u64), effect, id, Some(id), &Passed::default(), 1);
        }
        self.restore_starting_values(&frame, &clamped);
        // Abilities come last, so that a passive one starts on an entity that is whole.
        for &ability in &archetype.abilities {
            let _ = self.grant(&frame, id, NewGrant::new(ability), None);
        }
    }

    fn despawn(&mut self, entity: EntityId, cause: Cause) {
        let Some(last) = self.world.store.state(entity).cloned() else { return };
        self.world.store.depart(entity);
        self.detach_effects(entity);
        if let Some(avatar) = last.avatar {
            self.world.space.grid.remove(entity, avatar.position.vec());
        }
        for run in &last.runs {
            let cause = Frame::of_run(self.rules, &last, run).cause();
            let change = AbilityChange::Ended { cancelled: true };
            self.world.emit(
                entity,
                Cause { identity: run.id, ..cause },
                EventKind::Ability { ability: run.ability, change },
            );
        }
        for cue in &last.cues {
            self.report_cue(entity, cue, CuePhase::Stop, cause);
        }
        for effect in &last.effects {
            self.finish_removal(entity, effect, Removal::Despawned);
        }
        self.world.emit(entity, cause, EventKind::Despawned);
        self.world.mark_dirty(entity, &[Topic::Presence]);
    }
}
