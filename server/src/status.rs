//! The state of a server's workers, as other threads see it: the server's owner, the admin pages and Agones.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    time::{Duration, Instant},
};

use tokio::sync::watch;

use crate::{
    Metrics,
    admission::Directory,
    quic::{Control, Notice, Report},
};

/// A worker that has not reported for this long is stuck in a tick. One that runs reports about ten times a second.
const STUCK: Duration = Duration::from_secs(2);

pub(crate) struct Status {
    /// What each worker last said about itself.
    reports: Vec<watch::Receiver<Report>>,
    directory: Arc<Directory>,
    control: Control,
    /// The time by which the workers must have closed their rooms, once there is one.
    stop_by: watch::Sender<Option<Instant>>,
    /// To the thread that waits for the workers to end.
    supervisor: mpsc::Sender<Notice>,
    /// A worker has failed outside any room.
    failed: AtomicBool,
}

impl Status {
    pub fn new(
        reports: Vec<watch::Receiver<Report>>,
        directory: Arc<Directory>,
        control: Control,
        supervisor: mpsc::Sender<Notice>,
    ) -> Self {
        Self {
            reports,
            directory,
            control,
            stop_by: watch::Sender::new(None),
            supervisor,
            failed: AtomicBool::new(false),
        }
    }

    pub fn metrics(&self) -> Metrics {
        let (certificate_start, certificate_end) =
            self.control.certificate_validity().map(|it| (it.start, it.end)).unzip();
        let mut sum = Metrics { certificate_start, certificate_end, ..Metrics::default() };
        for report in &self.reports {
            sum.add(&report.borrow().metrics);
        }
        sum
    }

    pub fn is_healthy(&self) -> bool {
        !self.has_failed() && self.reports.iter().all(|report| report.borrow().at.elapsed() < STUCK)
    }

    /// If a new room could not open, the code of the reason.
    pub fn readiness(&self) -> Result<(), &'static str> {
        if !self.is_healthy() {
            return Err("stuck");
        }
        self.directory.readiness().map_err(|reason| reason.code())
    }

    #[cfg(feature = "agones")]
    pub fn directory(&self) -> &Directory {
        &self.directory
    }

    /// By this a worker learns when it must have stopped.
    pub fn watch_stop(&self) -> watch::Receiver<Option<Instant>> {
        self.stop_by.subscribe()
    }

    pub fn has_failed(&self) -> bool {
        self.failed.load(Relaxed)
    }

    /// Notes that a worker has failed, and stops the others at once.
    pub fn fail(&self) {
        self.failed.store(true, Relaxed);
        self.stop_within(Duration::ZERO);
    }

    pub fn note_worker_ended(&self) {
        _ = self.supervisor.send(Notice::WorkerEnded);
    }

    /// Opens no more rooms, and has the workers close the rest after `time`. An earlier deadline stands.
    pub fn stop_within(&self, time: Duration) {
        self.directory.drain();
        let deadline = Instant::now() + time;
        self.stop_by.send_modify(|stop_by| {
            let earliest = stop_by.map_or(deadline, |before| before.min(deadline));
            *stop_by = Some(earliest);
            _ = self.supervisor.send(Notice::StopBy(earliest));
        });
    }
}
