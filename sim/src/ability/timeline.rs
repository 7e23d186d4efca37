//! Timelines: montages without the animation.

use crate::{
    Fault, Rules,
    expr::{Frame, Lineage, NoValue},
    id::*,
    rules::WaitKind,
    state::{EventData, Num, Playing, Targets},
    time::{Moment, Span},
    world::Sim,
};

pub(crate) enum TimelineStep {
    Mark(TagId),
    BlendOut,
    Finish,
}

/// What a timeline does next, and when.
pub(crate) fn timeline_due(rules: &Rules, playing: &Playing) -> (Moment, TimelineStep) {
    let def = rules.def(playing.timeline);
    let blend = (!playing.blending_out).then(|| def.length.saturating_sub(def.blend_out));
    let (millis, step) = match (def.marks.get(usize::from(playing.marks)), blend) {
        (Some(&(at, tag)), _) if blend.is_none_or(|blend| at <= blend) => (at, TimelineStep::Mark(tag)),
        (_, Some(blend)) => (blend, TimelineStep::BlendOut),
        _ => (def.length.max(1), TimelineStep::Finish),
    };
    let scaled = (f64::from(millis) / f64::from(playing.rate.get())).round() as u32;
    // Time must pass, or a run that plays again on a mark or at the end would never let the tick finish.
    (playing.started + Span::from_millis(scaled.max(1), rules.tick_rate()), step)
}

impl Sim<'_> {
    /// Interrupts the timeline of any other run. A run that replaces its own is not told.
    pub fn play(&mut self, frame: &Frame<'_>, timeline: TimelineId, rate: Option<ExprId>, outlives: bool) {
        let Some(run) = frame.run.map(|run| run.id) else { return };
        let rates =
            [self.rules.def(timeline).rate, rate].map(|rate| self.optional(frame, rate).map(|it| it.unwrap_or(1.0)));
        let rate = match rates {
            [Ok(own), Ok(given)] if (own * given).is_finite() && own * given > 0.0 => own * given,
            [Ok(_), Ok(_)] => return self.world.fault(frame.holder, frame.cause(), Fault::NotFinite),
            [Err(NoValue::Unknown), _] | [_, Err(NoValue::Unknown)] => return self.suspend(frame),
            _ => return,
        };
        let playing = Playing {
            timeline,
            started: self.world.now,
            rate: Num::new(rate),
            run,
            marks: 0,
            blending_out: false,
            outliving_level: outlives.then_some(frame.level),
        };
        let old = self.world.store.state_mut(frame.holder).and_then(|state| state.timeline.replace(playing));
        if let Some(old) = old.filter(|old| old.run != run) {
            self.notify_run(frame.holder, old.run, |wait| *wait == WaitKind::TimelineInterrupted);
        }
    }

    pub fn advance_timeline(&mut self, entity: EntityId) {
        let Some(state) = self.world.store.state_mut(entity) else { return };
        let Some(playing) = &mut state.timeline else { return };
        let run = playing.run;
        let mark = playing.marks;
        let level = playing.outliving_level.unwrap_or(Num::ONE);
        match timeline_due(self.rules, playing).1 {
            TimelineStep::Mark(tag) => {
                playing.marks += 1;
                let frame = state.run(run).map(|run| Frame::of_run(self.rules, state, run));
                let lineage = Lineage { identity: run, ..Lineage::default() };
                let frame = frame.unwrap_or_else(|| Frame { level, ..Frame::new(entity, Some(entity), lineage) });
                let event = EventData {
                    tag: Some(tag),
                    instigator: Some(entity),
                    magnitude: Num::ZERO,
                    heritage: frame.heritage(),
                };
                self.send(&frame.step(mark.into()), entity, &event, &Targets::default());
            }
            TimelineStep::BlendOut => {
                playing.blending_out = true;
                self.notify_run(entity, run, |wait| *wait == WaitKind::TimelineBlendingOut);
            }
            TimelineStep::Finish => {
                state.timeline = None;
                self.notify_run(entity, run, |wait| *wait == WaitKind::TimelineFinished);
            }
        }
    }
}
