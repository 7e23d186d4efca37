//! Where the bytes that are sent to a player go.

use std::collections::BTreeMap;

use serde::Serialize;

use super::ratio;
use crate::tally::{Crowd, Decoded, DecodedStates};

/// Bytes for each player and second. They add up to all that is sent down.
#[derive(Debug, Default, Serialize)]
pub struct BytesReport {
    /// QUIC's headers, tags and acknowledgements, and the control stream.
    pub quic: f64,
    pub headers: f64,
    pub own_entity: f64,
    pub motion: f64,
    pub spawns: f64,
    pub archetypes: BTreeMap<String, ArchetypeBytes>,
}

/// The states of the other entities of one archetype.
#[derive(Debug, Serialize)]
pub struct ArchetypeBytes {
    pub attributes: f64,
    pub effects: f64,
    pub cues: f64,
    pub rest: f64,
}

impl BytesReport {
    /// Only a packet that arrives is decoded. Those that are lost are taken to be made up alike.
    pub fn new(crowd: &Crowd, down_bytes_per_player_s: f64) -> Self {
        let Decoded { total, headers, own, motion, moves: _, spawns, ref archetypes } = crowd.decoded;
        let arrived = crowd.traffic.bytes_arrived.saturating_mul(8).max(total);
        let rate = |bits: u64| down_bytes_per_player_s * ratio(bits as f64, arrived as f64);
        let of_archetype = |&DecodedStates { attributes, effects, cues, rest }| ArchetypeBytes {
            attributes: rate(attributes),
            effects: rate(effects),
            cues: rate(cues),
            rest: rate(rest),
        };
        Self {
            quic: rate(arrived - total),
            headers: rate(headers),
            own_entity: rate(own),
            motion: rate(motion),
            spawns: rate(spawns),
            archetypes: archetypes.iter().map(|(name, states)| (name.clone(), of_archetype(states))).collect(),
        }
    }
}
