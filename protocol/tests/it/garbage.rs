//! No bytes make a decoder panic. Damaged real messages reach further in than random bytes do.

use fastrand::Rng;
use portent_protocol::{internal::*, *};
use portent_sim::EntityId;

use crate::{
    commands::packet,
    convergence::settled,
    link::{OWN, Pair},
    states::{Dice, rules},
};

fn damage(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let (mut bytes, at) = (bytes.to_vec(), rng.usize(..bytes.len()));
    match rng.u8(..6) {
        0 => bytes.truncate(at),
        1 => rng.fill(&mut bytes[at..]),
        2 => drop(bytes.splice(at..at, vec![[0, 0xFF][rng.usize(..2)]; rng.usize(1..20)])),
        _ => bytes[at] ^= 1 << rng.u8(..8),
    }
    bytes
}

fn read(receiver: &mut Receiver, stream: bool, bytes: &[u8]) -> bool {
    if stream { receiver.read_stream(bytes, &mut ()).is_ok() } else { receiver.read_datagram(bytes, &mut ()).is_ok() }
}

/// Both outcomes must be common, or the damage tests too little.
fn assert_mixed(accepted: &[bool]) {
    let count = accepted.iter().filter(|&&accepted| accepted).count();
    assert!(count > accepted.len() / 50 && count < accepted.len() * 9 / 10, "{count} of {}", accepted.len());
}

#[test]
fn damaged_state_is_an_error_or_a_state() {
    let rules = rules();
    let mut accepted = Vec::new();
    for seed in 0..6 {
        let (mut pair, mut dice, mut earlier) = (Pair::new(&rules, seed), Dice::new(seed, &rules), Vec::new());
        pair.states.extend([2, 3].map(EntityId::new).map(|id| (id, dice.state(id))));
        pair.budget.datagram = [300, 1200][seed as usize % 2];
        for _ in 0..7 {
            pair.states.values_mut().for_each(|state| (0..3).for_each(|_| dice.change(state)));
            pair.replicas.push_burst(pair.tick.next(), Burst { entity: EntityId::new(2), ..Burst::default() });
            pair.step();
            for (stream, bytes) in &pair.sent {
                for _ in 0..40 {
                    let mut receiver = Receiver::new(&rules, OWN);
                    assert!(earlier.iter().all(|(stream, bytes): &(_, Vec<_>)| read(&mut receiver, *stream, bytes)));
                    accepted.push(read(&mut receiver, *stream, &damage(bytes, &mut dice.rng)));
                }
                earlier.push((*stream, bytes.clone()));
            }
        }
    }
    assert_mixed(&accepted);
}

#[test]
fn damaged_commands_are_an_error_or_a_packet() {
    let rules = rules();
    let (mut pair, mut dice) = (settled(&rules, 2).0, Dice::new(2, &rules));
    let (schema, mut bytes, mut read) = (Schema::new(&rules), Vec::new(), CommandPacket::default());
    let attempt = |_| {
        packet(&mut dice).write(&schema, 150, &mut bytes);
        let accepted = read.read(&schema, &damage(&bytes, &mut dice.rng)).is_ok();
        let _ = pair
            .viewer
            .acknowledge(&Ack { newest: read.ack.newest % 16, confirmed: None, ..read.ack.clone() }, pair.tick);
        accepted
    };
    assert_mixed(&(0..3000).map(attempt).collect::<Vec<_>>());
}

#[test]
fn damaged_control_messages_are_an_error_or_a_message() {
    let mut rng = Rng::with_seed(3);
    let hello =
        HelloData { token: "token".into(), rules: Some([1; 32]), extensions: vec!["a".into()], ..Default::default() };
    let attempt = |_| {
        let damaged = damage(&hello.frame()[4..], &mut rng);
        let _ = (ClientMessage::decode(&damaged), ServerMessage::decode(&damaged));
        Hello::decode(&damaged).is_ok()
    };
    assert_mixed(&(0..5000).map(attempt).collect::<Vec<_>>());

    let shared = SharedRules::new(&rules()).unwrap();
    let Ok(ServerMessage::Rules(bytes)) = ServerMessage::decode(&shared.frame()[4..]) else { panic!("not rules") };
    assert_mixed(&(0..300).map(|_| decode_rules(&damage(bytes, &mut rng)).is_ok()).collect::<Vec<_>>());
}
