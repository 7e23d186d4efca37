//! Portent's predicting client SDK.
