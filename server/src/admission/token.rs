//! Signed tokens, which say who may enter which room.

use std::{
    collections::BTreeMap,
    fmt,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use jsonwebtoken::{Algorithm, EncodingKey, Header, crypto::rust_crypto::DEFAULT_PROVIDER};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::token_keys::{self, PublicKey};

const DEFAULT_AUDIENCE: &str = "portent";
/// Time to load a level and connect. A token limits joining, not playing.
const DEFAULT_LIFETIME: Duration = Duration::from_secs(5 * 60);
/// A token that lasts longer is a password, and cannot be taken back.
const LIFETIME_MAX: Duration = Duration::from_secs(24 * 60 * 60);
/// How far the issuer's clock and the server's may differ.
const LEEWAY: Duration = Duration::from_secs(5);
/// Holds any usual account id, and keeps log lines short.
const NAME_BYTES_MAX: usize = 128;
/// The claims that Portent reads.
const OWN_CLAIMS: [&str; 7] = ["sub", "room", "portent_kind", "portent_role", "aud", "exp", "nbf"];
const SPECTATOR: &str = "spectator";

/// What a token says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claims {
    player: String,
    room: String,
    room_kind: Option<String>,
    is_spectator: bool,
    audience: String,
    expires: SystemTime,
    /// Those that Portent does not read.
    others: BTreeMap<String, String>,
}

/// The private key that signs tokens. It belongs with the matchmaker; servers need only its [`TokenVerifier`].
pub struct TokenSigner {
    pair: rcgen::KeyPair,
    key: EncodingKey,
    key_id: Option<String>,
}

/// The public keys that check tokens, and the audience that they must name.
#[derive(Clone)]
pub struct TokenVerifier {
    keys: Vec<PublicKey>,
    audience: String,
}

/// Why a key or a token cannot be used. No message quotes either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TokenError {
    /// The key is not a P-256 private key in PKCS #8 PEM form.
    #[error("the key is not a P-256 private key in PKCS #8 PEM form, as `openssl pkcs8 -topk8 -nocrypt` writes one")]
    NotAPrivateKey,
    /// The key is not a public key of a kind and size that is accepted.
    #[error("the key is not a public key in PEM form, of P-256, Ed25519, or RSA with 2,048 bits or more")]
    NotAPublicKey,
    /// A private key was given where the public one belongs.
    #[error("the key is private; a server needs only the public one")]
    PrivateKey,
    /// The system could not make a key or a signature.
    #[error("the system could not make a key or a signature")]
    Crypto,
    /// The token is no JWT, or lacks a claim.
    #[error("the token is not a JWT with sub, room and aud as texts and exp as a number")]
    Malformed,
    /// Another key signed the token, or it was changed since.
    #[error("the token is not signed by a key of the server's")]
    Signature,
    /// The token is for other servers.
    #[error("the token is for another audience")]
    Audience,
    /// The token's `exp` has passed.
    #[error("the token has expired")]
    Expired,
    /// The token's `nbf` has not come.
    #[error("the token is not valid yet")]
    NotYetValid,
    /// The token's `exp` is more than 24 hours ahead.
    #[error("the token lasts longer than 24 hours")]
    TooLongLived,
    /// The name of the player or the room is not allowed.
    #[error("a player's or room's name must have 1 to 128 bytes, no control character and no leading '#'")]
    Name,
    /// A claim of the game's own has the name of one that Portent reads.
    #[error("a claim of the game's own cannot be named sub, room, portent_kind, portent_role, aud, exp or nbf")]
    OwnClaim,
    /// The token's `portent_role` is none that the server knows.
    #[error("the token's portent_role is neither player nor spectator")]
    Role,
    /// The token's `alg` is not that of any key that it could be for.
    #[error("the token's alg is not that of the server's keys: ES256 for P-256, EdDSA for Ed25519, RS256 for RSA")]
    Algorithm,
    /// The token's `kid` names none of the keys.
    #[error("the token's kid names none of the server's keys")]
    UnknownKey,
    /// The text is not JSON with a list of `keys`.
    #[error(r#"line {line} does not fit a JWKS, which is JSON of the form {{"keys": [KEY, ...]}}"#)]
    NotAKeySet {
        /// From 1.
        line: u32,
    },
    /// One of several keys is not of a kind and size that is accepted.
    #[error("key {number} is not a whole public key for ES256, EdDSA, or RS256 with 2,048 bits or more")]
    UnusableKey {
        /// Its place in the text, from 1.
        number: u32,
    },
    /// The JWKS has no key for signatures.
    #[error("the JWKS has no key for signatures")]
    NoKeys,
    /// There are more than 16 keys.
    #[error("there are more than 16 keys")]
    TooManyKeys,
    /// The token is in ordinary Base64, or is padded.
    #[error("the token has '=', '+' or '/' in it, but a JWT is in Base64url without padding")]
    Encoding,
    /// The token's header has a `crit`, or a `kid` that is not a text.
    #[error("the token's header has a crit, or a kid that is not a text")]
    Header,
    /// A claim that a token may leave out has the wrong kind of value.
    #[error("the token's nbf is not a time, or its portent_kind or portent_role is not a text")]
    OptionalClaim,
}

impl Claims {
    /// Admits `player` to `room` for the next five minutes, on servers whose audience is `portent`.
    pub fn new(player: &str, room: &str) -> Self {
        let expires = SystemTime::now() + DEFAULT_LIFETIME;
        Self {
            player: player.to_owned(),
            room: room.to_owned(),
            room_kind: None,
            is_spectator: false,
            audience: DEFAULT_AUDIENCE.to_owned(),
            expires,
            others: BTreeMap::new(),
        }
    }

    /// Names the kind of the room, from the game's `[rooms]`. It is the claim `portent_kind`.
    #[must_use]
    pub fn with_room_kind(self, kind: &str) -> Self {
        Self { room_kind: Some(kind.to_owned()), ..self }
    }

    /// Admits its bearer as a spectator, also to a room of anonymous players. It is the claim `portent_role`.
    #[must_use]
    pub fn for_spectator(self) -> Self {
        Self { is_spectator: true, ..self }
    }

    /// Adds a claim of the game's own, which the room's logic can read. A token cannot be signed with one that has the
    /// name of a claim that Portent reads.
    #[must_use]
    pub fn with_claim(mut self, name: &str, value: &str) -> Self {
        self.others.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Names the servers that the token is for.
    #[must_use]
    pub fn audience(self, audience: &str) -> Self {
        Self { audience: audience.to_owned(), ..self }
    }

    /// Sets the expiry, counted from now. More than 24 hours cannot be signed.
    #[must_use]
    pub fn valid_for(self, lifetime: Duration) -> Self {
        self.expires_at(SystemTime::now() + lifetime.min(2 * LIFETIME_MAX))
    }

    /// Sets the expiry. It limits joining, not playing.
    #[must_use]
    pub fn expires_at(self, expires: SystemTime) -> Self {
        Self { expires, ..self }
    }

    /// The player.
    pub fn player(&self) -> &str {
        &self.player
    }

    /// The room.
    pub fn room(&self) -> &str {
        &self.room
    }

    /// The kind of the room, if the token names one.
    pub fn room_kind(&self) -> Option<&str> {
        self.room_kind.as_deref()
    }

    /// Whether it admits a spectator, and no player.
    pub fn is_spectator(&self) -> bool {
        self.is_spectator
    }

    /// The claims that Portent does not read, by name. A text is given as it is, and any other value as JSON.
    pub fn others(&self) -> impl Iterator<Item = (&str, &str)> {
        self.others.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    fn check(&self, now: SystemTime) -> Result<(), TokenError> {
        // '#' starts the names that the server makes up, so that no token can claim one of those.
        let is_name = |name: &str| {
            (1..=NAME_BYTES_MAX).contains(&name.len()) && !name.starts_with('#') && !name.contains(char::is_control)
        };
        let room = self.room.strip_prefix('#').filter(|_| self.is_spectator).unwrap_or(&self.room);
        if !is_name(&self.player) || !is_name(room) {
            return Err(TokenError::Name);
        }
        if self.expires > now + LIFETIME_MAX + LEEWAY {
            return Err(TokenError::TooLongLived);
        }
        Ok(())
    }
}

impl TokenSigner {
    /// A new P-256 key, which signs with ES256.
    pub fn generate() -> Result<Self, TokenError> {
        let pair = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256);
        pair.map(Self::new).map_err(|_| TokenError::Crypto)
    }

    /// Reads what [`Self::private_pem`] wrote.
    pub fn from_pem(pem: &[u8]) -> Result<Self, TokenError> {
        let pem = str::from_utf8(pem).map_err(|_| TokenError::NotAPrivateKey)?;
        let pair = rcgen::KeyPair::from_pkcs8_pem_and_sign_algo(pem, &rcgen::PKCS_ECDSA_P256_SHA256);
        pair.map(Self::new).map_err(|_| TokenError::NotAPrivateKey)
    }

    /// Names this key in each token's `kid`, for servers that have a JWKS.
    #[must_use]
    pub fn key_id(self, id: &str) -> Self {
        Self { key_id: Some(id.to_owned()), ..self }
    }

    /// The private key, which must stay secret.
    pub fn private_pem(&self) -> String {
        self.pair.serialize_pem()
    }

    /// The public key, for servers.
    pub fn public_pem(&self) -> String {
        self.pair.public_key_pem()
    }

    /// What checks this key's tokens.
    pub fn verifier(&self) -> TokenVerifier {
        TokenVerifier::new(vec![PublicKey::p256(self.pair.public_key_raw())])
    }

    /// A token that says `claims`.
    pub fn sign(&self, claims: &Claims) -> Result<String, TokenError> {
        #[derive(Serialize)]
        struct Payload<'a> {
            sub: &'a str,
            room: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            portent_kind: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            portent_role: Option<&'a str>,
            aud: &'a str,
            exp: u64,
            #[serde(flatten)]
            others: &'a BTreeMap<String, String>,
        }

        claims.check(SystemTime::now())?;
        let Claims { player, room, room_kind, is_spectator, audience, expires, others } = claims;
        if OWN_CLAIMS.iter().any(|&name| others.contains_key(name)) {
            return Err(TokenError::OwnClaim);
        }
        let exp = expires.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let portent_role = is_spectator.then_some(SPECTATOR);
        let payload =
            Payload { sub: player, room, portent_kind: room_kind.as_deref(), portent_role, aud: audience, exp, others };
        let header = Header { kid: self.key_id.clone(), ..Header::new(Algorithm::ES256) };
        let message = format!("{}.{}", encode(&header)?, encode(&payload)?);
        // The library's own `encode` asks for the process's provider, and panics if a program has enabled both.
        let signer = (DEFAULT_PROVIDER.signer_factory)(&header.alg, &self.key).map_err(|_| TokenError::Crypto)?;
        let signature = signer.try_sign(message.as_bytes()).map_err(|_| TokenError::Crypto)?;
        Ok(format!("{message}.{}", BASE64.encode(signature)))
    }

    fn new(pair: rcgen::KeyPair) -> Self {
        Self { key: EncodingKey::from_ec_der(pair.serialized_der()), pair, key_id: None }
    }
}

impl TokenVerifier {
    /// Reads from 1 to 16 public keys. The kind of each decides its algorithm: ES256, EdDSA or RS256.
    pub fn from_pem(pem: &[u8]) -> Result<Self, TokenError> {
        token_keys::from_pem(pem).map(Self::new)
    }

    /// Reads from 1 to 16 public keys from a JWKS, and passes over those for encryption. A token with a `kid` is not
    /// checked with a key that has another.
    pub fn from_jwks(json: &[u8]) -> Result<Self, TokenError> {
        token_keys::from_jwks(json).map(Self::new)
    }

    /// The audience that tokens must name, in place of `portent`.
    #[must_use]
    pub fn audience(self, audience: &str) -> Self {
        Self { audience: audience.to_owned(), ..self }
    }

    /// What `token` says, if it is signed by one of these keys, for this audience, and valid at `now`. White space around
    /// it does no harm.
    pub fn verify(&self, token: &str, now: SystemTime) -> Result<Claims, TokenError> {
        #[derive(Deserialize)]
        struct Payload {
            sub: String,
            room: String,
            aud: Value,
            exp: f64,
            #[serde(flatten)]
            others: BTreeMap<String, Value>,
        }

        #[derive(Deserialize)]
        struct Optional {
            portent_kind: Option<String>,
            portent_role: Option<String>,
            nbf: Option<f64>,
        }

        let payload = self.signed_part(token)?;
        let Payload { sub, room, aud, exp, others } = decode(payload)?;
        let Optional { portent_kind, portent_role, nbf } = decode(payload).map_err(|_| TokenError::OptionalClaim)?;
        let audiences = match aud {
            Value::Array(audiences) => audiences,
            Value::String(_) => vec![aud],
            _ => return Err(TokenError::Malformed),
        };
        if !audiences.iter().any(|audience| *audience == *self.audience) {
            return Err(TokenError::Audience);
        }
        let is_spectator = match portent_role.as_deref() {
            None | Some("player") => false,
            Some(SPECTATOR) => true,
            Some(_) => return Err(TokenError::Role),
        };
        let start = nbf.map(time).transpose().map_err(|_| TokenError::OptionalClaim)?;
        if start.is_some_and(|start| start > now + LEEWAY) {
            return Err(TokenError::NotYetValid);
        }
        let as_text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let others = others.into_iter().filter(|(name, _)| !OWN_CLAIMS.contains(&name.as_str()));
        let others = others.map(|(name, value)| (name, as_text(value))).collect();
        let audience = self.audience.clone();
        let claims =
            Claims { player: sub, room, room_kind: portent_kind, is_spectator, audience, expires: time(exp)?, others };
        claims.check(now)?;
        if claims.expires + LEEWAY < now { Err(TokenError::Expired) } else { Ok(claims) }
    }

    /// The token's claims, still encoded, if its signature holds.
    fn signed_part<'a>(&self, token: &'a str) -> Result<&'a str, TokenError> {
        #[derive(Deserialize)]
        struct Head {
            alg: String,
            kid: Option<Value>,
            crit: Option<Value>,
        }

        let (message, signature) = token.trim().rsplit_once('.').ok_or(TokenError::Malformed)?;
        let (head, claims) = message.split_once('.').ok_or(TokenError::Malformed)?;
        if token.contains(['=', '+', '/']) {
            return Err(TokenError::Encoding);
        }
        // `crit` names extensions that a reader must know, and this one knows none.
        let Head { alg, kid, crit: None } = decode(head)? else { return Err(TokenError::Header) };
        let kid = kid.as_ref().map(|kid| kid.as_str().ok_or(TokenError::Header)).transpose()?;
        let signature = BASE64.decode(signature).unwrap_or_default();
        token_keys::verify(&self.keys, kid, &alg, message.as_bytes(), &signature).map(|()| claims)
    }

    fn new(keys: Vec<PublicKey>) -> Self {
        Self { keys, audience: DEFAULT_AUDIENCE.to_owned() }
    }
}

impl fmt::Debug for TokenSigner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TokenSigner").finish_non_exhaustive()
    }
}

impl fmt::Debug for TokenVerifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TokenVerifier").field("audience", &self.audience).finish_non_exhaustive()
    }
}

fn encode(part: &impl Serialize) -> Result<String, TokenError> {
    serde_json::to_vec(part).map(|json| BASE64.encode(json)).map_err(|_| TokenError::Crypto)
}

fn decode<T: DeserializeOwned>(part: &str) -> Result<T, TokenError> {
    BASE64.decode(part).ok().and_then(|json| serde_json::from_slice(&json).ok()).ok_or(TokenError::Malformed)
}

fn time(unix_seconds: f64) -> Result<SystemTime, TokenError> {
    let since_epoch = Duration::try_from_secs_f64(unix_seconds).ok();
    since_epoch.and_then(|since_epoch| UNIX_EPOCH.checked_add(since_epoch)).ok_or(TokenError::Malformed)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn unix_now() -> u64 {
        UNIX_EPOCH.elapsed().unwrap().as_secs()
    }

    #[test]
    fn keys_survive_their_pem_form() {
        let made = TokenSigner::generate().unwrap();
        let token = TokenSigner::from_pem(made.private_pem().as_bytes()).unwrap().sign(&Claims::new("ada", "one"));
        let verifier = TokenVerifier::from_pem(made.public_pem().as_bytes()).unwrap();
        let claims = verifier.verify(&token.unwrap(), SystemTime::now()).unwrap();
        assert_eq!((claims.player(), claims.room()), ("ada", "one"));
    }

    #[test]
    fn a_key_of_the_wrong_kind_is_refused() {
        let signer = TokenSigner::generate().unwrap();
        let p384 = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap();
        let error = |pem: String| TokenVerifier::from_pem(pem.as_bytes()).unwrap_err();
        assert_eq!(error(signer.private_pem()), TokenError::PrivateKey);
        assert_eq!(error(p384.public_key_pem()), TokenError::NotAPublicKey);
        assert_eq!(error("secret".to_owned()), TokenError::NotAPublicKey);
        assert_eq!(TokenSigner::from_pem(signer.public_pem().as_bytes()).unwrap_err(), TokenError::NotAPrivateKey);
    }

    #[test]
    fn a_weak_key_and_one_of_another_curve_are_refused() {
        let keys = [
            &include_bytes!("../../tests/keys/rsa-2048.pub")[..],
            include_bytes!("../../tests/keys/rsa-1024.pub"),
            include_bytes!("../../tests/keys/secp256k1.pub"),
        ];
        assert_eq!(keys.map(|pem| TokenVerifier::from_pem(pem).is_ok()), [true, false, false]);
    }

    #[test]
    fn another_issuer_may_use_ed25519_and_a_list_of_audiences() {
        let pair = rcgen::KeyPair::generate_for(&rcgen::PKCS_ED25519).unwrap();
        let payload = json!({ "sub": "ada", "room": "one", "aud": ["chat", "portent"], "exp": unix_now() + 60 });
        let key = EncodingKey::from_ed_pem(pair.serialize_pem().as_bytes()).unwrap();
        let token = jsonwebtoken::encode(&Header::new(Algorithm::EdDSA), &payload, &key).unwrap();
        let verifier = TokenVerifier::from_pem(pair.public_key_pem().as_bytes()).unwrap();
        assert_eq!(verifier.verify(&token, SystemTime::now()).unwrap().player(), "ada");
    }

    #[test]
    fn the_public_key_is_no_shared_secret() {
        let signer = TokenSigner::generate().unwrap();
        let payload = json!({ "sub": "ada", "room": "one", "aud": "portent", "exp": unix_now() + 60 });
        let key = EncodingKey::from_secret(signer.public_pem().as_bytes()).unwrap();
        let token = jsonwebtoken::encode(&Header::new(Algorithm::HS256), &payload, &key).unwrap();
        assert_eq!(signer.verifier().verify(&token, SystemTime::now()), Err(TokenError::Algorithm));
    }

    #[test]
    fn every_claim_is_checked() {
        let signer = TokenSigner::generate().unwrap();
        let now = unix_now();
        for (claim, value, error) in [
            ("exp", json!(now - 60), TokenError::Expired),
            ("exp", json!(now + 25 * 60 * 60), TokenError::TooLongLived),
            ("exp", json!(1e300), TokenError::Malformed),
            ("exp", json!(null), TokenError::Malformed),
            ("nbf", json!(now + 30), TokenError::NotYetValid),
            ("nbf", json!("soon"), TokenError::OptionalClaim),
            ("nbf", json!(-1), TokenError::OptionalClaim),
            ("portent_kind", json!(3), TokenError::OptionalClaim),
            ("portent_role", json!(true), TokenError::OptionalClaim),
            ("aud", json!("other"), TokenError::Audience),
            ("aud", json!(null), TokenError::Malformed),
            ("room", json!(null), TokenError::Malformed),
            ("room", json!("#1"), TokenError::Name),
            ("sub", json!(""), TokenError::Name),
            ("sub", json!("a\nb"), TokenError::Name),
            ("sub", json!("a".repeat(129)), TokenError::Name),
        ] {
            let mut payload = json!({ "sub": "ada", "room": "one", "aud": "portent", "exp": now + 60 });
            payload[claim] = value;
            let token = jsonwebtoken::encode(&Header::new(Algorithm::ES256), &payload, &signer.key).unwrap();
            assert_eq!(signer.verifier().verify(&token, SystemTime::now()), Err(error), "{payload}");
        }
    }
}
