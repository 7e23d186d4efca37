//! Puts avatars at places that they have not walked to.

use glam::Vec3;

use super::{
    collision::{Gait, Manner},
    confined,
    geometry::Capsule,
};
use crate::{
    World,
    id::EntityId,
    rules::{AvatarDef, RulesInternal},
    state::Point,
    world::Sim,
};

impl World {
    /// The free ground at `place` or under it. Over a pit, it is the free place itself.
    pub(crate) fn ground_under(&self, def: &AvatarDef, place: Vec3) -> Vec3 {
        const DEEPEST: f32 = 50.0;
        let room = &self.rules().data().room;
        let body = Capsule::new(def, self.out_of_level(def, place));
        let fall = Vec3::NEG_Y * DEEPEST;
        let obstacles = self.obstacles([body.feet, body.feet + fall], def.radius);
        let landing = obstacles.stride(body, fall, false, Gait::new(def, room), Manner::Stops);
        if landing.grounded && room.gravity > 0.0 { landing.place } else { body.feet }
    }

    /// Where an avatar at `from` gets by going `by` at once: along the ground, through other avatars, up to a wall.
    pub(crate) fn reach(&self, def: &AvatarDef, from: Vec3, by: Vec3) -> Vec3 {
        let gait = Gait::new(def, &self.rules().data().room);
        let body = Capsule::new(def, from);
        let obstacles = self.obstacles([from, from + by], def.radius);
        let grounded = obstacles.footing(body, gait).is_some();
        confined(obstacles.stride(body, by, grounded, gait, Manner::Stops).place)
    }
}

impl Sim<'_> {
    /// Puts the avatar at rest on the free place that is nearest to `place`.
    pub fn teleport(&mut self, entity: EntityId, place: Vec3) {
        let (Some(def), Some(body)) = (self.body(entity), self.world.capsule(entity, 0.0)) else { return };
        let place = self.world.bare_level().out_of_level(Capsule::new(def, confined(place)), body.feet);
        self.arrive(entity, def, place.unwrap_or(body.feet));
    }

    /// A teleport along a line, up to the first wall.
    pub(super) fn blink(&mut self, entity: EntityId, by: Vec3) {
        let (Some(def), Some(body)) = (self.body(entity), self.world.capsule(entity, 0.0)) else { return };
        self.arrive(entity, def, self.world.reach(def, body.feet, by));
    }

    fn arrive(&mut self, entity: EntityId, def: &AvatarDef, place: Vec3) {
        let (place, grounded) = self.world.make_room(entity, def, place);
        self.put_avatar(entity, place, grounded);
        if let Some(avatar) = self.world.store.avatar_mut(entity) {
            avatar.velocity = Point::default();
        }
        self.set_forced(entity, None);
    }

    pub(super) fn put_avatar(&mut self, entity: EntityId, place: Vec3, grounded: bool) {
        let Some(avatar) = self.world.store.avatar_mut(entity) else { return };
        let from = std::mem::replace(&mut avatar.position, place.into()).vec();
        avatar.grounded = grounded;
        self.world.note_teleport(entity, from, place);
    }
}
