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
pub(crate) enum Gap {
    /// It reads something that this client lacks.
    Unknown,
    NotFinite,
}

impl From<Gap> for Refusal {
    fn from(gap: Gap) -> Self {
        match gap {
            Gap::Unknown => Self::Unknown,
            Gap::NotFinite => Self::Invalid,
        }
    }
}
