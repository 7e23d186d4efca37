//! On a link that loses nothing, a game hears of every spawn and lasting cue, however short its life.

use std::collections::{BTreeMap, BTreeSet};

use portent_client::Event;
use portent_sim::{CuePhase, EntityId, EventKind, Identity, Spawn, TagId, World, internal::WorldInternal};

use super::{Checked, Guarantee};

/// More events than this in the time that is checked may not fit the default budget, which then rightly drops some.
const EVENTS_MAX: usize = 2000;

/// What the server has done since the check began.
#[derive(Default)]
pub(super) struct Happened {
    events: usize,
    spawns: Vec<Spawn>,
    /// The cues that began on players and outlasted their first tick.
    cues: BTreeSet<(EntityId, TagId, Identity)>,
}

/// What one game has been told.
#[derive(Default)]
pub(super) struct Told {
    /// By maker and identity, since one that is predicted has no id.
    spawns: BTreeSet<(EntityId, Identity)>,
    /// Those of them whose end it has not been told.
    flying: BTreeSet<(EntityId, Identity)>,
    cues: BTreeMap<(EntityId, TagId), usize>,
}

impl Happened {
    pub fn note(&mut self, world: &World, events: &[portent_sim::Event]) {
        self.events += events.len();
        let mut stopped = BTreeSet::new();
        for event in events {
            match event.kind {
                EventKind::Launched { spawn, .. } => self.spawns.push(spawn),
                EventKind::Cue { phase: CuePhase::Stop, .. } => _ = stopped.insert(event.cause.identity),
                EventKind::Cue { tag, phase: CuePhase::Start, .. } => {
                    let entity = event.entity;
                    let id = event.cause.identity;
                    let lasts =
                        world.state(entity).is_some_and(|it| it.owned && it.cues.iter().any(|cue| cue.id == id));
                    if lasts && !stopped.contains(&id) {
                        self.cues.insert((entity, tag, id));
                    }
                }
                _ => {}
            }
        }
    }

    /// For a client that has had the whole of `world` in view.
    pub fn check(&self, told: &Told, world: &World) -> Checked {
        if self.events > EVENTS_MAX {
            return Ok(());
        }
        let missed = self.spawns.iter().find(|spawn| !told.spawns.contains(&(spawn.maker(), spawn.identity())));
        Guarantee::Views.requires(missed.is_none(), || format!("the spawn {missed:?} was never shown"))?;

        let mut had = BTreeMap::<_, usize>::new();
        for &(entity, tag, _) in self.cues.iter().filter(|cue| world.entity(cue.0).is_some()) {
            *had.entry((entity, tag)).or_default() += 1;
        }
        had.iter().try_for_each(|(cue, &had)| {
            let told = told.cues.get(cue).copied().unwrap_or(0);
            Guarantee::Cues.requires(told >= had, || format!("{cue:?} began {had} times, and was shown {told} times"))
        })
    }
}

impl Told {
    /// Forgets what is over. A spawn that was predicted in error may still be on screen when the server gives its
    /// identity to a real one, which then takes its place without a second launch.
    pub fn begin_again(&mut self) {
        self.spawns.clone_from(&self.flying);
        self.cues.clear();
    }

    pub fn hear(&mut self, event: &Event) {
        match event {
            Event::Cue(cue) if matches!(cue.phase, CuePhase::Start | CuePhase::Present) => {
                *self.cues.entry((cue.entity, cue.tag)).or_default() += 1;
            }
            Event::World(event) if let EventKind::Launched { spawn, .. } = event.kind => {
                self.spawns.insert((spawn.maker(), spawn.identity()));
                self.flying.insert((spawn.maker(), spawn.identity()));
            }
            Event::World(event) if let EventKind::Landed { spawn, .. } = event.kind => {
                self.flying.remove(&(spawn.maker(), spawn.identity()));
            }
            Event::SpawnCancelled { spawn, .. } => {
                self.flying.remove(&(spawn.maker(), spawn.identity()));
            }
            _ => {}
        }
    }
}
