//! The figures of some honest bots: the full ones, the light ones, or all.

use serde::Serialize;

use super::{bytes::BytesReport, millis, ratio};
use crate::{counts::Counts, tally::Crowd};

#[derive(Debug, Default, Serialize)]
pub struct PlayersReport {
    pub players: u64,
    pub connected: u64,
    pub joins: u64,
    pub failed_joins: Counts,
    pub disconnects: u64,
    pub disconnect_reasons: Counts,

    pub keys: u64,
    pub confirmed: u64,
    pub rejected: u64,
    pub unanswered: u64,
    pub rejections: Counts,
    pub abilities: Counts,
    pub rollbacks: u64,
    pub checksums: u64,
    pub diverged: u64,

    pub confirmed_per_player_s: f64,
    pub server_ticks_per_s: f64,
    pub late_command_rate: f64,
    pub verdict_ms_p50: f64,
    pub verdict_ms_p99: f64,
    pub down_bytes_per_player_s: f64,
    pub up_bytes_per_player_s: f64,
    pub down_packets_per_player_s: f64,
    pub up_packets_per_player_s: f64,
    pub down_bytes_by_use: BytesReport,
    pub bits_per_move: f64,
}

impl PlayersReport {
    pub fn new(crowd: &Crowd) -> Self {
        let per_player_s = |count: u64| ratio(count as f64, crowd.player_micros as f64 / 1e6);
        Self {
            players: crowd.players,
            connected: crowd.connected,
            joins: crowd.joins,
            failed_joins: crowd.failed_joins.clone(),
            disconnects: crowd.disconnects.total(),
            disconnect_reasons: crowd.disconnects.clone(),
            keys: crowd.keys,
            confirmed: crowd.confirmed,
            rejected: crowd.rejected,
            unanswered: crowd.keys.abs_diff(crowd.confirmed.saturating_add(crowd.rejected)),
            rejections: crowd.rejections.clone(),
            abilities: crowd.abilities.clone(),
            rollbacks: crowd.rollbacks,
            checksums: crowd.checksums,
            diverged: crowd.diverged,
            confirmed_per_player_s: per_player_s(crowd.confirmed_while_measuring),
            server_ticks_per_s: ratio(crowd.watched_ticks as f64, crowd.watched_micros as f64 / 1e6),
            late_command_rate: ratio(crowd.late_commands as f64, crowd.commands as f64),
            verdict_ms_p50: millis(crowd.verdict_time.quantile(0.5)),
            verdict_ms_p99: millis(crowd.verdict_time.quantile(0.99)),
            down_bytes_per_player_s: per_player_s(crowd.traffic.bytes_down),
            up_bytes_per_player_s: per_player_s(crowd.traffic.bytes_up),
            down_packets_per_player_s: per_player_s(crowd.traffic.packets_down),
            up_packets_per_player_s: per_player_s(crowd.traffic.packets_up),
            down_bytes_by_use: BytesReport::new(crowd, per_player_s(crowd.traffic.bytes_down)),
            bits_per_move: ratio(crowd.decoded.motion as f64, crowd.decoded.moves as f64),
        }
    }
}
