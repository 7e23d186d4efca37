//! Who may play, and where.

mod directory;
mod gate;
mod token;

use std::{sync::Arc, time::SystemTime};

use portent_protocol::{Hello, Reason};

#[cfg(feature = "agones")]
pub(crate) use self::directory::Census;
pub use self::token::{Claims, TokenError, TokenSigner, TokenVerifier};
pub(crate) use self::{
    directory::{Directory, RoomId, Seat, Ticket},
    gate::{AddressPermit, Gate, HandshakePermit, TurnedAway},
};

pub(crate) struct Admission {
    pub verifier: Option<TokenVerifier>,
    pub anonymous: bool,
    pub directory: Arc<Directory>,
}

impl Admission {
    /// The seat of whoever said `hello`: the one that they have, or a new one with `ticket`.
    pub fn admit(&self, hello: &Hello, ticket: Ticket, now: SystemTime) -> Result<Arc<Seat>, Reason> {
        let returning = || hello.resume().and_then(|ticket| self.directory.resume(ticket));
        match self.verifier.as_ref().filter(|_| !hello.token().is_empty()).map(|key| key.verify(hello.token(), now)) {
            Some(Ok(claims)) => self.directory.seat_named(claims.room(), claims.player(), ticket),
            // A match outlasts its token, so the ticket from the welcome stands in for it.
            Some(Err(TokenError::Expired)) if let Some(seat) = returning() => Ok(seat),
            Some(Err(error)) => {
                tracing::info!(%error, "refused a token");
                Err(Reason::Unauthorized)
            }
            None if let Some(seat) = returning() => Ok(seat),
            None if self.anonymous => self.directory.seat_anonymous(ticket, &[]),
            None => Err(Reason::Unauthorized),
        }
    }
}
