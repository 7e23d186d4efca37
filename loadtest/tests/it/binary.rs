//! The `portent-loadtest` program. Every server here is the test's own, on loopback.

use std::{
    fs,
    net::Ipv4Addr,
    process::{Command, Output},
};

use portent_server::{Server, TokenSigner};
use serde_json::Value;

use crate::rig::duel;

/// Tests run in their crate's folder.
const DUEL: &str = "tests/it/duel.toml";

pub fn command(flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_portent-loadtest"));
    command.args(flags.split(' '));
    command
}

#[track_caller]
pub fn finished(command: &mut Command, code: i32) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(status.code(), Some(code), "{command:?}\n{stdout}\n{stderr}");
    (stdout, stderr)
}

#[track_caller]
fn report(command: &mut Command, code: i32) -> Value {
    serde_json::from_str(&finished(command.arg("--json"), code).0).unwrap()
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn bots_play_the_arena_over_a_bad_link_with_every_ability() {
    // Long enough for a full room to come to blows, whatever the timing.
    let report = report(&mut command("--players 10 --duration 15s --rtt 100ms --jitter 10ms --loss 0.05 --seed 1"), 0);
    let [players, connected, keys, confirmed, rejected] =
        ["players", "connected", "keys", "confirmed", "rejected"].map(|key| number(&report[key]));
    assert_eq!((players, connected, keys), (10.0, 10.0, confirmed + rejected));
    for key in ["disconnects", "unanswered", "diverged"] {
        assert_eq!(report[key], 0, "{key}");
    }
    assert!((1.0..33.0).contains(&number(&report["server_ticks_per_s"])), "{report}");
    let bytes = &report["down_bytes_by_use"];
    let shared = ["quic", "headers", "own_entity", "motion", "spawns"].map(|key| number(&bytes[key]));
    let states = |name| ["attributes", "effects", "cues", "rest"].map(|key| number(&bytes["archetypes"][name][key]));
    let [hero, minion, archer] = ["hero", "minion", "archer"].map(states);
    let sum: f64 = shared.iter().chain(&hero).chain(&minion).chain(&archer).sum();
    assert!((sum - number(&report["down_bytes_per_player_s"])).abs() < 1e-6, "{bytes}");
    // The arena shows nobody another's effects, and QUIC's tag and header take 22 bytes of each packet.
    assert!(
        shared.iter().all(|&part| part > 0.0) && hero.map(|part| part > 0.0) == [true, false, true, true],
        "{bytes}"
    );
    assert!((22.0..50.0).contains(&(shared[0] / number(&report["down_packets_per_player_s"]))), "{bytes}");
    for key in ["keys", "rollbacks", "checksums", "down_bytes_per_player_s"] {
        assert!(number(&report[key]) > 0.0, "{key}");
    }
    for ability in ["aim", "dash", "gun", "jump", "meteor", "sprint"] {
        assert!(number(&report["abilities"][ability]) > 0.0, "{ability} in {report}");
    }
    assert!(number(&report["verdict_ms_p50"]) >= 100.0, "verdicts came sooner than the round trip: {report}");
    assert!((0.0..1.0).contains(&number(&report["late_command_rate"])), "no command was on time: {report}");
    assert!(number(&report["server"]["tick_ms_p50"]) > 0.0);
}

#[test]
fn the_table_reports_another_game_with_its_rooms_and_send_rate() {
    let (table, _) =
        finished(&mut command(&format!("--game {DUEL} --players 4 --room-size 2 --send-rate 10 --duration 2s")), 0);
    let row = |label: &str| table.lines().find_map(|line| line.trim().strip_prefix(label)).unwrap().trim();
    assert!(table.starts_with("duel for") && table.ends_with("PASSED\n"), "{table}");
    assert_eq!((row("connected"), row("rooms")), ("4 of 4", "2"));
    let packets: f64 = row("down, each player").rsplit(' ').nth(1).unwrap().parse().unwrap();
    assert!(packets < 20.0, "{table}");
}

#[test]
fn light_bots_play_beside_full_ones_and_are_counted_apart() {
    let report = report(&mut command("--players 8 --light 0.75 --churn 3s --duration 4s --rtt 50ms --seed 1"), 0);
    let [full, light] = [&report["full"], &report["light"]];
    assert_eq!((&full["connected"], &light["connected"], &light["rollbacks"]), (&2.into(), &6.into(), &0.into()));
    for key in ["players", "joins", "keys", "confirmed", "checksums"] {
        assert!(number(&full[key]) > 0.0 && number(&light[key]) > 0.0, "{key} in {report}");
        assert_eq!(number(&full[key]) + number(&light[key]), number(&report[key]), "{key}");
    }
    for key in ["confirmed_per_player_s", "down_bytes_per_player_s", "up_packets_per_player_s"] {
        let mean = (2.0 * number(&full[key]) + 6.0 * number(&light[key])) / 8.0;
        assert!(number(&light[key]) > 0.0 && (mean - number(&report[key])).abs() < 1e-6, "{key} in {report}");
    }
}

#[test]
fn honest_bots_play_on_beside_every_kind_of_misbehaving_one() {
    let report =
        report(&mut command(&format!("--game {DUEL} --players 20 --misbehaving 0.5 --duration 4s --seed 1")), 0);
    assert_eq!((&report["connected"], &report["misbehaving_bots"]), (&10.into(), &10.into()));
    assert_eq!(report["misbehaving"].as_object().unwrap().len(), 10);
    for (kind, reason) in [("flood", "rate_limit"), ("oversized", "too_large"), ("truncated", "malformed")] {
        assert!(report["misbehaving"][kind].to_string().contains(reason), "{kind} was not closed: {report}");
    }
}

#[test]
fn with_churn_players_come_and_go() {
    let report = report(&mut command(&format!("--game {DUEL} --players 6 --churn 1s --duration 4s --seed 1")), 0);
    assert!(number(&report["joins"]) > 6.0 && number(&report["server"]["disconnects"]["left"]) > 0.0, "{report}");
    if cfg!(target_os = "linux") {
        assert!(report["server"]["memory_over_time"].as_array().unwrap().len() > 10);
    }
}

#[test]
fn an_outside_server_is_reached_with_its_fingerprint_and_a_token_key() {
    let (signer, folder) = (TokenSigner::generate().unwrap(), tempfile::tempdir().unwrap());
    let key = folder.path().join("key.pem");
    fs::write(&key, signer.private_pem()).unwrap();
    let server =
        Server::builder(duel()).listen((Ipv4Addr::LOCALHOST, 0).into()).token_key(signer.verifier()).bind().unwrap();
    let flags = format!("--server {} --players 2 --duration 2s --fingerprint", server.local_addr());
    let (right, wrong) = (format!("{flags} {}", server.fingerprint()), format!("{flags} {}", "00".repeat(32)));

    assert_eq!(report(command(&right).arg("--signing-key").arg(&key), 0)["connected"], 2);
    assert_eq!(report(&mut command(&right), 1)["failed_joins"]["unauthorized"], 2);
    assert_eq!(report(command(&wrong).arg("--signing-key").arg(&key), 1)["failed_joins"]["untrusted"], 2);
}

#[test]
fn a_run_without_keys_fails() {
    let folder = tempfile::tempdir().unwrap();
    let game = folder.path().join("still.toml");
    fs::write(&game, "[game]\nformat = 1\nname = 'still'\n[archetypes.rock]\n[room]\nplayer = 'rock'\n").unwrap();
    let (table, _) = finished(command("--players 1 --duration 2s --game").arg(&game), 1);
    assert!(table.contains("failure: no key was sent") && table.ends_with("FAILED\n"), "{table}");
}

#[test]
fn a_bad_flag_is_named_and_nothing_runs() {
    for (flags, words) in [
        ("--players 0", "--players"),
        ("--loss 5", "from 0 to 1"),
        ("--loss NaN", "from 0 to 1"),
        ("--loss -0.1", "from 0 to 1"),
        ("--duration 10", "like 250ms or 10s"),
        ("--duration 0s", "from 100ms"),
        ("--rtt 1h", "to 10s"),
        ("--server 127.0.0.1", "lacks a port"),
        ("--server 127.0.0.1 --fingerprint abc", "64 hexadecimal digits"),
        ("--server 127.0.0.1 --game arena", "cannot be used with"),
        ("--server 127.0.0.1 --roots Cargo.toml", "no PEM certificate"),
        ("--signing-key Cargo.toml", "--signing-key: Cargo.toml"),
        ("--signing-key=-----BEGIN-secret", "--signing-key: a key or certificate was given"),
        ("--game no-such-game", "no-such-game"),
        ("--players 2 --misbehaving 0.1", "no misbehaving bot"),
        ("--misbehaving 1", "no honest bot"),
        (
            "--players 9 --misbehaving 0.1 --server 127.0.0.1:9 --start-at 1 --shard 0/2",
            "in shard 1/2, --misbehaving 0.1 of 4 players leaves no misbehaving bot",
        ),
        ("--players 2 --light 0.1", "--light 0.1 of 2 players leaves no light bot"),
        ("--light 90", "from 0 to 1"),
        ("--shard 4/4", "shards count from 0, so the last is 3/4"),
        ("--shard 0/0", "from 1 to 1000 shards"),
        ("--shard 1", "write it as I/N"),
        ("--shard 0/2 --start-at 0", "--server"),
        ("--shard 0/2 --server 127.0.0.1:1", "--start-at"),
        ("--shard 0/3 --server 127.0.0.1:1 --start-at 0 --players 2", "too few for 3"),
        ("--start-at 2001-01-01T00:00:00Z", "--start-at passed"),
        ("--start-at 9000-01-01T00:00:00Z", "may be a day at most"),
        ("--start-at 2030-01-01T00:00:00", "write it in UTC"),
    ] {
        let (stdout, stderr) = finished(&mut command(flags), 2);
        assert!(stdout.is_empty() && stderr.contains(words), "{flags}: {stderr}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_server_does_not_outlive_a_test_that_is_killed() {
    use std::{process::Stdio, sync::mpsc, thread};

    use crate::rig::{MS, SECOND};

    let mut test = command(&format!("--game {DUEL} --players 1 --duration 2m")).stderr(Stdio::piped()).spawn().unwrap();
    // The bots' thread starts once the server is listening.
    while fs::read_dir(format!("/proc/{}/task", test.id())).unwrap().count() < 2 {
        assert_eq!(test.try_wait().unwrap(), None);
        thread::sleep(10 * MS);
    }
    test.kill().unwrap();

    // The server shares the test's standard error, which therefore ends only when both have.
    let (ended, end) = mpsc::channel();
    thread::spawn(move || ended.send(test.wait_with_output()));
    assert!(end.recv_timeout(60 * SECOND).is_ok_and(|output| output.is_ok()));
}
