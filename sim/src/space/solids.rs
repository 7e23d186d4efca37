//! Keeps track of what is solid, and keeps avatars out of it.
//!
//! The server's solids are its own spawns and avatars. A client is told those that it has seen.

use glam::Vec3;
use smallvec::SmallVec;

use super::{
    collision::{Gait, Obstacles, Precedence, SolidBox},
    geometry::Capsule,
};
use crate::{
    World,
    id::EntityId,
    rules::{AvatarDef, RulesInternal},
    sort,
    state::{EntityState, Flight},
    time::Moment,
    world::{Sim, work},
};

#[derive(Clone, Default)]
pub(crate) struct Solids {
    spawns: Vec<(Flight, SolidBox)>,
    /// On a client, the other solid avatars where they were last seen, in order of id.
    seen_avatars: Vec<Capsule>,
}

/// A solid avatar near another.
pub(super) struct Neighbour {
    pub body: Capsule,
    /// Its id, if it is on a walk. A client cannot tell, and takes all to be standing.
    pub walker: Option<EntityId>,
}

impl Solids {
    fn remove(&mut self, flight: &Flight) {
        self.spawns.retain(|(other, _)| (other.maker, other.identity) != (flight.maker, flight.identity));
    }
}

impl World {
    /// Takes in a saved spawn, if it is solid. Nobody is in its way.
    pub(crate) fn restore_solid(&mut self, flight: &Flight) {
        self.space.solids.spawns.extend(SolidBox::of(&self.setup.rules, flight).map(|solid| (*flight, solid)));
    }

    /// Gives a client's world the obstacles that are not the level.
    pub(crate) fn set_seen_solids<'a>(
        &mut self,
        spawns: impl Iterator<Item = Flight>,
        others: impl Iterator<Item = &'a EntityState>,
    ) {
        let rules = &self.setup.rules;
        if !rules.links().has_solids {
            return;
        }
        let solids = &mut self.space.solids;
        solids.spawns.clear();
        solids.spawns.extend(spawns.filter_map(|flight| Some((flight, SolidBox::of(rules, &flight)?))));
        // The server has them in the order in which they began, and that breaks ties.
        sort::sort_by_key(&mut solids.spawns, |(flight, _)| flight.started);
        solids.seen_avatars.clear();
        solids.seen_avatars.extend(others.filter_map(|state| {
            let def = rules.def(state.archetype).avatar.as_ref().filter(|def| def.solid)?;
            Some(Capsule::new(def, state.avatar?.position.vec()))
        }));
    }

    /// At least those within `margin` of the box between two corners. Each stands from the tick of its launch until
    /// that of its end, which is how a client knows when one is gone.
    pub(super) fn solid_spawns_near(&self, [a, b]: [Vec3; 2], margin: f32) -> impl Iterator<Item = SolidBox> {
        self.count(self.space.solids.spawns.len(), work::LOOK);
        let now = Moment::of(self.tick);
        let begun = self.next_motion();
        let standing = move |flight: &Flight| flight.started <= begun && flight.ends.is_none_or(|ends| now < ends);
        let is_near = move |solid: &SolidBox| {
            (solid.base - solid.base.clamp(a.min(b), a.max(b))).with_y(0.0).length() <= margin + solid.reach()
        };
        self.space.solids.spawns.iter().filter(move |it| standing(&it.0) && is_near(&it.1)).map(|it| it.1)
    }

    /// All that can stop this avatar within `reach` of `place`.
    pub(super) fn obstacles_to(&self, entity: EntityId, def: &AvatarDef, place: Vec3, reach: f32) -> Obstacles<'_> {
        let margin = reach + def.radius;
        if !def.solid {
            return self.obstacles([place; 2], margin);
        }
        let mut obstacles = self.obstacles([place; 2], margin);
        let others = self.neighbours(entity, place, margin);
        // If two walkers who meet in a door both backed off, they would meet there again. So the younger one does.
        obstacles.precedence = if others.iter().all(|other| other.walker.is_some_and(|walker| walker > entity)) {
            Precedence::First
        } else if others.iter().any(|other| other.walker.is_some_and(|walker| walker < entity)) {
            Precedence::Later
        } else {
            Precedence::Equal
        };
        obstacles.with_avatars(others.into_iter().map(|other| other.body))
    }

    /// The other solid avatars that reach within `margin` of `place`, in order of id.
    pub(super) fn neighbours(&self, entity: EntityId, place: Vec3, margin: f32) -> SmallVec<[Neighbour; 8]> {
        let is_near = |other: &Capsule| (other.feet - place).with_y(0.0).length() <= margin + other.radius;
        let mut others = SmallVec::<[(EntityId, Capsule); 8]>::new();
        self.capsules_near([place; 2], margin, 0.0, |id, other| {
            self.count(1, work::LOOK);
            // A client is sent places to the centimetre, and predicts rightly only if the server uses the same.
            let other = Capsule { feet: (other.feet * 100.0).round() / 100.0, ..other };
            if id != entity && is_near(&other) && self.avatar_def(id).is_some_and(|def| def.solid) {
                others.push((id, other));
            }
        });
        sort::sort_by_key(&mut others, |other| other.0);
        let walks = |id: &EntityId| self.store.state(*id).and_then(|it| it.avatar?.forced).is_some_and(|it| it.walking);
        let others = others.into_iter().map(|(id, body)| Neighbour { body, walker: Some(id).filter(walks) });
        let seen = self.space.solids.seen_avatars.iter().copied().filter(is_near);
        others.chain(seen.map(|body| Neighbour { body, walker: None })).collect()
    }

    /// Where an avatar that is clear of the level at `place` has room among the solids, and whether it stands there.
    pub(crate) fn make_room(&self, entity: EntityId, def: &AvatarDef, place: Vec3) -> (Vec3, bool) {
        let gait = Gait::new(def, &self.rules().data().room);
        let obstacles = self.obstacles_to(entity, def, place, Obstacles::ROOM_WITHIN);
        let place = obstacles.out_of_solids(Capsule::new(def, place), gait);
        let footing = obstacles.footing(Capsule::new(def, place), gait);
        (super::confined(footing.unwrap_or(place)), footing.is_some())
    }

    /// The nearest place to `place` at which a new avatar is not inside the level.
    pub(crate) fn out_of_level(&self, def: &AvatarDef, place: Vec3) -> Vec3 {
        let level = self.bare_level();
        let body = Capsule::new(def, place);
        if level.is_clear_of_level(body) { place } else { level.out_of_level(body, place).unwrap_or(place) }
    }

    pub(super) fn avatar_def(&self, entity: EntityId) -> Option<&AvatarDef> {
        self.rules().def(self.store.state(entity)?.archetype).avatar.as_ref()
    }
}

impl Sim<'_> {
    /// If the spawn is solid, it begins to stand, and those who are in it step out.
    pub(super) fn raise_solid(&mut self, flight: &Flight) {
        let Some(solid) = SolidBox::of(self.rules, flight) else { return };
        // A replay launches again what the client was told of, or had predicted.
        if self.world.predicts() {
            self.world.space.solids.remove(flight);
        }
        self.world.space.solids.spawns.push((*flight, solid));
        for entity in self.avatars_at(&solid) {
            let (Some(def), Some(body)) = (self.body(entity), self.world.capsule(entity, 0.0)) else { continue };
            if !self.world.obstacles([body.feet; 2], body.radius).is_clear_of_solids(body) {
                let (place, grounded) = self.world.make_room(entity, def, body.feet);
                self.put_avatar(entity, place, grounded);
            }
        }
    }

    /// If the spawn is solid, it stands no longer, and those who are on it fall.
    pub(super) fn lower_solid(&mut self, flight: &Flight) {
        let Some(solid) = SolidBox::of(self.rules, flight) else { return };
        self.world.space.solids.remove(flight);
        for entity in self.avatars_at(&solid) {
            let (Some(def), Some(body)) = (self.body(entity), self.world.capsule(entity, 0.0)) else { continue };
            let gait = Gait::new(def, &self.rules.data().room);
            if self.world.obstacles([body.feet; 2], body.radius).footing(body, gait).is_none()
                && let Some(avatar) = self.world.store.avatar_mut(entity)
            {
                avatar.grounded = false;
            }
        }
    }

    /// At least those that touch it, in order of id.
    fn avatars_at(&self, solid: &SolidBox) -> SmallVec<[EntityId; 8]> {
        let mut near = SmallVec::new();
        if self.world.predicts() {
            near.extend(self.world.store.states().map(|state| state.id));
        } else {
            self.world.capsules_near([solid.base; 2], solid.reach(), 0.0, |entity, _| near.push(entity));
        }
        near.sort_unstable();
        near
    }
}
