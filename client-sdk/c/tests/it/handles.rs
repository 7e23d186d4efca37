//! Bad handles, bad arguments and panics are errors.

use std::{ffi::CString, ptr, sync::Arc};

use portent_c::internal::*;
use portent_client::{Level, Slide};

use crate::player::*;

#[test]
fn a_null_zeroed_copied_or_destroyed_handle_is_an_error() {
    let server = server();
    let live = Player::connecting(&server);
    let zeroed = Player::unconnected();
    let destroyed = Player::connecting(&server);
    let (mut copy, mut stale_copy) = unsafe { ((*live.handle).clone(), (*destroyed.handle).clone()) };
    call!(portent_destroy(destroyed));
    let mut garbage = [0xA5A5_A5A5_A5A5_A5A5_u64; 64];

    let garbage = garbage.as_mut_ptr().cast();
    for bad in [ptr::null_mut(), zeroed.handle, destroyed.handle, &raw mut copy, &raw mut stale_copy, garbage] {
        let mut status = Status::default();
        let results = unsafe { [portent_update(bad), portent_status(bad, &raw mut status), portent_destroy(bad)] };
        assert_eq!(results, [Result::BadHandle; 3]);
        assert!(text(Some(unsafe { portent_error(bad, Result::BadHandle as i32) })).contains("the handle is null"));
    }
    live.until(EventKind::Joined);
}

#[test]
fn a_handle_can_be_connected_again_only_once_it_is_destroyed() {
    let server = server();
    let player = Player::joined(&server);
    let address = address(&server);
    assert_eq!(unsafe { portent_connect(player.handle, &options(&address)) }, Result::BadArgument);
    assert_eq!(get!(portent_status(player)).unwrap().state, State::Playing);
    call!(portent_destroy(player));
    call!(portent_connect(player, &options(&address)));
    player.until(EventKind::Joined);
}

#[test]
fn a_failure_to_connect_names_its_cause_and_leaves_nothing_to_destroy() {
    type Spoil = fn(&mut Options);
    let cases: [(Spoil, &str); 7] = [
        (|it| it.address = ptr::null(), "address is null"),
        (|it| it.address = c"127.0.0.1".as_ptr(), "lacks a port"),
        (|it| it.token = c"\xFF".as_ptr(), "token is not UTF-8"),
        (|it| it.fingerprint = c"12".as_ptr(), "64 hexadecimal digits"),
        (|it| it.roots = c"none".as_ptr(), "trusted roots"),
        (
            |it| {
                it.fingerprint = c"a".as_ptr();
                it.roots = c"b".as_ptr();
            },
            "not both",
        ),
        (|it| it.cached_rules_length = 1, "cached_rules is null"),
    ];
    let server = server();
    let player = Player::unconnected();
    let address = address(&server);
    for (spoil, expected) in cases {
        let mut options = options(&address);
        spoil(&mut options);
        assert_eq!(unsafe { portent_connect(player.handle, &options) }, Result::BadArgument);
        assert!(player.error(Result::BadArgument).contains(expected), "{}", player.error(Result::BadArgument));
        assert_eq!(unsafe { portent_destroy(player.handle) }, Result::BadHandle);
    }
}

#[test]
fn a_long_message_is_cut_between_characters() {
    let player = Player::unconnected();
    for start in ["", "x"] {
        let address = CString::new(start.to_owned() + &"é".repeat(1000)).unwrap();
        assert_eq!(unsafe { portent_connect(player.handle, &options(&address)) }, Result::BadArgument);
        assert!(player.error(Result::BadArgument).ends_with('é'));
    }
}

#[test]
fn a_bad_argument_is_named_and_the_client_plays_on() {
    let server = server();
    let player = Player::connecting(&server);
    assert_eq!(unsafe { portent_activate(player.handle, 1) }, Result::NotPlaying);
    player.until(EventKind::Joined);

    let client = player.handle;
    let mut number = 7;
    let large = [0; 16 * 1024 + 1];
    let refuses = |result, words: &str| {
        assert_eq!(result, Result::BadArgument);
        assert!(player.error(result).contains(words), "{}", player.error(result));
    };
    let mut link = LinkConditions::default();
    link.rtt = f32::NAN;
    unsafe {
        refuses(portent_activate(client, 0), "no ability 0");
        refuses(portent_tag_count(client, PORTENT_ME, u32::MAX, &raw mut number), "no tag 4294967295");
        refuses(portent_count(client, 99, &raw mut number), "99 is not a table");
        refuses(portent_find(client, 0, ptr::null(), &raw mut number), "name is null");
        refuses(portent_poll_event(client, ptr::null_mut()), "the output is null");
        refuses(portent_choose_point(client, Vec3 { x: f32::NAN, y: 0.0, z: 0.0 }), "not finite");
        refuses(portent_send_message(client, large.as_ptr(), usize::MAX), "negative length");
        refuses(portent_set_link_conditions(client, &link), "rtt is NaN");
        assert_eq!(portent_send_message(client, large.as_ptr(), large.len()), Result::TooLarge);
    }
    assert_eq!(number, 7, "an error leaves the output alone");
    call!(portent_activate(player, player.id(Table::Ability, c"shield")));
    player.until(EventKind::Confirmed);
}

#[test]
fn a_panic_stops_at_the_boundary_and_locks_the_client() {
    struct Broken;
    impl Level for Broken {
        fn slide(&self, _: [f32; 3], _: [f32; 3], _: f32, _: f32) -> Slide {
            panic!("the level is broken")
        }
        fn cast(&self, _: [f32; 3], _: [f32; 3], _: f32) -> Option<f32> {
            None
        }
    }
    let server = server();
    let player = Player::unconnected();
    let address = address(&server);
    assert_eq!(unsafe { connect_with(player.handle, &options(&address), |it| it.level(Arc::new(Broken))) }, Result::Ok);
    call!(portent_set_movement(player, Vec3 { x: 1.0, y: 0.0, z: 0.0 }, Vec3::default()));

    let failure = poll(|| match unsafe { portent_update(player.handle) } {
        Result::Ok => None,
        failure => Some(failure),
    });
    assert_eq!(failure, Result::Panicked);
    assert_eq!(unsafe { portent_close(player.handle) }, Result::Panicked);
    assert_eq!(player.error(Result::Panicked), "the client panicked: the level is broken");
    call!(portent_destroy(player));
    call!(portent_connect(player, &options(&address)));
    player.until(EventKind::Joined);
}

#[test]
fn a_call_that_overlaps_another_is_refused() {
    let server = server();
    let player = Player::unconnected();
    let address = address(&server);
    let mut overlapping = None;
    let overlap = |builder| {
        overlapping = Some(unsafe { portent_destroy(player.handle) });
        builder
    };
    assert_eq!(unsafe { connect_with(player.handle, &options(&address), overlap) }, Result::Ok);
    assert_eq!(overlapping, Some(Result::Busy));
}
