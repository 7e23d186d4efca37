//! The one encoder, *this entity, for this audience, since tick V*, and its decoder.
//!
//! A delta is its baseline, then a list of operations: each names a section of the state and removes, puts or changes
//! one item of it. Values are absolute, so a delta over (V, T] gives the state of T from that of any tick since V.

mod fast_array;
mod item;
mod mirror;
mod shadow;

use portent_sim::{
    Tick,
    internal::{Audience, EntityState},
};

use self::item::Head;
pub(crate) use self::{mirror::Mirror, shadow::Shadow};
use crate::wire::{Bits, Schema, Scope, Writer};

/// A hash of all that `audience` is sent of `state`, the same on every platform.
///
/// For an observer it leaves out the avatar, which travels apart, and identities, which do not travel.
pub fn checksum(schema: &Schema, state: &EntityState, audience: Audience) -> u32 {
    let owner = audience == Audience::Owner;
    let (mut bits, mut bytes) = (Bits::with_capacity(8 * 512), Vec::with_capacity(512));
    let mut to = Writer { bits: &mut bits, scope: Scope::new(schema, Tick::default(), owner) };
    to.put(&(state.id, Head::of(state)));
    to.put(&state.avatar.filter(|_| owner));
    to.list(state.attributes.iter());
    to.list(state.tags.iter());
    to.list(state.effects.iter());
    to.list(state.cues.iter());
    to.list(state.grants.iter());
    to.list(state.counts.iter());
    to.list(state.runs.iter());
    to.list(state.extension_slots.iter());
    bits.to_bytes(&mut bytes);
    xxhash_rust::xxh3::xxh3_64(&bytes) as u32
}

/// What an operation does, in unary.
const CHANGE: u32 = 0;
const PUT: u32 = 1;
const REMOVE: u32 = 2;
/// The sections are numbered in unary too, and the most active come first. This number ends the list.
const END: u32 = 0;
