//! The samples of each replica's motion, encoded once for each baseline that some viewer has.

use portent_sim::{
    EntityId,
    internal::{Avatar, prefetch_deque, prefetch_newest},
};

use super::Replicas;
use crate::{
    replication::motion::{Motion, MotionBaseline, MotionCode},
    wire::{Segment, WireContext, Writer},
};

#[derive(Default)]
pub(super) struct Motions {
    /// The slots whose last sample is not one of rest.
    moving: Vec<u32>,
    /// How many replicas have moved or come to rest for this send.
    movers: usize,
    /// Those that viewers have had in this send.
    baselines: Vec<MotionBaseline>,
    /// For each of `baselines` in turn, a place for the code of each mover. A code is made once a viewer needs it.
    codes: Vec<Segment>,
}

/// Where the codes for one baseline are kept during one send.
#[derive(Clone, Copy)]
pub(in crate::replication) struct MotionTable {
    pub baseline: MotionBaseline,
    /// The index of its first code.
    start: usize,
}

impl Motions {
    pub fn len(&self) -> usize {
        self.moving.len()
    }
}

impl Replicas {
    /// None if nothing has moved for this send.
    pub(in crate::replication) fn motion_table(&mut self, baseline: MotionBaseline) -> Option<MotionTable> {
        let Motions { moving: _, movers, baselines, codes } = &mut self.motions;
        if *movers == 0 {
            return None;
        }
        let index = baselines.iter().position(|&known| known == baseline).unwrap_or_else(|| {
            baselines.push(baseline);
            codes.resize(baselines.len() * *movers, Segment::default());
            baselines.len() - 1
        });
        Some(MotionTable { baseline, start: index * *movers })
    }

    /// The latest sample, whole. It is empty for what has no avatar.
    pub(in crate::replication) fn encode_motion(&mut self, slot: u32) -> Segment {
        let body = self.bodies[slot as usize].cache_for(self.tick);
        if body.whole_motion.is_empty()
            && let Some(&(_, motion)) = body.trail.back()
        {
            let context = WireContext::new(&self.schema, self.tick, false);
            body.whole_motion = self.encoded.segment(|bits| Writer { bits, context }.put(&MotionCode::Whole(motion)));
        }
        body.whole_motion
    }

    /// The sample of a replica that has moved for this send, for a viewer who holds its samples of the table's baseline.
    #[inline]
    pub(in crate::replication) fn encode_correction(&mut self, slot: u32, table: MotionTable) -> Segment {
        let index = table.start + self.slots[slot as usize].mover as usize;
        if self.motions.codes[index].is_empty() {
            self.motions.codes[index] = self.encode_new_correction(slot, table.baseline);
        }
        self.motions.codes[index]
    }

    /// None for what has no avatar.
    pub(in crate::replication) fn motion(&self, slot: u32) -> Option<Motion> {
        self.bodies[slot as usize].trail.back().map(|&(_, motion)| motion)
    }

    /// Fetches what [`Self::update_motion`] is about to read into the cache.
    pub fn prefetch_motion(&self, id: EntityId) {
        if let Some(slot) = self.slot_of(id) {
            prefetch_newest(&self.bodies[slot as usize].trail, 1);
        }
    }

    pub(super) fn prefetch_trails(&self) {
        for &slot in &self.motions.moving {
            prefetch_deque(&self.bodies[slot as usize].trail);
        }
    }

    pub(super) fn move_slot(&mut self, slot: u32, avatar: &Avatar) {
        let mut motion = Motion::of(avatar);
        match self.motion(slot) {
            // An avatar that has just appeared rests until it moves.
            None => motion.resting = true,
            Some(last) if last.is_at(motion) => return,
            Some(last) if last.resting => self.motions.moving.push(slot),
            Some(_) => {}
        }
        self.add_sample(slot, motion);
    }

    /// Numbers the movers of this send, and gives a sample of rest to each that has stopped.
    pub(super) fn seal_motions(&mut self) {
        self.motions.movers = 0;
        self.motions.baselines.clear();
        self.motions.codes.clear();
        let mut moving = std::mem::take(&mut self.motions.moving);
        moving.retain(|&slot| {
            // The slot may have been freed, or given to a new entity.
            if !self.slots[slot as usize].is_moving {
                return false;
            }
            if self.slots[slot as usize].moved < self.tick
                && let Some(mut motion) = self.motion(slot)
            {
                motion.resting = true;
                self.add_sample(slot, motion);
            }
            let replica = &mut self.slots[slot as usize];
            replica.mover = self.motions.movers as u32;
            self.motions.movers += 1;
            replica.is_moving
        });
        self.motions.moving = moving;
    }

    fn add_sample(&mut self, slot: u32, motion: Motion) {
        let replica = &mut self.slots[slot as usize];
        let trail = &mut self.bodies[slot as usize].trail;
        if replica.moved == self.tick {
            trail.pop_back();
        } else {
            replica.moved_before = replica.moved;
            replica.moved = self.tick;
        }
        replica.is_moving = !motion.resting;
        if trail.len() == MotionBaseline::SENDER_SAMPLES {
            trail.pop_front();
        }
        trail.push_back((self.tick, motion));
        if let Some(id) = replica.id {
            self.changed.push(id);
        }
    }

    /// Only the first viewer with this baseline pays for it.
    #[inline(never)]
    fn encode_new_correction(&mut self, slot: u32, baseline: MotionBaseline) -> Segment {
        let Some(motion) = self.motion(slot) else { return Segment::default() };
        let expected = baseline.predict(&self.bodies[slot as usize].trail, self.tick, &self.schema);
        let context = WireContext::new(&self.schema, self.tick, false);
        self.encoded.segment(|bits| Writer { bits, context }.put(&MotionCode::new(motion, expected)))
    }
}
