//! The admin port: health, readiness, metrics and the inspector over HTTP, on a thread that no tick can hold up.

mod access;
mod inspector;
mod prometheus;

use std::{
    collections::VecDeque,
    io::{self, ErrorKind},
    net::SocketAddr,
    sync::Arc,
    time::Duration,
};

use axum::{
    Router,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
    routing::get,
};
use hyper::server::conn::http1;
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::{
    net::TcpListener,
    task::JoinHandle,
    time::{self, Instant},
};

use self::access::Access;
pub(crate) use self::access::Token;
use crate::{ServeError, quic::Control, side_thread::SideThread, status::Status};

/// Enough for probes, scrapers and a few browsers, and too few to use up the process's file descriptors.
const CONNECTIONS_MAX: usize = 64;
/// A connection gets one request, of at most this size. A browser's headers and the longest token fit well.
const REQUEST_BYTES_MAX: usize = 16 * 1024;
/// How long a connection may last.
const REQUEST_TIME: Duration = Duration::from_secs(5);
/// How long it has to be answered in, when the process is out of file descriptors.
const SHORTAGE_TIME: Duration = Duration::from_millis(100);
/// Without room for these, as for two probes, a scrape and a file that is read, the port does not open.
const SPARE_DESCRIPTORS: usize = 4;

/// Serves until it is dropped.
pub(crate) struct Admin {
    address: SocketAddr,
    _thread: SideThread,
}

impl Admin {
    pub fn start(
        address: SocketAddr,
        status: Arc<Status>,
        control: Control,
        token: Option<Token>,
    ) -> Result<Self, ServeError> {
        let inspector = inspector::routes(Arc::clone(&status), control.clone(), Access::new(address, token));
        let pages = Router::new()
            .route("/healthz", get(health))
            .route("/readyz", get(readiness))
            .route("/metrics", get(metrics))
            .route("/browser-fingerprints", get(async move || control.browser_fingerprints_text() + "\n"))
            .with_state(status)
            .merge(inspector);
        let listener = std::net::TcpListener::bind(address);
        let listener = listener.map_err(|cause| ServeError::Bind { address, purpose: "the admin pages", cause })?;
        Self::start_thread(listener, pages).map_err(ServeError::System)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    fn start_thread(listener: std::net::TcpListener, pages: Router) -> io::Result<Self> {
        let address = listener.local_addr()?;
        listener.set_nonblocking(true)?;
        let _spare = (0..SPARE_DESCRIPTORS).map(|_| listener.try_clone()).collect::<io::Result<Vec<_>>>()?;
        let thread = SideThread::start("portent-admin", |stopped| {
            tokio::spawn(accept(TcpListener::from_std(listener)?, pages));
            Ok(async { _ = stopped.await })
        })?;
        Ok(Self { address, _thread: thread })
    }
}

/// `axum::serve` bounds neither the number of connections nor their time. Here the oldest makes way for a new one, so
/// that idle ones keep no probe waiting.
async fn accept(listener: TcpListener, pages: Router) {
    let mut open = VecDeque::<JoinHandle<_>>::new();
    let mut warned = None::<Instant>;
    loop {
        let accepted = listener.accept().await;
        open.retain(|connection| !connection.is_finished());
        match accepted {
            Ok((stream, _)) => {
                close_oldest(&mut open, CONNECTIONS_MAX - 1).await;
                let connection = (http1::Builder::new().keep_alive(false).max_buf_size(REQUEST_BYTES_MAX))
                    .serve_connection(TokioIo::new(stream), TowerToHyperService::new(pages.clone()));
                open.push_back(tokio::spawn(time::timeout(REQUEST_TIME, connection)));
            }
            Err(error) if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset) => {}
            // Most likely the process is out of file descriptors. The last may have gone to a probe just now.
            Err(error) => {
                if warned.is_none_or(|last| last.elapsed() >= Duration::from_secs(60)) {
                    warned = Some(Instant::now());
                    tracing::warn!(%error, "the admin port cannot take a connection");
                }
                time::sleep(SHORTAGE_TIME).await;
                close_oldest(&mut open, 0).await;
            }
        }
    }
}

async fn close_oldest<T>(open: &mut VecDeque<JoinHandle<T>>, keep: usize) {
    for connection in open.drain(..open.len().saturating_sub(keep)) {
        connection.abort();
        _ = connection.await;
    }
}

async fn health(State(status): State<Arc<Status>>) -> impl IntoResponse {
    probe_response(if status.is_healthy() { Ok(()) } else { Err("stuck") })
}

async fn readiness(State(status): State<Arc<Status>>) -> impl IntoResponse {
    probe_response(status.readiness())
}

async fn metrics(State(status): State<Arc<Status>>) -> impl IntoResponse {
    let page = prometheus::encode(status.metrics()).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
    page.map(|page| ([(header::CONTENT_TYPE, prometheus::CONTENT_TYPE)], page))
}

fn probe_response(result: Result<(), &str>) -> (StatusCode, String) {
    match result {
        Ok(()) => (StatusCode::OK, "ok\n".to_owned()),
        Err(reason) => (StatusCode::SERVICE_UNAVAILABLE, format!("{reason}\n")),
    }
}
