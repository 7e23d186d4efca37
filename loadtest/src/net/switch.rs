//! Stands between many bots and one socket. It passes their packets through the SDK's conditioner, and gives each of
//! the server's packets to the bot whose route is in its connection id.
//!
//! The conditioners are here and not in each bot's transport, where a delay would round up to the bot's next update.

use std::{
    collections::VecDeque,
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use bytes::BytesMut;
use portent_client::{
    LinkConditions,
    internal::{Conditioner, ROUTES, Wire, route_of},
};
use portent_sim::internal::prefetch;
use serde::{Deserialize, Serialize};

use crate::counts::add;

/// Bots on one switch. They share its socket's buffer, and its system calls.
pub const PORTS: usize = 256;
/// Packets that wait for one bot, as in a socket's buffer of its own. Further ones are lost.
const INBOX_MAX: usize = 256;
/// Packets are cut from blocks of this size, which spares each an allocation.
const BLOCK_BYTES: usize = 16 * 1024;

/// One thread uses a switch and all its ports, so nobody ever waits for the lock.
#[derive(Clone)]
pub struct Switch(Arc<Mutex<SwitchState>>);

/// A bot's wire. It is dead once its place on the switch has been unplugged.
pub struct Port {
    switch: Switch,
    /// The number in its packets' connection ids: its place, plus [`PORTS`] for each earlier port in that place.
    route: u32,
}

/// UDP payload, as the server's network sees it: what the link then loses counts too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traffic {
    pub packets_up: u64,
    pub bytes_up: u64,
    pub packets_down: u64,
    pub bytes_down: u64,
    /// Those of `bytes_down` that reached the bot.
    pub bytes_arrived: u64,
}

struct SwitchState {
    now: Duration,
    places: Vec<Place>,
    up: Conditioner<BytesMut>,
    /// Each packet with its bot's route.
    down: Conditioner<(u32, BytesMut)>,
    block: BytesMut,
}

/// Where one port is plugged in.
#[derive(Default)]
struct Place {
    route: u32,
    inbox: VecDeque<BytesMut>,
    traffic: Traffic,
}

impl Switch {
    /// Switches with different numbers have different luck.
    pub fn new(conditions: LinkConditions, number: u64) -> Self {
        let places = (0..PORTS as u32).map(|route| Place { route, ..Place::default() }).collect();
        let up = Conditioner::new(conditions, 2 * number);
        let down = Conditioner::new(conditions, 2 * number + 1);
        Self(Arc::new(Mutex::new(SwitchState { now: Duration::ZERO, places, up, down, block: BytesMut::new() })))
    }

    /// A new port in a place, which cuts off the one that was there.
    pub fn plug(&self, place: usize) -> Port {
        self.unplug(place);
        Port { switch: self.clone(), route: self.lock().places[place].route }
    }

    pub fn unplug(&self, place: usize) {
        let place = &mut self.lock().places[place];
        place.route = (place.route + PORTS as u32) % ROUTES;
        place.inbox.clear();
    }

    /// What the ports in a place have sent and been sent since the last call.
    pub fn take_traffic(&self, place: usize) -> Traffic {
        mem::take(&mut self.lock().places[place].traffic)
    }

    /// Takes packets from the server, and gives the ports those whose delay is over. Call it even with none.
    pub fn receive<'a>(&self, now: Duration, packets: impl Iterator<Item = &'a [u8]>) {
        let inner = &mut *self.lock();
        inner.now = now;
        for packet in packets {
            let Some(route) = route_of(packet) else { continue };
            let Some(Place { traffic, .. }) = inner.place(route) else { continue };
            traffic.packets_down += 1;
            traffic.bytes_down += packet.len() as u64;
            let packet = inner.copy(packet);
            inner.down.push(now, (route, packet));
        }
        while let Some((route, packet)) = inner.down.pop(now) {
            if let Some(place) = inner.place(route).filter(|place| place.inbox.len() < INBOX_MAX) {
                place.traffic.bytes_arrived += packet.len() as u64;
                place.inbox.push_back(packet);
            }
        }
    }

    /// Fetches the packets that wait in a place into the cache.
    pub fn prefetch(&self, place: usize) {
        for packet in &self.lock().places[place].inbox {
            prefetch(&packet[..]);
        }
    }

    /// Appends the ports' packets whose delay is over.
    pub fn take_due(&self, now: Duration, packets: &mut Vec<BytesMut>) {
        let mut inner = self.lock();
        packets.extend(std::iter::from_fn(|| inner.up.pop(now)));
    }

    fn lock(&self) -> MutexGuard<'_, SwitchState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SwitchState {
    fn place(&mut self, route: u32) -> Option<&mut Place> {
        Some(&mut self.places[route as usize % PORTS]).filter(|place| place.route == route)
    }

    fn copy(&mut self, packet: &[u8]) -> BytesMut {
        if self.block.capacity() < packet.len() {
            self.block = BytesMut::with_capacity(BLOCK_BYTES);
        }
        self.block.extend_from_slice(packet);
        self.block.split()
    }
}

impl Wire for Port {
    fn route(&self) -> u32 {
        self.route
    }

    fn send(&mut self, packet: &[u8]) {
        let inner = &mut *self.switch.lock();
        let Some(Place { traffic, .. }) = inner.place(self.route) else { return };
        traffic.packets_up += 1;
        traffic.bytes_up += packet.len() as u64;
        let packet = inner.copy(packet);
        inner.up.push(inner.now, packet);
    }

    fn receive(&mut self) -> Option<BytesMut> {
        self.switch.lock().place(self.route)?.inbox.pop_front()
    }
}

impl Traffic {
    pub fn merge(&mut self, other: Self) {
        let Self { packets_up, bytes_up, packets_down, bytes_down, bytes_arrived } = self;
        add(packets_up, other.packets_up);
        add(bytes_up, other.bytes_up);
        add(packets_down, other.packets_down);
        add(bytes_down, other.bytes_down);
        add(bytes_arrived, other.bytes_arrived);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packet_for(port: &Port) -> Vec<u8> {
        [&[0x40][..], &port.route().to_be_bytes(), b"rest"].concat()
    }

    #[test]
    fn a_packet_reaches_only_its_own_port_and_never_a_later_one_in_that_place() {
        let switch = Switch::new(LinkConditions::default(), 0);
        let [mut old, mut other, mut new] = [3, 4, 3].map(|place| switch.plug(place));
        let packets = [packet_for(&old), packet_for(&new), vec![0x40]];
        switch.receive(Duration::ZERO, packets.iter().map(Vec::as_slice));
        assert_eq!((old.receive(), other.receive()), (None, None));
        assert_eq!((new.receive(), new.receive()), (Some(packets[1][..].into()), None));

        old.send(b"old");
        new.send(b"new");
        let mut sent = Vec::new();
        switch.take_due(Duration::ZERO, &mut sent);
        assert_eq!(sent, [&b"new"[..]]);
        assert_eq!(
            switch.take_traffic(3),
            Traffic { packets_up: 1, bytes_up: 3, packets_down: 1, bytes_down: 9, bytes_arrived: 9 }
        );
    }
}
