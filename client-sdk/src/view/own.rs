//! The player's own entity as the game has been told it.

use std::time::Duration;

use portent_protocol::internal::{Lasting, Record, limits};
use portent_sim::{
    AbilityChange, AbilityId, Cause, CuePhase, EffectChange, EntityId, EventKind, Key, Removal, Rules, Tick, Ticks,
    internal::{AbilityChangeInternal, AttributeState, EntityState, EventKindInternal},
};
use smallvec::SmallVec;

use super::{Changes, Spawns, missed::Missed};
use crate::{
    WorldEvent,
    event::Report,
    prediction::{Ledger, is_local},
};

/// How long the past is remembered while keys stay late. By default, a room drops a client that it cannot hear for so long.
const DELAY_MAX: Duration = Duration::from_secs(10);

/// What leaves a trace in the state is told by comparing states; the rest passes through the ledger.
pub(crate) struct OwnView {
    rules: Rules,
    entity: EntityId,
    shown: Option<EntityState>,
    ledger: Ledger,
    missed: Missed,
    /// A late key puts off all that follows from it. Until the server has reached this tick, what the game has been
    /// told may therefore come about once more, and nothing that would recognise it is forgotten.
    delayed_until: Tick,
    hints: Vec<(Cause, EventKind)>,
    /// The runs that the game has seen start and not end.
    open_runs: Vec<(AbilityId, Cause)>,
    pub spawns: Spawns,
}

/// How far the server has spoken.
pub(crate) struct Settled<'a> {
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

    /// Hears the events of a tick that is predicted for the first time. Unless prediction is `shown`, only
    /// `local_only` abilities get through.
    pub fn predicted(&mut self, events: impl Iterator<Item = WorldEvent>, shown: bool, report: &mut Report) {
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
                self.tell(tick, cause, kind, report);
            }
        }
    }

    /// Hears the events of a replay, which explain no change: the server's news does.
    pub fn replayed(&mut self, events: impl Iterator<Item = WorldEvent>, shown: bool, report: &mut Report) {
        self.ledger.doubt_all();
        self.predicted(events.filter(|event| Ledger::keeps(&event.kind) || is_removal(&event.kind)), shown, report);
    }

    /// A key is this `late`, while the prediction has reached `tick`. What was shown by then comes about that much
    /// later. A local run that it triggers again is no longer than that either, or the first would still be running.
    pub fn delay(&mut self, tick: Tick, late: Ticks) {
        self.delayed_until = self.delayed_until.max(tick + late + late);
    }

    /// Hears that the server's state has gone from `old` to `new`.
    pub fn confirmed(&mut self, old: &EntityState, new: &EntityState) {
        if let Some(shown) = &self.shown {
            self.missed.confirm(&self.rules, old, new, shown);
        }
    }

    /// Hears a record of the update of the tick `confirmed`. The server's state before that update was `old`.
    pub fn recorded(&mut self, record: Record, confirmed: Tick, old: &EntityState, report: &mut Report) {
        let Record { tick, cause, kind } = record;
        let stale = confirmed.saturating_since(tick) > self.rules.tick_rate().ticks(limits::BURST_LIFE);
        if Lasting::begun_by(cause, &kind).is_some() {
            if let Some(shown) = self.shown.as_ref().filter(|_| !stale) {
                self.missed.begun(&self.rules, (cause, kind), old, shown);
            }
            return;
        }
        let news = self.ledger.recorded(cause, &kind);
        match kind {
            EventKind::Cue { .. } if stale => {}
            // Even one that was predicted brings its id.
            EventKind::Launched { .. } => self.tell(tick, cause, kind, report),
            _ if is_removal(&kind) => self.hints.push((cause, kind)),
            _ if news => self.tell(tick, cause, kind, report),
            _ => {}
        }
    }

    /// Takes back what the server's state shows not to have happened.
    pub fn settle(&mut self, settled: &Settled<'_>, predicted: &EntityState, report: &mut Report) {
        let (entity, rules) = (self.entity, &self.rules);
        let own_key = |cause: Cause| cause.key.filter(|_| cause.source == Some(entity));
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
                    report.push_world(entity, entry.tick, entry.cause, cancel);
                }
                EventKind::Launched { spawn, .. } => self.spawns.cancel(spawn, report),
                _ => {}
            }
        }
        self.spawns.settle(settled.tick, report);
    }

    /// Shows `state`, and tells the game how it differs from what was shown.
    pub fn show(&mut self, state: &EntityState, tick: Tick, corrected: bool, report: &mut Report) {
        let mut changes = Changes { rules: &self.rules, tick, hints: &self.hints, report };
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
        self.keep(tick, report);
    }

    /// What is shown stands. A run that the game has seen start, and that is not in it, is over.
    pub fn keep(&mut self, tick: Tick, report: &mut Report) {
        if let Some(shown) = &self.shown {
            let mut changes = Changes { rules: &self.rules, tick, hints: &self.hints, report };
            changes.came_and_went(self.entity, &self.missed.take(&self.rules, shown), Removal::Expired);
        }
        self.hints.clear();
        let (rules, Some(shown)) = (&self.rules, &self.shown) else { return };
        // No correction takes a local run away, and the confirmed state may not have it yet.
        let gone = |run: &mut (AbilityId, Cause)| shown.run(run.1.identity).is_none() && !is_local(rules, run.0);
        self.open_runs.extract_if(.., gone).for_each(|run| cancel(self.entity, run, tick, report));
    }

    /// Ends all that the game has seen begin.
    pub fn end(&mut self, tick: Tick, report: &mut Report) {
        if let Some(shown) = &mut self.shown {
            Changes { rules: &self.rules, tick, hints: &[], report }.vanish(shown);
            shown.cues.clear();
        }
        self.open_runs.drain(..).for_each(|run| cancel(self.entity, run, tick, report));
        self.spawns.end(tick, report);
    }

    fn is_local(&self, cause: Cause) -> bool {
        cause.ability.is_some_and(|ability| is_local(&self.rules, ability))
    }

    fn tell(&mut self, tick: Tick, cause: Cause, kind: EventKind, report: &mut Report) {
        let open = self.open_runs.iter().position(|run| run.1.identity == cause.identity);
        let news = match kind {
            EventKind::Ability { ability, change: AbilityChange::Activated } => {
                self.open_runs.extend(open.is_none().then_some((ability, cause)));
                open.is_none()
            }
            EventKind::Ability { change: AbilityChange::Ended { .. }, .. } => {
                open.map(|index| self.open_runs.remove(index)).is_some()
            }
            EventKind::Launched { id, spawn, .. } => self.spawns.launch_own(id, spawn, tick),
            EventKind::Landed { spawn, .. } => self.spawns.land_own(spawn, tick),
            _ => true,
        };
        if news {
            report.push_world(self.entity, tick, cause, kind);
        }
    }
}

/// A number that cannot be predicted stays as it was until the server tells.
fn replace(shown: &mut EntityState, state: &EntityState) {
    let kept = shown.attributes.iter().zip(&state.attributes).enumerate().filter_map(|(index, (old, new))| {
        let [base, current] =
            [(old.base, new.base), (old.current, new.current)].map(|(old, new)| new.known().map_or(old, |_| new));
        Some((index, AttributeState { base, current, ..*new })).filter(|kept| old.id == new.id && kept.1 != *new)
    });
    let kept: SmallVec<[_; 8]> = kept.collect();
    shown.clone_from(state);
    kept.into_iter().for_each(|(index, attribute)| shown.attributes[index] = attribute);
}

fn cancel(entity: EntityId, (ability, cause): (AbilityId, Cause), tick: Tick, report: &mut Report) {
    let ended = EventKind::Ability { ability, change: AbilityChange::ended(true) };
    report.push_world(entity, tick, cause, ended);
}

fn is_removal(kind: &EventKind) -> bool {
    matches!(kind, EventKind::Effect { change: EffectChange::Removed(_), .. })
}
