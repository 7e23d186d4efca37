//! Reads the entries about other entities and spawns.

use portent_sim::{
    EntityId, Tick,
    internal::{Audience, Flight},
};

use super::{
    Receiver, Seen, Sink,
    seen::{DeltaFit, read_delta},
};
use crate::{
    WireError,
    delta::{StateUsage, checksum},
    limits,
    replication::{
        OWN,
        motion::{Motion, MotionBaseline, MotionCode},
        packet::EntryKind,
    },
    wire::{Read, Reader},
};

/// The most entities and spawns that are held or have lately left. An honest server's view turns over more slowly.
const TRACKED_MAX: usize = 4 * limits::VIEW;

impl Receiver {
    /// Returns false if it had to be skipped.
    pub(super) fn read_entry(
        &mut self,
        entry: EntryKind,
        id: EntityId,
        baseline: Option<MotionBaseline>,
        from: &mut Reader<'_>,
        sink: &mut impl Sink,
    ) -> Read<bool> {
        let tick = from.context.tick;
        if id == OWN {
            return Err(WireError::Invalid("the owner's entity among the observed"));
        }
        if self.others.len() + self.departed.len() > TRACKED_MAX {
            return Err(WireError::TooLarge);
        }
        let mut motion = None;
        if matches!(entry, EntryKind::Motion | EntryKind::DeltaAndMotion) {
            let code: MotionCode = from.get()?;
            // There is no prediction only if the entity is not held, or this datagram has long been overtaken. The server
            // builds on neither sample, so the datagram is acknowledged all the same.
            motion = code.resolve(|| self.others.get(id)?.predict(baseline?, tick, &self.schema));
            self.usage.motion += from.bits.lap();
            self.usage.moves += 1;
        }
        let applied = match entry {
            EntryKind::Delta | EntryKind::DeltaAndMotion => self.read_observed(id, motion, from, sink)?,
            EntryKind::Flight => {
                from.restart(true);
                self.take_flight(tick, id, from.get()?, sink);
                self.usage.spawns += from.bits.lap();
                true
            }
            EntryKind::Leave => {
                if self.get(id).is_none() {
                    self.usage.spawns += from.bits.lap();
                }
                self.leave(id, tick, sink);
                true
            }
            EntryKind::Motion => true,
            // These are about no entity of their own, so only a malformed stream brings them here.
            EntryKind::Burst | EntryKind::Checksum | EntryKind::EndedSpawn | EntryKind::Brief | EntryKind::Piece => {
                true
            }
        };
        if let Some(motion) = motion
            && let Some(seen) = self.others.get_mut(id)
        {
            seen.moved(tick, motion, &self.schema);
        }
        Ok(applied)
    }

    fn take_flight(&mut self, tick: Tick, id: EntityId, flight: Flight, sink: &mut impl Sink) {
        let Some(&left) = self.departed.get(id).filter(|&&left| left >= tick) else {
            let seen = self.others.get_or_insert_with(id, || {
                sink.launched(tick, id, flight);
                Box::new(Seen { is_spawn: true, ..Seen::default() })
            });
            if tick > seen.tick {
                sink.flying(id, flight);
            }
            seen.tick = seen.tick.max(tick);
            seen.stale = false;
            return;
        };
        // The news of its end has overtaken it.
        if self.others.get(id).is_none() && self.seen_spawns.insert(id) {
            sink.launched(tick, id, flight);
            sink.left(left, id, None);
        }
    }

    fn read_observed(
        &mut self,
        id: EntityId,
        motion: Option<Motion>,
        from: &mut Reader<'_>,
        sink: &mut impl Sink,
    ) -> Read<bool> {
        let tick = from.context.tick;
        let held = self.others.get(id).map(Box::as_ref);
        let mut usage = StateUsage::default();
        let fit = read_delta(id, held, &mut self.spare, &mut usage, from)?;
        *self.usage.of(held.map_or(&self.spare.state, Seen::state).archetype) += usage;
        match fit {
            _ if held.is_some_and(|held| held.is_spawn) => return Err(WireError::Invalid("a delta for a spawn")),
            // The player is about to leave this entity, or has just taken it over.
            _ if id == self.entity => return Ok(false),
            _ if held.is_none() && self.left_since(id, tick) => return Ok(true),
            DeltaFit::Whole => self.acks.cancel_resync(id),
            DeltaFit::Applies => {}
            DeltaFit::Old => return Ok(true),
            DeltaFit::Gap => return Ok(false),
            DeltaFit::Misfit => {
                self.report_check(tick, id, false, sink);
                return Ok(false);
            }
        }
        self.spare.state.avatar =
            held.and_then(|held| held.state().avatar).or_else(|| motion.map(|motion| motion.avatar([0.0; 3])));
        sink.entity(tick, held.map(Seen::state), &self.spare.state)?;
        let seen = self.others.get_or_insert_with(id, || Box::new(Seen { entered: tick, ..Seen::default() }));
        std::mem::swap(&mut seen.mirror, &mut self.spare);
        seen.tick = tick;
        seen.stale = false;
        Ok(true)
    }

    pub(super) fn read_checksum(&mut self, from: &mut Reader<'_>, sink: &mut impl Sink) -> Read<()> {
        let tick = from.context.tick;
        let id = from.get()?;
        let change = from.past()?;
        let expected = from.bits.take(32)? as u32;
        let motion: Option<Motion> = from.get()?;
        let sent_at = if motion.is_some() { from.past()? } else { tick };
        // Nothing changed from `change` to `tick`, so a state from between them must match.
        if let Some(seen) = self.get(id).filter(|seen| !seen.stale && (change..=tick).contains(&seen.tick)) {
            // That sample may have been lost.
            let sample = seen.trail().iter().rfind(|&&(sampled, _)| sampled == sent_at);
            let is_in_place = sample.zip(motion).is_none_or(|(&(_, held), sent)| held == sent);
            let matches = is_in_place && checksum(&self.schema, seen.state(), Audience::Observer) == expected;
            self.report_check(tick, id, matches, sink);
        }
        Ok(())
    }

    pub(super) fn leave(&mut self, id: EntityId, tick: Tick, sink: &mut impl Sink) {
        if self.others.get(id).is_some_and(|seen| seen.tick > tick) {
            return;
        }
        self.leave_now(id, tick, sink);
    }

    pub(super) fn leave_now(&mut self, id: EntityId, tick: Tick, sink: &mut impl Sink) {
        self.departed.insert(id, self.departed.get(id).map_or(tick, |&left| tick.max(left)));
        self.forget(id, tick, sink);
    }

    pub(super) fn forget(&mut self, id: EntityId, tick: Tick, sink: &mut impl Sink) {
        self.acks.cancel_resync(id);
        if let Some(seen) = self.others.remove(id) {
            if seen.is_spawn {
                self.seen_spawns.insert(id);
            }
            sink.left(tick, id, (!seen.is_spawn).then(|| seen.state()));
        }
    }

    fn left_since(&self, id: EntityId, tick: Tick) -> bool {
        self.departed.get(id).is_some_and(|&left| left >= tick)
    }
}
