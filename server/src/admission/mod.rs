//! Who may play, and where.

mod directory;
mod limiter;
mod token;
mod token_keys;

use std::{
    sync::{Arc, PoisonError, RwLock},
    time::SystemTime,
};

use portent_protocol::{Hello, Reason};

#[cfg(feature = "agones")]
pub(crate) use self::directory::RoomCount;
pub use self::token::{Claims, TokenError, TokenSigner, TokenVerifier};
pub(crate) use self::{
    directory::{Directory, RoomId, Seat, Ticket, WorkerId},
    limiter::{AddressPermit, ConnectionLimiter, HandshakePermit, LimitError},
};

/// The one room of a server that plays a recording.
pub(crate) const REPLAY_ROOM: &str = "replay";

pub(crate) struct Admission {
    /// None if the server has no token key.
    pub verifier: RwLock<Option<TokenVerifier>>,
    /// Players without a token are admitted.
    pub anonymous: bool,
    pub directory: Arc<Directory>,
    /// The server plays a recording, and all whom it admits watch that.
    pub is_replay: bool,
}

impl Admission {
    /// The seat of whoever said `hello`: the one that they have, or a new one with `ticket`.
    pub fn admit(&self, hello: &Hello, ticket: Ticket, now: SystemTime) -> Result<Arc<Seat>, Reason> {
        let returning = || hello.resume().and_then(|ticket| self.directory.resume(ticket));
        let verified = match &*self.verifier.read().unwrap_or_else(PoisonError::into_inner) {
            Some(key) if !hello.token().is_empty() => Some(key.verify(hello.token(), now)),
            _ => None,
        };
        match verified {
            Some(Ok(claims)) => {
                // The caller is in the connection's span. If no seat is free, the refusal says for whom and where.
                tracing::Span::current().record("room", claims.room()).record("player", claims.player());
                if self.is_replay {
                    self.directory.seat_spectator(REPLAY_ROOM, claims.player(), ticket)
                } else if claims.is_spectator() {
                    self.directory.seat_spectator(claims.room(), claims.player(), ticket)
                } else {
                    self.directory.seat_named(&claims, ticket)
                }
            }
            // A match outlasts its token and may outlast that one's key, so the ticket from the welcome stands in for it.
            Some(Err(TokenError::Expired | TokenError::Signature | TokenError::UnknownKey | TokenError::Algorithm))
                if let Some(seat) = returning() =>
            {
                Ok(seat)
            }
            Some(Err(error)) => {
                tracing::info!(%error, "refused a token");
                Err(Reason::Unauthorized)
            }
            None if self.anonymous && self.is_replay => self.directory.seat_spectator(REPLAY_ROOM, "#", ticket),
            None if let Some(seat) = returning() => Ok(seat),
            None if self.anonymous => self.directory.seat_anonymous(ticket, &[]),
            None => {
                tracing::info!("refused a player without a token");
                Err(Reason::Unauthorized)
            }
        }
    }
}
