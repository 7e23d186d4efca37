//! The projectiles and areas on screen. The player's own are known by identity, so each shows once.

use std::{collections::BTreeMap, time::Duration};

use portent_sim::{
    EntityId, EventKind, Identity, Rules, Spawn, Tick, TickRate,
    internal::{EventKindInternal, IdMap, Moment, Span, SpawnInternal},
};

use crate::{
    Event,
    event::{Output, cause},
};

/// How long news of a spawn may still be on its way. It is longer than a server keeps records or resends bursts.
const STRAGGLING: Duration = Duration::from_secs(3);

pub(crate) struct Spawns {
    rate: TickRate,
    entity: EntityId,
    own: BTreeMap<Identity, OwnSpawn>,
    others: IdMap<OtherSpawn>,
}

/// A spawn that another entity made.
struct OtherSpawn {
    spawn: Spawn,
    /// The tick at which it left. It is drawn until the view gets there.
    left: Option<Tick>,
}

/// A spawn that the player made.
struct OwnSpawn {
    spawn: Spawn,
    /// None while it is only predicted.
    id: Option<EntityId>,
    /// The tick at which it is ended if no record says how it ended. None while it is in view, since the server then
    /// says when it leaves.
    lapses: Option<Tick>,
    /// The tick at which it ended. It is remembered for a while, so that late news does not bring it back.
    ended: Option<Tick>,
}

impl Spawns {
    pub fn new(rules: &Rules, entity: EntityId) -> Self {
        Self { rate: rules.tick_rate(), entity, own: BTreeMap::new(), others: IdMap::default() }
    }

    pub fn len(&self) -> usize {
        self.own.len() + self.others.len()
    }

    pub fn prefetch(&self) {
        self.others.prefetch();
    }

    /// Each with its place, or its offset from a maker that it follows. The player's own are drawn at the tick `own`.
    pub fn at(&self, own: f64, view: f64) -> impl Iterator<Item = (Spawn, [f32; 3])> {
        let mine = self.own.values().filter(|it| it.ended.is_none()).map(move |it| (it.spawn, own));
        let flying = self.others.values().filter(move |OtherSpawn { spawn, left }| {
            Moment::of(Tick::new(view as u64 + 1)) >= spawn.flight().started && !is_past(*left, view)
        });
        mine.chain(flying.map(move |it| (it.spawn, view))).filter_map(|(spawn, tick)| {
            let flight = spawn.flight();
            let now = Moment((tick * Span::TICK.0 as f64) as u64);
            flight.ends.is_none_or(|ends| now < ends).then(|| (spawn, flight.place(now, self.rate)))
        })
    }

    /// Notes a launch that is predicted or, if it has an id, that the server told of. Returns whether it is news.
    pub fn launch_own(&mut self, id: Option<EntityId>, spawn: Spawn, tick: Tick) -> bool {
        match self.own.get_mut(&spawn.identity()).filter(|own| own.ended.is_none_or(|ended| ended >= tick)) {
            Some(own) if id.is_some() => {
                own.id = id;
                own.spawn = spawn;
            }
            Some(_) => {}
            None => {
                let lapses = Some(tick + self.rate.ticks(STRAGGLING));
                self.own.insert(spawn.identity(), OwnSpawn { spawn, id, lapses, ended: None });
                return true;
            }
        }
        false
    }

    /// Ends one of the player's. Returns whether it was on screen.
    pub fn land_own(&mut self, spawn: Spawn, tick: Tick) -> bool {
        self.own.get_mut(&spawn.identity()).is_some_and(|own| own.ended.replace(tick).is_none())
    }

    /// Takes back a predicted launch that the server never confirmed.
    pub fn cancel(&mut self, spawn: Spawn, output: &mut Output) {
        if self.own.get(&spawn.identity()).is_some_and(|own| own.id.is_none() && own.ended.is_none()) {
            self.own.remove(&spawn.identity());
            output.push(Event::SpawnCancelled { spawn });
        }
    }

    /// A spawn came into view.
    pub fn enter(&mut self, id: EntityId, spawn: Spawn, tick: Tick, output: &mut Output) {
        let news = if spawn.maker() == self.entity {
            let news = self.launch_own(Some(id), spawn, tick);
            self.own.entry(spawn.identity()).and_modify(|own| own.lapses = None);
            news
        } else {
            self.others.insert(id, OtherSpawn { spawn, left: None });
            true
        };
        if news {
            tell(spawn, tick, EventKind::launched(Some(id), spawn), output);
        }
    }

    /// Another's ended at `tick` and `place`, before it could come into view. The view is behind, so it may yet be
    /// drawn.
    pub fn enter_ended(&mut self, id: EntityId, spawn: Spawn, tick: Tick, place: [f32; 3], output: &mut Output) {
        // The player's own are told by records.
        if spawn.maker() != self.entity {
            self.others.insert(id, OtherSpawn { spawn, left: Some(tick) });
            tell(spawn, spawn.flight().started.due_tick().min(tick), EventKind::launched(Some(id), spawn), output);
            tell(spawn, tick, EventKind::landed(id, spawn, place, None), output);
        }
    }

    pub fn leave(&mut self, id: EntityId, tick: Tick, output: &mut Output) {
        if let Some(OtherSpawn { spawn, left }) = self.others.get_mut(id) {
            *left = Some(tick);
            tell_end(Some(id), *spawn, tick, self.rate, output);
        } else if let Some(own) = self.own.values_mut().find(|own| own.id == Some(id)) {
            own.lapses = Some(tick);
        }
    }

    /// Forgets those of others that the `view` has seen leave.
    pub fn pass(&mut self, view: f64) {
        self.others.retain(|_, other| !is_past(other.left, view));
    }

    /// Ends the player's spawns that have lapsed by `confirmed`, and forgets those that ended long before.
    pub fn settle(&mut self, confirmed: Tick, output: &mut Output) {
        let forgotten = confirmed - self.rate.ticks(STRAGGLING);
        self.own.retain(|_, own| {
            if let Some(tick) = own.lapses.filter(|&lapses| lapses <= confirmed && own.ended.is_none()) {
                own.ended = Some(tick);
                tell_end(own.id, own.spawn, tick, self.rate, output);
            }
            own.ended.is_none_or(|ended| ended >= forgotten)
        });
    }

    pub fn end(&mut self, tick: Tick, output: &mut Output) {
        for own in self.own.values().filter(|own| own.ended.is_none()) {
            tell_end(own.id, own.spawn, tick, self.rate, output);
        }
        for (id, other) in self.others.iter().filter(|(_, other)| other.left.is_none()) {
            tell_end(Some(id), other.spawn, tick, self.rate, output);
        }
        self.own.clear();
        self.others = IdMap::default();
    }
}

fn is_past(left: Option<Tick>, view: f64) -> bool {
    left.is_some_and(|left| view >= left.get() as f64)
}

/// An end that no record explains.
fn tell_end(id: Option<EntityId>, spawn: Spawn, tick: Tick, rate: TickRate, output: &mut Output) {
    let Some(id) = id else { return output.push(Event::SpawnCancelled { spawn }) };
    let place = spawn.flight().place(Moment::of(tick), rate);
    tell(spawn, tick, EventKind::landed(id, spawn, place, None), output);
}

fn tell(spawn: Spawn, tick: Tick, kind: EventKind, output: &mut Output) {
    output.push_world(spawn.maker(), tick, cause(Some(spawn.maker()), spawn.identity()), kind);
}
