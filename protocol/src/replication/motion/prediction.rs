//! Where both ends expect an avatar to be, from two samples that the viewer has acknowledged.
//!
//! The arithmetic is in whole numbers, so that it gives the same result on every platform.

use std::collections::VecDeque;

use portent_sim::{Tick, Ticks};

use super::Motion;
use crate::{
    WireError,
    wire::{Read, Reader, Schema, WireFormat, Writer},
};

/// Two sends of which a viewer has acknowledged every datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::replication) struct MotionBaseline {
    pub older: Tick,
    pub newer: Tick,
}

impl MotionBaseline {
    /// The most ticks from `older` to the datagram. A prediction from further back would save nothing.
    pub const AGE_MAX: Ticks = Ticks::new(255);

    /// The samples that a server keeps of each avatar. A viewer whose baseline is older is sent whole samples.
    pub const SENDER_SAMPLES: usize = 16;
    /// A receiver keeps fewer samples than this. With twice the server's, a datagram whose baseline it has forgotten is
    /// itself too old to become one.
    pub const RECEIVER_SAMPLES: usize = 2 * Self::SENDER_SAMPLES;

    /// The sample expected at `now`, unless `trail` does not reach back far enough. The avatar keeps its velocity and
    /// its aim, and falls if it is in the air.
    pub fn predict(self, trail: &VecDeque<(Tick, Motion)>, now: Tick, schema: &Schema) -> Option<Motion> {
        let mut samples = trail.iter().rev();
        let &(sampled, newer) = samples.find(|&&(tick, _)| tick <= self.newer)?;
        let older = if sampled <= self.older { newer } else { samples.find(|&&(tick, _)| tick <= self.older)?.1 };
        let span = self.newer.saturating_since(self.older).get() as i64;
        let ahead = now.saturating_since(self.newer).get() as i64;

        let mut expected = Motion { resting: false, ..newer };
        for (place, before) in expected.centimetres.iter_mut().zip(older.centimetres) {
            let travelled = i64::from(*place) - i64::from(before);
            if travelled != 0 {
                *place = place.wrapping_add((travelled * ahead / span) as i32);
            }
        }
        if newer.airborne {
            // The velocity between two samples is that of the time halfway between them.
            let fallen = schema.half_gravity * ahead * (ahead + span) / Schema::GRAVITY_SCALE;
            let height = expected.centimetres[1].wrapping_sub(fallen as i32);
            // Most jumps end on the floor.
            expected.airborne = height > 0 || newer.centimetres[1] < 0;
            expected.centimetres[1] = if expected.airborne { height } else { 0 };
        }
        Some(expected)
    }
}

impl WireFormat for MotionBaseline {
    fn write(&self, to: &mut Writer<'_>) {
        to.bits.number(to.context.tick.saturating_since(self.newer).get(), 3);
        to.bits.number(self.newer.saturating_since(self.older).get() - 1, 0);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        let age = u64::from(from.bits.narrow::<u8>(3)?);
        let span = u64::from(from.bits.narrow::<u8>(0)?) + 1;
        let older = from.context.tick.get().checked_sub(age + span);
        let older = older.ok_or(WireError::Invalid("a baseline before the first tick"))?;
        Ok(Self { older: Tick::new(older), newer: Tick::new(older + span) })
    }
}
