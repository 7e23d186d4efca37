//! The workload in Portent's terms: its rules, and its actors as entity states.

use std::fmt::Write;

use portent_sim::{
    ArchetypeId, AttributeId, CallerId, EffectId, EntityId, Identity, Rules, Tick,
    internal::{ActiveEffect, AttributeState, Avatar, EntityState, Moment, Num, Point, Span, Timer},
};
use portent_workload::{
    ATTRIBUTES, Actor, Attribute, Change, EFFECT_KINDS, Effect, FLOOR, Sheet, Spec, Stacks, TICK_RATE,
};

pub struct Game {
    pub rules: Rules,
    moving: bool,
}

/// The rules have only one caller value.
const MAGNITUDE: CallerId = CallerId::from_index(0);

impl Game {
    pub fn new(moving: bool) -> Self {
        let mut text = format!(
            "game = {{ format = 1, tick_rate = {TICK_RATE} }}
             room.floor = {{ min = [0, 0], max = [{FLOOR}, {FLOOR}] }}
             archetypes.actor.attribute_sets = ['all']
             archetypes.actor.replication = 'full'\n"
        );
        if moving {
            text += "archetypes.actor.avatar = { radius = 0.4, height = 1.8, speed = 6 }\n";
        }
        for index in 0..ATTRIBUTES {
            _ = writeln!(text, "attributes.all.a{index} = {{ base = 0, visible = 'everyone' }}");
        }
        for index in 0..EFFECT_KINDS {
            // Observers are sent an effect's caller values, so that is where its magnitude goes.
            let modifiers = "[{ attribute = 'a0', add = 'caller.magnitude' }]";
            _ = writeln!(text, "effects.e{index} = {{ duration = '2s', modifiers = {modifiers} }}");
        }
        Self { rules: portent_content::load_str(&text).expect("a test loads these rules"), moving }
    }

    /// The state of an actor that has no effects yet.
    pub fn state(&self, actor: &Actor<EntityId>) -> EntityState {
        EntityState {
            id: actor.id,
            archetype: ArchetypeId::from_index(0),
            owned: true,
            attributes: (0..).zip(actor.sheet.attributes).map(|(index, value)| attribute(index, value)).collect(),
            avatar: self.moving.then(|| avatar(actor)),
            ..EntityState::default()
        }
    }

    /// Whether `state` is valid, says all that the actor's sheet does, and is at most `slack` metres from it.
    pub fn matches(&self, state: &EntityState, actor: &Actor<EntityId>, slack: f32) -> bool {
        let is_near = |held: Avatar| {
            held.position.get().iter().zip(avatar(actor).position.get()).all(|(a, b)| (a - b).abs() <= slack)
        };
        state.validate(&self.rules).is_ok()
            && sheet(state).as_ref() == Some(&actor.sheet)
            && state.avatar.is_none_or(is_near)
    }
}

/// The server's tick for one of the trace. A world's first is 1.
pub fn tick(of_trace: u32) -> Tick {
    Tick::new(u64::from(of_trace) + 1)
}

pub fn avatar(&Actor { position: [x, z], .. }: &Actor<EntityId>) -> Avatar {
    Avatar { position: Point::new([x, 0.0, z]), grounded: true, ..Avatar::default() }
}

pub fn apply(state: &mut EntityState, change: Change<EntityId>) {
    match change {
        Change::Set(index, value) => state.attributes[usize::from(index)] = attribute(index, value),
        Change::Add((Spec { kind, level, duration, instigator, magnitude }, stacks)) => {
            let mut effect = ActiveEffect {
                // An actor gains at most one in a tick.
                id: Identity::new(stacks.start),
                def: EffectId::from_index(kind.into()),
                started: Moment::of(tick(stacks.start)),
                ..ActiveEffect::default()
            };
            effect.spec.context.source = Some(instigator);
            effect.spec.heritage.level = Num::new(level.into());
            effect.spec.heritage.caller.set(MAGNITUDE, Num::new(magnitude));
            restack(&mut effect, Span(Span::TICK.0 * u64::from(duration)), stacks);
            state.effects.push(effect);
        }
        Change::Restack(index, stacks) => {
            let effect = &mut state.effects[usize::from(index)];
            restack(effect, effect.timer.unwrap_or_default().duration, stacks);
        }
        Change::Expire(index) => drop(state.effects.remove(index.into())),
    }
}

fn attribute(index: u8, Attribute { base, current }: Attribute) -> AttributeState {
    let id = AttributeId::from_index(index.into());
    AttributeState { id, base: Num::new(base), current: Num::new(current), ..AttributeState::default() }
}

fn restack(effect: &mut ActiveEffect, duration: Span, Stacks { count, start }: Stacks) {
    effect.stacks = count.into();
    effect.timer = Some(Timer { duration, ends: Moment::of(tick(start)) + duration });
}

/// A state in the workload's terms, so that what is decoded can be compared with the trace itself.
fn sheet(state: &EntityState) -> Option<Sheet<EntityId>> {
    let attributes = state.attributes.iter().map(|it| Attribute { base: it.base.get(), current: it.current.get() });
    Some(Sheet {
        attributes: attributes.collect::<Vec<_>>().try_into().ok()?,
        effects: state.effects.iter().map(effect).collect::<Option<_>>()?,
    })
}

fn effect(effect: &ActiveEffect) -> Option<Effect<EntityId>> {
    let Timer { duration, ends } = effect.timer?;
    let spec = Spec {
        kind: effect.def.index().try_into().ok()?,
        level: effect.spec.heritage.level.get() as u8,
        duration: (duration.0 / Span::TICK.0).try_into().ok()?,
        instigator: effect.spec.context.source?,
        magnitude: effect.spec.heritage.caller.get(MAGNITUDE)?.get(),
    };
    let start = ends.saturating_since(Moment::of(tick(0)) + duration).0 / Span::TICK.0;
    Some((spec, Stacks { count: effect.stacks.try_into().ok()?, start: start.try_into().ok()? }))
}
