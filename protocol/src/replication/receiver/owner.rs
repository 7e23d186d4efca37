//! Reads the updates of the player's own entity.

use portent_sim::internal::Audience;

use super::{
    Receiver, Seen, Sink,
    seen::{DeltaFit, read_delta},
};
use crate::{
    delta::{StateUsage, checksum},
    replication::OWN,
    wire::{Read, Reader, Schema},
};

impl Receiver {
    /// Applies the owner updates whose pieces are all in. One that builds on a missing update is kept for later.
    pub(super) fn apply_pieces(&mut self, schema: &Schema, sink: &mut impl Sink) -> Read<()> {
        let mut tried = self.own.as_ref().map(Seen::tick);
        while let Some((tick, bytes)) = self.pieces.whole_after(tried) {
            let from = &mut Reader::new(schema, &bytes);
            from.context.tick = tick;
            self.read_owner(from, sink)?;
            from.bits.finish()?;
            tried = Some(tick);
        }
        if let Some(own) = &self.own {
            self.pieces.forget_through(own.tick);
        }
        Ok(())
    }

    /// Returns whether the state held is now at least as new as the update.
    pub(super) fn read_owner(&mut self, from: &mut Reader<'_>, sink: &mut impl Sink) -> Read<bool> {
        from.restart(true);
        self.update.read(self.entity, self.last_key, from)?;
        let tick = from.context.tick;
        from.context.sampled = self.samples.get(tick);
        let id = self.update.entity;
        match read_delta(id, self.own.as_ref(), &mut self.own_spare, &mut StateUsage::default(), from)? {
            DeltaFit::Whole => self.acks.cancel_resync(OWN),
            DeltaFit::Applies => {}
            DeltaFit::Old => return Ok(true),
            DeltaFit::Gap => return Ok(false),
            DeltaFit::Misfit => {
                self.report_check(tick, OWN, false, sink);
                return Ok(false);
            }
        }
        if id != self.entity {
            self.leave_now(id, tick, sink);
            self.entity = id;
        }
        sink.owner(&self.update, &self.own_spare.state, self.own.as_ref().map(Seen::tick))?;
        let own = self.own.get_or_insert_default();
        std::mem::swap(&mut own.mirror, &mut self.own_spare);
        own.tick = tick;
        own.stale = false;
        self.last_key = self.update.last_key;
        self.acks.confirm(tick);
        self.samples.forget_through(tick);
        if let Some(expected) = self.update.checksum {
            let matches = checksum(&self.schema, own.state(), Audience::Owner) == expected;
            self.report_check(tick, OWN, matches, sink);
        }
        Ok(true)
    }
}
