//! The wait for a server's workers to end. It has a thread of its own, because a stuck worker keeps no deadline.

use std::{
    sync::mpsc::Receiver,
    thread::JoinHandle,
    time::{Duration, Instant},
};

/// How long past its deadline a worker is waited for. One that works tells its players within two seconds.
const OVERTIME: Duration = Duration::from_secs(3);

pub(crate) enum Notice {
    /// The workers have been told to close their rooms by this time, which is no later than the last.
    StopBy(Instant),
    WorkerEnded,
}

/// Blocks until every worker has ended or is overdue, and says whether all have ended. A thread cannot be killed, so
/// one that is overdue is left to run.
pub(crate) fn supervise(workers: Vec<JoinHandle<()>>, notices: &Receiver<Notice>) -> bool {
    let mut running = workers.len();
    let mut give_up_at: Option<Instant> = None;
    while running > 0 {
        let notice = match give_up_at {
            Some(time) => notices.recv_timeout(time.saturating_duration_since(Instant::now())).ok(),
            None => notices.recv().ok(),
        };
        match notice {
            Some(Notice::StopBy(deadline)) => give_up_at = Some(deadline + OVERTIME),
            Some(Notice::WorkerEnded) => running -= 1,
            None => {
                for worker in workers.iter().filter(|worker| !worker.is_finished()) {
                    tracing::error!(thread = worker.thread().name(), "a worker is stuck, and is left behind");
                }
                return false;
            }
        }
    }
    for worker in workers {
        _ = worker.join();
    }
    true
}
