//! The one interface behind each key of an effect from `tags` down, and behind a game's own.

mod actions;
mod conditions;
mod grants;
mod opposition;

use crate::{
    Argument, Effect, Refusal, Removal, Rules, Scope, ScopeMut, SpecRef,
    expr::Frame,
    extension::Extension,
    id::*,
    rules::{ComponentDef, ExtensionCall, Lifetime, Tags},
    world::{Setup, Sim},
};

/// A small, stateless part of an effect's behaviour.
///
/// An instant effect gets `can_apply`, `executed` and `applied`. A lasting one gets `can_apply`, is switched on by
/// `inhibition_changed` unless it starts inhibited, and then gets `added` and `applied`. It is switched off before
/// `removed`, unless its holder despawns. A client does not predict an effect with a component of the server's.
#[allow(unused_variables)]
pub trait Component: Send + Sync {
    /// Checks one use of the component when a world is built. The error is shown to the designer.
    fn validate(&self, used: &ComponentUse<'_>) -> Result<(), String> {
        Ok(())
    }

    /// Whether the spec may be applied. Refuse with [`Refusal::Custom`], or [`Refusal::Unknown`] on a client.
    fn can_apply(&self, scope: &Scope<'_>) -> Result<(), Refusal> {
        Ok(())
    }

    /// What should become of the active effect. It is asked when the effect is added, so it may start it inhibited,
    /// and again whenever the holder or the source changes.
    fn standing(&self, scope: &Scope<'_>) -> EffectStanding {
        EffectStanding::Active
    }

    /// Whether the active effect lets something else happen to its holder. It is not asked while inhibited.
    fn allows(&self, scope: &Scope<'_>, opposed: Opposed<'_>) -> Result<(), Refusal> {
        Ok(())
    }

    /// A new instance is on its holder.
    fn added(&self, scope: &mut ScopeMut<'_>) {}

    /// An application succeeded, whether it executed, stacked or was added.
    fn applied(&self, scope: &mut ScopeMut<'_>) {}

    /// An instant or periodic execution has run.
    fn executed(&self, scope: &mut ScopeMut<'_>) {}

    /// The effect was switched off or on. What it gives while active is given and taken here.
    fn inhibition_changed(&self, scope: &mut ScopeMut<'_>, inhibited: bool) {}

    /// The effect was switched on after it had been inhibited.
    fn resumed(&self, scope: &mut ScopeMut<'_>) {}

    /// The effect was switched off, and stays.
    fn inhibited(&self, scope: &mut ScopeMut<'_>) {}

    /// The instance has gained or lost stacks, and stays.
    fn stacks_changed(&self, scope: &mut ScopeMut<'_>, old: u32, new: u32) {}

    /// The instance's end has moved, and is this many seconds away.
    fn time_changed(&self, scope: &mut ScopeMut<'_>, remaining: f32) {}

    /// The instance is gone.
    fn removed(&self, scope: &mut ScopeMut<'_>, reason: Removal) {}
}

/// What a component wants for its active effect. Of several, the last in this list wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum EffectStanding {
    /// It may be active.
    Active,
    /// This client cannot tell, so it stays as it is.
    Unknown,
    /// It stays and its clocks run, but it does nothing.
    Inhibited,
    /// It goes.
    Remove,
}

impl EffectStanding {
    pub(crate) fn and(self, other: Self) -> Self {
        self.max(other)
    }
}

/// Something that an active effect may stand in the way of.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Opposed<'a> {
    /// An application, which is then refused.
    Application(SpecRef<'a>),
    /// An active effect, which is then inhibited. It may be the one that is asked.
    Effect(Effect<'a>),
    /// The start of an ability.
    Ability(AbilityId),
    /// The start of an ability that is bound to this input.
    Input(InputId),
}

/// One effect's use of a component, as its files wrote it.
pub struct ComponentUse<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) effect: EffectId,
    pub(crate) call: &'a ExtensionCall,
}

impl ComponentUse<'_> {
    /// The rules.
    pub fn rules(&self) -> &Rules {
        self.rules
    }

    /// The effect.
    pub fn effect(&self) -> EffectId {
        self.effect
    }

    /// Whether the effect has a duration.
    pub fn lasts(&self) -> bool {
        self.rules.def(self.effect).lifetime != Lifetime::Instant
    }

    /// Whether this argument is given.
    pub fn has(&self, argument: &str) -> bool {
        Argument::from(argument).of(self.call).is_some()
    }
}

/// They describe the effect, and queries read them.
impl Component for Tags {}

impl Setup {
    /// None for one of the server's on a client.
    pub fn component<'a>(&'a self, def: &'a ComponentDef) -> Option<&'a dyn Component> {
        Some(match def {
            ComponentDef::Tags(it) => it,
            ComponentDef::GrantsTags(it) => it,
            ComponentDef::BlocksAbilities(it) => it,
            ComponentDef::BlocksInputs(it) => it,
            ComponentDef::GrantsAbilities(it) => it,
            ComponentDef::Requires(it) => it,
            ComponentDef::Chance(it) => it,
            ComponentDef::ActiveWhile(it) => it,
            ComponentDef::IfResumed(it) => it,
            ComponentDef::RemoveWhen(it) => it,
            ComponentDef::ImmuneTo(it) => it,
            ComponentDef::Removes(it) => it,
            ComponentDef::Suppresses(it) => it,
            ComponentDef::Children(it) => it,
            ComponentDef::OnApply(it) => it,
            ComponentDef::OnRemoval(it) => it,
            ComponentDef::NeedsSource(it) => it,
            ComponentDef::OnChange(it) => it,
            ComponentDef::Extension(call) => match self.extension(call)? {
                Extension::Component(it) => &**it,
                _ => return None,
            },
        })
    }
}

impl ComponentDef {
    fn call(&self) -> Option<&ExtensionCall> {
        if let Self::Extension(call) = self { Some(call) } else { None }
    }

    pub(super) fn scope<'a>(&'a self, scope: Scope<'a>) -> Scope<'a> {
        self.call().map_or(scope, |call| scope.with_arguments(call))
    }
}

impl Sim<'_> {
    /// Calls each component of the frame's effect.
    pub(super) fn each_component(&mut self, frame: &Frame<'_>, call: impl Fn(&dyn Component, &mut ScopeMut<'_>)) {
        let components = frame.effect.map_or(&[][..], |effect| &self.rules.def(effect).components);
        for def in components {
            if let Some(component) = self.setup.component(def) {
                self.with_scope(frame, def.call(), |scope| call(component, scope));
            }
        }
    }
}
