//! Reads bursts, short lives and ended spawns, and passes each on once.

use portent_sim::Tick;

use super::{Receiver, Sink};
use crate::{
    limits,
    replication::{Brief, Burst, EndedSpawn, Lasting},
    wire::{Read, Reader},
};

/// The most transients that are remembered. They are kept five times as long as a server resends them.
const TRANSIENTS_MAX: usize = 8 * limits::BURSTS;

impl Receiver {
    pub(super) fn read_burst(&mut self, from: &mut Reader<'_>, sink: &mut impl Sink) -> Read<()> {
        let tick = from.past()?;
        let index = from.get()?;
        let burst: Burst = from.get()?;
        if let Some(seen) = self.others.get(burst.entity) {
            self.usage.of(seen.state().archetype).cues += from.bits.lap();
        }
        if self.note_transient(tick, index) {
            sink.burst(tick, index, burst);
        }
        Ok(())
    }

    pub(super) fn read_brief(&mut self, from: &mut Reader<'_>, sink: &mut impl Sink) -> Read<()> {
        let tick = from.past()?;
        let index = from.get()?;
        let brief: Brief = from.get()?;
        if let Some(seen) = self.others.get(brief.entity) {
            let usage = self.usage.of(seen.state().archetype);
            let part = match brief.what {
                Lasting::Effect(..) => &mut usage.effects,
                Lasting::Cue(..) => &mut usage.cues,
                Lasting::Tag(_) => &mut usage.rest,
            };
            *part += from.bits.lap();
        }
        if self.note_transient(tick, index)
            && let Some(seen) = self.get(brief.entity)
        {
            sink.brief(tick, index, brief, seen.state());
        }
        Ok(())
    }

    pub(super) fn read_ended_spawn(&mut self, from: &mut Reader<'_>, sink: &mut impl Sink) -> Read<()> {
        let tick = from.past()?;
        let index = from.get()?;
        from.context.identities = true;
        let spawn: EndedSpawn = from.get()?;
        self.usage.spawns += from.bits.lap();
        // The packet with its flight may have been late, and not lost.
        let was_seen = self.others.get(spawn.id).is_some() || self.seen_spawns.contains(&spawn.id);
        if self.note_transient(tick, index) && !was_seen {
            self.leave(spawn.id, from.context.tick, sink);
            self.seen_spawns.insert(spawn.id);
            sink.ended_spawn(tick, spawn);
        }
        Ok(())
    }

    /// Returns whether it is sure to be new.
    fn note_transient(&mut self, tick: Tick, index: u32) -> bool {
        let remembered = tick >= self.forgotten_before() && self.transients.len() < TRANSIENTS_MAX;
        if !remembered {
            return false;
        }
        let place = match self.transients.back() {
            Some(&newest) if newest >= (tick, index) => self.transients.binary_search(&(tick, index)),
            _ => Err(self.transients.len()),
        };
        let Err(place) = place else { return false };
        self.transients.insert(place, (tick, index));
        true
    }
}
