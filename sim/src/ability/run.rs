//! A run's way through its states, and its end.

use smallvec::SmallVec;

use crate::{
    AbilityChange, Cause, Refusal,
    expr::{Frame, RunAt},
    id::*,
    rules::Topic,
    state::Run,
    world::Sim,
};

impl Sim<'_> {
    pub fn go(&mut self, frame: &Frame<'_>, state: u8) {
        if let Some(run) = frame.run {
            self.enter(frame.holder, run.id, state);
        }
    }

    /// Leaves the present state's waits behind, runs the new state's actions, and then arms its waits.
    pub(super) fn enter(&mut self, entity: EntityId, id: Identity, state: u8) {
        let rules = self.rules;
        let now = self.world.now;
        let index = usize::from(state);
        let Some(run) = self.run_mut(entity, id) else { return };
        let def = rules.def(run.ability);
        let Some(entered) = def.states.get(index) else { return };
        run.state = state;
        run.entered = now;
        run.waits.truncate(def.always.len());
        if run.visits.len() <= index {
            run.visits.resize(index + 1, 0);
        }
        run.visits[index] = run.visits[index].wrapping_add(1);
        let at = RunAt::of(run);
        if let Some(mut frame) = self.frame_at(entity, at) {
            self.run_block(&mut frame, entered.actions);
        }
        self.arm(entity, at);
    }

    /// The frame of a run that is still in this visit, and that this end can go on with.
    pub(super) fn frame_at(&self, entity: EntityId, at: RunAt) -> Option<Frame<'static>> {
        let state = self.world.store.state(entity)?;
        let run = state.run(at.id).filter(|run| RunAt::of(run) == at && !run.suspended)?;
        let mut frame = Frame::of_run(self.rules, state, run);
        frame.lineage = frame.lineage.step(u64::from(at.state) << 16 | u64::from(at.visit));
        Some(frame)
    }

    /// Stores what the frame remembers in its run.
    pub fn remember(&mut self, frame: &Frame<'_>) {
        if let Some(run) = frame.run.and_then(|at| self.run_mut(frame.holder, at.id)) {
            run.memory.clone_from(&frame.memory);
            self.world.queue_review(frame.holder);
        }
    }

    /// Leaves the rest of the frame's run to the server.
    pub fn suspend(&mut self, frame: &Frame<'_>) {
        if self.world.predicts()
            && let Some(at) = frame.run
            && let Some(run) = self.run_mut(frame.holder, at.id)
        {
            run.suspended = true;
        }
    }

    /// The runs that `chosen` picks now, so that what their ends start is not caught as well.
    pub(super) fn runs_where(&self, entity: EntityId, chosen: impl Fn(&Run) -> bool) -> SmallVec<[Identity; 4]> {
        let runs = self.world.store.state(entity).map_or(&[][..], |state| &state.runs);
        runs.iter().filter(|run| chosen(run)).map(|run| run.id).collect()
    }

    /// Cancels those that may be cancelled now. If any stays, it says why.
    pub fn cancel_runs(&mut self, entity: EntityId, chosen: impl Fn(&Run) -> bool) -> Result<(), Refusal> {
        let mut result = Ok(());
        for id in self.runs_where(entity, chosen) {
            let Some((state, run)) = self.world.store.state(entity).zip(self.run(entity, id)) else { continue };
            let frame = Frame::of_run(self.rules, state, run);
            let condition = self.rules.def(run.ability).cancellable.as_ref();
            match condition.map_or(Some(false), |condition| self.scope(&frame).holds(condition)) {
                Some(true) => self.end_run(entity, id, true),
                Some(false) => result = Err(Refusal::NotAllowed),
                None => {
                    self.suspend(&frame);
                    result = result.and(Err(Refusal::Unknown));
                }
            }
        }
        result
    }

    /// One that can never be cancelled refuses even if it is not running.
    pub fn cancel_ability(&mut self, entity: EntityId, ability: AbilityId) -> Result<(), Refusal> {
        self.rules.def(ability).cancellable.as_ref().ok_or(Refusal::NotAllowed)?;
        self.cancel_runs(entity, |run| run.ability == ability)
    }

    /// A cut cascade still ends runs, so that no tag or block is left behind; only the actions are skipped.
    pub fn end_run(&mut self, entity: EntityId, id: Identity, cancelled: bool) {
        let Some(state) = self.world.store.state_mut(entity) else { return };
        let Some(index) = state.runs.iter().position(|run| run.id == id) else { return };
        let run = state.runs.remove(index);
        let def = self.rules.def(run.ability);
        let mut frame = Frame { run: None, ..Frame::of_run(self.rules, state, &run) };
        state.timeline.take_if(|playing| playing.run == id && playing.outliving_level.is_none());
        let stopped = state.avatar.as_mut().and_then(|avatar| avatar.forced.take_if(|forced| forced.run == Some(id)));
        self.report_motion_end(entity, stopped, None);
        self.world.mark_dirty(entity, &[Topic::Abilities]);
        for &tag in def.grants_tags.iter() {
            self.remove_tag(entity, tag, false, frame.cause());
        }
        self.report_ability(
            entity,
            Cause { identity: id, ..frame.cause() },
            run.ability,
            AbilityChange::Ended { cancelled },
        );
        self.release(entity, &run.held);
        if !run.suspended {
            self.run_block(&mut frame, def.on_cancel.filter(|_| cancelled));
            self.run_block(&mut frame, def.on_end);
        }
        self.drop_finished_grants(entity, frame.cause());
    }
}
