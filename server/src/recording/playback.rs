//! Simulates a recording again.

use std::{
    collections::{BTreeMap, VecDeque},
    fmt,
    time::Duration,
};

use portent_sim::{
    ArchetypeId, EntityId, Event, EventKind, Operation, Rules, SavedError, SavedWorld, Tick, World, WorldBuilder,
    internal::{JournalInternal, RulesInternal, SavedForm, calls::Call},
};

use super::{LogLine, Recorder, Recording, ReplayError, damaged, form};

/// A [`Recording`] that is being simulated, tick by tick. It needs the game's extensions, but not the room's logic.
///
/// Each second it compares its state with the recorded hash. After a difference it takes up again at the next saved
/// world, so a release whose simulation has changed still shows the whole match.
pub struct Playback {
    recording: Recording,
    builder: WorldBuilder,
    world: World,
    /// The index of the part that the last tick was in.
    part: usize,
    /// The calls of each of its ticks that has yet to run.
    ticks: VecDeque<Vec<Call>>,
    events: Vec<Event>,
    /// Of each entity that it has seen, for naming those that are gone.
    archetypes: BTreeMap<EntityId, ArchetypeId>,
    /// Those that it was made with, if it plays under edited ones.
    recorded_rules: Option<Rules>,
    /// A hash has differed since the last saved world.
    is_astray: bool,
    hashes: u64,
    differences: Vec<Duration>,
    /// How often another world has taken the place of the last.
    restorations: u64,
}

impl Playback {
    /// Stands at the beginning. `world` comes from [`Recording::world`].
    pub fn new(recording: &Recording, world: WorldBuilder) -> Result<Self, ReplayError> {
        Self::start(recording, world, None)
    }

    /// Plays the same inputs under the edited rules of `world`. It compares no hashes, and goes on from its own state.
    ///
    /// Entities that are there at the beginning have their recorded values. A base that is still what the `recorded` rules
    /// start it with gets its new starting value.
    pub fn edited(recording: &Recording, recorded: &Rules, world: WorldBuilder) -> Result<Self, ReplayError> {
        Self::start(recording, world, Some(recorded.clone()))
    }

    fn start(recording: &Recording, world: WorldBuilder, recorded_rules: Option<Rules>) -> Result<Self, ReplayError> {
        let mut playback = Self {
            recording: recording.clone(),
            world: world.clone().build().map_err(SavedError::from)?,
            builder: world,
            part: 0,
            ticks: VecDeque::new(),
            events: Vec::new(),
            archetypes: BTreeMap::new(),
            recorded_rules,
            is_astray: false,
            hashes: 0,
            differences: Vec::new(),
            restorations: 0,
        };
        playback.restore(0)?;
        Ok(playback)
    }

    /// Runs the next tick, and says whether there was one.
    pub fn step(&mut self) -> Result<bool, ReplayError> {
        if self.ticks.is_empty() && !self.begin_part()? {
            return Ok(false);
        }
        for call in self.ticks.pop_front().unwrap_or_default() {
            self.world.repeat(&call);
        }
        self.events.clear();
        self.events.extend(self.world.drain_events());
        for event in self.events.iter().filter(|it| matches!(it.kind, EventKind::Spawned | EventKind::Became { .. })) {
            self.archetypes.extend(self.world.entity(event.entity).map(|entity| (entity.id(), entity.archetype())));
        }
        if self.ticks.is_empty() {
            self.end_part()?;
        }
        Ok(true)
    }

    /// Goes to this time from the beginning, or to the end. It simulates from the last saved world before then or,
    /// under edited rules, from the beginning.
    pub fn seek(&mut self, time: Duration) -> Result<(), ReplayError> {
        let target = self.recording.tick_at(time);
        let parts = &self.recording.0.parts;
        let earlier = &parts[..parts.partition_point(|part| part.tick <= target.get())];
        let saved =
            earlier.iter().rposition(|part| !part.world.is_empty() && self.recorded_rules.is_none()).unwrap_or(0);
        if !(Tick::new(parts[saved].tick)..=target).contains(&self.world.tick()) {
            self.restore(saved)?;
            self.events.clear();
        }
        while self.world.tick() < target && self.step()? {}
        Ok(())
    }

    /// What it plays.
    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    /// The time from the beginning.
    pub fn position(&self) -> Duration {
        self.recording.time_of(self.world.tick())
    }

    /// The world after the last tick.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The events of the last tick.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The combat log of the last tick.
    pub fn log(&self) -> impl Iterator<Item = LogLine> {
        self.events.iter().filter_map(|event| self.log_line(event))
    }

    /// An entity's player, or else its archetype and its number, as in `minion#12`.
    pub fn name(&self, entity: EntityId) -> String {
        let archetype = self.archetypes.get(&entity).map_or("", |&id| self.world.rules().archetype_name(id));
        self.recording.0.players.get(&entity).cloned().unwrap_or_else(|| format!("{archetype}#{}", entity.get()))
    }

    /// How many hashes it has compared.
    pub fn hashes_compared(&self) -> u64 {
        self.hashes
    }

    /// The time of each hash that was the first to differ since a saved world. The cause is in the second before it.
    pub fn differences(&self) -> &[Duration] {
        &self.differences
    }

    /// Plays on to this time, and gives that stretch as a recording of its own.
    pub fn excerpt(&mut self, to: Duration) -> Result<Vec<u8>, ReplayError> {
        let recording = self.recording.clone();
        let mut recorder = Recorder::new(&mut self.world, recording.room(), recording.work_per_tick());
        while self.world.tick() < recording.tick_at(to) && self.step()? {
            let present: Vec<_> = recording.players().filter(|it| self.world.entity(it.1).is_some()).collect();
            recorder.after_tick(&mut self.world, present.into_iter());
        }
        recorder.flush();
        // A clone keeps no journal.
        self.world = self.world.clone();
        Ok(recorder.take_bytes()?)
    }

    pub(crate) fn log_line(&self, event: &Event) -> Option<LogLine> {
        LogLine::of(event, self.world.rules(), self.recording.time_of(event.tick), |entity| self.name(entity))
    }

    pub(crate) fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    pub(crate) fn restorations(&self) -> u64 {
        self.restorations
    }

    fn begin_part(&mut self) -> Result<bool, SavedError> {
        let Some(part) = self.recording.0.parts.get(self.part + 1) else { return Ok(false) };
        let ticks: VecDeque<Vec<Call>> = form::unpack(&part.calls, form::CALLS_BYTES)?;
        let is_one_tick = |calls: &Vec<Call>| {
            let bounds = calls.iter().filter(|call| matches!(call, Call::BeginTick | Call::EndTick));
            bounds.eq(&[Call::BeginTick, Call::EndTick])
        };
        if ticks.len() != part.count as usize || !ticks.iter().all(is_one_tick) {
            return Err(damaged("a part does not have the ticks that it says"));
        }
        self.ticks = ticks;
        self.part += 1;
        Ok(true)
    }

    fn end_part(&mut self) -> Result<(), SavedError> {
        let part = &self.recording.0.parts[self.part];
        if let Some(hash) = part.hash.filter(|_| self.recorded_rules.is_none() && !part.is_break) {
            self.hashes += 1;
            if hash != self.world.state_hash() && !std::mem::replace(&mut self.is_astray, true) {
                let position = self.position();
                // A stretch may be played many times.
                if let Err(index) = self.differences.binary_search(&position) {
                    self.differences.insert(index, position);
                }
            }
        }
        if !part.world.is_empty() && (part.is_break || self.is_astray) { self.restore(self.part) } else { Ok(()) }
    }

    /// Takes up at the end of a part that has a world.
    fn restore(&mut self, index: usize) -> Result<(), SavedError> {
        let part = &self.recording.0.parts[index];
        let saved = SavedWorld::from_form(form::unpack(&part.world, form::WORLD_BYTES)?);
        let (mut world, _missing) = self.builder.clone().restore(&saved)?;
        if world.tick().get() != part.tick {
            return Err(damaged("a saved world is not of its part's tick"));
        }
        if let Some(recorded) = &self.recorded_rules {
            follow_starting_values(&mut world, recorded);
        }
        world.drain_events().for_each(drop);
        self.archetypes.extend(world.entities().map(|entity| (entity.id(), entity.archetype())));
        self.world = world;
        self.part = index;
        self.ticks.clear();
        self.is_astray = false;
        self.restorations += 1;
        Ok(())
    }
}

fn follow_starting_values(world: &mut World, recorded: &Rules) {
    let rules = world.rules().clone();
    let mut changes = Vec::new();
    for entity in world.entities() {
        let Some(archetype) = recorded.archetype(rules.archetype_name(entity.archetype())) else { continue };
        for &(attribute, new) in &rules.data()[entity.archetype()].attributes {
            let same = recorded.attribute(rules.attribute_name(attribute));
            let old = recorded.data()[archetype].attributes.iter().find(|it| Some(it.0) == same).map(|it| it.1);
            if old.is_some_and(|old| old != new && entity.base(attribute) == Some(old)) {
                changes.push((entity.id(), attribute, new));
            }
        }
    }
    // A value may be clamped by a maximum that has yet to change.
    for &(entity, attribute, new) in changes.iter().chain(&changes) {
        _ = world.modify(entity, attribute, Operation::Override, new, None);
    }
}

impl fmt::Debug for Playback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Playback").field("recording", &self.recording).field("position", &self.position()).finish()
    }
}
