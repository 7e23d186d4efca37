//! Each line of the log says which room or connection it is about.

use std::{
    cell::{Cell, RefCell},
    io,
    sync::Once,
};

use portent_protocol::Reason;
use portent_server::{Claims, TokenSigner};
use serde_json::Value;
use tracing::{Subscriber, level_filters::LevelFilter, span};
use tracing_subscriber::{
    Layer,
    layer::{Context, SubscriberExt},
};

use crate::{
    binary::{Running, Site},
    rig::{GAME, Network, Obedient, eventually, ms, server, signed},
};

/// The binary with JSON logs, and who signs its tokens.
fn start(site: &Site, flags: &str) -> (Running, TokenSigner) {
    let signer = TokenSigner::generate().unwrap();
    site.write("token.pub", &signer.public_pem());
    let flags = format!("--game game.toml --token-key token.pub --log-format json {flags}");
    (site.start(&mut site.command(&flags)), signer)
}

/// Waits for the first line that is `wanted`. The last line of the file may be half written.
async fn find_line(site: &Site, what: &str, wanted: impl Fn(&Value) -> bool) -> Value {
    let find = || site.logs().lines().filter_map(|line| serde_json::from_str(line).ok()).find(&wanted);
    eventually(&format!("{what:?} was logged"), || find().is_some()).await;
    find().unwrap()
}

async fn line_with(site: &Site, message: &str) -> Value {
    find_line(site, message, |line| line["message"].as_str().is_some_and(|text| text.contains(message))).await
}

/// The kind of a line's span, and the room and the player that the span names.
fn owner(line: &Value) -> [Option<&str>; 3] {
    ["name", "room", "player"].map(|key| line["span"][key].as_str())
}

#[tokio::test]
async fn a_rooms_lines_name_it_from_its_opening_to_its_close() {
    let site = Site::new();
    site.write("game.toml", &GAME.replace("player = \"hero\"", ""));
    let (server, signer) = start(&site, "");
    let hello = signed(&signer, &Claims::new("ada", "final"));
    assert_eq!(server.dialer.join(hello).await.err(), Some(Reason::RoomFailed));

    for message in ["a room opened", "can admit nobody", "a room closed"] {
        assert_eq!(owner(&line_with(&site, message).await), [Some("room"), Some("final"), None], "{message}");
    }
    for message in ["a room opened", "a room closed"] {
        assert_eq!(line_with(&site, message).await["room"], "final", "{message}");
    }
}

#[tokio::test]
async fn a_connections_lines_name_its_address_and_all_that_is_known_of_its_player() {
    let site = Site::new();
    let (server, signer) = start(&site, "--room-size 1 --log trace");
    let hello = |player| signed(&signer, &Claims::new(player, "final"));
    let mut ada = server.dialer.join(hello("ada")).await.unwrap();
    assert_eq!(server.dialer.join(hello("bob")).await.err(), Some(Reason::Full));
    let forged = signed(&TokenSigner::generate().unwrap(), &Claims::new("eve", "final"));
    assert_eq!(server.dialer.join(forged).await.err(), Some(Reason::Unauthorized));
    ada.write(&[2, 0, 0, 0, 255, 255]).await;

    let from = server.dialer.endpoint.local_addr().unwrap().to_string();
    for (message, room, player) in [
        ("a player joined", Some("final"), Some("ada")),
        ("refused a client", Some("final"), Some("bob")),
        ("refused a token", None, None),
        ("dropped a player", Some("final"), Some("ada")),
    ] {
        let line = line_with(&site, message).await;
        assert_eq!(owner(&line), [Some("connection"), room, player], "{line}");
        assert_eq!(line["span"]["from"], from, "{line}");
    }
    let is_quinns_about_ada = |line: &Value| {
        line["target"].as_str().is_some_and(|target| target.starts_with("quinn")) && line["spans"][0]["player"] == "ada"
    };
    find_line(&site, "a packet of the player's", is_quinns_about_ada).await;
}

thread_local! {
    static SPANS_ENTERED: Cell<u64> = const { Cell::new(0) };
    static LOG: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

struct CountEntries;

impl<S: Subscriber> Layer<S> for CountEntries {
    fn on_enter(&self, _: &span::Id, _: Context<'_, S>) {
        SPANS_ENTERED.set(SPANS_ENTERED.get() + 1);
    }
}

struct ThreadLog;

impl io::Write for ThreadLog {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.with_borrow_mut(|log| log.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Makes each thread keep its own lines and its own count, at the default level. Whether a span is on is cached for the
/// whole process, so a subscriber for one thread would not do.
fn record_logs() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let lines = tracing_subscriber::fmt::layer().with_ansi(false).with_writer(|| ThreadLog);
        let subscriber = tracing_subscriber::registry().with(CountEntries).with(lines).with(LevelFilter::INFO);
        tracing::subscriber::set_global_default(subscriber).unwrap();
        tracing::callsite::rebuild_interest_cache();
    });
}

/// The stock binary has no logic that could log or panic, so this uses the library.
#[tokio::test(start_paused = true)]
async fn what_a_games_own_code_logs_and_its_panic_name_the_room() {
    record_logs();
    let network = Network::start(server().rooms(|_| {
        tracing::info!("the logic is made");
        Obedient::default()
    }));
    let mut player = network.guest().await;
    player.say(b"panic").await;
    assert_eq!(player.closed().await, Reason::RoomFailed);

    let log = String::from_utf8(LOG.take()).unwrap();
    for message in ["the logic is made", "a room panicked"] {
        assert!(log.lines().any(|line| line.contains(message) && line.contains(r##"room{room="#1"}: "##)), "{log}");
    }
}

#[tokio::test(start_paused = true)]
async fn at_the_default_level_a_tick_enters_one_span_and_a_packet_none() {
    record_logs();
    let network = Network::start(server());
    let mut players = Vec::new();
    for _ in 0..5 {
        players.push(network.guest().await);
    }
    let counts =
        || [network.sum(|metrics| metrics.ticks), network.sum(|metrics| metrics.packets_in), SPANS_ENTERED.get()];
    let before = counts();
    tokio::time::sleep(ms(2_000)).await;
    let after = counts();
    let [ticks, packets, entered] = [0, 1, 2].map(|index| after[index] - before[index]);
    assert!(ticks > 50 && packets > 4 * ticks, "{ticks} ticks, {packets} packets");
    assert_eq!(entered, ticks);
}
