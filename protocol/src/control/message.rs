//! The messages of the control stream.

use std::{fmt, ops::Deref};

use portent_sim::{EntityId, Key, Tick};
use serde::{Deserialize, Serialize};

use super::{Reason, RulesHash, VERSION, codec, write_frame};
use crate::{WireError, limits};

const CLIENT_CLAIM: usize = 8 * limits::CLIENT_FRAME;
const SERVER_CLAIM: usize = 8 * limits::SERVER_FRAME;
/// Leaves more keys than any player can use, so that they cannot wrap.
const FIRST_KEY_MAX: Key = Key::new(1 << 48);

/// A client's first message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hello(HelloData);

impl Hello {
    /// Reads the first frame of a connection. The version is checked before the rest, whatever the rest is.
    pub fn decode(frame: &[u8]) -> Result<Self, Reason> {
        let (version, rest) = frame.split_first_chunk().ok_or(Reason::Malformed)?;
        let client = u16::from_le_bytes(*version);
        if client != VERSION {
            return Err(Reason::VersionMismatch { server: VERSION, client });
        }
        let data: HelloData = codec::decode::<_, CLIENT_CLAIM>(rest)?;
        if data.token.len() > limits::TOKEN {
            return Err(Reason::TooLarge);
        }
        if data.next_key > FIRST_KEY_MAX {
            return Err(Reason::Malformed);
        }
        Ok(Self(HelloData { version: client, ..data }))
    }

    /// The admission token; empty if the client has none.
    pub fn token(&self) -> &str {
        &self.0.token
    }

    /// The secret that an earlier welcome gave this client.
    pub fn resume(&self) -> Option<[u8; 16]> {
        self.0.resume
    }

    /// Notes the rules that the client has downloaded since. Only Portent's own transport needs it.
    #[doc(hidden)]
    pub fn set_rules(&mut self, hash: [u8; 32]) {
        self.0.rules = Some(hash);
    }
}

#[doc(hidden)]
impl Deref for Hello {
    type Target = HelloData;

    fn deref(&self) -> &HelloData {
        &self.0
    }
}

/// The frame that tells a client why it is refused.
pub fn goodbye(reason: Reason) -> Vec<u8> {
    let mut frame = Vec::new();
    ServerMessage::Goodbye(reason.close_code()).write(&mut frame);
    frame
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HelloData {
    /// The frame's first two bytes, in every version.
    #[serde(skip)]
    pub version: u16,
    pub token: String,
    /// Of the rules that the client has.
    pub rules: Option<RulesHash>,
    /// The shared extensions that the client links.
    pub extensions: Vec<String>,
    pub resume: Option<[u8; 16]>,
    /// Keys go on counting across connections, so that no number means two things to the game.
    pub next_key: Key,
}

impl HelloData {
    pub fn frame(&self) -> Vec<u8> {
        let mut frame = Vec::new();
        write_frame(&mut frame, |out| {
            out.extend(self.version.to_le_bytes());
            codec::encode(self, out);
        });
        frame
    }
}

impl Default for HelloData {
    fn default() -> Self {
        let (token, extensions) = Default::default();
        Self { version: VERSION, token, rules: None, extensions, resume: None, next_key: Key::new(1) }
    }
}

/// Leaves out the secrets.
impl fmt::Debug for HelloData {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hello").field("version", &self.version).finish_non_exhaustive()
    }
}

/// What a client sends after its hello.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ClientMessage<'a> {
    /// The player leaves for good, and wants no grace.
    Goodbye,
    Game(&'a [u8]),
    /// The update of this entity that came on a stream has been read.
    StreamRead {
        entity: EntityId,
        applied: bool,
    },
    /// This many bytes of the rules have arrived, and more are awaited.
    RulesProgress {
        received: usize,
    },
    /// The rules that were last sent have arrived and are valid, so the client can play.
    RulesReady,
}

impl<'a> ClientMessage<'a> {
    pub fn write(&self, out: &mut Vec<u8>) {
        write_frame(out, |out| codec::encode(self, out));
    }

    pub fn decode(frame: &'a [u8]) -> Result<Self, WireError> {
        match codec::decode::<_, CLIENT_CLAIM>(frame)? {
            Self::Game(bytes) if bytes.len() > limits::GAME_MESSAGE => Err(WireError::TooLarge),
            message => Ok(message),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ServerMessage<'a> {
    /// A [`Reason::close_code`]. It stays the first variant in every version.
    Goodbye(u64),
    /// Compressed with DEFLATE. It comes before the welcome, unless the client has these rules.
    Rules(&'a [u8]),
    Welcome(Welcome),
    Game(&'a [u8]),
    /// The server stops within this time.
    Draining {
        millis: u32,
    },
}

impl<'a> ServerMessage<'a> {
    pub fn write(&self, out: &mut Vec<u8>) {
        write_frame(out, |out| codec::encode(self, out));
    }

    pub fn decode(frame: &'a [u8]) -> Result<Self, WireError> {
        match codec::decode::<_, SERVER_CLAIM>(frame)? {
            Self::Game(bytes) if bytes.len() > limits::GAME_MESSAGE => Err(WireError::TooLarge),
            message => Ok(message),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Welcome {
    pub rules: RulesHash,
    pub entity: EntityId,
    /// The room's last tick.
    pub tick: Tick,
    /// The key that the client must use first.
    pub next_key: Key,
    /// Updates in a second.
    pub send_rate: u32,
    /// The entity is the one that this player had before.
    pub resumed: bool,
    pub resume: Option<[u8; 16]>,
}

/// Leaves out the secret.
impl fmt::Debug for Welcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Welcome").field("entity", &self.entity).field("tick", &self.tick).finish_non_exhaustive()
    }
}
