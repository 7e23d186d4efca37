//! Sees to it that an event which leaves no trace in the state reaches the game once, however often it is derived.

use portent_sim::{
    AbilityChange, AbilityId, Cause, CuePhase, EffectChange, EffectId, EventKind, Identity, SpawnId, TagId, Tick,
    internal::prefetch,
};

/// Entries kept. Beyond them a predicted event is left for the server's record to tell.
const ENTRIES_MAX: usize = 4096;

/// The events that the game has been told on the strength of a prediction, and that the server has not yet recorded.
#[derive(Default)]
pub(crate) struct Ledger {
    entries: Vec<PredictedEvent>,
}

pub(crate) struct PredictedEvent {
    pub tick: Tick,
    pub cause: Cause,
    pub kind: EventKind,
    /// Some of the server's records went missing while it waited, and its own may have been among them.
    pub in_doubt: bool,
    name: Name,
    /// The present prediction has it.
    is_in_prediction: bool,
}

/// What an event is, whatever its tick and its numbers. The prediction and the server's record of it have the same.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Name {
    identity: Identity,
    subject: Subject,
}

/// The kinds of event that pass through the ledger.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Burst(TagId),
    Launched(SpawnId),
    Activated(AbilityId),
    Committed(AbilityId),
    Ended(AbilityId),
    InstantApplied(EffectId),
    Executed(EffectId),
    Refused(EffectId),
}

impl Name {
    /// None for a kind that does not pass through the ledger.
    fn of(cause: Cause, kind: &EventKind) -> Option<Self> {
        let subject = match *kind {
            EventKind::Cue { tag, phase: CuePhase::Burst, .. } => Subject::Burst(tag),
            EventKind::Launched { spawn, .. } => {
                return Some(Self { identity: spawn.identity(), subject: Subject::Launched(spawn.kind()) });
            }
            EventKind::Ability { ability, change: AbilityChange::Activated } => Subject::Activated(ability),
            EventKind::Ability { ability, change: AbilityChange::Committed } => Subject::Committed(ability),
            EventKind::Ability { ability, change: AbilityChange::Ended { .. } } => Subject::Ended(ability),
            EventKind::Effect { effect, handle: None, change: EffectChange::Applied } => {
                Subject::InstantApplied(effect)
            }
            EventKind::Effect { effect, change: EffectChange::Executed(_), .. } => Subject::Executed(effect),
            EventKind::Effect { effect, change: EffectChange::Refused(_), .. } => Subject::Refused(effect),
            _ => return None,
        };
        Some(Self { identity: cause.identity, subject })
    }
}

impl Ledger {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn prefetch(&self) {
        prefetch(self.entries.as_slice());
    }

    /// Whether it is of a kind that passes through here.
    pub fn keeps(kind: &EventKind) -> bool {
        Name::of(Cause::default(), kind).is_some()
    }

    /// A replay is about to derive again whatever still holds.
    pub fn begin_replay(&mut self) {
        for entry in &mut self.entries {
            entry.is_in_prediction = false;
        }
    }

    /// Records were missed. The server may have done any of these meanwhile, even before its predicted tick.
    pub fn miss_records(&mut self) {
        for entry in &mut self.entries {
            entry.in_doubt = true;
        }
    }

    /// Notes a predicted event. Returns whether it is news to the game.
    pub fn predicted(&mut self, tick: Tick, cause: Cause, kind: &EventKind) -> bool {
        let Some(name) = Name::of(cause, kind) else { return false };
        if let Some(entry) = self.entries.iter_mut().find(|entry| entry.name == name && !entry.is_in_prediction) {
            entry.tick = tick;
            entry.is_in_prediction = true;
            return false;
        }
        if self.entries.len() >= ENTRIES_MAX {
            return false;
        }
        self.entries.push(PredictedEvent {
            tick,
            cause,
            kind: kind.clone(),
            name,
            in_doubt: false,
            is_in_prediction: true,
        });
        true
    }

    /// Whether the game was told of the same event at a tick before this one.
    pub fn has_earlier(&self, tick: Tick, cause: Cause, kind: &EventKind) -> bool {
        let name = Name::of(cause, kind);
        self.entries.iter().any(|entry| Some(entry.name) == name && entry.tick < tick)
    }

    /// Notes an event that the server recorded. Returns whether it is news to the game.
    pub fn recorded(&mut self, cause: Cause, kind: &EventKind) -> bool {
        let name = Name::of(cause, kind);
        let Some(index) = self.entries.iter().position(|entry| Some(entry.name) == name) else { return true };
        self.entries.remove(index);
        false
    }

    /// Takes out the entries that the server has gone past without recording them: those of a `confirmed` tick that
    /// are not `awaited`.
    pub fn unrecorded(
        &mut self,
        confirmed: Tick,
        awaited: impl Fn(&PredictedEvent) -> bool,
    ) -> impl Iterator<Item = PredictedEvent> {
        self.entries.extract_if(.., move |entry| entry.tick <= confirmed && !awaited(entry))
    }
}

#[cfg(test)]
mod tests {
    use portent_sim::internal::EventKindInternal;

    use super::*;

    fn pellet() -> EventKind {
        EventKind::cue(TagId::from_index(0), CuePhase::Burst, 0.0, None)
    }

    fn predict(ledger: &mut Ledger, tick: u64, pellets: usize) -> usize {
        (0..pellets).filter(|_| ledger.predicted(Tick::new(tick), Cause::default(), &pellet())).count()
    }

    #[test]
    fn neither_a_replay_nor_a_record_repeats_what_was_predicted() {
        let mut ledger = Ledger::default();
        assert_eq!(predict(&mut ledger, 5, 8), 8);
        ledger.begin_replay();
        assert_eq!(predict(&mut ledger, 6, 8), 0);
        assert_eq!((0..9).filter(|_| ledger.recorded(Cause::default(), &pellet())).count(), 1);
        assert_eq!(ledger.len(), 0);
    }

    #[test]
    fn an_event_that_a_replay_puts_off_is_not_given_up() {
        let mut ledger = Ledger::default();
        predict(&mut ledger, 5, 2);
        ledger.begin_replay();
        predict(&mut ledger, 6, 1);
        assert_eq!(ledger.unrecorded(Tick::new(5), |_| false).count(), 1);
        assert_eq!(ledger.unrecorded(Tick::new(6), |_| false).count(), 1);
    }
}
