//! TLS and QUIC, set for a game: small buffers, early timeouts, and nothing that holds a command back.

use std::{
    any::Any,
    sync::Arc,
    time::{Duration, Instant},
};

use portent_protocol::{ALPN, internal::limits};
use quinn_proto::{
    ClientConfig, ConnectionId, ConnectionIdGenerator, Endpoint, EndpointConfig, NoneTokenStore, TransportConfig,
    VarInt,
    congestion::{Controller, ControllerFactory},
    crypto::rustls::QuicClientConfig,
};
use rustls::{
    client::{Resumption, danger::ServerCertVerifier},
    crypto::CryptoProvider,
};

/// The largest packet that a server may send: Ethernet's 1,500 bytes, less the headers of IPv4 and UDP.
pub(super) const PACKET_MAX: usize = 1472;
/// How long a handshake or a connection may go without a packet from the server.
const IDLE_MILLIS: u32 = 10_000;
/// Bytes that the server may send on streams before they are read.
const RECEIVE_WINDOW: u32 = 1 << 20;
/// Bytes of the control stream that may be on their way.
const SEND_WINDOW: u64 = 32 * 1024;
/// The bytes of the id by which a server calls its client, in every packet: one of chance, and then three of route.
const ID_BYTES: usize = 4;
/// How many routes there are.
pub const ROUTES: u32 = 1 << 24;
/// The bytes of the id that a client first calls the server by. RFC 9000, section 7.2, allows no fewer.
const FIRST_ID_BYTES: usize = 8;

/// The [route](super::Wire::route) that a server's packet is for, if it is long enough to have one.
pub fn route_of(packet: &[u8]) -> Option<u32> {
    // A long header has a version and a length before the connection id.
    let id = if has_long_header(packet) { 6 } else { 1 };
    Some(u32::from_be_bytes(*packet.get(id..)?.first_chunk()?) % ROUTES)
}

/// Only the handshake's packets have one.
pub(super) fn has_long_header(packet: &[u8]) -> bool {
    packet.first().is_some_and(|first| first & 0x80 != 0)
}

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but it builds wherever a game does")]
pub(super) fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

pub(super) fn client(verifier: Arc<dyn ServerCertVerifier>) -> ClientConfig {
    let mut tls = rustls::ClientConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .expect("ring has TLS 1.3")
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_no_client_auth();
    tls.alpn_protocols = vec![ALPN.to_vec()];
    // Early data can be replayed, and a resumed session is not verified again.
    tls.enable_early_data = false;
    tls.resumption = Resumption::disabled();

    let mut config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).expect("ring has QUIC's cipher")));
    config.transport_config(Arc::new(transport())).token_store(Arc::new(NoneTokenStore));
    config
}

/// An endpoint for one connection, all of whose ids end in `route`.
pub(super) fn endpoint(route: u32, seed: Option<u64>) -> Endpoint {
    let mut config = EndpointConfig::default();
    config.cid_generator(move || Box::new(RoutedIds { route, random: generator(seed) }));
    config.rng_seed(seed.map(seeded_bytes));
    Endpoint::new(Arc::new(config), None, false, None)
}

/// Makes the id that a client first calls the server by repeatable, since a server may choose a worker by it.
pub(super) fn seed_first_id(config: &mut ClientConfig, seed: u64) {
    config.initial_dst_cid_provider(Arc::new(move || ConnectionId::new(&seeded_bytes::<FIRST_ID_BYTES>(!seed))));
}

fn transport() -> TransportConfig {
    let mut config = TransportConfig::default();
    config
        .max_concurrent_bidi_streams(0u8.into())
        // Twice the server's limit, so that it need not wait for the credit of streams that have just ended.
        .max_concurrent_uni_streams((2 * limits::STREAMS as u32).into())
        .stream_receive_window(RECEIVE_WINDOW.into())
        .receive_window((2 * RECEIVE_WINDOW).into())
        .send_window(SEND_WINDOW)
        .max_idle_timeout(Some(VarInt::from_u32(IDLE_MILLIS).into()))
        // The default would wait a whole second before it repeats a lost first packet.
        .initial_rtt(Duration::from_millis(100))
        .mtu_discovery_config(None)
        // Each datagram repeats what the last one had, so one that cannot leave gives way to the next.
        .datagram_send_buffer_size(PACKET_MAX)
        .datagram_receive_buffer_size(Some(16 * PACKET_MAX))
        .congestion_controller_factory(Arc::new(FixedWindow));
    config
}

fn generator(seed: Option<u64>) -> fastrand::Rng {
    seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed)
}

fn seeded_bytes<const N: usize>(seed: u64) -> [u8; N] {
    let mut bytes = [0; N];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

struct RoutedIds {
    route: u32,
    random: fastrand::Rng,
}

impl ConnectionIdGenerator for RoutedIds {
    fn generate_cid(&mut self) -> ConnectionId {
        ConnectionId::new(&(u32::from(self.random.u8(..)) * ROUTES + self.route % ROUTES).to_be_bytes())
    }

    fn cid_len(&self) -> usize {
        ID_BYTES
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}

/// A congestion controller that never holds a command back.
///
/// A client sends one small datagram for each tick at most, and [`SEND_WINDOW`] bounds its stream, so it has no rate to
/// give up. A window that shrinks with loss would only queue commands, and one that fills during an outage would keep
/// the client silent afterwards, until a probe whose timer doubled all the while.
#[derive(Clone, Copy)]
struct FixedWindow;

impl FixedWindow {
    /// More than a client can send before it gives the connection up.
    const BYTES: u64 = 2 << 20;
}

impl Controller for FixedWindow {
    fn on_congestion_event(&mut self, _now: Instant, _sent: Instant, _persistent: bool, _lost_bytes: u64) {}

    fn on_mtu_update(&mut self, _mtu: u16) {}

    fn window(&self) -> u64 {
        Self::BYTES
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(*self)
    }

    fn initial_window(&self) -> u64 {
        Self::BYTES
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

impl ControllerFactory for FixedWindow {
    fn build(self: Arc<Self>, _now: Instant, _mtu: u16) -> Box<dyn Controller> {
        Box::new(*self)
    }
}
