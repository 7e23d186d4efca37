//! The player's own entity, run ahead of the server and replayed when the two differ.

mod compare;
mod ledger;

use std::collections::VecDeque;

use portent_protocol::internal::limits;
use portent_sim::{
    AbilityId, Command, EntityId, Key, Refusal, Rules, Tick, World,
    internal::{EntityState, NetPolicy, RulesInternal, Steering, WorldInternal},
};

pub(crate) use self::ledger::Ledger;
use crate::{Difference, Event, WorldEvent, event::Report};

/// Commands issued in one tick: half of what the server runs, since late ones may share a tick there.
const ISSUED_PER_TICK: usize = limits::KEYS_PER_TICK / 2;
/// The activations of `local_only` abilities are numbered from here, apart from all real keys.
const FIRST_LOCAL_KEY: Key = Key::new(1 << 62);

pub(crate) struct Predictor {
    entity: EntityId,
    world: World,
    /// The last confirmed state, with the `local_only` runs of that tick.
    base: Frame,
    /// What was predicted for each tick after the base.
    frames: VecDeque<Frame>,
    /// Frames to use again, with the memory of their lists.
    spare: Vec<Frame>,
    /// The keys that have no verdict, in order.
    pub pending: VecDeque<PendingKey>,
    pub next_key: Key,
    next_local_key: Key,
    /// The last key that the world has run.
    last_run: Key,
    /// The tick in which the last replay ran late keys, until its events are taken.
    late_tick: Option<Tick>,
}

pub(crate) struct PendingKey {
    pub key: Key,
    pub tick: Tick,
    pub command: Command,
    /// The game was shown its outcome.
    pub predicted: bool,
    /// When it was last run, only the server could tell what it does.
    unknown: bool,
}

#[derive(Default)]
struct Frame {
    tick: Tick,
    steering: Steering,
    local: Vec<LocalCommand>,
    /// At the end of the tick.
    state: EntityState,
    last_key: Key,
}

/// A command to a `local_only` ability.
struct LocalCommand {
    key: Key,
    command: Command,
    /// The first real key that was issued after it.
    before: Key,
}

/// How the server's state compares with what was predicted for its tick.
#[derive(Clone, Copy)]
pub(crate) enum Outcome {
    Same,
    /// It needs a replay. With a difference, the prediction was wrong; with none, the server only had news.
    Differs(Option<Difference>),
}

impl Predictor {
    pub fn new(world: World, entity: EntityId, next_key: Key) -> Self {
        let (base, frames, spare, pending, last_run) = Default::default();
        Self {
            entity,
            world,
            base,
            frames,
            spare,
            pending,
            next_key,
            next_local_key: FIRST_LOCAL_KEY,
            last_run,
            late_tick: None,
        }
    }

    /// The last tick predicted.
    pub fn tick(&self) -> Tick {
        self.latest().tick
    }

    pub fn confirmed_tick(&self) -> Tick {
        self.base.tick
    }

    pub fn state(&self) -> &EntityState {
        &self.latest().state
    }

    /// The latest predicted state or else the confirmed one, with its tick.
    pub fn shown(&self, predicted: bool) -> (&EntityState, Tick) {
        let frame = if predicted { self.latest() } else { &self.base };
        (&frame.state, frame.tick)
    }

    /// The state one tick before [`Self::state`], if there is one.
    pub fn previous_state(&self) -> &EntityState {
        &self.frames.iter().nth_back(1).unwrap_or(&self.base).state
    }

    pub fn len(&self) -> usize {
        self.frames.len() + self.spare.len() + self.pending.len()
    }

    /// What the ticks predicted or replayed since the last call did to the entity.
    pub fn events(&mut self) -> impl Iterator<Item = WorldEvent> {
        let entity = self.entity;
        let late = self.late_tick.take().map(|tick| (tick, self.world.rules().clone()));
        let is_undone = move |event: &WorldEvent| {
            let local = |rules| event.cause.ability.is_some_and(|ability| is_local(rules, ability));
            late.as_ref().is_some_and(|(tick, rules)| event.tick == *tick && local(rules))
        };
        self.world.drain_events().filter(move |event| event.entity == entity && !is_undone(event))
    }

    /// Predicts the next tick, and issues in it the first of `commands`. Unless it `judges`, each is sent whatever
    /// the predicted state says of it.
    pub fn predict(&mut self, steering: Steering, commands: &mut VecDeque<Command>, judges: bool, report: &mut Report) {
        let mut frame = self.spare.pop().unwrap_or_default();
        (frame.tick, frame.steering) = (self.tick().next(), steering);
        frame.local.clear();
        self.begin(&frame);
        for _ in 0..ISSUED_PER_TICK.min(limits::PENDING_KEYS - self.pending.len()) {
            let Some(command) = commands.pop_front() else { break };
            self.issue(command, &mut frame, judges, report);
        }
        self.end(frame);
    }

    /// Takes `state` as the truth of `tick`, at which the server had run the keys up to `last_key`.
    pub fn confirm(&mut self, state: &EntityState, tick: Tick, last_key: Key) -> Outcome {
        let passed = self.frames.partition_point(|frame| frame.tick <= tick);
        self.spare.extend(self.frames.drain(..passed));
        let rules = self.world.rules();
        let predicted = self.spare.last().filter(|_| passed > 0).unwrap_or(&self.base);
        let local: Vec<_> = predicted.state.runs.iter().filter(|run| is_local(rules, run.ability)).cloned().collect();

        let outcome = if passed == 0 || predicted.tick != tick {
            Outcome::Differs(None)
        } else if predicted.last_key == last_key && compare::same(rules, &predicted.state, state) {
            Outcome::Same
        } else {
            Outcome::Differs(compare::misprediction(rules, &self.base.state, &predicted.state, state))
        };
        self.base.state.clone_from(state);
        self.base.state.runs.extend(local);
        (self.base.tick, self.base.last_key) = (tick, last_key);
        outcome
    }

    /// Restores the confirmed state and runs every later tick and key again.
    pub fn replay(&mut self) {
        self.world.restore(&self.base.state, self.base.tick);
        self.last_run = self.base.last_key;
        let has_late_key = self.pending.iter().any(|it| it.key > self.base.last_key && it.tick <= self.base.tick);
        for index in 0..self.frames.len() {
            let Some(frame) = self.frames.pop_front() else { break };
            if index == 0 && has_late_key {
                self.replay_late_keys(frame);
            } else {
                self.begin(&frame);
                self.end(frame);
            }
        }
    }

    /// Replays the tick in which late keys run. They are late only for the server: `local_only` abilities have heard
    /// them on time, and must not hear them again. So the local runs stay as they were predicted for this tick.
    fn replay_late_keys(&mut self, frame: Frame) {
        let rules = self.world.rules().clone();
        let local: Vec<_> = frame.state.runs.iter().filter(|run| is_local(&rules, run.ability)).cloned().collect();
        self.begin(&frame);
        self.end(frame);
        let Some(frame) = self.frames.back_mut() else { return };
        frame.state.runs.retain(|run| !is_local(&rules, run.ability));
        frame.state.runs.extend(local);
        self.world.restore(&frame.state, frame.tick);
        self.late_tick = Some(frame.tick);
    }

    fn latest(&self) -> &Frame {
        self.frames.back().unwrap_or(&self.base)
    }

    /// Steps 1 to 4. A key whose tick has passed runs now, as it will on the server.
    fn begin(&mut self, frame: &Frame) {
        self.world.begin_tick();
        self.world.set_steering(self.entity, frame.steering);
        let unrun = self.pending.partition_point(|pending| pending.key <= self.last_run);
        let mut local = frame.local.iter().peekable();
        for pending in self.pending.range_mut(unrun..).take_while(|pending| pending.tick <= frame.tick) {
            while let Some(earlier) = local.next_if(|local| local.before <= pending.key) {
                self.world.command(self.entity, earlier.key, earlier.command);
            }
            let verdict = self.world.command(self.entity, pending.key, pending.command);
            (pending.unknown, self.last_run) = (verdict.result == Err(Refusal::Unknown), pending.key);
        }
        for later in local {
            self.world.command(self.entity, later.key, later.command);
        }
    }

    fn end(&mut self, mut frame: Frame) {
        self.world.end_tick();
        if let Some(state) = self.world.state(self.entity) {
            frame.state.clone_from(state);
        }
        frame.last_key = self.last_run;
        self.frames.push_back(frame);
    }

    fn issue(&mut self, command: Command, frame: &mut Frame, judges: bool, report: &mut Report) {
        let activated = match command {
            Command::Activate(ability) | Command::ActivateAt(ability, _) => Some(ability),
            _ => None,
        };
        let subject = if let Command::Cancel(ability) = command { Some(ability) } else { activated };
        let local = subject.is_some_and(|ability| is_local(self.world.rules(), ability));
        let key = if local { self.next_local_key } else { self.next_key };
        let result = self.world.command(self.entity, key, command).result;
        let unknown = result == Err(Refusal::Unknown);

        if let (Some(ability), Err(reason)) = (activated, result)
            && (local || (judges && !unknown && self.is_certain()))
        {
            report.stats.refused += 1;
            report.push(Event::Refused { ability, reason });
        } else if local {
            self.next_local_key = key.next();
            frame.local.push(LocalCommand { key, command, before: self.next_key });
        } else {
            let predicted = judges && result.is_ok();
            self.pending.push_back(PendingKey { key, tick: frame.tick, command, predicted, unknown });
            (self.last_run, self.next_key) = (key, key.next());
            report.stats.keys += 1;
            report.push(Event::Issued { key, command, predicted });
        }
    }

    /// Whether the server is doing nothing for this player that the prediction has had to leave out.
    fn is_certain(&self) -> bool {
        // A server-only run is there only for what it blocks, and may last for ever.
        let rules = self.world.rules().data();
        let mut runs = self.world.state(self.entity).into_iter().flat_map(|state| &state.runs);
        let suspended = runs.any(|run| run.suspended && rules[run.ability].net != NetPolicy::ServerOnly);
        !suspended && !self.pending.iter().any(|pending| pending.unknown)
    }
}

pub(crate) fn is_local(rules: &Rules, ability: AbilityId) -> bool {
    rules.data().abilities.get(ability.index()).is_some_and(|ability| ability.net == NetPolicy::LocalOnly)
}
