//! The only module that knows bincode.
//!
//! A length in a message cannot be trusted. Text and bytes are borrowed, or else claimed against the limit before
//! they are allocated; serde caps what a sequence reserves; and no message has a sequence of empty items, so the
//! frame's length bounds every loop.

use bincode::{config, error::DecodeError};
use serde::{Deserialize, Serialize};

use crate::WireError;

pub(super) fn encode(value: &impl Serialize, out: &mut Vec<u8>) {
    bincode::serde::encode_into_std_write(value, out, config::standard())
        .expect("messages have no sequence of unknown length, and a vector takes any bytes");
}

/// Reads a value from the front of `bytes`, and returns it with the bytes that follow it.
///
/// `CLAIM` counts each integer at its full width, so it must be eight times the longest frame.
pub(super) fn decode_front<'a, T: Deserialize<'a>, const CLAIM: usize>(
    bytes: &'a [u8],
) -> Result<(T, &'a [u8]), WireError> {
    match bincode::serde::borrow_decode_from_slice(bytes, config::standard().with_limit::<CLAIM>()) {
        Ok((value, read)) => Ok((value, &bytes[read..])),
        Err(DecodeError::UnexpectedEnd { .. }) => Err(WireError::Truncated),
        Err(DecodeError::LimitExceeded) => Err(WireError::TooLarge),
        Err(_) => Err(WireError::Invalid("a value of no known kind")),
    }
}
