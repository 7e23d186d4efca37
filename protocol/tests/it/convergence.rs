//! Whatever the network does, a view is one that the server had, and becomes its present one.

use std::collections::{BTreeMap, BTreeSet};

use portent_protocol::internal::*;
use portent_sim::{
    EntityId, Key, Rules,
    internal::{AttributeState, Audience, List, Num},
};

use crate::{
    link::{OWN, Pair},
    states::{Dice, rules},
};

const OTHER: EntityId = EntityId::new(2);

/// A pair that has settled, with `count` other entities.
pub fn settled(rules: &Rules, count: u32) -> (Pair, Dice) {
    let mut pair = Pair::new(rules, 1);
    let mut dice = Dice::new(1, rules);
    pair.states.extend((2..2 + count).map(EntityId::new).map(|id| (id, dice.state(id))));
    pair.run(10);
    assert!(pair.has_converged());
    (pair, dice)
}

fn stir(pair: &mut Pair, dice: &mut Dice, next_id: &mut u32) {
    if dice.chance(0.02) {
        pair.network.loss = [0.0, 0.05, 0.5, 1.0][dice.rng.usize(..4)];
        pair.network.delay = 1..=dice.rng.u64(1..12);
        let bytes = [0, 150, 1000, usize::MAX, usize::MAX][dice.rng.usize(..5)];
        pair.budget = Budget { datagram: dice.rng.usize(96..1200), bytes };
    }
    let someone = *dice.rng.choice(pair.states.keys().collect::<Vec<_>>()).unwrap();
    if pair.states.len() < 8 && dice.chance(0.1) {
        *next_id += dice.rng.u32(1..1000);
        pair.states.insert(EntityId::new(*next_id), dice.state(EntityId::new(*next_id)));
    } else if someone != OWN && dice.chance(0.03) {
        pair.states.remove(&someone);
    } else if dice.chance(0.1) && pair.hidden.pop().is_none() {
        pair.hidden.push(someone);
    }
    for state in pair.states.values_mut() {
        while dice.chance(0.3) {
            dice.change(state);
        }
    }
}

#[test]
fn every_view_is_one_that_the_server_had_and_the_last_is_its_present_one() {
    let rules = rules();
    let schema = Schema::new(&rules);
    let mut compared = 0;
    let mut checks = 0;
    let mut streams = 0;
    for seed in 0..40 {
        let mut pair = Pair::new(&rules, seed);
        let mut dice = Dice::new(seed, &rules);
        let mut next_id = 1;
        pair.network.copies = 0.1;
        let mut history = BTreeMap::new();
        let mut seen_before = BTreeSet::new();
        for _ in 0..400 {
            stir(&mut pair, &mut dice, &mut next_id);
            pair.step();
            assert!(pair.sent.iter().all(|(stream, bytes)| *stream || bytes.len() <= pair.budget.datagram));
            history.insert(pair.tick, pair.states.clone());
            if let Some(own) = pair.receiver.own() {
                assert_eq!(own.state(), &history[&own.tick()][&OWN], "seed {seed}");
            }
            for seen in pair.receiver.others().filter(|seen| seen_before.insert((seen.tick(), seen.state().id))) {
                let [held, had] = [seen.state(), &history[&seen.tick()][&seen.state().id]];
                assert_eq!(checksum(&schema, held, Audience::Observer), checksum(&schema, had, Audience::Observer));
                compared += 1;
            }
        }
        pair.network.loss = 0.0;
        pair.network.delay = 1..=2;
        pair.budget.bytes = usize::MAX;
        pair.run(200);
        assert!(pair.has_converged(), "seed {seed}");
        assert!(pair.delivered.checks.iter().all(|check| check.1), "seed {seed}");
        assert!(pair.viewer.footprint() < 20 && pair.receiver.footprint() < 10, "seed {seed}");
        checks += pair.delivered.checks.len();
        streams += pair.viewer.stats.streams;
    }
    assert!(compared > 2000 && checks > 200 && streams > 200, "{compared} {checks} {streams}");
}

#[test]
fn a_change_is_sent_once_and_then_costs_nothing() {
    let (mut pair, mut dice) = settled(&rules(), 50);
    pair.network.delay = 5..=5;
    pair.states.get_mut(&OTHER).unwrap().effects.push(dice.effect());
    let sizes: Vec<_> = (0..15).map(|_| (pair.step(), pair.bytes_sent()).1).collect();
    assert!(sizes[0] > 20 && sizes[1..].iter().all(|&bytes| bytes <= 7), "{sizes:?}");
    assert!(pair.has_converged());
}

#[test]
fn a_lost_packet_delays_only_the_entities_in_it() {
    let (mut pair, mut dice) = settled(&rules(), 2);
    let held = |pair: &Pair| pair.receiver.others().map(|seen| seen.tick().get()).collect::<Vec<_>>();
    let before = held(&pair);
    for (id, loss) in [(OTHER, 1.0), (EntityId::new(3), 0.0)] {
        pair.states.get_mut(&id).unwrap().effects.push(dice.effect());
        pair.network.loss = loss;
        pair.step();
    }
    pair.step();
    assert_eq!(held(&pair), [before[0], 12]);
    pair.run(5);
    assert!(pair.has_converged());
}

#[test]
fn a_skip_counts_even_if_it_is_named_before_its_packet_is_settled() {
    let (mut pair, mut dice) = settled(&rules(), 1);
    pair.network.loss = 1.0;
    pair.step();
    pair.states.get_mut(&OTHER).unwrap().effects.push(dice.effect());
    pair.step();
    let newest = pair.viewer.stats.datagrams;
    let named = Ack { newest, missing: 1, skipped: vec![(newest, OTHER)], ..Ack::default() };
    pair.viewer.acknowledge(&named, pair.tick).unwrap();
    pair.viewer.acknowledge(&Ack { newest, ..Ack::default() }, pair.tick).unwrap();
    pair.network.loss = 0.0;
    pair.run(2);
    assert!(pair.has_converged());
}

#[test]
fn a_wrong_value_is_reported_once_and_mended() {
    for id in [OWN, OTHER] {
        let (mut pair, _) = settled(&rules(), 3);
        pair.network.delay = 4..=4;
        pair.receiver.tamper(id, |state| {
            state.attributes = List::from_iter([AttributeState { base: Num::ONE, ..Default::default() }])
        });
        assert!(!pair.has_converged());
        pair.run(150);
        assert!(pair.has_converged());
        assert_eq!(pair.delivered.checks.iter().filter(|check| !check.1).collect::<Vec<_>>(), [&(id, false)]);
        assert_eq!(pair.viewer.stats.diverged, 1);
    }
}

#[test]
fn a_burst_survives_loss_and_never_repeats() {
    let (mut pair, _) = settled(&rules(), 1);
    pair.network.loss = 0.2;
    pair.network.copies = 0.5;
    for number in 0..200 {
        let burst = Burst { entity: OTHER, magnitude: Num::new(number as f32), ..Burst::default() };
        pair.replicas.push_burst(pair.tick.next(), burst);
        pair.step();
    }
    pair.run(120);
    let distinct: BTreeSet<_> = pair.delivered.bursts.iter().map(|burst| burst.magnitude.get() as u32).collect();
    assert_eq!(distinct.len(), pair.delivered.bursts.len());
    assert!(distinct.len() >= 195, "{}", distinct.len());
}

#[test]
fn a_burst_is_given_up_after_half_a_second() {
    let (mut pair, _) = settled(&rules(), 1);
    pair.network.loss = 1.0;
    pair.replicas.push_burst(pair.tick.next(), Burst { entity: OTHER, ..Burst::default() });
    pair.run(17);
    pair.network.loss = 0.0;
    pair.run(60);
    assert_eq!(pair.delivered.bursts, []);
}

#[test]
fn a_new_connection_gives_only_the_net_difference() {
    let (mut pair, mut dice) = settled(&rules(), 3);
    pair.network.loss = 1.0;
    pair.run(5);
    pair.states.remove(&OTHER);
    pair.states.insert(EntityId::new(9), dice.state(EntityId::new(9)));
    pair.delivered.entered.clear();
    pair.viewer = Viewer::new(OWN, Key::new(0), pair.tick, &pair.replicas);
    pair.receiver.restart();
    pair.network.loss = 0.0;
    pair.run(15);
    assert!(pair.has_converged());
    assert_eq!((pair.delivered.entered, pair.delivered.left), (vec![EntityId::new(9)], vec![OTHER]));
}
