//! Chooses and sends one viewer's bursts, short lives and ended spawns.

use super::{ENTRY_BITS, HEADER_BITS, Sending, ViewerOutlet};
use crate::replication::{Brief, Burst, Replicas, Viewer, replicas::NEVER, transient::Transient, viewer::Carried};

impl Viewer {
    /// Adds to the viewer's transients those that are new and that it may see.
    pub(super) fn gather_transients(&mut self, replicas: &Replicas, outlet: &mut impl ViewerOutlet) {
        let serials = replicas.transient_serials();
        self.transients.retain(|serial| serials.contains(serial));
        // A spawn whose flight was lost, and which has ended since, is told as an ended spawn. One that still flies is
        // sent again like any other content.
        while let Some(id) = self.lost_flights.pop() {
            if let Some(serial) = replicas.ended_spawn(id)
                && !self.transients.contains(&serial)
            {
                self.transients.push(serial);
            }
        }
        for serial in self.next_transient.max(serials.start)..serials.end {
            let watch = |id| self.find(id).map(|index| &self.watches[index]).filter(|watch| !watch.leaving);
            let wanted = match *replicas.transient(serial) {
                Transient::Burst(Burst { entity, .. }) | Transient::Brief(Brief { entity, .. }) => watch(entity)
                    .is_some_and(|watch| replicas.get(watch.slot, entity).is_none() || outlet.may_see(entity)),
                Transient::Spawn { ended, was_published } => {
                    let is_owed = !was_published || watch(ended.id).is_some_and(|watch| watch.sent == NEVER);
                    // Its maker has records of it.
                    is_owed && ended.flight.maker != self.entity && outlet.may_see_ended(&ended)
                }
            };
            if wanted {
                self.transients.push(serial);
            }
        }
        self.next_transient = serials.end;
    }
}

impl<O: ViewerOutlet> Sending<'_, O> {
    /// Sets aside up to half of the budget for the first of the transients.
    pub(super) fn choose_transients(&mut self) {
        let floor = self.left / 2;
        self.scratch.transients.clear();
        while let Some(&serial) = self.viewer.transients.get(self.scratch.transients.len()) {
            let transient = self.replicas.transient(serial);
            let entry = transient.entry();
            let anonymous = transient.source().is_some_and(|source| !self.outlet.may_name(source));
            let segment = self.replicas.encode_transient(serial, anonymous);
            // An ended spawn may outgrow the very smallest datagrams.
            if HEADER_BITS + ENTRY_BITS + segment.len() > self.capacity {
                self.viewer.transients.remove(self.scratch.transients.len());
                continue;
            }
            let left = self.left.checked_sub(segment.len() + entry as usize + 1);
            let Some(left) = left.filter(|&left| left >= floor) else { break };
            self.left = left;
            self.scratch.transients.push(segment);
        }
    }

    pub(super) fn write_transients(&mut self) {
        let count = self.scratch.transients.len();
        for index in 0..count {
            let serial = self.viewer.transients[index];
            let segment = self.scratch.transients[index];
            self.begin_entry(self.replicas.transient(serial).entry(), segment.len());
            self.scratch.packet.copy(&self.replicas.encoded, segment);
            self.carry(Carried::Transient(serial));
        }
        self.viewer.transients.drain(..count);
    }
}
