//! The token keys and the certificate, which are read again when their files change and on SIGHUP.

use std::{
    convert::Infallible,
    path::{Path, PathBuf},
    time::Duration,
};

use portent_server::{Certificate, Server, ServerBuilder, TokenVerifier, internal::read_small_file};
use tokio::time;

use crate::{Options, Result, hangups::Hangups};

/// A change is taken once the files have been still for this long, since a certificate and its key come one by one.
const POLL: Duration = Duration::from_millis(500);

pub struct Keys {
    tokens: Option<Files<1>>,
    certificate: Option<Files<2>>,
    audience: String,
    hangups: Hangups,
}

type Contents<const N: usize> = [std::result::Result<Vec<u8>, String>; N];

/// Files that belong together. Their bytes are compared, since a mounted secret changes through links.
struct Files<const N: usize> {
    paths: [PathBuf; N],
    taken: Contents<N>,
    polled: Contents<N>,
}

impl Keys {
    pub fn open(options: &Options) -> Result<Self> {
        let certificate = match (&options.cert, &options.key) {
            (Some(chain), Some(key)) => Some(Files::read([chain, key])),
            (None, None) => None,
            _ => return Err("--cert and --key must be given together".into()),
        };
        let tokens = options.token_key.as_ref().map(|path| Files::read([path]));
        Ok(Self { tokens, certificate, audience: options.audience.clone(), hangups: Hangups::listen()? })
    }

    pub fn give_to(&self, mut server: ServerBuilder) -> Result<ServerBuilder> {
        if let Some(files) = &self.tokens {
            server = server.token_key(verifier(files, &self.audience)?);
        }
        if let Some(files) = &self.certificate {
            server = server.certificate(certificate(files)?);
        }
        Ok(server)
    }

    /// Keeps the server's keys up to date, for as long as it is polled.
    pub async fn follow(mut self, server: &Server) -> Infallible {
        if let Some(files) = &self.tokens {
            tracing::info!(sha256 = files.digest(), "loaded the token keys");
        }
        loop {
            let hangup = tokio::select! {
                () = self.hangups.next() => true,
                () = time::sleep(POLL) => false,
            };
            if let Some(files) = self.tokens.as_mut().and_then(|files| files.changed(hangup)) {
                match verifier(files, &self.audience).map(|keys| server.set_token_key(keys)) {
                    Ok(()) => tracing::info!(sha256 = files.digest(), "reloaded the token keys"),
                    Err(error) => tracing::error!("the old token keys stay: {error}"),
                }
            }
            if let Some(files) = self.certificate.as_mut().and_then(|files| files.changed(hangup)) {
                match certificate(files).map(|certificate| server.set_certificate(certificate)) {
                    Ok(()) => tracing::info!(fingerprint = %server.fingerprint(), "reloaded the certificate"),
                    Err(error) => tracing::error!("the old certificate stays: {error}"),
                }
            }
        }
    }
}

fn verifier(Files { paths: [path], taken: [bytes], .. }: &Files<1>, audience: &str) -> Result<TokenVerifier> {
    let bytes = bytes.clone()?;
    let is_json = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim_start().starts_with('{');
    let keys = if is_json { TokenVerifier::from_jwks(&bytes) } else { TokenVerifier::from_pem(&bytes) };
    Ok(keys.map_err(|error| format!("{}: {error}", path.display()))?.audience(audience))
}

fn certificate(Files { paths, taken: [chain, key], .. }: &Files<2>) -> Result<Certificate> {
    let named = |error| format!("--cert {} with --key {}: {error}", paths[0].display(), paths[1].display());
    Ok(Certificate::from_pem(&chain.clone()?, &key.clone()?).map_err(named)?)
}

impl<const N: usize> Files<N> {
    fn read(paths: [&PathBuf; N]) -> Self {
        let taken = paths.map(|path| read_small_file(path));
        Self { paths: paths.map(PathBuf::clone), polled: taken.clone(), taken }
    }

    /// As `sha256sum` gives it, so that an operator can tell which file a server has.
    fn digest(&self) -> String {
        let bytes: Vec<u8> = self.taken.iter().flatten().flatten().copied().collect();
        ring::digest::digest(&ring::digest::SHA256, &bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// Itself, if it has taken new contents; with `at_once`, whatever they are.
    fn changed(&mut self, at_once: bool) -> Option<&Self> {
        // A pipe can be read only once.
        let is_pipe = |path: &Path| path.metadata().is_ok_and(|it| !it.is_file());
        if self.paths.iter().any(|path| is_pipe(path)) {
            return None;
        }
        let now = self.paths.each_ref().map(|path| read_small_file(path));
        let is_due = at_once || (now == self.polled && now != self.taken);
        self.polled = now;
        is_due.then(|| {
            self.taken.clone_from(&self.polled);
            &*self
        })
    }
}
