//! Finds which of the entities and spawns in view are due, and sends as many as the budget takes.

use std::cmp::Reverse;

use portent_sim::{Tick, internal::Audience};

use super::{ENTRY_BITS, HEADER_BITS, Sending, ViewerOutlet};
use crate::{
    limits,
    replication::{
        packet::EntryKind,
        replicas::NEVER,
        viewer::{Carried, StreamInFlight},
    },
    wire::{Segment, WireContext, Writer},
};

/// What an entry's kind and entity usually take.
const USUAL_ENTRY_BITS: usize = 12;
/// Room for a checksum's 32 bits, with its entity, the age of the change and a whole sample of motion.
const CHECKSUM_BITS: usize = 320;
/// The first in line goes over the budget once its priority is this high, so that nothing waits for ever.
const STARVING: u16 = 32;

/// What is to be sent of one entity or spawn.
#[derive(Clone, Copy)]
pub(super) struct Due {
    /// Its index among the viewer's watches.
    watch: u32,
    entry: EntryKind,
    content: Segment,
    motion: Segment,
    /// The viewer has been sent every sample before `motion`, since its watch's `motion_since`.
    follows_on: bool,
    /// The change that `content` reaches.
    change: Tick,
}

impl Due {
    fn bits(&self) -> usize {
        self.content.len() + self.motion.len()
    }
}

impl<O: ViewerOutlet> Sending<'_, O> {
    /// Finds what is due. While few entities change, it looks only at those.
    pub(super) fn collect_due(&mut self) {
        self.scratch.due.clear();
        let few = self.replicas.changed.len() * 2 < self.viewer.watches.len();
        let backlog = std::mem::take(&mut self.viewer.backlog);
        if backlog {
            self.viewer.watches.retain(|watch| watch.told || !watch.leaving);
        }
        if backlog || !few {
            for index in 0..self.viewer.watches.len() {
                self.consider(index);
            }
        } else {
            for changed in 0..self.replicas.changed.len() {
                if let Some(index) = self.viewer.find(self.replicas.changed[changed]) {
                    self.consider(index);
                }
            }
        }
    }

    /// Adds the watch at `index` to what is due, if it has changed, moved or left.
    #[inline(always)]
    fn consider(&mut self, index: usize) {
        let watch = &mut self.viewer.watches[index];
        let mut due = Due {
            watch: index as u32,
            entry: EntryKind::Leave,
            content: Segment::default(),
            motion: Segment::default(),
            follows_on: false,
            change: Tick::default(),
        };
        if !watch.leaving
            && let Some(replica) = self.replicas.get(watch.slot, watch.id)
        {
            let changed = Some(replica.changed) > watch.sent && !watch.streaming;
            let moved = replica.moved > watch.motion_sent;
            if !changed && !moved {
                return;
            }
            let flight = if replica.is_spawn { self.replicas.flight(watch.slot) } else { None };
            let anonymous = flight.filter(|flight| !self.outlet.may_name(flight.maker));
            // An area that follows its maker can be placed only from the maker.
            if self.outlet.may_see(watch.id) && !anonymous.is_some_and(|flight| flight.follows_maker) {
                due.change = replica.changed;
                due.entry = match (changed, moved) {
                    (false, _) => EntryKind::Motion,
                    (true, true) => EntryKind::DeltaAndMotion,
                    (true, false) if watch.sent.is_none() && replica.is_spawn => EntryKind::Flight,
                    (true, false) => EntryKind::Delta,
                };
                // After a rest, the sample of rest must be known to have arrived: its loss would go unnoticed from now
                // on. Packets are settled in order, so any loss before the baseline has been acted on.
                let is_rest_settled = replica.moved_before <= watch.motion_sent
                    && watch.motion_sent <= self.viewer.motion_baseline.newer
                    && replica.moved == self.replicas.tick;
                due.follows_on = watch.motion_sent != NEVER
                    && !watch.streaming
                    && (watch.motion_sent == self.replicas.previous_tick || is_rest_settled);
                if let Some(flight) = anonymous {
                    due.content = self.replicas.encode_without_maker(watch.id, flight);
                } else if changed {
                    due.content = self.replicas.encode_content(watch.slot, watch.sent);
                }
                if moved {
                    due.motion = match self.motion_table {
                        Some(table) if due.follows_on && watch.motion_since <= table.baseline.older => {
                            self.replicas.encode_correction(watch.slot, table)
                        }
                        _ => self.replicas.encode_motion(watch.slot),
                    };
                }
                self.scratch.due.push(due);
                return;
            }
        }
        // It is gone, hidden or out of view.
        if !watch.leaving {
            watch.leave(self.viewer.next_sequence);
        }
        self.viewer.backlog = true;
        // A stream may arrive at any time, and would bring back what had left.
        if watch.told && !watch.streaming {
            self.scratch.due.push(due);
        }
    }

    /// Keeps of what is due as much as the budget takes, by priority.
    pub(super) fn choose_due(&mut self) {
        let due = &mut self.scratch.due;
        let watches = &mut self.viewer.watches;
        // A twentieth is left for the headers of further datagrams.
        let mut left = self.left - self.left / 20;
        if due.iter().map(|due| due.bits() + USUAL_ENTRY_BITS).sum::<usize>() <= left {
            return;
        }
        for due in due.iter() {
            let watch = &mut watches[due.watch as usize];
            watch.priority = watch.priority.saturating_add(watch.weight.into());
        }
        due.sort_unstable_by_key(|due| (Reverse(watches[due.watch as usize].priority), due.watch));
        let mut first = true;
        due.retain(|due| {
            let starving = std::mem::take(&mut first) && watches[due.watch as usize].priority >= STARVING;
            let bits = due.bits() + USUAL_ENTRY_BITS;
            let is_chosen = bits <= left || starving;
            if is_chosen {
                left = left.saturating_sub(bits);
            }
            is_chosen
        });
        due.sort_unstable_by_key(|due| due.watch);
        self.viewer.backlog = true;
    }

    pub(super) fn write_entries(&mut self) {
        for index in 0..self.scratch.due.len() {
            let due = self.scratch.due[index];
            if HEADER_BITS + ENTRY_BITS + due.bits() > self.capacity {
                self.write_oversized(due);
                continue;
            }
            self.begin_entry(due.entry, due.bits());
            let watch = &mut self.viewer.watches[due.watch as usize];
            let id = watch.id;
            let packet = &mut self.scratch.packet;
            packet.number(id.get().wrapping_sub(self.previous).wrapping_sub(1).into(), 0);
            packet.copy(&self.replicas.encoded, due.motion);
            packet.copy(&self.replicas.encoded, due.content);
            self.previous = id.get();
            watch.priority = 0;
            watch.told = true;
            if !due.motion.is_empty() {
                watch.motion_sent = self.replicas.tick;
                if !due.follows_on {
                    watch.motion_since = self.replicas.tick;
                }
            }
            if due.entry == EntryKind::Leave {
                self.carry(Carried::Leave(id));
            } else if due.entry != EntryKind::Motion {
                watch.sent = Some(due.change);
                self.carry(Carried::Content { id, index: due.watch, change: due.change });
            }
            if due.entry == EntryKind::Flight {
                self.carry(Carried::Flight(id));
            }
        }
    }

    /// Sends an update on a stream. It starts from what was acknowledged, so that it applies whatever became of the
    /// datagrams before it.
    #[cold]
    fn write_oversized(&mut self, due: Due) {
        let watch = self.viewer.watches[due.watch as usize];
        let content = if due.entry == EntryKind::Flight {
            due.content
        } else {
            self.replicas.encode_content(watch.slot, watch.acked)
        };
        let motion = self.replicas.encode_motion(watch.slot);
        let entry = if motion.is_empty() { due.entry } else { EntryKind::DeltaAndMotion };
        // One stream is kept for the owner.
        if self.viewer.streams.len() + 1 < limits::STREAMS && self.stream(watch.id, entry, motion, content) {
            self.viewer.streams.push(StreamInFlight { id: watch.id, reaches: Some(due.change) });
            let watch = &mut self.viewer.watches[due.watch as usize];
            watch.streaming = true;
            watch.told = true;
            watch.motion_sent = self.replicas.tick;
        } else {
            self.viewer.backlog = true;
        }
        self.viewer.watches[due.watch as usize].priority = 0;
    }

    /// Sends the checksum of the next entity in turn that has been sent its latest change.
    pub(super) fn write_checksum(&mut self) {
        let watches = &self.viewer.watches;
        let (before, after) = watches.split_at(watches.partition_point(|watch| watch.id <= self.viewer.last_checked));
        let next = after.iter().chain(before).filter(|watch| !watch.leaving).find_map(|watch| {
            let replica = self.replicas.get(watch.slot, watch.id)?;
            (watch.sent == Some(replica.changed) && !replica.is_spawn).then_some((*watch, replica.changed))
        });
        let Some((watch, change)) = next else { return };
        let id = watch.id;
        self.viewer.last_checked = id;
        if !self.outlet.may_see(id) {
            return;
        }
        let Some(checksum) = self.outlet.checksum(id, Audience::Observer) else { return };
        self.viewer.stats.checksums += 1;
        self.begin_entry(EntryKind::Checksum, CHECKSUM_BITS);
        let context = WireContext::new(&self.replicas.schema, self.replicas.tick, false);
        let mut to = Writer { bits: &mut self.scratch.packet, context };
        to.put(&id);
        to.past(change);
        to.bits.push(checksum.into(), 32);
        // Each sample builds on earlier ones, so a wrong one would never come right by itself.
        to.put(&self.replicas.motion(watch.slot).filter(|_| watch.motion_sent == self.replicas.tick));
    }
}
