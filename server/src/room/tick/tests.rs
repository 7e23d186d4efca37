//! A tick's input is all that the tick needs of the players.

use portent_protocol::{
    FrameReader, Hello, SharedRules,
    internal::{ClientMessage, CommandPacket, HelloData, Sample},
};
use portent_sim::{Command, Target, internal::Steering};

use super::*;
use crate::{PeerId, Player, RoomConfig, RoomContext, RoomLogic};

const PLAYERS: u64 = 6;

/// Does to a message's sender what the message says.
#[derive(Default)]
struct Referee {
    kick_in_tick: Option<EntityId>,
}

impl RoomLogic for Referee {
    fn message(&mut self, room: &mut RoomContext<'_>, from: EntityId, bytes: &[u8]) {
        match bytes {
            b"kick at once" => room.kick(from),
            b"kick in tick" => self.kick_in_tick = Some(from),
            b"despawn" => room.world_mut().despawn(from).unwrap(),
            _ => panic!("an unknown message"),
        }
    }

    fn tick(&mut self, room: &mut RoomContext<'_>) {
        if let Some(entity) = self.kick_in_tick.take() {
            room.kick(entity);
        }
    }
}

/// Takes no state, and notes who is closed.
#[derive(Default)]
struct Closes(Vec<(u64, Reason)>);

impl Outlet for Closes {
    fn datagram_size(&mut self, _: PeerId) -> usize {
        0
    }

    fn allowance(&mut self, _: PeerId) -> usize {
        0
    }

    fn datagram(&mut self, _: PeerId, _: &[u8]) {}

    fn control(&mut self, _: PeerId, _: &[u8]) {}

    fn stream(&mut self, _: PeerId, _: &[u8]) -> bool {
        false
    }

    fn close(&mut self, peer: PeerId, reason: Reason) {
        self.0.push((peer.get(), reason));
    }
}

/// The arena with its players, whose peers are numbered from 0 and whose ids are those numbers.
fn arena() -> Room {
    let rules = SharedRules::new(&portent_content::arena()).unwrap();
    let config =
        RoomConfig { grace: Duration::from_secs(1), idle_timeout: Duration::from_secs(3), ..RoomConfig::default() };
    let mut room = Room::builder(&rules).config(config).logic(Referee::default()).build(Duration::ZERO).unwrap();
    let mut frames = FrameReader::for_server();
    frames.push(&HelloData::default().frame()).unwrap();
    let hello = Hello::decode(frames.next_frame().unwrap().unwrap()).unwrap();
    for peer in 0..PLAYERS {
        room.join(PeerId::new(peer), Player::new(peer.to_string()), &hello, Duration::ZERO).unwrap();
    }
    room
}

/// Sends the room a datagram for its next tick, if it still has that connection.
fn send(room: &mut Room, peer: u64, movement: [i8; 2], commands: &[Command]) {
    let peer = PeerId::new(peer);
    let tick = room.world().tick().next();
    let Some((_, connection)) = room.game.roster.connection_of_peer(peer) else { return };
    let packet = CommandPacket {
        sequence: tick.get(),
        tick,
        first_key: connection.inbox.next_key(),
        keys: commands.iter().map(|&command| (tick, command)).collect(),
        samples: vec![Sample { steering: Steering { movement, ..Steering::default() }, view_lag: 20 }],
        ..CommandPacket::default()
    };
    let mut bytes = Vec::new();
    packet.write(room.publisher.replicas.schema(), 1_000, &mut bytes);
    room.handle_datagram(peer, &bytes, room.next_tick());
}

fn say(room: &mut Room, peer: u64, message: &[u8]) {
    let mut bytes = Vec::new();
    ClientMessage::Game(message).write(&mut bytes);
    let mut frames = FrameReader::for_server();
    frames.push(&bytes).unwrap();
    room.handle_message(PeerId::new(peer), frames.next_frame().unwrap().unwrap(), room.next_tick());
}

fn random_command(room: &Room, random: &mut fastrand::Rng) -> Command {
    let rules = room.world().rules();
    let input = rules.input(["fire", "dash", "jump", "sprint"][random.usize(..4)]).unwrap();
    match random.u8(..8) {
        0 => Command::ChooseTarget(Target::Point([f32::NAN; 3])),
        1..=3 => Command::Release(input),
        _ => Command::Press(input),
    }
}

#[test]
fn a_second_game_without_connections_follows_the_first_by_its_inputs_alone() {
    let mut live = arena();
    let mut replay = arena();
    for peer in 0..PLAYERS {
        replay.disconnect(PeerId::new(peer), Duration::ZERO);
    }
    let mut random = fastrand::Rng::with_seed(1);
    let mut closes = Closes::default();
    let mut inputs = Vec::new();
    for tick in 1..=300 {
        // Player 4 falls silent, and times out.
        for peer in (0..PLAYERS).filter(|&peer| peer != 4 || tick < 100) {
            let commands = if random.u8(..8) == 0 { vec![random_command(&live, &mut random)] } else { Vec::new() };
            send(&mut live, peer, [random.i8(-127..), random.i8(-127..)], &commands);
        }
        match tick {
            50 => say(&mut live, 0, b"kick at once"),
            60 => say(&mut live, 1, b"kick in tick"),
            70 => say(&mut live, 2, b"despawn"),
            80 => live.disconnect(PeerId::new(3), live.next_tick()),
            _ => {}
        }
        assert_eq!(live.advance(live.next_tick(), &mut closes), 1);

        let input = live.input.clone();
        assert_eq!(input, live.input, "an input equals its copy, whatever a client sent");
        apply::run(&input, &mut replay.game, &mut *replay.logic, &mut (), &mut replay.outcome);
        assert_eq!(replay.world().state_hash(), live.world().state_hash(), "tick {tick}");
        assert_eq!(replay.outcome, live.outcome, "tick {tick}");
        inputs.push(input);
    }

    assert_eq!(closes.0, [(0, Reason::Kicked), (1, Reason::Kicked), (2, Reason::Kicked), (4, Reason::Timeout)]);
    assert_eq!((live.players(), replay.players()), (1, 1));
    assert!(live.stats().confirmed > 20 && live.stats().rejected().any(|(code, _)| code == Refusal::Invalid.code()));
    assert!(inputs.iter().any(|input| input.players.iter().any(|player| player.silent)));
    assert!(inputs.iter().any(|input| !input.released.is_empty() && input.leavers.is_empty()));
}

#[test]
fn a_player_who_is_kicked_during_a_tick_loses_their_turn_and_lets_go() {
    let mut room = arena();
    let press = |name| Command::Press(room.world().rules().input(name).unwrap());
    let [sprint, dash] = ["sprint", "dash"].map(press);
    let [kicked, bystander] = ["1", "2"].map(|id| room.entity_of(id).unwrap());
    send(&mut room, 1, [127, 0], &[sprint]);
    room.advance(room.next_tick(), &mut Closes::default());
    assert_ne!(room.world().state(kicked).unwrap().inputs, 0);

    for peer in 0..3 {
        send(&mut room, peer, [0, 127], &[dash]);
    }
    say(&mut room, 0, b"kick at once");
    say(&mut room, 1, b"kick in tick");
    room.advance(room.next_tick(), &mut Closes::default());

    assert_eq!(room.input.keys.len(), 3);
    assert_eq!(room.outcome.verdicts.iter().map(|verdict| verdict.entity).collect::<Vec<_>>(), [bystander]);
    assert!(!room.has_player("0"));
    let state = room.world().state(kicked).unwrap();
    assert_eq!((state.inputs, state.avatar.unwrap().steering.movement), (0, [0, 0]));
}
