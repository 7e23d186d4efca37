//! A program built against an older or a newer header works with this library.

use std::mem::offset_of;

use portent_c::internal::*;

use crate::player::*;

/// A struct as a later header has it.
#[repr(C)]
struct Newer<T> {
    known: T,
    added: [u32; 2],
    beyond: u64,
}

#[test]
fn an_older_output_is_filled_only_as_far_as_it_goes() {
    let server = server();
    let player = Player::joined(&server);
    let mut status = Status::default();
    status.size = offset_of!(Status, reason) as u32;
    status.reason = Reason::Kicked;
    status.entity = 77;
    call!(portent_status(player, &raw mut status));
    assert_eq!((status.size, status.state, status.reason, status.entity), (24, State::Playing, Reason::Kicked, 77));
}

#[test]
fn what_a_newer_output_adds_is_zeroed() {
    let server = server();
    let player = Player::joined(&server);
    let mut newer = Newer { known: Status::default(), added: [9; 2], beyond: 9 };
    newer.known.size += 8;
    call!(portent_status(player, (&raw mut newer).cast()));
    assert_eq!((newer.known.state, newer.added, newer.beyond), (State::Playing, [0; 2], 9));
}

#[test]
fn what_older_options_lack_is_not_read() {
    let server = server();
    let player = Player::unconnected();
    let address = address(&server);
    let mut older = options(&address);
    older.size = offset_of!(Options, token) as u32;
    older.fingerprint = c"not a fingerprint".as_ptr();
    call!(portent_connect(player, &older));
    player.until(EventKind::Joined);
}

#[test]
fn newer_options_are_taken_unless_they_set_what_is_unknown() {
    let server = server();
    let player = Player::unconnected();
    let address = address(&server);
    let mut newer = Newer { known: options(&address), added: [0, 1], beyond: 9 };
    newer.known.size += 8;
    assert_eq!(unsafe { portent_connect(player.handle, (&raw const newer).cast()) }, Result::BadSize);
    newer.added = [0; 2];
    call!(portent_connect(player, (&raw const newer).cast()));
    player.until(EventKind::Joined);
}

#[test]
fn a_size_that_was_not_set_is_an_error_and_loses_no_event() {
    let server = server();
    let player = Player::connecting(&server);
    call!(portent_close(player));
    let mut event = Event::default();
    for size in [0, 4, 12, 0xCCCC_CCC8] {
        event.size = size;
        assert_eq!(unsafe { portent_poll_event(player.handle, &raw mut event) }, Result::BadSize);
    }
    assert_eq!(get!(portent_poll_event(player)).unwrap().kind, EventKind::Closed);
}

#[test]
fn finding_nothing_zeroes_the_output_but_for_its_size() {
    let server = server();
    let player = Player::joined(&server);
    let mut entity = get!(portent_entity(player, PORTENT_ME)).unwrap();
    assert_eq!(unsafe { portent_entity(player.handle, 12_345, &raw mut entity) }, Result::None);
    assert_eq!(entity, EntityInfo::default());
}
