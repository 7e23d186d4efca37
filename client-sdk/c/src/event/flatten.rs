//! The SDK's nested events as one flat struct. Each step gives none for a variant that C has no kind for.

use portent_client as sdk;

use crate::{Command, CuePhase, Difference, Event, EventKind as Kind, Reason, Refusal, Removal, id::Numbered};

impl Event {
    pub(super) fn of(event: &sdk::Event) -> Option<Self> {
        use sdk::Event::*;
        let it = Self::default();
        Some(match *event {
            Joined { entity, resumed, .. } => {
                Self { kind: Kind::Joined, entity: entity.get(), resumed: resumed.into(), ..it }
            }
            Reconnecting { reason, .. } => Self { kind: Kind::Reconnecting, reason: Reason::of(reason), ..it },
            Closed { reason, .. } => Self { kind: Kind::Closed, reason: Reason::of(reason), ..it },
            Draining { within, .. } => Self { kind: Kind::Draining, seconds: within.as_secs_f32(), ..it },
            Message(_) => Self { kind: Kind::Message, ..it },
            Entered { entity, .. } => Self { kind: Kind::Entered, entity: entity.get(), ..it },
            Left { entity, .. } => Self { kind: Kind::Left, entity: entity.get(), ..it },
            Issued { key, command, predicted, .. } => {
                Self { kind: Kind::Issued, key: key.get(), predicted: predicted.into(), ..it }.command(command)
            }
            Refused { ability, reason, .. } => {
                Self { kind: Kind::Refused, ability: ability.number(), ..it }.refusal(reason)
            }
            Confirmed { key, ability, .. } => {
                Self { kind: Kind::Confirmed, key: key.get(), ability: ability.number(), ..it }
            }
            Rejected { key, ability, reason, .. } => {
                Self { kind: Kind::Rejected, key: key.get(), ability: ability.number(), ..it }.refusal(reason)
            }
            Unanswered { key, .. } => Self { kind: Kind::Unanswered, key: key.get(), ..it },
            RolledBack { tick, difference, rejected, .. } => {
                let key = rejected.map_or(0, sdk::Key::get);
                Self { kind: Kind::RolledBack, tick: tick.get(), key, ..it }.difference(difference)
            }
            Jumped { ticks, .. } => Self { kind: Kind::Jumped, magnitude: ticks.get() as f32, ..it },
            Diverged { entity, tick, .. } => {
                Self { kind: Kind::Diverged, entity: entity.get(), tick: tick.get(), ..it }
            }
            Timeline { entity, timeline, .. } => {
                Self { kind: Kind::Timeline, entity: entity.get(), timeline: timeline.number(), ..it }
            }
            SpawnCancelled { spawn, .. } => Self { kind: Kind::SpawnCancelled, ..it }.spawn(spawn),
            Cue(cue) => Self::of_cue(cue)?,
            World(ref event) => Self::of_world(event)?,
            _ => return None,
        })
    }

    fn of_cue(cue: sdk::Cue) -> Option<Self> {
        let phase = match cue.phase {
            sdk::CuePhase::Burst => CuePhase::Burst,
            sdk::CuePhase::Start => CuePhase::Start,
            sdk::CuePhase::Present => CuePhase::Present,
            sdk::CuePhase::Stop => CuePhase::Stop,
            sdk::CuePhase::Cancel => CuePhase::Cancel,
            _ => return None,
        };
        let it = Self {
            kind: Kind::Cue,
            tick: cue.tick.get(),
            entity: cue.entity.get(),
            source: cue.source.number(),
            identity: cue.identity.get(),
            tag: cue.tag.number(),
            magnitude: cue.magnitude,
            phase,
            ..Self::default()
        };
        Some(cue.place.map_or(it, |place| it.place(place)))
    }

    fn of_world(event: &sdk::WorldEvent) -> Option<Self> {
        use sdk::EventKind::*;
        let it = Self {
            tick: event.tick.get(),
            entity: event.entity.get(),
            source: event.cause.source.number(),
            cause_ability: event.cause.ability.number(),
            cause_effect: event.cause.effect.number(),
            key: event.cause.key.map_or(0, sdk::Key::get),
            identity: event.cause.identity.get(),
            ..Self::default()
        };
        Some(match event.kind {
            AttributeChanged { attribute, old, new } => {
                Self { kind: Kind::AttributeChanged, ..it }.values(attribute, old, new)
            }
            BaseChanged { attribute, old, new } => Self { kind: Kind::BaseChanged, ..it }.values(attribute, old, new),
            TagChanged { tag, old, new } => {
                Self { kind: Kind::TagChanged, tag: tag.number(), old_count: old, new_count: new, ..it }
            }
            Effect { effect, handle, ref change } => {
                let effect_identity = handle.map_or(0, |handle| handle.identity().get());
                Self { effect: effect.number(), effect_identity, ..it }.effect_change(change)?
            }
            Ability { ability, change } => Self { ability: ability.number(), ..it }.ability_change(change)?,
            Signal { tag, magnitude, .. } => Self { kind: Kind::Signal, tag: tag.number(), magnitude, ..it },
            Launched { spawn, .. } => Self { kind: Kind::Launched, ..it }.spawn(spawn),
            Landed { spawn, place, hit, .. } => {
                Self { kind: Kind::Landed, target: hit.number(), ..it }.spawn(spawn).place(place)
            }
            Fault(_) => Self { kind: Kind::Fault, ..it },
            _ => return None,
        })
    }

    fn effect_change(self, change: &sdk::EffectChange) -> Option<Self> {
        use sdk::EffectChange::*;
        Some(match *change {
            Applied => Self { kind: Kind::EffectApplied, ..self },
            Refused(reason) => Self { kind: Kind::EffectRefused, ..self }.refusal(reason),
            Inhibited => Self { kind: Kind::EffectInhibited, ..self },
            Resumed => Self { kind: Kind::EffectResumed, ..self },
            Executed(_) => Self { kind: Kind::EffectExecuted, ..self },
            StacksChanged { old, new } => {
                Self { kind: Kind::EffectStacksChanged, old_count: old, new_count: new, ..self }
            }
            TimeChanged { remaining } => Self { kind: Kind::EffectTimeChanged, seconds: remaining, ..self },
            Removed(removal) => Self { kind: Kind::EffectRemoved, removal: Removal::of(removal), ..self },
            _ => return None,
        })
    }

    fn ability_change(self, change: sdk::AbilityChange) -> Option<Self> {
        use sdk::AbilityChange::*;
        Some(match change {
            Granted => Self { kind: Kind::AbilityGranted, ..self },
            Revoked => Self { kind: Kind::AbilityRevoked, ..self },
            Activated => Self { kind: Kind::AbilityActivated, ..self },
            Refused(reason) => Self { kind: Kind::AbilityRefused, ..self }.refusal(reason),
            Committed => Self { kind: Kind::AbilityCommitted, ..self },
            Ended { cancelled, .. } => Self { kind: Kind::AbilityEnded, cancelled: cancelled.into(), ..self },
            _ => return None,
        })
    }

    fn command(self, command: sdk::Command) -> Self {
        use sdk::Command::*;
        match command {
            Activate(ability) => Self { command: Command::Activate, ability: ability.number(), ..self },
            ActivateAt(ability, target) => self.command(Activate(ability)).target(target),
            Press(input) => Self { command: Command::Press, input: input.number(), ..self },
            Release(input) => Self { command: Command::Release, input: input.number(), ..self },
            Cancel(ability) => Self { command: Command::Cancel, ability: ability.number(), ..self },
            ChooseTarget(target) => Self { command: Command::ChooseTarget, ..self }.target(target),
            CancelTarget => Self { command: Command::CancelTarget, ..self },
            _ => self,
        }
    }

    fn difference(self, difference: sdk::Difference) -> Self {
        use sdk::Difference::*;
        match difference {
            Attribute { attribute, predicted, actual, .. } => {
                Self { difference: Difference::Attribute, ..self }.values(attribute, predicted, actual)
            }
            Tag(tag) => Self { difference: Difference::Tag, tag: tag.number(), ..self },
            Effect(effect) => Self { difference: Difference::Effect, effect: effect.number(), ..self },
            Ability(ability) => Self { difference: Difference::Ability, ability: ability.number(), ..self },
            Timeline => Self { difference: Difference::Timeline, ..self },
            Position { error, .. } => Self { difference: Difference::Position, magnitude: error, ..self },
            Verdict => self,
            _ => Self { difference: Difference::Other, ..self },
        }
    }

    fn refusal(self, refusal: sdk::Refusal) -> Self {
        use sdk::Refusal::*;
        let refusal_detail = match refusal {
            OnCooldown(tag) | Blocked(tag) => tag.number(),
            MissingTag(tag) | ForbiddenTag(tag) => tag.number(),
            CannotAfford(attribute) => attribute.number(),
            InputBlocked(input) => input.number(),
            MissingCaller(caller) => caller.number(),
            Immune(effect) => effect.number(),
            Custom(code) => code,
            _ => 0,
        };
        Self { refusal: Refusal::of(refusal), refusal_detail, ..self }
    }

    fn target(self, target: sdk::Target) -> Self {
        match target {
            sdk::Target::Entity(entity) => Self { target: entity.get(), ..self },
            sdk::Target::Point(place) => self.place(place),
            _ => self,
        }
    }

    fn spawn(self, spawn: sdk::Spawn) -> Self {
        Self {
            entity: spawn.maker().get(),
            spawn: spawn.kind().number(),
            identity: spawn.identity().get(),
            velocity: spawn.velocity().into(),
            radius: spawn.radius(),
            ..self
        }
    }

    fn values(self, attribute: sdk::AttributeId, old_value: f32, new_value: f32) -> Self {
        Self { attribute: attribute.number(), old_value, new_value, ..self }
    }

    fn place(self, place: [f32; 3]) -> Self {
        Self { has_place: 1, place: place.into(), ..self }
    }
}
