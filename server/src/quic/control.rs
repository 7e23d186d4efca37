//! What other threads may ask of running workers.

use std::{
    sync::{Arc, PoisonError},
    time::SystemTime,
};

use portent_sim::Rules;

use super::{share_rules, shared::Shared};
use crate::{Certificate, Fingerprint, ServeError, TokenVerifier};

/// A handle on all the workers of a server.
#[derive(Clone)]
pub(crate) struct Control(pub(super) Arc<Shared>);

impl Control {
    /// Gives new rooms these rules, if they can run them.
    pub fn reload(&self, rules: &Rules) -> Result<(), ServeError> {
        let rules = share_rules(rules, &self.0.rooms.config, &self.0.limits)?;
        self.0.rooms.replace_rules(rules)
    }

    pub fn set_token_key(&self, verifier: TokenVerifier) {
        *self.0.admission.verifier.write().unwrap_or_else(PoisonError::into_inner) = Some(verifier);
    }

    pub fn set_certificate(&self, certificate: Certificate) {
        self.0.certificate.set(certificate);
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.0.certificate.get().fingerprint()
    }

    pub fn certificate_validity(&self) -> Option<std::ops::Range<SystemTime>> {
        self.0.certificate.get().validity()
    }

    pub fn warn_of_certificate_dates(&self) {
        self.0.certificate.warn_of_dates(SystemTime::now());
    }

    pub fn browser_fingerprints(&self) -> Vec<Fingerprint> {
        self.0.browser_certificates().into_iter().flat_map(|it| it.fingerprints(SystemTime::now())).collect()
    }

    /// The same, between commas.
    pub fn browser_fingerprints_text(&self) -> String {
        self.browser_fingerprints().iter().map(Fingerprint::to_string).collect::<Vec<_>>().join(",")
    }

    /// Makes the workers hand their rooms over when they are next told to stop, and says whether they can.
    pub fn begin_hand_over(&self) -> bool {
        self.0.storage.as_ref().is_some_and(|storage| storage.begin_hand_over())
    }

    /// Blocks until what the rooms left is written, and says whether all of it is.
    pub fn finish_storage(&self) -> bool {
        if let Some(recordings) = &self.0.rooms.recordings {
            recordings.finish();
        }
        self.0.storage.as_ref().is_none_or(|storage| storage.finish())
    }

    /// Has each worker, at its next turn, restart those of its rooms that run older rules.
    pub fn restart_rooms(&self) {
        self.0.restarts.fetch_add(1, std::sync::atomic::Ordering::Release);
    }

    /// Puts a question to each worker. One whose mailbox is full drops it.
    #[cfg(feature = "admin")]
    pub fn inspect(
        &self,
        focus: &crate::inspector::Focus,
        control: crate::inspector::ReplayControl,
    ) -> Vec<crate::inspector::Answer> {
        let ask = |mailbox: &tokio::sync::mpsc::Sender<_>| {
            let (question, answer) = crate::inspector::Question::new(focus, control);
            _ = mailbox.try_send(super::shared::Mail::Question(Box::new(question)));
            answer
        };
        self.0.mailboxes.iter().map(ask).collect()
    }
}
