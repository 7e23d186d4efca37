//! What everyone may see of an entity. A field that is bound to `_` here is hidden, and has its default.

use super::fill;
use crate::{Rules, state::*};

/// Makes `out` the public part of `state`. The caller hides attributes.
pub(super) fn project(rules: &Rules, state: &EntityState, sections: Sections, out: &mut EntityState) {
    let EntityState {
        id,
        archetype,
        team,
        summoner,
        owned,
        salt,
        attributes,
        tags,
        effects,
        cues,
        grants,
        counts,
        runs,
        inputs,
        timeline,
        avatar,
        route,
        extension_slots,
    } = out;
    *id = state.id;
    *archetype = state.archetype;
    *team = state.team;
    *summoner = state.summoner;
    *owned = state.owned;
    *timeline = state.timeline.map(public_timeline);
    *avatar = state.avatar.map(public_avatar);
    fill(attributes, sections.contains(Sections::ATTRIBUTES), state.attributes.iter().map(public_attribute));
    fill(tags, sections.contains(Sections::TAGS), state.tags.iter().map(public_tag));
    fill(cues, sections.contains(Sections::CUES), state.cues.iter().map(public_cue));
    let has_effects = sections.contains(Sections::EFFECTS) && rules.def(state.archetype).full_replication;
    fill(effects, has_effects, state.effects.iter().map(public_effect));

    *salt = 0;
    *inputs = 0;
    *route = None;
    grants.clear();
    counts.clear();
    runs.clear();
    extension_slots.clear();
}

fn public_attribute(&AttributeState { id, base, current, shield: _, debt: _ }: &AttributeState) -> AttributeState {
    AttributeState { id, base, current, ..AttributeState::default() }
}

fn public_tag(&TagCount { tag, count, loose: _ }: &TagCount) -> TagCount {
    TagCount { tag, count, loose: 0 }
}

fn public_cue(&LastingCue { id, tag, source, magnitude }: &LastingCue) -> LastingCue {
    LastingCue { id, tag, source, magnitude }
}

fn public_timer(Timer { duration, ends }: Timer) -> Timer {
    Timer { duration, ends }
}

fn public_timeline(playing: Playing) -> Playing {
    let Playing { timeline, started, rate, run: _, marks: _, blending_out: _, outliving_level: _ } = playing;
    Playing { timeline, started, rate, ..Playing::default() }
}

fn public_avatar(avatar: Avatar) -> Avatar {
    let Avatar { position, grounded, steering, velocity: _, forced: _, home: _, shoved: _ } = avatar;
    let Steering { yaw, pitch, movement: _ } = steering;
    Avatar { position, grounded, steering: Steering { yaw, pitch, ..Steering::default() }, ..Avatar::default() }
}

fn public_effect(effect: &ActiveEffect) -> ActiveEffect {
    let ActiveEffect {
        id,
        def,
        ref spec,
        stacks,
        started,
        timer,
        inhibited,
        renewals: _,
        stack_ends: _,
        period: _,
        magnitudes: _,
        pools: _,
        frozen: _,
        children: _,
    } = *effect;
    let timer = timer.map(public_timer);
    ActiveEffect { id, def, spec: public_spec(spec), stacks, started, timer, inhibited, ..ActiveEffect::default() }
}

fn public_spec(SpecData { heritage, context, snapshots: _, source_tags: _, luck: _ }: &SpecData) -> SpecData {
    let Heritage { level, caller, tags } = heritage.clone();
    let Context { source, ability: _, source_object: _, hit: _, key: _, run: _, payload: _ } = *context;
    let context = Context { source, ..Context::default() };
    SpecData { heritage: Heritage { level, caller, tags }, context, ..SpecData::default() }
}
