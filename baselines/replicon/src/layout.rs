//! The workload's state as components, in the two ways in which `bevy_replicon` does best.

use bevy::prelude::*;
use bevy_replicon::{compact_entity, prelude::*};
use clap::ValueEnum;
use portent_workload::{Attribute, Change, Sheet, Spec, Stacks};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, ValueEnum)]
pub enum Layout {
    /// A component for each attribute and an entity for each effect, which takes the fewest bytes
    SplitEnt,
    /// One component that is replicated by its changes, which takes the least time
    SingleDiff,
}

/// An entity as the server numbers it. Changes are not mapped to a client's entities, so a client keeps it as it is.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ServerId(#[serde(with = "compact_entity")] pub Entity);

#[derive(Component, Serialize, Deserialize, Clone, Copy, PartialEq)]
pub struct Position([f32; 3]);

/// Centimetres as three `u16` of a fixed width.
#[derive(Serialize, Deserialize)]
pub struct Centimetres([[u8; 2]; 3]);

#[derive(Component, Serialize, Deserialize)]
struct WholeSheet(Sheet<ServerId>);

#[derive(Component, Serialize, Deserialize)]
struct OneAttribute<const INDEX: usize>(Attribute);

/// An effect's holder and spec, which are replicated once.
#[derive(Component, Serialize, Deserialize)]
struct EffectOn(ServerId, Spec<ServerId>);

#[derive(Component, Serialize, Deserialize)]
struct EffectStacks(Stacks);

/// Runs `$body` with the constant `$index` set to that of each attribute.
macro_rules! each_attribute {
    ($index:ident => $body:expr) => { each_attribute!($index => $body; 0 1 2 3 4 5 6 7 8 9 10 11) };
    ($index:ident => $body:expr; $($value:literal)*) => {{ $({ const $index: usize = $value; $body; })* }};
}

impl Layout {
    pub fn register(self, app: &mut App) {
        match self {
            Self::SplitEnt => {
                each_attribute!(INDEX => app.replicate::<OneAttribute<INDEX>>());
                app.replicate_once::<EffectOn>().replicate::<EffectStacks>();
            }
            Self::SingleDiff => _ = app.replicate_diff::<WholeSheet>(),
        }
    }

    /// Gives an actor its first state, which has no effects.
    pub fn insert(self, actor: &mut EntityWorldMut, sheet: &Sheet<ServerId>) {
        match self {
            Self::SplitEnt => each_attribute!(INDEX => actor.insert(OneAttribute::<INDEX>(sheet.attributes[INDEX]))),
            Self::SingleDiff => _ = actor.insert(WholeSheet(sheet.clone())),
        }
    }

    /// `effects` lists the entities of the actor's effects, oldest first.
    pub fn apply(self, world: &mut World, actor: ServerId, effects: &mut Vec<Entity>, change: Change<ServerId>) {
        const INSERTED: &str = "it was inserted, and is never removed";
        match (self, change) {
            (Self::SingleDiff, _) => world.entity_mut(actor.0).apply_diff::<WholeSheet>(change).expect(INSERTED),
            (Self::SplitEnt, Change::Set(index, attribute)) => {
                each_attribute!(INDEX => if INDEX == usize::from(index) {
                    world.get_mut::<OneAttribute<INDEX>>(actor.0).expect(INSERTED).0 = attribute;
                })
            }
            (Self::SplitEnt, Change::Add((spec, stacks))) => {
                effects.push(world.spawn((Replicated, EffectOn(actor, spec), EffectStacks(stacks))).id());
            }
            (Self::SplitEnt, Change::Restack(index, stacks)) => {
                world.get_mut::<EffectStacks>(effects[usize::from(index)]).expect(INSERTED).0 = stacks;
            }
            (Self::SplitEnt, Change::Expire(index)) => _ = world.despawn(effects.remove(index.into())),
        }
    }

    /// What a world holds of the actor that it knows as `local`. The effects are in any order.
    pub fn read(self, world: &mut World, actor: ServerId, local: Entity) -> Option<Sheet<ServerId>> {
        match self {
            Self::SplitEnt => {
                let mut sheet = Sheet { attributes: Default::default(), effects: Vec::new() };
                each_attribute!(INDEX => sheet.attributes[INDEX] = world.get::<OneAttribute<INDEX>>(local)?.0);
                let mut effects = world.query::<(&EffectOn, &EffectStacks)>();
                let held = effects.iter(world).filter(|(on, _)| on.0 == actor);
                sheet.effects.extend(held.map(|(on, stacks)| (on.1, stacks.0)));
                Some(sheet)
            }
            Self::SingleDiff => Some(world.get::<WholeSheet>(local)?.0.clone()),
        }
    }
}

impl Diffable for WholeSheet {
    type Diff = Change<ServerId>;

    fn apply_diff(&mut self, change: &Self::Diff) -> Result {
        self.0.apply(*change);
        Ok(())
    }
}

impl Position {
    pub fn on_floor([x, y]: [f32; 2]) -> Self {
        Self([x, y, 0.0])
    }
}

impl From<Position> for Centimetres {
    fn from(position: Position) -> Self {
        Self(position.0.map(|metres| ((metres * 100.0).round() as u16).to_le_bytes()))
    }
}

impl From<Centimetres> for Position {
    fn from(position: Centimetres) -> Self {
        Self(position.0.map(|centimetres| f32::from(u16::from_le_bytes(centimetres)) / 100.0))
    }
}
