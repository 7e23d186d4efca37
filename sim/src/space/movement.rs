//! Moves avatars: input, forced motion, jumping and gravity, in the same predicted step as effects.

use glam::Vec3;

use super::{confined, stands_at};
use crate::{
    Cause,
    expr::{Frame, Lineage, NoValue},
    id::*,
    limits,
    rules::{AvatarDef, Move, RulesInternal, Toward, WaitKind},
    state::{Avatar, Course, Forced, Num, Point},
    time::{Moment, Span},
    world::{Sim, work},
};

impl Sim<'_> {
    /// One tick of one avatar.
    pub fn move_avatar(&mut self, entity: EntityId) {
        let Some(state) = self.world.store.state(entity) else { return };
        let Some((old, def)) = state.avatar.zip(self.rules.def(state.archetype).avatar.as_ref()) else { return };
        if old.is_at_rest() {
            return;
        }
        self.world.charge(entity, Cause::default(), work::MOVE);
        self.count_slide();
        let seconds = self.rules.tick_rate().seconds_per_tick();
        let gravity = self.rules.data().room.gravity;
        let mut avatar = old;
        let (level, finished) = self.level_velocity(entity, def, &mut avatar);
        // The mean speed over the tick, so that a jump has the same arc at every tick rate.
        let rising = old.velocity.vec().y;
        let by = level.with_y(rising - gravity * seconds / 2.0) * seconds;
        let slide = self.setup.level.slide(old.position.get(), by.into(), def.radius, def.height);
        let place =
            Some(Vec3::from(slide.place)).filter(|place| place.is_finite()).map_or(old.position.vec(), confined);
        avatar.position = place.into();
        avatar.grounded = slide.grounded || gravity == 0.0 && rising == 0.0;
        avatar.velocity =
            level.with_y(if avatar.grounded || slide.ceiling { 0.0 } else { rising - gravity * seconds }).into();
        let ended = if finished { avatar.forced.take() } else { None };
        if avatar != old
            && let Some(stored) = self.world.store.avatar_mut(entity)
        {
            *stored = avatar;
            self.world.note_move(entity, old.position.vec(), place);
        }
        self.report_motion_end(entity, ended, None);
        if avatar.grounded && !old.grounded {
            self.queue_waits(entity, None, || None, |wait| *wait == WaitKind::Landed);
        }
    }

    /// The velocity along the ground for this tick, and whether that completes the forced motion.
    fn level_velocity(&self, entity: EntityId, def: &AvatarDef, avatar: &mut Avatar) -> (Vec3, bool) {
        let frame = Frame::new(entity, Some(entity), Lineage::default());
        let scope = self.scope(&frame);
        // A client that cannot tell goes on as it was going.
        let own_speed = || scope.finite(def.speed).unwrap_or_else(|_| avatar.velocity.vec().with_y(0.0).length());
        let free = || scope.holds(&def.moves_while) != Some(false);
        let bounded = |speed: f32| speed.clamp(0.0, limits::EXTENT);
        let Some(forced) = avatar.forced else {
            let moving = avatar.steering.movement != [0; 2] && free();
            return (if moving { avatar.steering.direction() * bounded(own_speed()) } else { Vec3::ZERO }, false);
        };
        let left = forced.ends.map_or(u64::MAX, |ends| ends.saturating_since(self.world.now).0);
        let speed =
            if forced.walking && !free() { 0.0 } else { bounded(forced.speed.map_or_else(own_speed, Num::get)) };
        // Only the part of the tick that is left of it counts, so the distance is the same at every tick rate.
        let speed = speed * (left.min(Span::TICK.0) as f32 / Span::TICK.0 as f32);
        let (goal, within) = match forced.course {
            Course::Along(direction) => return (direction.vec() * speed, left <= Span::TICK.0),
            Course::To { place, within } => (place.vec(), within.get()),
            Course::After { entity, within } => match self.world.store.state(entity).and_then(|state| state.avatar) {
                Some(other) => (other.position.vec(), within.get()),
                None => return (Vec3::ZERO, !self.world.predicts()),
            },
        };
        let (direction, distance) = (goal - avatar.position.vec()).with_y(0.0).normalize_and_length();
        let needed = (distance - within).max(0.0) / self.rules.tick_rate().seconds_per_tick();
        if distance > 0.0 {
            avatar.steering = avatar.steering.aiming(direction.into());
        }
        (direction * needed.min(speed), needed <= speed || left <= Span::TICK.0)
    }

    /// The `move` action, on `entity` and from `source`.
    pub fn start_move(
        &mut self,
        frame: &Frame<'_>,
        entity: EntityId,
        source: Option<EntityId>,
        motion: &Move,
    ) -> Result<(), NoValue> {
        let Some(avatar) = self.world.store.state(entity).and_then(|state| state.avatar) else { return Ok(()) };
        let run = if entity == frame.holder { frame.run.map(|run| run.id) } else { None };

        let rate = self.rules.tick_rate();
        let start = self.world.next_motion();
        let ends = |seconds: f32| -> Moment { start + Span::from_seconds(seconds, rate) };
        match *motion {
            Move::Dash { toward, speed, duration } => {
                let course = Course::Along(self.level_direction(frame, &avatar, toward)?.into());
                let speed = Num::new(self.number(frame, speed)?);
                let ends = ends(self.number(frame, duration)?);
                // A dash in answer to another's event is a knockback too, and so is one that the game itself gives.
                let instigator = frame.memory.event.as_ref().and_then(|event| event.instigator);
                let cause = if run.is_some() { instigator.or(Some(entity)) } else { source };
                let imposed = entity != frame.holder || cause != Some(entity);
                self.force(
                    entity,
                    Forced {
                        course,
                        speed: Some(speed),
                        ends: Some(ends),
                        walking: false,
                        imposed,
                        run,
                        waiting: None,
                    },
                );
            }
            Move::Jump { speed } => {
                let speed = self.number(frame, speed)?;
                self.jump(entity, speed);
            }
            Move::Walk { toward, speed, within, duration } => {
                let within = Num::new(self.optional(frame, within)?.unwrap_or(0.0));
                let followed = if let Toward::Role(role) = toward { self.scope(frame).role(role)? } else { None };
                let course = match (followed, self.goal(frame, &avatar, toward)) {
                    (Some(entity), _) => Course::After { entity, within },
                    (None, Ok(Some(place))) => Course::To { place: place.into(), within },
                    // With nobody to go to, it has arrived.
                    (None, _) if matches!(toward, Toward::Role(_)) => Course::To { place: avatar.position, within },
                    (None, _) => Course::Along(self.level_direction(frame, &avatar, toward)?.into()),
                };
                let speed = self.optional(frame, speed)?.map(Num::new);
                let ends = self.optional(frame, duration)?.map(ends);
                let imposed = entity != frame.holder || run.is_none() && source.is_some_and(|source| source != entity);
                self.force(entity, Forced { course, speed, ends, walking: true, imposed, run, waiting: None });
            }
            Move::Face { toward } => {
                let centre = self.world.capsule(entity, 0.0).map_or(Vec3::ZERO, |capsule| capsule.centre());
                let aim = self.direction(frame, &avatar, centre, toward)?;
                if let Some(avatar) = self.world.store.avatar_mut(entity) {
                    avatar.steering = avatar.steering.aiming(aim.into());
                }
            }
            Move::Teleport { toward, distance } => {
                let place = match (self.optional(frame, distance)?, self.body(entity)) {
                    (Some(distance), Some(def)) => {
                        let by = self.level_direction(frame, &avatar, toward)? * distance.clamp(0.0, limits::EXTENT);
                        Some(self.slid(def, avatar.position.vec(), by))
                    }
                    _ => self.goal(frame, &avatar, toward)?,
                };
                if let Some(place) = place {
                    self.teleport(entity, place);
                }
            }
        }
        Ok(())
    }

    /// Replaces the avatar's forced motion. Its own walk gives way to a motion that was imposed on it, and the run
    /// that wanted to walk hears when that one has finished.
    pub fn force(&mut self, entity: EntityId, wanted: Forced) {
        let present = self.world.store.state(entity).and_then(|state| state.avatar?.forced);
        let forced = match present {
            Some(present) if present.imposed && wanted.walking && !wanted.imposed => {
                Forced { waiting: wanted.run.or(present.waiting), ..present }
            }
            _ => wanted,
        };
        self.set_forced(entity, Some(forced));
    }

    fn set_forced(&mut self, entity: EntityId, forced: Option<Forced>) {
        let Some(avatar) = self.world.store.avatar_mut(entity) else { return };
        let old = std::mem::replace(&mut avatar.forced, forced);
        self.report_motion_end(entity, old, forced);
    }

    /// Tells each run that had a part in the `old` motion, and has none in the `new` one, that it has finished.
    pub fn report_motion_end(&mut self, entity: EntityId, old: Option<Forced>, new: Option<Forced>) {
        let Some(old) = old else { return };
        let waiting = old.waiting.filter(|&waiting| Some(waiting) != old.run);
        for run in old.run.into_iter().chain(waiting) {
            if new.is_none_or(|new| new.run != Some(run) && new.waiting != Some(run)) {
                self.notify_run(entity, run, |wait| *wait == WaitKind::MoveFinished);
            }
        }
    }

    pub fn jump(&mut self, entity: EntityId, speed: f32) {
        if let Some(avatar) = self.world.store.avatar_mut(entity) {
            avatar.velocity = avatar.velocity.vec().with_y(speed.clamp(-limits::EXTENT, limits::EXTENT)).into();
            avatar.grounded &= speed <= 0.0;
        }
    }

    /// Puts the avatar at `place`, at rest.
    pub fn teleport(&mut self, entity: EntityId, place: Vec3) {
        let Some(def) = self.body(entity) else { return };
        let place = self.slid(def, confined(place), Vec3::ZERO);
        let grounded = stands_at(&*self.setup.level, def, place);
        let Some(avatar) = self.world.store.avatar_mut(entity) else { return };
        let from = std::mem::replace(&mut avatar.position, place.into()).vec();
        avatar.velocity = Point::default();
        avatar.grounded = grounded;
        self.world.note_teleport(entity, from, place);
        self.set_forced(entity, None);
    }

    /// A slide reads each box once for each axis.
    fn count_slide(&self) {
        self.world.count(3 * self.setup.level_size, work::LOOK);
    }

    fn slid(&self, def: &AvatarDef, from: Vec3, by: Vec3) -> Vec3 {
        self.count_slide();
        let place = Vec3::from(self.setup.level.slide(from.into(), by.into(), def.radius, def.height).place);
        if place.is_finite() { confined(place) } else { from }
    }

    /// The place that `toward` names, if it names one and not a direction.
    fn goal(&self, frame: &Frame<'_>, avatar: &Avatar, toward: Toward) -> Result<Option<Vec3>, NoValue> {
        match toward {
            Toward::Role(role) => self.scope(frame).place_of(role),
            Toward::Home => Ok(Some(avatar.home.vec())),
            Toward::Point(point) => Ok(Some(confined(point.into()))),
            Toward::Input | Toward::Aim | Toward::AwayFrom(_) => Ok(None),
        }
    }

    /// The unit vector from `from` that `toward` names. Where that has no direction, it is the aim.
    pub(super) fn direction(
        &self,
        frame: &Frame<'_>,
        avatar: &Avatar,
        from: Vec3,
        toward: Toward,
    ) -> Result<Vec3, NoValue> {
        let vector = match toward {
            Toward::Aim => None,
            Toward::Input => Some(avatar.steering.direction()),
            Toward::Role(role) => self.centre_of(frame, role)?.map(|centre| centre - from),
            Toward::AwayFrom(role) => self.centre_of(frame, role)?.map(|centre| from - centre),
            Toward::Home | Toward::Point(_) => self.goal(frame, avatar, toward)?.map(|goal| goal - from),
        };
        Ok(vector.and_then(Vec3::try_normalize).unwrap_or_else(|| avatar.steering.aim().into()))
    }

    fn level_direction(&self, frame: &Frame<'_>, avatar: &Avatar, toward: Toward) -> Result<Vec3, NoValue> {
        let ahead = || Vec3::from(crate::state::Steering { pitch: 0, ..avatar.steering }.aim());
        let level = self.direction(frame, avatar, avatar.position.vec(), toward)?.with_y(0.0);
        Ok(if level.length_squared() > 1e-6 { level.normalize() } else { ahead() })
    }
}

impl<'a> Sim<'a> {
    fn body(&self, entity: EntityId) -> Option<&'a AvatarDef> {
        self.rules.def(self.world.store.state(entity)?.archetype).avatar.as_ref()
    }
}
