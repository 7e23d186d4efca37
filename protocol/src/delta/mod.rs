//! The one encoder, *this entity, for this audience, since tick V*, and its decoder.
//!
//! A delta is its baseline, then a list of operations: each names a section of the state and removes, puts or changes
//! one item of it. Values are absolute, so a delta over (V, T] gives the state of T from that of any tick since V.

mod fast_array;
mod item;
mod mirror;
mod operation;
mod shadow;
mod usage;

use portent_sim::{
    Tick,
    internal::{Audience, EntityState},
};

use self::item::Head;
pub use self::usage::StateUsage;
pub(crate) use self::{mirror::Mirror, shadow::Shadow};
use crate::wire::{Bits, Schema, WireContext, Writer};

/// Enough for most states, so that a checksum seldom grows its buffers.
const USUAL_STATE_BYTES: usize = 512;

/// A hash of all that `audience` is sent of `state`, the same on every platform.
///
/// For an observer it leaves out the avatar, which travels apart, and identities, which do not travel.
pub fn checksum(schema: &Schema, state: &EntityState, audience: Audience) -> u32 {
    // The fields that are passed over here are those of the head.
    let EntityState {
        id,
        archetype: _,
        team: _,
        summoner: _,
        route: _,
        owned: _,
        salt: _,
        attributes,
        tags,
        effects,
        cues,
        grants,
        counts,
        runs,
        inputs: _,
        timeline: _,
        avatar,
        extension_slots,
    } = state;
    let is_owner = audience == Audience::Owner;
    let mut bits = Bits::with_capacity(8 * USUAL_STATE_BYTES);
    let mut to = Writer { bits: &mut bits, context: WireContext::new(schema, Tick::default(), is_owner) };
    to.put(id);
    to.put(&Head::of(state));
    to.put(if is_owner { avatar } else { &None });
    to.list(attributes.iter());
    to.list(tags.iter());
    to.list(effects.iter());
    to.list(cues.iter());
    to.list(grants.iter());
    to.list(counts.iter());
    to.list(runs.iter());
    to.list(extension_slots.iter());
    let mut bytes = Vec::with_capacity(USUAL_STATE_BYTES);
    bits.to_bytes(&mut bytes);
    xxhash_rust::xxh3::xxh3_64(&bytes) as u32
}

/// The sections are numbered in unary, and the most active come first. This number ends the list.
const END: u32 = 0;
