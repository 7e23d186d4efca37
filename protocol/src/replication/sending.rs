//! One send to one viewer: what is due, what fits, and how it is packed.

use std::cmp::Reverse;

use portent_sim::{EntityId, Tick, Ticks, internal::Audience};

use super::{
    Brief, Burst, EndedSpawn, Header, Replicas, Timing, Viewer,
    packet::Entry,
    pieces::PIECE_BITS,
    transient::Transient,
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
/// Pieces of owner updates in one send. One keeps up with a state that changes by a datagram in each send, and two
/// more repeat it.
const PIECES_PER_SEND: usize = 3;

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
pub trait ViewerOutlet {
    fn datagram(&mut self, bytes: &[u8]);

    /// Returns false if no stream can begin now.
    fn stream(&mut self, bytes: &[u8]) -> bool;

    /// The [`checksum`](crate::internal::checksum) of the entity as the simulation has it now.
    fn checksum(&mut self, id: EntityId, audience: Audience) -> Option<u32>;

    /// Asked just before anything about `id` is sent. If not, it leaves the view.
    fn may_see(&mut self, _id: EntityId) -> bool {
        true
    }

    /// Asked before `id` is sent as the source of a burst or the maker of a spawn. If not, that goes without it.
    fn may_name(&mut self, _id: EntityId) -> bool {
        true
    }

    /// Whether a spawn that ended before the viewer was sent it passed near enough, and may be seen.
    fn may_see_ended(&mut self, _spawn: &EndedSpawn) -> bool {
        true
    }
}

/// Memory that all of a room's viewers use in turn.
#[derive(Default)]
pub(super) struct Scratch {
    due: Vec<Due>,
    /// The encodings of the first of the viewer's transients, as many as go in this send.
    transients: Vec<Run>,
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
    pub fn send(
        &mut self,
        replicas: &mut Replicas,
        budget: Budget,
        timing: Option<Timing>,
        link: &mut impl ViewerOutlet,
    ) {
        self.expire(replicas);
        self.gather_transients(replicas, link);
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
            self.owner_checksum_due = true;
            self.next_checksum = replicas.tick + Ticks::new(replicas.schema.rules().tick_rate().get().into());
        }

        let scratch = std::mem::take(&mut replicas.scratch);
        let (capacity, left) = (budget.datagram.saturating_mul(8), budget.bytes.saturating_mul(8));
        let mut sending = Sending { viewer: self, replicas, link, scratch, capacity, left, previous: 0, carried: 0 };
        sending.open_with_owner(timing);
        if !sending.viewer.stalled {
            sending.write_pieces();
            sending.choose_transients();
            sending.collect();
            sending.choose();
            sending.write_entries();
            sending.write_transients();
            if checks {
                sending.write_checksum();
            }
        }
        sending.close();
        replicas.scratch = sending.scratch;
    }

    fn gather_transients(&mut self, replicas: &Replicas, link: &mut impl ViewerOutlet) {
        let serials = replicas.transient_serials();
        self.transients.retain(|serial| serials.contains(serial));
        // One that still flies is sent again as any content is.
        while let Some(id) = self.lost_flights.pop() {
            let serial = replicas.ended_spawn(id).filter(|serial| !self.transients.contains(serial));
            self.transients.extend(serial);
        }
        for serial in self.next_transient.max(serials.start)..serials.end {
            let watch = |id| self.find(id).map(|index| &self.watches[index]).filter(|watch| !watch.leaving);
            let wanted = match *replicas.transient(serial) {
                Transient::Burst(Burst { entity, .. }) | Transient::Brief(Brief { entity, .. }) => watch(entity)
                    .is_some_and(|watch| replicas.get(watch.slot, entity).is_none() || link.may_see(entity)),
                Transient::Spawn { ended, was_published } => {
                    let is_owed = !was_published || watch(ended.id).is_some_and(|watch| watch.sent.is_none());
                    // Its maker has records of it.
                    is_owed && ended.flight.maker != self.entity && link.may_see_ended(&ended)
                }
            };
            if wanted {
                self.transients.push(serial);
            }
        }
        self.next_transient = serials.end;
    }
}

impl<L: ViewerOutlet> Sending<'_, L> {
    fn open_with_owner(&mut self, timing: Option<Timing>) {
        let piece_size = self.piece_size();
        let (viewer, replicas) = (&mut *self.viewer, &mut *self.replicas);
        viewer.owner.pieces.expire(replicas.tick - replicas.schema.ticks(limits::BASELINE), piece_size);
        // An update that builds on a stream in flight may arrive before it, and the client would pass it over.
        let checks = viewer.owner_checksum_due && viewer.owner.streaming.is_none();
        let checksum = if checks { self.link.checksum(viewer.entity, Audience::Owner) } else { None };
        let scope = Scope::new(&replicas.schema, replicas.tick, true);
        let update = replicas.encoded.run(|bits| viewer.owner.write(checksum, &mut Writer { bits, scope }));
        let fits = HEADER_BITS + update.len() <= self.capacity;
        self.open(timing, fits);
        let is_sent = if fits {
            self.scratch.packet.copy(&self.replicas.encoded, update);
            true
        } else {
            // A stalled viewer may not have its welcome yet, and could not read the update.
            !self.viewer.stalled && self.begin_oversized_owner(update)
        };
        if is_sent && checksum.is_some() {
            self.viewer.owner_checksum_due = false;
            self.viewer.stats.checksums += 1;
        }
        self.left = self.left.saturating_sub(self.scratch.packet.len());
    }

    /// Sends the owner's update in pieces or on a stream. Returns false if it cannot begin now, in which case a later
    /// update takes in its changes.
    #[cold]
    fn begin_oversized_owner(&mut self, update: Run) -> bool {
        let size = self.piece_size();
        let count = update.len().div_ceil(8 * size);
        // A connection's first state waits its turn with the rest of the join, since nobody is playing yet.
        if count <= limits::PIECES && self.viewer.owner.has_begun() {
            if !self.viewer.owner.pieces.takes(count, self.is_lossy()) {
                return false;
            }
            let Scratch { stream, bytes, .. } = &mut self.scratch;
            stream.clear();
            stream.copy(&self.replicas.encoded, update);
            stream.to_bytes(bytes);
            self.viewer.owner.pieces.push(self.replicas.tick, bytes, size);
            return true;
        }
        // A stream is read once, so it must not overtake another stream or pieces that it builds on.
        if self.viewer.owner.streaming.is_some() || self.viewer.owner.pieces.newest().is_some() {
            return false;
        }
        let has_begun = self.stream(self.viewer.entity, Entry::Delta, Run::default(), update);
        if has_begun {
            self.viewer.owner.streaming = Some(self.replicas.tick);
        }
        has_begun
    }

    /// The bytes of a piece that fills a datagram.
    fn piece_size(&self) -> usize {
        (self.capacity - HEADER_BITS - ENTRY_BITS - PIECE_BITS) / 8
    }

    /// Whether the link has lost a packet lately.
    fn is_lossy(&self) -> bool {
        self.viewer.last_loss >= Some(self.replicas.tick - self.replicas.schema.ticks(limits::BASELINE))
    }

    /// They go whatever the budget, as the owner's update does, and leave half of it to the rest.
    fn write_pieces(&mut self) {
        let (now, lossy, floor) = (self.replicas.tick, self.is_lossy(), self.left / 2);
        for _ in 0..PIECES_PER_SEND {
            let Some((place, bits)) = self.viewer.owner.pieces.next(now, lossy) else { break };
            self.begin_entry(Entry::Piece, bits);
            let scope = Scope::new(&self.replicas.schema, now, false);
            let piece = self.viewer.owner.pieces.write(place, &mut Writer { bits: &mut self.scratch.packet, scope });
            self.carry(Carried::Piece(piece));
            self.left = self.left.saturating_sub(bits).max(floor);
        }
    }

    /// Sets aside up to half of the budget for the first of the transients.
    fn choose_transients(&mut self) {
        let floor = self.left / 2;
        self.scratch.transients.clear();
        while let Some(&serial) = self.viewer.transients.get(self.scratch.transients.len()) {
            let transient = self.replicas.transient(serial);
            let entry = transient.entry();
            let anonymous = transient.source().is_some_and(|source| !self.link.may_name(source));
            let run = self.replicas.encode_transient(serial, anonymous);
            // An ended spawn may outgrow the very smallest datagrams.
            if HEADER_BITS + ENTRY_BITS + run.len() > self.capacity {
                self.viewer.transients.remove(self.scratch.transients.len());
                continue;
            }
            let left = self.left.checked_sub(run.len() + entry as usize + 1);
            let Some(left) = left.filter(|&left| left >= floor) else { break };
            self.left = left;
            self.scratch.transients.push(run);
        }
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
            let anonymous = replica.flight().filter(|flight| !self.link.may_name(flight.maker)).copied();
            // An area that follows its maker can be placed only from the maker.
            if self.link.may_see(watch.id) && !anonymous.is_some_and(|flight| flight.follows_maker) {
                due.change = replica.changed;
                due.entry = match (changed, moved) {
                    (false, _) => Entry::Motion,
                    (true, true) => Entry::DeltaAndMotion,
                    (true, false) if watch.sent.is_none() && replica.is_spawn() => Entry::Flight,
                    (true, false) => Entry::Delta,
                };
                if let Some(flight) = anonymous {
                    due.content = self.replicas.encode_without_maker(watch.id, flight);
                } else if changed {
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
            if due.entry == Entry::Flight {
                self.carry(Carried::Flight(id));
            }
        }
    }

    /// A stream starts from what was acknowledged, so that it applies whatever became of the datagrams before it.
    #[cold]
    fn write_oversized(&mut self, due: Due) {
        let watch = self.viewer.watches[due.watch as usize];
        let content = if due.entry == Entry::Flight {
            due.content
        } else {
            self.replicas.encode_content(watch.slot, watch.acked)
        };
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

    fn write_transients(&mut self) {
        let count = self.scratch.transients.len();
        for index in 0..count {
            let (serial, run) = (self.viewer.transients[index], self.scratch.transients[index]);
            self.begin_entry(self.replicas.transient(serial).entry(), run.len());
            self.scratch.packet.copy(&self.replicas.encoded, run);
            self.carry(Carried::Transient(serial));
        }
        self.viewer.transients.drain(..count);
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
