//! One QUIC connection, without I/O: packets and the time go in, and packets come out.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    time::{Duration, Instant},
};

use bytes::{Bytes, BytesMut};
use portent_protocol::Reason;
use quinn_proto::{
    ConnectionError, ConnectionHandle, DatagramEvent, Endpoint, Event, StreamEvent, TransportErrorCode, VarInt,
};

use super::{Destination, config, streams::Streams};
use crate::transport::{Failure, Incoming};

/// QUIC's name for the other end. A client has only one, and where it really is, is the wire's business.
const SERVER: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 443);
/// How long after a datagram the next is expected. Until then, acknowledgements wait to share its packet.
const DATAGRAM_WAIT: Duration = Duration::from_millis(150);
/// How often a client that is joining asks for an acknowledgement.
const JOINING_PING: Duration = Duration::from_millis(200);
/// Characters kept of a server's own words.
const DETAIL_MAX: usize = 256;

pub(super) struct ClientConnection {
    endpoint: Endpoint,
    handle: ConnectionHandle,
    quic: quinn_proto::Connection,
    streams: Streams,
    /// 0 unless connected. With discovery off, packets stay at QUIC's least size, so it cannot shrink.
    datagram_size: usize,
    /// A datagram waits for the next transmit.
    datagram_queued: bool,
    /// When a datagram last went out. None while joining.
    last_datagram: Option<Instant>,
    /// When to ask for an acknowledgement while joining. None until the server's first packet.
    next_ping: Option<Instant>,
    /// Why the connection ended, if it has.
    ending: Option<Failure>,
    /// The packet being written, kept for its memory.
    scratch: Vec<u8>,
}

impl ClientConnection {
    /// Begins a handshake. `streams` may already hold a hello.
    pub fn new(
        now: Instant,
        destination: &Destination,
        route: u32,
        seed: Option<u64>,
        streams: Streams,
    ) -> Result<Self, Failure> {
        let mut endpoint = config::endpoint(route, seed);
        let mut client = destination.trust.config.clone();
        if let Some(seed) = seed {
            config::seed_first_id(&mut client, seed);
        }
        let (handle, quic) = (endpoint.connect(now, client, SERVER, &destination.server_name))
            .map_err(|error| Failure::new(Reason::Unreachable, error.to_string()))?;
        Ok(Self {
            endpoint,
            handle,
            quic,
            streams,
            datagram_size: 0,
            datagram_queued: false,
            last_datagram: None,
            next_ping: None,
            ending: None,
            scratch: Vec::new(),
        })
    }

    pub fn ending(&self) -> Option<&Failure> {
        self.ending.as_ref()
    }

    pub fn is_answered(&self) -> bool {
        self.next_ping.is_some()
    }

    pub fn handle_packet(&mut self, now: Instant, packet: BytesMut) {
        // Anything else is a reply to a stray packet, which a client does not owe.
        let event = self.endpoint.handle(now, SERVER, None, None, packet, &mut self.scratch);
        if let Some(DatagramEvent::ConnectionEvent(_, event)) = event {
            self.next_ping.get_or_insert(now + JOINING_PING);
            self.quic.handle_event(event);
            self.handle_events(now);
        }
    }

    /// Replaces `bytes` with the next thing that the packets so far have brought.
    pub fn read(&mut self, now: Instant, bytes: &mut Vec<u8>) -> Option<Incoming> {
        // Streams come first, since a datagram may share a packet with the welcome that explains it.
        match self.streams.read(&mut self.quic, bytes) {
            Ok(Some(incoming)) => return Some(incoming),
            Ok(None) => {}
            Err(reason) => {
                self.close(now, reason);
                return None;
            }
        }
        let datagram = self.quic.datagrams().recv()?;
        bytes.clear();
        bytes.extend_from_slice(&datagram);
        Some(Incoming::Datagram)
    }

    pub fn datagram_size(&self) -> usize {
        self.datagram_size
    }

    pub fn send_datagram(&mut self, bytes: &[u8]) {
        if self.datagram_size > 0 && self.quic.datagrams().send(Bytes::copy_from_slice(bytes), true).is_ok() {
            self.datagram_queued = true;
        }
    }

    pub fn send_control(&mut self, bytes: &[u8]) -> bool {
        self.streams.queue(bytes)
    }

    pub fn close(&mut self, now: Instant, reason: Reason) {
        if self.ending.is_none() {
            let code = VarInt::from_u64(reason.close_code()).unwrap_or(VarInt::MAX);
            self.quic.close(now, code, Bytes::from_static(reason.code().as_bytes()));
            self.end(Failure::new(reason, String::new()));
        }
    }

    /// Runs the timers and hands over each packet that should go now. While a player plays, that is one packet for each
    /// datagram and no other.
    pub fn transmit(&mut self, now: Instant, mut send: impl FnMut(&[u8])) {
        let wrote = self.streams.write(&mut self.quic);
        let datagram_soon = self.last_datagram.is_some_and(|last| now < last + DATAGRAM_WAIT);
        if self.datagram_queued {
            self.datagram_queued = false;
            self.last_datagram = Some(now);
        } else if datagram_soon && !wrote && self.ending.is_none() {
            return;
        }
        self.ping_while_joining(now);
        // Sending comes first: it stops the timers that would each have made a packet of their own.
        self.send_packets(now, &mut send);
        if self.quic.poll_timeout().is_some_and(|due| due <= now) {
            self.quic.handle_timeout(now);
            self.handle_events(now);
            self.send_packets(now, &mut send);
        }
    }

    /// Until datagrams flow, each end would learn of a loss only from a probe whose timer doubles, and on a bad link a
    /// few of those outlast the server's patience. Steady acknowledgements show a loss within a round trip.
    fn ping_while_joining(&mut self, now: Instant) {
        if self.last_datagram.is_none() && self.ending.is_none() && self.next_ping.is_some_and(|due| due <= now) {
            self.next_ping = Some(now + JOINING_PING);
            self.quic.ping();
        }
    }

    fn send_packets(&mut self, now: Instant, send: &mut impl FnMut(&[u8])) {
        self.scratch.clear();
        while let Some(transmit) = self.quic.poll_transmit(now, 1, &mut self.scratch) {
            let packet = &self.scratch[..transmit.size];
            send(packet);
            // Pings cannot show that the handshake's last packet is lost, since the server needs it to read them.
            if config::has_long_header(packet) && self.next_ping.is_some() {
                send(packet);
            }
            self.scratch.clear();
        }
    }

    fn handle_events(&mut self, now: Instant) {
        while let Some(event) = self.quic.poll_endpoint_events() {
            if let Some(reply) = self.endpoint.handle_event(self.handle, event) {
                self.quic.handle_event(reply);
            }
        }
        while let Some(event) = self.quic.poll() {
            match event {
                Event::Connected => match self.streams.open(&mut self.quic) {
                    Ok(()) => self.datagram_size = self.quic.datagrams().max_size().unwrap_or(0),
                    Err(reason) => self.close(now, reason),
                },
                Event::Stream(StreamEvent::Opened { .. } | StreamEvent::Readable { .. }) => self.streams.notice_data(),
                Event::ConnectionLost { reason } => {
                    self.end(explain(reason, self.is_answered(), self.streams.is_open()))
                }
                _ => {}
            }
        }
    }

    fn end(&mut self, ending: Failure) {
        self.ending.get_or_insert(ending);
        self.datagram_size = 0;
    }
}

fn explain(error: ConnectionError, answered: bool, connected: bool) -> Failure {
    // QUIC gives TLS's alerts these codes (RFC 9000, section 20.1).
    let by_tls = |code| (0x100..0x200).contains(&u64::from(code));
    let (reason, detail) = match error {
        ConnectionError::ApplicationClosed(close) => {
            (Reason::from_close_code(close.error_code.into_inner()), printable(&String::from_utf8_lossy(&close.reason)))
        }
        ConnectionError::ConnectionClosed(close) if close.error_code == TransportErrorCode::CONNECTION_REFUSED => {
            (Reason::Overloaded, "it refused the handshake".to_owned())
        }
        // A close during the handshake cannot carry its reason (RFC 9000, section 10.2.3). A server that is not
        // stopping has only one.
        ConnectionError::ConnectionClosed(close) if close.error_code == TransportErrorCode::APPLICATION_ERROR => {
            (Reason::Timeout, "the server gave up waiting for the handshake".to_owned())
        }
        ConnectionError::Reset => (Reason::Lost, "the server has forgotten the connection".to_owned()),
        ConnectionError::TransportError(error) if by_tls(error.code) => (Reason::Untrusted, distrust(&error.reason)),
        ConnectionError::TimedOut if answered => (Reason::Timeout, String::new()),
        ConnectionError::TimedOut => (Reason::Unreachable, "it did not answer".to_owned()),
        error => (if connected { Reason::Lost } else { Reason::Unreachable }, printable(&error.to_string())),
    };
    Failure { reason, detail }
}

/// Puts what rustls says of a certificate into words, where it gives the name of a variant or Unix times.
fn distrust(reason: &str) -> String {
    const WORDS: [(&str, &str); 5] = [
        ("certificate expired", "the server's certificate has expired, or this machine's clock is ahead"),
        ("not valid yet", "the server's certificate is not valid yet, or this machine's clock is behind"),
        (
            "CaUsedAsEndEntity",
            "the server shows a root as its own certificate; issue it one with CA:FALSE, or pin its fingerprint",
        ),
        ("UnknownIssuer", "the server's certificate leads to none of the trusted roots"),
        ("BadSignature", "the server's certificate is not signed by the root that it names"),
    ];
    let words = WORDS.iter().find(|(name, _)| reason.contains(name)).map(|(_, words)| *words);
    // rustls puts this before a verifier's own words.
    printable(words.unwrap_or(reason.trim_start_matches("unexpected error: ")))
}

/// A server's words end up in logs and on screens, so they are one short line.
fn printable(text: &str) -> String {
    text.chars().take(DETAIL_MAX).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

#[cfg(test)]
mod tests {
    use quinn_proto::ApplicationClose;

    use super::*;

    #[test]
    fn a_close_code_is_a_goodbye_and_its_text_is_one_short_line() {
        let reason = Reason::VersionMismatch { server: 7, client: 1 };
        let close = ApplicationClose {
            error_code: VarInt::from_u64(reason.close_code()).unwrap(),
            reason: "a\n\x1b".repeat(300).into(),
        };
        let Failure { reason: given, detail } = explain(ConnectionError::ApplicationClosed(close), true, true);
        assert_eq!(given, reason);
        assert_eq!(detail, "a  ".repeat(300)[..DETAIL_MAX]);
    }
}
