//! Why a connection cannot even be tried.

/// Why a connection cannot even be tried. What goes wrong later arrives as an event, with a [`Reason`](crate::Reason).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConnectError {
    /// The address does not name a host and a port.
    #[error("{address:?} is not a server's address: {problem}")]
    #[non_exhaustive]
    Address {
        /// As it was given.
        address: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The text is not a SHA-256 fingerprint.
    #[error("a fingerprint is 64 hexadecimal digits, with or without colons")]
    Fingerprint,
    /// The trusted roots cannot be read, for this reason.
    #[error("the trusted roots cannot be used: {0}")]
    Roots(String),
    /// This is no name that a certificate can have.
    #[error("{0:?} is neither a host name nor an IP address")]
    ServerName(String),
    /// [`Trust::loopback`](crate::Trust::loopback) was given with this host, which is another machine.
    #[error("{0} is not a loopback address, so its certificate must be verified by a fingerprint or trusted roots")]
    NotLoopback(String),
}
