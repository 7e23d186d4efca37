//! Effects.

use portent_sim::{
    EffectId, Operation, Subject,
    internal::{
        self as rules, AbilityGrant, ComponentDef, EffectDef, ExtensionKind, Lifetime, Modifier, OnChange, OnRemoval,
        StackExpiry, Stacking, limits,
    },
};

use super::{Compiler, expression::Range, extends::Complete, scope::Site, written};
use crate::{
    source::{Span, Text},
    syntax::{
        self, Effect, Entry, Expr, IfResumed, IfSourceGone, OverflowRule, StackBy, StackKeep, StackPeriod, entries,
        items,
    },
};

impl Compiler<'_> {
    pub(super) fn effects(&mut self, effects: &[Entry<Effect>]) {
        self.data.effects = self.each_complete::<EffectId, _, _>(
            effects,
            |effect| &effect.extends,
            |this, Complete { name, keys, is_template }| {
                let Some(effect) = keys else { return EffectDef::default() };
                let def = this.effect(name, &effect);
                if !is_template {
                    this.check_effect(&effect, &def);
                }
                def
            },
        );
    }

    fn effect(&mut self, name: &Text, effect: &Effect) -> EffectDef {
        self.enter(Site::Effect);
        let lifetime = match &effect.duration {
            None => Lifetime::Instant,
            Some(duration) if duration.is("infinite") => Lifetime::Infinite,
            Some(duration) => Lifetime::For(self.expr_in(duration, Range::Time)),
        };
        let period = self.maybe_in(&effect.period, Range::Delay).filter(|_| lifetime != Lifetime::Instant);
        self.scope.held = lifetime != Lifetime::Instant && period.is_none();
        let modifiers = items(&effect.modifiers).iter().map(|modifier| self.modifier(modifier)).collect();
        self.scope.held = false;
        let default = |(name, value): (&Text, &Expr)| Some((self.mention(name), self.constant(value)?));
        let def = EffectDef {
            name: name.value.clone(),
            implicit: false,
            lifetime,
            period,
            execute_on_apply: effect.execute_on_apply.as_deref() != Some(&false),
            caller_defaults: entries(&effect.caller).filter_map(default).collect(),
            modifiers,
            scale_with_stacks: effect.scale_with_stacks.unwrap_or(true),
            on_execute: self.execution(&effect.on_execute),
            cues: self.tags(effect.cues.as_ref()),
            stacking: self.stacking(effect).filter(|_| lifetime != Lifetime::Instant),
            outlasts_body: effect.if_holder_gone.as_deref() == Some(&syntax::IfHolderGone::Keep),
            components: self.components(effect),
        };
        self.note_ui(Subject::Effect, name, &effect.ui);
        self.problems.limit(name.span, "modifiers in this effect", def.modifiers.len(), limits::MODIFIERS);
        self.problems.limit(name.span, "cues in this effect", def.cues.len(), limits::CARRIED);
        self.problems.limit(name.span, "caller values in this effect", def.caller_defaults.len(), limits::CARRIED);
        def
    }

    fn modifier(&mut self, modifier: &syntax::Modifier) -> Modifier {
        let (operation, magnitude) = operation(&modifier.operation);
        Modifier {
            attribute: self.find(&modifier.attribute),
            operation,
            magnitude: self.expr(magnitude),
            channel: modifier.channel.as_ref().map_or(0, |channel| channel.0 as u8),
            priority: modifier.priority.as_ref().map_or(0, |priority| priority.0 as i32),
            condition: self.condition(modifier.if_.as_ref()),
        }
    }

    fn stacking(&mut self, effect: &Effect) -> Option<Stacking> {
        let on_overflow = self.execution(&effect.on_overflow);
        let overflow = effect.overflow.as_deref();
        let stacking = effect.stacking.as_ref()?;
        let expire = stacking.expire.unwrap_or_default();
        let most = if expire == StackExpiry::Each { limits::TIMED_STACKS } else { limits::STACKS };
        Some(Stacking {
            by_source: stacking.by == Some(StackBy::Source),
            limit: self.maybe_in(&stacking.limit, Range::Count(most)),
            duration: stacking.duration.unwrap_or_default(),
            keep_period: stacking.period == Some(StackPeriod::Keep),
            keep_strongest: stacking.keep == Some(StackKeep::Strongest),
            expire,
            overflow_only_when_full: overflow.is_some_and(|overflow| overflow.rule == Some(OverflowRule::Full)),
            deny_overflow: overflow.is_some_and(|overflow| overflow.deny == Some(true)),
            clear_on_overflow: overflow.is_some_and(|overflow| overflow.clear == Some(true)),
            on_overflow,
        })
    }

    fn components(&mut self, effect: &Effect) -> Vec<ComponentDef> {
        let mut components = Vec::new();
        // A list that is empty or left out makes no component.
        macro_rules! lists {
            ($($component:ident($list:expr),)*) => {$(
                let list = $list;
                if !list.is_empty() {
                    components.push(ComponentDef::$component(rules::$component(list)));
                }
            )*};
        }
        let children = effect.children.as_deref().map_or(&[][..], Vec::as_slice);
        if let Some(last) = children.last() {
            self.problems.limit(last.span, "children of this effect", children.len(), limits::CARRIED);
        }
        let grants = effect.grants_abilities.iter().flat_map(|grants| grants.iter());
        lists! {
            Tags(self.tags(effect.tags.as_ref())),
            GrantsTags(self.tags(effect.grants_tags.as_deref())),
            BlocksAbilities(self.tags(effect.blocks_abilities.as_deref())),
            BlocksInputs(self.find_set(effect.blocks_inputs.as_deref().map_or(&[], Vec::as_slice))),
            GrantsAbilities(grants.map(|grant| self.grant(grant)).collect::<Vec<_>>()),
            Requires(self.condition(effect.requires.as_ref())),
            ActiveWhile(self.condition(effect.active_while.as_deref())),
            ImmuneTo(self.effect_queries(effect.immune_to.as_deref().map_or(&[], Vec::as_slice))),
            Removes(self.effect_queries(items(&effect.removes))),
            Suppresses(self.effect_queries(effect.suppresses.as_deref().map_or(&[], Vec::as_slice))),
            Children(self.find_all(children)),
        }
        let on_removal = OnRemoval {
            on_expire: self.execution(&effect.on_expire),
            on_interrupt: self.execution(&effect.on_interrupt),
            on_end: self.execution(&effect.on_end),
        };
        if let Some(chance) = self.maybe_in(&effect.chance, Range::Within(0.0, 1.0)) {
            components.push(ComponentDef::Chance(rules::Chance(chance)));
        }
        if let Some(condition) = self.ending_condition(&effect.remove_when) {
            components.push(ComponentDef::RemoveWhen(rules::RemoveWhen(condition)));
        }
        if let Some(actions) = self.execution(&effect.on_apply) {
            components.push(ComponentDef::OnApply(rules::OnApply(actions)));
        }
        if on_removal != OnRemoval::default() {
            components.push(ComponentDef::OnRemoval(on_removal));
        }
        let on_change = OnChange {
            on_stack: self.execution(&effect.on_stack),
            on_inhibit: self.execution(&effect.on_inhibit),
            on_resume: self.execution(&effect.on_resume),
        };
        if on_change != OnChange::default() {
            components.push(ComponentDef::OnChange(on_change));
        }
        match effect.if_resumed.as_deref() {
            None | Some(IfResumed::Keep) => {}
            Some(IfResumed::Reset) => components.push(ComponentDef::IfResumed(rules::IfResumed::Reset)),
            Some(IfResumed::Execute) => components.push(ComponentDef::IfResumed(rules::IfResumed::Execute)),
        }
        match effect.if_source_gone.as_deref() {
            None | Some(IfSourceGone::Keep) => {}
            Some(IfSourceGone::Remove) => components.push(ComponentDef::NeedsSource(rules::NeedsSource)),
        }
        for call in self.extensions(&effect.ext, ExtensionKind::Component) {
            components.push(ComponentDef::Extension(call));
        }
        components
    }

    fn grant(&mut self, grant: &syntax::Grant) -> AbilityGrant {
        match grant {
            syntax::Grant::Name(name) => AbilityGrant {
                ability: self.find(name),
                level: None,
                live: false,
                input: None,
                if_lost: rules::IfLost::Cancel,
            },
            syntax::Grant::Table(grant) => AbilityGrant {
                ability: self.find(&grant.ability),
                level: self.maybe(&grant.level),
                live: grant.live.unwrap_or(false),
                input: grant.input.as_ref().map(|input| self.find(input)),
                if_lost: grant.if_lost.unwrap_or_default(),
            },
        }
    }

    /// Finds the keys that do nothing in an effect of this kind.
    fn check_effect(&mut self, effect: &Effect, def: &EffectDef) {
        let Effect {
            extends: _,
            duration: _,
            period,
            execute_on_apply,
            caller: _,
            modifiers,
            scale_with_stacks: _,
            on_execute,
            cues: _,
            stacking,
            overflow,
            on_overflow,
            tags: _,
            grants_tags,
            blocks_abilities,
            blocks_inputs,
            grants_abilities,
            requires: _,
            chance: _,
            active_while,
            if_resumed,
            remove_when: _,
            immune_to,
            removes: _,
            suppresses,
            children,
            on_apply: _,
            on_stack,
            on_inhibit,
            on_resume,
            on_expire,
            on_interrupt,
            on_end,
            if_source_gone,
            if_holder_gone,
            ui: _,
            ext: _,
        } = effect;
        let instant = def.lifetime == Lifetime::Instant;
        // A lasting effect without a period holds its modifiers, and never executes.
        let holds = !instant && def.period.is_none();
        if instant {
            if let Some(period) = period {
                let help = "give it a `duration`, which may be \"infinite\"";
                self.problems.error(period.span(), "an instant effect has no period").help(help);
            }
            let while_active = written!(stacking, grants_tags, blocks_abilities, blocks_inputs, grants_abilities)
                .chain(written!(active_while, immune_to, suppresses, children, if_source_gone, if_holder_gone));
            self.warn_of_idle_keys(
                while_active.chain(written!(on_inhibit, on_resume, on_expire, on_interrupt, on_end)),
                "a `duration`",
            );
        }
        if period.is_none() {
            self.warn_of_idle_keys(written!(execute_on_apply, if_resumed), "a `period`");
        }
        if holds && def.on_execute.is_some() {
            self.warn_of_idle_keys(written!(on_execute), "a `period` in a lasting effect");
        }
        match stacking {
            None => self.warn_of_idle_keys(written!(overflow, on_overflow, on_stack), "`stacking`"),
            Some(stacking) if stacking.limit.is_none() => {
                self.warn_of_idle_keys(written!(overflow, on_overflow), "a `limit` in `stacking`");
            }
            Some(_) => {}
        }

        for (modifier, def) in items(modifiers).iter().zip(&def.modifiers) {
            if holds && self.data.attributes.get(def.attribute.index()).is_some_and(|attribute| attribute.meta) {
                let name = &modifier.attribute;
                self.problems
                    .warning(name.span, format!("a lasting modifier on meta attribute `{}` does nothing", name.value))
                    .help("make the effect instant, or give it a `period`");
            }
            if !holds {
                self.warn_of_scaling_meta(&modifier.attribute, def.attribute, def.operation);
            }
            for (key, span) in written!(modifier: channel, priority) {
                if !holds && (def.channel, def.priority) != (0, 0) {
                    self.problems.warning(span, format!("`{key}` does nothing in a modifier that changes the base"));
                }
            }
        }
    }

    fn warn_of_idle_keys<'k>(&mut self, keys: impl Iterator<Item = (&'k str, Span)>, without: &str) {
        for (key, span) in keys {
            self.problems.warning(span, format!("`{key}` does nothing without {without}"));
        }
    }
}

pub fn operation(operation: &syntax::Operation) -> (Operation, &Expr) {
    match operation {
        syntax::Operation::Add(magnitude) => (Operation::Add, magnitude),
        syntax::Operation::Multiply(magnitude) => (Operation::Multiply, magnitude),
        syntax::Operation::Divide(magnitude) => (Operation::Divide, magnitude),
        syntax::Operation::Compound(magnitude) => (Operation::Compound, magnitude),
        syntax::Operation::AddFinal(magnitude) => (Operation::AddFinal, magnitude),
        syntax::Operation::Override(magnitude) => (Operation::Override, magnitude),
    }
}
