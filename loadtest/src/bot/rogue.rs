//! A misbehaving bot: the real SDK, with someone between it and its transport.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use portent_client::{
    Client, ClientBuilder, Reason, Status,
    internal::{BuilderInternal, ClientInternal, Incoming, QuicTransport, Transport},
};
use portent_protocol::internal::Schema;
use portent_sim::{Ticks, internal::RulesInternal};

use super::{
    CONNECTING_PERIOD, Next,
    misdeed::{Misdeed, Spoiler},
    play::Play,
};
use crate::tally::Tally;

pub struct Rogue {
    misdeed: Misdeed,
    client: Client,
    play: Play,
    random: fastrand::Rng,
    tap: Tap,
}

/// The client's transport, which the rogue keeps a hand on.
#[derive(Clone)]
struct Tap(Arc<Mutex<Line>>);

struct Line {
    transport: QuicTransport,
    /// From the join on.
    spoiler: Option<Spoiler>,
    /// The client's datagrams that wait to be spoilt.
    datagrams: Vec<Vec<u8>>,
    spoilt_any: bool,
}

impl Rogue {
    pub fn new(misdeed: Misdeed, client: ClientBuilder, transport: QuicTransport, mut random: fastrand::Rng) -> Self {
        let tap =
            Tap(Arc::new(Mutex::new(Line { transport, spoiler: None, datagrams: Vec::new(), spoilt_any: false })));
        let client = client.reconnect(false).over(Box::new(tap.clone()));
        Self { misdeed, client, play: Play::new(random.fork()), random, tap }
    }

    /// With `ending`, the test is over and it leaves.
    pub fn update(&mut self, now: Duration, ending: bool, tally: &mut Tally) -> Next {
        let mischief = tally.misdeeds.entry(self.misdeed).or_default();
        if ending {
            self.client.close();
            return Next::Gone;
        }
        let deaf = self.misdeed == Misdeed::NeverReads && self.tap.line().spoilt_any;
        if !deaf {
            self.play.act(&mut self.client, now);
            self.client.update_at(now);
            self.client.events().for_each(drop);
        }

        let Line { transport, spoiler, datagrams, spoilt_any } = &mut *self.tap.line();
        match spoiler {
            None if self.client.status() == Status::Playing => {
                *spoiler = spoiler_for(self.misdeed, &self.client, self.random.fork());
                mischief.joins += u64::from(spoiler.is_some());
            }
            None => {}
            Some(spoiler) if deaf => {
                spoiler.carry_on(transport);
                mischief.sent += 1;
            }
            Some(spoiler) => {
                *spoilt_any |= !datagrams.is_empty();
                mischief.sent +=
                    datagrams.drain(..).map(|datagram| spoiler.spoil(&datagram, transport, now)).sum::<u64>();
            }
        }
        transport.flush(now);

        match (self.client.status(), transport.closed(), self.client.rules()) {
            (Status::Closed(reason), ..) | (_, Some((reason, _)), _) => {
                mischief.closed.add(reason.code());
                Next::Gone
            }
            (Status::Playing, _, Some(rules)) if deaf => {
                Next::UpdateAt(now + rules.tick_rate().duration(Ticks::new(1)))
            }
            (Status::Playing, ..) => Next::UpdateAt(self.client.next_update()),
            _ => Next::UpdateAt(now + CONNECTING_PERIOD),
        }
    }
}

fn spoiler_for(misdeed: Misdeed, client: &Client, random: fastrand::Rng) -> Option<Spoiler> {
    let rules = client.rules()?;
    let own = &rules.data()[client.me()?.archetype()].abilities;
    let ungranted = rules.abilities().filter(|ability| !own.contains(ability)).collect();
    Some(Spoiler::new(misdeed, Schema::new(rules), ungranted, random))
}

impl Tap {
    fn line(&self) -> MutexGuard<'_, Line> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Transport for Tap {
    fn poll(&mut self, now: Duration, bytes: &mut Vec<u8>) -> Option<Incoming> {
        self.line().transport.poll(now, bytes)
    }

    fn datagram_size(&self) -> usize {
        self.line().transport.datagram_size()
    }

    fn send_datagram(&mut self, bytes: &[u8]) {
        let mut line = self.line();
        if line.spoiler.is_some() { line.datagrams.push(bytes.to_vec()) } else { line.transport.send_datagram(bytes) }
    }

    fn send_control(&mut self, bytes: &[u8]) -> bool {
        self.line().transport.send_control(bytes)
    }

    /// The rogue flushes, once it has had its way with the datagrams.
    fn flush(&mut self, _now: Duration) {}

    fn reconnect(&mut self, now: Duration) {
        self.line().transport.reconnect(now);
    }

    fn close(&mut self, now: Duration, reason: Reason) {
        self.line().transport.close(now, reason);
    }

    fn closed(&self) -> Option<(Reason, &str)> {
        self.line().transport.closed().map(|(reason, _)| (reason, ""))
    }
}
