//! Finds which of the entities and spawns in view are due, and sends as many as the budget takes.
//!
//! A sample of motion may go as a correction only if the viewer is sure to predict what the server does. For that, the
//! viewer's last sample up to each of the baseline's two sends must be the server's. Both sends arrived whole, so it is
//! enough that the viewer was *sent* every sample from the older one on, and that nothing which it alone would have told
//! was lost. [`Watch::motion_since`](crate::replication::viewer::Watch::motion_since) is where that unbroken run began. A
//! sample that is left out, a lost sample of rest, and a time in which the viewer may have lacked the entity each end it.

use std::cmp::Reverse;

use portent_sim::{EntityId, Tick};

use super::{ENTRY_BITS, HEADER_BITS, Sending, ViewerOutlet};
use crate::{
    limits,
    replication::{
        packet::EntryKind,
        replicas::{NEVER, Replica},
        viewer::{Carried, StreamInFlight},
    },
    wire::{Bits, Segment, WireContext, Writer},
};

/// What an entry's kind and entity usually take, once some are left out.
const USUAL_ENTRY_BITS: usize = 12;
/// Room for a checksum's 32 bits, with its entity, the age of the change, and a whole sample of motion with its age.
const CHECKSUM_BITS: usize = 400;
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
    /// Sends what is due. Mostly all of it fits the budget, so it is written as it is found. Once something does not fit,
    /// the rest vies by priority, and in the next send so does everything.
    pub(super) fn write_entities(&mut self) {
        // A twentieth is left for the headers of further datagrams.
        self.left -= self.left / 20;
        self.scratch.due.clear();
        let backlog = std::mem::take(&mut self.viewer.backlog);
        if backlog {
            self.viewer.watches.retain(|watch| watch.told || !watch.leaving);
        }
        // While few entities change, it looks only at those.
        if backlog || self.replicas.changed.len() * 2 >= self.viewer.watches.len() {
            for index in 0..self.viewer.watches.len() {
                if !self.write_steady_motion(index) {
                    self.offer(index);
                }
            }
        } else {
            for changed in 0..self.replicas.changed.len() {
                if let Some(index) = self.viewer.find(self.replicas.changed[changed])
                    && !self.write_steady_motion(index)
                {
                    self.offer(index);
                }
            }
        }
        self.choose_due();
        for index in 0..self.scratch.due.len() {
            self.write_entry(self.scratch.due[index]);
        }
    }

    /// A short cut for the commonest entry by far: an entity that has only moved on, for a viewer who has been following
    /// it. It writes what [`Self::offer`] would. Returns false, and has changed nothing, in any other case.
    #[inline(always)]
    fn write_steady_motion(&mut self, index: usize) -> bool {
        let Some(table) = self.motion_table else { return false };
        let watch = &mut self.viewer.watches[index];
        let Some(replica) = self.replicas.get(watch.slot, watch.id) else { return false };
        let is_steady = watch.motion_sent == self.replicas.previous_tick
            && replica.moved == self.replicas.tick
            && watch.motion_since <= table.baseline.older
            && replica.changed <= watch.sent
            && !watch.leaving
            && !watch.streaming;
        if !is_steady || self.viewer.is_short_of_budget {
            return false;
        }
        let motion = self.replicas.encode_correction(watch.slot, table);
        let packet = &mut self.scratch.packet;
        let bits = motion.len() + head_bits(EntryKind::Motion, true, watch.id, self.previous);
        let fits = bits <= self.left && packet.len() + ENTRY_BITS + motion.len() <= self.capacity;
        if !fits || !self.outlet.may_see(watch.id) {
            return false;
        }
        EntryKind::Motion.write(true, packet);
        write_id(watch.id, &mut self.previous, packet);
        packet.copy(&self.replicas.encoded, motion);
        watch.motion_sent = self.replicas.tick;
        self.left -= bits;
        true
    }

    /// Writes what is due of the watch at `index`, or keeps it to vie for the budget.
    #[inline]
    fn offer(&mut self, index: usize) {
        let Some(due) = self.find_due(index) else { return };
        let head = head_bits(due.entry, self.motion_table.is_some(), self.viewer.watches[index].id, self.previous);
        match self.left.checked_sub(due.bits() + head) {
            Some(left) if !self.viewer.is_short_of_budget => {
                self.left = left;
                self.write_entry(due);
            }
            _ => {
                self.viewer.is_short_of_budget = true;
                self.scratch.due.push(due);
            }
        }
    }

    /// What is to be sent of the watch at `index`, if it has changed, moved or left.
    #[inline(always)]
    fn find_due(&mut self, index: usize) -> Option<Due> {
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
            && let Some(&replica) = self.replicas.get(watch.slot, watch.id)
        {
            let changed = replica.changed > watch.sent && !watch.streaming;
            let moved = replica.moved > watch.motion_sent;
            if !changed && !moved {
                return None;
            }
            let flight = if replica.is_spawn { self.replicas.flight(watch.slot) } else { None };
            let anonymous = flight.filter(|flight| !self.outlet.may_name(flight.maker));
            // An area that follows its maker can be placed only from the maker.
            if self.outlet.may_see(watch.id) && !anonymous.is_some_and(|flight| flight.follows_maker) {
                due.change = replica.changed;
                due.entry = match (changed, moved) {
                    (false, _) => EntryKind::Motion,
                    (true, true) => EntryKind::DeltaAndMotion,
                    (true, false) if replica.is_spawn => EntryKind::Flight,
                    (true, false) => EntryKind::Delta,
                };
                if let Some(flight) = anonymous {
                    due.content = self.replicas.encode_without_maker(watch.id, flight);
                } else if changed {
                    due.content = self.replicas.encode_content(watch.slot, watch.sent);
                }
                if moved {
                    self.add_motion(&mut due, &replica);
                }
                return Some(due);
            }
        }
        // It is gone, hidden or out of view.
        if !watch.leaving {
            watch.leave(self.viewer.next_sequence);
        }
        self.viewer.backlog = true;
        // A stream may arrive at any time, and would bring back what had left.
        (watch.told && !watch.streaming).then_some(due)
    }

    /// Gives `due` the newest sample: as a correction if the viewer is sure to hold the samples of its baseline, and
    /// otherwise whole.
    #[inline(always)]
    fn add_motion(&mut self, due: &mut Due, replica: &Replica) {
        let watch = &self.viewer.watches[due.watch as usize];
        // After a rest, the sample of rest must be known to have arrived: its loss would go unnoticed from now on.
        // Packets are settled in order, so any loss before the baseline has been acted on.
        let ends_settled_rest = replica.moved == self.replicas.tick
            && (replica.moved_before..=self.viewer.motion_baseline.newer).contains(&watch.motion_sent);
        due.follows_on = watch.motion_sent != NEVER
            && !watch.streaming
            && (watch.motion_sent == self.replicas.previous_tick || ends_settled_rest);
        due.motion = match self.motion_table {
            Some(table) if due.follows_on && watch.motion_since <= table.baseline.older => {
                self.replicas.encode_correction(watch.slot, table)
            }
            _ => self.replicas.encode_motion(watch.slot),
        };
    }

    /// Keeps of what is due as much as the budget takes, by priority.
    fn choose_due(&mut self) {
        let due = &mut self.scratch.due;
        let watches = &mut self.viewer.watches;
        let mut left = self.left;
        let mut needed = 0;
        let mut previous = self.previous;
        for due in due.iter() {
            let id = watches[due.watch as usize].id;
            needed += due.bits() + head_bits(due.entry, self.motion_table.is_some(), id, previous);
            previous = id.get();
        }
        self.viewer.is_short_of_budget = needed > left;
        if !self.viewer.is_short_of_budget {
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

    #[inline(always)]
    fn write_entry(&mut self, due: Due) {
        if HEADER_BITS + ENTRY_BITS + due.bits() > self.capacity {
            return self.write_oversized(due);
        }
        self.begin_entry(due.entry, due.bits());
        let watch = &mut self.viewer.watches[due.watch as usize];
        let id = watch.id;
        let packet = &mut self.scratch.packet;
        write_id(id, &mut self.previous, packet);
        packet.copy(&self.replicas.encoded, due.motion);
        packet.copy(&self.replicas.encoded, due.content);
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
            watch.sent = due.change;
            self.carry(Carried::Content { id, index: due.watch, change: due.change });
        }
        if due.entry == EntryKind::Flight {
            self.carry(Carried::Flight(id));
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
            self.viewer.streams.push(StreamInFlight { id: watch.id, reaches: due.change });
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
            (watch.sent == replica.changed && !replica.is_spawn).then_some((*watch, *replica))
        });
        let Some((watch, Replica { changed: change, moved, .. })) = next else { return };
        let id = watch.id;
        self.viewer.last_checked = id;
        if !self.outlet.may_see(id) {
            return;
        }
        let Some(checksum) = self.outlet.checksum(id, self.replicas.audience_of(watch.slot, id)) else { return };
        self.viewer.stats.checksums += 1;
        self.begin_entry(EntryKind::Checksum, CHECKSUM_BITS);
        let context = WireContext::new(&self.replicas.schema, self.replicas.tick, false);
        let mut to = Writer { bits: &mut self.scratch.packet, context };
        to.put(&id);
        to.past(change);
        to.bits.push(checksum.into(), 32);
        // Each sample builds on earlier ones, so a wrong one would never come right by itself.
        let motion = self.replicas.motion(watch.slot).filter(|_| watch.motion_sent >= moved);
        to.put(&motion);
        if motion.is_some() {
            to.past(watch.motion_sent);
        }
    }
}

/// Entries are in order of entity, so each gives only the gap since the `previous` one.
#[inline(always)]
fn gap(id: EntityId, previous: u32) -> u64 {
    id.get().wrapping_sub(previous).wrapping_sub(1).into()
}

#[inline(always)]
fn write_id(id: EntityId, previous: &mut u32, packet: &mut Bits) {
    packet.number(gap(id, *previous), 0);
    *previous = id.get();
}

/// What an entry's kind and entity take.
#[inline(always)]
fn head_bits(entry: EntryKind, has_motion_baseline: bool, id: EntityId, previous: u32) -> usize {
    entry.bits(has_motion_baseline) + Bits::number_len(gap(id, previous), 0)
}
