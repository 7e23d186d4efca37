//! Motion that is sent against a prediction arrives exactly, whatever the network does.

use std::collections::BTreeMap;

use fastrand::Rng;
use portent_protocol::internal::*;
use portent_sim::{
    EntityId,
    internal::{Avatar, EntityState, Point},
};

use crate::{
    link::Pair,
    states::{Dice, rules},
};

const FIRST: EntityId = EntityId::new(2);

/// Walks, turns, jumps, dashes and teleports, and if it is `lazy` also rests.
struct Athlete {
    rng: Rng,
    lazy: bool,
    /// Metres in a tick.
    velocity: [f32; 3],
}

impl Athlete {
    fn step(&mut self, avatar: &mut Avatar) {
        let mut place = avatar.position.get();
        let [east, north] = [(); 2].map(|()| 2.0 * self.rng.f32() - 1.0);
        match self.rng.u8(..100) {
            0..6 => self.velocity = [0.2 * east, self.velocity[1], 0.2 * north],
            6..9 if avatar.grounded => self.velocity[1] = 0.23,
            9 => self.velocity = [1.3 * east, self.velocity[1], 1.3 * north],
            10 => place = [900.0 * east, 0.0, 9.0 * north],
            11..16 => avatar.steering = avatar.steering.aiming([east, self.rng.f32() - 0.5, north]),
            16..32 if self.lazy => self.velocity = [0.0, self.velocity[1], 0.0],
            _ => {}
        }
        place = [0, 1, 2].map(|axis| place[axis] + self.velocity[axis]);
        avatar.grounded = place[1] <= 0.0;
        place[1] = place[1].max(0.0);
        self.velocity[1] = if avatar.grounded { 0.0 } else { self.velocity[1] - 20.0 / 900.0 };
        avatar.position = Point::new(place);
    }
}

fn field(seed: u64, count: u32, lazy: bool) -> (Pair, BTreeMap<EntityId, Athlete>) {
    let mut pair = Pair::new(&rules(), seed);
    let mut athletes = BTreeMap::new();
    for id in (FIRST.get()..FIRST.get() + count).map(EntityId::new) {
        let avatar = Some(Avatar { grounded: true, ..Avatar::default() });
        pair.states.insert(id, EntityState { id, avatar, ..EntityState::default() });
        let rng = Rng::with_seed(seed << 32 | u64::from(id.get()));
        athletes.insert(id, Athlete { rng, lazy, velocity: [0.2, 0.0, 0.0] });
    }
    (pair, athletes)
}

fn play(pair: &mut Pair, athletes: &mut BTreeMap<EntityId, Athlete>) {
    for (id, athlete) in athletes {
        athlete.step(pair.states.get_mut(id).unwrap().avatar.as_mut().unwrap());
    }
    pair.step();
}

fn motion_of(pair: &Pair, id: EntityId) -> Motion {
    Motion::of(&pair.states[&id].avatar.unwrap())
}

#[test]
fn every_sample_is_one_that_the_server_had_at_that_tick() {
    let mut compared = 0;
    for seed in 0..60 {
        let (mut pair, mut athletes) = field(seed, 12, true);
        let mut dice = Dice::new(seed, &rules());
        let mut history = BTreeMap::new();
        pair.network.copies = 0.1;
        for _ in 0..300 {
            let someone = EntityId::new(FIRST.get() + dice.rng.u32(..12));
            if dice.chance(0.03) {
                pair.network.loss = [0.0, 0.0, 0.05, 0.2, 0.5, 1.0][dice.rng.usize(..6)];
                let longest = [1, 3, 6, 40][dice.rng.usize(..4)];
                pair.network.delay = 1..=longest;
                let bytes = [0, 40, usize::MAX, usize::MAX, usize::MAX][dice.rng.usize(..5)];
                pair.budget = Budget { datagram: [96, 1162][dice.rng.usize(..2)], bytes };
            }
            if dice.chance(0.1) && pair.hidden.pop().is_none() {
                pair.hidden.push(someone);
            }
            // In the smallest datagrams, this takes a stream.
            if dice.chance(0.05) {
                pair.states.get_mut(&someone).unwrap().effects = [dice.effect()].into_iter().collect();
            }
            play(&mut pair, &mut athletes);
            history.extend(athletes.keys().map(|&id| ((id, pair.tick), motion_of(&pair, id))));
            for seen in pair.receiver.others() {
                for &(tick, mut sample) in seen.trail().iter().rev().take(4) {
                    sample.resting = false;
                    assert_eq!(sample, history[&(seen.state().id, tick)], "seed {seed}, tick {tick}");
                    compared += 1;
                }
            }
        }
        pair.network.loss = 0.0;
        pair.network.delay = 1..=2;
        pair.budget.bytes = usize::MAX;
        pair.run(150);
        assert!(pair.has_converged(), "seed {seed}");
        assert!(pair.delivered.checks.iter().all(|check| check.1), "seed {seed}");
    }
    assert!(compared > 100_000, "{compared}");
}

#[test]
fn each_datagram_that_arrives_moves_every_mover_whatever_was_lost_before_it() {
    let (mut pair, mut athletes) = field(1, 10, false);
    pair.run(10);
    let mut rng = Rng::with_seed(1);
    for _ in 0..100 {
        pair.network.loss = 1.0;
        for _ in 0..[0, 1, 2, 5, 40][rng.usize(..5)] {
            play(&mut pair, &mut athletes);
        }
        pair.network.loss = 0.0;
        play(&mut pair, &mut athletes);
        let sent: Vec<_> = athletes.keys().map(|&id| (pair.tick, motion_of(&pair, id))).collect();
        play(&mut pair, &mut athletes);
        assert!(pair.receiver.others().map(|seen| *seen.trail().back().unwrap()).eq(sent));
        play(&mut pair, &mut athletes);
    }
}

#[test]
fn motion_that_overtakes_the_first_state_is_sent_again() {
    let (mut pair, _) = field(1, 1, false);
    pair.hidden.push(FIRST);
    pair.run(10);
    pair.hidden.clear();
    // Nothing is lost, but the datagram after that of the state comes before it.
    pair.network.delay = 3..=3;
    pair.step();
    pair.network.delay = 1..=1;
    pair.states.get_mut(&FIRST).unwrap().avatar.as_mut().unwrap().position = Point::new([1.0, 0.0, 0.0]);
    pair.run(20);
    assert!(pair.has_converged());
}

#[test]
fn jumping_dashing_and_turning_take_under_two_thirds_of_whole_samples() {
    let bits_per_move = |delay| {
        let (mut pair, mut athletes) = field(1, 20, false);
        pair.network.delay = delay..=delay;
        for _ in 0..600 {
            play(&mut pair, &mut athletes);
        }
        let usage = pair.receiver.take_usage();
        usage.motion as f64 / usage.moves as f64
    };
    // Over the longer round trip, the baseline is older than all that the server keeps.
    let [predicted, whole] = [2, 10].map(bits_per_move);
    assert!(predicted < whole * 2.0 / 3.0, "{predicted} and {whole}");
}

#[test]
fn a_wrong_sample_is_reported_once_and_mended() {
    for ticks_before_rest in [3, 90] {
        mends_a_wrong_sample(ticks_before_rest);
    }
}

fn mends_a_wrong_sample(ticks_before_rest: u32) {
    let (mut pair, _) = field(1, 1, false);
    let walk = |pair: &mut Pair, ticks| {
        for _ in 0..ticks {
            let place = Point::new([pair.tick.get() as f32 / 20.0, 0.0, 0.0]);
            pair.states.get_mut(&FIRST).unwrap().avatar.as_mut().unwrap().position = place;
            pair.step();
        }
    };
    walk(&mut pair, 20);
    pair.receiver.tamper_with_motion(FIRST, Motion::default());
    walk(&mut pair, ticks_before_rest);
    pair.run(if ticks_before_rest < 30 { 60 } else { 2 });
    assert!(pair.has_converged());
    assert_eq!(pair.delivered.checks.iter().filter(|check| !check.1).collect::<Vec<_>>(), [&(FIRST, false)]);
}

#[test]
fn a_budget_that_holds_every_correction_is_not_short() {
    let (mut pair, _) = field(1, 100, false);
    for tick in 0..60 {
        if tick == 30 {
            pair.budget.bytes = pair.bytes_sent() * 3 / 2;
            pair.receiver.take_usage();
        }
        for avatar in pair.states.values_mut().filter_map(|state| state.avatar.as_mut()) {
            avatar.position = Point::new([tick as f32 / 4.0, 0.0, 0.0]);
        }
        pair.step();
        assert!(pair.bytes_sent() <= pair.budget.bytes);
    }
    assert_eq!(pair.receiver.take_usage().moves, 30 * 100);
}
