//! Abilities, their waits, and timelines.

use portent_sim::internal::{NetPolicy, TeamFilter};

use super::*;

table! {
    /// A small state machine that an entity runs. It ends at "end", or in a state that waits for nothing.
    pub struct Ability {
        /// Another ability to start from. This one's keys replace its keys, and tag lists add up.
        extends: Option<Text>,
        /// The named input whose press starts it.
        input: Option<Text>,
        /// Tries again on each tick while the input is held.
        repeat: Option<bool>,
        /// Keeps a press that is refused for this long, and starts the ability as soon as it can.
        buffer: Option<Expr>,
        /// Tags that describe the ability, for queries, blocks and cancels.
        tags: Option<Tags>,
        /// Tags that the owner has while it runs.
        grants_tags: Option<At<Tags>>,
        /// A condition for starting it. An expression may test the instigator and the target.
        requires: Option<Condition>,
        /// Abilities with these tags cannot start while it runs.
        blocks_abilities: Option<At<Tags>>,
        /// Abilities with these tags are cancelled when it starts.
        cancels_abilities: Option<At<Tags>>,
        /// Cancels it when this holds.
        cancel_when: Option<Condition>,
        /// The amount to take from each attribute, or `effect` and the name of an instant effect.
        cost: Option<At<Entries<Expr>>>,
        /// How long until it can start again.
        cooldown: Option<At<Cooldown>>,
        /// When it pays and begins its cooldown: "on_start" (the default), or at a commit action if "manual".
        commit: Option<At<Commit>>,
        /// Effects that are applied at its start and removed at its end.
        while_active: Option<At<Vec<Text>>>,
        /// What starts it without an input.
        triggers: Option<Vec<Trigger>>,
        /// What the player chooses for it.
        targeting: Option<Targeting>,
        /// One run at a time (the default), one for each activation, or one with no states and no `let`.
        instancing: Option<Instancing>,
        /// The most runs at once, with "per_activation". The default is 8.
        max_runs: Option<At<Whole<1, 32>>>,
        /// Starting it again ends the running one.
        retrigger: Option<bool>,
        /// Whether it can be cancelled: true (the default), false or a condition.
        cancellable: Option<Condition>,
        /// Where it runs. The default is "predicted".
        net: Option<NetPolicy>,
        /// What a client may ask for. The default is both.
        clients_may: Option<Vec<ClientRight>>,
        /// The actions of its first state, `start`.
        do_: Option<Actions>,
        /// The waits of its first state.
        on: Option<Vec<At<Wait>>>,
        /// Further states, which `go` enters.
        states: Option<At<Entries<State>>>,
        /// Waits that hold in every state.
        always: Option<Vec<At<Wait>>>,
        /// Runs before `on_end`, if it was cancelled.
        on_cancel: Option<Actions>,
        /// Runs when it ends, cancelled or not.
        on_end: Option<Actions>,
        /// Runs when the entity loses its last grant of it.
        on_revoke: Option<Actions>,
        /// For the game's interface: any keys. In a text, `{expression}` is worked out for the entity.
        ui: Option<Ui>,
    }

    /// A state of an ability.
    pub struct State {
        /// Runs when the state is entered.
        do_: Option<Actions>,
        /// What the state waits for, all at once, until it is left.
        on: Option<Vec<At<Wait>>>,
    }

    /// Something to wait for, and what to do then.
    pub struct Wait {
        kind: WaitKind,
        /// In a wait for an effect: it hears those that this run applied to anybody, in place of those on the owner.
        made: Option<At<bool>>,
        /// The wait fires only if this holds.
        if_: Option<Condition>,
        /// Runs when it fires.
        do_: Option<Actions>,
    }

    /// Something that starts an ability.
    pub struct TriggerTable {
        kind: TriggerKind,
        /// It starts only if this holds.
        if_: Option<Condition>,
    }

    /// What the player chooses for an ability.
    pub struct Targeting {
        /// A "point" (the default) or an "entity".
        pick: Option<Pick>,
        /// How far away it may be, in metres.
        range: Option<Expr>,
        /// Whether it must be in sight. The default is true.
        line_of_sight: Option<bool>,
        /// Which entities may be chosen. The default is "any".
        team: Option<At<TeamFilter>>,
        /// A condition on the choice: tag queries test it, and it is `target` in expressions.
        if_: Option<Condition>,
        /// For a point beyond the range: "refuse" it (the default), or "clamp" it into range.
        if_too_far: Option<At<IfTooFar>>,
    }

    /// A cooldown that is an effect.
    pub struct CooldownEffect {
        /// A lasting effect. Its granted tags are the cooldown, so abilities can share one.
        effect: Text,
    }

    /// A montage without the animation. An entity plays one at a time.
    pub struct Timeline {
        /// How long it takes at a rate of 1.
        length: Expr,
        /// How fast it plays. The default is 1.
        rate: Option<Expr>,
        /// How long before its end it starts blending out.
        blend_out: Option<Expr>,
        /// Events that it sends on the way.
        marks: Option<Vec<TimelineMark>>,
    }

    /// An event on a timeline.
    pub struct TimelineMark {
        /// Its time from the start, at a rate of 1.
        at: Expr,
        /// The event's tag.
        event: Text,
    }
}

one_of! {
    pub enum WaitKind as "a wait" {
        /// Fires once, after this time.
        after => After(Expr),
        /// Fires after each such period, or on each "tick".
        every => Every(Expr),
        /// Fires on a later press of this input.
        pressed => Pressed(Text),
        /// Fires when this input is released, and at once if it is not held.
        released => Released(Text),
        /// Fires on an event with this tag, or one below it.
        event => Event(Text),
        /// Fires when this tag appears, and at once if it is there.
        tag_added => TagAdded(Text),
        /// Fires when this tag goes, and at once if it is not there.
        tag_removed => TagRemoved(Text),
        /// Fires when this comes to hold, and at once if it does.
        when => When(Condition),
        /// Fires when this attribute's current value changes.
        attribute_changed => AttributeChanged(Text),
        /// Fires when such an effect is applied to the owner.
        effect_applied => EffectApplied(EffectQuery),
        /// Fires when such an effect is removed from the owner.
        effect_removed => EffectRemoved(EffectQuery),
        /// Fires when the stacks of such an effect change.
        stacks_changed => StacksChanged(EffectQuery),
        /// Fires when the player chooses a target, or declines to.
        target => Target(TargetOutcome),
        /// Fires when the ability's timeline comes to this.
        timeline => Timeline(TimelineOutcome),
        /// Fires when forced motion has "finished", or the avatar has "landed".
        move_ => Move(MoveOutcome),
        /// One of the game's own waits, with its arguments.
        ext => Extension(Extensions),
    }

    pub enum TriggerKind as "a trigger" {
        /// An event with this tag, or one below it.
        event => Event(Text),
        /// This tag appears.
        tag_added => TagAdded(Text),
        /// This tag is there. The ability is cancelled when it goes.
        tag_present => TagPresent(Text),
        /// The ability is granted. This is the form of "granted" that can have an `if`.
        granted => Granted(At<bool>),
    }
}

either! {
    /// A table, or "granted" to start as soon as the ability is granted.
    pub enum Trigger {
        Table(TriggerTable),
        Word(TriggerWord),
    }

    /// A time, or a table that names an effect.
    pub enum Cooldown {
        Time(Expr),
        Effect(CooldownEffect),
    }
}

choice! {
    pub enum Commit { "on_start" => OnStart, "manual" => Manual, }
    pub enum Instancing { "per_entity" => PerEntity, "per_activation" => PerActivation, "stateless" => Stateless, }
    pub enum ClientRight { "start" => Start, "end" => End, }
    pub enum Pick { "point" => Point, "entity" => Entity, }
    pub enum IfTooFar { "refuse" => Refuse, "clamp" => Clamp, }
    pub enum TriggerWord { "granted" => Granted, }
    pub enum TargetOutcome { "confirmed" => Confirmed, "cancelled" => Cancelled, }
    pub enum TimelineOutcome { "blending_out" => BlendingOut, "finished" => Finished, "interrupted" => Interrupted, }
    pub enum MoveOutcome { "finished" => Finished, "landed" => Landed, }
}

choice! {
    impl NetPolicy {
        "predicted" => Predicted,
        "server_initiated" => ServerInitiated,
        "server_only" => ServerOnly,
        "local_only" => LocalOnly,
    }
}

impl Ability {
    /// Its waits, of whichever state.
    pub fn waits(&self) -> impl Iterator<Item = &At<Wait>> {
        let of_states = self.further_states().flat_map(|State { do_: _, on }| items(on));
        items(&self.on).iter().chain(of_states).chain(items(&self.always))
    }

    /// The outermost lists of actions of a run.
    pub fn blocks(&self) -> impl Iterator<Item = &Actions> {
        let Self {
            extends: _,
            input: _,
            repeat: _,
            buffer: _,
            tags: _,
            grants_tags: _,
            requires: _,
            blocks_abilities: _,
            cancels_abilities: _,
            cancel_when: _,
            cost: _,
            cooldown: _,
            commit: _,
            while_active: _,
            triggers: _,
            targeting: _,
            instancing: _,
            max_runs: _,
            retrigger: _,
            cancellable: _,
            net: _,
            clients_may: _,
            do_,
            on: _,
            states: _,
            always: _,
            on_cancel,
            on_end,
            on_revoke: _,
            ui: _,
        } = self;
        let of_states = self.further_states().map(|State { do_, on: _ }| do_);
        let of_waits = self.waits().map(|wait| &wait.do_);
        [do_, on_cancel, on_end].into_iter().chain(of_states).chain(of_waits).flatten()
    }

    fn further_states(&self) -> impl Iterator<Item = &State> {
        self.states.iter().flat_map(|states| states.iter()).map(|(_, state)| state)
    }
}
