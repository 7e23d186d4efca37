//! Cuts what a world is told into the parts of a recording. It only gathers: encoding is left to whoever stores them.

use std::{collections::BTreeSet, mem, time::Duration};

use portent_sim::{
    EntityId, GameFiles, SavedError, Tick, World,
    internal::{
        JournalInternal, SavedForm, Told,
        calls::Call,
        envelope::{self, Kind},
    },
};
use serde_bytes::ByteBuf;

use super::form::{self, Head, Part};

/// A seek simulates this much at most.
const WORLD_EVERY: Duration = Duration::from_secs(10);
/// A part of a crowded room ends early, well within what a reader unpacks.
const CALLS_MAX: usize = 20_000;

pub(crate) struct Recorder {
    pub head: NewHead,
    /// The part that is being gathered.
    open: NewPart,
    calls: usize,
    next_world: Tick,
    /// The entities whose players have been listed since the last world.
    listed: BTreeSet<EntityId>,
    /// Those that have not been taken.
    pub parts: Vec<NewPart>,
    /// [`Self::take_bytes`] has given the head.
    has_begun: bool,
}

/// A head whose files have yet to be packed.
#[derive(Clone)]
pub(crate) struct NewHead {
    pub fields: Head,
    pub files: Option<GameFiles>,
}

/// A part that has yet to be packed.
#[derive(Default)]
pub(crate) struct NewPart {
    pub tick: Tick,
    pub ticks: Vec<Vec<Call>>,
    hash: Option<u64>,
    pub world: Option<portent_sim::internal::form::World>,
    is_break: bool,
    players: Vec<(u32, String)>,
}

impl Recorder {
    /// Begins with the world as it is, between two ticks.
    pub fn new(world: &mut World, room: &str, work_per_tick: u64) -> Self {
        world.take_told();
        let rules = world.rules();
        let fields = Head {
            release: env!("CARGO_PKG_VERSION").to_owned(),
            game: rules.name().to_owned(),
            room: room.to_owned(),
            room_kind: rules.room_kind().to_owned(),
            tick_rate: rules.tick_rate().get(),
            work_per_tick,
            files: ByteBuf::new(),
        };
        let mut recorder = Self {
            head: NewHead { fields, files: rules.files().cloned() },
            open: NewPart::default(),
            calls: 0,
            next_world: world.tick(),
            listed: BTreeSet::new(),
            parts: Vec::new(),
            has_begun: false,
        };
        recorder.end_part(world, std::iter::empty());
        recorder
    }

    /// Takes what the world has been told since the last tick's end.
    pub fn after_tick<'a>(&mut self, world: &mut World, players: impl Iterator<Item = (&'a str, EntityId)>) {
        let Told { mut calls, is_incomplete } = world.take_told();
        // Questions to the world count as work too, and are not recorded. So a budget may run out elsewhere in a replay.
        let is_incomplete = is_incomplete || world.work() > self.head.fields.work_per_tick;
        // The game has put another world in its place.
        if calls.is_empty() {
            calls = vec![Call::BeginTick, Call::EndTick];
        }
        self.calls += calls.len();
        self.open.ticks.push(calls);
        self.open.tick = world.tick();
        self.open.is_break |= is_incomplete;
        let is_full = self.open.ticks.len() >= self.head.fields.tick_rate as usize || self.calls >= CALLS_MAX;
        if is_full || is_incomplete {
            self.end_part(world, players);
        } else {
            self.list(players);
        }
    }

    /// Ends the open part early, after the last tick. The world may have been changed since, so it has no hash.
    pub fn flush(&mut self) {
        if !self.open.ticks.is_empty() {
            self.calls = 0;
            self.parts.push(mem::take(&mut self.open));
        }
    }

    /// The next bytes of a file.
    pub fn take_bytes(&mut self) -> Result<Vec<u8>, SavedError> {
        let mut bytes = Vec::new();
        if !mem::replace(&mut self.has_begun, true) {
            bytes = self.head.seal(self.head.pack_files()?)?;
        }
        for part in self.parts.drain(..) {
            bytes.extend(part.seal()?);
        }
        Ok(bytes)
    }

    fn end_part<'a>(&mut self, world: &World, players: impl Iterator<Item = (&'a str, EntityId)>) {
        if self.open.is_break || world.tick() >= self.next_world {
            self.next_world = world.tick() + world.rules().tick_rate().ticks(WORLD_EVERY);
            self.open.world = world.save().map(SavedForm::into_form);
            self.listed.clear();
        }
        self.list(players);
        self.calls = 0;
        self.parts.push(NewPart { tick: world.tick(), hash: Some(world.state_hash()), ..mem::take(&mut self.open) });
    }

    fn list<'a>(&mut self, players: impl Iterator<Item = (&'a str, EntityId)>) {
        for (player, entity) in players {
            if self.listed.insert(entity) {
                self.open.players.push((entity.get(), player.to_owned()));
            }
        }
    }
}

impl NewHead {
    pub fn pack_files(&self) -> Result<ByteBuf, SavedError> {
        let Some(files) = &self.files else { return Ok(ByteBuf::new()) };
        let contents = files.iter().map(|(path, bytes)| (path.to_owned(), ByteBuf::from(bytes))).collect();
        form::pack(&form::Files { tables: files.toml_paths().to_vec(), contents }, form::FILES_BYTES)
    }

    pub fn seal(&self, files: ByteBuf) -> Result<Vec<u8>, SavedError> {
        envelope::seal(Kind::Recording, &Head { files, ..self.fields.clone() })
    }
}

impl NewPart {
    pub fn seal(&self) -> Result<Vec<u8>, SavedError> {
        let calls = (!self.ticks.is_empty()).then(|| form::pack(&self.ticks, form::CALLS_BYTES));
        let world = self.world.as_ref().map(|world| form::pack(world, form::WORLD_BYTES));
        let part = Part {
            tick: self.tick.get(),
            count: self.ticks.len() as u32,
            calls: calls.transpose()?.unwrap_or_default(),
            hash: self.hash,
            world: world.transpose()?.unwrap_or_default(),
            is_break: self.is_break,
            players: self.players.clone(),
        };
        envelope::seal(Kind::Part, &part)
    }
}
