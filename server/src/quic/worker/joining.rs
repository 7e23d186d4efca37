//! A player's way from their seat into the world: the download of the rules, the loading of their
//! character, and the room's answer.
//!
//! A room hears of a player only when they can play, and a new room opens only then.

use std::{mem, sync::Arc, time::Duration};

use portent_protocol::{Reason, SharedRules};

use super::{Worker, WorkerState};
use crate::{
    PeerId,
    admission::Seat,
    quic::{
        download::Download,
        host::Now,
        peer::PeerState,
        route::Slot,
        shared::{Applicant, Handover, Mail},
    },
    storage::{CLAIM_PATIENCE, ClaimedCharacter},
};

/// How long past its own deadline the store's answer is waited for, since that says best why a player is refused.
const ANSWER_TIME: Duration = Duration::from_secs(1);

impl Worker {
    pub(super) fn take_over(&mut self, now: Now, Handover { peer, applicant }: Handover) {
        let id = peer.id;
        let slot = peer.slot();
        self.peers.insert(peer);
        // A seat has one download at most, as it has one connection that plays.
        let earlier = self.downloads.get(&applicant.seat.ticket).and_then(|&earlier| self.peers.with_id(earlier));
        if let Some(earlier) = earlier.map(|peer| peer.slot()) {
            self.refuse(now, earlier, Reason::Displaced);
        }
        self.download_or_enter(now, id, slot, applicant);
    }

    /// Acts on what a downloading client has said.
    pub(super) fn follow_download(&mut self, now: Now, slot: Slot) {
        let Some(peer) = self.peers.at(slot) else { return };
        let PeerState::Downloading(download) = &mut peer.state else { return };
        match download.read_messages(&mut peer.connection, now.instant) {
            // More of the rules go when the alarms are served, which is after the ticks.
            Ok(false) => self.peers.wake(slot, now.instant),
            Ok(true) => self.finish_download(now, slot),
            Err(reason) => self.refuse(now, slot, reason),
        }
    }

    fn finish_download(&mut self, now: Now, slot: Slot) {
        self.peers.set_alarm(slot, None);
        let Some(peer) = self.peers.at(slot) else { return };
        let PeerState::Downloading(download) = mem::replace(&mut peer.state, PeerState::Admitted) else { return };
        let id = peer.id;
        let applicant = download.finish(&mut peer.connection);
        self.downloads.remove(&applicant.seat.ticket);
        // The room may have been given other rules meanwhile.
        self.download_or_enter(now, id, slot, applicant);
    }

    fn download_or_enter(&mut self, now: Now, id: PeerId, slot: Slot, applicant: Applicant) {
        let rules = match self.rules_of(&applicant.seat) {
            Ok(rules) => rules,
            Err(reason) => return self.refuse(now, slot, reason),
        };
        if applicant.hello.rules == Some(rules.hash()) {
            return self.load_or_enter(now, id, slot, applicant);
        }
        let Some(peer) = self.peers.at(slot) else { return };
        self.downloads.insert(applicant.seat.ticket, id);
        let download =
            Download::begin(applicant, &rules, &mut peer.connection, now.instant, self.shared.limits.idle_timeout);
        peer.state = PeerState::Downloading(Box::new(download));
        self.peers.wake(slot, now.instant);
    }

    /// A player with a token needs their character, unless they resume.
    fn load_or_enter(&mut self, now: Now, id: PeerId, slot: Slot, applicant: Applicant) {
        let seat = &applicant.seat;
        let resumes = self.hosts.get_mut(&seat.room).is_some_and(|host| host.keeps_place_for(&seat.player));
        let needs_none = resumes || seat.is_spectator || seat.is_anonymous() || applicant.character.is_some();
        let Some(storage) = self.shared.storage.as_ref().filter(|storage| storage.has_store() && !needs_none) else {
            return self.enter(now, id, slot, applicant);
        };
        let Some(peer) = self.peers.at(slot) else { return };
        let mailbox = self.shared.mailboxes[self.id.index()].clone();
        // If the mailbox is full, the claim is dropped and the deadline refuses the player.
        let answer = move |loaded| _ = mailbox.try_send(Mail::Character(id, Box::new(loaded)));
        storage.claim(&seat.player, self.entropy.number(), answer);
        self.downloads.insert(seat.ticket, id);
        let deadline = now.instant + CLAIM_PATIENCE + ANSWER_TIME;
        peer.state = PeerState::Loading { applicant: Box::new(applicant), deadline };
        self.peers.wake(slot, now.instant);
    }

    pub(super) fn finish_loading(&mut self, now: Now, id: PeerId, loaded: Result<ClaimedCharacter, Reason>) {
        let Some(peer) = self.peers.with_id(id).filter(|peer| matches!(peer.state, PeerState::Loading { .. })) else {
            return;
        };
        let slot = peer.slot();
        let character = match loaded {
            Ok(character) => Some(character),
            Err(reason) => return self.refuse(now, slot, reason),
        };
        let PeerState::Loading { applicant, .. } = mem::replace(&mut peer.state, PeerState::Admitted) else { return };
        self.peers.set_alarm(slot, None);
        self.downloads.remove(&applicant.seat.ticket);
        self.download_or_enter(now, id, slot, Applicant { character, ..*applicant });
    }

    /// The rules that the seat's room runs, or would open with. A token that names no kind fits any room that is open.
    fn rules_of(&self, seat: &Seat) -> Result<SharedRules, Reason> {
        let kind = seat.room_kind.as_deref();
        let rules = match self.hosts.get(&seat.room).map(|host| host.rules()) {
            Some(rules) => kind.is_none_or(|kind| kind == rules.rules().room_kind()).then(|| rules.clone()),
            None if seat.is_spectator => return Err(Reason::NoSuchRoom),
            None if self.state != WorkerState::Serving => return Err(Reason::Draining),
            None => self.shared.rooms.rules().for_room_kind(kind.unwrap_or_default()).cloned(),
        };
        if rules.is_none() {
            tracing::info!(kind, "refused a token for a kind of room that the game lacks, or that its room is not");
        }
        rules.ok_or(Reason::RoomKind)
    }

    fn enter(&mut self, now: Now, id: PeerId, slot: Slot, mut applicant: Applicant) {
        let room = applicant.seat.room;
        let joined = self.join(now, id, Arc::clone(&applicant.seat), &applicant.hello, applicant.character.take());
        // If even an empty room is full, so would the next one be.
        let may_move = applicant.seat.is_anonymous() && self.hosts.get(&room).is_some_and(|host| host.has_players());
        let placed = match joined {
            Err(Reason::Full) if may_move => self.try_another_room(slot, applicant),
            joined => joined,
        };
        if let Err(reason) = placed {
            self.refuse(now, slot, reason);
        }
        self.run(now, room);
        if let WorkerState::Draining(deadline) = self.state
            && let Some((host, peer)) = self.hosts.get(&room).zip(self.peers.playing(id))
        {
            host.repeat_drain(peer, deadline - now.instant);
        }
    }

    fn try_another_room(&mut self, slot: Slot, applicant: Applicant) -> Result<(), Reason> {
        let Applicant { seat, hello, mut refused_by, character } = applicant;
        refused_by.push(seat.room);
        self.directory().note_full(&seat);
        // The old seat goes first, in case it is the server's last.
        drop(seat);
        let ticket = self.entropy.bytes();
        let seat = self.directory().seat_anonymous(ticket, &refused_by)?;
        self.send_to_room(slot, Applicant { seat, hello, refused_by, character })
    }
}
