//! Makes a value of a base and the modifiers held on it. It always starts afresh, so modifiers leave no trace.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::{
    explain::{Contribution, ModifierStanding},
    shield,
};
use crate::{
    EffectHandle, Operation, Rules, SpecRef, World,
    effect::held_magnitude,
    expr::{Frame, Lineage, NoValue, Scope},
    id::AttributeId,
    operation::divisor,
    rules::{Bound, Modifier, Node, Reads},
    state::{AttributeState, EntityState},
    world::work,
};

pub(super) type Contributions = SmallVec<[Contribution; 8]>;

/// An attribute's bounds as they stand.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub min: Option<f32>,
    pub max: Option<f32>,
}

impl Limits {
    pub fn of(rules: &Rules, state: &EntityState, attribute: AttributeId) -> Self {
        let resolve = |bound| match bound {
            Bound::Number(number) => Some(number),
            Bound::Attribute(other) => state.attribute(other)?.current.known(),
        };
        let def = rules.def(attribute);
        Self { min: def.min.and_then(resolve), max: def.max.and_then(resolve) }
    }

    /// If they cross, the minimum wins.
    pub fn clamp(self, value: f32) -> f32 {
        let value = self.max.filter(|&max| value > max).unwrap_or(value);
        self.min.filter(|&min| value < min).unwrap_or(value)
    }
}

/// The value after channel `through`, as `reader` sees it.
pub(crate) fn value_for(
    world: &World,
    state: &EntityState,
    attribute: &AttributeState,
    reader: Option<SpecRef<'_>>,
    through: u8,
) -> Result<f32, NoValue> {
    if !world.setup.has_all_hooks(attribute.id) {
        return Err(NoValue::Unknown);
    }
    let base = attribute.base.known().ok_or(NoValue::Unknown)?;
    let mut modifiers = contributions(world, state, attribute.id, base, reader)?;
    let pools = world.take_pools(state.id, attribute.id, &mut modifiers);
    let value = combine(base, &modifiers, through) - attribute.debt.get();
    if value.is_finite() {
        Ok(Limits::of(world.rules(), state, attribute.id).clamp(value) + shield::total(&pools))
    } else {
        Err(NoValue::NotFinite)
    }
}

/// Every modifier held on the attribute, oldest first, each with whether it counts.
pub(super) fn contributions(
    world: &World,
    state: &EntityState,
    attribute: AttributeId,
    base: f32,
    reader: Option<SpecRef<'_>>,
) -> Result<Contributions, NoValue> {
    let mut all = gather(world, state, attribute, reader)?;
    if all.is_empty() {
        return Ok(all);
    }
    for (hooks, call) in world.setup.hooks(attribute) {
        let frame = Frame::new(state.id, None, Lineage::default());
        let scope = Scope::new(world, &frame).with_arguments(call);
        let offered: Contributions = all.iter().filter(|modifier| modifier.counts()).copied().collect();
        set_aside(&mut all, ModifierStanding::LeftOut, |_, modifier| {
            !hooks.counts(&scope, attribute, modifier, &offered)
        });
    }
    if world.rules().def(attribute).strongest_penalty {
        let lowered =
            |modifier: &Contribution| Some(modifier.operation.apply(base, modifier.magnitude)).filter(|&to| to < base);
        let penalties = counting(&all).filter_map(|(index, modifier)| Some((index, lowered(modifier)?)));
        let strongest = penalties.min_by(|a, b| a.1.total_cmp(&b.1)).map(|penalty| penalty.0);
        set_aside(&mut all, ModifierStanding::Weaker, |index, modifier| {
            Some(index) != strongest && lowered(modifier).is_some()
        });
    }
    for channel in channels(&all) {
        let overrides = counting(&all).filter(|(_, it)| it.channel == channel && it.operation == Operation::Override);
        if let Some((winner, _)) = overrides.min_by_key(|(_, modifier)| Reverse(modifier.priority)) {
            set_aside(&mut all, ModifierStanding::Overridden, |index, modifier| {
                modifier.channel == channel && index != winner
            });
        }
    }
    Ok(all)
}

fn gather(
    world: &World,
    state: &EntityState,
    attribute: AttributeId,
    reader: Option<SpecRef<'_>>,
) -> Result<Contributions, NoValue> {
    let rules = world.rules();
    let mut all = Contributions::new();
    for effect in world.store.slot(state.id).into_iter().flat_map(|slot| slot.modifying(attribute)) {
        let def = rules.def(effect.def);
        for (index, modifier) in def.modifiers.iter().enumerate().filter(|(_, it)| it.attribute == attribute) {
            let for_reader = reader.is_some() && rules.linked(effect.def).modifier_reads[index].any_of(Reads::READER);
            let magnitude = match effect.magnitudes.get(index) {
                Some(stored) if !for_reader => stored.and_then(|stored| stored.known()),
                _ if let Some(constant) = constant_magnitude(rules, modifier) => Some(constant),
                _ => match held_magnitude(world, &Frame { reader, ..Frame::steady(state.id, effect) }, modifier) {
                    Err(NoValue::NotFinite) => None,
                    evaluated => evaluated?,
                },
            };
            let stacks = if def.scale_with_stacks { effect.stacks } else { 1 };
            all.push(Contribution {
                effect: effect.def,
                handle: EffectHandle::new(state.id, effect.id),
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
            });
        }
    }
    world.count(all.len(), work::LOOK);
    Ok(all)
}

/// Most modifiers are a plain number with no `if`, and need no frame to evaluate.
fn constant_magnitude(rules: &Rules, modifier: &Modifier) -> Option<f32> {
    match rules.def(modifier.magnitude) {
        Node::Number(number) if modifier.condition.is_empty() => Some(*number),
        _ => None,
    }
}

/// The channels in order, each feeding the next.
pub(super) fn combine(base: f32, all: &[Contribution], through: u8) -> f32 {
    channels(all).take_while(|&channel| channel <= through).fold(base, |input, channel| {
        let mut add = 0.0;
        let mut multiply = 1.0;
        let mut divide = 1.0;
        let mut compound = 1.0;
        let mut add_final = 0.0;
        for (_, modifier) in counting(all).filter(|(_, modifier)| modifier.channel == channel) {
            let magnitude = modifier.magnitude;
            match modifier.operation {
                Operation::Add => add += magnitude,
                Operation::Multiply => multiply += magnitude - 1.0,
                Operation::Divide => divide += magnitude - 1.0,
                Operation::Compound => compound *= magnitude,
                Operation::AddFinal => add_final += magnitude,
                Operation::Override => return magnitude,
            }
        }
        (input + add) * multiply / divisor(divide) * compound + add_final
    })
}

impl Contribution {
    fn counts(&self) -> bool {
        self.standing == ModifierStanding::Counts
    }
}

fn counting(all: &[Contribution]) -> impl Iterator<Item = (usize, &Contribution)> {
    all.iter().enumerate().filter(|(_, modifier)| modifier.counts())
}

fn channels(all: &[Contribution]) -> impl Iterator<Item = u8> + use<> {
    let used = counting(all).fold(0_u16, |used, (_, modifier)| used | 1 << modifier.channel);
    (0..(u16::BITS - used.leading_zeros()) as u8).filter(move |channel| used >> channel & 1 == 1)
}

fn set_aside(all: &mut [Contribution], why: ModifierStanding, mut chosen: impl FnMut(usize, &Contribution) -> bool) {
    for (index, modifier) in all.iter_mut().enumerate() {
        if modifier.counts() && chosen(index, modifier) {
            modifier.standing = why;
        }
    }
}
