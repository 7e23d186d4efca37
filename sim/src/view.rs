//! Read-only views of an entity, the same on a server and on a client.

use std::fmt;

use crate::{
    EffectHandle, Rules, SpecRef, Tick,
    attribute::Limits,
    id::*,
    rules::RulesInternal,
    state::{ActiveEffect, EntityState},
    time::Moment,
};

/// An entity, to read. A client sees only what it may: of others, that is public attributes, tags, cues, the
/// timeline and the place, and effects too in `full` mode.
#[derive(Clone, Copy)]
pub struct Entity<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) state: &'a EntityState,
    pub(crate) now: Moment,
}

/// An active effect, to read.
#[derive(Clone, Copy)]
pub struct Effect<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) holder: EntityId,
    pub(crate) effect: &'a ActiveEffect,
    pub(crate) now: Moment,
}

/// A cue that is playing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ActiveCue {
    /// What its start and its stop have in their cause.
    pub identity: Identity,
    /// Its tag.
    pub tag: TagId,
    /// The source of its effect.
    pub source: Option<EntityId>,
    /// The level of its effect.
    pub magnitude: f32,
}

/// A granted ability.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Grant {
    /// The ability.
    pub ability: AbilityId,
    /// Its level.
    pub level: f32,
    /// The input that starts it.
    pub input: Option<InputId>,
    /// The game's own number for the item that gave it, or 0.
    pub source_object: u64,
    /// The effect that gave it.
    pub effect: Option<EffectHandle>,
}

/// A running ability.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RunningAbility<'a> {
    /// The ability.
    pub ability: AbilityId,
    /// The name of its state.
    pub state: &'a str,
    /// Seconds in that state.
    pub elapsed: f32,
    /// The key that started it.
    pub key: Option<Key>,
    /// Whether it waits for the player to choose a target.
    pub wants_target: bool,
}

/// The timeline that an entity plays.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TimelinePosition {
    /// Which one.
    pub timeline: TimelineId,
    /// Seconds into it, in its own time.
    pub position: f32,
    /// Its seconds for each real second.
    pub rate: f32,
}

impl<'a> Entity<'a> {
    /// Its id.
    pub fn id(&self) -> EntityId {
        self.state.id
    }

    /// Its archetype.
    pub fn archetype(&self) -> ArchetypeId {
        self.state.archetype
    }

    /// Its team.
    pub fn team(&self) -> Option<TeamId> {
        self.state.team
    }

    /// Whoever began the chain of summons that led to it. A client from which that one is hidden gets `Some` with the id 0.
    pub fn summoner(&self) -> Option<EntityId> {
        self.state.summoner
    }

    /// Whether a player controls it.
    pub fn is_player(&self) -> bool {
        self.state.owned
    }

    /// Whether the other is this entity, or on its team.
    pub fn is_ally_of(&self, other: Entity<'_>) -> bool {
        self.state.is_ally_of(other.state)
    }

    /// An attribute's current value; none if the entity lacks it or it is hidden.
    pub fn attribute(&self, attribute: AttributeId) -> Option<f32> {
        self.state.attribute(attribute)?.current.known()
    }

    /// An attribute's base; none if the entity lacks it or it is hidden.
    pub fn base(&self, attribute: AttributeId) -> Option<f32> {
        self.state.attribute(attribute)?.base.known()
    }

    /// What an attribute's `max` comes to; none if it has none, or if either is hidden or lacking.
    pub fn maximum(&self, attribute: AttributeId) -> Option<f32> {
        self.attribute(attribute)?;
        Limits::of(self.rules, self.state, attribute).max
    }

    /// Each attribute that can be seen, with its current value.
    pub fn attributes(&self) -> impl Iterator<Item = (AttributeId, f32)> + use<'a> {
        self.state.attributes.iter().filter_map(|attribute| Some((attribute.id, attribute.current.known()?)))
    }

    /// Whether it holds the tag or a descendant.
    pub fn has_tag(&self, tag: TagId) -> bool {
        self.state.has_tag(self.rules, tag)
    }

    /// How often it holds the tag and its descendants.
    pub fn tag_count(&self, tag: TagId) -> u32 {
        self.state.tag_count(self.rules, tag)
    }

    /// Each tag that it holds itself, without ancestors, with its count.
    pub fn tags(&self) -> impl ExactSizeIterator<Item = (TagId, u32)> + use<'a> {
        self.state.tags.iter().map(|held| (held.tag, held.count))
    }

    /// Its active effects, oldest first.
    pub fn effects(&self) -> impl ExactSizeIterator<Item = Effect<'a>> + use<'a> {
        let Self { rules, state, now } = *self;
        state.effects.iter().map(move |effect| Effect { rules, holder: state.id, effect, now })
    }

    /// The stacks of an effect, over all its instances.
    pub fn stacks(&self, effect: EffectId) -> u32 {
        self.effects().filter(|it| it.id() == effect).fold(0, |sum, it| sum.saturating_add(it.stacks()))
    }

    /// The cues that are playing on it.
    pub fn cues(&self) -> impl ExactSizeIterator<Item = ActiveCue> + use<'a> {
        let cues = self.state.cues.iter();
        cues.map(|cue| ActiveCue {
            identity: cue.id,
            tag: cue.tag,
            source: cue.source.filter(|&id| id != crate::state::HIDDEN),
            magnitude: cue.magnitude.get(),
        })
    }

    /// Its granted abilities.
    pub fn grants(&self) -> impl ExactSizeIterator<Item = Grant> + use<'a> {
        let holder = self.id();
        self.state.grants.iter().map(move |grant| Grant {
            ability: grant.ability,
            level: grant.level.get(),
            input: grant.input,
            source_object: grant.source_object,
            effect: grant.effect.map(|effect| EffectHandle::new(holder, effect)),
        })
    }

    /// Whether it has the ability.
    pub fn is_granted(&self, ability: AbilityId) -> bool {
        self.state.is_granted(ability)
    }

    /// Its running abilities, oldest first.
    pub fn runs(&self) -> impl ExactSizeIterator<Item = RunningAbility<'a>> + use<'a> {
        let Self { rules, state, now } = *self;
        state.runs.iter().map(move |run| RunningAbility {
            ability: run.ability,
            state: rules.def(run.ability).states.get(usize::from(run.state)).map_or("", |state| &state.name),
            elapsed: now.saturating_since(run.entered).seconds(rules.tick_rate()),
            key: run.key,
            wants_target: run.wants_target(rules),
        })
    }

    /// How many runs of the ability it has.
    pub fn running(&self, ability: AbilityId) -> usize {
        self.state.running(ability)
    }

    /// While the ability is on cooldown, the effect that keeps it so for longest.
    pub fn cooldown(&self, ability: AbilityId) -> Option<Effect<'a>> {
        self.rules.data().abilities.get(ability.index())?;
        let cooling = self.effects().filter(|it| !it.is_inhibited() && self.rules.is_cooldown_of(it.id(), ability));
        cooling.max_by_key(|it| it.effect.timer.map_or(Moment(u64::MAX), |timer| timer.ends))
    }

    /// Whether its player holds the input.
    pub fn holds(&self, input: InputId) -> bool {
        self.state.holds_input(input)
    }

    /// The timeline that it plays.
    pub fn timeline(&self) -> Option<TimelinePosition> {
        let playing = self.state.timeline?;
        let rate = playing.rate.get();
        let position = self.now.saturating_since(playing.started).seconds(self.rules.tick_rate()) * rate;
        Some(TimelinePosition { timeline: playing.timeline, position, rate })
    }

    /// Where its avatar's feet are.
    pub fn position(&self) -> Option<[f32; 3]> {
        Some(self.state.avatar?.position.get())
    }

    /// Its avatar's metres a second. Other players are not sent it.
    pub fn velocity(&self) -> Option<[f32; 3]> {
        Some(self.state.avatar?.velocity.get())
    }

    /// The unit vector along which its avatar aims.
    pub fn aim(&self) -> Option<[f32; 3]> {
        Some(self.state.avatar?.steering.aim())
    }

    /// Whether its avatar stands on something.
    pub fn is_grounded(&self) -> bool {
        self.state.avatar.is_some_and(|avatar| avatar.grounded)
    }

    /// The radius of its avatar's capsule.
    pub fn radius(&self) -> Option<f32> {
        self.rules.def(self.state.archetype).avatar.as_ref().map(|def| def.radius)
    }

    /// The height of its avatar's capsule.
    pub fn height(&self) -> Option<f32> {
        self.rules.def(self.state.archetype).avatar.as_ref().map(|def| def.height)
    }
}

impl<'a> Effect<'a> {
    /// Its definition.
    pub fn id(&self) -> EffectId {
        self.effect.def
    }

    /// Finds it again.
    pub fn handle(&self) -> EffectHandle {
        EffectHandle::new(self.holder, self.effect.id)
    }

    /// The spec of its latest application.
    pub fn spec(&self) -> SpecRef<'a> {
        SpecRef { rules: self.rules, effect: self.effect.def, data: &self.effect.spec }
    }

    /// Its stacks.
    pub fn stacks(&self) -> u32 {
        self.effect.stacks
    }

    /// Seconds until it ends; none if it is infinite.
    pub fn remaining(&self) -> Option<f32> {
        self.effect.timer.map(|_| self.effect.remaining(self.now, self.rules.tick_rate()))
    }

    /// The seconds that its latest application gave it; none if it is infinite.
    pub fn duration(&self) -> Option<f32> {
        Some(self.effect.timer?.duration.seconds(self.rules.tick_rate()))
    }

    /// Whether it is switched off.
    pub fn is_inhibited(&self) -> bool {
        self.effect.inhibited
    }

    /// Whether it is an ability's own `cooldown = "1s"`, and not an effect that the files define.
    pub fn is_implicit(&self) -> bool {
        self.rules.def(self.effect.def).implicit
    }
}

impl fmt::Debug for Entity<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let archetype = self.rules.archetype_name(self.archetype());
        f.debug_struct("Entity").field("id", &self.id()).field("archetype", &archetype).finish_non_exhaustive()
    }
}

impl fmt::Debug for Effect<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.rules.effect_name(self.id());
        f.debug_struct("Effect").field("name", &name).field("stacks", &self.stacks()).finish_non_exhaustive()
    }
}

/// The way between an [`Entity`] and its state, for sibling crates.
pub trait EntityInternal<'a> {
    /// A view of any valid state, with times counted from `tick`.
    fn over(rules: &'a Rules, state: &'a EntityState, tick: Tick) -> Self;

    /// The state behind the view.
    fn state(&self) -> &'a EntityState;
}

impl<'a> EntityInternal<'a> for Entity<'a> {
    fn over(rules: &'a Rules, state: &'a EntityState, tick: Tick) -> Self {
        Self { rules, state, now: Moment::of(tick) }
    }

    fn state(&self) -> &'a EntityState {
        self.state
    }
}
