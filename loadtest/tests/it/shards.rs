//! A run in several processes against one server on loopback, and the merging of their reports.

use std::{
    fs,
    net::Ipv4Addr,
    process::Stdio,
    sync::LazyLock,
    thread,
    time::{Instant, SystemTime},
};

use portent_server::{Server, TokenSigner};
use serde_json::{Value, json};

use crate::{
    binary::{command, finished, number},
    rig::{MS, SECOND, duel},
};

/// What three real shards printed, and what their server counted.
struct Run {
    /// In Unix seconds.
    start: u64,
    printed: Vec<String>,
    confirmed: u64,
}

/// The tests share one, since it takes seconds.
static RUN: LazyLock<Run> = LazyLock::new(|| {
    let signer = TokenSigner::generate().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let key = folder.path().join("key.pem");
    fs::write(&key, signer.private_pem()).unwrap();
    let server =
        Server::builder(duel()).listen((Ipv4Addr::LOCALHOST, 0).into()).token_key(signer.verifier()).bind().unwrap();

    let start = (SystemTime::UNIX_EPOCH.elapsed().unwrap() + 2 * SECOND).as_secs();
    let flags = format!("--server {} --players 13 --light 0.5 --duration 3s --rtt 40ms --json", server.local_addr());
    let shards = [0, 1, 2].map(|index| {
        let mut shard = command(&format!("{flags} --start-at {start} --shard {index}/3"));
        shard.arg("--signing-key").arg(&key).stdout(Stdio::piped()).spawn().unwrap()
    });
    let printed = shards.map(|shard| String::from_utf8(shard.wait_with_output().unwrap().stdout).unwrap());
    // The server's counts are a little old. Once they show that all have left, they have every verdict too.
    let deadline = Instant::now() + 60 * SECOND;
    while server.metrics().players > 0 {
        assert!(Instant::now() < deadline, "players are still connected");
        thread::sleep(10 * MS);
    }
    Run { start, printed: printed.into(), confirmed: server.metrics().verdicts["confirmed"] }
});

fn shard(index: usize) -> Value {
    serde_json::from_str(&RUN.printed[index]).unwrap()
}

/// Shard 2's report, with another value at `pointer`.
fn changed(pointer: &str, value: Value) -> String {
    let mut report = shard(2);
    *report.pointer_mut(pointer).unwrap() = value;
    report.to_string()
}

/// Merges files named `0.json` and so on, and gives what was printed on each stream.
#[track_caller]
fn merge(flags: &str, files: &[impl AsRef<[u8]>], code: i32) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let mut merge = command(flags);
    for (index, bytes) in files.iter().enumerate() {
        let name = format!("{index}.json");
        fs::write(folder.path().join(&name), bytes).unwrap();
        merge.arg(name);
    }
    finished(merge.current_dir(folder.path()), code)
}

fn merged(files: &[impl AsRef<[u8]>]) -> Value {
    serde_json::from_str(&merge("merge --json", files, 0).0).unwrap()
}

#[test]
fn shards_wait_for_their_start_and_add_up_to_what_the_server_saw() {
    let shards = [0, 1, 2].map(shard);
    assert_eq!(shards.each_ref().map(|shard| number(&shard["connected"])), [5.0, 4.0, 4.0]);
    for shard in &shards {
        assert!(number(&shard["shard"]["outcome"]["measured_from"]["secs"]) >= RUN.start as f64);
    }

    // Two shards with one name would have displaced each other's players.
    let whole = merged(&RUN.printed);
    assert_eq!((&whole["passed"], &whole["connected"], &whole["disconnects"]), (&json!(true), &json!(13), &json!(0)));
    assert_eq!((&whole["confirmed"], &whole["load_test"]["shards"]), (&json!(RUN.confirmed), &json!(3)));
    for count in ["/keys", "/checksums", "/light/players", "/light/confirmed", "/full/confirmed", "/abilities/cast"] {
        let sum: f64 = shards.iter().map(|shard| number(shard.pointer(count).unwrap())).sum();
        assert!(sum > 0.0 && number(whole.pointer(count).unwrap()) == sum, "{count} in {whole}");
    }
    let rates = shards.map(|shard| number(&shard["down_bytes_per_player_s"]));
    let rate = number(&whole["down_bytes_per_player_s"]);
    assert!(rates.iter().any(|&own| own <= rate) && rates.iter().any(|&own| own >= rate), "{rate} of {rates:?}");

    let (table, _) = merge("merge", &RUN.printed, 0);
    assert!(table.contains("13 of 13") && table.contains("By kind") && table.ends_with("PASSED\n"), "{table}");
}

#[test]
fn percentiles_are_those_of_all_times_together() {
    // Microseconds and counts. The median of the shards' medians, and their mean, would be 20.
    let histograms = [json!([[10, 900]]), json!([[20, 95]]), json!([[30, 5]])];
    let mut files = Vec::new();
    for (index, histogram) in histograms.into_iter().enumerate() {
        let mut report = shard(index);
        report["shard"]["outcome"]["tally"]["full"]["verdict_time"] = histogram;
        files.push(report.to_string());
    }
    let full = &merged(&files)["full"];
    assert_eq!((number(&full["verdict_ms_p50"]), number(&full["verdict_ms_p99"])), (0.01, 0.02));
}

#[test]
fn one_shard_that_failed_fails_the_run() {
    let failed = changed("/shard/outcome/tally/light/diverged", json!(u64::MAX));
    let (table, _) = merge("merge", &[&RUN.printed[0], &RUN.printed[1], &failed], 1);
    assert!(table.contains("to have diverged") && table.ends_with("FAILED\n"), "{table}");
}

#[test]
fn neither_the_order_nor_the_way_that_they_were_saved_changes_the_result() {
    let expected = merged(&RUN.printed);
    let [first, second, third] = [0, 1, 2].map(|index| &RUN.printed[index]);
    assert_eq!(merged(&[format!("{third}{first}{second}")]), expected);
    assert_eq!(merged(&[format!("[{second},{third},{first}]")]), expected);

    let redirected = format!("\u{feff}{}", first.replace('\n', "\r\n"));
    let utf16: Vec<u8> = redirected.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let marked = format!("\u{feff}{second}");
    let indented = format!("{:#}", shard(2));
    assert_eq!(merged(&[&utf16, marked.as_bytes(), indented.as_bytes()]), expected);
}

#[test]
fn reports_that_do_not_make_one_whole_run_are_refused_with_the_cause() {
    let [first, second, third] = [0, 1, 2].map(|index| &RUN.printed[index]);
    let (_, error) = merge("merge", &[second], 2);
    assert!(error.contains("no report is given for 2 of the 3 shards: 0/3, 2/3"), "{error}");

    for (last, words) in [
        (second.clone(), "shard 1/3 is given twice: in 1.json, and in 2.json"),
        (changed("/shard/settings/loss", json!("0.5")), "0.json has --loss 0, but shard 2 in 2.json has --loss 0.5"),
        (changed("/shard/settings/start-at", json!("1000")), "2.json has --start-at 1000"),
        (changed("/shard/count", json!(4)), "is one of 3, but shard 2 in 2.json is one of 4"),
        (changed("/shard/outcome/tally/game/name", json!("chess")), "played \"chess\" at 30 Hz"),
        (changed("/shard/index", json!(3)), "2.json: its `shard` is damaged: no run has a shard 3/3"),
        (changed("/shard/outcome", json!({})), "2.json: its `shard` is damaged: missing field"),
        (changed("/shard/version", json!("0.0.1")), "2.json: version 0.0.1 wrote it"),
        (changed("/shard", Value::Null), "2.json: it is the report of a whole run"),
        (third[..third.len() / 2].to_owned(), "2.json: it ends in the middle of a report"),
        ("[1, 2]".to_owned(), "2.json: it is JSON, but no report"),
        ("error: --start-at passed".to_owned(), "which begins \"error: --start-at passed\""),
        ("\n".to_owned(), "2.json: it is empty"),
    ] {
        let (printed, error) = merge("merge", &[first, second, &last], 2);
        assert!(printed.is_empty() && error.contains(words), "{words}: {error}");
    }
    let (_, error) = finished(&mut command("merge no-such-report"), 2);
    assert!(error.contains("no-such-report: cannot read the file"), "{error}");
}
