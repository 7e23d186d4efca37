//! A report for a person to read.

use std::fmt::{self, Display, Formatter};

use super::{
    OwnReport, PlayersReport, Report, ServerReport,
    bytes::{ArchetypeBytes, BytesReport},
};
use crate::{counts::Counts, misdeed::Mischief};

/// One in this many readings of the server's memory is shown, so that they fit on a line.
const MEMORY_STEP: usize = 5;
/// The width of the column of the full bots, beside that of the light ones.
const KIND_WIDTH: usize = 34;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.honest.connected > 0 {
            writeln!(f, "{} for {:.1} s, seed {}", Plain(&self.game), self.duration_s, self.seed)?;
            if let Some(shard) = &self.shard {
                writeln!(f, "shard {}/{}; only a report from --json can be merged", shard.index, shard.count)?;
            }
            self.honest.fmt(f)?;
            self.honest.write_bytes(f)?;
            self.write_kinds(f)?;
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

impl Display for PlayersReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { players, connected, joins, keys, confirmed, rejected, unanswered, .. } = self;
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
        row(f, "time to a verdict", self.verdict_time())?;
        row(f, "late commands", self.late_commands())?;
        row(f, "rollbacks", self.rollbacks)?;
        row(f, "checksums", self.checks())?;
        row(f, "down, each player", self.down())?;
        row(f, "up, each player", self.up())
    }
}

impl PlayersReport {
    fn write_bytes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let BytesReport { quic, headers, own_entity, motion, spawns, archetypes } = &self.down_bytes_by_use;
        writeln!(f, "\nBytes down, each player and second")?;
        row(f, "QUIC", format_args!("{quic:.0}"))?;
        row(f, "headers", format_args!("{headers:.0}"))?;
        row(f, "own entity", format_args!("{own_entity:.0}"))?;
        row(f, "motion", format_args!("{motion:.0}, at {:.1} bits for each move", self.bits_per_move))?;
        row(f, "spawns", format_args!("{spawns:.0}"))?;
        for (name, ArchetypeBytes { attributes, effects, cues, rest }) in archetypes {
            let parts = format!("attributes {attributes:.0}, effects {effects:.0}, cues {cues:.0}, the rest {rest:.0}");
            row(f, &format!("other {} ", Plain(name)), parts)?;
        }
        Ok(())
    }

    fn verdict_time(&self) -> String {
        format!("{:.0} ms median, {:.0} ms p99", self.verdict_ms_p50, self.verdict_ms_p99)
    }

    fn late_commands(&self) -> String {
        format!("{:.2}%", self.late_command_rate * 100.0)
    }

    fn checks(&self) -> String {
        format!("{} compared, {} diverged", self.checksums, self.diverged)
    }

    fn down(&self) -> String {
        format!("{:.0} bytes/s in {:.1} packets", self.down_bytes_per_player_s, self.down_packets_per_player_s)
    }

    fn up(&self) -> String {
        format!("{:.0} bytes/s in {:.1} packets", self.up_bytes_per_player_s, self.up_packets_per_player_s)
    }
}

impl Report {
    /// The full and the light bots side by side.
    fn write_kinds(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.light.players == 0 {
            return Ok(());
        }
        writeln!(f, "\n{:<24}{:<KIND_WIDTH$}light", "By kind", "full")?;
        let mut both = |label: &str, value: fn(&PlayersReport) -> String| {
            let full = if self.full.players == 0 { "none".to_owned() } else { value(&self.full) };
            row(f, label, format_args!("{full:<KIND_WIDTH$}{}", value(&self.light)))
        };
        both("connected", |kind| format!("{} of {}", kind.connected, kind.players))?;
        both("disconnects", |kind| kind.disconnects.to_string())?;
        both("keys", |kind| kind.keys.to_string())?;
        both("  confirmed", |kind| format!("{}, {:.2}/s each", kind.confirmed, kind.confirmed_per_player_s))?;
        both("  rejected", |kind| kind.rejected.to_string())?;
        both("  unanswered", |kind| kind.unanswered.to_string())?;
        both("time to a verdict", PlayersReport::verdict_time)?;
        both("late commands", PlayersReport::late_commands)?;
        both("checksums", PlayersReport::checks)?;
        both("down, each player", PlayersReport::down)?;
        both("up, each player", PlayersReport::up)
    }

    fn write_misbehaving(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.misbehaving_bots > 0 {
            writeln!(f, "\nMisbehaving bots ({})", self.misbehaving_bots)?;
        }
        for (name, Mischief { joins, sent, closed }) in &self.misbehaving {
            let fate = if closed.total() == 0 { "stayed connected".to_owned() } else { format!("closed: {closed}") };
            row(f, &Plain(name).to_string(), format_args!("{sent} sent in {joins} visits; {fate}"))?;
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
        if self.shards > 1 {
            row(f, "shards", self.shards)?;
        }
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

/// Text from a server or a file, shown without its control characters so that it cannot steer the terminal.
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
        let honest = PlayersReport { players: 1, connected: 1, abilities, ..PlayersReport::default() };
        let mut report = Report { game: name.to_owned(), honest, ..Report::default() };
        report.judge(None, false);
        let table = report.to_string();
        assert_eq!(table.matches("[2J").count(), 3);
        assert!(!table.contains('\x1b') && !table.contains("\nPASSED"), "{table}");
    }
}
