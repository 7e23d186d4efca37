//! Refuses rules that would go on for ever within one tick.
//!
//! An edge means "always leads to, at once". Whatever has a condition or a delay gives no edge, so a cycle that is
//! found is a real one. Those with conditions are the business of the simulation's limit on cascades.

use portent_sim::{
    AbilityId, AttributeId, EffectId, TagId,
    internal::{
        AbilityDef, AbilityQuery, ActionKind, BlockId, ComponentDef, EffectDef, Lifetime, Role, RulesData, TriggerKind,
    },
};

use super::{Compiler, ability::ends_at_once, graph::Graph};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Happening {
    Applied(EffectId),
    Executed(AttributeId),
    Activated(AbilityId),
    Entered(AbilityId, u8),
    Sent(TagId),
}

impl Compiler<'_> {
    pub(super) fn refuse_cycles(&mut self) {
        let (data, names) = (&self.data, &self.names);
        let declared = |happening| match happening {
            Happening::Applied(id) => ("effect", &names.effects.declared[id.index()].name),
            Happening::Executed(id) => ("attribute", &names.attributes.declared[id.index()].name),
            Happening::Activated(id) | Happening::Entered(id, _) => {
                ("ability", &names.abilities.declared[id.index()].name)
            }
            Happening::Sent(id) => ("event", &names.tags.declared[id.index()].name),
        };
        let describe = |happening| match (happening, declared(happening)) {
            (Happening::Entered(id, state), (_, name)) => {
                format!("state `{}` of `{}`", data[id].states[usize::from(state)].name, name.value)
            }
            (_, (what, name)) => format!("{what} `{}`", name.value),
        };
        Consequences::of(data).each_cycle(|cycle| {
            let message = format!("this never ends: {}", cycle.describe(describe));
            self.problems.error(declared(cycle.0[0]).1.span, message).help("put a condition or a delay in the cycle");
        });
    }
}

struct Consequences<'a> {
    data: &'a RulesData,
    graph: Graph<Happening>,
}

impl<'a> Consequences<'a> {
    fn of(data: &'a RulesData) -> Graph<Happening> {
        let mut this = Self { data, graph: Graph::new() };
        for (index, effect) in data.effects.iter().enumerate().filter(|(_, effect)| always_applies(effect)) {
            this.effect(Happening::Applied(EffectId::from_index(index)), effect);
        }
        // A hook may veto an execution.
        for (index, attribute) in data.attributes.iter().enumerate().filter(|(_, a)| data[a.set].hooks.is_empty()) {
            this.block(Happening::Executed(AttributeId::from_index(index)), attribute.on_execute, true);
        }
        for (index, ability) in data.abilities.iter().enumerate() {
            this.ability(AbilityId::from_index(index), ability);
        }
        this.graph
    }

    fn effect(&mut self, applied: Happening, effect: &EffectDef) {
        let keeps_period = effect.stacking.as_ref().is_some_and(|stacking| stacking.keep_period);
        let executes = match effect.period {
            None => effect.lifetime == Lifetime::Instant,
            Some(_) => effect.execute_on_apply && !keeps_period,
        };
        if executes {
            for modifier in effect.modifiers.iter().filter(|modifier| modifier.condition.is_empty()) {
                self.graph.link(applied, Happening::Executed(modifier.attribute));
            }
            self.block(applied, effect.on_execute, true);
        }
        for component in &effect.components {
            match component {
                ComponentDef::OnApply(actions) => self.block(applied, Some(actions.0), true),
                // Another stack applies no more children.
                ComponentDef::Children(children)
                    if effect.stacking.is_none() && effect.lifetime != Lifetime::Instant =>
                {
                    children.0.iter().for_each(|&child| self.graph.link(applied, Happening::Applied(child)));
                }
                _ => {}
            }
        }
    }

    fn ability(&mut self, id: AbilityId, ability: &AbilityDef) {
        // Either of these may take a run out of its state between two actions.
        let is_watched = ability.cancel_when.is_some() || !ability.always.is_empty();
        for (state, index) in ability.states.iter().zip(0..=u8::MAX).filter(|_| !is_watched) {
            self.block(Happening::Entered(id, index), state.actions, false);
        }
        if !always_starts(ability) {
            return;
        }
        let activated = Happening::Activated(id);
        // An ability that is running refuses to start, which ends any cycle through its own actions.
        if ability.retrigger || ability.max_runs > 1 {
            self.graph.link(activated, Happening::Entered(id, 0));
        }
        if ends_at_once(self.data, ability) {
            self.block(activated, ability.on_end, false);
        }
        for trigger in ability.triggers.iter().filter(|trigger| trigger.condition.is_empty()) {
            if let TriggerKind::Event(tag) = trigger.kind {
                self.graph.link(Happening::Sent(tag), activated);
            }
        }
    }

    fn block(&mut self, cause: Happening, block: Option<BlockId>, mut has_target: bool) {
        for action in block.map_or(&[][..], |block| &self.data[block]) {
            let reaches = matches!(action.to, Role::Holder | Role::Source) || action.to == Role::Target && has_target;
            let effect = match (&action.kind, cause) {
                (ActionKind::Go(state), Happening::Entered(ability, _)) => {
                    return self.graph.link(cause, Happening::Entered(ability, *state));
                }
                // An `if` in an ability may leave the state.
                (ActionKind::End | ActionKind::Commit { .. }, _) | (ActionKind::If { .. }, Happening::Entered(..)) => {
                    return;
                }
                (ActionKind::Find(_), _) => {
                    has_target = false;
                    continue;
                }
                _ if !reaches => continue,
                (ActionKind::Apply { effect, .. }, _) => Happening::Applied(*effect),
                (ActionKind::Attribute { attribute, .. }, _) => Happening::Executed(*attribute),
                (ActionKind::Activate { abilities: AbilityQuery::Named(id), .. }, _) => Happening::Activated(*id),
                (ActionKind::Event { tag, .. }, _) => {
                    let lineage = std::iter::successors(Some(*tag), |tag| self.data.tags.get(tag.index())?.parent);
                    lineage.for_each(|tag| self.graph.link(cause, Happening::Sent(tag)));
                    continue;
                }
                _ => continue,
            };
            self.graph.link(cause, effect);
        }
    }
}

fn always_applies(effect: &EffectDef) -> bool {
    use ComponentDef::{ActiveWhile, Chance, Extension, ImmuneTo, RemoveWhen, Requires};
    let may_refuse =
        |c: &_| matches!(c, Requires(_) | Chance(_) | RemoveWhen(_) | ActiveWhile(_) | ImmuneTo(_) | Extension(_));
    !effect.components.iter().any(may_refuse)
        && !effect.stacking.as_ref().is_some_and(|s| s.deny_overflow || s.clear_on_overflow)
}

fn always_starts(ability: &AbilityDef) -> bool {
    let is_free = ability.cost.is_none() && ability.cooldown.is_none();
    is_free && ability.requires.is_empty() && ability.blocks_abilities.is_empty() && ability.cancel_when.is_none()
}
