//! Tells the prediction what the player sees of the other entities.

use portent_protocol::internal::Seen;
use portent_sim::{
    Command, CuePhase, EntityId, EventKind, Target,
    internal::{EntityState, Point, Shown},
};
use smallvec::SmallVec;

use super::Session;
use crate::{Cue, event::Output, view::interpolate};

impl Session {
    /// The entities that the next tick may have to judge: those that a command names, or that a run has as targets.
    pub fn shown_targets(&self) -> Shown {
        if self.commands.is_empty() && self.predictor.state().runs.is_empty() {
            return None;
        }
        let named = self.commands.iter().filter_map(|command| match *command {
            Command::ActivateAt(_, Target::Entity(id)) | Command::ChooseTarget(Target::Entity(id)) => Some(id),
            _ => None,
        });
        let runs = self.predictor.state().runs.iter();
        let mut ids: SmallVec<[EntityId; 8]> =
            named.chain(runs.flat_map(|run| run.memory.targets.entities.iter().copied())).collect();
        ids.sort_unstable();
        ids.dedup();
        ids.retain(|id| *id != self.entity);
        (!ids.is_empty()).then(|| ids.iter().filter_map(|&id| Some(self.as_shown(self.receiver.get(id)?))).collect())
    }

    /// Every other entity in view, at the place where it is drawn.
    pub fn shown_others(&self) -> impl Iterator<Item = EntityState> {
        self.receiver.others().map(|seen| self.as_shown(seen))
    }

    /// Shows the bursts on other entities that follow from the tick just predicted, by a `find` or a spawn with `predict`.
    pub(super) fn foresee_hits(&mut self, output: &mut Output) {
        if !self.predictor.needs_preview(|spawn| self.own.spawns.is_flying(spawn)) {
            return;
        }
        let others: Vec<_> = self.shown_others().collect();
        for event in self.predictor.preview(self.own.spawns.flights(), others) {
            if let Some(cue) = Cue::of(&event).filter(|cue| cue.phase == CuePhase::Burst && cue.entity != self.entity) {
                self.hits.show(cue, output);
            } else if let EventKind::Landed { spawn, hit: Some(_), .. } = event.kind {
                self.own.spawns.hide_own(spawn, event.tick);
            }
        }
    }

    fn as_shown(&self, seen: &Seen) -> EntityState {
        let mut state = seen.state().clone();
        let pose = interpolate(seen.trail(), self.clock.view(), self.interval, self.rules.tick_rate());
        if let Some((avatar, pose)) = state.avatar.as_mut().zip(pose) {
            avatar.position = Point::new(pose.position);
        }
        state
    }
}
