//! Real messages from a short fight in the arena.

use portent_protocol::{SharedRules, internal::*};
use portent_sim::{
    Command, EntityId, Key, NewEntity, Target, Tick, World,
    internal::{Audience, EntityState, Sections, WorldInternal},
};

pub const OWN: EntityId = EntityId::new(1);

pub struct Samples {
    pub world: World,
    /// Before compression.
    pub encoded_rules: Vec<u8>,
    pub hello: Vec<u8>,
    pub commands: Vec<u8>,
    /// One viewer's, in order.
    pub datagrams: Vec<Vec<u8>>,
}

impl Samples {
    pub fn new() -> Self {
        let rules = portent_content::arena();
        let mut world = World::new(&rules).expect("the arena has no extensions");
        let hero = NewEntity::new(rules.archetype("hero").expect("the arena has a hero")).owned();
        let heroes = [0.0, 3.0].map(|z| world.spawn(hero.at([0.0, 0.0, z])).expect("there is room"));
        let keys: Vec<_> =
            rules.inputs().map(Command::Press).chain([Command::ChooseTarget(Target::Point([1.0; 3]))]).collect();

        let mut replicas = Replicas::new(&rules);
        let (mut viewer, mut receiver) =
            (Viewer::new(OWN, Key::new(0), Tick::default(), &replicas), Receiver::new(&rules, OWN));
        let (mut sent, mut seen, mut ack) = (Sent(Vec::new()), EntityState::default(), Ack::default());
        for &command in &keys {
            heroes.iter().for_each(|&hero| _ = world.command(hero, Key::new(1), command));
            world.step();
            let [own, other] = heroes.map(|hero| world.state(hero).expect("it lives"));
            replicas.begin(world.tick());
            other.project(&rules, Audience::Observer, &mut seen);
            replicas.update(&seen, Sections::all());
            replicas.push_burst(world.tick(), Burst { entity: other.id, ..Burst::default() });
            replicas.seal();
            own.project(&rules, Audience::Owner, &mut seen);
            viewer.owner.update(&seen, Sections::all(), world.tick(), replicas.schema());
            viewer.watch(other.id, 1, &replicas);
            viewer.send(&mut replicas, Budget { datagram: 1162, bytes: usize::MAX }, None, &mut sent);
            receiver.read_datagram(sent.0.last().expect("each send has a datagram"), &mut ()).expect("it is real");
            receiver.ack(world.tick().get(), &mut ack);
            viewer.acknowledge(&ack, world.tick()).expect("it is real");
        }

        let (tick, mut commands) = (world.tick(), Vec::new());
        let keys = keys.into_iter().map(|command| (tick, command)).collect();
        let packet = CommandPacket {
            tick,
            first_key: Key::new(1),
            keys,
            samples: vec![Sample::default(); 3],
            ack,
            ..Default::default()
        };
        packet.write(replicas.schema(), 1162, &mut commands);
        let shared = SharedRules::new(&rules).expect("the arena is small");
        let encoded_rules = encode_rules(&rules);
        let hello = HelloData { token: "token".into(), rules: Some(shared.hash()), ..HelloData::default() }.frame();
        Self { world, encoded_rules, hello, commands, datagrams: sent.0 }
    }
}

struct Sent(Vec<Vec<u8>>);

impl ViewerOutlet for Sent {
    fn datagram(&mut self, bytes: &[u8]) {
        self.0.push(bytes.to_vec());
    }

    fn stream(&mut self, _: &[u8]) -> bool {
        false
    }

    fn checksum(&mut self, _: EntityId, _: Audience) -> Option<u32> {
        None
    }
}
