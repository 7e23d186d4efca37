//! The movement samples that a client has sent. An owner update names the one of its tick, and does not send it back.

use std::collections::VecDeque;

use portent_sim::{
    Tick, Ticks,
    internal::{Steering, prefetch_deque},
};

use crate::command::CommandPacket;

/// Those of the ticks after the confirmed one, oldest first. A client predicts only so far, which bounds them.
#[derive(Default)]
pub(super) struct SentSamples(VecDeque<(Tick, Steering)>);

impl SentSamples {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn prefetch(&self) {
        prefetch_deque(&self.0);
    }

    /// Keeps those of the packet's samples that are new.
    pub fn note(&mut self, packet: &CommandPacket) {
        let newest = self.0.back().map(|&(tick, _)| tick);
        for (age, sample) in packet.samples.iter().enumerate().rev() {
            let tick = packet.tick - Ticks::new(age as u64);
            if Some(tick) > newest {
                self.0.push_back((tick, sample.steering));
            }
        }
    }

    pub fn get(&self, tick: Tick) -> Option<Steering> {
        self.0.iter().find(|&&(sampled, _)| sampled == tick).map(|&(_, steering)| steering)
    }

    pub fn forget_through(&mut self, confirmed: Tick) {
        while self.0.pop_front_if(|(sampled, _)| *sampled <= confirmed).is_some() {}
    }
}
