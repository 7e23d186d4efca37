//! Portent's wire format: messages, deltas and acknowledgements.
