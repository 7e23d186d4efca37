//! What observers may see of a room, encoded once for all of them.

use std::collections::VecDeque;

use portent_sim::{
    EntityId, Rules, Tick,
    internal::{Avatar, EntityState, Flight, IdMap},
};
use smallvec::SmallVec;

use super::{Burst, Motion, sending::Scratch};
use crate::{
    delta::Shadow,
    limits,
    wire::{Bits, Run, Schema, Scope, Writer},
};

/// For each send: [`Self::begin`], tell it what changed, [`Self::seal`], and then let each viewer send.
pub struct Replicas {
    pub(super) schema: Schema,
    pub(super) tick: Tick,
    slots: Vec<Replica>,
    free: Vec<u32>,
    index: IdMap<u32>,
    /// What changed or went since the last send, in order once sealed.
    pub(super) changed: Vec<EntityId>,
    /// The slots whose last motion is not one of rest.
    moving: Vec<u32>,
    bursts: VecDeque<KeptBurst>,
    /// The serial number of the first of `bursts`.
    first_burst: u64,
    /// All that has been encoded for this send.
    pub(super) encoded: Bits,
    pub(super) scratch: Scratch,
}

/// What every viewer reads on every send is kept small, and apart from the shadow.
#[derive(Default)]
pub(super) struct Replica {
    /// None in a free slot.
    id: Option<EntityId>,
    /// The latest change of its content.
    pub changed: Tick,
    pub moved: Option<Tick>,
    motion: Motion,
    encoded_at: Option<Tick>,
    encoded_motion: Run,
    encoded_deltas: SmallVec<[(Option<Tick>, Run); 2]>,
    content: Option<Box<Content>>,
}

#[allow(clippy::large_enum_variant, reason = "it is boxed as a whole")]
enum Content {
    Entity(Shadow),
    Spawn(Flight),
}

struct KeptBurst {
    tick: Tick,
    /// Its place among those of its tick. The two tell a copy from a new burst.
    index: u32,
    burst: Burst,
    encoded: Option<(Tick, Run)>,
}

impl Replicas {
    pub fn new(rules: &Rules) -> Self {
        let (slots, free, index, changed, moving, bursts, encoded, scratch) = Default::default();
        let (schema, tick) = (Schema::new(rules), Tick::default());
        Self { schema, tick, slots, free, index, changed, moving, bursts, first_burst: 0, encoded, scratch }
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Begins the send of `tick`, which is after that of the last.
    pub fn begin(&mut self, tick: Tick) {
        self.tick = tick;
        self.changed.clear();
        self.encoded.clear();
        let oldest = tick - self.schema.ticks(limits::BURST_LIFE);
        while self.bursts.pop_front_if(|kept| kept.tick < oldest).is_some() {
            self.first_burst += 1;
        }
    }

    /// Takes on an entity's projection for observers. Returns whether the entity is new.
    pub fn update(&mut self, state: &EntityState) -> bool {
        let (slot, new) = self.slot_for(state.id, || Content::Entity(Shadow::default()));
        let replica = &mut self.slots[slot as usize];
        if let Some(Content::Entity(shadow)) = replica.content.as_deref_mut() {
            shadow.update(state, self.tick, &self.schema);
            replica.changed = shadow.latest();
            if replica.changed == self.tick {
                self.changed.push(state.id);
            }
        }
        if let Some(avatar) = &state.avatar {
            self.move_slot(slot, avatar);
        }
        new
    }

    /// For an entity of which only the avatar changed.
    pub fn update_motion(&mut self, id: EntityId, avatar: &Avatar) {
        if let Some(slot) = self.slot_of(id) {
            self.move_slot(slot, avatar);
        }
    }

    /// Adds a projectile or an area. Returns whether it is new.
    pub fn launch(&mut self, id: EntityId, flight: Flight) -> bool {
        self.slot_for(id, || Content::Spawn(flight)).1
    }

    pub fn remove(&mut self, id: EntityId) {
        if let Some(slot) = self.index.remove(id) {
            self.slots[slot as usize] = Replica::default();
            self.free.push(slot);
            self.changed.push(id);
        }
    }

    /// Keeps a burst for those who see its entity. It may be called between sends, in order of tick.
    pub fn push_burst(&mut self, tick: Tick, burst: Burst) {
        if self.bursts.len() < limits::BURSTS {
            let index = self.bursts.back().filter(|last| last.tick == tick).map_or(0, |last| last.index + 1);
            self.bursts.push_back(KeptBurst { tick, index, burst, encoded: None });
        }
    }

    /// Ends the changes of this send. What has stopped moving says so once.
    pub fn seal(&mut self) {
        self.moving.retain(|&slot| {
            let replica = &mut self.slots[slot as usize];
            if replica.moved.is_some_and(|moved| moved < self.tick) {
                (replica.motion.resting, replica.moved) = (true, Some(self.tick));
                self.changed.extend(replica.id);
            }
            replica.moved.is_some() && !replica.motion.resting
        });
        self.changed.sort_unstable();
        self.changed.dedup();
    }

    /// Items held, for tests of bounded memory.
    pub fn footprint(&self) -> usize {
        self.slots.len() + self.bursts.len() + self.moving.len()
    }

    pub(super) fn slot_of(&self, id: EntityId) -> Option<u32> {
        self.index.get(id).copied()
    }

    /// None once `id` is gone, whatever has its slot now.
    #[inline]
    pub(super) fn get(&self, slot: u32, id: EntityId) -> Option<&Replica> {
        Some(&self.slots[slot as usize]).filter(|replica| replica.id == Some(id))
    }

    #[inline]
    pub(super) fn encode_content(&mut self, slot: u32, baseline: Option<Tick>) -> Run {
        let known = self.slots[slot as usize].cache_for(self.tick).encoded_deltas.iter().find(|it| it.0 == baseline);
        known.map(|delta| delta.1).unwrap_or_else(|| self.encode_new_content(slot, baseline))
    }

    /// Empty for what has no avatar.
    #[inline]
    pub(super) fn encode_motion(&mut self, slot: u32) -> Run {
        let replica = self.slots[slot as usize].cache_for(self.tick);
        if replica.encoded_motion.is_empty() && replica.moved.is_some() {
            let scope = Scope::new(&self.schema, self.tick, false);
            replica.encoded_motion = self.encoded.run(|bits| Writer { bits, scope }.put(&replica.motion));
        }
        replica.encoded_motion
    }

    /// The serial numbers of the bursts that are still worth sending.
    pub(super) fn burst_serials(&self) -> std::ops::Range<u64> {
        self.first_burst..self.first_burst + self.bursts.len() as u64
    }

    pub(super) fn burst_entity(&self, serial: u64) -> EntityId {
        self.bursts[(serial - self.first_burst) as usize].burst.entity
    }

    pub(super) fn encode_burst(&mut self, serial: u64) -> Run {
        let kept = &mut self.bursts[(serial - self.first_burst) as usize];
        if let Some((_, run)) = kept.encoded.filter(|encoded| encoded.0 == self.tick) {
            return run;
        }
        let run = self.encoded.run(|bits| {
            let mut to = Writer { bits, scope: Scope::new(&self.schema, self.tick, false) };
            to.past(kept.tick);
            to.put(&(kept.index, kept.burst));
        });
        kept.encoded = Some((self.tick, run));
        run
    }

    /// Only the first viewer with this baseline pays for it.
    #[inline(never)]
    fn encode_new_content(&mut self, slot: u32, baseline: Option<Tick>) -> Run {
        let replica = &mut self.slots[slot as usize];
        let scope = Scope::new(&self.schema, self.tick, replica.is_spawn());
        let run = self.encoded.run(|bits| match replica.content.as_deref() {
            Some(Content::Entity(shadow)) => shadow.write_since(baseline, &mut Writer { bits, scope }),
            Some(Content::Spawn(flight)) => Writer { bits, scope }.put(flight),
            None => {}
        });
        replica.encoded_deltas.push((baseline, run));
        run
    }

    fn slot_for(&mut self, id: EntityId, content: impl FnOnce() -> Content) -> (u32, bool) {
        if let Some(slot) = self.slot_of(id) {
            return (slot, false);
        }
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Replica::default());
            self.slots.len() as u32 - 1
        });
        let content = Some(Box::new(content()));
        self.slots[slot as usize] = Replica { id: Some(id), changed: self.tick, content, ..Replica::default() };
        self.index.insert(id, slot);
        (slot, true)
    }

    fn move_slot(&mut self, slot: u32, avatar: &Avatar) {
        let replica = &mut self.slots[slot as usize];
        let (new, mut motion) = (replica.moved.is_none(), Motion::of(avatar));
        motion.resting = new || replica.motion.resting;
        if motion == replica.motion && !new {
            return;
        }
        if motion.resting && !new {
            motion.resting = false;
            self.moving.push(slot);
        }
        (replica.motion, replica.moved) = (motion, Some(self.tick));
        self.changed.extend(replica.id);
    }
}

impl Replica {
    pub fn is_spawn(&self) -> bool {
        matches!(self.content.as_deref(), Some(Content::Spawn(_)))
    }

    #[inline]
    fn cache_for(&mut self, tick: Tick) -> &mut Self {
        if self.encoded_at.replace(tick) != Some(tick) {
            self.encoded_motion = Run::default();
            self.encoded_deltas.clear();
        }
        self
    }
}
