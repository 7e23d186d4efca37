//! Random states that use every field, whether or not a simulation could reach them.

use fastrand::Rng;
use portent_sim::{
    AbilityId, AttributeId, CallerId, EffectId, EntityId, Identity, InputId, Key, Rules, TagId, TeamId, TimelineId,
    internal::*,
};
use smallvec::{Array, SmallVec};

/// Entries in each table of [`rules`].
const TABLE: usize = 5;

/// Rules whose tables all have entries.
pub fn rules() -> Rules {
    let mut data = portent_content::arena().data().clone();
    let names = || (0..TABLE).map(|index| format!("extra{index}"));
    for table in [&mut data.inputs, &mut data.callers, &mut data.locals, &mut data.teams] {
        table.extend(names());
    }
    data.extensions.extend(names().map(|name| ExtensionDef { name, kind: ExtensionKind::Unused, shared: true }));
    let timeline = |name| TimelineDef { name, length: 100, rate: None, blend_out: 0, marks: Vec::new() };
    data.timelines.extend(names().map(timeline));
    Rules::from_data(data).unwrap()
}

pub struct Dice {
    pub rng: Rng,
    snapshots: usize,
}

impl Dice {
    pub fn new(seed: u64, rules: &Rules) -> Self {
        Self { rng: Rng::with_seed(seed), snapshots: rules.data().snapshots.len() }
    }

    pub fn chance(&mut self, share: f32) -> bool {
        self.rng.f32() < share
    }

    pub fn state(&mut self, id: EntityId) -> EntityState {
        let mut state = EntityState { id, avatar: self.maybe(Self::avatar), ..EntityState::default() };
        (0..20).for_each(|_| self.change(&mut state));
        state
    }

    /// Adds, removes or changes one thing.
    pub fn change(&mut self, state: &mut EntityState) {
        match self.rng.u8(..11) {
            0 => {
                let id = AttributeId::from_index(self.index());
                let base = self.num();
                let current = self.num();
                let shield = self.num();
                let debt = self.num();
                self.put(&mut state.attributes, AttributeState { id, base, current, shield, debt }, |it| it.id);
            }
            1 => {
                let item = TagCount { tag: self.tag(), count: self.count(), loose: self.count() };
                self.put(&mut state.tags, item, |it| it.tag);
            }
            2 => {
                let item = AbilityCount { ability: self.ability(), starts: self.count(), commits: self.count() };
                self.put(&mut state.counts, item, |it| it.ability);
            }
            3 => {
                let extension = ExtensionId::from_index(self.index());
                let item = ExtensionSlot { extension, slot: self.rng.u8(..2), value: self.num() };
                self.put(&mut state.extension_slots, item, |it| (it.extension, it.slot));
            }
            4 | 5 => self
                .age(&mut state.effects, Self::effect, |old, new| (old.stacks, old.period) = (new.stacks, new.period)),
            6 => self.age(&mut state.cues, Self::cue, |old, new| old.magnitude = new.magnitude),
            7 => self.age(&mut state.grants, Self::grant, |old, new| old.leaving = new.leaving),
            8 => self.age(&mut state.runs, Self::run, |old, new| (old.state, old.waits) = (new.state, new.waits)),
            9 => state.avatar = state.avatar.map(|_| self.avatar()),
            _ => {
                state.team = self.maybe(|dice| TeamId::from_index(dice.index()));
                state.summoner = self.maybe(Self::entity);
                state.route = self.maybe(|dice| dice.route().into());
                state.owned = self.rng.bool();
                state.salt = self.count();
                state.inputs = self.wide();
                state.timeline = self.maybe(|dice| Playing {
                    timeline: TimelineId::from_index(dice.index()),
                    started: dice.moment(),
                    rate: dice.num(),
                    run: dice.identity(),
                    marks: dice.rng.u8(..),
                    blending_out: dice.rng.bool(),
                    outliving_level: dice.maybe(Self::num),
                });
            }
        }
    }

    pub fn effect(&mut self) -> ActiveEffect {
        let context = Context {
            source: self.maybe(Self::entity),
            ability: self.maybe(Self::ability),
            source_object: self.wide(),
            hit: self.maybe(Self::point),
            key: self.maybe(|dice| Key::new(dice.count().into())),
            run: self.maybe(|dice| (dice.entity(), dice.identity())),
            payload: self.list(|dice| dice.rng.u8(..)),
        };
        let snapshots =
            Values((0..self.snapshots.min(2)).map(|index| (SnapshotId::from_index(index), self.num())).collect());
        let heritage = self.heritage();
        let source_tags = self.list(Self::tag);
        let luck = self.count();
        ActiveEffect {
            id: self.identity(),
            def: EffectId::from_index(self.index()),
            spec: SpecData { heritage, context, snapshots, source_tags, luck },
            stacks: self.count(),
            renewals: self.rng.u16(..),
            started: self.moment(),
            timer: self.maybe(|dice| Timer { duration: Span(dice.moment().0), ends: dice.moment() }),
            stack_ends: self.list(Self::moment),
            period: self.maybe(|dice| Period { every: Span(dice.wide()), anchor: dice.moment(), passed: Derived(0) }),
            magnitudes: self.list(|dice| dice.maybe(Self::num)),
            pools: Values(self.list(|dice| (AttributeId::from_index(dice.index()), dice.num()))),
            inhibited: self.rng.bool(),
            frozen: self.rng.bool(),
            children: self.list(Self::identity),
        }
    }

    fn cue(&mut self) -> LastingCue {
        LastingCue { id: self.identity(), tag: self.tag(), source: self.maybe(Self::entity), magnitude: self.num() }
    }

    fn grant(&mut self) -> GrantState {
        GrantState {
            id: self.identity(),
            ability: self.ability(),
            level: self.num(),
            input: self.maybe(|dice| InputId::from_index(dice.index())),
            source_object: self.wide(),
            effect: self.maybe(Self::identity),
            leaving: self.rng.bool(),
            buffered: self.maybe(Self::moment),
        }
    }

    fn run(&mut self) -> Run {
        let memory = Memory {
            locals: Values(self.list(|dice| (LocalId::from_index(dice.index()), dice.num()))),
            targets: Targets {
                entities: self.list(Self::entity),
                point: self.maybe(Self::point),
                unknown: self.rng.bool(),
            },
            event: self.maybe(|dice| EventData {
                tag: dice.maybe(Self::tag),
                instigator: dice.maybe(Self::entity),
                magnitude: dice.num(),
                heritage: dice.heritage(),
            }),
        };
        Run {
            id: self.identity(),
            ability: self.ability(),
            grant: self.identity(),
            key: self.maybe(|dice| Key::new(dice.count().into())),
            state: self.rng.u8(..),
            entered: self.moment(),
            visits: self.list(|dice| dice.rng.u16(..)),
            waits: self.list(|dice| WaitState {
                due: dice.maybe(Self::moment),
                every: Span(dice.wide()),
                holds: dice.rng.bool(),
                fired: dice.count(),
            }),
            memory,
            held: self.list(Self::identity),
            suspended: self.rng.bool(),
        }
    }

    fn route(&mut self) -> Route {
        let corners = (0..self.rng.u8(..6)).map(|_| self.point()).collect();
        Route { origin: self.point(), goal: self.point(), found: self.moment(), corners, is_whole: self.rng.bool() }
    }

    fn avatar(&mut self) -> Avatar {
        let course = match self.rng.u8(..3) {
            0 => Course::Along(self.point()),
            1 => Course::To { place: self.point(), within: self.num() },
            _ => Course::After { entity: self.entity(), within: self.num() },
        };
        let forced = self.maybe(|dice| Forced {
            course,
            speed: dice.maybe(Self::num),
            ends: dice.maybe(Self::moment),
            walking: dice.rng.bool(),
            imposed: dice.rng.bool(),
            run: dice.maybe(Self::identity),
            waiting: dice.maybe(Self::identity),
            priority: dice.rng.i8(..),
            path: dice.rng.bool(),
            corner: dice.maybe(|dice| dice.rng.u8(..)),
            clockwise: dice.maybe(|dice| dice.rng.bool()),
        });
        let reach = [1.0, 20.0, 90_000.0][self.rng.usize(..3)];
        let position =
            Point::new([1.0, self.rng.u8(..2).into(), 1.0].map(|scale| (self.rng.f32() - 0.5) * reach * scale));
        let velocity = self.point();
        let home = self.point();
        let grounded = self.rng.bool();
        let shoved = self.maybe(|dice| Shove { by: dice.maybe(Self::entity), at: dice.moment() });
        Avatar { position, velocity, grounded, steering: self.steering(), forced, home, shoved }
    }

    pub fn steering(&mut self) -> Steering {
        let movement = [self.rng.i8(..), self.rng.i8(-1..=1)];
        Steering { movement, yaw: self.rng.u16(..), pitch: self.maybe(|dice| dice.rng.i16(..)).unwrap_or(0) }
    }

    fn heritage(&mut self) -> Heritage {
        let caller = Values(self.list(|dice| (CallerId::from_index(dice.index()), dice.num())));
        Heritage { level: self.num(), caller, tags: self.list(Self::tag) }
    }

    fn put<T: Clone, K: Ord>(&mut self, items: &mut List<T>, item: T, key: impl Fn(&T) -> K) {
        match items.binary_search_by_key(&key(&item), &key) {
            Ok(index) if self.rng.bool() => drop(items.remove(index)),
            Ok(index) => items[index] = item,
            Err(index) => items.insert(index, item),
        }
    }

    fn age<T: Clone>(&mut self, items: &mut List<T>, make: fn(&mut Self) -> T, change: fn(&mut T, T)) {
        let index = self.rng.usize(..4);
        let item = make(self);
        match self.rng.u8(..5) {
            _ if index >= items.len() => items.push(item),
            0 | 1 => change(&mut items[index], item),
            2 => items[index..].rotate_left(1),
            _ => drop(items.remove(index)),
        }
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.rng.bool().then(|| make(self))
    }

    fn list<A: Array>(&mut self, make: impl Fn(&mut Self) -> A::Item) -> SmallVec<A> {
        (0..self.rng.usize(..3)).map(|_| make(self)).collect()
    }

    fn index(&mut self) -> usize {
        self.rng.usize(..TABLE)
    }

    fn wide(&mut self) -> u64 {
        self.rng.u64(..).checked_shr(self.rng.u32(..100)).unwrap_or(0)
    }

    fn count(&mut self) -> u32 {
        self.wide() as u32
    }

    fn num(&mut self) -> Num {
        let choices = [0.0, 1.0, f32::NAN, self.rng.i32(-70_000..70_000) as f32, f32::from_bits(self.rng.u32(..))];
        Num::new(choices[self.rng.usize(..choices.len())])
    }

    fn point(&mut self) -> Point {
        Point([self.num(), self.num(), self.num()])
    }

    fn moment(&mut self) -> Moment {
        Moment(if self.rng.bool() { self.wide() } else { self.rng.u64(..300) * 1000 })
    }

    fn identity(&mut self) -> Identity {
        Identity::new(self.rng.u32(..))
    }

    fn entity(&mut self) -> EntityId {
        EntityId::new(self.count())
    }

    fn tag(&mut self) -> TagId {
        TagId::from_index(self.index())
    }

    fn ability(&mut self) -> AbilityId {
        AbilityId::from_index(self.index())
    }
}
