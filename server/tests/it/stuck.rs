//! A process with a worker that never comes back still ends when it is told to.

use std::{
    env,
    io::{BufRead, BufReader, Read},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use portent_protocol::Reason;
use portent_server::{RoomContext, RoomLogic};
use portent_sim::EntityId;

use crate::{
    binary::Reaped,
    rig::{Dialer, anonymous, eventually, server},
};

/// Set in the copy of the test that plays the server.
const DRAIN_TIMEOUT_VARIABLE: &str = "PORTENT_TEST_DRAIN_SECONDS";

/// Never returns from a message.
struct Hangs;

impl RoomLogic for Hangs {
    fn message(&mut self, _: &mut RoomContext<'_>, _: EntityId, _: &[u8]) {
        eprintln!("hanging");
        loop {
            thread::park();
        }
    }
}

/// The stock binary has no logic that could hang, so this test runs itself again as the server.
#[test]
fn the_drain_timeout_and_a_second_signal_end_a_process_with_a_stuck_worker() {
    if let Ok(seconds) = env::var(DRAIN_TIMEOUT_VARIABLE) {
        let server = server().room_size(1).drain_timeout(Duration::from_secs(seconds.parse().unwrap()));
        return server.rooms(|_| Hangs).run().unwrap();
    }
    thread::scope(|scope| {
        for (drain_seconds, signals) in [("1", &["TERM"][..]), ("3600", &["TERM", "TERM"]), ("3600", &["INT"])] {
            scope.spawn(move || tokio_test::block_on(assert_ends(drain_seconds, signals)));
        }
    });
}

async fn assert_ends(drain_seconds: &str, signals: &[&str]) {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["stuck::the_drain_timeout_and_a_second_signal", "--nocapture"]);
    command.env(DRAIN_TIMEOUT_VARIABLE, drain_seconds).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = Reaped(command.spawn().unwrap());
    let mut output = BufReader::new(child.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut errors = BufReader::new(child.0.stderr.take().unwrap());
    let mut field = |name: &str| output.find_map(|line| Some(line.split_once(name)?.1.to_owned())).unwrap();
    let dialer = Dialer::on_loopback(field("listening on ").parse().unwrap(), &field("fingerprint "));

    // Each has a room on a worker of its own.
    let mut bystander = dialer.join(anonymous()).await.unwrap();
    let mut culprit = dialer.join(anonymous()).await.unwrap();
    culprit.say(b"hang").await;
    let hanging = tokio::task::spawn_blocking(|| {
        let mut line = String::new();
        errors.read_line(&mut line).unwrap();
        assert_eq!(line, "hanging\n");
        errors
    });
    let mut errors = hanging.await.unwrap();

    for signal in signals {
        child.signal(signal);
        // Signals that come together count as one, so the next waits until this one has had an effect.
        bystander.hear(|_| Some(())).await;
    }
    assert_eq!(bystander.closed().await, Reason::Draining);
    eventually("it exited", || child.0.try_wait().unwrap().is_some()).await;
    let mut last_words = String::new();
    errors.read_to_string(&mut last_words).unwrap();
    assert!(last_words.contains("WorkerStuck"), "{signals:?}: {last_words}");
}
