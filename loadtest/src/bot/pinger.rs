//! The empty server's client: the SDK's transport, with no game on it.

use std::time::Duration;

use portent_client::{
    Reason,
    internal::{QuicTransport, Transport},
};

use super::{CONNECTING_PERIOD, Next};
use crate::{host::EMPTY_TICK_RATE, tally::Tally};

/// About what a player of the arena sends in a tick.
const COMMAND: [u8; 40] = [0; _];

pub struct Pinger {
    transport: QuicTransport,
    received: Vec<u8>,
    /// None until the server has sent something.
    next_tick: Option<Duration>,
}

impl Pinger {
    pub fn new(transport: QuicTransport) -> Self {
        Self { transport, received: Vec::new(), next_tick: None }
    }

    pub fn has_joined(&self) -> bool {
        self.next_tick.is_some()
    }

    pub fn update(&mut self, now: Duration, ending: bool, tally: &mut Tally) -> Next {
        while self.transport.poll(now, &mut self.received).is_some() {
            self.next_tick.get_or_insert(now);
        }
        if let Some((reason, _)) = self.transport.closed() {
            tally.full.disconnects.add(reason.code());
            return Next::Gone;
        }
        if ending {
            self.transport.close(now, Reason::Left);
            return Next::Gone;
        }
        if let Some(next_tick) = &mut self.next_tick {
            self.transport.send_datagram(&COMMAND);
            *next_tick += Duration::from_secs(1) / EMPTY_TICK_RATE;
        }
        self.transport.flush(now);
        Next::UpdateAt(self.next_tick.unwrap_or(now + CONNECTING_PERIOD))
    }
}
