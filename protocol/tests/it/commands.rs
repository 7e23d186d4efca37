//! The client's datagram.

use portent_protocol::internal::*;
use portent_sim::{AbilityId, Command, EntityId, InputId, Key, Target, Tick};

use crate::states::{Dice, rules};

pub fn packet(dice: &mut Dice) -> CommandPacket {
    let (ability, input) = (AbilityId::from_index(2), InputId::from_index(1));
    let commands = [
        Command::Activate(ability),
        Command::ActivateAt(ability, Target::Entity(EntityId::new(dice.rng.u32(..)))),
        Command::Press(input),
        Command::Release(input),
        Command::Cancel(ability),
        Command::ChooseTarget(Target::Point([dice.rng.f32(), 0.0, -7.0])),
        Command::CancelTarget,
    ];
    let samples = (0..dice.rng.usize(..=limits::SAMPLES))
        .map(|_| Sample { steering: dice.steering(), view_lag: dice.rng.u16(..) })
        .collect();
    let rng = &mut dice.rng;
    let mut tick = || Tick::new(rng.u64(..1 << 52) >> rng.u32(..52));
    let (now, confirmed, keys) =
        (tick(), Some(tick()), commands.repeat(9).into_iter().map(|it| (tick(), it)).collect());
    let newest = rng.u64(100..1 << 40);
    let skipped = (0..rng.usize(..4)).map(|_| (newest - rng.u64(..64), EntityId::new(rng.u32(..)))).collect();
    let ack = Ack { newest, missing: rng.u64(..), confirmed, skipped, resync: vec![EntityId::new(3)] };
    CommandPacket {
        sequence: rng.u64(..1 << 40),
        ack,
        tick: now,
        samples,
        first_key: Key::new(rng.u64(..1 << 48)),
        keys,
    }
}

#[test]
fn a_packet_comes_back_whole() {
    let rules = rules();
    let (schema, mut bytes, mut read) = (Schema::new(&rules), Vec::new(), CommandPacket::default());
    for seed in 0..300 {
        let packet = packet(&mut Dice::new(seed, &rules));
        assert_eq!(packet.write(&schema, usize::MAX, &mut bytes), packet.keys.len());
        read.read(&schema, &bytes).unwrap();
        assert_eq!(read, packet);
        assert!(read.read(&schema, &bytes[..bytes.len() - 1]).is_err());
        bytes.push(0);
        assert!(read.read(&schema, &bytes).is_err());
    }
}

#[test]
fn a_packet_that_does_not_fit_keeps_the_oldest_keys_and_the_newest_samples() {
    let rules = rules();
    let (schema, mut bytes, mut read) = (Schema::new(&rules), Vec::new(), CommandPacket::default());
    for seed in 0..100 {
        let packet = packet(&mut Dice::new(seed, &rules));
        let keys = packet.write(&schema, 200, &mut bytes);
        read.read(&schema, &bytes).unwrap();
        assert!(bytes.len() <= 200 && (1..packet.keys.len()).contains(&keys));
        assert_eq!(read.keys, packet.keys[..keys]);
        assert!(packet.samples.starts_with(&read.samples));
    }
}
