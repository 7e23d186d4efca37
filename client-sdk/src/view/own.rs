//! The player's own entity as the game has been told it.

use portent_protocol::internal::{Record, limits};
use portent_sim::{
    AbilityChange, AbilityId, Cause, CuePhase, EffectChange, EntityId, EventKind, Key, Rules, Tick,
    internal::{AbilityChangeInternal, AttributeState, EntityState, EventKindInternal},
};
use smallvec::SmallVec;

use super::{Changes, Spawns};
use crate::{
    WorldEvent,
    event::Report,
    prediction::{Ledger, is_local},
};

/// What leaves a trace in the state is told by comparing states; the rest passes through the ledger.
pub(crate) struct OwnView {
    rules: Rules,
    entity: EntityId,
    shown: Option<EntityState>,
    ledger: Ledger,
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
        let (ledger, hints, open_runs) = Default::default();
        let spawns = Spawns::new(rules, entity);
        Self { rules: rules.clone(), entity, shown: None, ledger, hints, open_runs, spawns }
    }

    pub fn shown(&self) -> Option<&EntityState> {
        self.shown.as_ref()
    }

    pub fn len(&self) -> usize {
        self.ledger.len() + self.open_runs.len() + self.spawns.len()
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

    pub fn recorded(&mut self, Record { tick, cause, kind }: Record, confirmed: Tick, report: &mut Report) {
        let news = self.ledger.recorded(cause, &kind);
        let stale = confirmed.saturating_since(tick) > self.rules.tick_rate().ticks(limits::BURST_LIFE);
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
        if settled.missed_records {
            self.ledger.miss_records();
        }
        let unrecorded = self.ledger.unrecorded(settled.tick, |entry| {
            let unanswered = own_key(entry.cause).zip(settled.pending).is_some_and(|(key, pending)| key >= pending);
            // The server may yet do what a suspended run was predicted to.
            let suspended = predicted.runs.iter().any(|run| run.suspended && Some(run.ability) == entry.cause.ability);
            !local(entry.cause) && (unanswered || (suspended && entry.tick >= patience))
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
