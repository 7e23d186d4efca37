//! Characters, through real servers and real clients.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use portent_server::{
    CharacterClaim, CharacterStore, ClaimOutcome, EntityId, Reason, RoomContext, RoomLogic, SaveOutcome, StoreError,
    sim::Operation,
};

use super::{bank, closing, database::Database, give, join, on_both_stores, refusal};
use crate::rig::until;

on_both_stores!(
    a_trade_is_saved_during_play_on_leaving_and_at_a_shutdown,
    a_character_is_in_one_room_at_a_time,
    a_room_that_has_lost_a_claim_ends_and_saves_nothing_more,
    a_character_that_cannot_be_read_is_refused_and_kept,
    play_goes_on_while_the_store_is_gone_and_is_saved_once_it_is_back,
    the_last_word_of_the_logic_is_saved_but_nothing_after_a_panic,
);

fn a_trade_is_saved_during_play_on_leaving_and_at_a_shutdown(database: &Database) {
    let server = database.serving(bank()).bind().unwrap();
    let [ana, bo] = ["ana", "bo"].map(|name| join(server.local_addr(), name, "market"));
    give(&ana);
    until("the trade was saved", || database.gold() == [99.0, 101.0]);

    give(&ana);
    ana.client().close();
    let ana = join(server.local_addr(), "ana", "elsewhere");
    assert_eq!((ana.attribute("gold"), database.gold()), (Some(98.0), vec![98.0, 102.0]));

    let _cy = join(server.local_addr(), "cy", "market");
    give(&bo);
    server.shutdown();
    assert_eq!(database.gold(), [98.0, 101.0, 101.0]);
    let server = database.serving(bank()).bind().unwrap();
    assert_eq!(join(server.local_addr(), "cy", "market").attribute("gold"), Some(101.0));
}

fn a_character_is_in_one_room_at_a_time(database: &Database) {
    let [first, second] = [(); 2].map(|()| database.serving(bank()).bind().unwrap());
    let [ana, _bo] = ["ana", "bo"].map(|name| join(first.local_addr(), name, "market"));
    std::thread::scope(|scope| {
        for (server, room) in [(&first, "elsewhere"), (&second, "market")] {
            scope.spawn(move || assert_eq!(refusal(server.local_addr(), "ana", room), Reason::CharacterInUse));
        }
    });
    give(&ana);

    let again = join(first.local_addr(), "ana", "market");
    assert_eq!((closing(&ana), again.attribute("gold")), (Reason::Displaced, Some(99.0)));
}

/// Fails while it is switched off.
struct Switched(Box<dyn CharacterStore>, Arc<AtomicBool>);

impl Switched {
    fn new(database: &Database) -> (Self, Arc<AtomicBool>) {
        let is_on = Arc::new(AtomicBool::new(true));
        (Self(database.open().unwrap(), Arc::clone(&is_on)), is_on)
    }

    fn store(&mut self) -> Result<&mut dyn CharacterStore, StoreError> {
        if self.1.load(Ordering::SeqCst) { Ok(&mut *self.0) } else { Err(StoreError::new("it is switched off")) }
    }
}

impl CharacterStore for Switched {
    fn claim(&mut self, claim: &CharacterClaim, lasting: Duration) -> Result<ClaimOutcome, StoreError> {
        self.store()?.claim(claim, lasting)
    }

    fn save(&mut self, number: u64, characters: &[(CharacterClaim, Vec<u8>)]) -> Result<SaveOutcome, StoreError> {
        self.store()?.save(number, characters)
    }

    fn renew(&mut self, claims: &[CharacterClaim], lasting: Duration) -> Result<Vec<CharacterClaim>, StoreError> {
        self.store()?.renew(claims, lasting)
    }
}

fn a_room_that_has_lost_a_claim_ends_and_saves_nothing_more(database: &Database) {
    let (store, is_on) = Switched::new(database);
    let cut_off = bank().store(store).bind().unwrap();
    let [ana, bo] = ["ana", "bo"].map(|name| join(cut_off.local_addr(), name, "market"));
    until("both were saved", || database.gold() == [100.0, 100.0]);
    is_on.store(false, Ordering::SeqCst);
    give(&ana);

    database.expire_claims();
    let other = database.serving(bank()).bind().unwrap();
    assert_eq!(join(other.local_addr(), "ana", "market").attribute("gold"), Some(100.0));
    is_on.store(true, Ordering::SeqCst);
    assert_eq!([closing(&ana), closing(&bo)], [Reason::ClaimLost; 2]);
    assert_eq!(cut_off.shutdown().claims_lost, 1);
    assert_eq!(database.gold(), [100.0, 100.0]);
}

fn a_character_that_cannot_be_read_is_refused_and_kept(database: &Database) {
    let mut newer = portent_server::Character::default().to_bytes().unwrap();
    newer[8] = 2;
    let mut store = database.open().unwrap();
    for (name, bytes) in [("ana", newer), ("bo", b"torn".to_vec())] {
        let claim = CharacterClaim::new(name, 1, 1);
        store.claim(&claim, Duration::ZERO).unwrap();
        store.save(1, &[(claim, bytes)]).unwrap();
    }
    let before = database.characters();

    let server = database.serving(bank()).bind().unwrap();
    assert_eq!(
        ["ana", "bo"].map(|name| refusal(server.local_addr(), name, "market")),
        [Reason::CharacterUnavailable; 2]
    );
    assert_eq!(server.shutdown().store_failures, 2);
    assert_eq!(database.characters(), before);
}

fn play_goes_on_while_the_store_is_gone_and_is_saved_once_it_is_back(database: &Database) {
    let (store, is_on) = Switched::new(database);
    let server = bank().store(store).bind().unwrap();
    let [ana, _bo] = ["ana", "bo"].map(|name| join(server.local_addr(), name, "market"));
    is_on.store(false, Ordering::SeqCst);
    assert_eq!(refusal(server.local_addr(), "cy", "market"), Reason::CharacterUnavailable);
    give(&ana);
    ana.client().close();
    until("a save waits", || server.metrics().pending_saves == 1 && server.metrics().store_failures > 0);

    is_on.store(true, Ordering::SeqCst);
    until("the trade was saved", || database.gold() == [99.0, 101.0]);
}

/// Gives everybody 10 gold as the room ends. A message gives them 1,000, and panics.
struct Generous;

fn pay(room: &mut RoomContext<'_>, amount: f32) {
    let gold = room.world().rules().attribute("gold").unwrap();
    for entity in room.players().map(|(_, entity)| entity).collect::<Vec<_>>() {
        room.world_mut().modify(entity, gold, Operation::Add, amount, None).unwrap();
    }
}

impl RoomLogic for Generous {
    fn message(&mut self, room: &mut RoomContext<'_>, _: EntityId, _: &[u8]) {
        pay(room, 1000.0);
        panic!("as the test asked");
    }

    fn end(&mut self, room: &mut RoomContext<'_>, reason: Reason) {
        assert_eq!(reason, Reason::Draining);
        pay(room, 10.0);
    }
}

fn the_last_word_of_the_logic_is_saved_but_nothing_after_a_panic(database: &Database) {
    let server = database.serving(bank()).rooms(|_| Generous).drain_timeout(Duration::ZERO).bind().unwrap();
    let (ana, bo) = (join(server.local_addr(), "ana", "calm"), join(server.local_addr(), "bo", "doomed"));
    until("both were saved", || database.gold() == [100.0, 100.0]);
    bo.client().send_message(b"panic").unwrap();
    assert_eq!(closing(&bo), Reason::RoomFailed);
    server.drain();
    assert_eq!(closing(&ana), Reason::Draining);
    server.shutdown();
    assert_eq!(database.gold(), [110.0, 100.0]);
}
