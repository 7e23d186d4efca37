//! The setting in which expressions are evaluated and actions run.

use glam::Vec3;

use crate::{
    Cause, Rules, SpecRef,
    id::*,
    state::{ActiveEffect, Context, EntityState, Heritage, Memory, Num, Run, SpecData},
    time::Moment,
};

/// The path from a first cause to here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Lineage {
    pub identity: Identity,
    /// The key at the start of the path, and whose it is.
    pub key: Option<(EntityId, Key)>,
    /// Follows the same path, but starts from a salt and a count of commits, which a client cannot choose.
    pub luck: Identity,
}

/// The first causes. Each starts paths of its own.
enum Root {
    /// The game's own code.
    Call,
    /// A player's command.
    Key,
    /// A trigger or a held input.
    Count,
    /// A fall out of the level.
    Fall,
}

impl Lineage {
    pub fn of_call(number: u64) -> Self {
        let identity = Identity::new(Root::Call as u32).then(number);
        Self { identity, key: None, luck: identity }
    }

    pub fn of_key(entity: EntityId, key: Key) -> Self {
        let identity = Identity::new(Root::Key as u32).then(entity.get().into()).then(key.get());
        Self { identity, key: Some((entity, key)), luck: Identity::default() }
    }

    /// For a start without a key: the `count`th of its ability.
    pub fn of_count(entity: EntityId, count: u32) -> Self {
        let identity = Identity::new(Root::Count as u32).then(entity.get().into()).then(count.into());
        Self { identity, key: None, luck: Identity::default() }
    }

    pub fn of_fall(entity: EntityId, tick: crate::Tick) -> Self {
        let identity = Identity::new(Root::Fall as u32).then(entity.get().into()).then(tick.get());
        Self { identity, key: None, luck: identity }
    }

    pub fn of_spec(identity: Identity, spec: &SpecData) -> Self {
        Self { identity, key: spec.context.source.zip(spec.context.key), luck: Identity::new(spec.luck) }
    }

    #[must_use]
    pub fn step(self, step: u64) -> Self {
        Self { identity: self.identity.then(step), key: self.key, luck: self.luck.then(step) }
    }

    /// The key, if it is one of `entity`'s player.
    pub fn key_of(self, entity: Option<EntityId>) -> Option<Key> {
        self.key.filter(|key| Some(key.0) == entity).map(|key| key.1)
    }
}

/// A run, during one visit to one state. Once it has moved on, actions that began there stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RunAt {
    pub id: Identity,
    pub state: u8,
    pub visit: u16,
}

impl RunAt {
    pub fn of(run: &Run) -> Self {
        Self { id: run.id, state: run.state, visit: run.visits.get(usize::from(run.state)).copied().unwrap_or(0) }
    }
}

/// What an expression or a list of actions can see: its roles, and the spec, run or spawn that it runs in.
#[derive(Clone)]
pub(crate) struct Frame<'a> {
    /// The role `self`.
    pub holder: EntityId,
    /// The role `source`.
    pub source: Option<EntityId>,
    pub lineage: Lineage,
    /// The spec at hand, or what the spawn at hand carries.
    pub spec: Option<&'a SpecData>,
    pub effect: Option<EffectId>,
    /// The active effect at hand. An instant one has none.
    pub instance: Option<Identity>,
    pub stacks: u32,
    pub ability: Option<AbilityId>,
    /// While there is one, `memory` is a copy of the run's.
    pub run: Option<RunAt>,
    pub level: Num,
    /// The game's own number for the item behind it; 0 is none.
    pub source_object: u64,
    /// What `elapsed` counts from.
    pub since: Option<Moment>,
    pub memory: Memory,
    /// The one target that an action is going to, or that a filter is testing.
    pub focus: Option<EntityId>,
    /// What `value` and `remaining` read.
    pub value: f32,
    /// Where the spawn at hand is.
    pub place: Option<Vec3>,
    /// The unit vector along which it goes. Zero if there is none.
    pub heading: Vec3,
    /// Whom that spawn has just met.
    pub met: Option<EntityId>,
    /// The spec that is reading the attribute which this frame's modifier is on.
    pub reader: Option<SpecRef<'a>>,
    /// It is evaluated again and again, so `random()` must give the same each time.
    pub steady: bool,
    /// A client takes what it shows of other entities for true.
    pub by_view: bool,
    /// It only asks what would happen, so `random()` is unknown.
    pub asking: bool,
    /// The run that hears of the effects which come of this, and whose it is.
    pub listener: Option<(EntityId, Identity)>,
    /// The entities that a scenario names.
    pub cast: &'a [Option<EntityId>],
    /// The counts of events that a scenario reads.
    pub probes: &'a [f32],
}

impl<'a> Frame<'a> {
    /// One whose target is its holder.
    pub fn new(holder: EntityId, source: Option<EntityId>, lineage: Lineage) -> Self {
        let mut memory = Memory::default();
        memory.targets.entities.push(holder);
        Self {
            holder,
            source,
            lineage,
            spec: None,
            effect: None,
            instance: None,
            stacks: 1,
            ability: None,
            run: None,
            level: Num::ONE,
            source_object: 0,
            since: None,
            memory,
            focus: None,
            value: 0.0,
            place: None,
            heading: Vec3::ZERO,
            met: None,
            reader: None,
            steady: false,
            by_view: false,
            asking: false,
            listener: None,
            cast: &[],
            probes: &[],
        }
    }

    pub fn of_spec(holder: EntityId, effect: Option<EffectId>, spec: &'a SpecData, lineage: Lineage) -> Self {
        let Context { source, ability, source_object, .. } = spec.context;
        Self {
            spec: Some(spec),
            effect,
            ability,
            level: spec.heritage.level,
            source_object,
            ..Self::new(holder, source, lineage)
        }
    }

    pub fn of_effect(holder: EntityId, effect: &'a ActiveEffect) -> Self {
        let lineage = Lineage::of_spec(effect.id, &effect.spec).step(effect.renewals.into());
        Self {
            instance: Some(effect.id),
            stacks: effect.stacks,
            since: Some(effect.started),
            ..Self::of_spec(holder, Some(effect.def), &effect.spec, lineage)
        }
    }

    /// For an effect's held modifiers and conditions.
    pub fn steady(holder: EntityId, effect: &'a ActiveEffect) -> Self {
        Self { steady: true, ..Self::of_effect(holder, effect) }
    }

    pub fn of_run(rules: &Rules, state: &EntityState, run: &Run) -> Self {
        let grant = state.grants.iter().find(|grant| grant.id == run.grant);
        let luck = match rules.links().luck {
            true => {
                Identity::new(state.salt).then(run.ability.index() as u64).then(state.count(run.ability).commits.into())
            }
            false => Identity::default(),
        };
        let lineage = Lineage { identity: run.id, key: run.key.map(|key| (state.id, key)), luck };
        Self {
            ability: Some(run.ability),
            run: Some(RunAt::of(run)),
            level: grant.map_or(Num::ONE, |grant| grant.level),
            source_object: grant.map_or(0, |grant| grant.source_object),
            since: Some(run.entered),
            memory: run.memory.clone(),
            listener: rules.links().abilities[run.ability.index()].hears_own_effects.then_some((state.id, run.id)),
            ..Self::new(state.id, Some(state.id), lineage)
        }
    }

    /// For what another entity does about a change from `source`: its attribute's actions and hooks.
    pub fn on(&self, holder: EntityId, source: Option<EntityId>) -> Self {
        let Self { lineage, spec, effect, ability, level, source_object, place, heading, met, .. } = *self;
        Self { spec, effect, ability, level, source_object, place, heading, met, ..Self::new(holder, source, lineage) }
    }

    #[must_use]
    pub fn step(&self, step: u64) -> Self {
        Self { lineage: self.lineage.step(step), ..self.clone() }
    }

    pub fn cause(&self) -> Cause {
        let Self { source, ability, effect, lineage, .. } = *self;
        Cause { source, ability, effect, key: lineage.key_of(source), identity: lineage.identity, spawn: None }
    }

    /// What it hands to the specs, events and spawns that it makes.
    pub fn heritage(&self) -> Heritage {
        self.spec.map_or_else(|| Heritage { level: self.level, ..Heritage::default() }, |spec| spec.heritage.clone())
    }

    /// The context of a spec that it makes with this source.
    pub fn context(&self, source: Option<EntityId>) -> Context {
        let inherited = self.spec.map(|spec| &spec.context);
        Context {
            source,
            ability: self.ability,
            source_object: self.source_object,
            hit: self.place.map(Into::into).or(self.memory.targets.point).or(inherited.and_then(|context| context.hit)),
            key: self.lineage.key_of(source),
            run: self.listener.or(inherited.and_then(|context| context.run)),
            payload: inherited.map(|context| context.payload.clone()).unwrap_or_default(),
        }
    }
}
