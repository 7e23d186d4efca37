//! How a client knows that it has reached the right server.

use std::{fmt, sync::Arc};

use ring::digest;
use rustls::{
    DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
};

use super::{ConnectError, config};

type Fingerprint = [u8; 32];

/// Which servers a client accepts. Nothing of the player's, not even the token, is sent to any other.
///
/// A clone is cheap, and one serves any number of connections.
#[derive(Clone)]
pub struct Trust {
    pub(super) config: quinn_proto::ClientConfig,
    pub(super) server_name: Option<String>,
    pub(super) verifies: bool,
}

impl Trust {
    /// Accepts only the certificate with this SHA-256 fingerprint, whatever its names and dates are.
    ///
    /// The fingerprint is 64 hexadecimal digits, as the server prints it. Upper case and colons do no harm.
    pub fn fingerprint(fingerprint: &str) -> Result<Self, ConnectError> {
        let fingerprint = parse_fingerprint(fingerprint).ok_or(ConnectError::Fingerprint)?;
        Ok(Self::new(Pinned::to(Some(fingerprint))))
    }

    /// Accepts a certificate for the server's name that leads to one of the roots in this PEM text.
    pub fn roots(pem: &[u8]) -> Result<Self, ConnectError> {
        let unusable = |error: &dyn fmt::Display| ConnectError::Roots(error.to_string());
        let mut roots = RootCertStore::empty();
        for certificate in CertificateDer::pem_slice_iter(pem) {
            roots.add(certificate.map_err(|error| unusable(&error))?).map_err(|error| unusable(&error))?;
        }
        if roots.is_empty() {
            return Err(unusable(&"there is no PEM certificate in them"));
        }
        let verifier = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), config::provider());
        Ok(Self::new(verifier.build().map_err(|error| unusable(&error))?))
    }

    /// Accepts any certificate, for development. It connects only to `localhost` or a loopback address.
    pub fn loopback() -> Self {
        Self { verifies: false, ..Self::new(Pinned::to(None)) }
    }

    /// Expects a certificate for this name and not for the address's host, as a fleet that is reached by IP addresses
    /// needs.
    #[must_use]
    pub fn server_name(self, name: impl Into<String>) -> Self {
        Self { server_name: Some(name.into()), ..self }
    }

    fn new(verifier: Arc<dyn ServerCertVerifier>) -> Self {
        Self { config: config::client(verifier), server_name: None, verifies: true }
    }
}

impl fmt::Debug for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Trust").field("verifies", &self.verifies).field("server_name", &self.server_name))
            .finish_non_exhaustive()
    }
}

/// Accepts one certificate, or any. A certificate is public, so the server must still sign the handshake with its key.
#[derive(Debug)]
struct Pinned {
    fingerprint: Option<Fingerprint>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Pinned {
    fn to(fingerprint: Option<Fingerprint>) -> Arc<Self> {
        Arc::new(Self { fingerprint, algorithms: config::provider().signature_verification_algorithms })
    }
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let shown = digest::digest(&digest::SHA256, certificate);
        if self.fingerprint.is_some_and(|pinned| pinned != shown.as_ref()) {
            let shown: String = shown.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
            return Err(rustls::Error::General(format!("the server's fingerprint is {shown}, not the pinned one")));
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn parse_fingerprint(text: &str) -> Option<Fingerprint> {
    let mut digits = text.trim().chars().filter(|&c| c != ':').map(|c| c.to_digit(16));
    let mut fingerprint = Fingerprint::default();
    for byte in &mut fingerprint {
        *byte = (digits.next()?? << 4 | digits.next()??) as u8;
    }
    digits.next().is_none().then_some(fingerprint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fingerprint_reads_the_same_with_colons_and_in_upper_case() {
        assert_eq!(parse_fingerprint(&"a5".repeat(32)), Some([0xa5; 32]));
        assert_eq!(parse_fingerprint(&format!(" {}\n", ["A5"; 32].join(":"))), Some([0xa5; 32]));
    }

    #[test]
    fn a_fingerprint_of_another_length_or_alphabet_is_refused() {
        for text in [String::new(), "a".repeat(63), "a".repeat(65), "g".repeat(64), "é".repeat(32)] {
            assert_eq!(Trust::fingerprint(&text).unwrap_err(), ConnectError::Fingerprint, "{text}");
        }
    }

    #[test]
    fn roots_without_a_certificate_are_refused() {
        let broken = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
        for pem in ["", "not a certificate", broken] {
            assert!(matches!(Trust::roots(pem.as_bytes()), Err(ConnectError::Roots(_))), "{pem}");
        }
    }
}
