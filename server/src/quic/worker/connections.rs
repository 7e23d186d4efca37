//! A connection's life outside a room: from its first packet to its hello, and from its goodbye to its end.

use std::time::Instant;

use portent_protocol::{Hello, Reason};

use super::{Life, Worker};
use crate::quic::{
    door::Answer,
    host::Now,
    packet::Inbound,
    peer::Stage,
    route::Slot,
    shared::{Applicant, Arrival, Mail},
};

/// A client that takes only smaller datagrams than this could not be sent its own entity.
const DATAGRAM_MIN: usize = 256;

impl Worker {
    /// Answers one packet that may begin a handshake, and says whether there was one.
    pub(in crate::quic) fn answer_door(&mut self, now: Instant) -> bool {
        if !self.door.has_knocks() {
            return false;
        }
        match self.door.answer(now, self.life == Life::Closing, &mut self.outbox) {
            Answer::Known(slot, packet) => self.deliver(self.now(now), slot, packet),
            Answer::Opened(peer) => {
                let slot = peer.slot();
                self.peers.insert(peer);
                self.attend(self.now(now), slot);
            }
            Answer::Refused(reason) => self.metrics.count_refusal(reason),
            Answer::Nothing => {}
        }
        true
    }

    pub(super) fn deliver(&mut self, now: Now, slot: Slot, packet: Inbound) {
        let Some(peer) = self.peers.at(slot) else { return };
        if let Stage::Playing(room) = peer.stage {
            if let Some(earlier) = peer.unread.replace((now, packet))
                && let Some(host) = self.hosts.get_mut(&room)
            {
                host.receive(peer, earlier);
            }
            return;
        }
        peer.link.receive(now.instant, packet);
        match peer.stage {
            Stage::Greeting { .. } => self.greet(now, slot),
            Stage::Downloading(_) => self.follow_download(now, slot),
            Stage::Admitted | Stage::Playing(_) | Stage::Parting { .. } | Stage::Closed { .. } => {
                self.attend(now, slot)
            }
        }
    }

    /// Moves a connection that is not playing along, sends what it has to send, and sets its alarm.
    pub(super) fn attend(&mut self, now: Now, slot: Slot) {
        let Some(peer) = self.peers.at(slot) else { return };
        peer.link.flush(now.instant, &mut self.outbox);
        let ended = peer.link.take_end();
        let deadline = match peer.stage {
            Stage::Admitted | Stage::Playing(_) => return,
            Stage::Greeting { deadline, .. } if ended.is_some() || deadline <= now.instant => {
                return self.refuse(now, slot, ended.unwrap_or(Reason::Timeout));
            }
            Stage::Downloading(ref download) if ended.is_some() || download.deadline <= now.instant => {
                return self.refuse(now, slot, ended.unwrap_or(Reason::Timeout));
            }
            Stage::Downloading(ref download) => download.deadline,
            Stage::Parting { reason, deadline } if ended.is_some() || deadline <= now.instant => {
                peer.close(now.instant, reason);
                return self.attend(now, slot);
            }
            Stage::Closed { deadline } if peer.link.is_drained() || deadline <= now.instant => {
                self.peers.remove(slot);
                return self.shared.routes.release(slot);
            }
            Stage::Greeting { deadline, .. } | Stage::Parting { deadline, .. } | Stage::Closed { deadline } => deadline,
        };
        let alarm = peer.link.timer().map_or(deadline, |timer| timer.min(deadline));
        self.peers.set_alarm(slot, Some(alarm));
    }

    /// Closes a connection that has not got into a room.
    pub(super) fn refuse(&mut self, now: Now, slot: Slot, reason: Reason) {
        let Some(peer) = self.peers.at(slot) else { return };
        match &peer.stage {
            Stage::Greeting { opening, .. } => self.door.forget(opening),
            Stage::Downloading(download) => _ = self.downloads.remove(&download.applicant.seat.ticket),
            Stage::Admitted | Stage::Playing(_) | Stage::Parting { .. } | Stage::Closed { .. } => {}
        }
        tracing::debug!(from = %peer.link.address(), reason = reason.code(), "refused a client");
        self.metrics.count_refusal(reason.code());
        peer.close(now.instant, reason);
        self.attend(now, slot);
    }

    pub(super) fn refuse_newcomers(&mut self, now: Now) {
        for slot in self.peers.waiting().collect::<Vec<_>>() {
            if self
                .peers
                .at(slot)
                .is_some_and(|peer| matches!(peer.stage, Stage::Greeting { .. } | Stage::Downloading(_)))
            {
                self.refuse(now, slot, Reason::Draining);
            }
        }
    }

    fn greet(&mut self, now: Now, slot: Slot) {
        let Some(peer) = self.peers.at(slot) else { return };
        let Some(hello) = peer.link.next_frame().map(Hello::decode) else { return self.attend(now, slot) };
        if let Stage::Greeting { opening, .. } = peer.stage {
            self.door.complete(opening);
        }
        let hello = hello.and_then(|hello| match peer.link.take_end() {
            Some(reason) => Err(reason),
            None if peer.link.datagram_size() < DATAGRAM_MIN => Err(Reason::Malformed),
            None => Ok(hello),
        });
        let wall_time = self.wall_clock.1 + (now.instant - self.wall_clock.0);
        let ticket = self.entropy.bytes();
        let seated = hello.and_then(|hello| {
            let seat = self.shared.admission.admit(&hello, ticket, wall_time)?;
            self.send_to_room(slot, Applicant { seat, hello, refused_by: Vec::new() })
        });
        if let Err(reason) = seated {
            self.refuse(now, slot, reason);
        }
    }

    /// Mails a connection to the worker of its room, which may be this one.
    pub(super) fn send_to_room(&mut self, slot: Slot, applicant: Applicant) -> Result<(), Reason> {
        let worker = applicant.seat.worker;
        let post = self.shared.mailboxes[worker.index()].try_reserve().map_err(|_| Reason::Overloaded)?;
        let mut peer = self.peers.remove(slot).ok_or(Reason::Lost)?;
        peer.stage = Stage::Admitted;
        self.shared.routes.transfer(slot, worker);
        post.send(Mail::Arrival(Box::new(Arrival { peer, applicant })));
        Ok(())
    }
}
