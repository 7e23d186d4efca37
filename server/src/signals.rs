//! A server as the whole job of its process.

use std::io::{self, Write};

use crate::{ServeError, Server};

pub(crate) async fn serve(server: &Server) -> Result<(), ServeError> {
    // Whoever has read the address may send a signal at once.
    let mut signals = Signals::listen().map_err(ServeError::System)?;
    _ = announce(server); // A closed standard output is no reason to stop.

    let mut draining = false;
    loop {
        let signal = tokio::select! {
            result = server.stopped() => return result,
            signal = signals.next() => signal,
        };
        if signal == Signal::Terminate && !draining {
            tracing::info!(rooms = server.metrics().rooms, "draining");
            server.drain();
        } else {
            tracing::info!("closing every room");
            server.close();
        }
        draining = true;
    }
}

fn announce(server: &Server) -> io::Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "listening on {}\nfingerprint {}", server.local_addr(), server.fingerprint())?;
    #[cfg(feature = "admin")]
    if let Some(address) = server.admin_addr() {
        writeln!(out, "admin on http://{address}")?;
    }
    out.flush()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Signal {
    Terminate,
    Interrupt,
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    async fn next(&mut self) -> Signal {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => Signal::Terminate,
            _ = interrupt.recv() => Signal::Interrupt,
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlShutdown, tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn listen() -> io::Result<Self> {
        Ok(Self(tokio::signal::windows::ctrl_shutdown()?, tokio::signal::windows::ctrl_c()?))
    }

    async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.0.recv() => Signal::Terminate,
            _ = self.1.recv() => Signal::Interrupt,
        }
    }
}
