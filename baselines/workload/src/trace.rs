//! What happens on each tick.

use std::f32::consts::{PI, TAU};

use crate::{ATTRIBUTES, Actor, Attribute, Change, EFFECT_KINDS, Effect, Random, Sheet, Spec, Stacks, TICK_RATE};

/// The side of the square floor, in metres.
pub const FLOOR: f32 = 200.0;
/// Metres a second: a hero's run.
const SPEED: f32 = 6.0;

/// Ticks before the measurement, in which the number of effects levels off.
const WARM_UP: u32 = 300;
/// Ticks that count toward the figures: half a minute.
const MEASURED: u32 = 900;
/// Ticks without changes, but still with loss, after which every viewer must hold the truth.
const SETTLE: u32 = 30;

/// The true state, and the steps that change it. The first step changes nothing: it is for sending the initial state.
#[derive(Debug)]
pub struct Trace<Id> {
    actors: Vec<Actor<Id>>,
    moving: bool,
    next_tick: u32,
    luck: Random,
    /// A generator of its own, so that moving leaves the attributes and effects as they are.
    walking_luck: Random,
}

/// One tick of a [`Trace`].
#[derive(Debug)]
pub struct Step<Id> {
    /// Counts from 0.
    pub tick: u32,
    /// In order, each with the index of its actor.
    pub changes: Vec<(usize, Change<Id>)>,
    /// Every actor has a new position.
    pub moved: bool,
    /// It counts toward the figures.
    pub measured: bool,
}

impl<Id: Copy> Trace<Id> {
    /// A trace with an actor for each id.
    pub fn new(seed: u64, moving: bool, ids: impl IntoIterator<Item = Id>) -> Self {
        let mut luck = Random::new(seed);
        let mut walking_luck = Random::new(!seed);
        let actors = ids.into_iter().map(|id| Actor {
            id,
            sheet: Sheet { attributes: std::array::from_fn(|_| attribute(&mut luck)), effects: Vec::new() },
            position: [walking_luck.unit() * FLOOR, walking_luck.unit() * FLOOR],
            heading: walking_luck.unit() * TAU,
        });
        Self { actors: actors.collect(), moving, next_tick: 0, luck, walking_luck }
    }

    /// As of the last step.
    pub fn actors(&self) -> &[Actor<Id>] {
        &self.actors
    }

    /// Runs the next tick, if there is one.
    pub fn step(&mut self) -> Option<Step<Id>> {
        let tick = self.next_tick;
        if tick > WARM_UP + MEASURED + SETTLE {
            return None;
        }
        self.next_tick += 1;
        let active = (1..=WARM_UP + MEASURED).contains(&tick);
        let mut step =
            Step { tick, changes: Vec::new(), moved: active && self.moving, measured: active && tick > WARM_UP };
        if active {
            for index in 0..self.actors.len() {
                self.change(index, &mut step);
            }
        }
        if step.moved {
            for actor in &mut self.actors {
                walk(actor, &mut self.walking_luck);
            }
        }
        Some(step)
    }

    fn change(&mut self, index: usize, Step { tick, changes, .. }: &mut Step<Id>) {
        let luck = &mut self.luck;
        let start = *tick;
        let instigator = self.actors[luck.below(self.actors.len())].id;
        let sheet = &mut self.actors[index].sheet;
        let mut make = |sheet: &mut Sheet<Id>, change| {
            sheet.apply(change);
            changes.push((index, change));
        };
        let per_second = |times: f32| times / TICK_RATE as f32;

        let expired = |(spec, stacks): &Effect<Id>| start >= stacks.start + u32::from(spec.duration);
        while let Some(effect) = sheet.effects.iter().position(expired) {
            make(sheet, Change::Expire(effect as u8));
        }
        if luck.chance(per_second(2.0)) {
            let spec = Spec {
                kind: luck.below(EFFECT_KINDS) as u16,
                level: 1 + luck.below(10) as u8,
                duration: 60 + luck.below(120) as u16,
                instigator,
                magnitude: luck.unit() * 100.0,
            };
            make(sheet, Change::Add((spec, Stacks { count: 1, start })));
        }
        if luck.chance(per_second(1.0)) && !sheet.effects.is_empty() {
            let effect = luck.below(sheet.effects.len());
            // Any count but the present one.
            let (_, stacks) = sheet.effects[effect];
            let count = (stacks.count + luck.below(4) as u8) % 5 + 1;
            make(sheet, Change::Restack(effect as u8, Stacks { count, start }));
        }
        if luck.chance(per_second(4.0)) {
            make(sheet, Change::Set(luck.below(ATTRIBUTES) as u8, attribute(luck)));
        }
    }
}

fn attribute(luck: &mut Random) -> Attribute {
    let value = luck.unit() * 1000.0;
    Attribute { base: value, current: value }
}

/// It wanders, and turns round at the edge of the floor.
fn walk<Id>(Actor { position, heading, .. }: &mut Actor<Id>, luck: &mut Random) {
    *heading += (luck.unit() - 0.5) * 0.2;
    let (sine, cosine) = heading.sin_cos();
    for (metres, direction) in position.iter_mut().zip([cosine, sine]) {
        let next = *metres + direction * SPEED / TICK_RATE as f32;
        *metres = next.clamp(0.0, FLOOR);
        if *metres != next {
            *heading += PI;
        }
    }
}
