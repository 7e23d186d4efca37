//! Effects.

use portent_sim::internal::{IfLost, StackDuration, StackExpiry};

use super::*;

table! {
    /// A change to an entity: instant, lasting or periodic.
    pub struct Effect {
        /// Another effect to start from. This one's keys replace its keys, and tag lists add up.
        extends: Option<Text>,
        /// A time, evaluated on each application, or "infinite". Without it the effect is instant.
        duration: Option<Expr>,
        /// The time between executions. Without it a lasting effect holds its modifiers.
        period: Option<Expr>,
        /// Whether a periodic effect also executes at once. The default is true.
        execute_on_apply: Option<At<bool>>,
        /// Defaults for the values that it reads as `caller.NAME`.
        caller: Option<Entries<Expr>>,
        /// Its changes to attributes.
        modifiers: Option<Vec<Modifier>>,
        /// Whether modifiers grow with the stacks. The default is true.
        scale_with_stacks: Option<bool>,
        /// Runs after the modifiers, on each instant or periodic execution.
        on_execute: Option<Actions>,
        /// Cue tags: a burst on each execution, and a start and a stop if the effect lasts.
        cues: Option<Tags>,
        /// Makes applications add up in one instance.
        stacking: Option<At<Stacking>>,
        /// What happens when an application goes past the limit of stacks.
        overflow: Option<At<Overflow>>,
        /// Runs on an overflow.
        on_overflow: Option<Actions>,
        /// Tags that describe the effect, for queries.
        tags: Option<Tags>,
        /// Tags that the holder has while it is active.
        grants_tags: Option<At<Tags>>,
        /// Abilities with these tags cannot start while it is active.
        blocks_abilities: Option<At<Tags>>,
        /// These inputs start nothing while it is active.
        blocks_inputs: Option<At<Vec<Text>>>,
        /// Abilities that the holder has while it is active.
        grants_abilities: Option<At<Vec<Grant>>>,
        /// A condition for applying it.
        requires: Option<Condition>,
        /// The chance that an application succeeds, from 0 to 1.
        chance: Option<Expr>,
        /// While this fails the effect is inhibited: it stays and its clocks run, but it does nothing.
        active_while: Option<At<Condition>>,
        /// The period after inhibition: "keep" its phase (the default), "reset" it, or "execute" and reset.
        if_resumed: Option<At<IfResumed>>,
        /// Removes the effect when it holds, and refuses the effect if it already does.
        remove_when: Option<Condition>,
        /// Refuses these effects while it is active.
        immune_to: Option<At<Vec<EffectQuery>>>,
        /// Removes these effects on each application, but never its own kind.
        removes: Option<Vec<EffectQuery>>,
        /// Inhibits these effects while it is active.
        suppresses: Option<At<Vec<EffectQuery>>>,
        /// Effects that are applied with it and removed with it.
        children: Option<At<Vec<Text>>>,
        /// Runs on each successful application.
        on_apply: Option<Actions>,
        /// Runs when it gains or loses stacks, and stays.
        on_stack: Option<Actions>,
        /// Runs when it is switched off, and stays.
        on_inhibit: Option<Actions>,
        /// Runs when it is switched on after inhibition.
        on_resume: Option<Actions>,
        /// Runs when its time has run out.
        on_expire: Option<Actions>,
        /// Runs when it is removed early.
        on_interrupt: Option<Actions>,
        /// Runs after `on_expire` or `on_interrupt`.
        on_end: Option<Actions>,
        /// What becomes of it when its source leaves the world. The default is "keep".
        if_source_gone: Option<At<IfSourceGone>>,
        /// What becomes of it when its holder gets a new body. The default is "remove".
        if_holder_gone: Option<At<IfHolderGone>>,
        /// For the game's interface: `visible`, `name`, `description`, `icon` and any further keys.
        ui: Option<Ui>,
        /// The game's own components, which are extensions.
        ext: Option<Extensions>,
    }

    /// One change to one attribute.
    pub struct Modifier {
        /// The attribute to change.
        attribute: Text,
        operation: Operation,
        /// Channels are evaluated in order, each feeding the next. The default is 0.
        channel: Option<At<Whole<0, 9>>>,
        /// Of the overrides in a channel, the highest wins, and then the oldest. The default is 0.
        priority: Option<At<Whole<{ i32::MIN as i64 }, { i32::MAX as i64 }>>>,
        /// The modifier counts only while this holds.
        if_: Option<Condition>,
    }

    /// How applications add up.
    pub struct Stacking {
        /// One instance on the "target" (the default), or one for each "source".
        by: Option<StackBy>,
        /// The most stacks of one instance.
        limit: Option<Expr>,
        /// What another application does to the time left. The default is "refresh".
        duration: Option<StackDuration>,
        /// What another application does to the period. The default is "reset".
        period: Option<StackPeriod>,
        /// When time runs out: "all" go (the default), "one" goes, they "renew", or "each" has its own timer.
        expire: Option<StackExpiry>,
        /// Whose level, source and caller values it has: those of the "newest" (the default) or the "strongest".
        keep: Option<StackKeep>,
    }

    /// What happens when an application goes past the limit of stacks.
    pub struct Overflow {
        /// It overflows when it "exceeds" the limit (the default), or only when the instance is already "full".
        rule: Option<OverflowRule>,
        /// Refuses the whole application.
        deny: Option<bool>,
        /// Removes the instance.
        clear: Option<bool>,
    }

    /// An ability that an effect grants.
    pub struct GrantTable {
        /// The ability's name.
        ability: Text,
        /// Its level. The default is 1.
        level: Option<Expr>,
        /// The level follows its expression. By default it is read once.
        live: Option<bool>,
        /// An input to bind it to, in place of its own.
        input: Option<Text>,
        /// When the effect goes: "cancel" its runs (the default), let them "finish", or "keep" the ability.
        if_lost: Option<IfLost>,
    }
}

one_of! {
    pub enum Operation as "a change to an attribute" {
        /// Adds, before anything multiplies.
        add => Add(Expr),
        /// Multiplies. Several add up, so two of 1.5 give 2.
        multiply => Multiply(Expr),
        /// Divides. Several add up, as with `multiply`.
        divide => Divide(Expr),
        /// Multiplies. Several multiply each other, so two of 1.5 give 2.25.
        compound => Compound(Expr),
        /// Adds, after everything has multiplied.
        add_final => AddFinal(Expr),
        /// Replaces the value.
        override_ => Override(Expr),
    }
}

either! {
    /// An ability's name, or a table.
    pub enum Grant {
        Name(Text),
        Table(GrantTable),
    }
}

choice! {
    pub enum StackBy { "target" => Target, "source" => Source, }
    pub enum StackKeep { "newest" => Newest, "strongest" => Strongest, }
    pub enum StackPeriod { "reset" => Reset, "keep" => Keep, }
    pub enum OverflowRule { "exceeds" => Exceeds, "full" => Full, }
    pub enum IfResumed { "keep" => Keep, "reset" => Reset, "execute" => Execute, }
    pub enum IfHolderGone { "keep" => Keep, "remove" => Remove, }
    pub enum IfSourceGone { "keep" => Keep, "remove" => Remove, }
}

choice! {
    impl StackDuration { "refresh" => Refresh, "keep" => Keep, "extend" => Extend, }
    impl StackExpiry { "all" => All, "one" => One, "renew" => Renew, "each" => Each, }
    impl IfLost { "cancel" => Cancel, "finish" => Finish, "keep" => Keep, }
}
