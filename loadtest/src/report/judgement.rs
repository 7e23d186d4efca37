//! Whether a run passed, and whether its figures can be believed.

use std::time::Duration;

use super::{Outcome, OwnReport, PlayersReport, Report};

/// The share of a thread's time, or of the machine's, from which it counts as full. Waits grow steeply past it.
const FULL: f64 = 0.9;
/// The share of slipped ticks from which the server counts as slow. Any shared machine slips a few.
const SLOW: f64 = 0.01;
/// Seconds by which a bot's news of the server may lag more at the end of a run than at its start.
const LATE_NEWS_S: f64 = 0.5;
/// The share of the measured time that all shards must have in common for their loads to count as one.
const TOGETHER: f64 = 0.9;

impl Report {
    pub(super) fn judge(&mut self, join_failure: Option<&str>, server_ended: bool) {
        let bottleneck = self.bottleneck();
        self.load_test.bottleneck = bottleneck.is_some();
        self.failures = self.failures(join_failure.unwrap_or("it never finished joining"), server_ended);
        self.warnings =
            [self.slow_server(), bottleneck, self.full_machine(), self.unused_abilities(), self.idle_rogues()]
                .into_iter()
                .flatten()
                .collect();
        self.passed = self.failures.is_empty();
    }

    /// Warns of what the sum of these shards hides.
    pub(super) fn judge_shards(&mut self, shards: &[Outcome]) {
        for (index, shard) in shards.iter().enumerate() {
            if let Some(bottleneck) = Self::unjudged(shard).bottleneck() {
                self.load_test.bottleneck = true;
                self.warnings.push(format!("in shard {index}, {bottleneck}"));
            }
        }
        let together = time_together(shards).as_secs_f64();
        if together < TOGETHER * self.duration_s {
            self.warnings.push(format!(
                "the shards were measured together for only {together:.1} of {:.1} s, so the server had less than \
                 their sum to bear",
                self.duration_s
            ));
        }
    }

    fn failures(&self, join_failure: &str, server_ended: bool) -> Vec<String> {
        let PlayersReport { players, connected, disconnects, unanswered, diverged, keys, checksums, .. } = self.honest;
        let failed_joins = self.honest.failed_joins.total().max(players.saturating_sub(connected));
        let room_panics = self.server.as_ref().map_or(0, |server| server.room_panics);
        let played = connected > 0;
        let mut failures = Vec::new();
        if server_ended {
            failures.push("the server's process ended".to_owned());
        }
        if room_panics > 0 {
            failures.push(format!("{room_panics} of the server's rooms panicked"));
        }
        if failed_joins > 0 {
            failures.push(format!("{failed_joins} of the players failed to connect; the first because {join_failure}"));
        }
        if disconnects > 0 {
            failures.push(format!("{disconnects} of the players' connections dropped"));
        }
        if unanswered > 0 {
            failures.push(format!("{unanswered} of the keys went unanswered"));
        }
        if diverged > 0 {
            failures.push(format!("{diverged} of the checksums showed a client's state to have diverged"));
        }
        if played && keys == 0 {
            failures
                .push("no key was sent: the game gives a player nothing to do, or the run was too short".to_owned());
        }
        if played && checksums == 0 {
            failures.push("no checksum was compared: they come about once a second".to_owned());
        }
        failures
    }

    fn bottleneck(&self) -> Option<String> {
        let &OwnReport { busiest_thread, lag_ms_p99, packets_overflowed, .. } = &self.load_test;
        let sign = match busiest_thread {
            Some(busy) if busy > FULL => format!("one of its threads was busy for {:.0}% of the time", busy * 100.0),
            _ if lag_ms_p99 * f64::from(self.tick_rate) > 500.0 => {
                format!("one update in a hundred ran {lag_ms_p99:.0} ms late, which is over half a tick")
            }
            _ if packets_overflowed > 0 => format!("{packets_overflowed} packets overflowed its sockets"),
            _ => return None,
        };
        Some(format!("the load test was itself the bottleneck: {sign}"))
    }

    fn slow_server(&self) -> Option<String> {
        let slipped = match &self.server {
            Some(server) => server.slipped_tick_rate,
            None => self.slipped_as_seen()?,
        };
        (slipped >= SLOW).then(|| format!("the server did not hold its tick rate: {:.1}% slipped", slipped * 100.0))
    }

    /// The share of ticks that the bots missed, unless it is so few that late packets explain it.
    fn slipped_as_seen(&self) -> Option<f64> {
        let seen = self.honest.server_ticks_per_s;
        let slipped = 1.0 - seen / f64::from(self.tick_rate);
        (seen > 0.0 && slipped * self.duration_s >= LATE_NEWS_S).then_some(slipped)
    }

    fn full_machine(&self) -> Option<String> {
        let used = self.server.as_ref()?.cpu_cores? + self.load_test.cpu_cores?;
        let cores = self.load_test.machine_cores;
        (used > FULL * cores as f64)
            .then(|| format!("the server and the load test used {used:.2} of the machine's {cores} cores"))
    }

    fn unused_abilities(&self) -> Option<String> {
        let unused: Vec<_> =
            self.honest.abilities.0.iter().filter(|&(_, &count)| count == 0).map(|(name, _)| name.as_str()).collect();
        (!unused.is_empty()).then(|| format!("no bot managed to use {}", unused.join(", ")))
    }

    fn idle_rogues(&self) -> Option<String> {
        let idle: Vec<_> =
            self.misbehaving.iter().filter(|(_, mischief)| mischief.sent == 0).map(|(name, _)| name.as_str()).collect();
        (!idle.is_empty()).then(|| format!("no misbehaving bot had the chance to try {}", idle.join(", ")))
    }
}

/// From when the last shard began to measure until the first had ended, by their machines' clocks.
fn time_together(shards: &[Outcome]) -> Duration {
    let mut last_beginning = Duration::ZERO;
    let mut first_end = Duration::MAX;
    for shard in shards {
        let Some(beginning) = shard.measured_from else { return Duration::ZERO };
        last_beginning = last_beginning.max(beginning);
        first_end = first_end.min(beginning.saturating_add(shard.elapsed));
    }
    first_end.saturating_sub(last_beginning)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{report::ServerReport, tally::Game};

    fn judged(change: impl FnOnce(&mut Report)) -> Report {
        let honest = PlayersReport { players: 2, connected: 2, keys: 9, checksums: 9, ..PlayersReport::default() };
        let mut report = Report { tick_rate: 30, honest, ..Report::default() };
        change(&mut report);
        report.judge(None, false);
        report
    }

    #[test]
    fn each_fault_fails_a_run_by_itself_and_so_does_having_nothing_to_judge() {
        assert!(judged(|_| {}).passed);
        let faults: [(fn(&mut Report), _); _] = [
            (|report| report.honest.connected = 1, "failed to connect"),
            (|report| report.honest.failed_joins.add("full"), "failed to connect"),
            (|report| report.honest.disconnects = 1, "dropped"),
            (|report| report.honest.unanswered = 1, "unanswered"),
            (|report| report.honest.diverged = 1, "diverged"),
            (|report| report.honest.keys = 0, "no key"),
            (|report| report.honest.checksums = 0, "no checksum"),
            (|report| report.server = Some(ServerReport { room_panics: 1, ..ServerReport::default() }), "panicked"),
        ];
        for (fault, words) in faults {
            let Report { passed, failures, .. } = judged(fault);
            assert!(!passed && failures.len() == 1 && failures[0].contains(words), "{words}: {failures:?}");
        }
    }

    /// A shard that was measured for a minute from `second` on, and updated its bots on time.
    fn shard(second: u64) -> Outcome {
        let measured_from = Some(Duration::from_secs(second));
        let mut shard = Outcome { measured_from, elapsed: Duration::from_mins(1), ..Outcome::default() };
        shard.tally.game = Some(Game { name: "duel".into(), tick_rate: 30 });
        for _ in 0..1000 {
            shard.tally.lag.record(Duration::ZERO);
        }
        shard
    }

    #[test]
    fn shards_that_were_not_measured_together_are_warned_of() {
        assert!(Report::merged(&[shard(100), shard(105)]).warnings.is_empty());
        let warnings = Report::merged(&[shard(100), shard(130), shard(110)]).warnings;
        assert!(warnings[0].contains("together for only 30.0 of 60.0 s"), "{warnings:?}");
    }

    #[test]
    fn a_slow_server_shows_in_the_ticks_that_the_shards_saw() {
        for (ticks, warning) in [(1795, None), (1350, Some("the server did not hold its tick rate: 25.0% slipped"))] {
            let mut shard = shard(0);
            shard.tally.light.watched_micros = 60_000_000;
            shard.tally.light.watched_ticks = ticks;
            assert_eq!(Report::merged(&[shard.clone(), shard]).warnings.first().map(String::as_str), warning);
        }
    }

    #[test]
    fn a_slow_shard_is_named_though_the_sum_hides_it() {
        let mut slow = shard(0);
        for _ in 0..15 {
            slow.tally.lag.record(Duration::from_millis(100));
        }
        let Report { load_test, warnings, .. } = Report::merged(&[shard(0), slow]);
        assert!(load_test.bottleneck && load_test.lag_ms_p99 == 0.0);
        assert!(warnings.len() == 1 && warnings[0].starts_with("in shard 1, the load test was itself"), "{warnings:?}");
    }

    #[test]
    fn a_server_that_slips_is_named() {
        let warnings = |slipped_tick_rate| {
            judged(|report| report.server = Some(ServerReport { slipped_tick_rate, ..ServerReport::default() }))
                .warnings
        };
        assert!(warnings(0.009).is_empty());
        assert_eq!(warnings(0.25), ["the server did not hold its tick rate: 25.0% slipped"]);
    }

    #[test]
    fn the_test_says_when_it_is_the_bottleneck() {
        assert!(!judged(|report| report.load_test.lag_ms_p99 = 16.0).load_test.bottleneck);
        let signs: [fn(&mut OwnReport); _] =
            [|own| own.lag_ms_p99 = 17.0, |own| own.busiest_thread = Some(0.95), |own| own.packets_overflowed = 1];
        for sign in signs {
            let report = judged(|report| sign(&mut report.load_test));
            assert!(report.passed && report.load_test.bottleneck && report.warnings[0].contains("bottleneck"));
        }
    }
}
