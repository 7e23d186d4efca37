//! A game's rules on the wire.

use std::{fmt, sync::Arc};

use miniz_oxide::{
    deflate::compress_to_vec,
    inflate::{TINFLStatus, decompress_to_vec_with_limit},
};
use portent_sim::{
    Rules,
    internal::{RulesData, RulesInternal},
};
use sha2::{Digest, Sha256};

use super::{ServerMessage, codec};
use crate::{WireError, limits};

/// DEFLATE's usual level. Higher ones take several times as long, and gain little.
const COMPRESSION_LEVEL: u8 = 6;

/// SHA-256 of the rules as they are sent.
pub type RulesHash = [u8; 32];

/// Rules, encoded, compressed and hashed once for all the rooms that run them. A clone shares them.
#[derive(Clone)]
pub struct SharedRules {
    rules: Rules,
    hash: RulesHash,
    frame: Arc<[u8]>,
    /// Those of each further kind of room.
    kinds: Arc<[SharedRules]>,
}

impl SharedRules {
    /// Fails if the rules take over 64 MiB.
    pub fn new(rules: &Rules) -> Result<Self, WireError> {
        let encoded = encode_rules(rules);
        if encoded.len() > limits::RULES {
            return Err(WireError::TooLarge);
        }
        let compressed = compress_to_vec(&encoded, COMPRESSION_LEVEL);
        // What does not compress grows a little.
        if compressed.len() > limits::RULES {
            return Err(WireError::TooLarge);
        }
        let mut frame = Vec::new();
        ServerMessage::Rules(&compressed).write(&mut frame);
        let kinds = rules.room_kinds().iter().map(Self::new).collect::<Result<_, _>>()?;
        Ok(Self { rules: rules.clone(), hash: hash_rules(&compressed), frame: frame.into(), kinds })
    }

    /// Those for a room of this kind. An empty name is that of `[room]`.
    pub fn for_room_kind(&self, kind: &str) -> Option<&Self> {
        std::iter::once(self).chain(&*self.kinds).find(|shared| shared.rules.room_kind() == kind)
    }

    /// The rules.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The SHA-256 by which clients cache them. Only the room needs it.
    #[doc(hidden)]
    pub fn hash(&self) -> [u8; 32] {
        self.hash
    }

    /// The control frame that gives them to a client.
    pub fn frame(&self) -> &[u8] {
        &self.frame
    }
}

impl fmt::Debug for SharedRules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedRules").field("rules", &self.rules).field("bytes", &self.frame.len()).finish()
    }
}

/// The rules as they are before compression.
pub fn encode_rules(rules: &Rules) -> Vec<u8> {
    let mut encoded = Vec::new();
    codec::encode(rules.data(), &mut encoded);
    encoded
}

/// The hash of the content of a [`ServerMessage::Rules`].
pub fn hash_rules(bytes: &[u8]) -> RulesHash {
    Sha256::digest(bytes).into()
}

/// Decompresses, decodes and validates the content of a [`ServerMessage::Rules`]. The error says what is wrong with it.
pub fn decode_rules(bytes: &[u8]) -> Result<Rules, String> {
    let encoded = decompress_to_vec_with_limit(bytes, limits::RULES).map_err(|error| match error.status {
        TINFLStatus::HasMoreOutput => format!("the rules take over {} MiB", limits::RULES >> 20),
        _ => format!("the rules cannot be decompressed: {error}"),
    })?;
    let (data, rest) =
        codec::decode_front::<RulesData, { 8 * limits::RULES }>(&encoded).map_err(|error| error.to_string())?;
    // Unlike a message, the rules cannot be read in part: both ends must run all of them.
    if !rest.is_empty() {
        return Err(WireError::Trailing.to_string());
    }
    Rules::from_data(data).map_err(|error| error.to_string())
}
