//! An entity's active effects.

use portent_client as sdk;

use crate::{
    id::Numbered,
    memory::Output,
    result::Fallible,
    session::{Session, read_entity},
    *,
};

/// An active effect. Those of other entities are sent only if their archetype's `replication` is `"full"`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ActiveEffect {
    /// The size of this struct.
    pub size: u32,
    /// Its definition.
    pub effect: EffectId,
    /// Tells it from its holder's other effects, for as long as it lasts.
    pub identity: u32,
    /// Its stacks.
    pub stacks: u32,
    /// Seconds until it ends, which may be infinity.
    pub remaining: f32,
    /// The seconds that its latest application gave it, which may be infinity.
    pub duration: f32,
    /// Whether it is switched off.
    pub is_inhibited: Bool,
    /// Whether it is an ability's own `cooldown = "1s"`, and not an effect that the files define.
    pub is_implicit: Bool,
    /// Its level.
    pub level: f32,
    /// Who caused it.
    pub source: EntityId,
    /// The ability that it came from.
    pub ability: AbilityId,
    /// Whether `hit` is known.
    pub has_hit: Bool,
    /// Where it hit.
    pub hit: Vec3,
    /// The entity that it is on.
    pub holder: EntityId,
    /// The key of the source's player that it came from.
    pub key: u64,
    /// The game's own number for the weapon or item behind it.
    pub source_object: u64,
}

/// An entity's active effects, oldest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_effect_at(
    client: *mut Client,
    entity: EntityId,
    index: u32,
    out: *mut ActiveEffect,
) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_entity(client, entity, out, |_, it| Ok(it.effects().nth(index as usize).map(ActiveEffect::of))) }
}

/// The stacks of an effect on an entity, over all its instances.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_stacks(
    client: *mut Client,
    entity: EntityId,
    effect: EffectId,
    out: *mut u32,
) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_entity(client, entity, out, |session, it| Ok(Some(it.stacks(session.id(effect)?)))) }
}

/// While an ability is on cooldown, the effect that keeps it so for longest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_cooldown(
    client: *mut Client,
    entity: EntityId,
    ability: AbilityId,
    out: *mut ActiveEffect,
) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe {
        read_entity(client, entity, out, |session, it| Ok(it.cooldown(session.id(ability)?).map(ActiveEffect::of)))
    }
}

/// A caller value of the active effect with this identity, or its default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_effect_caller(
    client: *mut Client,
    entity: EntityId,
    identity: u32,
    caller: CallerId,
    out: *mut f32,
) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_effect(client, entity, identity, out, |session, it| Ok(it.spec().caller(session.id(caller)?))) }
}

/// Whether one of the tags that describe the active effect with this identity matches.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_effect_has_tag(
    client: *mut Client,
    entity: EntityId,
    identity: u32,
    tag: TagId,
    out: *mut Bool,
) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe {
        read_effect(client, entity, identity, out, |session, it| Ok(Some(it.spec().has_tag(session.id(tag)?).into())))
    }
}

/// Whether one of the tags that the active effect with this identity grants matches.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_effect_grants_tag(
    client: *mut Client,
    entity: EntityId,
    identity: u32,
    tag: TagId,
    out: *mut Bool,
) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe {
        read_effect(client, entity, identity, out, |session, it| {
            Ok(Some(it.spec().grants_tag(session.id(tag)?).into()))
        })
    }
}

/// The game's own bytes in the active effect with this identity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_effect_payload(
    client: *mut Client,
    entity: EntityId,
    identity: u32,
    out: *mut Bytes,
) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_effect(client, entity, identity, out, |session, it| Ok(Some(session.lend(it.spec().payload())))) }
}

unsafe fn read_effect<T: Output>(
    client: *mut Client,
    entity: EntityId,
    identity: u32,
    out: *mut T,
    read: impl FnOnce(&Session, sdk::Effect<'_>) -> Fallible<Option<T>>,
) -> Result {
    let read = |session: &Session, entity: sdk::Entity<'_>| {
        let effect = entity.effects().find(|effect| effect.handle().identity().get() == identity);
        effect.map_or(Ok(None), |effect| read(session, effect))
    };
    // SAFETY: the caller keeps the contract.
    unsafe { read_entity(client, entity, out, read) }
}

impl ActiveEffect {
    fn of(effect: sdk::Effect<'_>) -> Self {
        let spec = effect.spec();
        Self {
            effect: effect.id().number(),
            identity: effect.handle().identity().get(),
            stacks: effect.stacks(),
            remaining: effect.remaining().unwrap_or(f32::INFINITY),
            duration: effect.duration().unwrap_or(f32::INFINITY),
            is_inhibited: effect.is_inhibited().into(),
            is_implicit: effect.is_implicit().into(),
            level: spec.level(),
            source: spec.source().number(),
            ability: spec.ability().number(),
            has_hit: spec.hit().is_some().into(),
            hit: spec.hit().unwrap_or_default().into(),
            holder: effect.handle().holder().number(),
            key: spec.key().map_or(0, sdk::Key::get),
            source_object: spec.source_object(),
            ..Self::default()
        }
    }
}
