//! One send to one viewer: what is due, what fits, and how it is packed.

use std::cmp::Reverse;

use portent_sim::{EntityId, Tick, Ticks, internal::Audience};

use super::{
    Header, Replicas, Timing, Viewer,
    packet::Entry,
    viewer::{Carried, SentPacket},
};
use crate::{
    limits,
    wire::{Bits, Run, Scope, Writer},
};

/// The most bits of a header, and of an entry's kind and entity.
const HEADER_BITS: usize = 240;
const ENTRY_BITS: usize = 72;
/// What an entry's kind and entity usually take.
const USUAL_ENTRY_BITS: usize = 12;
/// The first in line goes over the budget once its priority is this high, so that nothing waits for ever.
const STARVING: u16 = 32;

/// What one send may use.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// Bytes of the largest datagram.
    pub datagram: usize,
    /// Bytes in all. The owner's update goes whatever its size, unless this is 0.
    pub bytes: usize,
}

impl Budget {
    pub fn allows_any(self) -> bool {
        self.datagram >= limits::DATAGRAM_MIN && self.bytes > 0
    }
}

/// What a send needs of the world around it.
pub trait Link {
    fn datagram(&mut self, bytes: &[u8]);

    /// Returns false if no stream can begin now.
    fn stream(&mut self, bytes: &[u8]) -> bool;

    /// The [`checksum`](crate::internal::checksum) of the entity as the simulation has it now.
    fn checksum(&mut self, id: EntityId, audience: Audience) -> Option<u32>;

    /// Asked just before anything about `id` is sent. If not, it leaves the view.
    fn may_see(&mut self, _id: EntityId) -> bool {
        true
    }
}

/// Memory that all of a room's viewers use in turn.
#[derive(Default)]
pub(super) struct Scratch {
    due: Vec<Due>,
    packet: Bits,
    stream: Bits,
    bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Due {
    watch: u32,
    entry: Entry,
    content: Run,
    motion: Run,
    /// The change that `content` reaches.
    change: Tick,
}

impl Due {
    fn bits(&self) -> usize {
        self.content.len() + self.motion.len()
    }
}

struct Sending<'a, L> {
    viewer: &'a mut Viewer,
    replicas: &'a mut Replicas,
    link: &'a mut L,
    scratch: Scratch,
    /// Bits of one datagram.
    capacity: usize,
    /// Bits of the budget that are not spoken for.
    left: usize,
    /// The entity of the open packet's last entry, and how much that packet carries.
    previous: u32,
    carried: usize,
}

impl Viewer {
    /// Sends what is due as of the sealed `replicas`. It must be called for each of their sends, even with no budget.
    pub fn send(&mut self, replicas: &mut Replicas, budget: Budget, timing: Option<Timing>, link: &mut impl Link) {
        self.expire(replicas);
        self.gather_bursts(replicas, link);
        if self.stalled || !budget.allows_any() {
            // What comes and goes meanwhile must not pile up.
            self.watches.retain(|watch| watch.told || (!watch.leaving && replicas.get(watch.slot, watch.id).is_some()));
            self.backlog = true;
        }
        if !budget.allows_any() {
            return;
        }
        self.last_sent = Some(replicas.tick);
        self.complete = self.complete || !self.watches.iter().any(|watch| watch.initial && watch.acked.is_none());
        let checks = replicas.tick >= self.next_checksum;
        if checks {
            self.next_checksum = replicas.tick + Ticks::new(replicas.schema.rules().tick_rate().get().into());
        }

        let scratch = std::mem::take(&mut replicas.scratch);
        let (capacity, left) = (budget.datagram.saturating_mul(8), budget.bytes.saturating_mul(8));
        let mut sending = Sending { viewer: self, replicas, link, scratch, capacity, left, previous: 0, carried: 0 };
        sending.open_with_owner(timing, checks);
        if !sending.viewer.stalled {
            let bursts = sending.choose_bursts();
            sending.collect();
            sending.choose();
            sending.write_entries();
            sending.write_bursts(bursts);
            if checks {
                sending.write_checksum();
            }
        }
        sending.close();
        replicas.scratch = sending.scratch;
    }

    fn gather_bursts(&mut self, replicas: &Replicas, link: &mut impl Link) {
        let serials = replicas.burst_serials();
        self.bursts.retain(|serial| serials.contains(serial));
        for serial in self.next_burst.max(serials.start)..serials.end {
            let id = replicas.burst_entity(serial);
            let watch = self.find(id).map(|index| &self.watches[index]).filter(|watch| !watch.leaving);
            if watch.is_some_and(|watch| replicas.get(watch.slot, id).is_none() || link.may_see(id)) {
                self.bursts.push(serial);
            }
        }
        self.next_burst = serials.end;
    }
}

impl<L: Link> Sending<'_, L> {
    fn open_with_owner(&mut self, timing: Option<Timing>, checks: bool) {
        let (viewer, replicas) = (&mut *self.viewer, &mut *self.replicas);
        let checksum = checks.then(|| self.link.checksum(viewer.entity, Audience::Owner)).flatten();
        viewer.stats.checksums += u64::from(checksum.is_some());
        let scope = Scope::new(&replicas.schema, replicas.tick, true);
        let update = replicas.encoded.run(|bits| viewer.owner.write(checksum, &mut Writer { bits, scope }));
        let fits = HEADER_BITS + update.len() <= self.capacity;
        self.open(timing, fits);
        if fits {
            self.scratch.packet.copy(&self.replicas.encoded, update);
        } else if self.viewer.owner.streaming.is_none()
            && !self.viewer.stalled // It may not have its welcome yet, and could not read the stream.
            && self.stream(self.viewer.entity, Entry::Delta, Run::default(), update)
        {
            self.viewer.owner.streaming = Some(self.replicas.tick);
        }
        self.left = self.left.saturating_sub(self.scratch.packet.len());
    }

    /// Sets aside up to half of the budget for the first of the bursts. Returns for how many.
    fn choose_bursts(&mut self) -> usize {
        let floor = self.left / 2;
        let fitting = self.viewer.bursts.iter().take_while(|&&serial| {
            let left = self.left.checked_sub(self.replicas.encode_burst(serial).len() + Entry::Burst as usize + 1);
            left.filter(|&left| left >= floor).map(|left| self.left = left).is_some()
        });
        fitting.count()
    }

    /// Finds what is due. While little changes, it looks at nothing else.
    fn collect(&mut self) {
        self.scratch.due.clear();
        let few = self.replicas.changed.len() * 2 < self.viewer.watches.len();
        if std::mem::take(&mut self.viewer.backlog) || !few {
            self.viewer.watches.retain(|watch| watch.told || !watch.leaving);
            (0..self.viewer.watches.len()).for_each(|index| self.consider(index));
        } else {
            for changed in 0..self.replicas.changed.len() {
                if let Some(index) = self.viewer.find(self.replicas.changed[changed]) {
                    self.consider(index);
                }
            }
        }
    }

    #[inline(always)]
    fn consider(&mut self, index: usize) {
        let watch = &mut self.viewer.watches[index];
        let (content, motion) = Default::default();
        let mut due = Due { watch: index as u32, entry: Entry::Leave, content, motion, change: Tick::default() };
        if let Some(replica) = self.replicas.get(watch.slot, watch.id).filter(|_| !watch.leaving) {
            let changed = Some(replica.changed) > watch.sent && !watch.streaming;
            let moved = replica.moved > watch.motion_sent;
            if !changed && !moved {
                return;
            }
            if self.link.may_see(watch.id) {
                due.change = replica.changed;
                due.entry = match (changed, moved) {
                    (false, _) => Entry::Motion,
                    (true, true) => Entry::DeltaAndMotion,
                    (true, false) if watch.sent.is_none() && replica.is_spawn() => Entry::Flight,
                    (true, false) => Entry::Delta,
                };
                if changed {
                    due.content = self.replicas.encode_content(watch.slot, watch.sent);
                }
                if moved {
                    due.motion = self.replicas.encode_motion(watch.slot);
                }
                return self.scratch.due.push(due);
            }
        }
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
    fn choose(&mut self) {
        let (due, watches) = (&mut self.scratch.due, &mut self.viewer.watches);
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
            let rest = left.checked_sub(due.bits() + USUAL_ENTRY_BITS).or(starving.then_some(0));
            rest.map(|rest| left = rest).is_some()
        });
        due.sort_unstable_by_key(|due| due.watch);
        self.viewer.backlog = true;
    }

    fn write_entries(&mut self) {
        for index in 0..self.scratch.due.len() {
            let due = self.scratch.due[index];
            if HEADER_BITS + ENTRY_BITS + due.bits() > self.capacity {
                self.write_oversized(due);
                continue;
            }
            self.begin_entry(due.entry, due.bits());
            let watch = &mut self.viewer.watches[due.watch as usize];
            let (id, packet) = (watch.id, &mut self.scratch.packet);
            packet.number(id.get().wrapping_sub(self.previous).wrapping_sub(1).into(), 0);
            packet.copy(&self.replicas.encoded, due.motion);
            packet.copy(&self.replicas.encoded, due.content);
            (self.previous, watch.priority, watch.told) = (id.get(), 0, true);
            if !due.motion.is_empty() {
                watch.motion_sent = Some(self.replicas.tick);
            }
            if due.entry == Entry::Leave {
                self.carry(Carried::Leave(id));
            } else if due.entry != Entry::Motion {
                watch.sent = Some(due.change);
                self.carry(Carried::Content { id, index: due.watch, change: due.change });
            }
        }
    }

    /// A stream starts from what was acknowledged, so that it applies whatever became of the datagrams before it.
    #[cold]
    fn write_oversized(&mut self, due: Due) {
        let watch = self.viewer.watches[due.watch as usize];
        let content = self.replicas.encode_content(watch.slot, watch.acked);
        let motion = self.replicas.encode_motion(watch.slot);
        let entry = if motion.is_empty() { due.entry } else { Entry::DeltaAndMotion };
        // One stream is kept for the owner.
        if self.viewer.streams.len() + 1 < limits::STREAMS && self.stream(watch.id, entry, motion, content) {
            self.viewer.streams.push((watch.id, Some(due.change)));
            let watch = &mut self.viewer.watches[due.watch as usize];
            (watch.streaming, watch.told, watch.motion_sent) = (true, true, Some(self.replicas.tick));
        } else {
            self.viewer.backlog = true;
        }
        self.viewer.watches[due.watch as usize].priority = 0;
    }

    fn write_bursts(&mut self, count: usize) {
        for index in 0..count {
            let serial = self.viewer.bursts[index];
            let run = self.replicas.encode_burst(serial);
            self.begin_entry(Entry::Burst, run.len());
            self.scratch.packet.copy(&self.replicas.encoded, run);
            self.carry(Carried::Burst(serial));
        }
        self.viewer.bursts.drain(..count);
    }

    /// Of the next entity in turn that has been sent its latest change.
    fn write_checksum(&mut self) {
        let watches = &self.viewer.watches;
        let (before, after) = watches.split_at(watches.partition_point(|watch| watch.id <= self.viewer.last_checked));
        let next = after.iter().chain(before).filter(|watch| !watch.leaving).find_map(|watch| {
            let replica = self.replicas.get(watch.slot, watch.id)?;
            (watch.sent == Some(replica.changed) && !replica.is_spawn()).then_some((watch.id, replica.changed))
        });
        let Some((id, change)) = next else { return };
        self.viewer.last_checked = id;
        let Some(checksum) = self.link.may_see(id).then(|| self.link.checksum(id, Audience::Observer)).flatten() else {
            return;
        };
        self.viewer.stats.checksums += 1;
        self.begin_entry(Entry::Checksum, 144);
        let scope = Scope::new(&self.replicas.schema, self.replicas.tick, false);
        let mut to = Writer { bits: &mut self.scratch.packet, scope };
        to.put(&id);
        to.past(change);
        to.bits.push(checksum.into(), 32);
    }

    fn stream(&mut self, id: EntityId, entry: Entry, motion: Run, content: Run) -> bool {
        let Scratch { stream, bytes, .. } = &mut self.scratch;
        stream.clear();
        let scope = Scope::new(&self.replicas.schema, self.replicas.tick, false);
        Writer { bits: stream, scope }.put(&(self.replicas.tick, id));
        entry.write(stream);
        stream.copy(&self.replicas.encoded, motion);
        stream.copy(&self.replicas.encoded, content);
        stream.to_bytes(bytes);
        let sent = bytes.len() <= limits::STREAM_UPDATE && self.link.stream(bytes);
        if sent {
            self.viewer.stats.streams += 1;
            self.viewer.stats.bytes += bytes.len() as u64;
            self.left = self.left.saturating_sub(stream.len());
        }
        sent
    }

    /// Moves on to a new datagram if this one has no room for `bits` more.
    #[inline(always)]
    fn begin_entry(&mut self, entry: Entry, bits: usize) {
        if self.scratch.packet.len() + ENTRY_BITS + bits > self.capacity {
            self.next_datagram();
        }
        entry.write(&mut self.scratch.packet);
    }

    #[cold]
    fn next_datagram(&mut self) {
        self.close();
        self.open(None, false);
    }

    #[inline]
    fn carry(&mut self, item: Carried) {
        self.viewer.carried.push_back(item);
        self.carried += 1;
    }

    fn open(&mut self, timing: Option<Timing>, with_owner: bool) {
        let (sequence, tick) = (self.viewer.next_sequence, self.replicas.tick);
        let header = Header { sequence, tick, complete: self.viewer.complete, timing };
        self.scratch.packet.clear();
        let scope = Scope::new(&self.replicas.schema, tick, false);
        Writer { bits: &mut self.scratch.packet, scope }.put(&(header, with_owner));
        (self.previous, self.carried) = (0, 0);
    }

    fn close(&mut self) {
        let viewer = &mut *self.viewer;
        self.scratch.packet.to_bytes(&mut self.scratch.bytes);
        self.link.datagram(&self.scratch.bytes);
        let sequence = viewer.next_sequence;
        viewer.packets.push_back(SentPacket { sequence, tick: self.replicas.tick, carried: self.carried });
        viewer.next_sequence += 1;
        viewer.stats.datagrams += 1;
        viewer.stats.bytes += self.scratch.bytes.len() as u64;
    }
}
