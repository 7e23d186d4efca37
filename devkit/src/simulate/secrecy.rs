//! What it means for the id of a hidden entity to stay hidden.

use portent_client::Event;
use portent_sim::{
    Command, EntityId, EventKind, Target, Tick,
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

/// Events that carry the tick at which the server screened them name nobody who was then hidden from `me`.
pub(super) fn check_event(me: EntityId, event: &Event, history: &History) -> Checked {
    let Event::World(event) = event else { return Ok(()) };
    let EventKind::Landed { hit: Some(hit), .. } = event.kind else { return Ok(()) };
    Secrets.requires(!history.vetoes.contains(&(me, hit, event.tick)), || format!("{event:?} names a hidden entity"))
}

/// No command at a hidden entity succeeds.
pub(super) fn check_verdict(me: EntityId, command: Command, ran: &Ran, history: &History) -> Checked {
    let (Command::ActivateAt(_, Target::Entity(target)) | Command::ChooseTarget(Target::Entity(target))) = command
    else {
        return Ok(());
    };
    let allowed = ran.result.is_err() || !history.vetoes.contains(&(me, target, ran.tick));
    Secrets.requires(allowed, || format!("{command:?} was confirmed at tick {}, while its target was hidden", ran.tick))
}

/// Puts back in `seen` the ids that it lacks of the state that the server `had`, where they `may_be_hidden`.
pub(super) fn unmask(seen: &mut EntityState, had: &EntityState, may_be_hidden: impl Fn(EntityId) -> bool) {
    if references(seen).contains(&HIDDEN) {
        let mut real = references(&mut had.clone()).into_iter();
        seen.for_each_reference(|id| {
            *id = real.next().filter(|&real| *id == HIDDEN && may_be_hidden(real)).unwrap_or(*id)
        });
    }
}

fn references(state: &mut EntityState) -> Vec<EntityId> {
    let mut ids = Vec::new();
    state.for_each_reference(|id| ids.push(*id));
    ids
}
