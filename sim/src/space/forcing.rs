//! Starts and ends the motions that replace an avatar's input.

use glam::Vec3;

use crate::{
    expr::{Frame, Lineage, NoValue},
    id::*,
    limits,
    rules::{AvatarDef, Move, Toward, WaitKind},
    state::{Avatar, Course, Forced, Num, Shove},
    time::{Moment, Span},
    world::Sim,
};

impl Sim<'_> {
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
        let imposed = entity != frame.holder
            || match motion {
                // A dash in answer to another's event is a knockback too, and so is one that the game itself gives.
                Move::Dash { .. } => {
                    let instigator = frame.memory.event.as_ref().and_then(|event| event.instigator);
                    (if run.is_some() { instigator.or(Some(entity)) } else { source }) != Some(entity)
                }
                Move::Jump { .. } | Move::Walk { .. } | Move::Face { .. } | Move::Teleport { .. } => {
                    run.is_none() && source.is_some_and(|source| source != entity)
                }
            };
        if imposed && !self.is_movable(entity) {
            // A run that waits for the motion hears at once that it is over.
            self.report_motion_end(entity, Some(Forced { run, ..Forced::default() }), avatar.forced);
            return Ok(());
        }

        if imposed && !matches!(motion, Move::Face { .. }) {
            let instigator = frame.memory.event.as_ref().and_then(|event| event.instigator);
            self.note_shove(entity, if run.is_some() { instigator } else { source });
        }

        let rate = self.rules.tick_rate();
        let start = self.world.next_motion();
        let ends = |seconds: f32| -> Moment { start + Span::from_seconds(seconds, rate) };
        let forced = Forced { imposed, run, ..Forced::default() };
        match *motion {
            Move::Dash { toward, speed, duration, follow_within, priority } => {
                let course = match self.optional(frame, follow_within)? {
                    Some(within) => self.course(frame, &avatar, toward, within)?,
                    None => Course::Along(self.level_direction(frame, &avatar, toward)?.into()),
                };
                let speed = Some(Num::new(self.number(frame, speed)?));
                let ends = Some(ends(self.number(frame, duration)?));
                self.force(entity, Forced { course, speed, ends, priority, ..forced });
            }
            Move::Jump { speed } => {
                let speed = self.number(frame, speed)?;
                self.jump(entity, speed);
            }
            Move::Walk { toward, speed, within, duration, path, priority } => {
                let within = self.optional(frame, within)?.unwrap_or(0.0);
                let course = self.course(frame, &avatar, toward, within)?;
                let speed = self.optional(frame, speed)?.map(Num::new);
                let ends = self.optional(frame, duration)?.map(ends);
                self.force(entity, Forced { course, speed, ends, walking: true, priority, path, ..forced });
            }
            Move::Face { toward } => {
                let centre = self.world.capsule(entity, 0.0).map_or(Vec3::ZERO, |capsule| capsule.centre());
                let aim = self.direction(&Frame { by_view: true, ..frame.clone() }, &avatar, centre, toward)?;
                if let Some(avatar) = self.world.store.avatar_mut(entity) {
                    avatar.steering = avatar.steering.aiming(aim.into());
                }
            }
            Move::Teleport { toward, distance } => {
                if let Some(distance) = self.optional(frame, distance)? {
                    let by = self.level_direction(frame, &avatar, toward)? * distance.clamp(0.0, limits::EXTENT);
                    self.blink(entity, by);
                } else if let Some(place) = self.goal(frame, &avatar, toward)? {
                    self.teleport(entity, place);
                }
            }
        }
        Ok(())
    }

    /// Notes who has moved the avatar, so that its player can be told why.
    pub fn note_shove(&mut self, entity: EntityId, by: Option<EntityId>) {
        let at = self.world.now;
        // It may name an entity, so it is more than a change of motion: the room has to look at it.
        if let Some(avatar) = self.world.store.touch_state(entity).and_then(|slot| slot.state.avatar.as_mut()) {
            avatar.shoved = Some(Shove { by, at });
        }
    }

    /// Whether others may force its motion.
    pub fn is_movable(&self, entity: EntityId) -> bool {
        let frame = Frame::new(entity, Some(entity), Lineage::default());
        self.body(entity).is_some_and(|def| self.scope(&frame).holds(&def.movable_while) != Some(false))
    }

    /// Replaces the avatar's forced motion, unless that has a higher priority. At a tie, its own walk gives way to a
    /// motion that was imposed on it. A run whose motion gives way hears when the other has finished.
    pub fn force(&mut self, entity: EntityId, wanted: Forced) {
        let gives_way = |present: &Forced| {
            let is_own_walk = wanted.walking && !wanted.imposed;
            wanted.priority < present.priority || wanted.priority == present.priority && present.imposed && is_own_walk
        };
        let present = self.world.store.state(entity).and_then(|state| state.avatar?.forced);
        let forced = match present.filter(gives_way) {
            Some(present) => Forced { waiting: wanted.run.or(present.waiting), ..present },
            None => wanted,
        };
        self.set_forced(entity, Some(forced));
    }

    pub(super) fn set_forced(&mut self, entity: EntityId, forced: Option<Forced>) {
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

    /// The course of a motion that ends `within` some metres of what `toward` names.
    fn course(&self, frame: &Frame<'_>, avatar: &Avatar, toward: Toward, within: f32) -> Result<Course, NoValue> {
        let within = Num::new(within);
        let followed = if let Toward::Role(role) = toward { self.scope(frame).role(role)? } else { None };
        Ok(match (followed, self.goal(frame, avatar, toward)) {
            (Some(entity), _) => Course::After { entity, within },
            (None, Ok(Some(place))) => Course::To { place: place.into(), within },
            // With nobody to go to, it has arrived.
            (None, _) if matches!(toward, Toward::Role(_)) => Course::To { place: avatar.position, within },
            (None, _) => Course::Along(self.level_direction(frame, avatar, toward)?.into()),
        })
    }
}

impl<'a> Sim<'a> {
    pub(crate) fn body(&self, entity: EntityId) -> Option<&'a AvatarDef> {
        self.rules.def(self.world.store.state(entity)?.archetype).avatar.as_ref()
    }
}
