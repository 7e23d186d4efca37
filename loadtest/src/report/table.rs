//! A report for a person to read.

use std::fmt::{self, Display, Formatter};

use super::{OwnReport, Report, ServerReport};
use crate::tally::{Counts, Mischief};

/// One in this many readings of the server's memory is shown, so that they fit on a line.
const MEMORY_STEP: usize = 5;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.connected > 0 {
            writeln!(f, "{} for {:.1} s, seed {}", Plain(&self.game), self.duration_s, self.seed)?;
            self.write_players(f)?;
            self.write_misbehaving(f)?;
            if let Some(server) = &self.server {
                server.fmt(f)?;
            }
            writeln!(f, "{}", self.load_test)?;
        }
        for warning in &self.warnings {
            writeln!(f, "warning: {}", Plain(warning))?;
        }
        for failure in &self.failures {
            writeln!(f, "failure: {}", Plain(failure))?;
        }
        f.write_str(if self.passed { "PASSED" } else { "FAILED" })
    }
}

impl Report {
    fn write_players(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { players, connected, joins, keys, confirmed, rejected, unanswered, checksums, diverged, .. } = self;
        writeln!(f, "\nPlayers")?;
        row(f, "connected", format_args!("{connected} of {players}"))?;
        if joins > connected {
            row(f, "joins", joins)?;
        }
        counts_row(f, "failed to join", &self.failed_joins)?;
        row(f, "disconnects", self.disconnects)?;
        counts_row(f, "  by reason", &self.disconnect_reasons)?;
        row(f, "keys", format_args!("{keys}: {confirmed} confirmed, {rejected} rejected, {unanswered} unanswered"))?;
        counts_row(f, "  by ability", &self.abilities)?;
        counts_row(f, "  rejected", &self.rejections)?;
        row(
            f,
            "time to a verdict",
            format_args!("{:.0} ms median, {:.0} ms p99", self.verdict_ms_p50, self.verdict_ms_p99),
        )?;
        row(f, "late commands", format_args!("{:.2}%", self.late_command_rate * 100.0))?;
        row(f, "rollbacks", self.rollbacks)?;
        row(f, "checksums", format_args!("{checksums} compared, {diverged} diverged"))?;
        let traffic = |bytes: f64, packets: f64| format!("{bytes:.0} bytes/s in {packets:.1} packets");
        row(f, "down, each player", traffic(self.down_bytes_per_player_s, self.down_packets_per_player_s))?;
        row(f, "up, each player", traffic(self.up_bytes_per_player_s, self.up_packets_per_player_s))
    }

    fn write_misbehaving(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.misbehaving_bots > 0 {
            writeln!(f, "\nMisbehaving bots ({})", self.misbehaving_bots)?;
        }
        for (name, Mischief { joins, sent, closed }) in &self.misbehaving {
            let fate = if closed.total() == 0 { "stayed connected".to_owned() } else { format!("closed: {closed}") };
            row(f, name, format_args!("{sent} sent in {joins} visits; {fate}"))?;
        }
        Ok(())
    }
}

impl Display for ServerReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { tick_ms_p50, tick_ms_p99, tick_ms_max, .. } = self;
        writeln!(f, "\nServer")?;
        if let Some((cores, micros)) = self.cpu_cores.zip(self.cpu_us_per_player_tick) {
            row(f, "processor", format_args!("{cores:.2} cores, {micros:.1} µs for each player and tick"))?;
        }
        row(f, "rooms", self.rooms)?;
        row(
            f,
            "a room's tick",
            format_args!("{tick_ms_p50:.2} ms median, {tick_ms_p99:.2} ms p99, {tick_ms_max:.2} ms at most"),
        )?;
        row(f, "slipped ticks", format_args!("{:.2}%", self.slipped_tick_rate * 100.0))?;
        if let Some((total, each)) = self.memory_mb.zip(self.memory_kb_per_player) {
            row(f, "memory", format_args!("{total:.1} MB, {each:.0} KB for each player"))?;
        }
        if let Some(growth) = self.memory_growth_mb_per_min {
            let readings = self.memory_over_time.iter().step_by(MEMORY_STEP).map(|memory| format!("{:.1}", memory.mb));
            row(f, "  over time", format_args!("{} MB", readings.collect::<Vec<_>>().join(" ")))?;
            row(f, "  second half", format_args!("{growth:+.2} MB a minute"))?;
        }
        counts_row(f, "verdicts", &self.verdicts)?;
        counts_row(f, "refusals", &self.refusals)?;
        counts_row(f, "disconnects", &self.disconnects)
    }
}

impl Display for OwnReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "\nLoad test")?;
        row(f, "threads", self.threads)?;
        if let Some((cores, busiest)) = self.cpu_cores.zip(self.busiest_thread) {
            row(f, "processor", format_args!("{cores:.2} cores, {busiest:.2} on the busiest thread"))?;
        }
        if let Some(memory) = self.memory_mb {
            row(f, "memory", format_args!("{memory:.1} MB"))?;
        }
        row(f, "lag of updates", format_args!("{:.1} ms p99", self.lag_ms_p99))
    }
}

impl Display for Counts {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.0.iter().map(|(name, count)| format!("{} {count}", Plain(name))).collect();
        f.write_str(&parts.join(", "))
    }
}

/// Text from a server, shown without its control characters so that it cannot steer the terminal.
struct Plain<'a>(&'a str);

impl Display for Plain<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.replace(char::is_control, "\u{fffd}"))
    }
}

fn row(f: &mut Formatter<'_>, label: &str, value: impl Display) -> fmt::Result {
    writeln!(f, "  {label:<22}{value}")
}

fn counts_row(f: &mut Formatter<'_>, label: &str, counts: &Counts) -> fmt::Result {
    if counts.0.is_empty() { Ok(()) } else { row(f, label, counts) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_names_stay_text() {
        let name = "a\x1b[2J\nPASSED";
        let abilities = Counts([(name.to_owned(), 0)].into());
        let mut report = Report { players: 1, connected: 1, game: name.to_owned(), abilities, ..Report::default() };
        report.judge(None, false);
        let table = report.to_string();
        assert_eq!(table.matches("[2J").count(), 3);
        assert!(!table.contains('\x1b') && !table.contains("\nPASSED"), "{table}");
    }
}
