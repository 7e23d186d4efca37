//! Moves avatars: input, forced motion, jumping and gravity, in the same predicted step as effects.

use glam::Vec3;

use super::{
    collision::{Gait, Manner, Obstacle, Stride},
    confined,
    geometry::Capsule,
};
use crate::{
    Cause,
    expr::{Frame, Lineage, Scope},
    id::*,
    limits,
    rules::{AvatarDef, RulesInternal, WaitKind},
    state::{Avatar, Course, Forced, Num},
    time::Span,
    world::{Sim, work},
};

/// What an avatar without `acceleration` has in the air with an `air_control` just under 1: its speed in this many
/// seconds.
const BRISK: f32 = 0.1;
/// A walk to a place ends if other avatars bar its way this near to it.
const CROWDED_WITHIN: f32 = 3.0;
/// How much further than touching a solid avatar may stop from the one that it follows.
const ARMS_LENGTH: f32 = 0.02;

/// What an avatar means to do along the ground in one tick.
#[derive(Clone, Copy, Default)]
pub(super) struct Intent {
    /// Its mean velocity.
    pub mean: Vec3,
    /// Its velocity at the end of the tick.
    pub last: Vec3,
    /// That completes its forced motion.
    pub finishes: bool,
}

impl Intent {
    pub fn steady(velocity: Vec3, finishes: bool) -> Self {
        Self { mean: velocity, last: velocity, finishes }
    }
}

impl Sim<'_> {
    /// One tick of one avatar.
    pub fn move_avatar(&mut self, entity: EntityId) {
        let Some(state) = self.world.store.state(entity) else { return };
        let Some((old, def)) = state.avatar.zip(self.rules.def(state.archetype).avatar.as_ref()) else { return };
        if old.is_at_rest() {
            return;
        }
        self.world.charge(entity, Cause::default(), work::MOVE);
        let room = &self.rules.data().room;
        let seconds = self.rules.tick_rate().seconds_per_tick();
        let from = old.position.vec();
        let mut avatar = old;
        let intent = self.intent(entity, def, &mut avatar);
        // The mean speed over the tick, so that a jump has the same arc at every tick rate.
        let rising = old.velocity.vec().y;
        let by = intent.mean.with_y(rising - room.gravity * seconds / 2.0) * seconds;
        let walk = old.forced.filter(|forced| forced.walking);
        let manner = walk.map_or(Manner::Slides, |walk| Manner::Sidesteps { clockwise: walk.clockwise });
        let obstacles = self.world.obstacles_to(entity, def, from, by.length());
        let stride = obstacles.stride(Capsule::new(def, from), by, old.grounded, Gait::new(def, room), manner);
        let has_fallen_out = stride.place.y < obstacles.abyss();
        drop(obstacles);

        let place = confined(stride.place);
        let level = if stride.blocker.is_some() { (place - from) / seconds } else { intent.last };
        avatar.position = place.into();
        avatar.grounded = stride.grounded || room.gravity == 0.0 && rising == 0.0;
        avatar.velocity =
            level.with_y(if avatar.grounded || stride.halted { 0.0 } else { rising - room.gravity * seconds }).into();
        let is_crowded_out = avatar.forced.is_some_and(|forced| is_crowded_out(&forced, from, by, &stride));
        let ended = avatar.forced.take_if(|_| intent.finishes || is_crowded_out);
        if let Some(forced) = &mut avatar.forced {
            forced.clockwise = stride.clockwise;
            // It meant to pass a corner, and an avatar has kept it from that.
            if let Some((before, after)) = old.forced.and_then(|it| it.corner).zip(forced.corner)
                && stride.clockwise.is_some()
            {
                forced.corner = Some(before.min(after));
            }
            self.review_route(entity, def, forced, by, from, &stride);
        }
        if avatar != old
            && let Some(stored) = self.world.store.avatar_mut(entity)
        {
            *stored = avatar;
            self.world.note_move(entity, from, place);
        }
        self.report_motion_end(entity, ended, None);
        if avatar.grounded && !old.grounded {
            self.queue_waits(entity, None, || None, |wait| *wait == WaitKind::Landed);
        }
        if has_fallen_out {
            self.recover_from_fall(entity, old.home.vec());
        }
    }

    fn intent(&mut self, entity: EntityId, def: &AvatarDef, avatar: &mut Avatar) -> Intent {
        let frame = Frame::new(entity, Some(entity), Lineage::default());
        let scope = self.scope(&frame);
        let going = avatar.velocity.vec().with_y(0.0);
        // A client that cannot tell goes on as it was going.
        let own_speed = || scope.finite(def.speed).unwrap_or_else(|_| going.length()).clamp(0.0, limits::EXTENT);
        let free = || scope.holds(&def.moves_while) != Some(false);
        let Some(forced) = avatar.forced else {
            let moving = avatar.steering.movement != [0; 2] && free();
            let wanted = if moving { avatar.steering.direction() * own_speed() } else { Vec3::ZERO };
            return accelerate(&scope, def, avatar, wanted, own_speed);
        };
        if forced.imposed && scope.holds(&def.movable_while) == Some(false) {
            return Intent::steady(Vec3::ZERO, true);
        }
        let speed = forced.speed.map_or_else(own_speed, Num::get).clamp(0.0, limits::EXTENT);
        let speed = if forced.walking && !free() { 0.0 } else { speed };
        // Only the part of the tick that is left of it counts, so the distance is the same at every tick rate.
        let left = forced.ends.map_or(u64::MAX, |ends| ends.saturating_since(self.world.now).0);
        let speed = speed * (left.min(Span::TICK.0) as f32 / Span::TICK.0 as f32);
        let intent = self.follow_course(entity, def, avatar, forced, speed);
        Intent { finishes: intent.finishes || left <= Span::TICK.0, ..intent }
    }

    fn follow_course(
        &mut self,
        entity: EntityId,
        def: &AvatarDef,
        avatar: &mut Avatar,
        forced: Forced,
        speed: f32,
    ) -> Intent {
        let (goal, within) = match forced.course {
            Course::Along(direction) => return Intent::steady(direction.vec() * speed, false),
            Course::To { place, within } => (place.vec(), within.get()),
            Course::After { entity, within } => {
                let Some((other, other_def)) = self.world.capsule(entity, 0.0).zip(self.body(entity)) else {
                    return Intent::steady(Vec3::ZERO, !self.world.predicts());
                };
                let touching = if def.solid && other_def.solid { def.radius + other.radius + ARMS_LENGTH } else { 0.0 };
                (other.feet, within.get().max(touching))
            }
        };
        let (heading, intent) = if forced.path && self.rules.stage().navigation(def.radius).is_some() {
            let intent = self.follow_route(entity, def, avatar, goal, within, speed);
            (intent.mean, intent)
        } else {
            let (direction, distance) = (goal - avatar.position.vec()).with_y(0.0).normalize_and_length();
            let needed = (distance - within).max(0.0) / self.rules.tick_rate().seconds_per_tick();
            (
                if distance > 0.0 { direction } else { Vec3::ZERO },
                Intent::steady(direction * needed.min(speed), needed <= speed),
            )
        };
        if forced.walking {
            avatar.steering = avatar.steering.aiming(heading.into());
        }
        intent
    }

    /// Puts an avatar that has fallen out of the level at its home, and runs its `on_fall`.
    fn recover_from_fall(&mut self, entity: EntityId, home: Vec3) {
        self.teleport(entity, home);
        let Some(state) = self.world.store.state(entity) else { return };
        let mut frame = Frame::new(entity, Some(entity), Lineage::of_fall(entity, self.world.tick));
        self.run_block(&mut frame, self.rules.def(state.archetype).on_fall);
    }
}

/// Changes an avatar's own velocity to `wanted`, as quickly as it can.
fn accelerate(
    scope: &Scope<'_>,
    def: &AvatarDef,
    avatar: &Avatar,
    wanted: Vec3,
    own_speed: impl Fn() -> f32,
) -> Intent {
    let value = |expr: Option<ExprId>| Some(scope.finite(expr?).ok()?.max(0.0));
    let control = if avatar.grounded { 1.0 } else { value(def.air_control).unwrap_or(1.0) };
    let Some(acceleration) = value(def.acceleration).or_else(|| (control < 1.0).then(|| own_speed() / BRISK)) else {
        return Intent::steady(wanted, false);
    };
    // What a dash has left over does not carry it on, so that a dash keeps its length.
    let going = avatar.velocity.vec().with_y(0.0).clamp_length_max(own_speed());
    let most = acceleration * control * scope.rules().tick_rate().seconds_per_tick();
    let needed = going.distance(wanted);
    let last = if needed <= most { wanted } else { going.lerp(wanted, most / needed) };
    // The share of the tick in which its velocity changes.
    let changing = if needed < most { needed / most } else { 1.0 };
    Intent { mean: last.lerp(going, changing / 2.0), last, finishes: false }
}

/// Whether other avatars keep a walk from getting any nearer to a place that is close by. It would else circle them.
fn is_crowded_out(forced: &Forced, from: Vec3, by: Vec3, stride: &Stride) -> bool {
    let Course::To { place, within: _ } = forced.course else { return false };
    let [before, after] = [from, stride.place].map(|at| (place.vec() - at).with_y(0.0).length());
    forced.walking
        && stride.blocker == Some(Obstacle::Avatar)
        && after < CROWDED_WITHIN
        && before - after < 0.1 * by.with_y(0.0).length()
}
