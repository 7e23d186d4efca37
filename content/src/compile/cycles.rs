//! Refuses rules that would go on for ever within one tick.
//!
//! An edge means "always leads to, at once". Whatever has a condition or a delay gives no edge, so a cycle that is
//! found is a real one. Those with conditions are the business of the simulation's limit on cascades.

use portent_sim::{
    AbilityId, AttributeId, EffectId, TagId,
    internal::{
        AbilityDef, Action, BlockId, ComponentDef, EffectDef, Lifetime, Role, RulesData, Stacking, Trigger, TriggerKind,
    },
};

use super::{
    Compiler,
    ability::ends_at_once,
    graph::Graph,
    summary::{ActionSummary, Flow, SetsOff},
};

/// Something that happens in the game, and may lead to more. These are the nodes of the graph.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Occurrence {
    Applied(EffectId),
    Executed(AttributeId),
    Activated(AbilityId),
    Entered(AbilityId, u8),
    Sent(TagId),
}

impl Compiler<'_> {
    pub(super) fn refuse_cycles(&mut self) {
        let data = &self.data;
        let names = &self.names;
        let declared = |occurrence| match occurrence {
            Occurrence::Applied(id) => ("effect", &names.effects.declared[id.index()].name),
            Occurrence::Executed(id) => ("attribute", &names.attributes.declared[id.index()].name),
            Occurrence::Activated(id) | Occurrence::Entered(id, _) => {
                ("ability", &names.abilities.declared[id.index()].name)
            }
            Occurrence::Sent(id) => ("event", &names.tags.declared[id.index()].name),
        };
        let describe = |occurrence| match (occurrence, declared(occurrence)) {
            (Occurrence::Entered(id, state), (_, name)) => {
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

/// Builds the graph of what always leads to what.
struct Consequences<'a> {
    data: &'a RulesData,
    graph: Graph<Occurrence>,
}

impl<'a> Consequences<'a> {
    fn of(data: &'a RulesData) -> Graph<Occurrence> {
        let mut this = Self { data, graph: Graph::new() };
        for (index, effect) in data.effects.iter().enumerate().filter(|(_, effect)| always_applies(effect)) {
            this.effect(Occurrence::Applied(EffectId::from_index(index)), effect);
        }
        // A hook may veto an execution.
        for (index, attribute) in data.attributes.iter().enumerate().filter(|(_, a)| data[a.set].hooks.is_empty()) {
            this.block(Occurrence::Executed(AttributeId::from_index(index)), attribute.on_execute, true);
        }
        for (index, ability) in data.abilities.iter().enumerate() {
            this.ability(AbilityId::from_index(index), ability);
        }
        this.graph
    }

    fn effect(&mut self, applied: Occurrence, effect: &EffectDef) {
        let EffectDef {
            name: _,
            implicit: _,
            lifetime,
            period,
            execute_on_apply,
            caller_defaults: _,
            modifiers,
            scale_with_stacks: _,
            on_execute,
            cues: _,
            stacking,
            outlasts_body: _,
            components,
        } = effect;
        let keeps_period = stacking.as_ref().is_some_and(|stacking| stacking.keep_period);
        let executes = match period {
            None => *lifetime == Lifetime::Instant,
            Some(_) => *execute_on_apply && !keeps_period,
        };
        if executes {
            for modifier in modifiers.iter().filter(|modifier| modifier.condition.is_empty()) {
                self.graph.add_edge(applied, Occurrence::Executed(modifier.attribute));
            }
            self.block(applied, *on_execute, true);
        }
        // An application that only adds a stack applies no more children.
        let applies_children = stacking.is_none() && *lifetime != Lifetime::Instant;
        for component in components {
            match OnApplication::of(component) {
                OnApplication::Runs(actions) => self.block(applied, Some(actions), true),
                OnApplication::Applies(children) => {
                    for &child in children.iter().filter(|_| applies_children) {
                        self.graph.add_edge(applied, Occurrence::Applied(child));
                    }
                }
                OnApplication::MayRefuse | OnApplication::Nothing => {}
            }
        }
    }

    fn ability(&mut self, id: AbilityId, ability: &AbilityDef) {
        let AbilityDef {
            name: _,
            input: _,
            repeat: _,
            buffer: _,
            tags: _,
            grants_tags: _,
            requires,
            blocks_abilities,
            cancels_abilities: _,
            cancel_when,
            cost,
            cooldown,
            manual_commit: _,
            while_active: _,
            triggers,
            targeting: _,
            max_runs,
            retrigger,
            cancellable: _,
            net: _,
            clients_may_start: _,
            clients_may_end: _,
            states,
            always,
            on_cancel: _,
            on_end,
            on_revoke: _,
        } = ability;
        // Either of these may take a run out of its state between two actions.
        let may_be_interrupted = cancel_when.is_some() || !always.is_empty();
        if !may_be_interrupted {
            for (state, index) in states.iter().zip(0..=u8::MAX) {
                self.block(Occurrence::Entered(id, index), state.actions, false);
            }
        }
        let is_free = cost.is_none() && cooldown.is_none();
        let always_starts = is_free && requires.is_empty() && blocks_abilities.is_empty() && cancel_when.is_none();
        if !always_starts {
            return;
        }
        let activated = Occurrence::Activated(id);
        // An ability that is running refuses to start, which ends any cycle through its own actions.
        if *retrigger || *max_runs > 1 {
            self.graph.add_edge(activated, Occurrence::Entered(id, 0));
        }
        if ends_at_once(self.data, ability) {
            self.block(activated, *on_end, false);
        }
        for Trigger { kind, condition } in triggers {
            match *kind {
                TriggerKind::Event(tag) if condition.is_empty() => {
                    self.graph.add_edge(Occurrence::Sent(tag), activated)
                }
                // A tag appears once and an ability is granted once, so these cannot keep a cycle going.
                TriggerKind::Event(_)
                | TriggerKind::TagAdded(_)
                | TriggerKind::TagPresent(_)
                | TriggerKind::Granted => {}
            }
        }
    }

    /// Adds an edge for each action that is sure to run. `has_target` is true if the block surely starts with one.
    fn block(&mut self, cause: Occurrence, block: Option<BlockId>, mut has_target: bool) {
        let Some(block) = block else { return };
        let in_state_of = if let Occurrence::Entered(ability, _) = cause { Some(ability) } else { None };
        for Action { kind, to, from: _ } in &self.data[block] {
            let summary = ActionSummary::of(kind);
            match (summary.flow, in_state_of) {
                (Flow::Goes(state), Some(ability)) => {
                    self.graph.add_edge(cause, Occurrence::Entered(ability, state));
                    return;
                }
                (Flow::Ends | Flow::Commits, _) | (Flow::Branches, Some(_)) => return,
                (Flow::Continues, _) | (Flow::Branches | Flow::Goes(_), None) => {}
            }
            let reaches_someone = matches!(to, Role::Holder | Role::Source) || *to == Role::Target && has_target;
            if let Some(sets_off) = summary.sets_off.filter(|_| reaches_someone) {
                self.set_off(cause, sets_off);
            }
            if summary.replaces_targets {
                has_target = false;
            }
        }
    }

    fn set_off(&mut self, cause: Occurrence, sets_off: SetsOff) {
        match sets_off {
            SetsOff::Application(effect) => self.graph.add_edge(cause, Occurrence::Applied(effect)),
            SetsOff::Execution(attribute) => self.graph.add_edge(cause, Occurrence::Executed(attribute)),
            SetsOff::Activation(ability) => self.graph.add_edge(cause, Occurrence::Activated(ability)),
            // An event also reaches the triggers on its tag's ancestors.
            SetsOff::Event(tag) => {
                for tag in std::iter::successors(Some(tag), |tag| self.data.tags.get(tag.index())?.parent) {
                    self.graph.add_edge(cause, Occurrence::Sent(tag));
                }
            }
        }
    }
}

/// What a component does as its effect is applied.
enum OnApplication<'a> {
    /// It may keep this application, or the next of the same effect, from doing anything.
    MayRefuse,
    Runs(BlockId),
    Applies(&'a [EffectId]),
    /// Nothing that is sure to lead further.
    Nothing,
}

impl<'a> OnApplication<'a> {
    fn of(component: &'a ComponentDef) -> Self {
        match component {
            ComponentDef::Requires(_)
            | ComponentDef::Chance(_)
            | ComponentDef::RemoveWhen(_)
            | ComponentDef::ActiveWhile(_)
            | ComponentDef::ImmuneTo(_)
            | ComponentDef::Extension(_) => Self::MayRefuse,
            ComponentDef::OnApply(actions) => Self::Runs(actions.0),
            ComponentDef::Children(children) => Self::Applies(&children.0),
            ComponentDef::Tags(_)
            | ComponentDef::GrantsTags(_)
            | ComponentDef::BlocksAbilities(_)
            | ComponentDef::BlocksInputs(_)
            | ComponentDef::GrantsAbilities(_)
            | ComponentDef::IfResumed(_)
            | ComponentDef::Removes(_)
            | ComponentDef::Suppresses(_)
            | ComponentDef::OnRemoval(_)
            | ComponentDef::NeedsSource(_)
            | ComponentDef::OnChange(_) => Self::Nothing,
        }
    }
}

fn always_applies(effect: &EffectDef) -> bool {
    let may_refuse = |component| matches!(OnApplication::of(component), OnApplication::MayRefuse);
    !effect.components.iter().any(may_refuse) && !effect.stacking.as_ref().is_some_and(stops_at_its_limit)
}

fn stops_at_its_limit(stacking: &Stacking) -> bool {
    let Stacking {
        by_source: _,
        limit: _,
        duration: _,
        keep_period: _,
        keep_strongest: _,
        expire: _,
        overflow_only_when_full: _,
        deny_overflow,
        clear_on_overflow,
        on_overflow: _,
    } = *stacking;
    deny_overflow || clear_on_overflow
}
