//! Portent's authoritative ability server.
