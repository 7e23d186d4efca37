//! One player's stay in one room, over any number of connections.

use std::{collections::VecDeque, time::Duration};

use portent_protocol::{
    WireError,
    internal::{KeyVerdict, Receiver, RulesHash, Sample, SendRate, Welcome, limits},
};
use portent_sim::{
    Command, EntityId, Key, Rules, Tick, World,
    internal::{EntityState, Steering},
};
use smallvec::SmallVec;

use crate::{
    Difference, Event, Pose,
    builder::Settings,
    clock::Clock,
    event::Report,
    intake::{Intake, News},
    prediction::{Outcome, Predictor},
    transport::Transport,
    uplink::Uplink,
    view::{Changes, OwnView, Settled, Smoothing, interpolate},
};

pub(crate) struct Session {
    pub rules: Rules,
    pub entity: EntityId,
    pub receiver: Receiver,
    pub predictor: Predictor,
    pub own: OwnView,
    pub clock: Clock,
    /// Commands that wait for their tick.
    pub commands: VecDeque<Command>,
    hash: RulesHash,
    uplink: Uplink,
    news: News,
    smoothing: Smoothing,
    /// Ticks between the server's sends.
    interval: u32,
    /// The last tick that was predicted with the player's input.
    issued: Option<Tick>,
    /// A replay waits for the next predicted tick to be shown.
    unshown: bool,
    /// The game has had its rollback for the key that is now late.
    lateness_reported: bool,
}

impl Session {
    pub fn new(world: World, welcome: &Welcome, settings: &Settings, now: Duration) -> Self {
        let (rules, entity) = (world.rules().clone(), welcome.entity);
        let (clock, uplink, news, interval) = link(&rules, welcome, settings, now);
        Self {
            receiver: Receiver::new(&rules, entity),
            predictor: Predictor::new(world, entity, welcome.next_key),
            own: OwnView::new(&rules, entity),
            commands: VecDeque::new(),
            hash: welcome.rules,
            smoothing: Smoothing::default(),
            issued: None,
            unshown: false,
            lateness_reported: false,
            rules,
            entity,
            clock,
            uplink,
            news,
            interval,
        }
    }

    /// Goes on over a new connection, if `welcome` is back to the same entity.
    pub fn resume(&mut self, welcome: &Welcome, settings: &Settings, now: Duration) -> bool {
        let same = welcome.resumed
            && (welcome.entity, welcome.rules) == (self.entity, self.hash)
            && welcome.tick >= self.predictor.confirmed_tick();
        if same {
            (self.clock, self.uplink, self.news, self.interval) = link(&self.rules, welcome, settings, now);
            self.predictor.next_key = welcome.next_key;
            self.receiver.restart();
        }
        same
    }

    /// The connection is over, and no key is sent again.
    pub fn hang_up(&mut self, report: &mut Report) {
        self.commands.clear();
        for pending in self.predictor.pending.drain(..) {
            report.stats.unanswered += 1;
            report.push(Event::Unanswered { key: pending.key });
        }
    }

    /// No further connection is coming, so every cue stops. The rest of what was last seen can still be read.
    pub fn fall_silent(&mut self, report: &mut Report) {
        self.stop_observed_cues(report);
        self.own.end(self.predictor.tick(), report);
    }

    /// Ends all that the game has seen begin.
    pub fn end(mut self, report: &mut Report) {
        self.stop_observed_cues(report);
        self.receiver.others().for_each(|seen| report.push(Event::Left { entity: seen.state().id }));
        self.own.end(self.predictor.tick(), report);
    }

    pub fn read_datagram(&mut self, bytes: &[u8], now: Duration, report: &mut Report) -> Result<(), WireError> {
        let (receiver, mut intake) = self.intake(now, report);
        receiver.read_datagram(bytes, &mut intake)
    }

    pub fn read_stream(
        &mut self,
        bytes: &[u8],
        now: Duration,
        report: &mut Report,
    ) -> Result<(EntityId, bool), WireError> {
        let (receiver, mut intake) = self.intake(now, report);
        receiver.read_stream(bytes, &mut intake)
    }

    /// Whether the player's own state has come and is not yet reconciled.
    pub fn has_news(&self) -> bool {
        self.news.any
    }

    /// Brings the prediction into line with the newest confirmed state.
    pub fn reconcile(&mut self, settings: &Settings, report: &mut Report) {
        self.receiver.ack_arrived(self.news.answered);
        report.stats.loss = self.receiver.loss();
        if !std::mem::take(&mut self.news.any) {
            return;
        }
        let ran_late = self.news.verdicts.iter().any(|verdict| verdict.late);
        let oldest_key = self.predictor.pending.front().map(|pending| pending.tick);
        let (rejected, mispredicted) = self.give_verdicts(report);
        let Some(confirmed) = self.receiver.own() else { return };
        let tick = confirmed.tick();
        let overdue = self.predictor.pending.front().is_some_and(|pending| pending.tick <= tick);
        if let Some(due) = oldest_key.filter(|_| overdue || ran_late) {
            self.own.delay(self.predictor.tick(), tick.next().saturating_since(due));
        }
        let (old, _) = self.predictor.shown(false);
        self.news.records.drain(..).for_each(|record| self.own.recorded(record, tick, old, report));
        self.own.confirmed(old, confirmed.state());

        let before = (self.predictor.tick(), position(self.predictor.state()));
        let outcome = self.predictor.confirm(confirmed.state(), tick, self.news.last_key);

        let mut difference = None;
        if let Outcome::Differs(found) = outcome {
            difference = found.filter(|_| settings.prediction && !self.lateness_reported);
            report.stats.replays += u64::from(before.0 >= tick);
            self.replay(settings, report);
            if let (Some(from), Some(to)) = (before.1.filter(|_| before.0 >= tick), position(self.predictor.state())) {
                self.smoothing.correct(from, to);
            }
        }
        // Every update differs until a late key has run, and that is one mistake.
        self.lateness_reported = overdue && (self.lateness_reported || difference.is_some());
        if difference.is_some() || mispredicted.is_some() {
            report.stats.rollbacks += 1;
            let difference = difference.unwrap_or(Difference::Verdict);
            report.push(Event::RolledBack { tick, difference, rejected: mispredicted });
        }
        let pending = self.predictor.pending.front().map(|pending| pending.key);
        let missed_records = std::mem::take(&mut self.news.missed_records);
        let settled = Settled { tick, pending, rejected: &rejected, missed_records };
        self.own.settle(&settled, self.predictor.state(), report);
        let shown_stands = matches!(outcome, Outcome::Same) && settings.prediction && !self.unshown;
        // Each replay runs a late key one tick later, so what it starts may end on the very next tick, again and
        // again. Showing that tick alone keeps it from flickering.
        self.unshown = (overdue || ran_late) && rejected.is_empty() && settings.prediction && !self.is_stalled();
        match self.unshown {
            true => {}
            false if shown_stands => self.own.keep(self.predictor.tick(), report),
            false => self.show(settings.prediction, settings, report),
        }
    }

    /// The tick up to which to predict now, if that is past the last, and whether the clock has jumped to it.
    pub fn plan(&mut self, report: &mut Report) -> Option<(Tick, bool)> {
        let target = self.clock.due()?.min(self.horizon());
        if target <= self.predictor.tick() {
            return None;
        }
        let ticks = self.issued.replace(target).map(|issued| target.saturating_since(issued));
        let jumped = ticks.is_none_or(|ticks| ticks.get() as f64 > self.clock.jump());
        match ticks {
            Some(ticks) if jumped => {
                report.stats.jumps += 1;
                report.push(Event::Jumped { ticks });
            }
            Some(_) => self.clock.note_lateness(self.next_sent_tick()),
            None => {}
        }
        Some((target, jumped))
    }

    /// Whether it has gone as far past the confirmed state as it may.
    pub fn is_stalled(&self) -> bool {
        self.predictor.tick() >= self.horizon()
    }

    /// Predicts one tick. One that a jump passes over has gone by on the server, so it takes no `input`: it keeps
    /// the last steering, and commands wait.
    pub fn predict(&mut self, input: Option<Steering>, settings: &Settings, report: &mut Report) {
        if settings.replay_always {
            self.replay(settings, report);
            if !self.unshown {
                self.show(true, settings, report);
            }
        }
        let steering = input.or(self.predictor.state().avatar.map(|avatar| avatar.steering)).unwrap_or_default();
        let commands = if input.is_some() { &mut self.commands } else { &mut VecDeque::new() };
        self.predictor.predict(steering, commands, settings.prediction, report);
        self.own.predicted(self.predictor.events(), settings.prediction, report);
        let corrected = std::mem::take(&mut self.unshown);
        self.show(corrected, settings, report);

        let tick = self.predictor.tick();
        let view_lag = ((tick.get() as f64 - self.clock.view()) * f64::from(limits::SUBTICKS)).round() as u16;
        self.uplink.push_sample(tick, Sample { steering, view_lag });
        report.stats.samples += 1;
        report.stats.lead = tick.saturating_since(self.predictor.confirmed_tick()).get() as f32;
    }

    pub fn send(&mut self, now: Duration, elapsed: Duration, transport: &mut dyn Transport, report: &mut Report) {
        self.uplink.send(now, &self.predictor.pending, &mut self.receiver, transport, &mut report.stats);
        self.clock.advance_view();
        self.own.spawns.pass(self.clock.view());
        self.smoothing.decay(elapsed);
    }

    /// When there is next something to send.
    pub fn next_update(&self) -> Duration {
        let tick = self.clock.time_of(self.next_sent_tick()).filter(|_| !self.is_stalled());
        tick.unwrap_or(Duration::MAX).min(self.uplink.next_heartbeat())
    }

    /// Shows the predicted state or, with prediction off, the confirmed one.
    pub fn show(&mut self, corrected: bool, settings: &Settings, report: &mut Report) {
        let (state, tick) = self.predictor.shown(settings.prediction);
        self.own.show(state, tick, corrected, report);
    }

    pub fn pose(&self, id: EntityId, settings: &Settings) -> Option<Pose> {
        let rate = self.rules.tick_rate();
        if id != self.entity {
            return interpolate(self.receiver.get(id)?.trail(), self.clock.view(), self.interval, rate);
        }
        let avatar = self.own.shown()?.avatar?;
        let to = avatar.position.get();
        if !settings.prediction {
            return Some(Pose { position: to, aim: avatar.steering.aim() });
        }
        let from = position(self.predictor.previous_state()).unwrap_or(to);
        Some(self.smoothing.pose(from, to, self.clock.past(self.predictor.tick()), avatar.steering, rate))
    }

    /// The tick, with its fraction, at which the player's own avatar and spawns are drawn.
    pub fn own_time(&self, settings: &Settings) -> f64 {
        let tick = self.predictor.shown(settings.prediction).1;
        tick.get() as f64 - 1.0 + f64::from(self.clock.past(tick))
    }

    pub fn footprint(&self) -> usize {
        self.receiver.footprint() + self.predictor.len() + self.own.len() + self.uplink.len() + self.commands.len()
    }

    fn stop_observed_cues(&mut self, report: &mut Report) {
        let mut changes = Changes { rules: &self.rules, tick: self.predictor.tick(), hints: &[], report };
        self.receiver.others().for_each(|seen| changes.vanish(seen.state()));
        self.receiver.forget_cues();
    }

    /// The ticks before it wait for its packet, so it does no harm to predict them only then.
    fn next_sent_tick(&self) -> Tick {
        self.uplink.rate.next_after(self.predictor.tick())
    }

    fn horizon(&self) -> Tick {
        self.predictor.confirmed_tick() + self.rules.tick_rate().ticks(limits::PREDICTION)
    }

    fn replay(&mut self, settings: &Settings, report: &mut Report) {
        self.predictor.replay();
        self.own.replayed(self.predictor.events(), settings.prediction, report);
    }

    /// Returns the keys that were rejected, and the first of them that had been predicted.
    fn give_verdicts(&mut self, report: &mut Report) -> (SmallVec<[Key; 4]>, Option<Key>) {
        let (mut rejected, mut mispredicted) = (SmallVec::new(), None);
        for KeyVerdict { ability, refusal, late } in self.news.verdicts.drain(..) {
            let Some(pending) = self.predictor.pending.pop_front() else { break };
            let key = pending.key;
            report.stats.late_keys += u64::from(late);
            if let Some(reason) = refusal {
                rejected.push(key);
                mispredicted = mispredicted.or(pending.predicted.then_some(key));
                report.stats.rejected += 1;
                report.push(Event::Rejected { key, ability, reason });
            } else {
                report.stats.confirmed += 1;
                report.push(Event::Confirmed { key, ability });
            }
        }
        (rejected, mispredicted)
    }

    fn intake<'a>(&'a mut self, now: Duration, report: &'a mut Report) -> (&'a mut Receiver, Intake<'a>) {
        let Self { rules, receiver, predictor, own, clock, uplink, news, .. } = self;
        let (next_key, spawns) = (predictor.next_key, &mut own.spawns);
        (receiver, Intake { rules, now, next_key, news, clock, uplink, spawns, report })
    }
}

/// The parts that last as long as one connection.
fn link(rules: &Rules, welcome: &Welcome, settings: &Settings, now: Duration) -> (Clock, Uplink, News, u32) {
    let rate = rules.tick_rate();
    let down = SendRate::new(Some(welcome.send_rate), rate);
    let up = SendRate::new(settings.send_rate.or(Some(down.get())), rate);
    let news = News { last_key: Key::new(welcome.next_key.get() - 1), ..News::default() };
    (Clock::new(rate, up, down, now), Uplink::new(up, rate, welcome.next_key), news, down.interval())
}

fn position(state: &EntityState) -> Option<[f32; 3]> {
    state.avatar.map(|avatar| avatar.position.get())
}
