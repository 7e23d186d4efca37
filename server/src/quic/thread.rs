//! The loop that joins a worker to the socket and the clock.
//!
//! Waking up costs more than handling a packet. So a worker whose next tick is near sleeps through arrivals and reads
//! them in one batch just before the tick, which is the first moment that they matter. Any worker reads any packet;
//! only the first ever waits for one, so that a packet to a quiet server wakes one thread.

use std::{
    future, io,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use tokio::{io::Interest, net::UdpSocket, runtime, sync::watch, time};

use super::{Socket, Worker, schedule::PHASE_WIDTH, socket::ReceiveBuffer};
use crate::Metrics;

/// A worker whose next tick is this near sleeps through arrivals. With a room in every phase, it always is.
const NAP_MAX: Duration = PHASE_WIDTH.saturating_add(Duration::from_millis(1));
/// One packet is seldom alone: after it, the next ones may gather for this long.
const GATHER: Duration = Duration::from_millis(2);
/// New connections get this much of each turn, and at least one answer. After a long turn they get a quarter of its
/// length, so that a busy server still gets as far as admitting or refusing them.
const HANDSHAKE_TIME: Duration = Duration::from_micros(500);
/// How often a busy worker publishes its metrics: fresh enough for a probe, and rare enough to cost nothing.
const REPORT_EVERY: Duration = Duration::from_millis(50);

/// What a worker last said about itself.
#[derive(Clone)]
pub(crate) struct Report {
    pub at: Instant,
    pub metrics: Metrics,
}

pub(crate) struct WorkerThread {
    pub worker: Worker,
    pub socket: Arc<Socket>,
    /// The time by which the server must have stopped, once there is one.
    pub stop_by: watch::Receiver<Option<Instant>>,
    pub report: watch::Sender<Report>,
}

impl WorkerThread {
    /// Blocks until the worker has drained. It can fail only before it calls `started`.
    pub fn run(mut self, started: impl FnOnce()) -> io::Result<()> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let arrivals =
            runtime.block_on(async { (self.worker.id().0 == 0).then(|| self.socket.watch()).transpose() })?;
        started();
        let mut buffer = ReceiveBuffer::default();
        let mut busy = Duration::ZERO;
        let mut reported = Instant::now();
        while !self.worker.is_finished() {
            let start = Instant::now();
            let unread = self.turn(start, &mut buffer);
            let now = Instant::now();
            busy += now - start;
            // Handshakes use spare time and are no part of the load: a crowd of newcomers must not look like overload.
            self.answer_handshakes(now, HANDSHAKE_TIME.max((now - start) / 4));

            if now - reported >= REPORT_EVERY {
                self.worker.record_load(std::mem::take(&mut busy), now - reported);
                self.publish(now);
                reported = now;
            }
            let had_traffic = self.worker.take_traffic();
            if unread || self.worker.is_finished() {
                continue;
            }
            let deadline = self.worker.deadline();
            match deadline.checked_duration_since(Instant::now()) {
                Some(pause) if pause <= NAP_MAX => std::thread::sleep(pause),
                Some(_) if had_traffic => std::thread::sleep(GATHER),
                Some(_) => runtime.block_on(self.wait(deadline, arrivals.as_ref())),
                None => {}
            }
        }
        self.publish(Instant::now());
        Ok(())
    }

    /// Says whether packets may be left in the socket.
    fn turn(&mut self, now: Instant, buffer: &mut ReceiveBuffer) -> bool {
        if self.stop_by.has_changed().unwrap_or(false) {
            self.drain_if_asked(now);
        }
        let unread = self.socket.receive(buffer, |packet| self.worker.receive_packet(now, packet));
        self.worker.turn(now);
        self.send();
        unread
    }

    fn answer_handshakes(&mut self, now: Instant, time: Duration) {
        while self.worker.answer_handshake(now) && now.elapsed() < time {}
        self.send();
    }

    fn send(&mut self) {
        self.worker.send_with(|outbox| self.socket.send(outbox));
    }

    fn drain_if_asked(&mut self, now: Instant) {
        if let Some(deadline) = *self.stop_by.borrow_and_update() {
            self.worker.drain_until(now, deadline);
        }
    }

    fn publish(&mut self, now: Instant) {
        self.worker.set_wall_clock(now, SystemTime::now());
        if self.worker.id().0 == 0 {
            self.worker.control().warn_of_certificate_dates();
        }
        let metrics = self.worker.metrics();
        #[cfg(target_os = "linux")]
        let metrics = Metrics { cpu_time: super::linux::thread_cpu_time(), ..metrics };
        self.report.send_replace(Report { at: now, metrics });
    }

    async fn wait(&mut self, deadline: Instant, arrivals: Option<&UdpSocket>) {
        let arrival = async {
            let Some(socket) = arrivals else { return future::pending().await };
            _ = socket.readable().await;
            // The next turn empties the socket, so tokio may forget that it is readable.
            _ = socket.try_io(Interest::READABLE, || Err::<(), _>(io::ErrorKind::WouldBlock.into()));
        };
        tokio::select! {
            () = time::sleep_until(deadline.into()) => {}
            () = arrival => {}
            Some(mail) = self.worker.next_mail() => self.worker.read_mail(Instant::now(), mail),
            Ok(()) = self.stop_by.changed() => self.drain_if_asked(Instant::now()),
        }
    }
}
