//! The game's own functions, actions, waits, components and hooks.

use std::{collections::BTreeMap, fmt, sync::Arc};

use crate::{
    AttributeHooks, Component, ComponentUse, Rules, Scope, ScopeMut, SetupError, World,
    rules::{ComponentDef, ExtensionCall, ExtensionKind, RulesInternal},
    world::Mode,
};

/// The Rust code behind a game's `[extensions]`, by name without `ext.`.
///
/// One that the files call `"shared"` is registered on both ends and predicted. It must be pure: no clock, no
/// randomness and no state but [`ScopeMut::store`], because a replay runs it again.
#[derive(Clone, Default)]
#[must_use]
pub struct Extensions(BTreeMap<String, Extension>);

type ReadFn<T> = Arc<dyn Fn(&Scope<'_>) -> Option<T> + Send + Sync>;

#[derive(Clone)]
pub(crate) enum Extension {
    Function(ReadFn<f32>),
    Action(Arc<dyn Fn(&mut ScopeMut<'_>) + Send + Sync>),
    Wait(ReadFn<bool>),
    Component(Arc<dyn Component>),
    Hooks(Arc<dyn AttributeHooks>),
}

impl Extensions {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A function for expressions. `None` is unknown on a client; on the server it skips the step and is reported.
    pub fn function(self, name: &str, function: impl Fn(&Scope<'_>) -> Option<f32> + Send + Sync + 'static) -> Self {
        self.with(name, Extension::Function(Arc::new(function)))
    }

    /// An action. It runs once for each entity that it goes `to`, which is the scope's target.
    pub fn action(self, name: &str, action: impl Fn(&mut ScopeMut<'_>) + Send + Sync + 'static) -> Self {
        self.with(name, Extension::Action(Arc::new(action)))
    }

    /// A wait, which fires each time that `holds` becomes true. It is asked on every tick, and after each change.
    pub fn wait(self, name: &str, holds: impl Fn(&Scope<'_>) -> Option<bool> + Send + Sync + 'static) -> Self {
        self.with(name, Extension::Wait(Arc::new(holds)))
    }

    /// A component of effects.
    pub fn component(self, name: &str, component: impl Component + 'static) -> Self {
        self.with(name, Extension::Component(Arc::new(component)))
    }

    /// Hooks on an attribute set.
    pub fn hooks(self, name: &str, hooks: impl AttributeHooks + 'static) -> Self {
        self.with(name, Extension::Hooks(Arc::new(hooks)))
    }

    /// The names that are registered, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    fn with(mut self, name: &str, extension: Extension) -> Self {
        self.0.insert(name.to_owned(), extension);
        self
    }

    /// The code for each extension that the rules use. A client leaves the server's out, even if it has them.
    pub(crate) fn bind(&self, rules: &Rules, mode: Mode) -> Result<Vec<Option<Extension>>, SetupError> {
        let mut bound = Vec::new();
        for def in &rules.data().extensions {
            let needed = def.kind != ExtensionKind::Unused && (def.shared || mode == Mode::Authority);
            let found = self.0.get(&def.name).filter(|found| needed && found.kind() == def.kind);
            if needed && found.is_none() {
                return Err(SetupError::MissingExtension { name: def.name.clone(), kind: describe(def.kind) });
            }
            bound.push(found.cloned());
        }
        for (effect, def) in rules.effects().zip(&rules.data().effects) {
            for component in &def.components {
                if let ComponentDef::Extension(call) = component
                    && let Some(Extension::Component(code)) = &bound[call.extension.index()]
                {
                    code.validate(&ComponentUse { rules, effect, call }).map_err(|reason| {
                        let name = rules.def(call.extension).name.clone();
                        SetupError::InvalidComponent { name, effect: def.name.clone(), reason }
                    })?;
                }
            }
        }
        Ok(bound)
    }
}

impl fmt::Debug for Extensions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}

impl Extension {
    fn kind(&self) -> ExtensionKind {
        match self {
            Self::Function(_) => ExtensionKind::Function,
            Self::Action(_) => ExtensionKind::Action,
            Self::Wait(_) => ExtensionKind::Wait,
            Self::Component(_) => ExtensionKind::Component,
            Self::Hooks(_) => ExtensionKind::Hooks,
        }
    }
}

fn describe(kind: ExtensionKind) -> &'static str {
    match kind {
        ExtensionKind::Unused => "nothing",
        ExtensionKind::Function => "a function",
        ExtensionKind::Action => "an action",
        ExtensionKind::Wait => "a wait",
        ExtensionKind::Component => "a component",
        ExtensionKind::Hooks => "hooks",
    }
}

impl crate::world::Setup {
    /// None for one of the server's on a client.
    pub fn extension(&self, call: &ExtensionCall) -> Option<&Extension> {
        self.extensions.get(call.extension.index())?.as_ref()
    }
}

impl World {
    pub(crate) fn extension(&self, call: &ExtensionCall) -> Option<&Extension> {
        self.setup.extension(call)
    }
}
