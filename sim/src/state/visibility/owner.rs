//! What a player may see of their own entity: all that a replay needs, but for the server's secrets.
//!
//! A field that is bound to `_` here is sent as it is. If it can hold another entity's id, it must also be visited by
//! `EntityState::for_each_reference`, which is how the ids of hidden entities are masked.

use super::fill;
use crate::{
    EntityId, Rules,
    rules::{NetPolicy, Reads, Visibility},
    state::*,
};

/// Makes `out` a copy of `state` without its secrets. The caller hides attributes.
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
    *salt = state.salt;
    *inputs = state.inputs;
    *timeline = state.timeline;
    *avatar = state.avatar;
    route.clone_from(&state.route);
    fill(attributes, sections.contains(Sections::ATTRIBUTES), state.attributes.iter().copied());
    fill(tags, sections.contains(Sections::TAGS), state.tags.iter().copied());
    fill(cues, sections.contains(Sections::CUES), state.cues.iter().copied());
    fill(grants, sections.contains(Sections::GRANTS), state.grants.iter().copied());
    fill(counts, sections.contains(Sections::COUNTS), state.counts.iter().copied());

    let shared_slots = state.extension_slots.iter().filter(|slot| rules.def(slot.extension).shared);
    fill(extension_slots, sections.contains(Sections::EXTENSION_SLOTS), shared_slots.copied());
    fill(effects, sections.contains(Sections::EFFECTS), state.effects.iter().cloned());
    for effect in effects.iter_mut() {
        redact_effect(rules, *id, effect);
    }
    let is_known = |run: &&Run| !is_server_only(rules, run) || !rules.def(run.ability).blocks_abilities.is_empty();
    fill(runs, sections.contains(Sections::RUNS), state.runs.iter().filter(is_known).cloned());
    for run in runs.iter_mut() {
        redact_run(rules, run);
    }
}

fn redact_effect(rules: &Rules, holder: EntityId, effect: &mut ActiveEffect) {
    let ActiveEffect {
        id: _,
        def,
        spec: SpecData { heritage: _, context, snapshots, source_tags: _, luck: _ },
        stacks: _,
        renewals: _,
        started: _,
        timer: _,
        stack_ends: _,
        period: _,
        magnitudes,
        pools,
        inhibited: _,
        frozen: _,
        children: _,
    } = effect;
    let Context { source, ability: _, source_object: _, hit: _, key, run, payload: _ } = context;
    let is_own = *source == Some(holder);
    if !is_own {
        *key = None;
    }
    run.take_if(|run| run.0 != holder);
    pools.0.retain(|pool| rules.def(pool.0).visible != Visibility::Server);
    for (id, value) in &mut snapshots.0 {
        let snapshot = rules.def(*id);
        let hidden = if is_own || snapshot.of_target { Reads::SECRET } else { Reads::SECRET | Reads::PRIVATE };
        if rules.links().reads[snapshot.value.index()].any_of(hidden) {
            *value = Num::UNKNOWN;
        }
    }
    for (magnitude, modifier) in magnitudes.iter_mut().zip(&rules.def(*def).modifiers) {
        if rules.def(modifier.attribute).visible == Visibility::Server {
            *magnitude = None;
        }
    }
}

fn redact_run(rules: &Rules, run: &mut Run) {
    let server_only = is_server_only(rules, run);
    let Run { id, ability, grant, key: _, state: _, entered: _, visits: _, waits: _, memory, held, suspended: _ } = run;
    if server_only {
        // The owner needs to know only that it blocks others.
        let held = std::mem::take(held);
        *run = Run { id: *id, ability: *ability, grant: *grant, held, suspended: true, ..Run::default() };
        return;
    }
    let Memory { locals, targets: _, event: _ } = memory;
    let secrets = &rules.links().abilities[ability.index()].secret_locals;
    for (name, value) in &mut locals.0 {
        if secrets.contains(name) {
            *value = Num::UNKNOWN;
        }
    }
}

fn is_server_only(rules: &Rules, run: &Run) -> bool {
    rules.def(run.ability).net == NetPolicy::ServerOnly
}

/// The parts that hold no secret. This never runs: it is here to stop the build when one of them gains a field.
const _: fn() = || {
    let AttributeState { id: _, base: _, current: _, shield: _, debt: _ } = AttributeState::default();
    let TagCount { tag: _, count: _, loose: _ } = TagCount::default();
    let ExtensionSlot { extension: _, slot: _, value: _ } = ExtensionSlot::default();
    let Heritage { level: _, caller: _, tags: _ } = Heritage::default();
    let Timer { duration: _, ends: _ } = Timer::default();
    let Period { every: _, anchor: _, passed: _ } = Period::default();
    let LastingCue { id: _, tag: _, source: _, magnitude: _ } = LastingCue::default();
    let GrantState { id: _, ability: _, level: _, input: _, source_object: _, effect: _, leaving: _, buffered: _ } =
        GrantState::default();
    let AbilityCount { ability: _, starts: _, commits: _ } = AbilityCount::default();
    let WaitState { due: _, every: _, holds: _, fired: _ } = WaitState::default();
    let Targets { entities: _, point: _, unknown: _ } = Targets::default();
    let EventData { tag: _, instigator: _, magnitude: _, heritage: _ } = EventData::default();
    let Playing { timeline: _, started: _, rate: _, run: _, marks: _, blending_out: _, outliving_level: _ } =
        Playing::default();
    let Avatar { position: _, velocity: _, grounded: _, steering: _, forced: _, home: _, shoved: _ } =
        Avatar::default();
    let Shove { by: _, at: _ } = Shove::default();
    let Steering { movement: _, yaw: _, pitch: _ } = Steering::default();
    let Forced {
        course,
        speed: _,
        ends: _,
        walking: _,
        imposed: _,
        run: _,
        waiting: _,
        priority: _,
        path: _,
        corner: _,
        clockwise: _,
    } = Forced::default();
    let Route { origin: _, goal: _, found: _, corners: _, is_whole: _ } = Route::default();
    let (Course::Along(_) | Course::To { place: _, within: _ } | Course::After { entity: _, within: _ }) = course;
    let Flight {
        identity: _,
        def: _,
        maker: _,
        origin: _,
        velocity: _,
        radius: _,
        started: _,
        ends: _,
        follows_maker: _,
        gravity: _,
        turned: _,
        bounces: _,
        yaw: _,
    } = Flight::default();
};
