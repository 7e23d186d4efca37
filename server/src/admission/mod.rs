//! Who may play, and where.

mod token;

pub use self::token::{Claims, TokenError, TokenSigner, TokenVerifier};
