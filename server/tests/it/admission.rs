//! Who gets in, to which room and as whom.

use std::time::{Duration, Instant};

use portent_protocol::{Reason, VERSION, internal::HelloData};
use portent_server::{Claims, ServeError, TokenSigner, internal};
use tokio::time::sleep;

use crate::rig::{Network, anonymous, ms, server, server_of, signed};

fn with_key() -> (Network, TokenSigner) {
    let signer = TokenSigner::generate().unwrap();
    (Network::start(server().token_key(signer.verifier())), signer)
}

#[tokio::test(start_paused = true)]
async fn anonymous_players_fill_rooms_on_every_worker() {
    let network = Network::start(server().room_size(2));
    let mut clients = Vec::new();
    for _ in 0..7 {
        clients.push(network.guest().await);
    }
    for client in &mut clients {
        client.assert_plays().await;
    }
    let loads: Vec<_> = network.state().workers.iter_mut().map(|worker| worker.metrics()).collect();
    assert_eq!(loads.iter().map(|load| (load.rooms, load.players)).collect::<Vec<_>>(), [(2, 4), (2, 3)]);
}

#[tokio::test(start_paused = true)]
async fn only_a_good_token_admits() {
    let (network, signer) = with_key();
    let claims = Claims::new("ada", "final");
    let expired = claims.clone().expires_at(std::time::SystemTime::now() - Duration::from_secs(60));
    for hello in [
        anonymous(),
        HelloData { token: "not.a.token".to_owned(), ..anonymous() },
        HelloData { resume: Some([1; 16]), ..anonymous() },
        signed(&TokenSigner::generate().unwrap(), &claims),
        signed(&signer, &claims.clone().audience("another game")),
        signed(&signer, &expired),
    ] {
        assert_eq!(network.dialer().join(hello).await.err(), Some(Reason::Unauthorized));
    }
    assert_eq!((network.refusals("unauthorized"), network.sum(|metrics| metrics.rooms)), (6, 0));
    network.dialer().join(signed(&signer, &claims)).await.unwrap().assert_plays().await;
}

#[tokio::test(start_paused = true)]
async fn a_token_takes_its_own_entity_and_no_other() {
    let (network, signer) = with_key();
    let hello = |player| signed(&signer, &Claims::new(player, "final"));
    let ada = network.dialer().join(hello("ada")).await.unwrap();
    let mut bob = network.dialer().join(ada.returning(hello("bob"))).await.unwrap();
    assert_ne!(bob.welcome.entity, ada.welcome.entity, "not even with the other's ticket");

    let mut again = network.dialer().join(hello("ada")).await.unwrap();
    assert_eq!((again.welcome.entity, again.welcome.resumed), (ada.welcome.entity, true));
    assert_eq!(ada.closed().await, Reason::Displaced);
    again.assert_plays().await;
    bob.assert_plays().await;
    assert_eq!((network.sum(|metrics| metrics.rooms), network.sum(|metrics| metrics.players)), (1, 2));
}

#[tokio::test(start_paused = true)]
async fn a_ticket_outlasts_its_token() {
    let (network, signer) = with_key();
    let hello = signed(&signer, &Claims::new("ada", "final").valid_for(Duration::from_secs(5)));
    let first = network.dialer().join(hello.clone()).await.unwrap();
    first.close(Reason::Lost);
    sleep(Duration::from_secs(15)).await;
    assert_eq!(network.dialer().join(hello.clone()).await.err(), Some(Reason::Unauthorized));
    assert!(network.dialer().join(first.returning(hello)).await.unwrap().welcome.resumed);
}

#[tokio::test(start_paused = true)]
async fn an_anonymous_player_resumes_only_within_the_grace() {
    let network = Network::start(server().grace(ms(2_000)));
    let first = network.guest().await;
    first.close(Reason::Lost);
    sleep(ms(1_000)).await;
    let second = network.dialer().join(first.returning(anonymous())).await.unwrap();
    assert_eq!((second.welcome.entity, second.welcome.resumed), (first.welcome.entity, true));

    second.close(Reason::Lost);
    sleep(ms(3_000)).await;
    assert_eq!(network.sum(|metrics| metrics.rooms + metrics.connections), 0);
    assert!(!network.dialer().join(second.returning(anonymous())).await.unwrap().welcome.resumed);
}

#[tokio::test(start_paused = true)]
async fn a_player_who_leaves_gets_no_grace() {
    let network = Network::start(server());
    network.guest().await.close(Reason::Left);
    sleep(ms(500)).await;
    assert_eq!((network.disconnects("left"), network.sum(|metrics| metrics.rooms)), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn another_version_is_refused_with_both_named() {
    let network = Network::start(server());
    let refusal = network.dialer().join(HelloData { version: 999, ..anonymous() }).await.err();
    assert_eq!(refusal, Some(Reason::VersionMismatch { server: VERSION, client: 999 }));
    assert_eq!(network.refusals("version_mismatch"), 1);
}

#[tokio::test(start_paused = true)]
async fn a_client_that_takes_no_datagrams_is_refused() {
    let network = Network::start(server());
    assert_eq!(network.dialer().without_datagrams().join(anonymous()).await.err(), Some(Reason::Malformed));
}

#[test]
fn off_loopback_a_server_needs_a_key_or_leave_to_admit_everyone() {
    let open = || server().listen("192.0.2.1:4433".parse().unwrap());
    let start = |server| internal::workers(server, Instant::now());
    assert!(matches!(start(open()), Err(ServeError::Unprotected(_))));
    tokio_test::assert_ok!(start(open().allow_anonymous(true)));
    tokio_test::assert_ok!(start(open().token_key(TokenSigner::generate().unwrap().verifier())));
}

#[tokio::test(start_paused = true)]
async fn a_token_picks_the_kind_of_a_new_room_and_must_fit_one_that_is_open() {
    let game = "room.player = 'hero'\narchetypes.hero.avatar = {}\nrooms.duel.spawn_points = [[3, 0, 4]]";
    let signer = TokenSigner::generate().unwrap();
    let network = Network::start(server_of(game).token_key(signer.verifier()));
    let join = async |claims: Claims| network.dialer().join(signed(&signer, &claims)).await;
    let shared = portent_protocol::SharedRules::new(&portent_content::load_str(game).unwrap()).unwrap();
    let duel = shared.for_room_kind("duel").unwrap().hash();
    assert_ne!(duel, shared.hash());

    let ada = join(Claims::new("ada", "pit").with_room_kind("duel")).await.unwrap();
    let bob = join(Claims::new("bob", "pit")).await.unwrap();
    let cy = join(Claims::new("cy", "field")).await.unwrap();
    assert_eq!([&ada, &bob, &cy].map(|client| client.welcome.rules), [duel, duel, shared.hash()]);
    assert_eq!(join(Claims::new("dee", "field").with_room_kind("duel")).await.err(), Some(Reason::RoomKind));
    assert_eq!(join(Claims::new("eve", "new").with_room_kind("siege")).await.err(), Some(Reason::RoomKind));
}
