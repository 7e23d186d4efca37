//! Evaluates expressions, conditions and queries.

mod eval;
mod frame;
mod query;
mod scope;

pub(crate) use self::frame::{Frame, Lineage, RunAt};
pub use self::scope::{Argument, Scope, ScopeMut};
use crate::Refusal;

/// Why an expression has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoValue {
    /// It reads something that this client lacks.
    Unknown,
    NotFinite,
}

impl From<NoValue> for Refusal {
    fn from(reason: NoValue) -> Self {
        match reason {
            NoValue::Unknown => Self::Unknown,
            NoValue::NotFinite => Self::Invalid,
        }
    }
}
