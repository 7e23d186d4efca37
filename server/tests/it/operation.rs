//! Rooms that end, rooms that fail, and a server that drains.

use portent_protocol::{Reason, internal::ServerMessage};
use portent_server::{Claims, ServeError, TokenSigner};
use portent_sim::{Command, Extensions};
use tokio::time::{Instant, sleep};

use crate::rig::{GAME, Network, Obedient, anonymous, closed, ms, rules, server, server_of, signed};

#[tokio::test(start_paused = true)]
async fn a_panic_closes_only_its_room() {
    let network = Network::start(server().workers(1).room_size(2));
    let [mut culprit, bystander, mut elsewhere] = [network.guest().await, network.guest().await, network.guest().await];
    culprit.say(b"panic").await;
    assert_eq!([culprit.closed().await, bystander.closed().await], [Reason::RoomFailed; 2]);
    assert_eq!((network.sum(|metrics| metrics.room_panics), network.disconnects("room_failed")), (1, 2));
    elsewhere.assert_plays().await;
    assert!(!network.dialer().join(bystander.returning(anonymous())).await.unwrap().welcome.resumed);
}

#[tokio::test(start_paused = true)]
async fn a_missing_extension_stops_the_start_and_a_panicking_one_only_its_room() {
    let game = GAME.replace("cost = { mana = 60 }", "do = [{ ext.bolt = {} }]") + "[extensions]\nbolt = 'server'";
    let missing = server_of(&game).bind().unwrap_err();
    assert!(matches!(missing, ServeError::Rules(_)) && missing.to_string().contains("bolt"), "{missing}");

    let extensions = Extensions::new().action("bolt", |_| panic!("as the test asked"));
    let network = Network::start(server_of(&game).extensions(&extensions).workers(1).room_size(1));
    let [mut culprit, mut elsewhere] = [network.guest().await, network.guest().await];
    culprit.assert_plays().await;
    culprit.command(Command::Activate(rules().ability("zap").unwrap()));
    assert_eq!(culprit.closed().await, Reason::RoomFailed);
    elsewhere.assert_plays().await;
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_making_a_room_refuses_only_its_players() {
    let signer = TokenSigner::generate().unwrap();
    let network = Network::start(server().workers(1).token_key(signer.verifier()).rooms(|room| {
        assert_ne!(room.name(), "cursed");
        Obedient::default()
    }));
    let hello = |room| signed(&signer, &Claims::new("ada", room));
    assert_eq!(network.dialer().join(hello("cursed")).await.err(), Some(Reason::RoomFailed));
    assert_eq!((network.sum(|metrics| metrics.room_panics), network.refusals("room_failed")), (1, 1));
    network.dialer().join(hello("sound")).await.unwrap().assert_plays().await;
}

#[tokio::test(start_paused = true)]
async fn the_last_words_of_a_match_arrive_before_its_close() {
    let network = Network::start(server());
    let mut player = network.guest().await;
    network.set_loss(0.1);
    player.say(b"finish").await;
    assert_eq!(player.next_message().await, Some(vec![7; 16_000]));
    assert_eq!(player.closed().await, Reason::RoomEnded);
    sleep(ms(1_100)).await;
    assert_eq!(network.sum(|metrics| metrics.rooms + metrics.connections), 0);
}

#[tokio::test(start_paused = true)]
async fn a_drain_opens_no_room_and_closes_the_rest_at_its_deadline() {
    let signer = TokenSigner::generate().unwrap();
    let server = server().token_key(signer.verifier()).allow_anonymous(true).drain_timeout(ms(4_000));
    let network = Network::start(server);
    let hello = |player, room| signed(&signer, &Claims::new(player, room));
    let mut ada = network.dialer().join(hello("ada", "final")).await.unwrap();

    network.drain();
    let start = Instant::now();
    let warning = |message: ServerMessage<'_>| match message {
        ServerMessage::Draining { millis } => Some(millis),
        _ => None,
    };
    assert_eq!(ada.hear(warning).await, Some(4_000));
    assert_eq!(network.dialer().join(anonymous()).await.err(), Some(Reason::Draining));
    assert_eq!(network.dialer().join(hello("cy", "next")).await.err(), Some(Reason::Draining));
    let mut bob = network.dialer().join(hello("bob", "final")).await.unwrap();
    assert!(bob.hear(warning).await.is_some_and(|millis| (3_000..4_000).contains(&millis)), "a latecomer is told too");
    ada.assert_plays().await;
    let silent = network.dialer().dial().await.unwrap();

    assert_eq!([ada.closed().await, bob.closed().await, closed(&silent).await], [Reason::Draining; 3]);
    assert!((ms(4_000)..ms(4_300)).contains(&start.elapsed()), "{:?}", start.elapsed());
    sleep(ms(1_100)).await;
    assert!(network.is_finished());
}

#[tokio::test(start_paused = true)]
async fn a_drain_ends_with_the_last_room() {
    let network = Network::start(server());
    let mut player = network.guest().await;
    network.drain();
    sleep(ms(2_000)).await;
    assert!(!network.is_finished());
    player.say(b"finish").await;
    assert_eq!(player.closed().await, Reason::RoomEnded);
    sleep(ms(1_100)).await;
    assert!(network.is_finished());
}

#[tokio::test(start_paused = true)]
async fn verdicts_are_counted_by_reason() {
    let network = Network::start(server());
    let mut player = network.guest().await;
    player.assert_plays().await;
    (0..3).for_each(|_| player.command(Command::Activate(rules().ability("zap").unwrap())));
    sleep(ms(1_000)).await;
    let verdicts = |reason| network.sum(|metrics| metrics.verdicts.get(reason).copied().unwrap_or(0));
    assert_eq!((verdicts("confirmed"), verdicts("cannot_afford")), (1, 2));
}
