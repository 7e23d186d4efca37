//! Components that give the holder something for as long as the effect lasts.

use super::Component;
use crate::{
    NewGrant, ScopeMut,
    expr::Frame,
    id::{EntityId, Identity},
    rules::{Children, ComponentDef, GrantsAbilities, GrantsTags, IfLost},
    state::Num,
    world::Sim,
};

impl Component for GrantsTags {
    fn inhibition_changed(&self, ScopeMut { sim, frame, .. }: &mut ScopeMut<'_>, inhibited: bool) {
        for &tag in &self.0 {
            if inhibited {
                sim.remove_tag(frame.holder, tag, false, frame.cause());
            } else {
                sim.add_tag(frame.holder, tag, false, frame.cause());
            }
        }
    }
}

impl Component for GrantsAbilities {
    fn inhibition_changed(&self, ScopeMut { sim, frame, .. }: &mut ScopeMut<'_>, inhibited: bool) {
        for given in &self.0 {
            if !inhibited {
                let Ok(level) = sim.optional(frame, given.level) else { continue };
                let grant = NewGrant {
                    ability: given.ability,
                    level: level.unwrap_or(1.0),
                    input: given.input,
                    source_object: frame.source_object,
                };
                let _ = sim.grant(frame, frame.holder, grant, frame.instance);
                continue;
            }
            let mine =
                |grant: &crate::state::GrantState| grant.ability == given.ability && grant.effect == frame.instance;
            let gone = frame.instance.is_none_or(|id| sim.effect(frame.holder, id).is_none());
            match given.if_lost {
                IfLost::Cancel => sim.revoke(frame.holder, frame.cause(), mine),
                IfLost::Keep if gone => sim.keep_grants(frame.holder, mine),
                IfLost::Keep | IfLost::Finish => sim.retire(frame.holder, frame.cause(), mine),
            }
        }
    }
}

impl Sim<'_> {
    /// Works out again the levels of an effect's `live` grants. One that has no value stays as it is.
    pub(in crate::effect) fn refresh_live_grants(&mut self, holder: EntityId, id: Identity) {
        let effect = self.effect(holder, id).filter(|it| self.rules.linked(it.def).has_live_grants && !it.inhibited);
        let Some(effect) = effect.cloned() else { return };
        let frame = Frame::steady(holder, &effect);
        for component in &self.rules.def(effect.def).components {
            let ComponentDef::GrantsAbilities(grants) = component else { continue };
            for given in grants.0.iter().filter(|given| given.live) {
                if let Ok(Some(level)) = self.optional(&frame, given.level) {
                    let is_stale = |grant: &crate::state::GrantState| {
                        grant.ability == given.ability && grant.effect == Some(id) && grant.level != Num::new(level)
                    };
                    self.each_grant(holder, is_stale, |grant| grant.level = Num::new(level));
                }
            }
        }
    }
}

/// The parent's removal releases them.
impl Component for Children {
    fn added(&self, ScopeMut { sim, frame, .. }: &mut ScopeMut<'_>) {
        sim.apply_held(frame, &self.0, frame.holder, |sim, child| {
            let adopt = |id| sim.edit_effect(frame.holder, id, |parent| parent.children.push(child));
            frame.instance.and_then(adopt).is_some()
        });
    }
}
