//! The targets that players choose: with an activation, or later.

use glam::Vec3;

use super::Verdict;
use crate::{
    Refusal, Target, World,
    expr::{Frame, Scope},
    id::*,
    rules::{Role, Targeting, TeamFilter, WaitKind},
    space,
    state::{EntityState, Run, Targets},
    world::Sim,
};

/// A point picked at the edge of the range is not refused for rounding.
const RANGE_SLACK: f32 = 0.001;
/// A player is sent places to the centimetre, so an entity may look this much nearer than it is.
const VIEW_SLACK: f32 = 0.01;

impl Sim<'_> {
    /// Gives the player's choice to each run that waits for one and can take it.
    pub(super) fn answer(&mut self, entity: EntityId, target: Target) -> Verdict {
        let is_choice = |wait: &WaitKind| *wait == WaitKind::TargetConfirmed;
        let mut verdict = Verdict::refused(Refusal::BadTarget);
        for id in self.runs_where(entity, |run| run.suspended || run.wants_target(self.rules)) {
            let Some(state) = self.world.store.state(entity) else { break };
            let Some(mut run) = state.run(id).cloned() else { continue };
            let result =
                if run.suspended { Err(Refusal::Unknown) } else { self.world.choose_later(state, &mut run, target) };
            if verdict.result.is_err() {
                verdict = Verdict { ability: Some(run.ability), result };
            }
            run.suspended = result == Err(Refusal::Unknown);
            if let (Ok(()) | Err(Refusal::Unknown), Some(stored)) = (result, self.run_mut(entity, id)) {
                *stored = run;
                self.notify_run(entity, id, is_choice);
            }
        }
        verdict
    }
}

impl World {
    /// A choice for a run that has begun. Of `requires`, only what judges the target is asked: the rest held at the
    /// start, and the run's own cost or tags may have changed it since.
    fn choose_later(&self, state: &EntityState, run: &mut Run, target: Target) -> Result<(), Refusal> {
        self.choose(state, run, target, false)?;
        let requires = &self.rules().links().abilities[run.ability.index()].requires_of_target;
        let frame = Frame { by_view: true, ..Frame::of_run(self.rules(), state, run) };
        Scope::new(self, &frame).check(requires, Role::Holder)
    }

    /// Makes a choice the run's target, and checks it against the ability's `targeting`. An entity is judged where the
    /// player saw it.
    pub(super) fn choose(
        &self,
        state: &EntityState,
        run: &mut Run,
        target: Target,
        asking: bool,
    ) -> Result<(), Refusal> {
        const ANYTHING: &Targeting = &Targeting {
            entity: false,
            range: None,
            line_of_sight: true,
            team: TeamFilter::Any,
            condition: Vec::new(),
            clamps: false,
        };
        run.memory.targets = Targets::default();
        match target {
            Target::Entity(id) => run.memory.targets.entities.push(id),
            Target::Point(point) => {
                run.memory.targets.point = Some(space::checked(point).ok_or(Refusal::Invalid)?.into())
            }
        }
        let targeting = self.rules().def(run.ability).targeting.as_ref();
        if targeting.is_some_and(|targeting| targeting.entity != matches!(target, Target::Entity(_))) {
            return Err(Refusal::BadTarget);
        }
        let targeting = targeting.unwrap_or(ANYTHING);
        let frame_of = |run: &Run| Frame { by_view: true, asking, ..Frame::of_run(self.rules(), state, run) };
        let range = targeting.range.map(|range| Scope::new(self, &frame_of(run)).finite(range)).transpose()?;
        match target {
            Target::Entity(id) => self.check_entity(state, id, targeting, range)?,
            Target::Point(point) => {
                run.memory.targets.point = Some(self.check_point(state, point.into(), targeting, range)?.into());
            }
        }
        Scope::new(self, &frame_of(run)).check(&targeting.condition, Role::Target)
    }

    /// Gives the point, which is moved into range if the ability clamps. Without an avatar there is nothing to check.
    fn check_point(
        &self,
        chooser: &EntityState,
        mut point: Vec3,
        targeting: &Targeting,
        range: Option<f32>,
    ) -> Result<Vec3, Refusal> {
        let Some(own) = self.capsule(chooser.id, 0.0) else { return Ok(point) };
        if let Some(range) = range.filter(|range| own.feet.distance(point) > range + RANGE_SLACK) {
            if !targeting.clamps {
                return Err(Refusal::OutOfRange);
            }
            point = own.feet + (point - own.feet).clamp_length_max(range.max(0.0));
        }
        let is_hidden = targeting.line_of_sight && !self.is_in_sight(own.centre(), point);
        if is_hidden { Err(Refusal::NoLineOfSight) } else { Ok(point) }
    }

    fn check_entity(
        &self,
        chooser: &EntityState,
        id: EntityId,
        targeting: &Targeting,
        range: Option<f32>,
    ) -> Result<(), Refusal> {
        let lag = self.view_lag(chooser.id);
        let other = if id == chooser.id {
            chooser
        } else if self.predicts() {
            self.shown(id).ok_or(Refusal::Unknown)?
        } else {
            let is_seen = self.sees(chooser.id, id) || self.saw(chooser.id, id, lag);
            self.store.state(id).filter(|_| is_seen).ok_or(Refusal::BadTarget)?
        };
        if !targeting.team.admits(chooser.is_ally_of(other)) {
            return Err(Refusal::BadTarget);
        }
        let Some(own) = self.capsule(chooser.id, 0.0).filter(|_| id != chooser.id) else { return Ok(()) };
        let slack = if lag > 0.0 { RANGE_SLACK + VIEW_SLACK } else { RANGE_SLACK };
        let check_at = |lag: f32| match self.capsule(id, lag) {
            Some(body) if range.is_some_and(|range| own.feet.distance(body.feet) > range + slack) => {
                Err(Refusal::OutOfRange)
            }
            Some(body) if targeting.line_of_sight && !self.is_in_sight(own.centre(), body.centre()) => {
                Err(Refusal::NoLineOfSight)
            }
            _ => Ok(()),
        };
        // A screen joins its samples with straight lines, so it may be a little before or behind the true way.
        let passes_nearby = || lag > 0.0 && (check_at(lag + 1.0).is_ok() || check_at((lag - 1.0).max(0.0)).is_ok());
        check_at(lag).or_else(|refusal| if passes_nearby() { Ok(()) } else { Err(refusal) })
    }
}
