//! Several token keys, why a token is refused, and keys and certificates that change under a running server.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use jsonwebtoken::crypto::{CryptoProvider, KeyUtils};
use portent_client::{Client, Event, Status, Trust};
use portent_server::{Certificate, Claims, Reason, TokenError, TokenSigner, TokenVerifier};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, json};

use crate::{
    binary::{Running, Site},
    rig::{Player, server, until},
};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

fn signers<const N: usize>() -> [TokenSigner; N] {
    [(); N].map(|()| TokenSigner::generate().unwrap())
}

fn token(signer: &TokenSigner, player: &str) -> String {
    signer.sign(&Claims::new(player, "final")).unwrap()
}

fn verdict(verifier: &TokenVerifier, token: &str) -> Result<(), TokenError> {
    verifier.verify(token, SystemTime::now()).map(drop)
}

fn jwk(signer: &TokenSigner, id: &str) -> Value {
    let pair = KeyPair::from_pem(&signer.private_pem()).unwrap();
    let (x, y) = pair.public_key_raw()[1..].split_at(32);
    json!({ "kty": "EC", "crv": "P-256", "alg": "ES256", "kid": id, "x": BASE64.encode(x), "y": BASE64.encode(y) })
}

fn key_set(keys: &[Value]) -> Result<TokenVerifier, TokenError> {
    TokenVerifier::from_jwks(json!({ "keys": keys }).to_string().as_bytes())
}

fn authority(name: &str) -> CertificateParams {
    let mut params = CertificateParams::new(["localhost".to_owned()]).unwrap();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
}

#[test]
fn every_key_in_a_file_counts_and_a_bad_one_is_an_error() {
    let [old, new, other] = signers();
    let both = format!("\u{feff}# old\n{}\n# new\n{}", old.public_pem(), new.public_pem()).replace('\n', "\r\n");
    let verifier = TokenVerifier::from_pem(both.as_bytes()).unwrap();
    let verdicts = [&old, &new, &other].map(|signer| verdict(&verifier, &token(signer, "ada")));
    assert_eq!(verdicts, [Ok(()), Ok(()), Err(TokenError::Signature)]);

    let error = |pem: String| TokenVerifier::from_pem(pem.as_bytes()).unwrap_err();
    assert_eq!(error(both + include_str!("../keys/rsa-1024.pub")), TokenError::UnusableKey { number: 3 });
    assert_eq!(error(old.public_pem().repeat(17)), TokenError::TooManyKeys);
    let beheaded = new.public_pem().split_once('\n').unwrap().1.to_owned();
    for stray in [beheaded, json!({ "keys": [jwk(&new, "new")] }).to_string() + "\n"] {
        assert_eq!(error(old.public_pem() + &stray), TokenError::UnusableKey { number: 2 });
        assert_eq!(error(stray + &old.public_pem()), TokenError::UnusableKey { number: 1 });
    }
}

#[test]
fn the_issuer_in_a_chain_signs_no_tokens() {
    let [own, root] = signers();
    let [own_key, root_key] = [&own, &root].map(|signer| KeyPair::from_pem(&signer.private_pem()).unwrap());
    let issuer = CertifiedIssuer::self_signed(authority("root"), root_key).unwrap();
    let chain = CertificateParams::default().signed_by(&own_key, &issuer).unwrap().pem() + &issuer.pem();
    let verifier = TokenVerifier::from_pem(chain.as_bytes()).unwrap();
    assert_eq!([&own, &root].map(|it| verdict(&verifier, &token(it, "ada"))), [Ok(()), Err(TokenError::Signature)]);
}

#[test]
fn a_kid_chooses_the_key_of_a_set() {
    let [old, new] = signers();
    let for_encryption = json!({ "kty": "RSA", "use": "enc", "alg": "RSA-OAEP", "n": "AQAB", "e": "AQAB" });
    let verifier = key_set(&[jwk(&old, "2026"), for_encryption, jwk(&new, "2027")]).unwrap();
    assert_eq!(verdict(&verifier, &token(&new, "ada")), Ok(()));
    let mut signer = new;
    for (id, expected) in
        [("2027", Ok(())), ("2026", Err(TokenError::Signature)), ("2028", Err(TokenError::UnknownKey))]
    {
        signer = signer.key_id(id);
        assert_eq!(verdict(&verifier, &token(&signer, "ada")), expected);
    }
    assert_eq!(verdict(&signer.verifier(), &token(&signer, "ada")), Ok(()), "a key without an id takes any");
}

#[test]
fn a_key_whose_operations_are_not_for_signatures_admits_nobody() {
    let [own, other] = signers();
    for (operation, expected) in [("verify", Ok(())), ("deriveKey", Err(TokenError::Signature))] {
        let mut key = jwk(&other, "b");
        key["key_ops"] = json!([operation]);
        assert_eq!(verdict(&key_set(&[jwk(&own, "a"), key]).unwrap(), &token(&other, "ada")), expected);
    }
}

#[test]
fn a_set_with_a_secret_or_a_key_that_cannot_be_used_is_refused() {
    let [signer] = signers();
    let with = |field: &str, value: &str| {
        let mut key = jwk(&signer, "b");
        key[field] = value.into();
        key_set(&[jwk(&signer, "a"), key]).unwrap_err()
    };
    assert_eq!(with("d", "AQAB"), TokenError::PrivateKey);
    assert_eq!(
        [with("crv", "P-384"), with("alg", "ES384"), with("x", "AQAB"), with("y", &BASE64.encode([7; 32]))],
        [TokenError::UnusableKey { number: 2 }; 4]
    );
    assert_eq!(TokenVerifier::from_jwks(b"{\n\"keys\": [],\n}").unwrap_err(), TokenError::NotAKeySet { line: 3 });
    let rsa = |bytes: usize| key_set(&[json!({ "kty": "RSA", "n": BASE64.encode(vec![0xff; bytes]), "e": "AQAB" })]);
    assert_eq!([rsa(256).is_ok(), rsa(128).is_ok(), key_set(&[]).is_ok()], [true, false, false]);
}

#[test]
fn a_refusal_has_its_true_cause_and_a_newline_is_none() {
    let [signer] = signers();
    let (verifier, good) = (signer.verifier(), token(&signer, "ada"));
    let with_header =
        |header: Value| format!("{}.{}", BASE64.encode(header.to_string()), good.split_once('.').unwrap().1);
    for (token, expected) in [
        (format!("{good}\r\n"), Ok(())),
        (with_header(json!({ "alg": "RS256" })), Err(TokenError::Algorithm)),
        (with_header(json!({ "alg": "none" })), Err(TokenError::Algorithm)),
        (with_header(json!({ "alg": "ES256" })), Err(TokenError::Signature)),
        (good[..good.len() - 5].to_owned(), Err(TokenError::Signature)),
        (format!("{good}=="), Err(TokenError::Encoding)),
        (with_header(json!({ "alg": "ES256", "kid": 1 })), Err(TokenError::Header)),
        (with_header(json!({ "alg": "ES256", "crit": ["b64"] })), Err(TokenError::Header)),
        (format!("Bearer {good}"), Err(TokenError::Malformed)),
    ] {
        assert_eq!(verdict(&verifier, &token), expected, "{token}");
    }
}

/// With both of the library's providers enabled, asking for the process's own panics, as this one does.
#[test]
fn tokens_never_use_the_crypto_provider_of_the_process() {
    static NONE: CryptoProvider = CryptoProvider {
        signer_factory: |_, _| panic!("it was asked to sign"),
        verifier_factory: |_, _| panic!("it was asked to verify"),
        key_utils: KeyUtils::new_unimplemented(),
    };
    NONE.install_default().unwrap();
    let [signer] = signers();
    assert_eq!(verdict(&key_set(&[jwk(&signer, "a")]).unwrap(), &token(&signer, "ada")), Ok(()));
}

/// Why a client refuses a server that shows this certificate, although it has it as a root.
fn distrust_of(params: CertificateParams) -> String {
    let key = KeyPair::generate().unwrap();
    let root = params.self_signed(&key).unwrap().pem();
    let certificate = Certificate::from_pem(root.as_bytes(), key.serialize_pem().as_bytes()).unwrap();
    let server = server().certificate(certificate).bind().unwrap();
    let trust = Trust::roots(root.as_bytes()).unwrap().server_name("localhost");
    let mut client = Client::builder().connect(&server.local_addr().to_string(), &trust).unwrap();
    until("it gave up", || {
        client.update();
        client.status() == Status::Closed(Reason::Untrusted)
    });
    client.close_detail().to_owned()
}

#[test]
fn a_root_that_is_shown_as_the_servers_own_certificate_is_explained() {
    let detail = distrust_of(authority("root"));
    assert!(detail.contains("CA:FALSE"), "{detail}");
}

#[test]
fn a_certificate_outside_its_dates_is_explained() {
    for (years, words) in [([2000, 2001], "has expired, or"), ([3000, 3001], "is not valid yet, or")] {
        let mut params = CertificateParams::new(["localhost".to_owned()]).unwrap();
        [params.not_before, params.not_after] = years.map(|year| rcgen::date_time_ymd(year, 1, 1));
        let detail = distrust_of(params);
        assert!(detail.contains(words), "{detail}");
    }
}

fn address(server: &Running) -> &str {
    server.lines[0].strip_prefix("listening on ").unwrap()
}

fn admits(server: &Running, token: &str) -> bool {
    let player = Player::connect(address(server), token);
    until("it was answered", || matches!(player.client().status(), Status::Playing | Status::Closed(_)));
    player.client().status() == Status::Playing
}

#[track_caller]
fn assert_comes_back(player: &Player) {
    assert_eq!(player.client().stats().reconnects, 0);
    player.events();
    player.client().reconnect();
    until("it was back", || player.events().iter().any(|event| matches!(event, Event::Joined { resumed: true, .. })));
}

#[tokio::test]
async fn a_token_key_is_rotated_under_a_match_and_a_broken_file_changes_nothing() {
    let (site, [old, new]) = (Site::new(), signers());
    site.write("keys", &old.public_pem());
    let server = site.start(&mut site.command("--game game.toml --token-key keys"));
    let early = Player::join(address(&server), &token(&old, "early"));
    let admitted = || [&old, &new].map(|signer| admits(&server, &token(signer, "late")));
    let reloads = || site.logs().matches("reloaded the token keys").count();
    assert_eq!(admitted(), [true, false]);
    let digest = ring::digest::digest(&ring::digest::SHA256, old.public_pem().as_bytes());
    let digest: String = digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    until("it named its first keys", || site.logs().contains(&digest));
    assert!(!admits(&server, ""));
    until("it said why", || site.logs().contains("refused a player without a token"));
    assert!(!admits(&server, &old.sign(&Claims::new("lost", "final").with_room_kind("raid")).unwrap()));
    until("it named the kind", || site.logs().contains("raid"));

    site.write("keys", &(old.public_pem() + &new.public_pem()));
    until("it had both", || reloads() == 1);
    assert_eq!(admitted(), [true, true]);
    site.write("keys", &json!({ "keys": [jwk(&new, "new")] }).to_string());
    until("it had the new one", || reloads() == 2);
    site.write("keys", "{");
    until("it complained", || site.logs().contains("the old token keys stay: keys: "));
    assert_eq!(admitted(), [false, true]);
    assert_comes_back(&early);
}

#[cfg(unix)]
#[tokio::test]
async fn a_certificate_is_replaced_under_a_match_and_its_end_is_told() {
    let site = Site::new();
    let today = Duration::from_secs(UNIX_EPOCH.elapsed().unwrap().as_secs());
    let issue = |start: Duration, end: Duration| {
        let (key, mut params) = (KeyPair::generate().unwrap(), CertificateParams::default());
        [params.not_before, params.not_after] = [start, end].map(|time| rcgen::date_time_ymd(1970, 1, 1) + time);
        let chain = params.self_signed(&key).unwrap().pem();
        site.write("chain.pem", &chain);
        site.write("key.pem", &key.serialize_pem());
        Certificate::from_pem(chain.as_bytes(), key.serialize_pem().as_bytes()).unwrap().fingerprint()
    };
    let last_year = today - 365 * DAY;
    issue(last_year, today + 60 * DAY);
    let server = site.start(&mut site.command("--game game.toml --cert chain.pem --key key.pem"));
    let early = Player::join(address(&server), "");
    server.signal("HUP");
    until("it was read again", || site.logs().contains("reloaded the certificate"));
    assert!(!site.logs().contains("expire"));

    for (start, end, warning) in [
        (last_year, today + 3 * DAY, "expires soon"),
        (last_year, today - DAY, "has expired"),
        (today + DAY, today + 60 * DAY, "is not valid yet"),
    ] {
        let trust = Trust::fingerprint(&issue(start, end).to_string()).unwrap();
        until(warning, || site.logs().contains(warning));
        for (name, time) in [("start", start), ("end", end)] {
            let line = format!("portent_certificate_{name}_timestamp_seconds {}\n", time.as_secs());
            assert!(server.metrics().contains(&line), "{line}");
        }
        let mut client = Client::builder().connect(address(&server), &trust).unwrap();
        until("the new one was shown", || {
            client.update();
            client.status() == Status::Playing
        });
    }
    assert_eq!(site.logs().matches("expires soon").count(), 1);
    site.write("key.pem", &KeyPair::generate().unwrap().serialize_pem());
    until("it complained", || site.logs().contains("the old certificate stays"));
    assert_comes_back(&early);
}
