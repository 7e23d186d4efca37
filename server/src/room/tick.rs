//! When a room ticks, and what it does in a tick.

use std::time::Duration;

use portent_protocol::{
    Reason,
    internal::{KeyVerdict, limits},
};
use portent_sim::{
    AbilityId, Command, EntityId, Event, EventKind, Key, Refusal, Tick, TickRate, Ticks, World,
    internal::{Turn, WorldInternal},
};

use super::{
    Outlet, Room, RoomLogic, RoomStats,
    connection::{Arrival, Connection},
    inbox::DueKey,
    relevance::Sight,
};

/// The most ticks in a row that make up for a stall.
const CATCH_UP: u32 = 4;
/// The most ticks that run together because only the last of them sends.
pub(crate) const BATCH_MAX: u32 = 3;
/// How often in one tick the logic hears the events that its own answers caused. Further ones wait for the next.
const EVENT_ROUNDS: usize = 8;

/// Looks into a tick, for tests.
#[allow(unused_variables)]
pub trait Probe {
    /// Step 3, after the logic.
    fn during(&mut self, world: &mut World) {}

    /// A key got its verdict.
    fn key_ran(&mut self, entity: EntityId, key: Key, ability: Option<AbilityId>, result: Result<(), Refusal>) {}

    /// The state that is replicated for this tick, and the tick's events.
    fn after(&mut self, world: &World, events: &[Event]) {}
}

impl Probe for () {}

/// For sibling crates.
pub trait RoomInternal {
    /// As [`Room::advance`].
    fn advance_with(&mut self, now: Duration, outlet: &mut impl Outlet, probe: &mut impl Probe) -> u32;

    /// The items in all of its queues.
    fn footprint(&self) -> usize;
}

impl RoomInternal for Room {
    fn advance_with(&mut self, now: Duration, outlet: &mut impl Outlet, probe: &mut impl Probe) -> u32 {
        let (mut ran, mut sends) = (0, false);
        let batch = self.batch();
        let most = if now < self.next_tick() { 0 } else { batch - 1 + CATCH_UP };
        while ran < most && self.metronome.due(1) <= now {
            self.metronome.ticks += 1;
            if !self.game.finished {
                self.run_tick(probe);
                sends |= self.send_rate.includes(self.game.world.tick());
            }
            ran += 1;
            // To catch up now would keep the thread from other rooms for several such ticks on end.
            if self.is_over_budget() && ran >= batch {
                break;
            }
        }
        if ran > 0 {
            self.stats.slipped_ticks += self.metronome.slip(now);
        }
        // A welcome must not follow the first state that depends on it.
        self.game.seats.outbox.flush(&self.rules, outlet);
        if sends {
            let budget = (self.config.bytes_per_second / self.send_rate.get() as usize).max(1);
            self.publisher.send(&mut self.game, &*self.logic, budget, outlet, &mut self.stats);
        }
        if let Some(reason) = self.ending() {
            self.close(reason, outlet);
        }
        ran
    }

    fn footprint(&self) -> usize {
        let connections = self.game.seats.iter().filter_map(|(_, seat)| seat.connection.as_ref());
        let queued: usize = connections.map(|connection| connection.viewer.footprint() + connection.inbox.len()).sum();
        queued + self.messages.len() + self.publisher.footprint() + self.game.relevance.len()
    }
}

impl Room {
    /// How many ticks run next. A tick that sends no state waits for the one that does, and so do its game messages:
    /// its commands get longer to arrive, and the room passes through the cache once.
    pub(super) fn batch(&self) -> u32 {
        let tick = self.game.world.tick();
        (self.send_rate.next_after(tick).saturating_since(tick).get() as u32).min(BATCH_MAX)
    }

    fn run_tick(&mut self, probe: &mut impl Probe) {
        self.stats.ticks += 1;
        self.game.world.begin_tick();

        for (from, bytes) in self.messages.drain(..) {
            if self.game.seats.is_taken(from) {
                self.logic.message(&mut self.game.context(), from, &bytes);
            }
        }
        self.dismiss_leavers();
        self.logic.tick(&mut self.game.context());
        probe.during(&mut self.game.world);

        let now = self.game.world.tick();
        let mut turns = Vec::with_capacity(self.game.seats.len());
        for (entity, seat) in self.game.seats.iter_mut() {
            if std::mem::take(&mut seat.release) {
                self.game.world.release_all(entity);
            }
            turns.push(Turn::of_player(entity, now));
        }
        turns.sort_unstable();
        for entity in turns.into_iter().map(Turn::entity) {
            if let Some(connection) = self.game.seats.connection(entity) {
                play(&mut self.game.world, &*self.logic, entity, connection, &mut self.stats, probe);
            }
        }
        self.game.world.end_tick();

        self.hear_events();
        self.fault_log.end_tick(&self.game.world);
        self.check_budget();
        probe.after(&self.game.world, &self.events);
    }

    fn is_over_budget(&self) -> bool {
        self.game.world.work() > self.config.work_per_tick
    }

    /// Ends the room if it has stayed over its budget.
    fn check_budget(&mut self) {
        let rules = self.rules.rules();
        self.overload.note(&self.game.world, self.is_over_budget());
        if self.overload.is_lasting(rules) {
            let spent_by = self.overload.describe_spenders(rules);
            tracing::error!(budget = self.config.work_per_tick, spent_by, "a room stayed over its budget of work");
            self.game.finished = true;
        }
    }

    /// Ends the connections that are silent, and frees the seats of those who will not be back.
    pub(super) fn dismiss_leavers(&mut self) {
        let (now, rate) = (self.game.world.tick(), self.game.world.rules().tick_rate());
        let (grace, idle) = (rate.ticks(self.config.grace), rate.ticks(self.config.idle_timeout));
        let (mut silent, mut leavers) = (Vec::new(), Vec::new());
        for (entity, seat) in self.game.seats.iter() {
            match &seat.connection {
                _ if seat.dismissed || self.game.world.state(entity).is_none() => leavers.push(entity),
                None if now.saturating_since(seat.absent_since) > grace => leavers.push(entity),
                Some(connection) if now.saturating_since(connection.heard) > idle => silent.push(entity),
                _ => {}
            }
        }
        for entity in silent {
            self.game.seats.hang_up(entity, Some(Reason::Timeout), now);
        }
        for entity in leavers {
            self.game.seats.hang_up(entity, Some(Reason::Kicked), now);
            if let Some(player) = self.game.seats.vacate(entity) {
                self.logic.leave(&mut self.game.context(), &player, entity);
            }
        }
    }

    fn hear_events(&mut self) {
        self.events.clear();
        for _ in 0..EVENT_ROUNDS {
            let heard = self.events.len();
            self.events.extend(self.game.world.drain_events());
            if self.events.len() == heard {
                break;
            }
            self.events[heard..].iter().for_each(|event| self.logic.event(&mut self.game.context(), event));
        }
        for event in &self.events {
            if let EventKind::Fault(fault) = event.kind {
                self.stats.count_fault(fault);
                self.fault_log.note(&self.game.world, event, fault);
            }
        }
        self.publisher.take_events(&mut self.game, &*self.logic, &self.events);
    }
}

/// Step 4 for one player.
fn play(
    world: &mut World,
    logic: &dyn RoomLogic,
    entity: EntityId,
    connection: &mut Connection,
    stats: &mut RoomStats,
    probe: &mut impl Probe,
) {
    let now = world.tick();
    if let Some((sample, on_time)) = connection.inbox.sample(now) {
        world.set_steering(entity, sample.steering);
        world.set_view_lag(entity, f32::from(sample.view_lag) / limits::SUBTICKS as f32);
        stats.samples += 1;
        if !on_time {
            stats.late_samples += 1;
            connection.viewer.owner.count_late_sample(now);
        }
    }
    let mut spent = 0;
    while let Some(DueKey { key, command, late, refusal }) = connection.inbox.key(now, &mut spent) {
        let (ability, result) = match (refusal, command) {
            (None, _) => {
                let command = Sight { world, logic, viewer: entity }.screen_command(command);
                let verdict = world.command(entity, key, command);
                (verdict.ability, verdict.result)
            }
            (Some(refusal), Command::Activate(ability) | Command::ActivateAt(ability, _)) => {
                (Some(ability), Err(refusal))
            }
            (Some(refusal), _) => (None, Err(refusal)),
        };
        connection.viewer.owner.push_verdict(KeyVerdict { ability, refusal: result.err(), late }, now);
        stats.count_key(result, late);
        probe.key_ran(entity, key, ability, result);
    }
    if connection.inbox.is_silence(now.saturating_since(connection.heard)) {
        world.release_all(entity);
    }
}

/// Each tick is due at a time counted from one origin, so that rounding never adds up.
pub(super) struct Metronome {
    rate: TickRate,
    origin: Duration,
    ticks: u64,
}

impl Metronome {
    pub fn new(rate: TickRate, origin: Duration) -> Self {
        Self { rate, origin, ticks: 0 }
    }

    /// The time of the tick that is this many `ahead` of the last.
    pub fn due(&self, ahead: u32) -> Duration {
        self.origin + self.rate.duration(Ticks::new(self.ticks + u64::from(ahead)))
    }

    pub fn arrival(&self, after: Tick, batch: u32, now: Duration) -> Arrival {
        // Past the end of the batch it is the room that is late, which must not look like a slower link.
        let seconds = self.due(1).as_secs_f64() - now.min(self.due(batch)).as_secs_f64();
        Arrival { after, early: (seconds * f64::from(self.rate.get() * limits::SUBTICKS)).round() as i64 }
    }

    /// Gives up the ticks that are still due, and returns how many. It keeps its phase.
    fn slip(&mut self, now: Duration) -> u64 {
        let Some(behind) = now.checked_sub(self.due(1)) else { return 0 };
        let slipped = self.rate.ticks(behind + Duration::from_nanos(1)).get();
        self.ticks += slipped;
        slipped
    }
}
