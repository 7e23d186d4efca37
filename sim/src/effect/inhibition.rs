//! Says why an effect is switched off.

use super::{EffectStanding, Opposed};
use crate::{
    EffectHandle, Refusal, Rules, World,
    expr::{Frame, Scope},
    id::EffectId,
    rules::{ComponentDef, Role},
};

/// Why an effect is inhibited.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inhibition {
    /// Its `active_while` fails, in this way.
    Condition(Refusal),
    /// This active effect suppresses it.
    Suppressed(EffectId),
    /// One of the game's components says so: the one with this name, if it is the effect's own.
    Component(Option<String>),
}

impl Inhibition {
    /// A sentence for a person.
    pub fn describe(&self, rules: &Rules) -> String {
        match self {
            Self::Condition(refusal) => format!("`active_while` fails ({})", refusal.describe(rules)),
            Self::Suppressed(by) => format!("suppressed by {}", rules.effect_name(*by)),
            Self::Component(Some(name)) => format!("inhibited by ext.{name}"),
            Self::Component(None) => "inhibited by another effect's component".to_owned(),
        }
    }
}

impl World {
    /// Why an effect is inhibited; none if it is active or gone.
    pub fn inhibition(&self, handle: EffectHandle) -> Option<Inhibition> {
        let effect = self.effect(handle).filter(|effect| effect.is_inhibited())?;
        let frame = Frame::steady(handle.holder, effect.effect);
        let scope = Scope::new(self, &frame);
        let own = self.rules().def(effect.id()).components.iter().find_map(|def| match def {
            ComponentDef::ActiveWhile(condition) => {
                scope.check(&condition.0, Role::Holder).err().map(Inhibition::Condition)
            }
            ComponentDef::Extension(call) => (self.setup.component(def)?.standing(&def.scope(scope))
                == EffectStanding::Inhibited)
                .then(|| Inhibition::Component(Some(self.rules().def(call.extension).name.clone()))),
            _ => None,
        });
        own.or_else(|| match self.opposition(handle.holder, Opposed::Effect(effect)).err()? {
            Refusal::Immune(by) => Some(Inhibition::Suppressed(by)),
            _ => Some(Inhibition::Component(None)),
        })
    }
}
