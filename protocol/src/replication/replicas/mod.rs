//! What observers may see of a room, encoded once for all of them.

mod allies;
mod motions;

use std::collections::{BTreeMap, VecDeque};

use portent_sim::{
    EntityId, Rules, Tick,
    internal::{Avatar, EntityState, Flight, IdMap, Sections, prefetch},
};
use smallvec::SmallVec;

pub(super) use self::motions::MotionTable;
use self::{allies::Allies, motions::Motions};
use super::{
    Brief, Burst, EndedSpawn, Motion,
    sending::Scratch,
    transient::{Transient, without_maker},
};
use crate::{
    delta::Shadow,
    limits,
    wire::{Bits, Schema, Segment, WireContext, Writer},
};

/// Stands for no tick where an `Option` would double the size of what each send reads. No send has it.
pub(super) const NEVER: Tick = Tick::new(0);

/// The most slots of a room that are fetched into the cache before its tick.
const PREFETCHED_MAX: usize = 64;

/// A copy of what observers may see of each entity and spawn. For each send, call [`Self::begin`], tell it what
/// changed, call [`Self::seal`], and then let each viewer send.
pub struct Replicas {
    pub(super) schema: Schema,
    /// The tick of the present send.
    pub(super) tick: Tick,
    /// The tick of the send before it.
    pub(super) previous_tick: Tick,
    /// Viewers remember a replica's index here, and so need not look its id up.
    slots: Vec<Replica>,
    /// The rest of each slot.
    bodies: Vec<Body>,
    /// The slots that hold nothing.
    free: Vec<u32>,
    /// The slot of each entity and spawn.
    index: IdMap<u32>,
    allies: Allies,
    /// What changed or went since the last send, in order once sealed.
    pub(super) changed: Vec<EntityId>,
    motions: Motions,
    /// Those that are still worth sending, oldest first.
    transients: VecDeque<KeptTransient>,
    /// The serial number of the first of `transients`.
    first_transient: u64,
    /// The serial numbers of those that are spawns.
    ended_spawns: BTreeMap<EntityId, u64>,
    /// All that has been encoded for this send.
    pub(super) encoded: Bits,
    pub(super) scratch: Scratch,
}

/// What every viewer reads on every send. It is kept small, so that a room's fit the cache.
#[derive(Clone, Copy, Default)]
pub(super) struct Replica {
    /// None in a free slot.
    id: Option<EntityId>,
    /// It is a projectile or an area.
    pub is_spawn: bool,
    /// Its latest sample is not one of rest.
    is_moving: bool,
    /// The latest change of its content.
    pub changed: Tick,
    /// The tick of its latest sample of motion, or [`NEVER`] if it has no avatar.
    pub moved: Tick,
    /// The tick of the sample before that.
    pub moved_before: Tick,
    /// If it has moved for this send, its place among those that have.
    mover: u32,
}

/// What is read only to encode a replica.
#[derive(Default)]
struct Body {
    /// Its latest samples of motion, oldest first.
    trail: VecDeque<(Tick, Motion)>,
    /// The send for which the two encodings below were made.
    encoded_at: Tick,
    whole_motion: Segment,
    /// One for each baseline that a viewer has needed.
    deltas: SmallVec<[(Tick, Segment); 2]>,
    content: Option<Box<Content>>,
}

#[allow(clippy::large_enum_variant, reason = "it is boxed as a whole")]
enum Content {
    Entity(Shadow),
    Spawn(Flight),
}

struct KeptTransient {
    /// The tick in which it happened.
    tick: Tick,
    /// Its place among those of its tick. The two tell a copy from a new one.
    index: u32,
    transient: Transient,
    /// With its source and without, each as of a send.
    encoded: [Option<(Tick, Segment)>; 2],
}

impl Replicas {
    /// For an empty room.
    pub fn new(rules: &Rules) -> Self {
        Self {
            schema: Schema::new(rules),
            tick: Tick::default(),
            previous_tick: Tick::default(),
            slots: Vec::new(),
            bodies: Vec::new(),
            free: Vec::new(),
            index: IdMap::default(),
            allies: Allies::default(),
            changed: Vec::new(),
            motions: Motions::default(),
            transients: VecDeque::new(),
            first_transient: 0,
            ended_spawns: BTreeMap::new(),
            encoded: Bits::default(),
            scratch: Scratch::default(),
        }
    }

    /// The schema that it encodes with.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Begins the send of `tick`, which is after that of the last.
    pub fn begin(&mut self, tick: Tick) {
        self.previous_tick = self.tick;
        self.tick = tick;
        self.changed.clear();
        self.encoded.clear();
        let oldest = tick - self.schema.ticks(limits::BURST_LIFE);
        while let Some(kept) = self.transients.pop_front_if(|kept| kept.tick < oldest) {
            self.first_transient += 1;
            if let Transient::Spawn { ended, was_published: _ } = kept.transient {
                self.ended_spawns.remove(&ended.id);
            }
        }
    }

    /// Takes on these `sections` of an entity's projection for observers. Returns whether the entity is new.
    pub fn update(&mut self, state: &EntityState, sections: Sections) -> bool {
        let (slot, is_new) = self.slot_for(state.id, || Content::Entity(Shadow::default()));
        self.update_slot(slot, state, sections);
        is_new
    }

    fn update_slot(&mut self, slot: u32, state: &EntityState, sections: Sections) {
        let replica = &mut self.slots[slot as usize];
        if let Some(Content::Entity(shadow)) = self.bodies[slot as usize].content.as_deref_mut() {
            shadow.update(state, sections, self.tick, &self.schema);
            replica.changed = replica.changed.max(shadow.latest());
            if replica.changed == self.tick {
                self.changed.push(state.id);
            }
        }
        if let Some(avatar) = &state.avatar {
            self.move_slot(slot, avatar);
        }
    }

    /// For an entity of which only the avatar changed.
    pub fn update_motion(&mut self, id: EntityId, avatar: &Avatar) {
        for slot in [self.slot_of(id), self.allies.slot_of(id)].into_iter().flatten() {
            self.move_slot(slot, avatar);
        }
    }

    /// Adds a projectile or an area, or notes its change of course. Returns whether it is new.
    pub fn launch(&mut self, id: EntityId, flight: Flight) -> bool {
        let (slot, is_new) = self.slot_for(id, || Content::Spawn(flight));
        if let Some(Content::Spawn(known)) = self.bodies[slot as usize].content.as_deref_mut()
            && *known != flight
        {
            *known = flight;
            self.slots[slot as usize].changed = self.tick;
            self.changed.push(id);
        }
        is_new
    }

    /// Drops an entity or a spawn that has left the world.
    pub fn remove(&mut self, id: EntityId) {
        for slot in [self.index.remove(id), self.allies.remove(id)].into_iter().flatten() {
            self.slots[slot as usize] = Replica::default();
            self.bodies[slot as usize] = Body::default();
            self.free.push(slot);
            self.changed.push(id);
        }
    }

    /// Keeps a burst for those who see its entity. It may be called between sends, in order of tick.
    pub fn push_burst(&mut self, tick: Tick, burst: Burst) {
        self.push_transient(tick, Transient::Burst(burst));
    }

    /// As [`Self::push_burst`].
    pub fn push_brief(&mut self, tick: Tick, brief: Brief) {
        self.push_transient(tick, Transient::Brief(brief));
    }

    /// Keeps a spawn that has just ended, for those who should see it and were never sent it. It is called as
    /// [`Self::push_burst`] is, and before [`Self::remove`].
    pub fn push_ended_spawn(&mut self, tick: Tick, ended: EndedSpawn) {
        let was_published = self.slot_of(ended.id).is_some();
        if let Some(serial) = self.push_transient(tick, Transient::Spawn { ended, was_published }) {
            self.ended_spawns.insert(ended.id, serial);
        }
    }

    /// Ends the changes of this send. What has stopped moving says so once.
    pub fn seal(&mut self) {
        self.seal_motions();
        self.changed.sort_unstable();
        self.changed.dedup();
    }

    /// Fetches what the next send is likely to read into the cache, unless the room is too large for that.
    pub fn prefetch(&self) {
        if self.slots.len() > PREFETCHED_MAX {
            return;
        }
        prefetch(self.slots.as_slice());
        prefetch(self.bodies.as_slice());
        self.index.prefetch();
        self.prefetch_trails();
    }

    /// Items held, for tests of bounded memory.
    pub fn footprint(&self) -> usize {
        self.slots.len() + self.transients.len() + self.motions.len()
    }

    pub(super) fn slot_of(&self, id: EntityId) -> Option<u32> {
        self.index.get(id).copied()
    }

    /// None once `id` is gone, whatever has its slot now.
    #[inline]
    pub(super) fn get(&self, slot: u32, id: EntityId) -> Option<&Replica> {
        Some(&self.slots[slot as usize]).filter(|replica| replica.id == Some(id))
    }

    /// None for an entity.
    pub(super) fn flight(&self, slot: u32) -> Option<Flight> {
        match self.bodies[slot as usize].content.as_deref()? {
            Content::Spawn(flight) => Some(*flight),
            Content::Entity(_) => None,
        }
    }

    /// The delta from `baseline`. From [`NEVER`], it is the whole state.
    #[inline]
    pub(super) fn encode_content(&mut self, slot: u32, baseline: Tick) -> Segment {
        let deltas = &self.bodies[slot as usize].cache_for(self.tick).deltas;
        match deltas.iter().find(|&&(from, _)| from == baseline) {
            Some(&(_, segment)) => segment,
            None => self.encode_new_content(slot, baseline),
        }
    }

    /// For a viewer from whom the spawn's maker is hidden.
    #[cold]
    pub(super) fn encode_without_maker(&mut self, id: EntityId, flight: Flight) -> Segment {
        let context = WireContext::new(&self.schema, self.tick, true);
        self.encoded.segment(|bits| Writer { bits, context }.put(&without_maker(id, flight)))
    }

    /// The serial numbers of the transients that are still worth sending.
    pub(super) fn transient_serials(&self) -> std::ops::Range<u64> {
        self.first_transient..self.first_transient + self.transients.len() as u64
    }

    pub(super) fn transient(&self, serial: u64) -> &Transient {
        &self.transients[(serial - self.first_transient) as usize].transient
    }

    /// The serial number of the transient that tells of this spawn, if it has ended lately.
    pub(super) fn ended_spawn(&self, id: EntityId) -> Option<u64> {
        self.ended_spawns.get(&id).copied()
    }

    pub(super) fn encode_transient(&mut self, serial: u64, anonymous: bool) -> Segment {
        let kept = &mut self.transients[(serial - self.first_transient) as usize];
        if let Some((encoded_at, segment)) = kept.encoded[usize::from(anonymous)]
            && encoded_at == self.tick
        {
            return segment;
        }
        let segment = self.encoded.segment(|bits| {
            let mut to = Writer { bits, context: WireContext::new(&self.schema, self.tick, false) };
            to.past(kept.tick);
            to.put(&kept.index);
            kept.transient.write(anonymous, &mut to);
        });
        kept.encoded[usize::from(anonymous)] = Some((self.tick, segment));
        segment
    }

    /// Returns its serial number, unless there is no room for it.
    fn push_transient(&mut self, tick: Tick, transient: Transient) -> Option<u64> {
        if self.transients.len() >= limits::BURSTS {
            return None;
        }
        let index = self.transients.back().filter(|last| last.tick == tick).map_or(0, |last| last.index + 1);
        self.transients.push_back(KeptTransient { tick, index, transient, encoded: [None; 2] });
        Some(self.transient_serials().end - 1)
    }

    /// Only the first viewer with this baseline pays for it.
    #[inline(never)]
    fn encode_new_content(&mut self, slot: u32, baseline: Tick) -> Segment {
        let body = &mut self.bodies[slot as usize];
        let context = WireContext::new(&self.schema, self.tick, self.slots[slot as usize].is_spawn);
        let segment = self.encoded.segment(|bits| match body.content.as_deref() {
            Some(Content::Entity(shadow)) => {
                shadow.write_since(Some(baseline).filter(|&tick| tick != NEVER), &mut Writer { bits, context })
            }
            Some(Content::Spawn(flight)) => Writer { bits, context }.put(flight),
            None => {}
        });
        body.deltas.push((baseline, segment));
        segment
    }

    /// The slot of `id`, and whether it has just been given one.
    fn slot_for(&mut self, id: EntityId, content: impl FnOnce() -> Content) -> (u32, bool) {
        if let Some(slot) = self.slot_of(id) {
            return (slot, false);
        }
        let slot = self.fill_slot(id, content());
        self.index.insert(id, slot);
        (slot, true)
    }

    fn fill_slot(&mut self, id: EntityId, content: Content) -> u32 {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Replica::default());
            self.bodies.push(Body::default());
            self.slots.len() as u32 - 1
        });
        let content = Box::new(content);
        let is_spawn = matches!(*content, Content::Spawn(_));
        self.slots[slot as usize] = Replica { id: Some(id), is_spawn, changed: self.tick, ..Replica::default() };
        self.bodies[slot as usize].content = Some(content);
        slot
    }
}

impl Body {
    /// Drops the encodings of earlier sends.
    #[inline]
    fn cache_for(&mut self, tick: Tick) -> &mut Self {
        if self.encoded_at != tick {
            self.encoded_at = tick;
            self.whole_motion = Segment::default();
            self.deltas.clear();
        }
        self
    }
}
