//! The limits on connections that apply before any cryptography is spent on them.

use std::{
    collections::{HashMap, hash_map::Entry},
    net::{IpAddr, Ipv6Addr},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use crate::Limits;

pub(crate) struct ConnectionLimiter {
    counts: Mutex<Counts>,
    max_handshakes: usize,
    max_per_address: usize,
}

#[derive(Default)]
struct Counts {
    handshakes: usize,
    networks: HashMap<IpAddr, usize>,
}

/// Counts as a handshake in progress until it is dropped.
pub(crate) struct HandshakePermit(Arc<ConnectionLimiter>);

/// Counts as a connection from its address until it is dropped.
pub(crate) struct AddressPermit {
    limiter: Arc<ConnectionLimiter>,
    network: IpAddr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LimitError {
    /// The client must first show that it receives at its address.
    Unproven,
    /// Too many connections have yet to say hello.
    Handshakes,
    /// Too many connections come from its address.
    Address,
}

impl ConnectionLimiter {
    pub fn new(limits: &Limits) -> Arc<Self> {
        let Limits { max_handshakes, max_per_address, .. } = *limits;
        Arc::new(Self { counts: Mutex::default(), max_handshakes, max_per_address })
    }

    /// An address that is not `proven` may be forged. Such addresses get only the first half of each limit, so
    /// forgery locks nobody out, and on a quiet server nobody pays a round trip for the proof.
    pub fn enter(self: &Arc<Self>, from: IpAddr, proven: bool) -> Result<(HandshakePermit, AddressPermit), LimitError> {
        let network = network(from);
        let mut counts = self.counts();
        let neighbours = if network.is_loopback() { 0 } else { counts.networks.get(&network).copied().unwrap_or(0) };
        if neighbours >= self.max_per_address {
            return Err(LimitError::Address);
        }
        if counts.handshakes >= self.max_handshakes {
            return Err(LimitError::Handshakes);
        }
        if !proven && (neighbours >= self.max_per_address / 2 || counts.handshakes >= self.max_handshakes / 2) {
            return Err(LimitError::Unproven);
        }
        counts.handshakes += 1;
        *counts.networks.entry(network).or_default() += 1;
        Ok((HandshakePermit(Arc::clone(self)), AddressPermit { limiter: Arc::clone(self), network }))
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for HandshakePermit {
    fn drop(&mut self) {
        self.0.counts().handshakes -= 1;
    }
}

impl Drop for AddressPermit {
    fn drop(&mut self) {
        if let Entry::Occupied(mut count) = self.limiter.counts().networks.entry(self.network) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}

/// One IPv6 subscriber has a whole /64.
fn network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(v6) if !v6.is_loopback() => Ipv6Addr::from_bits(v6.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_subscriber_is_one_address() {
        let limiter = ConnectionLimiter::new(&Limits { max_per_address: 1, ..Limits::default() });
        let enter = |address: &str| limiter.enter(address.parse().unwrap(), true);
        let held = ["2001:db8::1", "2001:db8:0:1::1", "192.0.2.1", "::1", "::1"].map(|from| enter(from).unwrap());
        assert_eq!(enter("2001:db8::2").err(), Some(LimitError::Address));
        assert_eq!(enter("::ffff:192.0.2.1").err(), Some(LimitError::Address));
        drop(held);
        assert!(limiter.counts().networks.is_empty());
    }

    #[test]
    fn unproven_addresses_get_half_of_a_limit() {
        let limiter = ConnectionLimiter::new(&Limits { max_handshakes: 4, ..Limits::default() });
        let enter = |proven| limiter.enter([127, 0, 0, 1].into(), proven);
        let outcomes = [false, false, false, true, true, true].map(enter);
        let expected = [None, None, Some(LimitError::Unproven), None, None, Some(LimitError::Handshakes)];
        assert_eq!(outcomes.map(Result::err), expected);
    }
}
