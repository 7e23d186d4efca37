//! What one thread's bots have seen. Counts cover the whole run; times and rates, only the part that is measured.

use std::{collections::BTreeMap, time::Duration};

use hdrhistogram::Histogram;
use portent_client::{Client, Reason, Stats};
use portent_sim::{AbilityId, Rules, internal::RulesInternal};
use serde::Serialize;

use crate::{misdeed::Misdeed, net::Traffic};

#[derive(Default)]
pub struct Tally {
    /// The run is in its measured phase, so times and rates are recorded.
    pub measuring: bool,
    /// The rules that the first bot got, for the names in the report.
    pub rules: Option<Rules>,

    /// Honest slots whose first bot joined.
    pub connected: u64,
    pub joins: u64,
    pub failed_joins: Counts,
    /// Why the first of those failed, in words.
    pub join_failure: Option<String>,
    pub disconnects: Counts,

    pub keys: u64,
    pub confirmed: u64,
    pub rejected: u64,
    pub rejections: Counts,
    /// Confirmed keys for each ability, with a zero for any that the bots began with and may start.
    pub abilities: BTreeMap<AbilityId, u64>,
    pub rollbacks: u64,
    pub checksums: u64,
    pub diverged: u64,
    pub misdeeds: BTreeMap<Misdeed, Mischief>,

    /// Keys and movement samples.
    pub commands: u64,
    pub late_commands: u64,
    pub traffic: Traffic,
    pub verdict_time: Times,
    /// How long after it was due each bot was updated.
    pub lag: Times,
    /// The share of its time that the busiest thread worked.
    pub busiest: Option<f64>,
    /// Packets lost to the sockets' full buffers.
    pub overflowed: u64,
}

/// What the bots with one misdeed did, and what came of it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Mischief {
    pub joins: u64,
    /// Bad datagrams and messages sent.
    pub sent: u64,
    /// Their connections that ended before the test did, by reason.
    pub closed: Counts,
}

/// How often each of some named things happened.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Counts(pub BTreeMap<String, u64>);

/// Durations, to a hundredth of their size.
pub struct Times(Histogram<u64>);

impl Tally {
    pub fn joined(&mut self, client: &Client) {
        self.joins += 1;
        let Some((rules, me)) = client.rules().zip(client.me()) else { return };
        let data = self.rules.get_or_insert_with(|| rules.clone()).data();
        for &ability in &data[me.archetype()].abilities {
            if data[ability].clients_may_start {
                self.abilities.entry(ability).or_default();
            }
        }
    }

    pub fn failed_to_join(&mut self, reason: Reason, detail: &str) {
        self.failed_joins.add(reason.code());
        let words = || match reason.to_string() {
            reason if detail.is_empty() || detail == reason => reason,
            reason => format!("{reason} ({detail})"),
        };
        self.join_failure.get_or_insert_with(words);
    }

    pub fn confirmed(&mut self, ability: Option<AbilityId>) {
        if let Some(ability) = ability {
            *self.abilities.entry(ability).or_default() += 1;
        }
    }

    pub fn verdict_took(&mut self, time: Duration) {
        if self.measuring {
            self.verdict_time.record(time);
        }
    }

    /// Adds the growth of one client's statistics.
    pub fn add_stats(&mut self, now: &Stats, before: &Stats) {
        let growth = |count: fn(&Stats) -> u64| count(now).saturating_sub(count(before));
        self.keys += growth(|stats| stats.keys);
        self.confirmed += growth(|stats| stats.confirmed);
        self.rejected += growth(|stats| stats.rejected);
        self.rollbacks += growth(|stats| stats.rollbacks);
        self.checksums += growth(|stats| stats.checksums);
        self.diverged += growth(|stats| stats.diverged);
        if self.measuring {
            self.commands += growth(|stats| stats.keys + stats.samples);
            self.late_commands += growth(|stats| stats.late_keys + stats.late_samples);
        }
    }

    /// Adds another thread's.
    pub fn merge(mut self, other: Self) -> Self {
        for (ability, count) in other.abilities {
            *self.abilities.entry(ability).or_default() += count;
        }
        for (misdeed, Mischief { joins, sent, closed }) in other.misdeeds {
            let own = self.misdeeds.remove(&misdeed).unwrap_or_default();
            let sum = Mischief { joins: own.joins + joins, sent: own.sent + sent, closed: own.closed.merge(closed) };
            self.misdeeds.insert(misdeed, sum);
        }
        Self {
            measuring: false,
            rules: self.rules.or(other.rules),
            connected: self.connected + other.connected,
            joins: self.joins + other.joins,
            failed_joins: self.failed_joins.merge(other.failed_joins),
            join_failure: self.join_failure.or(other.join_failure),
            disconnects: self.disconnects.merge(other.disconnects),
            keys: self.keys + other.keys,
            confirmed: self.confirmed + other.confirmed,
            rejected: self.rejected + other.rejected,
            rejections: self.rejections.merge(other.rejections),
            abilities: self.abilities,
            rollbacks: self.rollbacks + other.rollbacks,
            checksums: self.checksums + other.checksums,
            diverged: self.diverged + other.diverged,
            misdeeds: self.misdeeds,
            commands: self.commands + other.commands,
            late_commands: self.late_commands + other.late_commands,
            traffic: self.traffic + other.traffic,
            verdict_time: self.verdict_time.merge(other.verdict_time),
            lag: self.lag.merge(other.lag),
            busiest: [self.busiest, other.busiest].into_iter().flatten().reduce(f64::max),
            overflowed: self.overflowed + other.overflowed,
        }
    }
}

impl Counts {
    pub fn add(&mut self, name: &str) {
        *self.0.entry(name.to_owned()).or_default() += 1;
    }

    pub fn total(&self) -> u64 {
        self.0.values().sum()
    }

    fn merge(mut self, other: Self) -> Self {
        for (name, count) in other.0 {
            *self.0.entry(name).or_default() += count;
        }
        self
    }
}

impl Times {
    /// Ten minutes, which is past every timeout. A longer time counts as this.
    const MICROS_MAX: u64 = 600_000_000;

    pub fn record(&mut self, time: Duration) {
        self.0.saturating_record(time.as_micros() as u64);
    }

    /// Zero if there are none.
    pub fn quantile(&self, share: f64) -> Duration {
        Duration::from_micros(self.0.value_at_quantile(share))
    }

    fn merge(mut self, other: Self) -> Self {
        self.0 += other.0;
        self
    }
}

impl Default for Times {
    fn default() -> Self {
        Self(Histogram::new_with_max(Self::MICROS_MAX, 2).expect("the bounds are valid"))
    }
}
