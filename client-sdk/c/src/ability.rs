//! An entity's abilities and inputs. Only the player's own are sent.

use std::ffi::c_char;

use portent_client as sdk;

use crate::{id::Numbered, session::read_entity, *};

/// A granted ability.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Grant {
    /// The size of this struct.
    pub size: u32,
    /// The ability.
    pub ability: AbilityId,
    /// The game's own number for the item that gave it.
    pub source_object: u64,
    /// Its level.
    pub level: f32,
    /// The input that starts it.
    pub input: InputId,
    /// Whether an active effect gave it.
    pub is_from_effect: Bool,
    /// The identity of that effect.
    pub effect_identity: u32,
}

/// A running ability.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RunningAbility {
    /// The size of this struct.
    pub size: u32,
    /// The ability.
    pub ability: AbilityId,
    /// The key that started it.
    pub key: u64,
    /// Seconds in its present state.
    pub elapsed: f32,
    /// Whether it waits for the player to choose a target.
    pub wants_target: Bool,
}

/// An entity's granted abilities.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_grant_at(
    client: *mut Client,
    entity: EntityId,
    index: u32,
    out: *mut Grant,
) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_entity(client, entity, out, |_, it| Ok(it.grants().nth(index as usize).map(Grant::of))) }
}

/// An entity's running abilities, oldest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_run_at(
    client: *mut Client,
    entity: EntityId,
    index: u32,
    out: *mut RunningAbility,
) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_entity(client, entity, out, |_, it| Ok(it.runs().nth(index as usize).map(RunningAbility::of))) }
}

/// The name of the state of each ability that `portent_run_at` gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_run_state_at(
    client: *mut Client,
    entity: EntityId,
    index: u32,
    out: *mut *const c_char,
) -> Result {
    let index = index as usize;
    // SAFETY: the caller keeps the contract.
    unsafe {
        read_entity(client, entity, out, |session, it| Ok(it.runs().nth(index).map(|it| session.lend_text(it.state))))
    }
}

/// Whether an entity's player holds an input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_holds(
    client: *mut Client,
    entity: EntityId,
    input: InputId,
    out: *mut Bool,
) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_entity(client, entity, out, |session, it| Ok(Some(it.holds(session.id(input)?).into()))) }
}

impl Grant {
    fn of(grant: sdk::Grant) -> Self {
        Self {
            ability: grant.ability.number(),
            source_object: grant.source_object,
            level: grant.level,
            input: grant.input.number(),
            is_from_effect: grant.effect.is_some().into(),
            effect_identity: grant.effect.map_or(0, |effect| effect.identity().get()),
            ..Self::default()
        }
    }
}

impl RunningAbility {
    fn of(run: sdk::RunningAbility<'_>) -> Self {
        Self {
            ability: run.ability.number(),
            key: run.key.map_or(0, sdk::Key::get),
            elapsed: run.elapsed,
            wants_target: run.wants_target.into(),
            ..Self::default()
        }
    }
}
