//! Between the hello and the welcome: the download of the rules, and rooms whose logic refuses.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use portent_protocol::{
    Reason, SharedRules,
    internal::{ClientMessage, HelloData},
};
use portent_server::{Claims, Player, RoomContext, RoomLogic, ServerBuilder, TokenSigner};
use portent_sim::EntityId;
use tokio::time::{Instant, sleep};

use crate::rig::{Network, anonymous, closed, ms, rules, server, signed};

/// Takes fewer players than the server's room size.
#[derive(Clone, Default)]
struct Table {
    chairs: Arc<AtomicUsize>,
    refusals: Arc<AtomicUsize>,
}

impl Table {
    fn of(chairs: usize) -> Self {
        Self { chairs: Arc::new(chairs.into()), ..Self::default() }
    }

    fn server(&self) -> ServerBuilder {
        let table = self.clone();
        server().rooms(move |_| table.clone())
    }
}

impl RoomLogic for Table {
    fn join(&mut self, room: &mut RoomContext<'_>, _: &Player) -> Result<EntityId, Reason> {
        if room.players().count() < self.chairs.load(Relaxed) {
            return room.spawn_player();
        }
        self.refusals.fetch_add(1, Relaxed);
        Err(Reason::Full)
    }
}

fn rooms_and_players(network: &Network) -> (u64, u64) {
    (network.sum(|metrics| metrics.rooms), network.sum(|metrics| metrics.players))
}

#[tokio::test(start_paused = true)]
async fn a_player_is_in_the_world_only_once_they_have_the_rules() {
    let network = Network::start(server());
    let _first = network.guest().await;
    let mut newcomer = network.dialer().greet(anonymous()).await;
    newcomer.download().await;
    sleep(ms(3_000)).await;
    assert_eq!(rooms_and_players(&network), (1, 1));
    newcomer.send(ClientMessage::RulesReady).await;
    newcomer.enter().await.unwrap().assert_plays().await;
    assert_eq!(rooms_and_players(&network), (1, 2));
}

#[tokio::test(start_paused = true)]
async fn a_client_that_has_the_rules_is_welcomed_at_once() {
    let network = Network::start(server());
    let hello = HelloData { rules: Some(SharedRules::new(&rules()).unwrap().hash()), ..anonymous() };
    let _newcomer = network.dialer().greet(hello).await;
    sleep(ms(100)).await;
    assert_eq!(rooms_and_players(&network), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn a_download_that_reports_no_real_progress_ends_and_frees_its_seat() {
    let signer = TokenSigner::generate().unwrap();
    let network = Network::start(server().room_size(1).token_key(signer.verifier()));
    let hello = |player| signed(&signer, &Claims::new(player, "duel"));
    let (mut stalled, start) = (network.dialer().greet(hello("ada")).await, Instant::now());
    for beyond_the_end in 1_000_000..1_000_009 {
        stalled.send(ClientMessage::RulesProgress { received: beyond_the_end }).await;
        sleep(ms(1_000)).await;
    }
    assert_eq!(closed(&stalled.connection).await, Reason::Timeout);
    assert!((ms(10_000)..ms(10_200)).contains(&start.elapsed()), "{:?}", start.elapsed());
    network.dialer().join(hello("bob")).await.unwrap().assert_plays().await;
}

#[tokio::test(start_paused = true)]
async fn a_download_passes_over_messages_of_a_later_release_but_not_a_flood_of_them() {
    let network = Network::start(server());
    for (messages, refusal) in [(1, None), (10, Some(Reason::RateLimit))] {
        let mut newcomer = network.dialer().greet(anonymous()).await;
        newcomer.download().await;
        for _ in 0..messages {
            newcomer.send_later_kind(10_000).await;
        }
        if let Some(reason) = refusal {
            assert_eq!(closed(&newcomer.connection).await, reason);
        } else {
            newcomer.send(ClientMessage::RulesReady).await;
            newcomer.enter().await.unwrap().assert_plays().await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_download_ends_for_a_message_out_of_turn_a_second_connection_or_a_drain() {
    let signer = TokenSigner::generate().unwrap();
    let network = Network::start(server().token_key(signer.verifier()).drain_timeout(ms(1_000)));
    let downloading = async || {
        let mut newcomer = network.dialer().greet(signed(&signer, &Claims::new("ada", "duel"))).await;
        newcomer.download().await;
        newcomer
    };
    let mut hasty = downloading().await;
    hasty.send(ClientMessage::Game(b"hello")).await;
    assert_eq!(closed(&hasty.connection).await, Reason::Malformed);

    let [first, second] = [downloading().await, downloading().await];
    assert_eq!(closed(&first.connection).await, Reason::Displaced);

    network.drain();
    assert_eq!(closed(&second.connection).await, Reason::Draining);
    sleep(ms(1_100)).await;
    assert!(network.is_finished());
}

#[tokio::test(start_paused = true)]
async fn anonymous_players_whom_the_logic_refuses_as_full_get_other_rooms() {
    let table = Table::of(2);
    let network = Network::start(table.server());
    let mut players = Vec::new();
    for _ in 0..40 {
        let refusals = table.refusals.load(Relaxed);
        players.push(network.guest().await);
        assert!(table.refusals.load(Relaxed) <= refusals + 3, "a newcomer asked every full room");
    }
    assert_eq!((rooms_and_players(&network), network.refusals("full")), ((20, 40), 0));

    // A chair that comes free is taken before a room opens, whichever room it is in.
    players[21].close(Reason::Left);
    sleep(ms(200)).await;
    let _next = network.guest().await;
    assert_eq!(rooms_and_players(&network), (20, 40));

    table.chairs.store(3, Relaxed);
    let _third = network.guest().await;
    assert_eq!(rooms_and_players(&network), (20, 41));
}

#[tokio::test(start_paused = true)]
async fn a_crowd_that_comes_at_once_spreads_over_rooms_that_the_logic_keeps_small() {
    let network = Network::start(Table::of(2).server());
    let arrive = |_| {
        let network = network.clone();
        tokio::spawn(async move { network.guest().await })
    };
    let crowd: tokio::task::JoinSet<_> = (0..9).map(arrive).collect();
    let players = crowd.join_all().await;
    assert!(players.iter().all(Result::is_ok));
    assert_eq!(rooms_and_players(&network), (5, 9));
}

#[tokio::test(start_paused = true)]
async fn full_stands_for_a_token_s_room_and_for_logic_that_takes_nobody() {
    let signer = TokenSigner::generate().unwrap();
    let network = Network::start(Table::of(1).server().token_key(signer.verifier()).allow_anonymous(true));
    let hello = |player| signed(&signer, &Claims::new(player, "duel"));
    let _ada = network.dialer().join(hello("ada")).await.unwrap();
    assert_eq!(network.dialer().join(hello("bob")).await.err(), Some(Reason::Full));

    let nobody = Table::of(0);
    let network = Network::start(nobody.server());
    assert_eq!(network.dialer().join(anonymous()).await.err(), Some(Reason::Full));
    assert_eq!((nobody.refusals.load(Relaxed), rooms_and_players(&network)), (1, (0, 0)));
}
