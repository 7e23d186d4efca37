//! The public keys that tokens are checked with, from PEM or from a JWKS.

use jsonwebtoken::{
    Algorithm, DecodingKey, DecodingKeyKind,
    crypto::rust_crypto::DEFAULT_PROVIDER,
    jwk::{AlgorithmParameters, EllipticCurve, Jwk},
};
use rustls::pki_types::{CertificateDer, SubjectPublicKeyInfoDer, pem::PemObject};
use serde::Deserialize;
use serde_json::Value;
use x509_cert::{Certificate, der::Decode};

use super::TokenError;

/// A token without a `kid` is tried with each, before its bearer has proved anything.
const KEYS_MAX: usize = 16;

#[derive(Clone)]
pub(super) struct PublicKey {
    /// Its `kid`.
    id: Option<String>,
    algorithm: Algorithm,
    key: DecodingKey,
}

/// Every key in the text. The issuers in a chain of certificates sign no tokens, and are left out.
pub(super) fn from_pem(pem: &[u8]) -> Result<Vec<PublicKey>, TokenError> {
    let text = String::from_utf8_lossy(pem);
    if text.contains("PRIVATE KEY-----") {
        return Err(TokenError::PrivateKey);
    }
    let (mut keys, mut issuer) = (Vec::new(), None);
    let mut parts = text.split("-----BEGIN ");
    let preamble = parts.next().unwrap_or_default();
    let blocks: Vec<_> = parts.collect();
    if !blocks.is_empty() && has_stray_key(preamble) {
        return Err(TokenError::UnusableKey { number: 1 });
    }
    for (number, rest) in (1..).zip(&blocks) {
        if rest.split_once("-----END ").is_some_and(|(_, after)| has_stray_key(after)) {
            return Err(TokenError::UnusableKey { number: number + 1 });
        }
        let block = format!("-----BEGIN {rest}").into_bytes();
        let unusable = if blocks.len() == 1 { TokenError::NotAPublicKey } else { TokenError::UnusableKey { number } };
        let certificate = CertificateDer::from_pem_slice(&block).ok().and_then(|der| Certificate::from_der(&der).ok());
        let names = certificate.map(|it| (it.tbs_certificate.subject, it.tbs_certificate.issuer));
        if names.as_ref().is_none_or(|(subject, _)| issuer.as_ref() != Some(subject)) {
            keys.push(PublicKey::from_pem(&block).ok_or(unusable)?);
        }
        issuer = names.filter(|(subject, issuer)| subject != issuer).map(|(_, issuer)| issuer);
    }
    counted(keys, TokenError::NotAPublicKey)
}

/// Text between blocks is a comment, unless it is a block that has lost its first line, or a key in JSON.
fn has_stray_key(comment: &str) -> bool {
    comment.contains("-----END ") || comment.contains("\"kty\"")
}

/// Every key in the set but those for encryption.
pub(super) fn from_jwks(json: &[u8]) -> Result<Vec<PublicKey>, TokenError> {
    #[derive(Deserialize)]
    struct KeySet {
        keys: Vec<Value>,
    }

    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let KeySet { keys } =
        serde_json::from_slice(json).map_err(|error| TokenError::NotAKeySet { line: error.line() as u32 })?;
    if keys.iter().any(|key| key.get("d").or(key.get("k")).is_some()) {
        return Err(TokenError::PrivateKey);
    }
    let keys = (1..).zip(&keys).filter(|(_, key)| is_for_signatures(key));
    let keys = keys.map(|(number, key)| PublicKey::from_jwk(key).ok_or(TokenError::UnusableKey { number }));
    counted(keys.collect::<Result<_, _>>()?, TokenError::NoKeys)
}

fn is_for_signatures(jwk: &Value) -> bool {
    let operations = jwk["key_ops"].as_array();
    jwk["use"] != "enc" && operations.is_none_or(|all| all.iter().any(|it| it == "verify" || it == "sign"))
}

fn counted(keys: Vec<PublicKey>, if_none: TokenError) -> Result<Vec<PublicKey>, TokenError> {
    match keys.len() {
        0 => Err(if_none),
        1..=KEYS_MAX => Ok(keys),
        _ => Err(TokenError::TooManyKeys),
    }
}

/// Whether one of the keys that a token's `kid` and `alg` allow has signed `message`.
pub(super) fn verify(
    keys: &[PublicKey],
    id: Option<&str>,
    algorithm: &str,
    message: &[u8],
    signature: &Vec<u8>,
) -> Result<(), TokenError> {
    let named = || keys.iter().filter(|key| key.id.as_deref().zip(id).is_none_or(|(own, wanted)| own == wanted));
    let fitting = || named().filter(|key| algorithm.parse().ok() == Some(key.algorithm));
    named().next().ok_or(TokenError::UnknownKey)?;
    fitting().next().ok_or(TokenError::Algorithm)?;
    // The library's own `decode` asks for the process's provider, and panics if a program has enabled both.
    let mut verifiers = fitting().filter_map(|key| (DEFAULT_PROVIDER.verifier_factory)(&key.algorithm, &key.key).ok());
    verifiers.any(|verifier| verifier.verify(message, signature).is_ok()).then_some(()).ok_or(TokenError::Signature)
}

impl PublicKey {
    pub fn p256(point: &[u8]) -> Self {
        Self { id: None, algorithm: Algorithm::ES256, key: DecodingKey::from_ec_der(point) }
    }

    fn from_pem(pem: &[u8]) -> Option<Self> {
        /// The curve's name in DER. The library would take any other curve for this one.
        const P256: &[u8] = &[0x06, 0x08, 0x2a, 0x86, 0x48, 0xce, 0x3d, 0x03, 0x01, 0x07];

        let der = SubjectPublicKeyInfoDer::from_pem_slice(pem).map(|der| der.to_vec());
        let der = der.or_else(|_| CertificateDer::from_pem_slice(pem).map(|der| der.to_vec())).unwrap_or_default();
        let on_p256 = DecodingKey::from_ec_pem(pem).ok().filter(|_| der.windows(P256.len()).any(|it| it == P256));
        let kinds = [
            (Algorithm::ES256, on_p256),
            (Algorithm::EdDSA, DecodingKey::from_ed_pem(pem).ok()),
            (Algorithm::RS256, DecodingKey::from_rsa_pem(pem).ok()),
        ];
        kinds.into_iter().find_map(|(algorithm, key)| Self { id: None, algorithm, key: key? }.usable())
    }

    fn from_jwk(json: &Value) -> Option<Self> {
        let jwk = Jwk::deserialize(json).ok()?;
        let algorithm = match &jwk.algorithm {
            AlgorithmParameters::EllipticCurve(it) if it.curve == EllipticCurve::P256 => Algorithm::ES256,
            AlgorithmParameters::OctetKeyPair(it) if it.curve == EllipticCurve::Ed25519 => Algorithm::EdDSA,
            AlgorithmParameters::RSA(_) => Algorithm::RS256,
            _ => return None,
        };
        if json["alg"].as_str().is_some_and(|stated| stated.parse().ok() != Some(algorithm)) {
            return None;
        }
        Self { algorithm, key: DecodingKey::from_jwk(&jwk).ok()?, id: jwk.common.key_id }.usable()
    }

    /// None if it is too short to be safe, or is no key at all, such as a point that is off its curve.
    fn usable(self) -> Option<Self> {
        let fits = match (self.algorithm, self.key.kind()) {
            // An uncompressed point: a tag and two coordinates.
            (Algorithm::ES256, DecodingKeyKind::SecretOrDer(point)) => point.len() == 65,
            (Algorithm::EdDSA, DecodingKeyKind::SecretOrDer(point)) => point.len() == 32,
            // A modulus of 2,048 bits, with its exponent and their framing.
            (_, DecodingKeyKind::SecretOrDer(der)) => der.len() >= 268,
            (_, DecodingKeyKind::RsaModulusExponent { n, .. }) => n.len() >= 256,
        };
        (fits && (DEFAULT_PROVIDER.verifier_factory)(&self.algorithm, &self.key).is_ok()).then_some(self)
    }
}
