//! Takes from the server's packets only the timing, the verdicts and the checksums.

use std::time::Duration;

use portent_protocol::{
    WireError,
    internal::{Header, OwnerUpdate, Sink},
};
use portent_sim::{EntityId, Key, Rules, Tick, internal::EntityState};

use crate::{clock::Clock, event::Output, intake::News, uplink::Uplink};

pub(super) struct LightIntake<'a> {
    pub rules: &'a Rules,
    pub now: Duration,
    /// No key from this one on has been issued.
    pub next_key: Key,
    pub news: &'a mut News,
    pub clock: &'a mut Clock,
    pub uplink: &'a mut Uplink,
    pub output: &'a mut Output,
}

impl Sink for LightIntake<'_> {
    fn header(&mut self, header: &Header) {
        if let Some(answered) = self.uplink.take_header(header, self.now, self.clock, &mut self.output.stats) {
            self.news.answered = answered;
        }
    }

    /// Only this state is validated, since no other is ever simulated.
    fn owner(&mut self, update: &OwnerUpdate, state: &EntityState, _: Option<Tick>) -> Result<(), WireError> {
        state.validate(self.rules).map_err(WireError::Invalid)?;
        self.news.take_verdicts(update, self.next_key, &mut self.output.stats)
    }

    fn checked(&mut self, tick: Tick, entity: EntityId, matches: bool) {
        self.output.checked(tick, entity, matches);
    }
}
