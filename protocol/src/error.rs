//! Why some bytes are not a message.

/// Why some bytes are not a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WireError {
    /// It ends too early.
    #[error("the message is cut short")]
    Truncated,
    /// More follows its end.
    #[error("bytes follow the end of the message")]
    Trailing,
    /// It, or a list in it, is over its limit.
    #[error("the message is over a limit")]
    TooLarge,
    /// It holds this, which no sender writes.
    #[error("the message is invalid: {0}")]
    Invalid(&'static str),
}
