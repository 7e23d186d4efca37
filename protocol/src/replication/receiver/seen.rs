//! What a client holds of one entity or spawn, and whether a delta applies to that.

use std::collections::VecDeque;

use portent_sim::{EntityId, Tick, internal::EntityState};

use crate::{
    delta::{Mirror, StateUsage},
    replication::motion::{Motion, MotionBaseline},
    wire::{Read, Reader, Schema},
};

/// An entity or a spawn, as last received.
#[derive(Debug, Default)]
// In this order, what a sample of motion reads is together in the cache.
#[repr(C)]
pub struct Seen {
    pub(super) trail: VecDeque<(Tick, Motion)>,
    /// The tick of the update that brought it into view.
    pub(super) entered: Tick,
    /// It is a projectile or an area, and so has no state.
    pub(super) is_spawn: bool,
    /// It is from an earlier connection, whose deltas this one does not continue.
    pub(super) stale: bool,
    pub(super) tick: Tick,
    pub(super) mirror: Mirror,
}

impl Seen {
    /// The server had [`Self::state`] at the end of this tick. An observed avatar is that of the newest motion.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// All that this client may see of it.
    pub fn state(&self) -> &EntityState {
        &self.mirror.state
    }

    /// The latest samples of motion, oldest first.
    pub fn trail(&self) -> &VecDeque<(Tick, Motion)> {
        &self.trail
    }

    /// Where the server expects that the viewer expects the avatar at `tick`. There is no answer only for a datagram
    /// that has long been overtaken.
    pub(super) fn predict(&self, baseline: MotionBaseline, tick: Tick, schema: &Schema) -> Option<Motion> {
        if baseline.older < self.entered {
            return None;
        }
        baseline.predict(&self.trail, tick, schema)
    }

    /// Adds a sample to the trail. The newest also sets the avatar, whose velocity comes from the sample before.
    pub(super) fn moved(&mut self, tick: Tick, motion: Motion, schema: &Schema) {
        let index = self.trail.iter().rposition(|&(sampled, _)| sampled <= tick).map_or(0, |index| index + 1);
        if index == self.trail.len() {
            let from = self.trail.back().filter(|&&(sampled, _)| sampled < tick && !motion.resting);
            let velocity = from.map_or([0.0; 3], |&(then, last)| {
                let per_second = schema.rules().tick_rate().get() as f32 / tick.saturating_since(then).get() as f32;
                [0, 1, 2].map(|axis| (motion.position()[axis] - last.position()[axis]) * per_second)
            });
            self.mirror.state.avatar = Some(motion.avatar(velocity));
        }
        let is_copy = index > 0 && matches!(self.trail[index - 1], (sampled, _) if sampled == tick);
        if index == self.trail.len() && !is_copy {
            self.trail.push_back((tick, motion));
        } else if !is_copy {
            self.trail.insert(index, (tick, motion));
        }
        if self.trail.len() == MotionBaseline::RECEIVER_SAMPLES {
            self.trail.pop_front();
        }
    }
}

/// How a delta relates to what is held.
pub(super) enum DeltaFit {
    /// It is a whole state, which needs no baseline.
    Whole,
    /// It builds on what is held.
    Applies,
    /// What is held is at least as new.
    Old,
    /// What is held is from before the baseline.
    Gap,
    /// It should apply, but changes something that is not there.
    Misfit,
}

/// Reads a delta from the baseline V to the tick T. It applies only if V ≤ the tick held < T, and `result` is then the
/// state of T.
pub(super) fn read_delta(
    id: EntityId,
    held: Option<&Seen>,
    result: &mut Mirror,
    usage: &mut StateUsage,
    from: &mut Reader<'_>,
) -> Read<DeltaFit> {
    let baseline = Mirror::read_baseline(from)?;
    let is_old = held.is_some_and(|held| held.tick >= from.context.tick);
    let base = held.filter(|held| !is_old && !held.stale && baseline.is_some_and(|baseline| baseline <= held.tick));
    // Even one that cannot apply is read to its end, since further entries follow it.
    let fits = result.read(id, base.map(|base| &base.mirror), usage, from)?;
    Ok(if is_old {
        DeltaFit::Old
    } else if baseline.is_some() && base.is_none() {
        DeltaFit::Gap
    } else if !fits {
        DeltaFit::Misfit
    } else if baseline.is_none() {
        DeltaFit::Whole
    } else {
        DeltaFit::Applies
    })
}
