//! The game's own code on an attribute set.

use crate::{
    Contribution, Operation, Scope, ScopeMut, extension::Extension, id::AttributeId, rules::ExtensionCall, world::Setup,
};

/// Hooks on every attribute of a set. The scope's holder has the attribute, and its source is that of the change.
///
/// Bounds apply after the `before` hooks. A client does not predict a set whose hooks are the server's alone.
#[allow(unused_variables)]
pub trait AttributeHooks: Send + Sync {
    /// Before one modifier of an execution, or an `attribute` action. Gives the magnitude to use, or `None` to veto it.
    fn before_execute(
        &self,
        scope: &Scope<'_>,
        attribute: AttributeId,
        operation: Operation,
        magnitude: f32,
    ) -> Option<f32> {
        Some(magnitude)
    }

    /// For each modifier that ran, once all those of the execution are in.
    fn after_execute(&self, scope: &mut ScopeMut<'_>, attribute: AttributeId, operation: Operation, magnitude: f32) {}

    /// Before the base changes. Gives the base to store.
    fn before_base_change(&self, scope: &Scope<'_>, attribute: AttributeId, new: f32) -> f32 {
        new
    }

    /// After the base has really changed.
    fn after_base_change(&self, scope: &mut ScopeMut<'_>, attribute: AttributeId, old: f32, new: f32) {}

    /// Each time the current value is worked out. Gives the value to use.
    fn before_change(&self, scope: &Scope<'_>, attribute: AttributeId, new: f32) -> f32 {
        new
    }

    /// After the current value has really changed.
    fn after_change(&self, scope: &mut ScopeMut<'_>, attribute: AttributeId, old: f32, new: f32) {}

    /// Whether a held modifier counts, given `all` that otherwise would, oldest first.
    fn counts(&self, scope: &Scope<'_>, attribute: AttributeId, modifier: &Contribution, all: &[Contribution]) -> bool {
        true
    }
}

impl Setup {
    pub fn hooks(&self, attribute: AttributeId) -> impl Iterator<Item = (&dyn AttributeHooks, &ExtensionCall)> {
        self.hook_calls(attribute).iter().filter_map(|call| match self.extension(call)? {
            Extension::Hooks(hooks) => Some((&**hooks, call)),
            _ => None,
        })
    }

    /// Whether this end has all of the attribute's hooks, and so can tell how it changes.
    pub fn has_all_hooks(&self, attribute: AttributeId) -> bool {
        self.hooks(attribute).count() == self.hook_calls(attribute).len()
    }

    pub fn hook_calls(&self, attribute: AttributeId) -> &[ExtensionCall] {
        &self.rules.def(self.rules.def(attribute).set).hooks
    }
}
