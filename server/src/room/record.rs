//! Which events clients are told of. They work out all others from the state.

mod brief;

use portent_protocol::internal::{Burst, EndedSpawn, Record, limits};
use portent_sim::{
    AbilityChange, CuePhase, EffectChange, EffectHandle, Event, EventKind, Removal, World,
    internal::{Exhaustive, NetPolicy, Num, Point, RulesInternal, SpawnInternal, Visibility, WorldInternal},
};

pub(super) use self::brief::Beginnings;

const _: () = assert!(
    EventKind::COUNT == 13 && EffectChange::COUNT == 8 && AbilityChange::COUNT == 6,
    "say in `for_owner` and `for_observers` who is sent the new kind of event, and mask any entity that it names in \
     `screen_record`; then raise the count here"
);

pub(super) fn for_observers(event: &Event) -> Option<Burst> {
    let EventKind::Cue { tag, phase: CuePhase::Burst, magnitude, place, .. } = event.kind else { return None };
    let magnitude = Num::new(magnitude);
    let place = place.map(Point::new);
    Some(Burst { entity: event.entity, tag, source: event.cause.source, magnitude, place })
}

pub(super) fn ended_spawn(event: &Event) -> Option<EndedSpawn> {
    let EventKind::Landed { id, spawn, place, .. } = event.kind else { return None };
    Some(EndedSpawn { id, flight: spawn.flight(), place: Point::new(place) })
}

/// For the player of the event's entity, at the end of its tick.
pub(super) fn for_owner(world: &World, event: &Event) -> Option<Record> {
    let rules = world.rules().data();
    let kind = match &event.kind {
        EventKind::Cue { phase: CuePhase::Burst, .. } | EventKind::Launched { .. } | EventKind::Landed { .. } => {
            event.kind.clone()
        }
        EventKind::Ability { ability, .. } if rules[*ability].net == NetPolicy::ServerOnly => return None,
        EventKind::Ability {
            change: AbilityChange::Activated | AbilityChange::Committed | AbilityChange::Ended { .. },
            ..
        } => event.kind.clone(),
        &EventKind::Effect { effect, handle, ref change } => {
            let change = match change {
                EffectChange::Applied if handle.is_none() => EffectChange::Applied,
                EffectChange::Removed(Removal::Expired) => return None,
                EffectChange::Refused(_) | EffectChange::Removed(_) => change.clone(),
                EffectChange::Executed(totals) if !handle.is_some_and(|handle| is_foreseen(world, handle)) => {
                    let visible =
                        totals.iter().filter(|&(attribute, _)| rules[attribute].visible != Visibility::Server);
                    EffectChange::Executed(visible.collect())
                }
                _ => return None,
            };
            EventKind::Effect { effect, handle, change }
        }
        _ => return None,
    };
    Some(Record { tick: world.tick(), cause: event.cause, kind })
}

/// Whether the client has known of the effect for long enough to have predicted its executions.
fn is_foreseen(world: &World, handle: EffectHandle) -> bool {
    let known_by = world.tick() - world.rules().tick_rate().ticks(limits::PREDICTION);
    let effect = world.state(handle.holder()).and_then(|state| state.effect(handle.identity()));
    effect.is_some_and(|effect| effect.started.due_tick() < known_by)
}
