//! What follows from an effect's definition.

use serde::Serialize;

use super::{Links, Reads, Topic, Watched, sort_unique, topics};
use crate::{
    id::*,
    rules::{ComponentDef, EffectDef, Lifetime, Node, Reading, Role, RulesData, each_id},
};

#[derive(Debug, Default)]
pub(crate) struct EffectLinks {
    pub tags: Vec<TagId>,
    pub grants_tags: Vec<TagId>,
    /// Caller values that it reads and has no default for.
    pub needs: Vec<CallerId>,
    pub snapshots: Vec<SnapshotId>,
    /// The attributes that it holds modifiers on, each once. An instant or periodic effect holds none.
    pub holds: Vec<AttributeId>,
    /// What its modifiers read, all together and one by one.
    pub reads: Reads,
    pub modifier_reads: Vec<Reads>,
    /// The current values that each held modifier follows: the modified attribute, then the one read.
    pub follows: Vec<(AttributeId, Role, AttributeId)>,
    /// Whether it grants an ability whose level is `live`.
    pub has_live_grants: bool,
    /// Whether a component may inhibit or remove it.
    pub conditional: bool,
    /// What its components may stand in the way of.
    pub opposes: Vec<Against>,
    /// Whether it has a component of the game's own, which may read anything and answer for each instance apart.
    pub extended: bool,
    /// Whether it must be looked at on every tick.
    pub polled: bool,
    /// What must change before an instance needs to be reviewed.
    pub watches: Vec<Watched>,
    /// Whether its conditions give all instances on one holder the same answer, so that the oldest watches for all.
    pub instances_agree: bool,
}

/// The kinds of thing that an active effect may refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Against {
    Applications,
    ActiveEffects,
    Activations,
}

impl EffectLinks {
    pub(super) fn new(data: &RulesData, links: &Links, effect: &EffectDef) -> Self {
        let mut linked = Self {
            modifier_reads: effect.modifiers.iter().map(|modifier| links.reads_of(modifier)).collect(),
            reads: links.reads_of(&effect.modifiers),
            instances_agree: true,
            ..Self::default()
        };
        linked.add_carried_values(data, effect);
        if effect.holds_modifiers() {
            linked.add_held_modifiers(data, links, effect);
        }
        for component in &effect.components {
            linked.add_component(data, links, component);
        }
        sort_unique(&mut linked.opposes);
        sort_unique(&mut linked.watches);
        linked.instances_agree &= !linked.is_live()
            && !linked.has_live_grants
            && linked.watches.iter().all(|watch| match watch {
                Watched::Holder(topic) => !matches!(topic, Topic::Motion | Topic::Anything),
                Watched::Source(_) => false,
            });
        linked
    }

    /// Whether it holds modifiers that follow an entity's state.
    pub fn is_live(&self) -> bool {
        !self.holds.is_empty() && self.reads.any_of(Reads::STATE)
    }

    fn add_carried_values(&mut self, data: &RulesData, effect: &EffectDef) {
        data.each_id_within(effect, &mut |id| {
            if let AnyId::SnapshotId(id) = id {
                self.snapshots.push(id);
            } else if let AnyId::ExprId(id) = id
                && let Node::Caller(name) = data[id]
            {
                self.needs.push(name);
            }
        });
        self.needs.retain(|name| effect.caller_defaults.iter().all(|default| default.0 != *name));
        sort_unique(&mut self.needs);
        sort_unique(&mut self.snapshots);
    }

    fn add_held_modifiers(&mut self, data: &RulesData, links: &Links, effect: &EffectDef) {
        self.polled = self.reads.any_of(Reads::MOTION);
        topics::collect(data, links, &effect.modifiers, &mut self.watches);
        for modifier in &effect.modifiers {
            self.holds.push(modifier.attribute);
            each_followed(data, modifier, &mut |role, read, reading| {
                let earlier_channel = matches!(reading, Reading::Through(channel) if channel < modifier.channel);
                if !(earlier_channel && read == modifier.attribute) {
                    self.follows.push((modifier.attribute, role, read));
                }
            });
        }
        sort_unique(&mut self.holds);
    }

    /// A component's `standing` is asked only if the effect is `conditional`, and its `allows` only about what the
    /// effect `opposes`. Its other methods are always called.
    fn add_component(&mut self, data: &RulesData, links: &Links, component: &ComponentDef) {
        match component {
            ComponentDef::Tags(tags) => self.tags.extend(&tags.0),
            ComponentDef::GrantsTags(tags) => self.grants_tags.extend(&tags.0),
            ComponentDef::ActiveWhile(_) | ComponentDef::RemoveWhen(_) => {
                let reads = links.reads_of(component);
                self.conditional = true;
                self.polled |= reads.any_of(Reads::MOTION);
                self.instances_agree &= !reads.any_of(Reads::SPEC);
                topics::collect(data, links, component, &mut self.watches);
            }
            ComponentDef::NeedsSource(_) => {
                self.conditional = true;
                self.watches.push(Watched::Source(Topic::Presence));
            }
            ComponentDef::BlocksAbilities(_) | ComponentDef::BlocksInputs(_) => self.opposes.push(Against::Activations),
            ComponentDef::ImmuneTo(_) => self.opposes.push(Against::Applications),
            ComponentDef::Suppresses(_) => self.opposes.push(Against::ActiveEffects),
            ComponentDef::Extension(_) => {
                self.conditional = true;
                self.extended = true;
                self.opposes.extend([Against::Applications, Against::ActiveEffects, Against::Activations]);
                for topic in [Topic::Anything, Topic::Motion] {
                    self.watches.extend([Watched::Holder(topic), Watched::Source(topic)]);
                }
            }
            ComponentDef::GrantsAbilities(grants) => {
                for level in grants.0.iter().filter(|grant| grant.live).map(|grant| grant.level) {
                    self.has_live_grants = true;
                    self.polled |= links.reads_of(&level).any_of(Reads::MOTION);
                    topics::collect(data, links, &level, &mut self.watches);
                }
            }
            ComponentDef::Requires(_)
            | ComponentDef::Chance(_)
            | ComponentDef::IfResumed(_)
            | ComponentDef::Removes(_)
            | ComponentDef::Children(_)
            | ComponentDef::OnApply(_)
            | ComponentDef::OnRemoval(_)
            | ComponentDef::OnChange(_) => {}
        }
    }
}

impl EffectDef {
    /// Whether its modifiers make the current value, as those of a lasting effect without a period do.
    pub(super) fn holds_modifiers(&self) -> bool {
        self.lifetime != Lifetime::Instant && self.period.is_none()
    }
}

impl ComponentDef {
    /// Every call goes to the components in this order. It gives the order of the checks, puts `removes` before
    /// `on_apply`, and has tags in place before anything runs that might remove the effect again.
    pub(super) fn rank(&self) -> u8 {
        match self {
            Self::GrantsTags(_) => 0,
            Self::Tags(_)
            | Self::BlocksAbilities(_)
            | Self::BlocksInputs(_)
            | Self::GrantsAbilities(_)
            | Self::ActiveWhile(_)
            | Self::ImmuneTo(_)
            | Self::Suppresses(_)
            | Self::Children(_)
            | Self::NeedsSource(_) => 1,
            Self::Requires(_) => 2,
            Self::RemoveWhen(_) | Self::Removes(_) => 3,
            Self::Extension(_) => 4,
            Self::Chance(_) | Self::IfResumed(_) | Self::OnApply(_) | Self::OnRemoval(_) => 5,
            Self::OnChange(_) => 6,
        }
    }
}

/// Reports the current values that `value` reads live. It stays out of snapshots, and a base follows no modifier.
fn each_followed(data: &RulesData, value: &impl Serialize, report: &mut dyn FnMut(Role, AttributeId, Reading)) {
    each_id(value, |id| {
        let AnyId::ExprId(id) = id else { return };
        if let Node::Attribute(role, attribute, reading) = data[id]
            && reading != Reading::Base
        {
            report(role, attribute, reading);
        }
        each_followed(data, &data[id], report);
    });
}
