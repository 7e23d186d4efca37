//! Real QUIC on bad networks.

use std::{collections::BTreeMap, time::Duration};

use tokio::time::{Instant, sleep, timeout};

use crate::rig::{Client, GAME, Network, anonymous, ms, server, server_of};

fn arrivals_since(client: &Client, start: Instant) -> usize {
    client.arrivals().iter().filter(|&&arrival| arrival >= start).count()
}

/// When the server sends its packets during the next `time`.
async fn sends_during(network: &Network, time: Duration) -> Vec<Instant> {
    network.state().sent.clear();
    sleep(time).await;
    network.state().sent.iter().map(|&(at, _)| at).collect()
}

#[tokio::test(start_paused = true)]
async fn each_update_is_one_packet_and_acknowledgements_add_none() {
    for send_rate in [30, 15, 10] {
        let network = Network::start(server().send_rate(send_rate));
        let player = network.guest().await;
        sleep(ms(1_000)).await;
        let start = Instant::now();
        let sent = sends_during(&network, ms(10_000)).await.len();
        assert!(sent.abs_diff(10 * send_rate as usize) <= 1, "{sent} packets at {send_rate} Hz");
        assert!(arrivals_since(&player, start).abs_diff(sent) <= 1);
    }
}

#[tokio::test(start_paused = true)]
async fn loss_never_holds_state_back() {
    let network = Network::start(server());
    network.set_rtt(ms(200));
    let player = network.guest().await;
    network.set_loss(0.2);
    let start = Instant::now();
    let sends = sends_during(&network, ms(60_000)).await;
    let longest_gap = sends.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap();
    assert!(longest_gap <= ms(35), "nothing left for {longest_gap:?}");
    let share = arrivals_since(&player, start) as f64 / (60.0 * 30.0);
    assert!(share > 0.75, "{share} of the updates arrived");
}

#[tokio::test(start_paused = true)]
async fn state_flows_the_moment_an_outage_ends_and_none_of_it_is_old() {
    let network = Network::start(server());
    network.set_rtt(ms(200));
    let mut player = network.guest().await;
    sleep(ms(1_000)).await;
    network.set_loss(1.0);
    sleep(ms(6_000)).await;
    network.set_loss(0.0);
    let healed = Instant::now();
    sleep(ms(600)).await;
    // Half a second of ticks, after the delay. Any more would have waited in a queue.
    assert!((14..=16).contains(&arrivals_since(&player, healed)), "{}", arrivals_since(&player, healed));
    player.assert_plays().await;
}

#[tokio::test(start_paused = true)]
async fn a_narrow_link_is_shared_without_a_long_queue() {
    let network = Network::start(server());
    let mut player = network.guest().await;
    network.set_rtt(ms(50));
    network.state().bandwidth = Some(15_000);
    player.say(b"chatter").await; // Twice what the link carries.
    let (settled, mut longest_queue, mut heard) = (Instant::now() + ms(10_000), Duration::ZERO, 0);
    while Instant::now() < settled + ms(20_000) {
        let message = player.next_message().await.unwrap();
        if Instant::now() > settled {
            heard += message.len();
            longest_queue = longest_queue.max(network.state().busy_until - Instant::now());
        }
    }
    assert!(longest_queue < ms(1_000), "the queue held {longest_queue:?}");
    assert!(heard > 20 * 4_000, "only {heard} bytes of messages came");
    assert!(arrivals_since(&player, settled) > 20 * 15, "only {} updates came", arrivals_since(&player, settled));
}

#[tokio::test(start_paused = true)]
async fn large_rules_and_an_oversized_update_arrive_whole_under_loss() {
    // The names are random, so that the rules stay large when they are compressed.
    let mut rng = fastrand::Rng::with_seed(1);
    let attribute = |n| format!("a{} = {{ base = {n}.37 }}\n", (0..170).map(|_| rng.lowercase()).collect::<String>());
    let attributes: String = (0..1_000).map(attribute).collect();
    let network = Network::start(server_of(&GAME.replace("[archetypes", &(attributes + "[archetypes"))));
    network.set_rtt(ms(100));
    network.set_loss(0.05);
    let start = Instant::now();
    let player = network.guest().await;
    assert!(network.sum(|metrics| metrics.bytes_out) > 100_000, "the rules came before the welcome");
    assert!(start.elapsed() < ms(4_000), "the rules took {:?}", start.elapsed());

    let mut stream = timeout(ms(5_000), player.connection.accept_uni()).await.unwrap().unwrap();
    let update = timeout(ms(5_000), stream.read_to_end(1 << 20)).await.unwrap().unwrap();
    assert!(update.len() > 1_200, "{} bytes would have fitted a datagram", update.len());
}

#[tokio::test(start_paused = true)]
async fn a_player_keeps_their_connection_across_addresses() {
    let network = Network::start(server().room_size(1));
    let dialers = [network.dialer(), network.dialer()];
    let mut on_each_worker = [dialers[0].join(anonymous()).await.unwrap(), dialers[1].join(anonymous()).await.unwrap()];
    for (dialer, player) in dialers.iter().zip(&mut on_each_worker) {
        for ip in ["198.51.100.1", "203.0.113.7", "203.0.113.8"] {
            let old = dialer.endpoint.local_addr().unwrap();
            dialer.endpoint.rebind_abstract(network.socket(ip)).unwrap();
            sleep(ms(500)).await;
            network.state().sent.clear();
            player.assert_plays().await;
            assert!(network.state().sent.iter().all(|&(_, to)| to != old));
        }
    }
    assert_eq!(network.sum(|metrics| metrics.disconnects.values().sum()), 0);
}

#[tokio::test(start_paused = true)]
async fn rooms_take_turns_over_the_period() {
    let network = Network::start(server().workers(1).room_size(1).send_rate(15));
    let mut players = Vec::new();
    for _ in 0..18 {
        players.push(network.guest().await);
    }
    sleep(ms(500)).await;
    let mut together = BTreeMap::<_, usize>::new();
    sends_during(&network, ms(1_000)).await.into_iter().for_each(|at| *together.entry(at).or_default() += 1);
    assert!(together.len() >= 17 * 15, "packets left at only {} moments", together.len());
}

#[tokio::test(start_paused = true)]
async fn a_long_outage_frees_the_connection_and_keeps_the_seat() {
    let mut limits = portent_server::Limits::default();
    limits.idle_timeout = ms(2_000);
    let network = Network::start(server().limits(limits));
    let player = network.guest().await;
    network.set_loss(1.0);
    sleep(ms(4_000)).await;
    assert_eq!((network.disconnects("timeout"), network.sum(|metrics| metrics.connections)), (1, 0));
    network.set_loss(0.0);
    assert!(network.dialer().join(player.returning(anonymous())).await.unwrap().welcome.resumed);
}
