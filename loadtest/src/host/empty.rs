//! A server with no game in it, written as quinn's own examples are: one endpoint, and a task for each connection.

use std::{
    error::Error,
    net::{Ipv4Addr, SocketAddr, UdpSocket},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use portent_protocol::ALPN;
use portent_server::Metrics;
use quinn::{ConnectionError, Endpoint, EndpointConfig, Incoming, ServerConfig, TokioRuntime};
use quinn_udp::UdpSocketState;
use rcgen::{CertifiedKey, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use sha2::{Digest, Sha256};
use tokio::{runtime::Runtime, time};

/// The empty server and its clients each send a datagram this often in a second. It is the arena's tick rate.
pub const EMPTY_TICK_RATE: u32 = 30;

/// About what a player of the arena is sent in a tick.
static STATE: [u8; 100] = [0; _];
/// The socket's buffers, as large as the real server's. With less, most of a crowd's packets are lost before they cost anything.
const BUFFER_BYTES: usize = 4 << 20;

pub struct EmptyServer {
    pub address: SocketAddr,
    pub fingerprint: String,
    endpoint: Endpoint,
    _runtime: Runtime,
}

impl EmptyServer {
    /// Serves on loopback until it is dropped.
    pub fn start() -> Result<Self, Box<dyn Error>> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        let state = UdpSocketState::new((&socket).into())?;
        state.set_recv_buffer_size((&socket).into(), BUFFER_BYTES)?;
        state.set_send_buffer_size((&socket).into(), BUFFER_BYTES)?;

        let certificate = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
        let fingerprint = Sha256::digest(certificate.cert.der()).iter().map(|byte| format!("{byte:02x}")).collect();
        let runtime = Runtime::new()?;
        let endpoint = {
            let _context = runtime.enter();
            Endpoint::new(EndpointConfig::default(), Some(config(certificate)?), socket, Arc::new(TokioRuntime))?
        };
        let listener = endpoint.clone();
        runtime.spawn(async move {
            while let Some(incoming) = listener.accept().await {
                tokio::spawn(exchange_datagrams(incoming));
            }
        });
        Ok(Self { address: endpoint.local_addr()?, fingerprint, endpoint, _runtime: runtime })
    }

    /// It counts nothing but its players.
    pub fn metrics(&self) -> Metrics {
        let mut metrics = Metrics::default();
        metrics.players = self.endpoint.open_connections() as u64;
        metrics
    }
}

async fn exchange_datagrams(incoming: Incoming) -> Result<(), ConnectionError> {
    let connection = incoming.await?;
    let mut ticks = time::interval(Duration::from_secs(1) / EMPTY_TICK_RATE);
    loop {
        tokio::select! {
            command = connection.read_datagram() => drop(command?),
            // If the connection has ended, the next read says so.
            _ = ticks.tick() => drop(connection.send_datagram(Bytes::from_static(&STATE))),
        }
    }
}

#[allow(deprecated, reason = "it is the provider that the real server uses")]
fn config(made: CertifiedKey<KeyPair>) -> Result<ServerConfig, Box<dyn Error>> {
    let provider = rustls::crypto::ring::default_provider();
    let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
    let mut tls = rustls::ServerConfig::builder_with_provider(Arc::new(provider))
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_single_cert(vec![made.cert.into()], key.into())?;
    tls.alpn_protocols = vec![ALPN.to_vec()];
    Ok(ServerConfig::with_crypto(Arc::new(quinn::crypto::rustls::QuicServerConfig::try_from(tls)?)))
}
