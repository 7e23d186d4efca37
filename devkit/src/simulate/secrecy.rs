//! What it means for the id of a hidden entity to stay hidden.

use portent_client::Event;
use portent_sim::{
    Command, CuePhase, EntityId, EventKind, Target, Tick,
    internal::{EntityState, HIDDEN},
};

use super::{
    Checked,
    Guarantee::Secrets,
    history::{History, Ran},
};

/// A state of `tick` names nobody who was then hidden from `me`.
pub(super) fn check_state(me: EntityId, tick: Tick, state: &mut EntityState, history: &History) -> Checked {
    let hidden = references(state).into_iter().find(|&id| history.vetoes.contains(&(me, id, tick)));
    Secrets.requires(hidden.is_none(), || format!("{} names {hidden:?} at tick {tick}, while it was hidden", state.id))
}

/// An event names nobody who was hidden from `me` when the server screened it.
pub(super) fn check_event(me: EntityId, event: &Event, history: &History) -> Checked {
    // A record is screened on its tick. What goes to observers is screened when it is sent, at some tick since.
    let (named, ticks) = match event {
        Event::Cue(cue) if cue.entity != me && cue.phase == CuePhase::Burst => (cue.source, [cue.tick, history.tick]),
        Event::World(event) => match event.kind {
            EventKind::Landed { hit, .. } => (hit, [event.tick; 2]),
            EventKind::Launched { spawn, .. } => (Some(spawn.maker()), [event.tick, history.tick]),
            _ => return Ok(()),
        },
        _ => return Ok(()),
    };
    let Some(named) = named.filter(|&named| named != me) else { return Ok(()) };
    let hidden = (ticks[0].get()..=ticks[1].get()).all(|tick| history.vetoes.contains(&(me, named, Tick::new(tick))));
    Secrets.requires(!hidden, || format!("an event names {named}, while it was hidden: {event:?}"))
}

/// No command at a hidden entity succeeds.
pub(super) fn check_verdict(me: EntityId, command: Command, ran: &Ran, history: &History) -> Checked {
    let (Command::ActivateAt(_, Target::Entity(target)) | Command::ChooseTarget(Target::Entity(target))) = command
    else {
        return Ok(());
    };
    // An earlier key of the same tick may have ended its stealth, or a later one begun it.
    let was_hidden = [&history.early_vetoes, &history.vetoes].iter().all(|it| it.contains(&(me, target, ran.tick)));
    let allowed = ran.result.is_err() || !was_hidden;
    Secrets.requires(allowed, || format!("{command:?} was confirmed at tick {}, while its target was hidden", ran.tick))
}

/// Puts back in `seen` the ids that it lacks of the state that the server `had`, where they `may_be_hidden`.
pub(super) fn unmask(seen: &mut EntityState, had: &EntityState, may_be_hidden: impl Fn(EntityId) -> bool) {
    if references(seen).contains(&HIDDEN) {
        let mut real = references(&mut had.clone()).into_iter();
        seen.for_each_reference(|_, id| {
            *id = real.next().filter(|&real| *id == HIDDEN && may_be_hidden(real)).unwrap_or(*id)
        });
    }
}

fn references(state: &mut EntityState) -> Vec<EntityId> {
    let mut ids = Vec::new();
    state.for_each_reference(|_, id| ids.push(*id));
    ids
}
