//! One viewer and its receiver, and a bad network between them. Time is counted in ticks.

use std::collections::BTreeMap;

use fastrand::Rng;
use portent_protocol::{WireError, internal::*};
use portent_sim::{
    EntityId, Key, Rules, Tick,
    internal::{Audience, EntityState, Sections},
};

pub const OWN: EntityId = EntityId::new(1);

pub struct Pair {
    pub tick: Tick,
    /// What the server has. Change it between steps.
    pub states: BTreeMap<EntityId, EntityState>,
    pub replicas: Replicas,
    pub viewer: Viewer,
    pub receiver: Receiver,
    pub delivered: Delivered,
    pub network: Network,
    pub budget: Budget,
    /// All that the last step sent, and whether on a stream.
    pub sent: Vec<(bool, Vec<u8>)>,
    /// Those that are kept out of view.
    pub hidden: Vec<EntityId>,
    known: Vec<EntityId>,
    newest_ack: u64,
}

pub struct Network {
    pub loss: f32,
    pub copies: f32,
    pub delay: std::ops::RangeInclusive<u64>,
    rng: Rng,
    flying: Vec<(u64, Packet)>,
}

#[derive(Clone)]
enum Packet {
    Datagram(Vec<u8>),
    Stream(Vec<u8>),
    Ack(u64, Ack),
    Receipt(EntityId, bool),
}

/// What the receiver told its sink.
#[derive(Default)]
pub struct Delivered {
    pub updates: Vec<OwnerUpdate>,
    pub bursts: Vec<Burst>,
    pub entered: Vec<EntityId>,
    pub left: Vec<EntityId>,
    pub checks: Vec<(EntityId, bool)>,
}

impl Pair {
    pub fn new(rules: &Rules, seed: u64) -> Self {
        let replicas = Replicas::new(rules);
        Self {
            tick: Tick::default(),
            states: [(OWN, EntityState { id: OWN, ..EntityState::default() })].into(),
            viewer: Viewer::new(OWN, Key::new(0), Tick::default(), &replicas),
            replicas,
            receiver: Receiver::new(rules, OWN),
            delivered: Delivered::default(),
            network: Network { loss: 0.0, copies: 0.0, delay: 1..=1, rng: Rng::with_seed(seed), flying: Vec::new() },
            budget: Budget { datagram: 1162, bytes: usize::MAX },
            sent: Vec::new(),
            hidden: Vec::new(),
            known: Vec::new(),
            newest_ack: 0,
        }
    }

    pub fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.step());
    }

    pub fn step(&mut self) {
        self.tick = self.tick.next();
        self.deliver();
        self.replicas.begin(self.tick);
        for id in std::mem::replace(&mut self.known, self.states.keys().copied().collect()) {
            if !self.states.contains_key(&id) {
                self.replicas.remove(id);
            }
        }
        self.states.values().for_each(|state| _ = self.replicas.update(state, Sections::all()));
        self.replicas.seal();
        self.viewer.owner.update(&self.states[&OWN], Sections::all(), self.tick, self.replicas.schema());
        let view: Vec<_> = self.known.iter().filter(|id| !self.hidden.contains(id)).map(|&id| (id, 1)).collect();
        self.viewer.set_view(&view, &self.replicas);

        let mut link = Sent { packets: Vec::new(), states: &self.states, schema: self.receiver.schema() };
        self.viewer.send(&mut self.replicas, self.budget, None, &mut link);
        self.sent = link.packets;
        for (stream, bytes) in self.sent.clone() {
            self.network.send(self.tick, if stream { Packet::Stream(bytes) } else { Packet::Datagram(bytes) });
        }
        let mut ack = Ack::default();
        self.receiver.ack(self.tick.get(), &mut ack);
        self.network.send(self.tick, Packet::Ack(self.tick.get(), ack));
    }

    pub fn bytes_sent(&self) -> usize {
        self.sent.iter().map(|packet| packet.1.len()).sum()
    }

    /// Whether the receiver holds just what it may see of the server's present state.
    pub fn has_converged(&self) -> bool {
        let hash = |state| checksum(self.receiver.schema(), state, Audience::Observer);
        let place = |state: &EntityState| state.avatar.map(|avatar| Motion::of(&avatar).position());
        let summary = |state| (hash(state), place(state));
        let visible = self.states.values().filter(|state| state.id != OWN && !self.hidden.contains(&state.id));
        self.receiver.own().map(Seen::state) == self.states.get(&OWN)
            && self.receiver.others().map(Seen::state).map(summary).eq(visible.map(summary))
    }

    fn deliver(&mut self) {
        let due: Vec<_> = self.network.flying.extract_if(.., |packet| packet.0 <= self.tick.get()).collect();
        for (_, packet) in due {
            match packet {
                Packet::Datagram(bytes) => self.receiver.read_datagram(&bytes, &mut self.delivered).unwrap(),
                Packet::Stream(bytes) => {
                    let (id, applied) = self.receiver.read_stream(&bytes, &mut self.delivered).unwrap();
                    self.network.send(self.tick, Packet::Receipt(id, applied));
                }
                Packet::Ack(sequence, ack) if sequence > self.newest_ack => {
                    self.newest_ack = sequence;
                    self.viewer.acknowledge(&ack, self.tick).unwrap();
                    self.receiver.ack_arrived(sequence);
                }
                Packet::Ack(..) => {}
                Packet::Receipt(id, applied) => self.viewer.stream_read(id, applied).unwrap(),
            }
        }
    }
}

impl Network {
    /// What is reliable is delayed by each loss.
    fn send(&mut self, now: Tick, packet: Packet) {
        let mut due = now.get() + self.rng.u64(self.delay.clone());
        if matches!(packet, Packet::Stream(_) | Packet::Receipt(..)) {
            due += 4 * (0..20).take_while(|_| self.rng.f32() < self.loss).count() as u64;
        } else if self.rng.f32() < self.loss {
            return;
        } else if self.rng.f32() < self.copies {
            self.flying.push((due + self.rng.u64(..100), packet.clone()));
        }
        self.flying.push((due, packet));
    }
}

struct Sent<'a> {
    packets: Vec<(bool, Vec<u8>)>,
    states: &'a BTreeMap<EntityId, EntityState>,
    schema: &'a Schema,
}

impl ViewerOutlet for Sent<'_> {
    fn datagram(&mut self, bytes: &[u8]) {
        self.packets.push((false, bytes.to_vec()));
    }

    fn stream(&mut self, bytes: &[u8]) -> bool {
        self.packets.push((true, bytes.to_vec()));
        true
    }

    fn checksum(&mut self, id: EntityId, audience: Audience) -> Option<u32> {
        Some(checksum(self.schema, &self.states[&id], audience))
    }
}

impl Sink for Delivered {
    fn owner(&mut self, update: &OwnerUpdate, _: &EntityState, _: Option<Tick>) -> Result<(), WireError> {
        self.updates.push(update.clone());
        Ok(())
    }

    fn entity(&mut self, _: Tick, old: Option<&EntityState>, new: &EntityState) -> Result<(), WireError> {
        if old.is_none() {
            self.entered.push(new.id);
        }
        Ok(())
    }

    fn left(&mut self, _: Tick, id: EntityId, _: Option<&EntityState>) {
        self.left.push(id);
    }

    fn burst(&mut self, _: Tick, _: u32, burst: Burst) {
        self.bursts.push(burst);
    }

    fn checked(&mut self, _: Tick, id: EntityId, matches: bool) {
        self.checks.push((id, matches));
    }
}
