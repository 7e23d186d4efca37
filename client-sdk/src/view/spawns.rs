//! The projectiles and areas on screen. The player's own are known by identity, so each shows once.

use std::{collections::BTreeMap, time::Duration};

use portent_sim::{
    EntityId, EventKind, Identity, Rules, Spawn, Tick, TickRate,
    internal::{EventKindInternal, Flight, IdMap, Moment, Span, SpawnInternal},
};

use super::{course::Course, hits};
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
    course: Course,
    /// The tick at which it left. It is drawn until the view gets there.
    left: Option<Tick>,
}

/// A spawn that the player made.
struct OwnSpawn {
    course: Course,
    /// None while it is only predicted.
    id: Option<EntityId>,
    /// The tick at which it is ended if no record says how it ended. None while it is in view, since the server then
    /// says when it leaves.
    lapses: Option<Tick>,
    /// The tick at which it ended. It is remembered for a while, so that late news does not bring it back.
    ended: Option<Tick>,
    /// The client has foreseen its hit, so it is not drawn. If it has not ended by this tick, it missed after all.
    hidden_until: Option<Tick>,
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
        let mine = self.own.values().filter(|it| it.ended.is_none() && it.hidden_until.is_none());
        let mine = mine.map(move |it| (&it.course, own));
        let flying = self.others.values().filter(move |OtherSpawn { course, left }| {
            Moment::of(Tick::new(view as u64 + 1)) >= course.latest().started && !is_past(*left, view)
        });
        mine.chain(flying.map(move |it| (&it.course, view))).filter_map(|(course, tick)| {
            let now = Moment((tick * Span::TICK.0 as f64) as u64);
            let flight = course.at(now + Span::TICK, self.rate);
            flight.ends.is_none_or(|ends| now < ends).then(|| (Spawn::of(flight), flight.origin.get()))
        })
    }

    /// The player's entity.
    pub fn owner(&self) -> EntityId {
        self.entity
    }

    /// Those that have not ended, as far as the client knows.
    pub fn flights(&self) -> impl Iterator<Item = Flight> {
        let predicted = self.own.values().filter(|it| it.ended.is_none() && it.id.is_none());
        self.confirmed_flights().chain(predicted.map(|it| it.course.latest()))
    }

    /// Those of [`Self::flights`] that the server has told of.
    pub fn confirmed_flights(&self) -> impl Iterator<Item = Flight> {
        let own = self.own.values().filter(|it| it.ended.is_none() && it.id.is_some()).map(|it| &it.course);
        own.chain(self.others.values().filter(|it| it.left.is_none()).map(|it| &it.course)).map(Course::latest)
    }

    /// Takes in the server's newest word of a spawn's flight.
    pub fn note_course(&mut self, id: EntityId, flight: Flight) {
        let own = self.own.get_mut(&flight.identity).filter(|own| own.id == Some(id)).map(|own| &mut own.course);
        if let Some(course) = self.others.get_mut(id).map(|other| &mut other.course).or(own) {
            course.note(flight);
        }
    }

    /// The player's projectiles are drawn ahead of the server's news, so their rebounds up to `tick` are foreseen.
    pub fn bounce_own(&mut self, tick: Tick, rebound: impl Fn(&Flight, Tick) -> Option<Flight>) {
        for own in self.own.values_mut().filter(|own| own.ended.is_none()) {
            own.course.foresee(tick, &rebound);
        }
    }

    /// The player has been moved to `entity`. What the old one made, and is in view, is now another's.
    pub fn change_owner(&mut self, entity: EntityId, tick: Tick, output: &mut Output) {
        self.entity = entity;
        for own in std::mem::take(&mut self.own).into_values().filter(|own| own.ended.is_none()) {
            match own.id.filter(|_| own.lapses.is_none()) {
                Some(id) => self.others.insert(id, OtherSpawn { course: own.course, left: None }),
                None => tell_end(own.id, &own.course, tick, self.rate, output),
            }
        }
    }

    /// Notes a launch that is predicted or, if it has an id, that the server told of. Returns whether it is news.
    pub fn launch_own(&mut self, id: Option<EntityId>, spawn: Spawn, tick: Tick) -> bool {
        // The player's new entity may have made it just before it was theirs.
        if id.is_some_and(|id| self.others.get(id).is_some()) {
            return false;
        }
        match self.own.get_mut(&spawn.identity()).filter(|own| own.ended.is_none_or(|ended| ended >= tick)) {
            Some(own) if id.is_some() && own.id == id => own.course.note(spawn.flight()),
            Some(own) if id.is_some() => {
                own.id = id;
                own.course = Course::new(spawn);
            }
            Some(_) => {}
            None => {
                let lapses = Some(tick + self.rate.ticks(STRAGGLING));
                self.own.insert(
                    spawn.identity(),
                    OwnSpawn { course: Course::new(spawn), id, lapses, ended: None, hidden_until: None },
                );
                return true;
            }
        }
        false
    }

    /// Ends one of the player's. Returns whether it was on screen.
    pub fn land_own(&mut self, spawn: Spawn, tick: Tick) -> bool {
        self.own.get_mut(&spawn.identity()).is_some_and(|own| own.ended.replace(tick).is_none())
    }

    /// Whether one of the player's has not ended, as far as the client knows.
    pub fn is_flying(&self, identity: Identity) -> bool {
        self.own.get(&identity).is_some_and(|own| own.ended.is_none())
    }

    /// Stops drawing one of the player's, whose hit in `tick` has been foreseen.
    pub fn hide_own(&mut self, spawn: Spawn, tick: Tick) {
        if let Some(own) = self.own.get_mut(&spawn.identity()) {
            own.hidden_until = Some(tick + self.rate.ticks(hits::PATIENCE));
        }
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
            self.others.insert(id, OtherSpawn { course: Course::new(spawn), left: None });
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
            self.others.insert(id, OtherSpawn { course: Course::new(spawn), left: Some(tick) });
            tell(spawn, spawn.flight().started.due_tick().min(tick), EventKind::launched(Some(id), spawn), output);
            tell(spawn, tick, EventKind::landed(id, spawn, place, None), output);
        }
    }

    pub fn leave(&mut self, id: EntityId, tick: Tick, output: &mut Output) {
        if let Some(OtherSpawn { course, left }) = self.others.get_mut(id) {
            *left = Some(tick);
            tell_end(Some(id), course, tick, self.rate, output);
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
            own.hidden_until.take_if(|until| *until <= confirmed);
            if let Some(tick) = own.lapses.filter(|&lapses| lapses <= confirmed && own.ended.is_none()) {
                own.ended = Some(tick);
                tell_end(own.id, &own.course, tick, self.rate, output);
            }
            own.ended.is_none_or(|ended| ended >= forgotten)
        });
    }

    pub fn end(&mut self, tick: Tick, output: &mut Output) {
        for own in self.own.values().filter(|own| own.ended.is_none()) {
            tell_end(own.id, &own.course, tick, self.rate, output);
        }
        for (id, other) in self.others.iter().filter(|(_, other)| other.left.is_none()) {
            tell_end(Some(id), &other.course, tick, self.rate, output);
        }
        self.own.clear();
        self.others = IdMap::default();
    }
}

fn is_past(left: Option<Tick>, view: f64) -> bool {
    left.is_some_and(|left| view >= left.get() as f64)
}

/// An end that no record explains.
fn tell_end(id: Option<EntityId>, course: &Course, tick: Tick, rate: TickRate, output: &mut Output) {
    let spawn = Spawn::of(course.latest());
    let Some(id) = id else { return output.push(Event::SpawnCancelled { spawn }) };
    let place = spawn.flight().place(Moment::of(tick), rate);
    tell(spawn, tick, EventKind::landed(id, spawn, place, None), output);
}

fn tell(spawn: Spawn, tick: Tick, kind: EventKind, output: &mut Output) {
    output.push_world(spawn.maker(), tick, cause(Some(spawn.maker()), spawn.identity()), kind);
}
