//! Who sees whom: stealth, and the room's fog.

use glam::Vec3;

use super::geometry::Capsule;
use crate::{
    World,
    expr::{Frame, Lineage, Scope},
    id::EntityId,
    rules::{FogDef, RulesInternal},
    state::{EntityState, Flight},
    world::work,
};

impl World {
    /// Whether `viewer` sees `subject` now: it is an ally, or neither stealth nor the room's fog hides it.
    pub fn sees(&self, viewer: EntityId, subject: EntityId) -> bool {
        self.saw(viewer, subject, 0.0)
    }

    /// As [`Self::sees`], with the subject where it was `lag` ticks ago.
    pub(crate) fn saw(&self, viewer: EntityId, subject: EntityId, lag: f32) -> bool {
        let Some((viewer, subject)) = self.store.state(viewer).zip(self.store.state(subject)) else { return false };
        let is_in_fog = || self.capsule(subject.id, lag).is_some_and(|body| self.is_in_fog(viewer, body));
        !self.rules().links().has_sight
            || viewer.is_ally_of(subject)
            || !self.is_stealthy(viewer, subject) && !is_in_fog()
    }

    /// Whether the player of `viewer` may be sent `subject`, an entity or a spawn. Under fog that begins a little before
    /// they see it, and ends a little after.
    #[inline]
    pub(crate) fn reveals(&self, viewer: EntityId, subject: EntityId) -> bool {
        !self.rules().links().has_sight || self.reveals_despite_rules(viewer, subject)
    }

    /// As [`Self::reveals`], for a spawn that is or was at `place`. A solid one stands in the way of those who cannot
    /// see it too, so their clients must know of it.
    pub(crate) fn reveals_spawn(&self, viewer: EntityId, flight: &Flight, place: Vec3) -> bool {
        let Some(state) = self.store.state(viewer).filter(|_| self.rules().data().room.fog.is_some()) else {
            return true;
        };
        // An area may lie on the ground, and be seen over a bump.
        let point = Capsule { feet: place + Vec3::Y * flight.radius.get().clamp(0.05, 1.0), radius: 0.0, height: 0.0 };
        self.rules().def(flight.def).solid.is_some()
            || self.store.state(flight.maker).is_some() && self.reveals(viewer, flight.maker)
            || !self.is_in_fog(state, point)
    }

    fn reveals_despite_rules(&self, viewer: EntityId, subject: EntityId) -> bool {
        if let Some(spawn) = self.space.spawns.get(subject) {
            return self.reveals_spawn(viewer, &spawn.flight, spawn.place);
        }
        let Some((viewer, subject)) = self.store.state(viewer).zip(self.store.state(subject)) else { return true };
        let fog = self.rules().data().room.fog.filter(|_| viewer.avatar.is_some() && subject.avatar.is_some());
        viewer.is_ally_of(subject)
            || fog.is_none_or(|fog| self.space.fog.is_lit(fog.party_of(viewer), subject.id))
                && !self.is_stealthy(viewer, subject)
            || self.space.fog.is_stale && self.sees(viewer.id, subject.id)
    }

    /// Whether the subject is hidden, and neither the viewer's summons nor anybody who sees for it is near enough to tell.
    fn is_stealthy(&self, viewer: &EntityState, subject: &EntityState) -> bool {
        let own_frame =
            |state: &EntityState| Frame { steady: true, ..Frame::new(state.id, Some(state.id), Lineage::default()) };
        let Some(hidden_while) = &self.rules().def(subject.archetype).hidden_while else { return false };
        let detects = |eye: &EntityState| {
            let within = self.rules().def(eye.archetype).sees_hidden_within?;
            let distance = eye.avatar?.position.vec().distance(subject.avatar?.position.vec());
            Some(distance <= Scope::new(self, &own_frame(eye)).evaluate(within).ok()?)
        };
        Scope::new(self, &own_frame(subject)).holds(hidden_while) == Some(true)
            && !self.any_eye(viewer, |eye| detects(eye) == Some(true))
            && !self.summons_of(viewer.id).any(|ward| ward.is_ally_of(viewer) && detects(ward) == Some(true))
    }

    /// A viewer without an avatar is everywhere, and has no fog.
    fn is_in_fog(&self, viewer: &EntityState, body: Capsule) -> bool {
        let Some(FogDef { range, line_of_sight, shared: _ }) = self.rules().data().room.fog else { return false };
        viewer.avatar.is_some()
            && !self.any_eye(viewer, |eye| {
                let eye = self.capsule(eye.id, 0.0).map(|body| body.centre());
                eye.is_some_and(|eye| {
                    eye.distance(body.centre()) <= range && (!line_of_sight || self.is_body_in_sight(eye, body))
                })
            })
    }

    /// Asks the viewer, and under shared fog each of its allies.
    fn any_eye(&self, viewer: &EntityState, sees: impl Fn(&EntityState) -> bool) -> bool {
        if sees(viewer) {
            return true;
        }
        let shared = self.rules().data().room.fog.is_some_and(|fog| fog.shared);
        let others = self.store.states().inspect(|_| self.count(1, work::LOOK));
        shared && others.filter(|other| other.id != viewer.id && other.is_ally_of(viewer)).any(sees)
    }
}
