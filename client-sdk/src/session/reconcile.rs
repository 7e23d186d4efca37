//! Brings the prediction into line with the server's newest state of the player's entity.

use portent_protocol::internal::Seen;
use portent_sim::{Key, Tick};
use smallvec::SmallVec;

use super::{Session, position};
use crate::{
    Correction, Difference, Event,
    builder::Settings,
    event::Output,
    prediction::Comparison,
    view::{Settled, distance},
};

/// What the verdicts of one reconciling came to.
#[derive(Default)]
struct Verdicts {
    rejected: SmallVec<[Key; 4]>,
    /// The first of `rejected` whose outcome the game had been shown.
    mispredicted: Option<Key>,
    /// The tick of the oldest key that had no verdict before these.
    oldest_key_tick: Option<Tick>,
    /// The server ran one of these keys after its tick.
    any_late: bool,
}

/// Whether the player's keys reach the server in time.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lateness {
    OnTime,
    /// A key has just got its verdict, and ran after its tick.
    RanLate,
    /// The server has passed a key's tick, and has not run the key yet.
    Overdue,
}

impl Session {
    /// Acts on all that has come about the player's entity. Several updates that arrived together cost one replay.
    pub fn reconcile(&mut self, settings: &Settings, output: &mut Output) {
        self.receiver.ack_arrived(self.news.answered);
        output.stats.loss = self.receiver.loss();
        if !std::mem::take(&mut self.news.any) {
            return;
        }
        self.follow_move(output);
        let verdicts = self.give_verdicts(output);
        let Some(tick) = self.receiver.own().map(Seen::tick) else { return };
        let lateness = self.note_lateness(&verdicts, tick);
        self.take_records(output);
        let comparison = self.compare_and_replay(settings, output);
        self.report_rollback(tick, comparison, &verdicts, lateness, settings, output);
        self.take_back_unconfirmed_events(tick, &verdicts, output);
        self.show_result(comparison, &verdicts, lateness, settings, output);
    }

    /// Begins anew with the player's entity, if the server has moved them to another.
    fn follow_move(&mut self, output: &mut Output) {
        let entity = self.receiver.entity();
        if entity != self.entity {
            self.entity = entity;
            self.own.change_entity(entity, self.predictor.tick(), output);
            self.predictor.change_entity(entity);
        }
    }

    /// Ends each answered key with `Confirmed` or `Rejected`.
    fn give_verdicts(&mut self, output: &mut Output) -> Verdicts {
        let mut verdicts = Verdicts {
            oldest_key_tick: self.predictor.pending.front().map(|pending| pending.tick),
            any_late: self.news.verdicts.iter().any(|verdict| verdict.late),
            ..Verdicts::default()
        };
        for verdict in self.news.verdicts.drain(..) {
            let Some(pending) = self.predictor.pending.pop_front() else { break };
            if verdict.refusal.is_some() {
                verdicts.rejected.push(pending.key);
                if pending.predicted {
                    verdicts.mispredicted.get_or_insert(pending.key);
                }
            }
            output.give_verdict(pending.key, verdict);
        }
        verdicts
    }

    /// Finds whether a key is late. If so, the view is told, since what it has shown will then happen again, later.
    fn note_lateness(&mut self, verdicts: &Verdicts, confirmed: Tick) -> Lateness {
        let lateness = if self.predictor.pending.front().is_some_and(|pending| pending.tick <= confirmed) {
            Lateness::Overdue
        } else if verdicts.any_late {
            Lateness::RanLate
        } else {
            Lateness::OnTime
        };
        if lateness != Lateness::OnTime
            && let Some(due) = verdicts.oldest_key_tick
        {
            self.own.delay(self.predictor.tick(), confirmed.next().saturating_since(due));
        }
        lateness
    }

    /// Tells the view what happened on the server since the last confirmed state.
    fn take_records(&mut self, output: &mut Output) {
        let Some(confirmed) = self.receiver.own() else { return };
        let old = self.predictor.confirmed_state();
        for record in self.news.records.drain(..) {
            self.own.recorded(record, confirmed.tick(), old, output);
        }
        self.own.confirmed(old, confirmed.state());
    }

    /// Compares the server's state with the prediction for its tick, and replays from it if they differ.
    fn compare_and_replay(&mut self, settings: &Settings, output: &mut Output) -> Comparison {
        if let Some(predicted) = self.receiver.own().and_then(|own| self.predictor.state_at(own.tick())) {
            self.receiver.share_own_lists(predicted);
        }
        let Some(confirmed) = self.receiver.own() else { return Comparison::Same };
        // If the server is ahead of the prediction, as it is after a join, there is nothing to correct.
        let was_predicted = self.predictor.tick() >= confirmed.tick();
        let position_before = position(self.predictor.state()).filter(|_| self.predictor.state().id == self.entity);
        let avatars = self.predictor.confirmed_state().avatar.zip(confirmed.state().avatar);
        let comparison = self.predictor.confirm(confirmed.state(), confirmed.tick(), self.news.last_key);
        if matches!(comparison, Comparison::Same) {
            return comparison;
        }
        self.replay(settings, output);
        if was_predicted {
            output.stats.replays += 1;
            if let (Some(from), Some(to)) = (position_before, position(self.predictor.state())) {
                self.smoothing.correct(from, to);
                if let Some((old, new)) = avatars.filter(|_| from != to && settings.prediction) {
                    output
                        .push(Event::Corrected { distance: distance(from, to), cause: Correction::between(old, new) });
                }
            }
        }
        comparison
    }

    /// Gives `RolledBack` if the prediction was wrong. News that the client could not have foreseen is no rollback.
    fn report_rollback(
        &mut self,
        tick: Tick,
        comparison: Comparison,
        verdicts: &Verdicts,
        lateness: Lateness,
        settings: &Settings,
        output: &mut Output,
    ) {
        let difference = match comparison {
            Comparison::Differs(found) if settings.prediction && !self.lateness_reported => found,
            Comparison::Differs(_) | Comparison::Same => None,
        };
        // Every update differs until a late key has run, and that is one mistake.
        if lateness != Lateness::Overdue {
            self.lateness_reported = false;
        } else if difference.is_some() {
            self.lateness_reported = true;
        }
        let rejected = verdicts.mispredicted;
        if difference.is_none() && rejected.is_none() {
            return;
        }
        let difference = difference.unwrap_or(Difference::Verdict);
        tracing::debug!(
            entity = self.entity.get(),
            tick = tick.get(),
            difference = difference.describe(&self.rules),
            rejected = rejected.map(Key::get),
            "rolled back"
        );
        output.stats.rollbacks += 1;
        output.push(Event::RolledBack { tick, difference, rejected });
    }

    /// Cancels the predicted bursts and spawns that the server has passed without recording.
    fn take_back_unconfirmed_events(&mut self, tick: Tick, verdicts: &Verdicts, output: &mut Output) {
        let settled = Settled {
            tick,
            pending: self.predictor.pending.front().map(|pending| pending.key),
            rejected: &verdicts.rejected,
            missed_records: std::mem::take(&mut self.news.missed_records),
        };
        self.hits.settle(tick, self.rules.tick_rate(), output);
        self.own.settle(&settled, self.predictor.state(), output);
    }

    /// Tells the game how the corrected state differs from what it was last shown.
    fn show_result(
        &mut self,
        comparison: Comparison,
        verdicts: &Verdicts,
        lateness: Lateness,
        settings: &Settings,
        output: &mut Output,
    ) {
        let was_held_back = self.is_replay_held_back;
        // Each replay runs a late key one tick later, so what the key starts may end on the very next tick, again and
        // again. Waiting for that tick keeps it from flickering.
        self.is_replay_held_back = lateness != Lateness::OnTime
            && verdicts.rejected.is_empty()
            && settings.prediction
            && !self.is_stalled()
            && self.own.shown().is_some();
        if self.is_replay_held_back {
            return;
        }
        if matches!(comparison, Comparison::Same) && settings.prediction && !was_held_back {
            self.own.keep(self.predictor.tick(), output);
        } else {
            self.show(settings.prediction, settings, output);
        }
    }
}
