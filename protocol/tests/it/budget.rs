//! What a viewer is sent when not all fits.

use portent_protocol::internal::*;
use portent_sim::{
    EntityId,
    internal::{AttributeState, List, Num},
};

use crate::{convergence::settled, link::OWN, states::rules};

#[test]
fn a_short_budget_is_kept_and_starves_nobody() {
    let (mut pair, _) = settled(&rules(), 40);
    pair.budget.bytes = 80;
    for tick in 0..120 {
        for state in pair.states.values_mut() {
            let first = state.attributes.first().copied().unwrap_or_default();
            state.attributes = List::from_iter([AttributeState { base: Num::new(tick as f32 + 0.5), ..first }]);
        }
        pair.step();
        assert!(pair.bytes_sent() <= 80, "{}", pair.bytes_sent());
    }
    let age = |seen: &Seen| pair.tick.saturating_since(seen.tick()).get();
    assert_eq!(pair.receiver.own().map(age), Some(1));
    assert!(pair.receiver.others().all(|seen| age(seen) <= 10));
}

#[test]
fn an_oversized_update_goes_whole_on_one_stream_at_a_time() {
    let (mut pair, mut dice) = settled(&rules(), 1);
    pair.network.delay = 5..=5;
    let streams: Vec<_> = (0..20)
        .filter(|_| {
            pair.states.get_mut(&EntityId::new(2)).unwrap().effects.extend((0..40).map(|_| dice.effect()));
            pair.step();
            pair.sent.iter().any(|packet| packet.0)
        })
        .collect();
    assert_eq!(streams, [0, 10]);
    pair.run(10);
    assert!(pair.has_converged());
}

#[test]
fn an_oversized_owner_update_goes_in_pieces_unless_they_would_be_too_many() {
    for (effects, streams) in [(40, 0), (1000, 1)] {
        let (mut pair, mut dice) = settled(&rules(), 0);
        pair.network.delay = 1..=5;
        pair.network.loss = 0.3;
        pair.network.copies = 0.2;
        pair.states.get_mut(&OWN).unwrap().effects.extend((0..effects).map(|_| dice.effect()));
        pair.run(40);
        assert!(pair.has_converged());
        assert_eq!(pair.viewer.stats.streams, streams);
        assert_eq!(pair.receiver.footprint(), 0);
    }
}

#[test]
fn pieces_are_cut_again_when_datagrams_shrink() {
    let (mut pair, mut dice) = settled(&rules(), 0);
    pair.network.loss = 1.0;
    pair.states.get_mut(&OWN).unwrap().effects.extend((0..40).map(|_| dice.effect()));
    pair.step();
    pair.network.loss = 0.0;
    pair.budget.datagram = 600;
    for _ in 0..10 {
        pair.step();
        assert!(pair.sent.iter().all(|(stream, bytes)| !stream && bytes.len() <= 600));
    }
    assert!(pair.has_converged());
}

#[test]
fn a_viewer_that_never_acknowledges_costs_little_and_recovers() {
    let (mut pair, mut dice) = settled(&rules(), 5);
    pair.network.loss = 1.0;
    for id in (100..700).map(EntityId::new) {
        pair.states.retain(|id, _| id.get() < 100);
        pair.states.insert(id, dice.state(id));
        pair.step();
    }
    assert!(pair.bytes_sent() < 20 && pair.viewer.footprint() < 120, "{}", pair.viewer.footprint());
    assert_eq!(pair.viewer.stats.stalls, 1);
    pair.network.loss = 0.0;
    pair.run(5);
    assert!(pair.has_converged());
}

#[test]
fn an_acknowledgement_of_what_was_not_sent_is_refused() {
    let (mut pair, _) = settled(&rules(), 1);
    for ack in [Ack { newest: 1000, ..Ack::default() }, Ack { confirmed: Some(pair.tick.next()), ..Ack::default() }] {
        assert!(pair.viewer.acknowledge(&ack, pair.tick).is_err());
    }
    assert!(pair.viewer.stream_read(OWN, true).is_err());
}
