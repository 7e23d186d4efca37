//! The modifiers that an entity's effects hold, kept ready to combine.
//!
//! A value is summed afresh after every change to one of its modifiers, so that they leave no trace. With these copies
//! side by side, that is a few additions for each, and no effect has to be read.

use std::{collections::VecDeque, ops::Range};

use super::{Contribution, ModifierStanding, aggregate::Contributions};
use crate::{
    EffectHandle, Rules,
    effect::Serial,
    id::*,
    rules::{Modifier, Node},
    state::ActiveEffect,
};

/// More than an entity holds in an ordinary fight, so that the list seldom grows once it is in use.
const FIRST_CAPACITY: usize = 8;

/// In order of attribute, then of the effect's age, and then as the effect lists them.
#[derive(Clone, Default)]
pub(crate) struct HeldModifiers(VecDeque<Held>);

#[derive(Clone)]
struct Held {
    attribute: AttributeId,
    serial: Serial,
    /// None if its magnitude is neither stored nor a plain number, and so must be evaluated.
    contribution: Option<Contribution>,
}

impl HeldModifiers {
    pub fn add(&mut self, rules: &Rules, holder: EntityId, serial: Serial, effect: &ActiveEffect) {
        if rules.linked(effect.def).holds.is_empty() {
            return;
        }
        if self.0.capacity() == 0 {
            self.0.reserve(FIRST_CAPACITY);
        }
        for (index, modifier) in rules.def(effect.def).modifiers.iter().enumerate() {
            let magnitude = match effect.magnitudes.get(index) {
                Some(stored) => Some(stored.and_then(|stored| stored.known())),
                None => plain_number(rules, modifier).map(Some),
            };
            let contribution = magnitude.map(|magnitude| Contribution::new(rules, holder, effect, modifier, magnitude));
            let place = self.range(modifier.attribute, serial..serial + 1).end;
            self.0.insert(place, Held { attribute: modifier.attribute, serial, contribution });
        }
    }

    pub fn remove(&mut self, rules: &Rules, serial: Serial, effect: EffectId) {
        for &attribute in &rules.linked(effect).holds {
            self.0.drain(self.range(attribute, serial..serial + 1));
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Those on the attribute, oldest first. None if any of them must be evaluated.
    pub(super) fn on(&self, attribute: AttributeId) -> Option<Contributions> {
        let held = self.0.range(self.range(attribute, 0..Serial::MAX));
        let mut all = Contributions::with_capacity(held.len());
        for modifier in held {
            all.push(modifier.contribution?);
        }
        Some(all)
    }

    fn range(&self, attribute: AttributeId, serials: Range<Serial>) -> Range<usize> {
        let first_from = |serial| self.0.partition_point(|held| (held.attribute, held.serial) < (attribute, serial));
        first_from(serials.start)..first_from(serials.end)
    }
}

impl Contribution {
    /// `magnitude` is that of one stack, or none while the modifier's `if` fails.
    pub(super) fn new(
        rules: &Rules,
        holder: EntityId,
        effect: &ActiveEffect,
        modifier: &Modifier,
        magnitude: Option<f32>,
    ) -> Self {
        let stacks = if rules.def(effect.def).scale_with_stacks { effect.stacks } else { 1 };
        Self {
            effect: effect.def,
            handle: EffectHandle::new(holder, effect.id),
            source: effect.spec.context.source,
            operation: modifier.operation,
            magnitude: magnitude.map_or(0.0, |magnitude| modifier.operation.stacked(magnitude, stacks)),
            channel: modifier.channel,
            priority: modifier.priority,
            standing: match magnitude {
                _ if effect.inhibited => ModifierStanding::Inhibited,
                None => ModifierStanding::ConditionFails,
                Some(_) => ModifierStanding::Counts,
            },
        }
    }
}

/// The magnitude of a modifier that is a number with no `if`, as most are.
fn plain_number(rules: &Rules, modifier: &Modifier) -> Option<f32> {
    match rules.def(modifier.magnitude) {
        Node::Number(number) if modifier.condition.is_empty() => Some(*number),
        _ => None,
    }
}
