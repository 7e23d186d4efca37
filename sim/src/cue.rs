//! Cues: what the game should show. Nothing in the simulation reads them.

use crate::{
    Cause, CuePhase, EventKind, Fault,
    expr::Frame,
    id::*,
    limits,
    state::{ActiveEffect, LastingCue},
    world::Sim,
};

impl Sim<'_> {
    /// At the spawn or the hit at hand, or else where the entity stands.
    pub fn burst(&mut self, frame: &Frame<'_>, entity: EntityId, tag: TagId, magnitude: f32) {
        let hit = frame.place.map(Into::into).or_else(|| Some(frame.spec?.context.hit?.get()));
        let place = hit.or_else(|| self.standing_place(entity));
        self.world.emit(entity, frame.cause(), EventKind::Cue { tag, phase: CuePhase::Burst, magnitude, place });
    }

    /// Starts or stops the cues of an effect.
    pub fn switch_cues(&mut self, frame: &Frame<'_>, effect: &ActiveEffect, on: bool) {
        for (index, &tag) in self.rules.def(effect.def).cues.iter().enumerate() {
            let Some(cues) = self.world.store.state_mut(frame.holder).map(|state| &mut state.cues) else { return };
            let id = effect.id.then(index as u64);
            let (cue, phase) = match cues.iter().position(|cue| cue.id == id) {
                Some(playing) if !on => (cues.remove(playing), CuePhase::Stop),
                None if on && cues.len() >= limits::TAGS => {
                    return self.world.fault(frame.holder, frame.cause(), Fault::Limit);
                }
                None if on => {
                    let cue = LastingCue { id, tag, source: frame.source, magnitude: frame.level };
                    cues.push(cue);
                    (cue, CuePhase::Start)
                }
                _ => continue,
            };
            self.report_cue(frame.holder, &cue, phase, frame.cause());
        }
    }

    pub fn report_cue(&mut self, entity: EntityId, cue: &LastingCue, phase: CuePhase, cause: Cause) {
        let LastingCue { id, tag, source, magnitude } = *cue;
        let kind = EventKind::Cue { tag, phase, magnitude: magnitude.get(), place: self.standing_place(entity) };
        self.world.emit(entity, Cause { source, identity: id, ..cause }, kind);
    }

    fn standing_place(&self, entity: EntityId) -> Option<[f32; 3]> {
        Some(self.world.store.slot(entity)?.state.avatar?.position.get())
    }
}
