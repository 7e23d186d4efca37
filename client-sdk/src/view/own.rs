//! The player's own entity as the game has been told it.

use std::time::Duration;

use portent_protocol::internal::{Lasting, Record, limits};
use portent_sim::{
    AbilityChange, AbilityId, Cause, CuePhase, EffectChange, EntityId, EventKind, Key, Removal, Rules, Tick, Ticks,
    internal::{AbilityChangeInternal, AttributeState, EntityState, EventKindInternal, Num, prefetch},
};
use smallvec::SmallVec;

use super::{Changes, Spawns, missed::Missed};
use crate::{
    WorldEvent,
    event::Output,
    prediction::{Ledger, is_local},
};

/// How long the past is remembered while keys stay late. By default, a room drops a client that is silent for so long.
const DELAY_MAX: Duration = Duration::from_secs(10);

/// Turns predictions, replays and the server's records into events, each once. What leaves a trace in the state is
/// found by comparing states, and the rest passes through the ledger.
pub(crate) struct OwnView {
    rules: Rules,
    entity: EntityId,
    /// The state that the game can read, and that its events add up to. None before the first.
    shown: Option<EntityState>,
    ledger: Ledger,
    missed: Missed,
    /// A late key puts off all that follows from it. Until the server has reached this tick, what the game has been
    /// told may therefore come about once more, and nothing that would recognise it is forgotten.
    delayed_until: Tick,
    /// Events since the last showing. They give the causes of the changes that comparing states finds.
    hints: Vec<(Cause, EventKind)>,
    /// The runs that the game has seen start and not end.
    open_runs: Vec<OpenRun>,
    pub spawns: Spawns,
}

struct OpenRun {
    ability: AbilityId,
    /// Its identity is that of the run.
    cause: Cause,
}

/// What the server's newest update has decided.
pub(crate) struct Settled<'a> {
    /// The confirmed tick.
    pub tick: Tick,
    /// The first key without a verdict.
    pub pending: Option<Key>,
    /// Keys that have just been rejected.
    pub rejected: &'a [Key],
    /// Some records before this update were missed.
    pub missed_records: bool,
}

impl OwnView {
    pub fn new(rules: &Rules, entity: EntityId) -> Self {
        Self {
            rules: rules.clone(),
            entity,
            shown: None,
            ledger: Ledger::default(),
            missed: Missed::default(),
            delayed_until: Tick::default(),
            hints: Vec::new(),
            open_runs: Vec::new(),
            spawns: Spawns::new(rules, entity),
        }
    }

    pub fn shown(&self) -> Option<&EntityState> {
        self.shown.as_ref()
    }

    pub fn len(&self) -> usize {
        self.ledger.len() + self.missed.len() + self.open_runs.len() + self.spawns.len()
    }

    pub fn prefetch(&self) {
        self.ledger.prefetch();
        self.spawns.prefetch();
        prefetch(self.open_runs.as_slice());
    }

    /// Takes in the events of a tick that is predicted for the first time. Unless prediction is `shown`, only
    /// `local_only` abilities get through.
    pub fn predicted(&mut self, events: impl Iterator<Item = WorldEvent>, shown: bool, output: &mut Output) {
        for WorldEvent { tick, cause, kind, .. } in events {
            if !shown && !self.is_local(cause) {
                continue;
            }
            if !Ledger::keeps(&kind) {
                self.hints.push((cause, kind));
            } else if tick <= self.delayed_until && self.is_local(cause) && self.ledger.has_earlier(tick, cause, &kind)
            {
                // No record will ever settle a local event, so its first time stands.
            } else if self.ledger.predicted(tick, cause, &kind) {
                self.tell(tick, cause, kind, output);
            }
        }
    }

    /// Takes in the events of a replay. Only those that the ledger tracks, and removals, are kept. The others would be
    /// given as the cause of changes that the server's news made.
    pub fn replayed(&mut self, events: impl Iterator<Item = WorldEvent>, shown: bool, output: &mut Output) {
        self.ledger.begin_replay();
        self.predicted(events.filter(|event| Ledger::keeps(&event.kind) || is_removal(&event.kind)), shown, output);
    }

    /// Notes that a key is this `late`, while the prediction has reached `tick`. What has been shown will happen that
    /// much later on the server, so it must not be shown again until then. The wait is doubled for `local_only` runs:
    /// the late key may trigger one again, and that one ends within the same lateness once more.
    pub fn delay(&mut self, tick: Tick, late: Ticks) {
        self.delayed_until = self.delayed_until.max(tick + late + late);
    }

    /// Notes that the server's state has gone from `old` to `new`.
    pub fn confirmed(&mut self, old: &EntityState, new: &EntityState) {
        if let Some(shown) = &self.shown {
            self.missed.confirm(&self.rules, old, new, shown);
        }
    }

    /// Takes in a record of the update of the tick `confirmed`. The server's state before that update was `old`.
    pub fn recorded(&mut self, record: Record, confirmed: Tick, old: &EntityState, output: &mut Output) {
        let Record { tick, cause, kind } = record;
        let stale = confirmed.saturating_since(tick) > self.rules.tick_rate().ticks(limits::BURST_LIFE);
        if Lasting::begun_by(cause, &kind).is_some() {
            if !stale && let Some(shown) = &self.shown {
                self.missed.begun(&self.rules, (cause, kind), old, shown);
            }
            return;
        }
        let news = self.ledger.recorded(cause, &kind);
        match kind {
            EventKind::Cue { .. } if stale => {}
            // Even one that was predicted brings its id.
            EventKind::Launched { .. } => self.tell(tick, cause, kind, output),
            _ if is_removal(&kind) => self.hints.push((cause, kind)),
            _ if news => self.tell(tick, cause, kind, output),
            _ => {}
        }
    }

    /// Takes back the predicted events that the server's state shows not to have happened.
    pub fn settle(&mut self, settled: &Settled<'_>, predicted: &EntityState, output: &mut Output) {
        let entity = self.entity;
        let rules = &self.rules;
        let own_key = |cause: Cause| if cause.source == Some(entity) { cause.key } else { None };
        let local = |cause: Cause| cause.ability.is_some_and(|ability| is_local(rules, ability));
        let patience = settled.tick - rules.tick_rate().ticks(limits::PREDICTION);
        let remembered = settled.tick - rules.tick_rate().ticks(DELAY_MAX);
        if settled.missed_records {
            self.ledger.miss_records();
        }
        let is_delayed = settled.tick < self.delayed_until;
        self.missed.forget_through(if is_delayed { remembered } else { settled.tick });
        let unrecorded = self.ledger.unrecorded(settled.tick, |entry| {
            let unanswered = own_key(entry.cause).zip(settled.pending).is_some_and(|(key, pending)| key >= pending);
            // The server may yet do what a suspended run was predicted to.
            let suspended = predicted.runs.iter().any(|run| run.suspended && Some(run.ability) == entry.cause.ability);
            if local(entry.cause) {
                is_delayed && entry.tick >= remembered
            } else {
                unanswered || (suspended && entry.tick >= patience)
            }
        });
        for entry in unrecorded {
            let rejected = own_key(entry.cause).is_some_and(|key| settled.rejected.contains(&key));
            if local(entry.cause) || (entry.in_doubt && !rejected) {
                continue;
            }
            match entry.kind {
                EventKind::Cue { tag, magnitude, place, .. } => {
                    let cancel = EventKind::cue(tag, CuePhase::Cancel, magnitude, place);
                    output.push_world(entity, entry.tick, entry.cause, cancel);
                }
                EventKind::Launched { spawn, .. } => self.spawns.cancel(spawn, output),
                _ => {}
            }
        }
        self.spawns.settle(settled.tick, output);
    }

    /// Shows `state`, and tells the game how it differs from what was shown.
    pub fn show(&mut self, state: &EntityState, tick: Tick, corrected: bool, output: &mut Output) {
        let mut changes = Changes { rules: &self.rules, tick, hints: &self.hints, output };
        match &mut self.shown {
            Some(shown) => {
                // The server keeps no record of an expiry.
                changes.came_and_went(self.entity, &self.missed.take(&self.rules, state), Removal::Expired);
                self.missed.show(&self.rules, shown, state, tick);
                changes.between(shown, state, corrected);
                replace(shown, state);
            }
            None => {
                changes.appear(state);
                self.shown = Some(state.clone());
            }
        }
        self.keep(tick, output);
    }

    /// Keeps the shown state. A run that the game has seen start, and that is not in it, is reported as cancelled.
    pub fn keep(&mut self, tick: Tick, output: &mut Output) {
        if let Some(shown) = &self.shown {
            let mut changes = Changes { rules: &self.rules, tick, hints: &self.hints, output };
            changes.came_and_went(self.entity, &self.missed.take(&self.rules, shown), Removal::Expired);
            // No correction takes a local run away, and the confirmed state may not have it yet.
            let is_gone =
                |run: &mut OpenRun| shown.run(run.cause.identity).is_none() && !is_local(&self.rules, run.ability);
            for run in self.open_runs.extract_if(.., is_gone) {
                cancel(self.entity, run, tick, output);
            }
        }
        self.hints.clear();
    }

    /// Ends all that the game has seen begin.
    pub fn end(&mut self, tick: Tick, output: &mut Output) {
        self.end_cues_and_runs(tick, output);
        self.spawns.end(tick, output);
    }

    /// Forgets the entity that the player had. The spawns stay on screen.
    pub fn change_entity(&mut self, entity: EntityId, tick: Tick, output: &mut Output) {
        self.end_cues_and_runs(tick, output);
        let old = std::mem::replace(self, Self::new(&self.rules, entity));
        self.spawns = old.spawns;
    }

    fn end_cues_and_runs(&mut self, tick: Tick, output: &mut Output) {
        if let Some(shown) = &mut self.shown {
            Changes { rules: &self.rules, tick, hints: &[], output }.vanish(shown);
            shown.cues.clear();
        }
        for run in self.open_runs.drain(..) {
            cancel(self.entity, run, tick, output);
        }
    }

    fn is_local(&self, cause: Cause) -> bool {
        cause.ability.is_some_and(|ability| is_local(&self.rules, ability))
    }

    /// Gives the game an event, unless it starts a run or a spawn twice, or ends one that the game never saw.
    fn tell(&mut self, tick: Tick, cause: Cause, kind: EventKind, output: &mut Output) {
        let open = self.open_runs.iter().position(|run| run.cause.identity == cause.identity);
        let news = match kind {
            EventKind::Ability { ability, change: AbilityChange::Activated } => {
                if open.is_none() {
                    self.open_runs.push(OpenRun { ability, cause });
                }
                open.is_none()
            }
            EventKind::Ability { change: AbilityChange::Ended { .. }, .. } => {
                if let Some(index) = open {
                    self.open_runs.remove(index);
                }
                open.is_some()
            }
            EventKind::Launched { id, spawn, .. } => self.spawns.launch_own(id, spawn, tick),
            EventKind::Landed { spawn, .. } => self.spawns.land_own(spawn, tick),
            _ => true,
        };
        if news {
            output.push_world(self.entity, tick, cause, kind);
        }
    }
}

/// Copies `state` to `shown`. An attribute that cannot be predicted stays as it was shown, until the server tells.
fn replace(shown: &mut EntityState, state: &EntityState) {
    if shown.attributes.is_shared_with(&state.attributes) {
        return shown.clone_from(state);
    }
    let known_or = |new: Num, old: Num| if new.known().is_some() { new } else { old };
    let mut kept = SmallVec::<[_; 8]>::new();
    for (index, (old, new)) in shown.attributes.iter().zip(&state.attributes).enumerate() {
        let merged =
            AttributeState { base: known_or(new.base, old.base), current: known_or(new.current, old.current), ..*new };
        if old.id == new.id && merged != *new {
            kept.push((index, merged));
        }
    }
    shown.clone_from(state);
    for (index, attribute) in kept {
        shown.attributes[index] = attribute;
    }
}

fn cancel(entity: EntityId, OpenRun { ability, cause }: OpenRun, tick: Tick, output: &mut Output) {
    let ended = EventKind::Ability { ability, change: AbilityChange::ended(true) };
    output.push_world(entity, tick, cause, ended);
}

fn is_removal(kind: &EventKind) -> bool {
    matches!(kind, EventKind::Effect { change: EffectChange::Removed(_), .. })
}
