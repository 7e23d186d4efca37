//! Finds the effects, cues and tags that last so short a time that a client may get no state that holds them.

use std::collections::HashMap;

use portent_protocol::internal::{Brief, Lasting, Record, limits};
use portent_sim::{
    EntityId, Event, EventKind, Tick, World,
    internal::{Num, RulesInternal, WorldInternal},
};

/// What has begun lately and has not ended.
#[derive(Default)]
pub(in crate::room) struct Beginnings {
    /// The record of each beginning. It is never iterated for output, so the order of a hash map does no harm.
    begun: HashMap<(EntityId, Lasting), Record>,
    /// When old beginnings are next forgotten.
    next_sweep: Tick,
}

/// Something that has ended soon after it began.
pub(in crate::room) struct ShortLived {
    entity: EntityId,
    what: Lasting,
    beginning: Record,
}

impl Beginnings {
    pub fn len(&self) -> usize {
        self.begun.len()
    }

    /// Forgets what began too long ago to count as short-lived. The bound is the time for which a one-off cue is
    /// resent: a loss that lasts longer is an outage, after which old news is of no use.
    pub fn sweep(&mut self, world: &World) {
        if world.tick() >= self.next_sweep {
            let short = world.rules().tick_rate().ticks(limits::BURST_LIFE);
            self.begun.retain(|_, beginning| beginning.tick + short >= world.tick());
            self.next_sweep = world.tick() + short;
        }
    }

    /// Takes in an event at the end of its tick. What begins and ends within one tick was never in any state, and is
    /// told to nobody.
    pub fn note(&mut self, world: &World, event: &Event) -> Option<ShortLived> {
        let entity = event.entity;
        let now = world.tick();
        if let Some(what) = Lasting::begun_by(event.cause, &event.kind).filter(|&what| is_new(world, entity, what)) {
            self.begun.insert((entity, what), Record { tick: now, cause: event.cause, kind: event.kind.clone() });
        }
        let what = Lasting::ended_by(event.cause, &event.kind)?;
        let beginning = self.begun.remove(&(entity, what))?;
        let oldest = now - world.rules().tick_rate().ticks(limits::BURST_LIFE);
        (oldest..now).contains(&beginning.tick).then_some(ShortLived { entity, what, beginning })
    }
}

impl ShortLived {
    /// Observers are told if it began after the `last_send`.
    pub fn for_observers(&self, world: &World, last_send: Tick) -> Option<Brief> {
        let Self { entity, what, ref beginning } = *self;
        let (source, is_public) = match what {
            Lasting::Effect(..) => {
                (beginning.cause.source, world.rules().data()[world.state(entity)?.archetype].full_replication)
            }
            Lasting::Cue(..) => (beginning.cause.source, true),
            Lasting::Tag(_) => (None, true),
        };
        let magnitude = if let EventKind::Cue { magnitude, .. } = beginning.kind { magnitude } else { 0.0 };
        (is_public && beginning.tick > last_send).then(|| Brief {
            entity,
            what,
            source,
            magnitude: Num::new(magnitude),
        })
    }

    /// The owner is also told what others did to it before the `last_send`, since each update that held it may have
    /// been lost. What it did to itself it has mostly predicted, and its short cooldowns would add up.
    pub fn for_owner(&self, now: Tick, last_send: Tick) -> Option<Record> {
        let is_told = self.beginning.tick > last_send || self.beginning.cause.source != Some(self.entity);
        is_told.then(|| Record { tick: now, ..self.beginning.clone() })
    }
}

/// False for an application that only stacked on an older effect.
fn is_new(world: &World, entity: EntityId, what: Lasting) -> bool {
    let Lasting::Effect(_, id) = what else { return true };
    // The newest are last.
    let effect = world.state(entity).and_then(|state| state.effects.iter().rfind(|effect| effect.id == id));
    effect.is_some_and(|effect| effect.renewals == 0 || effect.started.due_tick() == world.tick())
}
