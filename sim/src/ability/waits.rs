//! Waits: arming them, noticing what they wait for, and firing them.

use smallvec::SmallVec;

use crate::{
    Rules,
    expr::{Frame, NoValue, RunAt, Scope},
    extension::Extension,
    id::*,
    rules::{Wait, WaitKind},
    state::{EntityState, EventData, Num, Run, WaitState},
    time::{Moment, Span},
    world::{Reaction, Sim, work},
};

/// A wait whose moment has come.
#[derive(Clone)]
pub(crate) struct Firing {
    entity: EntityId,
    at: RunAt,
    index: usize,
    event: Option<EventData>,
}

impl Run {
    /// Those of `always`, then those of its state.
    fn wait_defs<'a>(&self, rules: &'a Rules) -> impl Iterator<Item = &'a Wait> + use<'a> {
        let def = rules.def(self.ability);
        def.always.iter().chain(def.states.get(usize::from(self.state)).into_iter().flat_map(|state| &state.waits))
    }

    pub(crate) fn wants_target(&self, rules: &Rules) -> bool {
        self.armed(rules).any(|(wait, _)| wait.kind == WaitKind::TargetConfirmed)
    }

    pub(super) fn armed<'a>(&'a self, rules: &'a Rules) -> impl Iterator<Item = (&'a Wait, &'a WaitState)> {
        self.wait_defs(rules).zip(&self.waits)
    }
}

impl Sim<'_> {
    /// Arms the waits that are not armed yet. A run with nothing to wait for ends.
    pub(super) fn arm(&mut self, entity: EntityId, at: RunAt) {
        let (Some(frame), Some(run)) = (self.frame_at(entity, at), self.run(entity, at.id)) else { return };
        let now = self.world.now;
        let rate = self.rules.tick_rate();
        let mut armed = SmallVec::<[WaitState; 4]>::new();
        for wait in run.wait_defs(self.rules).skip(run.waits.len()) {
            let mut state = WaitState::default();
            match wait.kind {
                WaitKind::After(time) | WaitKind::Every(time) => match self.number(&frame, time) {
                    Ok(seconds) => {
                        let span = Span::delay(seconds, rate);
                        state.due = Some(now + span);
                        state.every = if matches!(wait.kind, WaitKind::Every(_)) { span } else { Span::default() };
                    }
                    Err(NoValue::Unknown) => return self.suspend(&frame),
                    Err(NoValue::NotFinite) => {}
                },
                WaitKind::EveryTick => {
                    state.due = Some(Moment::of(now.due_tick().next()));
                    state.every = Span::TICK;
                }
                // These have no timer.
                WaitKind::Pressed(_)
                | WaitKind::Released(_)
                | WaitKind::Event(_)
                | WaitKind::TagAdded(_)
                | WaitKind::TagRemoved(_)
                | WaitKind::When(_)
                | WaitKind::AttributeChanged(_)
                | WaitKind::EffectApplied(_)
                | WaitKind::EffectRemoved(_)
                | WaitKind::StacksChanged(_)
                | WaitKind::TargetConfirmed
                | WaitKind::TargetCancelled
                | WaitKind::TimelineBlendingOut
                | WaitKind::TimelineFinished
                | WaitKind::TimelineInterrupted
                | WaitKind::MoveFinished
                | WaitKind::Landed
                | WaitKind::Extension(_) => {}
            }
            armed.push(state);
        }
        if let Some(run) = self.run_mut(entity, at.id) {
            run.waits.extend(armed);
        }
        self.world.queue_review(entity);
        self.end_if_idle(entity, at);
    }

    fn end_if_idle(&mut self, entity: EntityId, at: RunAt) {
        let spent = |(wait, state): (&Wait, &WaitState)| {
            matches!(wait.kind, WaitKind::After(_) | WaitKind::Every(_)) && state.due.is_none()
        };
        if self
            .run(entity, at.id)
            .is_some_and(|run| RunAt::of(run) == at && !run.suspended && run.armed(self.rules).all(spent))
        {
            self.end_run(entity, at.id, false);
        }
    }

    pub fn fire_timed_wait(&mut self, entity: EntityId, id: Identity, index: usize) {
        // The schedule has read them all to find this one.
        self.count_waits(entity);
        let Some(run) = self.run_mut(entity, id) else { return };
        let at = RunAt::of(run);
        let Some(wait) = run.waits.get_mut(index) else { return };
        let repeats = wait.every > Span::default();
        wait.due = if repeats { wait.due.map(|due| due + wait.every) } else { None };
        self.fire_wait(Firing { entity, at, index, event: None });
        self.end_if_idle(entity, at);
    }

    pub fn fire_wait(&mut self, Firing { entity, at, index, event }: Firing) {
        let Some(run) = self.run(entity, at.id) else { return };
        // One of `always` outlasts the state in which it was noticed, and counts across states.
        let always = index < self.rules.def(run.ability).always.len();
        let Some(mut frame) = self.frame_at(entity, if always { RunAt::of(run) } else { at }) else { return };
        let Some((wait, state)) = run.wait_defs(self.rules).zip(run.waits.iter().copied()).nth(index) else { return };
        if always {
            frame.lineage.identity = at.id;
        }
        frame.lineage = frame.lineage.step((index as u64 + 1) << 32 | u64::from(state.fired));
        frame.memory.event = event.or(frame.memory.event.take());
        let _ = self.deeper(entity, frame.cause(), |sim| match sim.scope(&frame).holds(&wait.condition) {
            None if sim.pass_over(&mut frame, [wait.actions, None]) => {}
            None => sim.suspend(&frame),
            Some(false) => {}
            Some(true) => {
                if let Some(run) = sim.run_mut(entity, at.id) {
                    run.waits[index].fired = state.fired.wrapping_add(1);
                    run.memory.event.clone_from(&frame.memory.event);
                }
                sim.run_block(&mut frame, wait.actions);
            }
        });
    }

    /// Queues the entity's waits that `wanted` picks. They hear who was behind it, and a magnitude.
    pub fn notify(
        &mut self,
        entity: EntityId,
        instigator: Option<EntityId>,
        magnitude: f32,
        wanted: impl Fn(&WaitKind) -> bool,
    ) {
        let event = || Some(EventData { instigator, magnitude: Num::new(magnitude), ..EventData::default() });
        self.queue_waits(entity, None, event, wanted);
    }

    /// Queues those waits of one run that `wanted` picks.
    pub fn notify_run(&mut self, entity: EntityId, run: Identity, wanted: impl Fn(&WaitKind) -> bool) {
        self.queue_waits(entity, Some(run), || None, wanted);
    }

    /// Returns whether any wait was picked.
    pub fn queue_waits(
        &mut self,
        entity: EntityId,
        only: Option<Identity>,
        event: impl Fn() -> Option<EventData>,
        wanted: impl Fn(&WaitKind) -> bool,
    ) -> bool {
        self.count_waits(entity);
        let crate::World { store, cascade, .. } = &mut *self.world;
        let runs = store.state(entity).map_or(&[][..], |state| &state.runs);
        let mut any = false;
        for run in runs.iter().filter(|run| !run.suspended && only.is_none_or(|only| only == run.id)) {
            for (index, _) in run.armed(self.rules).enumerate().filter(|(_, (wait, _))| wanted(&wait.kind)) {
                cascade.reactions.push(Reaction::Wait(Firing { entity, at: RunAt::of(run), index, event: event() }));
                any = true;
            }
        }
        any
    }

    /// Looks at what the entity's runs watch: their `cancel_when`, and the waits that fire when something comes to hold.
    pub fn check_runs(&mut self, entity: EntityId) {
        let Some(state) = self.world.store.state(entity) else { return };
        self.count_waits(entity);
        let mut cancelled = SmallVec::<[Identity; 2]>::new();
        let mut edges = SmallVec::<[(RunAt, usize, bool); 4]>::new();
        for run in &state.runs {
            let mut frame = None;
            let cancel_when = self.rules.def(run.ability).cancel_when.as_ref();
            if cancel_when.is_some_and(|condition| {
                self.in_run(&mut frame, state, run, |scope| scope.holds(condition)) == Some(true)
            }) {
                cancelled.push(run.id);
                continue;
            }
            if run.suspended {
                continue;
            }
            for (index, (wait, armed)) in run.armed(self.rules).enumerate() {
                let holds = match &wait.kind {
                    WaitKind::Released(input) => Some(!state.holds_input(*input)),
                    WaitKind::TagAdded(tag) => Some(state.has_tag(self.rules, *tag)),
                    WaitKind::TagRemoved(tag) => Some(!state.has_tag(self.rules, *tag)),
                    WaitKind::When(condition) => self.in_run(&mut frame, state, run, |scope| scope.holds(condition)),
                    WaitKind::Extension(call) => match self.setup.extension(call) {
                        Some(Extension::Wait(holds)) => {
                            self.in_run(&mut frame, state, run, |scope| holds(&scope.with_arguments(call)))
                        }
                        _ => None,
                    },
                    // These are fired by a timer, or by whatever they wait for.
                    WaitKind::After(_)
                    | WaitKind::Every(_)
                    | WaitKind::EveryTick
                    | WaitKind::Pressed(_)
                    | WaitKind::Event(_)
                    | WaitKind::AttributeChanged(_)
                    | WaitKind::EffectApplied(_)
                    | WaitKind::EffectRemoved(_)
                    | WaitKind::StacksChanged(_)
                    | WaitKind::TargetConfirmed
                    | WaitKind::TargetCancelled
                    | WaitKind::TimelineBlendingOut
                    | WaitKind::TimelineFinished
                    | WaitKind::TimelineInterrupted
                    | WaitKind::MoveFinished
                    | WaitKind::Landed => None,
                };
                if let Some(holds) = holds
                    && holds != armed.holds
                {
                    edges.push((RunAt::of(run), index, holds));
                }
            }
        }
        for id in cancelled {
            self.world.cascade.reactions.push(Reaction::Cancel(entity, id));
        }
        for (at, index, holds) in edges {
            if let Some(run) = self.run_mut(entity, at.id) {
                run.waits[index].holds = holds;
            }
            if holds {
                self.world.cascade.reactions.push(Reaction::Wait(Firing { entity, at, index, event: None }));
            }
        }
    }

    fn count_waits(&self, entity: EntityId) {
        let runs = self.world.store.state(entity).map_or(&[][..], |state| &state.runs);
        self.world.count(runs.iter().map(|run| 1 + run.waits.len()).sum(), work::LOOK);
    }

    /// Most runs watch no expression, so the frame is made only when one is met.
    fn in_run<R>(
        &self,
        frame: &mut Option<Frame<'static>>,
        state: &EntityState,
        run: &Run,
        read: impl FnOnce(Scope<'_>) -> R,
    ) -> R {
        read(self.scope(frame.get_or_insert_with(|| Frame { steady: true, ..Frame::of_run(self.rules, state, run) })))
    }
}
