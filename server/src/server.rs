//! A running server.

use std::{
    fmt,
    io::{self, Write},
    net::SocketAddr,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use portent_sim::Rules;
use tokio::sync::watch;

#[cfg(feature = "admin")]
use crate::admin::{Admin, Token};
#[cfg(feature = "agones")]
use crate::agones::Agones;
use crate::{
    Certificate, Fingerprint, Metrics, ServeError, ServerBuilder, TokenVerifier,
    quic::{Control, Report, Socket, Worker, WorkerThread, supervise},
    signals::{Signal, Signals},
    status::Status,
};

/// A server that runs on threads of its own. Dropping it is [`Server::shutdown`].
pub struct Server {
    address: SocketAddr,
    drain_timeout: Duration,
    /// On SIGTERM, in place of draining.
    hands_over: bool,
    status: Arc<Status>,
    control: Control,
    /// It ends when the workers have, or have been given up.
    supervisor: Option<JoinHandle<()>>,
    /// Present once the supervisor is done.
    outcome: watch::Receiver<Option<Outcome>>,
    #[cfg(feature = "admin")]
    admin: Option<Admin>,
    /// Dropped after the workers have ended, so that Agones hears of the shutdown last.
    #[cfg(feature = "agones")]
    agones: Option<Agones>,
}

/// How a server stopped.
#[derive(Clone, Copy)]
struct Outcome {
    all_ended: bool,
    all_saved: bool,
}

impl Server {
    /// Begins to set up a server for a game.
    pub fn builder(rules: Rules) -> ServerBuilder {
        ServerBuilder::new(rules)
    }

    /// Where players connect.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// Where the admin pages are, if they are served.
    #[cfg(feature = "admin")]
    pub fn admin_addr(&self) -> Option<SocketAddr> {
        self.admin.as_ref().map(Admin::address)
    }

    /// The fingerprint of the server's certificate.
    pub fn fingerprint(&self) -> Fingerprint {
        self.control.fingerprint()
    }

    /// The fingerprints by which a browser trusts a server that was given no certificate: give a page all of them.
    ///
    /// Browsers take only short-lived certificates so, and these change. An answer is good for at least six days. It is
    /// empty if the server was given a certificate, or takes no browsers.
    pub fn browser_fingerprints(&self) -> Vec<Fingerprint> {
        self.control.browser_fingerprints()
    }

    /// The counters, as they were at most about 100 ms ago.
    pub fn metrics(&self) -> Metrics {
        self.status.metrics()
    }

    /// Whether every worker still runs its ticks.
    pub fn is_healthy(&self) -> bool {
        self.status.is_healthy()
    }

    /// Whether a new room could open now: the server is healthy, and is not full, overloaded or draining.
    pub fn is_ready(&self) -> bool {
        self.status.readiness().is_ok()
    }

    /// Gives these rules to the rooms that open from now on. Those that run keep theirs. After an error, nothing has
    /// changed.
    pub fn reload(&self, rules: &Rules) -> Result<(), ServeError> {
        self.control.reload(rules)
    }

    /// As [`Self::reload`], and then starts every room again that runs other rules, with a new world and new logic.
    /// Its players' clients reconnect by themselves, to the same room, and are sent the rules.
    pub fn restart(&self, rules: &Rules) -> Result<(), ServeError> {
        self.reload(rules)?;
        self.control.restart_rooms();
        Ok(())
    }

    /// Checks tokens with these keys and this audience from now on. Those who play keep their seats, and can come back to
    /// them.
    pub fn set_token_key(&self, verifier: TokenVerifier) {
        self.control.set_token_key(verifier);
    }

    /// Shows this certificate to those who connect from now on. A client that pinned the old one plays on, but cannot
    /// reconnect.
    pub fn set_certificate(&self, certificate: Certificate) {
        self.control.set_certificate(certificate);
    }

    /// Prints the addresses and the fingerprint, and serves until a signal: SIGTERM drains, and Ctrl-C or a second
    /// signal closes every room at once. It ends as [`Self::stopped`] does. SIGHUP is left to the program, and by
    /// default kills it.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime with I/O enabled.
    pub async fn serve(&self) -> Result<(), ServeError> {
        // Whoever has read the address may send a signal at once.
        let mut signals = Signals::listen().map_err(ServeError::System)?;
        _ = self.announce(); // A closed standard output is no reason to stop.

        let mut draining = false;
        loop {
            let signal = tokio::select! {
                result = self.stopped() => return result,
                signal = signals.next() => signal,
            };
            if signal == Signal::Terminate && self.hands_over {
                tracing::info!(rooms = self.metrics().rooms, "handing over");
                self.hand_over();
            } else if signal == Signal::Terminate && !draining {
                tracing::info!(rooms = self.metrics().rooms, "draining");
                self.drain();
            } else {
                tracing::info!("closing every room");
                self.close();
            }
            draining = true;
        }
    }

    /// Opens no more rooms and tells the players. The server stops when its last room ends, or closes the rest at the
    /// drain timeout. This returns at once.
    pub fn drain(&self) {
        self.status.stop_within(self.drain_timeout);
    }

    /// Checkpoints each room as it is and stops, so that the next server with this state folder and address goes on
    /// with them. Clients come back by themselves. Without a state folder, it drains. This returns at once.
    pub fn hand_over(&self) {
        if self.control.begin_hand_over() { self.close() } else { self.drain() }
    }

    /// Waits until the server has stopped. A worker that is still at work three seconds after it had to close its rooms
    /// is left behind, with [`ServeError::WorkerStuck`].
    pub async fn stopped(&self) -> Result<(), ServeError> {
        let outcome = self.outcome.clone().wait_for(Option::is_some).await.ok().and_then(|outcome| *outcome);
        match outcome {
            Some(Outcome { all_ended: false, .. }) => Err(ServeError::WorkerStuck),
            Some(Outcome { all_saved, .. }) if !self.status.has_failed() => {
                all_saved.then_some(()).ok_or(ServeError::Unsaved)
            }
            Some(_) | None => Err(ServeError::WorkerFailed),
        }
    }

    /// Closes every room, and blocks until the players have been told: two seconds at most, or three if a worker is
    /// stuck. It then waits up to ten more for its disk and its store. Gives the last counters.
    pub fn shutdown(mut self) -> Metrics {
        self.join();
        self.metrics()
    }

    pub(crate) fn start(
        workers: Vec<Worker>,
        socket: Socket,
        drain_timeout: Duration,
        hands_over: bool,
    ) -> Result<Self, ServeError> {
        let socket = Arc::new(socket);
        let blank = Report { at: Instant::now(), metrics: Metrics::default() };
        let (senders, reports): (Vec<_>, _) = workers.iter().map(|_| watch::channel(blank.clone())).unzip();
        let directory = Arc::clone(workers[0].directory());
        let (supervisor, notices) = mpsc::channel();
        let (report_end, outcome) = watch::channel(None);
        let status = Status::new(reports, directory, workers[0].control(), supervisor);
        let mut server = Self {
            address: socket.address(),
            drain_timeout,
            hands_over,
            status: Arc::new(status),
            control: workers[0].control(),
            supervisor: None,
            outcome,
            #[cfg(feature = "admin")]
            admin: None,
            #[cfg(feature = "agones")]
            agones: None,
        };
        let mut threads = Vec::new();
        for (worker, report) in workers.into_iter().zip(senders) {
            let stop_by = server.status.watch_stop();
            threads.push(server.start_worker(WorkerThread { worker, socket: Arc::clone(&socket), stop_by, report })?);
        }
        let workers = threads.len();
        let control = server.control.clone();
        let run = move || {
            let all_ended = supervise(threads, &notices);
            _ = report_end.send(Some(Outcome { all_ended, all_saved: control.finish_storage() }));
        };
        let supervisor = thread::Builder::new().name("portent-watch".to_owned()).spawn(run);
        server.supervisor = Some(supervisor.map_err(ServeError::System)?);
        tracing::info!(address = %server.address, fingerprint = %server.fingerprint(), workers, "listening");
        Ok(server)
    }

    #[cfg(feature = "admin")]
    pub(crate) fn with_admin(mut self, address: Option<SocketAddr>, token: Option<Token>) -> Result<Self, ServeError> {
        if let Some(address) = address {
            self.admin = Some(Admin::start(address, Arc::clone(&self.status), self.control.clone(), token)?);
        }
        Ok(self)
    }

    #[cfg(feature = "agones")]
    pub(crate) fn with_agones(mut self, config: Option<crate::AgonesConfig>) -> Result<Self, ServeError> {
        if let Some(config) = config {
            self.agones = Some(Agones::start(&config, Arc::clone(&self.status), self.control.clone())?);
        }
        Ok(self)
    }

    /// Prints the lines that a person, or a script that started the server, needs to reach it.
    fn announce(&self) -> io::Result<()> {
        let mut out = io::stdout().lock();
        writeln!(out, "listening on {}\nfingerprint {}", self.local_addr(), self.fingerprint())?;
        #[cfg(feature = "admin")]
        if let Some(address) = self.admin_addr() {
            writeln!(out, "admin on http://{address}")?;
        }
        let for_browsers = self.control.browser_fingerprints_text();
        if !for_browsers.is_empty() {
            writeln!(out, "for browsers {for_browsers}")?;
        }
        out.flush()
    }

    fn close(&self) {
        self.status.stop_within(Duration::ZERO);
    }

    /// Returns once the worker has all that it needs, so that a server which has been bound also runs.
    fn start_worker(&self, worker: WorkerThread) -> Result<JoinHandle<()>, ServeError> {
        let name = format!("portent-work-{}", worker.worker.id().0);
        let status = Arc::clone(&self.status);
        let (report, outcome) = mpsc::channel();
        let run = move || {
            match catch_unwind(AssertUnwindSafe(|| worker.run(|| _ = report.send(Ok(()))))) {
                Ok(result) => _ = report.send(result),
                Err(_) => {
                    // Its connections and rooms are lost. Stopping lets a supervisor start a whole server again.
                    tracing::error!("a worker failed");
                    status.fail();
                }
            }
            status.note_worker_ended();
        };
        let thread = thread::Builder::new().name(name).spawn(run).map_err(ServeError::System)?;
        let started = outcome.recv().unwrap_or_else(|_| Err(io::Error::other("a worker could not start")));
        started.map(|()| thread).map_err(ServeError::System)
    }

    fn join(&mut self) {
        self.close();
        if let Some(supervisor) = self.supervisor.take() {
            _ = supervisor.join();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.join();
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}
