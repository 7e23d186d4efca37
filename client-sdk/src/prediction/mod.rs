//! The player's own entity, run ahead of the server and replayed when the two differ.

mod aside;
mod compare;
mod ledger;

use std::collections::VecDeque;

use portent_protocol::internal::limits;
use portent_sim::{
    AbilityId, Command, EntityId, Key, Refusal, Rules, Tick, World,
    internal::{
        EntityState, Flight, NetPolicy, PreviewInternal, RulesInternal, Shown, Steering, WorldInternal, prefetch,
        prefetch_deque,
    },
};

pub(crate) use self::{aside::Upcoming, ledger::Ledger};
use crate::{Difference, Event, WorldEvent, event::Output};

/// Commands issued in one tick: half of what the server runs, since late ones may share a tick there.
pub(crate) const ISSUED_PER_TICK: usize = limits::KEYS_PER_TICK / 2;
/// The activations of `local_only` abilities are numbered from here, apart from all real keys.
const FIRST_LOCAL_KEY: Key = Key::new(1 << 62);

pub(crate) struct Predictor {
    entity: EntityId,
    /// Holds only the player's entity, as of the last tick predicted.
    world: World,
    /// The world in which hits are foreseen, once that has been needed.
    preview: Option<Box<World>>,
    /// The last confirmed state, with the `local_only` runs of that tick.
    base: PredictedTick,
    /// What was predicted for each tick after the base. They are large and move on every tick, so they are boxed.
    ticks: VecDeque<Box<PredictedTick>>,
    /// Old ones to use again. They mostly share their lists with the newest state already.
    #[expect(clippy::vec_box, reason = "they come from `ticks` and go back there")]
    spare: Vec<Box<PredictedTick>>,
    /// The keys that have no verdict, in order.
    pub pending: VecDeque<PendingKey>,
    /// The key that the next command gets.
    pub next_key: Key,
    /// The same for a command to a `local_only` ability.
    next_local_key: Key,
    /// The last key that the world has run.
    last_run: Key,
    /// The tick in which late keys last ran, until its events are taken.
    late_tick: Option<Tick>,
}

/// A command that has been issued, and has no verdict yet.
pub(crate) struct PendingKey {
    pub key: Key,
    /// The tick in which it was issued.
    pub tick: Tick,
    pub command: Command,
    /// The game was shown its outcome.
    pub predicted: bool,
    /// When it was last run, only the server could tell what it does.
    pub unknown: bool,
}

/// The input and the result of one tick. With the pending keys, it is enough to run that tick again.
#[derive(Default)]
struct PredictedTick {
    tick: Tick,
    steering: Steering,
    /// The targets as they were on the screen, so that a replay judges them alike.
    shown: Shown,
    /// The commands to `local_only` abilities that were issued in it.
    local: Vec<LocalCommand>,
    /// The state at the end of the tick.
    state: EntityState,
    /// The last key that had run by then.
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
pub(crate) enum Comparison {
    Same,
    /// It needs a replay. With a difference, the prediction was wrong; with none, the server only had news.
    Differs(Option<Difference>),
}

impl Predictor {
    pub fn new(world: World, entity: EntityId, next_key: Key) -> Self {
        Self {
            entity,
            world,
            preview: None,
            base: PredictedTick::default(),
            ticks: VecDeque::new(),
            spare: Vec::new(),
            pending: VecDeque::new(),
            next_key,
            next_local_key: FIRST_LOCAL_KEY,
            last_run: Key::default(),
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

    pub fn confirmed_state(&self) -> &EntityState {
        &self.base.state
    }

    /// The state of the last tick predicted.
    pub fn state(&self) -> &EntityState {
        &self.latest().state
    }

    /// What was predicted for a tick after the confirmed one.
    pub fn state_at(&self, tick: Tick) -> Option<&EntityState> {
        let step = self.ticks.get(tick.get().checked_sub(self.base.tick.next().get())? as usize)?;
        Some(&step.state)
    }

    /// The latest predicted state or else the confirmed one, with its tick.
    pub fn shown(&self, predicted: bool) -> (&EntityState, Tick) {
        let step = if predicted { self.latest() } else { &self.base };
        (&step.state, step.tick)
    }

    /// The state one tick before [`Self::state`], if there is one.
    pub fn previous_state(&self) -> &EntityState {
        &self.before_latest().state
    }

    /// Fetches the tick that the server is about to confirm, the latest, and the world.
    pub fn prefetch(&self) {
        for step in self.ticks.front().into_iter().chain(self.ticks.back()).chain(self.spare.last()) {
            prefetch(step.as_ref());
        }
        prefetch_deque(&self.pending);
        self.world.prefetch();
    }

    pub fn len(&self) -> usize {
        self.ticks.len() + self.spare.len() + self.pending.len()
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
    /// the predicted state says of it. If late keys must run in that tick, the commands wait for the next.
    pub fn predict(
        &mut self,
        steering: Steering,
        shown: Shown,
        commands: &mut VecDeque<Command>,
        judges: bool,
        output: &mut Output,
    ) {
        let mut step = self.spare.pop().unwrap_or_default();
        step.tick = self.tick().next();
        step.steering = steering;
        step.shown = shown;
        step.local.clear();
        // A replay shows no hit again.
        self.world.take_wish_for_preview();
        if self.has_late_key() {
            // The server has passed the prediction, so no replay has run them. Local runs stand still for this tick.
            step.state.clone_from(self.state());
            return self.run_late_keys(step);
        }
        self.begin_tick(&step);
        for _ in 0..ISSUED_PER_TICK.min(limits::PENDING_KEYS - self.pending.len()) {
            let Some(command) = commands.pop_front() else { break };
            self.issue(command, &mut step, judges, output);
        }
        self.end_tick(step);
    }

    /// Tells the prediction of the spawns and the other entities in view, some of which may stand in its way.
    pub fn set_surroundings<'a>(
        &mut self,
        spawns: impl Iterator<Item = Flight>,
        others: impl Iterator<Item = &'a EntityState>,
    ) {
        self.world.set_surroundings(spawns, others);
    }

    /// The course on which a projectile leaves the level in `tick`, if it rebounds then.
    pub fn rebound(&self, flight: &Flight, tick: Tick) -> Option<Flight> {
        self.world.rebound(flight, tick)
    }

    /// The player has been moved to another entity. The next confirmed state replaces all that was predicted, and the
    /// keys without a verdict run again on that.
    pub fn change_entity(&mut self, entity: EntityId) {
        self.entity = entity;
        self.preview = None;
        for step in self.ticks.iter_mut().map(Box::as_mut).chain([&mut self.base]) {
            step.local.clear();
            step.state.runs.clear();
        }
    }

    /// Takes `state` as the truth of `tick`, at which the server had run the keys up to `last_key`.
    pub fn confirm(&mut self, state: &EntityState, tick: Tick, last_key: Key) -> Comparison {
        let passed = self.ticks.iter().take_while(|step| step.tick <= tick).count();
        self.spare.extend(self.ticks.drain(..passed));
        let rules = self.world.rules();
        let predicted = match self.spare.last() {
            Some(last_passed) if passed > 0 => last_passed.as_ref(),
            _ => &self.base,
        };
        let local: Vec<_> = predicted.state.runs.iter().filter(|run| is_local(rules, run.ability)).cloned().collect();

        let outcome = if passed == 0 || predicted.tick != tick || predicted.state.id != state.id {
            Comparison::Differs(None)
        } else if predicted.last_key == last_key && compare::same(rules, &predicted.state, state) {
            Comparison::Same
        } else {
            Comparison::Differs(compare::misprediction(rules, &self.base.state, &predicted.state, state))
        };
        self.base.state.clone_from(state);
        self.base.state.runs.extend(local);
        self.base.tick = tick;
        self.base.last_key = last_key;
        outcome
    }

    /// Restores the confirmed state and runs every later tick and key again.
    pub fn replay(&mut self) {
        self.world.restore(&self.base.state, self.base.tick);
        self.last_run = self.base.last_key;
        for _ in 0..self.ticks.len() {
            let Some(step) = self.ticks.pop_front() else { break };
            if self.has_late_key() {
                self.run_late_keys(step);
            } else {
                self.begin_tick(&step);
                self.end_tick(step);
            }
        }
    }

    /// Whether the server has passed the tick of a key that the world has yet to run.
    fn has_late_key(&self) -> bool {
        self.pending.iter().any(|pending| pending.key > self.last_run && pending.tick <= self.base.tick)
    }

    /// Runs the tick in which late keys run. They are late only for the server: `local_only` abilities have heard
    /// them on time, and must not hear them again. So the local runs stay as `step` has them.
    fn run_late_keys(&mut self, step: Box<PredictedTick>) {
        let rules = self.world.rules().clone();
        let local: Vec<_> = step.state.runs.iter().filter(|run| is_local(&rules, run.ability)).cloned().collect();
        self.begin_tick(&step);
        self.end_tick(step);
        let Some(step) = self.ticks.back_mut() else { return };
        step.state.runs.retain(|run| !is_local(&rules, run.ability));
        step.state.runs.extend(local);
        self.world.restore(&step.state, step.tick);
        self.late_tick = Some(step.tick);
    }

    fn latest(&self) -> &PredictedTick {
        self.ticks.back().map_or(&self.base, Box::as_ref)
    }

    fn before_latest(&self) -> &PredictedTick {
        self.ticks.iter().nth_back(1).map_or(&self.base, Box::as_ref)
    }

    /// Runs a tick's timers and waits, and then the commands that are already issued. A key whose tick has passed runs
    /// now, as it will on the server.
    fn begin_tick(&mut self, step: &PredictedTick) {
        self.world.set_shown(step.shown.clone());
        self.world.begin_tick();
        self.world.set_steering(self.entity, step.steering);
        let unrun = self.pending.partition_point(|pending| pending.key <= self.last_run);
        let mut local = step.local.iter().peekable();
        for pending in self.pending.range_mut(unrun..).take_while(|pending| pending.tick <= step.tick) {
            while let Some(earlier) = local.next_if(|local| local.before <= pending.key) {
                self.world.command(self.entity, earlier.key, earlier.command);
            }
            let verdict = self.world.command(self.entity, pending.key, pending.command);
            pending.unknown = verdict.result == Err(Refusal::Unknown);
            self.last_run = pending.key;
        }
        for later in local {
            self.world.command(self.entity, later.key, later.command);
        }
    }

    /// Runs the tick's movement, and keeps the resulting state.
    fn end_tick(&mut self, mut step: Box<PredictedTick>) {
        self.world.end_tick();
        if let Some(state) = self.world.state(self.entity) {
            step.state.clone_from(state);
        }
        step.last_key = self.last_run;
        self.ticks.push_back(step);
    }

    /// Runs a new command. It is then refused, kept as a local one, or given a key for the server.
    fn issue(&mut self, command: Command, step: &mut PredictedTick, judges: bool, output: &mut Output) {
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
            && (local || (judges && !unknown && self.is_certain(&self.world)))
        {
            output.stats.refused += 1;
            output.push(Event::Refused { ability, reason });
        } else if local {
            self.next_local_key = key.next();
            step.local.push(LocalCommand { key, command, before: self.next_key });
        } else {
            let predicted = judges && result.is_ok();
            self.pending.push_back(PendingKey { key, tick: step.tick, command, predicted, unknown });
            self.last_run = key;
            self.next_key = key.next();
            output.stats.keys += 1;
            output.push(Event::Issued { key, command, predicted });
        }
    }

    /// Whether the server is doing nothing for this player that the prediction has had to leave out.
    fn is_certain(&self, world: &World) -> bool {
        // A server-only run is there only for what it blocks, and may last for ever.
        let rules = world.rules().data();
        let mut runs = world.state(self.entity).into_iter().flat_map(|state| &state.runs);
        let suspended = runs.any(|run| run.suspended && rules[run.ability].net != NetPolicy::ServerOnly);
        !suspended && !self.pending.iter().any(|pending| pending.unknown)
    }
}

pub(crate) fn is_local(rules: &Rules, ability: AbilityId) -> bool {
    rules.data().abilities.get(ability.index()).is_some_and(|ability| ability.net == NetPolicy::LocalOnly)
}
