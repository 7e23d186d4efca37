//! The benchmarks run and report. How fast is not for a test to say.

use std::fs;

use serde_json::Value;

use crate::binary::{command, finished, number};

#[track_caller]
fn figures(flags: &str, code: i32) -> Value {
    serde_json::from_str(&finished(&mut command(flags), code).0).unwrap()
}

#[test]
fn replication_converges_under_loss_and_counts_what_is_sent_again() {
    let [clean, lossy] =
        ["0", "0.1"].map(|loss| figures(&format!("replication --entities 8 --moving --loss {loss}"), 0));
    assert!(clean["converged"] == true && lossy["converged"] == true);
    assert!(number(&clean["floor_bytes_per_client_s"]) < number(&clean["bytes_per_client_s"]));
    assert!(number(&clean["bytes_per_client_s"]) < number(&lossy["bytes_per_client_s"]));
    // Each viewer is sent one datagram a tick, and the loss leaves the trace as it is.
    assert_eq!(clean["messages_per_client_s"], 30.0);
    assert_eq!(clean["floor_bytes_per_client_s"], lossy["floor_bytes_per_client_s"]);
}

#[test]
fn replication_fails_if_nothing_arrives() {
    assert_eq!(figures("replication --entities 2 --loss 1", 1)["converged"], false);
}

#[test]
fn a_baseline_that_cannot_run_is_named() {
    let (_, error) = finished(&mut command("replication --entities 2 --against no-such-program"), 2);
    assert!(error.contains("--against: no-such-program"), "{error}");
}

#[test]
fn both_servers_hold_a_crowd_and_are_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let chart = folder.path().join("cost.svg");
    let (line, _) = finished(command("baseline --players 4 --duration 1s --rounds 1 --chart").arg(&chart), 0);
    let point: Value = serde_json::from_str(&line).unwrap();
    for server in [&point["arena"], &point["empty"]] {
        assert!(number(&server["down_packets_per_player_s"]) > 0.0 && number(&server["cpu_us_per_player_tick"]) > 0.0);
    }
    assert_eq!(fs::read_to_string(chart).unwrap().matches("<circle").count(), 4);
}
