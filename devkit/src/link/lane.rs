//! One direction of one connection.

use std::{
    collections::{BTreeMap, VecDeque, btree_map::Entry},
    time::Duration,
};

use fastrand::Rng;
use portent_protocol::{Reason, internal::limits};

use super::Network;

/// The bytes of a stream that one packet carries: about what is left of a QUIC packet of the first size.
const SEGMENT: usize = 1100;
/// How long after a round trip a sender takes a segment for lost. It is QUIC's default delay of acknowledgements.
const RESEND_SLACK: Duration = Duration::from_millis(25);
/// Unread bytes of the control stream. It is above the largest rules.
const BACKLOG: usize = 1 << 27;
/// Arrivals that wait for a stalled reader, past which datagrams are dropped, as by a full socket buffer.
const UNREAD: usize = 1024;

/// Up is to the room, and down is to the client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Up,
    Down,
}

/// What comes out of a lane.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Arrival {
    Datagram(Vec<u8>),
    /// The control stream, which is reliable and in order.
    Control(Vec<u8>),
    /// A whole one-off stream.
    Stream(Vec<u8>),
    /// It follows all that the control stream held.
    Closed(Reason),
}

pub(crate) struct Lane {
    direction: Direction,
    network: Network,
    rng: Rng,
    now: Duration,
    /// The last packet was lost. In a burst, the next one shares its fate.
    losing: bool,
    /// What is under way, by the time at which it is due and then in the order scheduled.
    timeline: BTreeMap<(Duration, u64), Pending>,
    /// How many things have been put on the timeline. It orders those that are due together.
    scheduled: u64,
    control: Control,
    /// The one-off streams that are under way, by id.
    streams: BTreeMap<u64, Stream>,
    /// What the reader has yet to take.
    arrived: VecDeque<Arrival>,
}

enum Pending {
    Datagram(Vec<u8>),
    Segment(Segment),
    /// A lost segment, when its sender notices.
    Resend(Segment),
}

/// Only the number travels. The bytes wait in the lane until it has arrived.
#[derive(Clone, Copy)]
enum Segment {
    Control(u64),
    Stream(u64),
}

#[derive(Default)]
struct Control {
    /// The pieces from number `delivered` on, which wait for an earlier one or are still under way.
    pieces: VecDeque<Piece>,
    /// How many pieces have gone to the reader.
    delivered: u64,
    /// Bytes that have been sent and not yet read.
    backlog: usize,
}

struct Piece {
    content: Arrival,
    /// It has reached the far end.
    crossed: bool,
}

struct Stream {
    bytes: Vec<u8>,
    /// Segments that have yet to arrive.
    missing: usize,
}

impl Lane {
    pub fn new(direction: Direction, network: Network, seed: u64, now: Duration) -> Self {
        Self {
            direction,
            network,
            rng: Rng::with_seed(seed),
            now,
            losing: false,
            timeline: BTreeMap::new(),
            scheduled: 0,
            control: Control::default(),
            streams: BTreeMap::new(),
            arrived: VecDeque::new(),
        }
    }

    /// What is already under way arrives as it would have.
    pub fn set_network(&mut self, network: Network) {
        self.network = network;
    }

    pub fn reseed(&mut self, seed: u64) {
        self.rng.seed(seed);
    }

    pub fn send_datagram(&mut self, bytes: &[u8]) {
        if bytes.len() > self.network.datagram_size {
            return;
        }
        let Some(delay) = self.transit_time() else { return };
        self.schedule(delay, Pending::Datagram(bytes.to_vec()));
        if self.rng.f32() < self.network.duplication {
            let delay = self.delay();
            self.schedule(delay, Pending::Datagram(bytes.to_vec()));
        }
    }

    /// Takes nothing, and returns false, if the backlog is full.
    pub fn send_control(&mut self, bytes: &[u8]) -> bool {
        if self.control.backlog + bytes.len() > BACKLOG {
            return false;
        }
        self.control.backlog += bytes.len();
        for piece in bytes.chunks(SEGMENT) {
            self.send_in_order(Arrival::Control(piece.to_vec()));
        }
        true
    }

    /// Returns false if too many are under way.
    pub fn send_stream(&mut self, bytes: &[u8]) -> bool {
        if self.streams.len() >= limits::STREAMS {
            return false;
        }
        let id = self.scheduled;
        let segments = bytes.len().div_ceil(SEGMENT).max(1);
        self.streams.insert(id, Stream { bytes: bytes.to_vec(), missing: segments });
        for _ in 0..segments {
            self.send_segment(Segment::Stream(id));
        }
        true
    }

    pub fn close(&mut self, reason: Reason) {
        self.send_in_order(Arrival::Closed(reason));
    }

    /// When something next arrives or is sent again.
    pub fn next_due(&self) -> Option<Duration> {
        self.timeline.first_key_value().map(|(&(due, _), _)| due)
    }

    pub fn advance(&mut self, now: Duration) {
        while self.next_due().is_some_and(|due| due <= now)
            && let Some(((due, _), pending)) = self.timeline.pop_first()
        {
            self.now = due;
            match pending {
                Pending::Datagram(_) if self.arrived.len() >= UNREAD => {}
                Pending::Datagram(bytes) => self.arrived.push_back(Arrival::Datagram(bytes)),
                Pending::Segment(segment) => self.take_segment(segment),
                Pending::Resend(segment) => self.send_segment(segment),
            }
        }
        self.now = now;
    }

    pub fn has_arrivals(&self) -> bool {
        !self.arrived.is_empty()
    }

    pub fn receive(&mut self) -> Option<Arrival> {
        let arrival = self.arrived.pop_front()?;
        if let Arrival::Control(bytes) = &arrival {
            self.control.backlog -= bytes.len();
        }
        Some(arrival)
    }

    fn send_in_order(&mut self, piece: Arrival) {
        let number = self.control.delivered + self.control.pieces.len() as u64;
        self.control.pieces.push_back(Piece { content: piece, crossed: false });
        self.send_segment(Segment::Control(number));
    }

    fn send_segment(&mut self, segment: Segment) {
        match self.transit_time() {
            Some(delay) => self.schedule(delay, Pending::Segment(segment)),
            None => self.schedule(self.network.rtt + self.network.jitter + RESEND_SLACK, Pending::Resend(segment)),
        }
    }

    fn take_segment(&mut self, segment: Segment) {
        match segment {
            Segment::Control(number) => {
                let control = &mut self.control;
                control.pieces[(number - control.delivered) as usize].crossed = true;
                while let Some(piece) = control.pieces.pop_front_if(|piece| piece.crossed) {
                    control.delivered += 1;
                    self.arrived.push_back(piece.content);
                }
            }
            Segment::Stream(id) => {
                let Entry::Occupied(mut stream) = self.streams.entry(id) else { return };
                stream.get_mut().missing -= 1;
                if stream.get().missing == 0 {
                    self.arrived.push_back(Arrival::Stream(stream.remove().bytes));
                }
            }
        }
    }

    /// How long a packet takes, unless it is lost.
    fn transit_time(&mut self) -> Option<Duration> {
        let loss = match self.direction {
            Direction::Up => self.network.loss_up,
            Direction::Down => self.network.loss_down,
        };
        // A new fate is drawn for one packet in `burst`, and the others repeat the last. That makes runs of loss longer
        // without changing its share. With no loss or total loss it is always drawn, so outages are exact.
        if loss == 0.0 || loss == 1.0 || self.rng.f32() * self.network.burst < 1.0 {
            self.losing = self.rng.f32() < loss;
        }
        (!self.losing).then(|| self.delay())
    }

    fn delay(&mut self) -> Duration {
        let Network { rtt, jitter, reordering, reordering_delay, .. } = self.network;
        let held = if self.rng.f32() < reordering { reordering_delay } else { Duration::ZERO };
        rtt / 2 + jitter.mul_f64(self.rng.f64()) + held.mul_f64(self.rng.f64())
    }

    fn schedule(&mut self, delay: Duration, pending: Pending) {
        self.timeline.insert((self.now + delay, self.scheduled), pending);
        self.scheduled += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    fn lane(network: Network) -> Lane {
        Lane::new(Direction::Up, network, 1, Duration::ZERO)
    }

    fn drain(lane: &mut Lane, until: Duration) -> Vec<Arrival> {
        lane.advance(until);
        std::iter::from_fn(|| lane.receive()).collect()
    }

    /// Sends 20,000 numbered datagrams, one each millisecond. Returns the numbers that came, each with its delay.
    fn survey(direction: Direction, network: Network) -> Vec<(u32, u32)> {
        let mut lane = Lane::new(direction, network, 1, Duration::ZERO);
        let mut came = Vec::new();
        for now in 0..21_000_u32 {
            lane.advance(MS * now);
            if now < 20_000 {
                lane.send_datagram(&now.to_le_bytes());
            }
            for arrival in drain(&mut lane, MS * now) {
                let Arrival::Datagram(bytes) = arrival else { panic!("only datagrams were sent") };
                let number = u32::from_le_bytes(bytes.try_into().unwrap());
                came.push((number, now - number));
            }
        }
        came
    }

    fn mean_gap(came: &[(u32, u32)]) -> f32 {
        let gaps: Vec<_> = came.windows(2).map(|pair| pair[1].0 - pair[0].0 - 1).filter(|&gap| gap > 0).collect();
        gaps.iter().sum::<u32>() as f32 / gaps.len() as f32
    }

    #[test]
    fn a_perfect_link_delivers_at_once_and_in_order() {
        assert!(survey(Direction::Up, Network::default()).into_iter().eq((0..20_000).map(|number| (number, 0))));
    }

    #[test]
    fn a_datagram_takes_half_the_round_trip_plus_up_to_the_jitter() {
        let came = survey(Direction::Up, Network::default().rtt(MS * 100).jitter(MS * 20));
        let delays = came.iter().map(|&(_, delay)| delay);
        assert_eq!((came.len(), delays.clone().min(), delays.max()), (20_000, Some(51), Some(70)));
    }

    #[test]
    fn bursts_lengthen_the_runs_of_loss_and_keep_its_share() {
        for (factor, gaps) in [(1.0, 1.15..1.35), (4.0, 4.5..5.5)] {
            let came = survey(Direction::Up, Network::default().loss(0.2).bursts(factor));
            assert!((15_500..16_500).contains(&came.len()), "{} came", came.len());
            assert!(gaps.contains(&mean_gap(&came)), "runs of {}", mean_gap(&came));
        }
    }

    #[test]
    fn loss_may_be_one_way() {
        let network = Network::default().loss_down(1.0);
        assert_eq!((survey(Direction::Up, network).len(), survey(Direction::Down, network).len()), (20_000, 0));
    }

    #[test]
    fn a_share_of_datagrams_is_repeated_or_overtaken() {
        assert!((21_800..22_200).contains(&survey(Direction::Up, Network::default().duplication(0.1)).len()));
        let came = survey(Direction::Up, Network::default().reordering(0.1, MS * 200));
        assert!((1800..2200).contains(&came.iter().filter(|&&(_, delay)| delay > 0).count()));
        assert!(!came.is_sorted());
    }

    #[test]
    fn a_datagram_over_the_size_is_dropped() {
        let mut lane = lane(Network::default().datagram_size(3));
        lane.send_datagram(b"four");
        lane.send_datagram(b"two");
        assert_eq!(drain(&mut lane, MS), [Arrival::Datagram(b"two".to_vec())]);
    }

    #[test]
    fn a_stalled_reader_keeps_a_bounded_number_of_datagrams() {
        let mut lane = lane(Network::default());
        for _ in 0..UNREAD * 2 {
            lane.send_datagram(b"x");
        }
        assert_eq!(drain(&mut lane, MS).len(), UNREAD);
    }

    #[test]
    fn the_control_stream_arrives_whole_in_order_and_before_the_close() {
        let mut lane = lane(Network::default().rtt(MS * 50).jitter(MS * 50).loss(0.5).duplication(0.5));
        let sent: Vec<u8> = (0..50_000_u32).map(|index| (index % 251) as u8).collect();
        assert!(sent.chunks(3000).all(|message| lane.send_control(message)));
        lane.close(Reason::Left);
        let mut came = drain(&mut lane, MS * 10_000);
        assert_eq!(came.pop(), Some(Arrival::Closed(Reason::Left)));
        let pieces = came.into_iter().map(|arrival| match arrival {
            Arrival::Control(piece) => piece,
            other => panic!("{other:?} came"),
        });
        assert_eq!(pieces.flatten().collect::<Vec<_>>(), sent);
    }

    #[test]
    fn a_stream_waits_out_an_outage_and_arrives_once() {
        let network = Network::default().rtt(MS * 100);
        let mut lane = lane(network.loss(1.0));
        assert_eq!((0..100).filter(|_| lane.send_stream(&[7; 5000])).count(), limits::STREAMS);
        assert_eq!(drain(&mut lane, MS * 3000), []);
        lane.set_network(network);
        assert_eq!(drain(&mut lane, MS * 3200), vec![Arrival::Stream(vec![7; 5000]); limits::STREAMS]);
        assert_eq!(lane.next_due(), None);
    }
}
