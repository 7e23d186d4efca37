//! Attributes: a base that executions change, and a current value that held modifiers make of it.

mod aggregate;
mod execute;
mod explain;
mod hooks;
mod shield;
mod update;

pub(crate) use self::{
    aggregate::{Limits, value_for},
    update::PendingChange,
};
pub use self::{
    explain::{Contribution, Explanation, ModifierStanding},
    hooks::AttributeHooks,
};
