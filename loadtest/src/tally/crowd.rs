//! What the honest bots of one kind have seen.

use portent_client::Stats;
use serde::{Deserialize, Serialize};

use super::{Decoded, Times};
use crate::{
    counts::{Counts, add},
    net::Traffic,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Crowd {
    /// Slots.
    pub players: u64,
    /// Slots whose first bot joined.
    pub connected: u64,
    pub joins: u64,
    pub failed_joins: Counts,
    pub disconnects: Counts,

    pub keys: u64,
    pub confirmed: u64,
    pub rejected: u64,
    pub rejections: Counts,
    /// Confirmed keys for each ability, with a zero for any that the bots began with and may start.
    pub abilities: Counts,
    pub rollbacks: u64,
    pub checksums: u64,
    pub diverged: u64,

    /// The measured time, once for each connected player. This and all below cover only the measured phase.
    pub player_micros: u64,
    pub confirmed_while_measuring: u64,
    /// Keys and movement samples.
    pub commands: u64,
    pub late_commands: u64,
    /// The time for which bots were playing, and the server's ticks that they saw go by in it.
    pub watched_micros: u64,
    pub watched_ticks: u64,
    pub traffic: Traffic,
    pub decoded: Decoded,
    pub verdict_time: Times,
}

impl Crowd {
    /// Adds the growth of one client's statistics.
    pub fn add_stats(&mut self, now: &Stats, before: &Stats, measuring: bool) {
        let growth = |count: fn(&Stats) -> u64| count(now).saturating_sub(count(before));
        self.keys += growth(|stats| stats.keys);
        self.confirmed += growth(|stats| stats.confirmed);
        self.rejected += growth(|stats| stats.rejected);
        self.rollbacks += growth(|stats| stats.rollbacks);
        self.checksums += growth(|stats| stats.checksums);
        self.diverged += growth(|stats| stats.diverged);
        if measuring {
            self.confirmed_while_measuring += growth(|stats| stats.confirmed);
            self.commands += growth(|stats| stats.keys + stats.samples);
            self.late_commands += growth(|stats| stats.late_keys + stats.late_samples);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        let Self {
            players,
            connected,
            joins,
            failed_joins,
            disconnects,
            keys,
            confirmed,
            rejected,
            rejections,
            abilities,
            rollbacks,
            checksums,
            diverged,
            player_micros,
            confirmed_while_measuring,
            commands,
            late_commands,
            watched_micros,
            watched_ticks,
            traffic,
            decoded,
            verdict_time,
        } = self;
        add(players, other.players);
        add(connected, other.connected);
        add(joins, other.joins);
        failed_joins.merge(&other.failed_joins);
        disconnects.merge(&other.disconnects);
        add(keys, other.keys);
        add(confirmed, other.confirmed);
        add(rejected, other.rejected);
        rejections.merge(&other.rejections);
        abilities.merge(&other.abilities);
        add(rollbacks, other.rollbacks);
        add(checksums, other.checksums);
        add(diverged, other.diverged);
        add(player_micros, other.player_micros);
        add(confirmed_while_measuring, other.confirmed_while_measuring);
        add(commands, other.commands);
        add(late_commands, other.late_commands);
        add(watched_micros, other.watched_micros);
        add(watched_ticks, other.watched_ticks);
        traffic.merge(other.traffic);
        decoded.merge(&other.decoded);
        verdict_time.merge(&other.verdict_time);
    }
}
