//! Who may look. The inspector shows what players must not know.

use std::net::{IpAddr, SocketAddr};

use axum::{
    http::{HeaderMap, HeaderName, StatusCode, header, uri::Authority},
    response::{IntoResponse, Response},
};
use ring::digest::{SHA256, digest};

use crate::ServeError;

pub(super) enum Access {
    /// Whoever has the token, from anywhere.
    Token(Token),
    /// Whoever is on this machine.
    Local,
    /// Nobody: the port is open to a network, and there is no token.
    Closed,
}

/// The hash of the secret, so that the time a comparison takes tells nothing about it.
#[derive(PartialEq, Eq)]
pub(crate) struct Token(Box<[u8]>);

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Denial {
    Token,
    Host,
    Closed,
}

impl Access {
    pub fn new(address: SocketAddr, token: Option<Token>) -> Self {
        match token {
            Some(token) => Self::Token(token),
            None if address.ip().to_canonical().is_loopback() => Self::Local,
            None => Self::Closed,
        }
    }

    pub fn check(&self, headers: &HeaderMap) -> Result<(), Denial> {
        let text = |name: HeaderName| headers.get(name)?.to_str().ok();
        match self {
            Self::Token(token) => match text(header::AUTHORIZATION).and_then(|value| value.split_once(' ')) {
                Some((scheme, given)) if scheme.eq_ignore_ascii_case("bearer") && Token::of(given) == *token => Ok(()),
                _ => Err(Denial::Token),
            },
            // Any site can point its own name at 127.0.0.1, and then read this port through a visitor's browser.
            Self::Local if text(header::HOST).is_some_and(is_loopback) => Ok(()),
            Self::Local => Err(Denial::Host),
            Self::Closed => Err(Denial::Closed),
        }
    }
}

impl Token {
    pub fn new(secret: &str) -> Result<Self, ServeError> {
        if (16..=1024).contains(&secret.len()) && secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Ok(Self::of(secret));
        }
        Err(ServeError::Setting("the inspector's token must be 16 to 1,024 ASCII characters, without spaces".into()))
    }

    fn of(secret: &str) -> Self {
        Self(digest(&SHA256, secret.as_bytes()).as_ref().into())
    }
}

impl IntoResponse for Denial {
    fn into_response(self) -> Response {
        let text = match self {
            Self::Token => {
                let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
                return (StatusCode::UNAUTHORIZED, challenge, "The inspector needs its token.").into_response();
            }
            Self::Host => "Without a token, the inspector answers only as localhost or a loopback address.",
            Self::Closed => "Off loopback the inspector needs a token. Start the server with --inspector-token FILE.",
        };
        (StatusCode::FORBIDDEN, text).into_response()
    }
}

fn is_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host().trim_start_matches('[').trim_end_matches(']');
    name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|ip: IpAddr| ip.to_canonical().is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = "correct-horse-battery";

    fn check(address: &str, secret: Option<&str>, name: HeaderName, value: &str) -> Result<(), Denial> {
        let access = Access::new(address.parse().unwrap(), secret.map(|secret| Token::new(secret).unwrap()));
        access.check(&HeaderMap::from_iter([(name, value.parse().unwrap())]))
    }

    #[test]
    fn without_a_token_only_loopback_names_are_served() {
        for host in ["localhost", "LOCALHOST:4480", "127.0.0.1:4480", "127.8.8.8", "[::1]:4480"] {
            assert_eq!(check("127.0.0.1:4480", None, header::HOST, host), Ok(()), "{host}");
        }
        for host in ["", "example.com", "localhost.example.com", "127.0.0.1.example.com:4480", "192.0.2.1", "[::]"] {
            assert_eq!(check("127.0.0.1:4480", None, header::HOST, host), Err(Denial::Host), "{host}");
        }
    }

    #[test]
    fn off_loopback_nothing_but_the_token_opens_it() {
        assert_eq!(check("0.0.0.0:4480", None, header::HOST, "localhost"), Err(Denial::Closed));
        let with = |value: &str| check("0.0.0.0:4480", Some(SECRET), header::AUTHORIZATION, value);
        assert_eq!(with(&format!("Bearer {SECRET}")), Ok(()));
        for wrong in ["", "Bearer ", "Bearer correct", SECRET, &format!("Basic {SECRET}"), &format!("Bearer {SECRET}x")]
        {
            assert_eq!(with(wrong), Err(Denial::Token), "{wrong}");
        }
    }

    #[test]
    fn a_token_must_be_long_and_fit_a_header() {
        for secret in ["", "short", "sixteen letters and spaces", &"x".repeat(1025)] {
            assert!(Token::new(secret).is_err(), "{secret}");
        }
    }
}
