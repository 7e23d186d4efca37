//! What is replicated. `Id` is how the library under test names an entity.

use serde::{Deserialize, Serialize};

/// The attributes of each actor.
pub const ATTRIBUTES: usize = 12;
/// The definitions that an effect may have.
pub const EFFECT_KINDS: usize = 40;

/// One entity, as it truly is.
#[derive(Clone, Debug)]
pub struct Actor<Id> {
    /// Its name in the library.
    pub id: Id,
    /// Its attributes and effects.
    pub sheet: Sheet<Id>,
    /// Metres along the two edges of the floor.
    pub position: [f32; 2],
    pub(crate) heading: f32,
}

/// An actor's attributes and effects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sheet<Id> {
    /// In a fixed order.
    pub attributes: [Attribute; ATTRIBUTES],
    /// Oldest first.
    pub effects: Vec<Effect<Id>>,
}

/// One attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    /// Its lasting value.
    pub base: f32,
    /// Its value with modifiers, which in this trace is the same.
    pub current: f32,
}

/// An active effect.
pub type Effect<Id> = (Spec<Id>, Stacks);

/// The part of an effect that never changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spec<Id> {
    /// Below [`EFFECT_KINDS`].
    pub kind: u16,
    /// From 1 to 10.
    pub level: u8,
    /// In ticks.
    pub duration: u16,
    /// Who applied it.
    pub instigator: Id,
    /// Any number below 100.
    pub magnitude: f32,
}

/// The part of an effect that a restack changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stacks {
    /// From 1 to 5.
    pub count: u8,
    /// The tick from which its duration runs.
    pub start: u32,
}

/// One change to a [`Sheet`]. Attributes and effects are named by their place in it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Change<Id> {
    /// Gives an attribute a new value.
    Set(u8, Attribute),
    /// Appends an effect.
    Add(Effect<Id>),
    /// Gives an effect another count, and starts its duration again.
    Restack(u8, Stacks),
    /// Removes an effect whose time is up.
    Expire(u8),
}

impl<Id> Sheet<Id> {
    /// Makes one change of the trace.
    pub fn apply(&mut self, change: Change<Id>) {
        match change {
            Change::Set(index, attribute) => self.attributes[usize::from(index)] = attribute,
            Change::Add(effect) => self.effects.push(effect),
            Change::Restack(index, stacks) => {
                let (_, held) = &mut self.effects[usize::from(index)];
                *held = stacks;
            }
            Change::Expire(index) => drop(self.effects.remove(index.into())),
        }
    }
}
