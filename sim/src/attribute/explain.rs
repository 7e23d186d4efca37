//! Says which modifiers, from which effects, make a value.

use std::fmt::Write;

use super::{
    aggregate::{Limits, contributions},
    shield,
};
use crate::{EffectHandle, Operation, Rules, World, id::*};

/// How an attribute comes to its current value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The attribute.
    pub attribute: AttributeId,
    /// Its base.
    pub base: f32,
    /// Every held modifier on it, whether it counts or not, oldest first.
    pub modifiers: Vec<Contribution>,
    /// Losses that an absorbing bonus holds, or that have drained its shields.
    pub debt: f32,
    /// Its present minimum.
    pub min: Option<f32>,
    /// Its present maximum.
    pub max: Option<f32>,
    /// Its current value.
    pub current: f32,
}

/// One held modifier.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contribution {
    /// The effect that holds it.
    pub effect: EffectId,
    /// That effect's instance.
    pub handle: EffectHandle,
    /// That effect's source.
    pub source: Option<EntityId>,
    /// Its operation.
    pub operation: Operation,
    /// Its magnitude with all its stacks, or 0 while its `if` fails.
    pub magnitude: f32,
    /// Its channel.
    pub channel: u8,
    /// Its priority among overrides.
    pub priority: i32,
    /// Whether it counts.
    pub standing: ModifierStanding,
}

/// Whether a modifier counts, or why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModifierStanding {
    /// It counts.
    Counts,
    /// Its effect is inhibited.
    Inhibited,
    /// Its `if` fails.
    ConditionFails,
    /// A hook left it out.
    LeftOut,
    /// Only the strongest penalty counts, and it is not that one.
    Weaker,
    /// An override replaces the result of its channel.
    Overridden,
}

impl World {
    /// How an entity's attribute comes to its current value.
    pub fn explain(&self, entity: EntityId, attribute: AttributeId) -> Option<Explanation> {
        let state = self.store.state(entity)?;
        let stored = state.attribute(attribute)?;
        let base = stored.base.known()?;
        let current = stored.current.known()?;
        let Limits { min, max } = Limits::of(self.rules(), state, attribute);
        let modifiers = contributions(self, state, attribute, base, None).ok()?.into_vec();
        let mut unshielded = modifiers.iter().copied().collect();
        let left = shield::total(&self.take_pools(entity, attribute, &mut unshielded));
        let added = |all: &[Contribution]| all.iter().map(|modifier| modifier.magnitude).sum::<f32>();
        let debt = stored.debt.get() + (added(&modifiers) - added(&unshielded) - left);
        Some(Explanation { attribute, base, modifiers, debt, min, max, current })
    }
}

impl Explanation {
    /// A few lines for a person.
    pub fn describe(&self, rules: &Rules) -> String {
        let mut text = format!("{} = {}\n  base {}", rules.attribute_name(self.attribute), self.current, self.base);
        for modifier in &self.modifiers {
            let Contribution { operation, magnitude, channel, standing, .. } = *modifier;
            let _ = write!(text, "\n  {} {magnitude} from {}", operation.name(), rules.effect_name(modifier.effect));
            if channel > 0 {
                let _ = write!(text, " in channel {channel}");
            }
            text.push_str(match standing {
                ModifierStanding::Counts => "",
                ModifierStanding::Inhibited => " (inhibited)",
                ModifierStanding::ConditionFails => " (its `if` fails)",
                ModifierStanding::LeftOut => " (left out by a hook)",
                ModifierStanding::Weaker => " (not the strongest penalty)",
                ModifierStanding::Overridden => " (overridden)",
            });
        }
        let reached = |bound: Option<f32>| bound.filter(|&bound| bound == self.current);
        let debt = Some(self.debt).filter(|&debt| debt != 0.0);
        for (label, value) in [
            ("less a debt of", debt),
            ("at its minimum of", reached(self.min)),
            ("at its maximum of", reached(self.max)),
        ] {
            if let Some(value) = value {
                let _ = write!(text, "\n  {label} {value}");
            }
        }
        text
    }
}
