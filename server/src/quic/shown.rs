//! The certificate that a running server shows, which may be replaced, and which runs out.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime},
};

use crate::Certificate;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug)]
pub(super) struct ShownCertificate(Mutex<State>);

#[derive(Debug)]
struct State {
    certificate: Certificate,
    /// When its dates were last warned of.
    warned: Option<SystemTime>,
}

impl ShownCertificate {
    pub fn new(certificate: Certificate) -> Self {
        Self(Mutex::new(State { certificate, warned: None }))
    }

    pub fn get(&self) -> Certificate {
        self.state().certificate.clone()
    }

    pub fn set(&self, certificate: Certificate) {
        *self.state() = State { certificate, warned: None };
    }

    /// Logs once a day: before its start, and from two weeks before its end or the last quarter of a shorter life.
    pub fn warn_of_dates(&self, now: SystemTime) {
        let mut state = self.state();
        let Some(validity) = state.certificate.validity() else { return };
        let notice = (validity.end.duration_since(validity.start).unwrap_or_default() / 4).min(14 * DAY);
        let is_in_good_time = validity.start <= now && now + notice < validity.end;
        if is_in_good_time || state.warned.is_some_and(|last| now < last + DAY) {
            return;
        }
        state.warned = Some(now);
        let [start, end] = [validity.start, validity.end].map(humantime::format_rfc3339_seconds);
        if now < validity.start {
            tracing::warn!(%start, "the certificate is not valid yet, so clients that verify it by roots are refusing it");
        } else if validity.end <= now {
            tracing::warn!(%end, "the certificate has expired, so clients that verify it by roots are refusing it");
        } else {
            tracing::warn!(%end, "the certificate expires soon");
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
