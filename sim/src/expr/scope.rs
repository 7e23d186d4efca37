//! What an extension or a component is called with.

use super::Frame;
use crate::{
    EffectHandle, Refusal, Rules, Spec, SpecRef, World,
    id::*,
    limits,
    rules::{self, ExtensionCall, Role},
    state::{ExtensionSlot, Num},
    world::Sim,
};

/// The world, and the place in it from which an extension is called.
///
/// On a client the world holds only the player's own entity, and what the client cannot know is `None`.
/// Pass that on with `?`, and the server's answer arrives in its place.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub(crate) world: &'a World,
    pub(crate) frame: &'a Frame<'a>,
    call: Option<&'a ExtensionCall>,
}

/// A [`Scope`] in which the world may be changed.
pub struct ScopeMut<'a> {
    pub(crate) sim: Sim<'a>,
    pub(crate) frame: &'a Frame<'a>,
    call: Option<&'a ExtensionCall>,
}

/// Picks an argument: a function's by its place from 0, and any other by its name.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a>(Pick<'a>);

#[derive(Clone, Copy, Debug)]
enum Pick<'a> {
    Place(usize),
    Name(&'a str),
}

impl From<usize> for Argument<'_> {
    fn from(place: usize) -> Self {
        Self(Pick::Place(place))
    }
}

impl<'a> From<&'a str> for Argument<'a> {
    fn from(name: &'a str) -> Self {
        Self(Pick::Name(name))
    }
}

impl Argument<'_> {
    pub(crate) fn of(self, call: &ExtensionCall) -> Option<&rules::Argument> {
        let found = match self.0 {
            Pick::Place(place) => call.arguments.get(place),
            Pick::Name(name) => call.arguments.iter().find(|argument| argument.0 == name),
        };
        found.map(|argument| &argument.1)
    }
}

impl<'a> Scope<'a> {
    /// The world.
    pub fn world(&self) -> &'a World {
        self.world
    }

    /// The world's rules.
    pub fn rules(&self) -> &'a Rules {
        self.world.rules()
    }

    /// The role `self`.
    pub fn holder(&self) -> EntityId {
        self.frame.holder
    }

    /// The role `source`.
    pub fn source(&self) -> Option<EntityId> {
        self.frame.source
    }

    /// The entity that an action is going `to`; elsewhere, the first target.
    pub fn target(&self) -> Option<EntityId> {
        self.role(Role::Target).ok()?
    }

    /// The role `instigator`.
    pub fn instigator(&self) -> Option<EntityId> {
        self.role(Role::Instigator).ok()?
    }

    /// The level of the effect or ability at hand.
    pub fn level(&self) -> f32 {
        self.frame.level.get()
    }

    /// The stacks of the effect at hand.
    pub fn stacks(&self) -> u32 {
        self.frame.stacks
    }

    /// The spec at hand.
    pub fn spec(&self) -> Option<SpecRef<'a>> {
        Some(SpecRef { rules: self.rules(), effect: self.frame.effect?, data: self.frame.spec? })
    }

    /// The active effect at hand.
    pub fn handle(&self) -> Option<EffectHandle> {
        Some(EffectHandle::new(self.frame.holder, self.frame.instance?))
    }

    /// A spec that inherits from here, as that of an `apply` action does.
    pub fn new_spec(&self, effect: EffectId) -> Spec {
        Spec::inheriting(effect, self.frame)
    }

    /// The value of an argument that is an expression.
    pub fn number<'n>(&self, argument: impl Into<Argument<'n>>) -> Option<f32> {
        match argument.into().of(self.call?)? {
            rules::Argument::Number(expr) => self.finite(*expr).ok(),
            _ => None,
        }
    }

    /// The entity of an argument that is a role.
    pub fn entity<'n>(&self, argument: impl Into<Argument<'n>>) -> Option<EntityId> {
        match argument.into().of(self.call?)? {
            rules::Argument::Role(role) => self.role(*role).ok()?,
            _ => None,
        }
    }

    /// An argument that is quoted text.
    pub fn text<'n>(&self, argument: impl Into<Argument<'n>>) -> Option<&'a str> {
        match argument.into().of(self.call?)? {
            rules::Argument::Text(text) => Some(text),
            _ => None,
        }
    }

    /// One of the 16 numbers that this extension keeps in the holder. Each starts as 0.
    pub fn stored(&self, slot: u8) -> f32 {
        let slots = self.world.store.slot(self.frame.holder).map_or(&[][..], |holder| &holder.state.extension_slots);
        let key = self.call.map(|call| (call.extension, slot));
        slots.iter().find(|kept| Some((kept.extension, kept.slot)) == key).map_or(0.0, |kept| kept.value.get())
    }

    pub(crate) fn new(world: &'a World, frame: &'a Frame<'a>) -> Self {
        Self { world, frame, call: None }
    }

    pub(crate) fn with_arguments(&self, call: &'a ExtensionCall) -> Self {
        Self { call: Some(call), ..*self }
    }
}

impl ScopeMut<'_> {
    /// The roles, the spec and the arguments.
    pub fn read(&self) -> Scope<'_> {
        Scope { world: self.sim.world, frame: self.frame, call: self.call }
    }

    /// The world. What is done to it carries the key and the identity of this call, so it can be predicted.
    pub fn world_mut(&mut self) -> &mut World {
        self.sim.world
    }

    /// Keeps a number in one of this extension's 16 slots in the holder. It rolls back with the entity.
    pub fn store(&mut self, slot: u8, value: f32) -> Result<(), Refusal> {
        if slot >= limits::EXTENSION_SLOTS || !value.is_finite() {
            return Err(Refusal::Invalid);
        }
        let call = self.call.ok_or(Refusal::Invalid)?;
        let slots =
            &mut self.sim.world.store.state_mut(self.frame.holder).ok_or(Refusal::NoSuchEntity)?.extension_slots;
        let kept = ExtensionSlot { extension: call.extension, slot, value: Num::new(value) };
        match slots.binary_search_by_key(&(call.extension, slot), |kept| (kept.extension, kept.slot)) {
            Ok(index) if value == 0.0 => drop(slots.remove(index)),
            Ok(index) => slots[index] = kept,
            Err(_) if value == 0.0 => {}
            Err(index) => slots.insert(index, kept),
        }
        self.sim.world.mark_dirty(self.frame.holder, &[]);
        Ok(())
    }
}

impl Sim<'_> {
    /// Lends the world to a component or an extension.
    pub fn with_scope(&mut self, frame: &Frame<'_>, call: Option<&ExtensionCall>, act: impl FnOnce(&mut ScopeMut<'_>)) {
        let outer = self.world.cascade.ambient.replace(frame.lineage);
        act(&mut ScopeMut { sim: Sim { setup: self.setup, rules: self.rules, world: self.world }, frame, call });
        self.world.cascade.ambient = outer;
    }
}
