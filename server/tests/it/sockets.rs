//! The library on real threads and loopback sockets.

use std::{
    net::UdpSocket,
    sync::{Arc, Mutex},
};

use portent_protocol::Reason;
use portent_server::{RoomContext, RoomLogic, Server};

use crate::rig::{Dialer, anonymous, eventually, get, server};

fn dialer(server: &Server) -> Dialer {
    Dialer::on_loopback(server.local_addr(), &server.fingerprint().to_string())
}

#[tokio::test]
async fn players_play_migrate_and_are_told_of_a_shutdown() {
    let server = server().room_size(5).bind().unwrap();
    let (dialer, mut players) = (dialer(&server), Vec::new());
    for _ in 0..20 {
        players.push(dialer.join(anonymous()).await.unwrap());
    }
    dialer.endpoint.rebind(UdpSocket::bind("127.0.0.1:0").unwrap()).unwrap();
    for player in &mut players {
        player.assert_plays().await;
    }
    eventually("all were counted", || (server.metrics().players, server.metrics().rooms) == (20, 4)).await;

    let last = tokio::task::spawn_blocking(|| server.shutdown()).await.unwrap();
    assert_eq!(last.disconnects.into_iter().collect::<Vec<_>>(), [("draining", 20)]);
    assert!(last.ticks > 0 && last.tick_time.count() == last.ticks);
    for player in players {
        assert_eq!(player.closed().await, Reason::Draining);
    }
}

#[tokio::test]
async fn the_admin_pages_follow_the_server_s_life() {
    let server = server().admin("127.0.0.1:0".parse().unwrap()).bind().unwrap();
    let admin = server.admin_addr().unwrap();
    assert_eq!(["/healthz", "/readyz", "/other"].map(|page| get(admin, page).0), [200, 200, 404]);
    let player = dialer(&server).join(anonymous()).await.unwrap();
    let has = |line| get(admin, "/metrics").1.lines().any(|found| found == line);
    eventually("the player was in the metrics", || has("portent_players 1") && has("portent_rooms 1")).await;

    let mut stopped = tokio_test::task::spawn(server.stopped());
    server.drain();
    assert_eq!((get(admin, "/healthz").0, get(admin, "/readyz")), (200, (503, "draining\n".to_owned())));
    tokio_test::assert_pending!(stopped.poll());
    player.close(Reason::Left);
    tokio_test::assert_ok!(stopped.await);
    assert!(has(r#"portent_disconnects_total{reason="left"} 1"#));
}

#[tokio::test]
async fn health_fails_while_a_tick_hangs() {
    struct Waits(Arc<Mutex<()>>);

    impl RoomLogic for Waits {
        fn tick(&mut self, _: &mut RoomContext<'_>) {
            drop(self.0.lock());
        }
    }

    let lock = Arc::new(Mutex::new(()));
    let for_rooms = Arc::clone(&lock);
    let server = server().admin("127.0.0.1:0".parse().unwrap()).rooms(move |_| Waits(Arc::clone(&for_rooms)));
    let server = server.bind().unwrap();
    let admin = server.admin_addr().unwrap();
    let _player = dialer(&server).join(anonymous()).await.unwrap();

    let hold = move || {
        let _held = lock.lock().unwrap();
        tokio_test::block_on(eventually("health failed", || get(admin, "/healthz").0 == 503));
        get(admin, "/readyz")
    };
    assert_eq!(tokio::task::spawn_blocking(hold).await.unwrap(), (503, "stuck\n".to_owned()));
    eventually("health came back", || server.is_healthy()).await;
}
