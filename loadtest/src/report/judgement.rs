//! Whether a run passed, and whether its figures can be believed.

use super::{OwnReport, Report};

/// The share of a thread's time, or of the machine's, from which it counts as full. Waits grow steeply past it.
const FULL: f64 = 0.9;
/// The share of slipped ticks from which the server counts as slow. Any shared machine slips a few.
const SLOW: f64 = 0.01;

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

    fn failures(&self, join_failure: &str, server_ended: bool) -> Vec<String> {
        let failed_joins = self.failed_joins.total().max(self.players - self.connected);
        let room_panics = self.server.as_ref().map_or(0, |server| server.room_panics);
        let played = self.connected > 0;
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
        if self.disconnects > 0 {
            failures.push(format!("{} of the players' connections dropped", self.disconnects));
        }
        if self.unanswered > 0 {
            failures.push(format!("{} of the keys went unanswered", self.unanswered));
        }
        if self.diverged > 0 {
            failures.push(format!("{} of the checksums showed a client's state to have diverged", self.diverged));
        }
        if played && self.keys == 0 {
            failures
                .push("no key was sent: the game gives a player nothing to do, or the run was too short".to_owned());
        }
        if played && self.checksums == 0 {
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
        let slipped = self.server.as_ref()?.slipped_tick_rate;
        (slipped >= SLOW).then(|| format!("the server did not hold its tick rate: {:.1}% slipped", slipped * 100.0))
    }

    fn full_machine(&self) -> Option<String> {
        let used = self.server.as_ref()?.cpu_cores? + self.load_test.cpu_cores?;
        let cores = self.load_test.machine_cores;
        (used > FULL * cores as f64)
            .then(|| format!("the server and the load test used {used:.2} of the machine's {cores} cores"))
    }

    fn unused_abilities(&self) -> Option<String> {
        let unused: Vec<_> =
            self.abilities.0.iter().filter(|&(_, &count)| count == 0).map(|(name, _)| name.as_str()).collect();
        (!unused.is_empty()).then(|| format!("no bot managed to use {}", unused.join(", ")))
    }

    fn idle_rogues(&self) -> Option<String> {
        let idle: Vec<_> =
            self.misbehaving.iter().filter(|(_, mischief)| mischief.sent == 0).map(|(&name, _)| name).collect();
        (!idle.is_empty()).then(|| format!("no misbehaving bot had the chance to try {}", idle.join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::ServerReport;

    fn judged(change: impl FnOnce(&mut Report)) -> Report {
        let mut report = Report { tick_rate: 30, players: 2, connected: 2, keys: 9, checksums: 9, ..Report::default() };
        change(&mut report);
        report.judge(None, false);
        report
    }

    #[test]
    fn each_fault_fails_a_run_by_itself_and_so_does_having_nothing_to_judge() {
        assert!(judged(|_| {}).passed);
        let faults: [(fn(&mut Report), _); _] = [
            (|report| report.connected = 1, "failed to connect"),
            (|report| report.failed_joins.add("full"), "failed to connect"),
            (|report| report.disconnects = 1, "dropped"),
            (|report| report.unanswered = 1, "unanswered"),
            (|report| report.diverged = 1, "diverged"),
            (|report| report.keys = 0, "no key"),
            (|report| report.checksums = 0, "no checksum"),
            (|report| report.server = Some(ServerReport { room_panics: 1, ..ServerReport::default() }), "panicked"),
        ];
        for (fault, words) in faults {
            let Report { passed, failures, .. } = judged(fault);
            assert!(!passed && failures.len() == 1 && failures[0].contains(words), "{words}: {failures:?}");
        }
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
