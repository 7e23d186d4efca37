//! Each end learns why the other has gone.

use portent_client::{Event, LinkConditions, Reason};
use portent_server::{Server, TokenSigner};

use crate::rig::{MS, Rig, SECOND, duel};

#[test]
fn a_refusal_arrives_with_its_reason() {
    let server = Server::builder(duel()).token_key(TokenSigner::generate().unwrap().verifier());
    assert_eq!(Rig::virtual_clock(server, 1).closed(), Reason::Unauthorized);
}

#[test]
fn a_server_that_stops_says_so() {
    let mut rig = Rig::virtual_clock(Server::builder(duel()).drain_timeout(SECOND), 1);
    rig.join();
    rig.drain();
    assert_eq!(rig.closed(), Reason::Draining);
    assert_eq!(rig.count(|event| matches!(event, Event::Draining { .. })), 1);
}

#[test]
fn a_server_that_never_answers_is_unreachable() {
    let mut rig = Rig::virtual_clock(Server::builder(duel()), 1);
    rig.client.set_link_conditions(LinkConditions::default().loss(1.0));
    assert_eq!(rig.closed(), Reason::Unreachable);
    assert!(rig.now < 11 * SECOND);
}

#[test]
fn a_goodbye_leaves_at_once_even_on_a_slow_link() {
    let mut rig = Rig::virtual_clock(Server::builder(duel()), 1);
    rig.client.set_link_conditions(LinkConditions::default().rtt(800 * MS));
    rig.join();
    rig.client.close();
    rig.run(200 * MS);
    assert_eq!(rig.metrics().disconnects, [("left", 1)].into());
}
