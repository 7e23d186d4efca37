//! [`Metrics`] as Prometheus reads them.

use std::{
    collections::BTreeMap,
    fmt,
    time::{Duration, UNIX_EPOCH},
};

use portent_protocol::Reason;
use portent_sim::internal::{fault_codes, refusal_codes};
use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, EncodeMetric, NoLabelSet, text},
    metrics::{MetricType, counter::ConstCounter, gauge::ConstGauge},
    registry::Registry,
};

use crate::{Histogram, Metrics, quic::HandshakeRefusal};

pub(super) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) fn encode(metrics: Metrics) -> Result<String, fmt::Error> {
    let mut registry = Registry::with_prefix("portent");
    registry.register_collector(Box::new(MetricsCollector(metrics)));
    let mut page = String::new();
    text::encode(&mut page, &registry)?;
    Ok(page)
}

#[derive(Debug)]
struct MetricsCollector(Metrics);

impl Collector for MetricsCollector {
    fn encode(&self, encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let Metrics {
            players,
            spectators,
            connections,
            rooms,
            load,
            ticks,
            slipped_ticks,
            tick_time,
            cpu_time,
            commands,
            late_commands,
            verdicts,
            refusals,
            disconnects,
            faults,
            rooms_over_budget,
            room_panics,
            checkpoints,
            checkpoint_failures,
            character_saves,
            store_failures,
            claims_lost,
            pending_checkpoints,
            recorded_bytes,
            recording_failures,
            pending_saves,
            certificate_start,
            certificate_end,
            packets_in,
            packets_out,
            packets_dropped,
            bytes_in,
            bytes_out,
        } = &self.0;
        let mut page = Page(encoder);
        page.one("players", "Players connected to a room", ConstGauge::new(*players))?;
        page.one("spectators", "Spectators connected to a room", ConstGauge::new(*spectators))?;
        page.one("connections", "QUIC connections, opening and closing ones too", ConstGauge::new(*connections))?;
        page.one("rooms", "Rooms", ConstGauge::new(*rooms))?;
        page.one("load", "Share of its time that the busiest worker is busy", ConstGauge::new(*load))?;
        page.one("pending_checkpoints", "Checkpoints that wait for the disk", ConstGauge::new(*pending_checkpoints))?;
        page.one("pending_saves", "Rooms' saves that wait for the store", ConstGauge::new(*pending_saves))?;
        for (name, help, time) in [
            ("certificate_start_timestamp_seconds", "When the certificate becomes valid", certificate_start),
            ("certificate_end_timestamp_seconds", "When the certificate expires", certificate_end),
        ] {
            if let Some(since_epoch) = time.and_then(|time| time.duration_since(UNIX_EPOCH).ok()) {
                page.one(name, help, ConstGauge::new(since_epoch.as_secs()))?;
            }
        }
        page.one("cpu_seconds", "Processor time of the workers", ConstCounter::new(cpu_time.as_secs_f64()))?;
        page.histogram("tick_seconds", "Time of a room's tick, with its packets", tick_time)?;
        for (name, help, count) in [
            ("ticks", "Ticks run", ticks),
            ("slipped_ticks", "Ticks skipped by rooms that fell behind", slipped_ticks),
            ("commands", "Keys and movement samples that were due", commands),
            ("late_commands", "Commands that missed their tick", late_commands),
            ("rooms_over_budget", "Rooms closed for staying over their budget of work", rooms_over_budget),
            ("room_panics", "Rooms closed by a panic", room_panics),
            ("checkpoints", "Checkpoints written", checkpoints),
            ("checkpoint_failures", "Checkpoints that could not be written", checkpoint_failures),
            ("recorded_bytes", "Bytes written to recordings", recorded_bytes),
            ("recording_failures", "Parts of recordings that could not be written", recording_failures),
            ("character_saves", "Characters written to the store", character_saves),
            ("store_failures", "Calls to the store that failed, and characters that could not be read", store_failures),
            ("claims_lost", "Rooms that ended because the store had a newer claim or save", claims_lost),
            ("received_packets", "UDP packets received", packets_in),
            ("sent_packets", "UDP packets sent", packets_out),
            ("dropped_packets", "Packets that were oversized or met a full queue", packets_dropped),
            ("received_bytes", "UDP payload received", bytes_in),
            ("sent_bytes", "UDP payload sent", bytes_out),
        ] {
            page.one(name, help, ConstCounter::new(*count))?;
        }
        let reasons = || (0..=u8::MAX).map(|number| Reason::from_close_code(number.into()).code());
        let all_verdicts = refusal_codes().into_iter().chain(["confirmed"]);
        let all_refusals = reasons().chain(HandshakeRefusal::ALL.map(HandshakeRefusal::code));
        page.by_reason("verdicts", "Keys confirmed, or rejected for a reason", all_verdicts, verdicts)?;
        page.by_reason("faults", "Times that the simulation cut something in the rules short", fault_codes(), faults)?;
        page.by_reason("refusals", "Clients that did not get into a room", all_refusals, refusals)?;
        page.by_reason("disconnects", "Players' connections that ended", reasons(), disconnects)
    }
}

struct Page<'a>(DescriptorEncoder<'a>);

impl Page<'_> {
    fn one(&mut self, name: &str, help: &str, metric: impl EncodeMetric) -> fmt::Result {
        metric.encode(self.0.encode_descriptor(name, help, None, metric.metric_type())?)
    }

    /// Every reason is there from 0, since `rate()` misses the step with which a series begins.
    fn by_reason(
        &mut self,
        name: &str,
        help: &str,
        reasons: impl IntoIterator<Item = &'static str>,
        counts: &BTreeMap<&'static str, u64>,
    ) -> fmt::Result {
        let all: BTreeMap<_, _> = reasons.into_iter().map(|reason| (reason, 0)).chain(counts.clone()).collect();
        let mut family = self.0.encode_descriptor(name, help, None, MetricType::Counter)?;
        for (reason, count) in all {
            ConstCounter::new(count).encode(family.encode_family(&[("reason", reason)])?)?;
        }
        Ok(())
    }

    /// One bucket for each doubling from 16 µs to a quarter of a second: each is a time series that somebody stores.
    fn histogram(&mut self, name: &str, help: &str, histogram: &Histogram) -> fmt::Result {
        let mut buckets = Vec::new();
        let mut pending = 0;
        for (end, count) in histogram.buckets() {
            pending += count;
            if end == Duration::MAX {
                buckets.push((f64::INFINITY, pending));
            } else if end.as_micros().is_power_of_two() && (16..=1 << 18).contains(&end.as_micros()) {
                buckets.push((end.as_secs_f64(), std::mem::take(&mut pending)));
            }
        }
        let mut encoder = self.0.encode_descriptor(name, help, None, MetricType::Histogram)?;
        encoder.encode_histogram::<NoLabelSet>(histogram.sum().as_secs_f64(), histogram.count(), &buckets, None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_are_cumulative_and_reasons_are_labels() {
        let mut metrics = Metrics::default();
        for micros in [5, 100, 127, 128, 9_000_000] {
            metrics.tick_time.record(Duration::from_micros(micros));
        }
        metrics.count_refusal("full");
        let page = encode(metrics).unwrap();
        for line in [
            r#"portent_tick_seconds_bucket{le="0.000016"} 1"#,
            r#"portent_tick_seconds_bucket{le="0.000128"} 3"#,
            r#"portent_tick_seconds_bucket{le="0.262144"} 4"#,
            r#"portent_tick_seconds_bucket{le="+Inf"} 5"#,
            r#"portent_refusals_total{reason="full"} 1"#,
            r#"portent_refusals_total{reason="too_many_handshakes"} 0"#,
            r#"portent_refusals_total{reason="unauthorized"} 0"#,
            r#"portent_disconnects_total{reason="lost"} 0"#,
            r#"portent_verdicts_total{reason="confirmed"} 0"#,
            r#"portent_verdicts_total{reason="too_late"} 0"#,
            r#"portent_faults_total{reason="budget"} 0"#,
        ] {
            assert!(page.lines().any(|found| found == line), "no {line} in\n{page}");
        }
    }
}
