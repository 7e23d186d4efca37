//! A game's rules on the wire.

use std::{fmt, sync::Arc};

use portent_sim::{
    Rules,
    internal::{RulesData, RulesInternal},
};
use sha2::{Digest, Sha256};

use super::{ServerMessage, codec};
use crate::{WireError, limits};

/// SHA-256 of the encoded rules.
pub type RulesHash = [u8; 32];

/// Rules, encoded and hashed once for all the rooms that run them. A clone shares them.
#[derive(Clone)]
pub struct SharedRules {
    rules: Rules,
    hash: RulesHash,
    frame: Arc<[u8]>,
}

impl SharedRules {
    /// Fails if the rules take over 64 MiB.
    pub fn new(rules: &Rules) -> Result<Self, WireError> {
        let (mut bytes, mut frame) = (Vec::new(), Vec::new());
        codec::encode(rules.data(), &mut bytes);
        if bytes.len() > limits::RULES {
            return Err(WireError::TooLarge);
        }
        ServerMessage::Rules(&bytes).write(&mut frame);
        Ok(Self { rules: rules.clone(), hash: hash_rules(&bytes), frame: frame.into() })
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

pub fn hash_rules(bytes: &[u8]) -> RulesHash {
    Sha256::digest(bytes).into()
}

/// Decodes and validates the content of a [`ServerMessage::Rules`]. The error says what is wrong with it.
pub fn decode_rules(bytes: &[u8]) -> Result<Rules, String> {
    let data: RulesData = codec::decode::<_, { 8 * limits::RULES }>(bytes).map_err(|error| error.to_string())?;
    Rules::from_data(data).map_err(|error| error.to_string())
}
