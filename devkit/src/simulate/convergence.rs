//! What it means for a client to have caught up.

use std::time::Duration;

use portent_client::{Client, Status, internal::ClientInternal};
use portent_sim::{Entity, World, internal::EntityState};

use super::{
    Checked,
    Guarantee::Convergence,
    history::{History, comparable},
    secrecy,
};

/// How old a view may be on a healed link. The world goes on changing, so none is ever quite the present one.
const STALENESS: Duration = Duration::from_millis(700);
/// How far to either side of the view distance an entity may be in view or not: it leaves further out than it
/// enters, and both ends have moved meanwhile.
const DOUBT: f32 = 0.15;

pub(super) fn check(client: &Client, world: &World, history: &History, view_distance: f32) -> Checked {
    Convergence.requires(client.status() == Status::Playing, || format!("it is {:?}", client.status()))?;
    Convergence.requires(client.pending_keys() == 0, || format!("{} keys have no verdict", client.pending_keys()))?;
    let slack = world.rules().tick_rate().ticks(STALENESS);
    let now = world.tick();
    let recently = world.tick() - slack;
    let predicted = client.tick();
    let confirmed = client.confirmed_tick();
    let in_step = confirmed >= recently && (now..=now + slack).contains(&predicted);
    Convergence
        .requires(in_step, || format!("at tick {now} it has confirmed {confirmed} and predicted {predicted}"))?;

    let me = client.id().and_then(|id| world.entity(id));
    for entity in world.entities() {
        let id = entity.id();
        let share = me.map_or(0.0, |me| distance(me, entity)) / view_distance;
        let mut hidden = history.hidden_since(client.id().unwrap_or_default(), id, recently);
        let right = match client.entity(id) {
            Some(_) => share <= 1.0 + DOUBT && !hidden.all(|hidden| hidden),
            None => share >= 1.0 - DOUBT || hidden.any(|hidden| hidden),
        };
        Convergence.requires(right, || {
            format!("{id} is at {share} of the view distance, and is seen as {:?}", client.entity(id))
        })?;
    }
    client.confirmed_states().try_for_each(|(tick, state)| {
        let id = state.id;
        let mut seen = state.clone();
        let audience = history.audience(client.id().unwrap_or_default(), id, now);
        comparable(&mut seen, audience);
        let was = |had: &EntityState| {
            let mut seen = seen.clone();
            secrecy::unmask(&mut seen, had, |other| history.was_hidden_from_any(other, recently));
            seen == *had
        };
        let fresh = world.entity(id).is_some()
            && history.states(id, audience).is_some_and(|states| states.since(recently).any(was))
            && state.avatar.is_none_or(|avatar| history.stood_at(id, avatar.position.get(), recently));
        Convergence.requires(fresh, || format!("at tick {now} it still sees {id} as of tick {tick}"))
    })
}

fn distance(a: Entity<'_>, b: Entity<'_>) -> f32 {
    let apart = |(a, b): ([f32; 3], [f32; 3])| a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt();
    a.position().zip(b.position()).map_or(0.0, apart)
}
