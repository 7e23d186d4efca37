//! The thread that talks to the store: it claims, saves, renews and releases, and tries again whatever fails.

use std::{
    collections::{HashMap, VecDeque},
    ops::Deref,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Weak,
        atomic::Ordering,
        mpsc::{Receiver, Sender},
    },
    time::{Duration, Instant},
};

use portent_protocol::Reason;
use portent_sim::Character;

use super::{
    CharacterClaim, CharacterStore, ClaimOutcome, ClaimedCharacter, Gauge, SaveOutcome, Status, StoreError, Trouble,
    room::{Progress, Snapshot},
    writer::WriterJob,
};

/// How long a claim outlasts its last renewal. It is how long a server's crash keeps its players out of other servers.
const CLAIM_TIME: Duration = Duration::from_secs(15);
/// Two renewals in a row may fail.
const RENEW_EVERY: Duration = Duration::from_secs(5);
/// How long a joining player waits for their character, as its last room may still be saving it.
pub(crate) const CLAIM_PATIENCE: Duration = Duration::from_secs(4);
const RETRY_AFTER: Duration = Duration::from_millis(200);
/// The most claims, and the most saves, before the other kinds of work get their turn.
const IN_A_ROW: usize = 32;

pub(super) enum SaverJob {
    Claim(ClaimRequest),
    /// A claim that an earlier process made.
    Adopt(CharacterClaim),
    Save(Box<Snapshot>),
    Release(CharacterClaim, Gauge),
    Stop,
}

type Answer = Box<dyn FnOnce(Result<ClaimedCharacter, Reason>) + Send>;

pub(super) struct ClaimRequest {
    claim: CharacterClaim,
    answer: Answer,
    due: Instant,
    deadline: Instant,
    /// What the player is told at the deadline.
    refusal: Reason,
    _job: Gauge,
}

impl ClaimRequest {
    pub fn new(claim: CharacterClaim, answer: Answer, job: Gauge) -> Self {
        let now = Instant::now();
        Self {
            claim,
            answer,
            due: now,
            deadline: now + CLAIM_PATIENCE,
            refusal: Reason::CharacterUnavailable,
            _job: job,
        }
    }
}

/// A claim that is released when it is dropped, so that no path has to remember to.
pub(crate) struct HeldClaim {
    claim: CharacterClaim,
    saver: Sender<SaverJob>,
    status: Arc<Status>,
}

impl HeldClaim {
    pub(super) fn new(claim: CharacterClaim, saver: Sender<SaverJob>, status: Arc<Status>) -> Arc<Self> {
        Arc::new(Self { claim, saver, status })
    }
}

impl Deref for HeldClaim {
    type Target = CharacterClaim;

    fn deref(&self) -> &CharacterClaim {
        &self.claim
    }
}

impl Drop for HeldClaim {
    fn drop(&mut self) {
        if !self.status.is_handing_over.load(Ordering::Acquire) {
            _ = self.saver.send(SaverJob::Release(self.claim.clone(), self.status.jobs.clone()));
        }
    }
}

struct Holding {
    claim: CharacterClaim,
    /// What the store is known to have. It is empty if that is not known.
    stored: Vec<u8>,
    /// The room that last saved it.
    room: Weak<Progress>,
}

pub(super) struct Saver {
    store: Box<dyn CharacterStore>,
    /// For the claims that it hands out.
    itself: Sender<SaverJob>,
    writer: Option<Sender<WriterJob>>,
    status: Arc<Status>,
    /// By token.
    holdings: HashMap<u64, Holding>,
    /// The token of each player who is held. The store lets a server take over its own claims, so this must refuse them.
    tokens: HashMap<String, u64>,
    requests: VecDeque<ClaimRequest>,
    saves: VecDeque<Box<Snapshot>>,
    releases: Vec<(CharacterClaim, Gauge)>,
    renewal_due: Instant,
    /// After a failure, nothing is tried until then.
    paused_until: Instant,
    trouble: Trouble,
}

impl Saver {
    pub fn new(
        store: Box<dyn CharacterStore>,
        itself: Sender<SaverJob>,
        writer: Option<Sender<WriterJob>>,
        status: Arc<Status>,
    ) -> Self {
        Self {
            store,
            itself,
            writer,
            status,
            holdings: HashMap::new(),
            tokens: HashMap::new(),
            requests: VecDeque::new(),
            saves: VecDeque::new(),
            releases: Vec::new(),
            renewal_due: Instant::now() + RENEW_EVERY,
            paused_until: Instant::now(),
            trouble: Trouble::default(),
        }
    }

    pub fn run(mut self, jobs: &Receiver<SaverJob>) {
        loop {
            let first = jobs.recv_timeout(self.next_due().saturating_duration_since(Instant::now())).ok();
            for job in first.into_iter().chain(jobs.try_iter()) {
                match job {
                    SaverJob::Claim(request) => self.requests.push_back(request),
                    SaverJob::Adopt(claim) => {
                        self.hold(claim, Vec::new());
                        self.renewal_due = Instant::now();
                    }
                    SaverJob::Save(snapshot) => self.saves.push_back(snapshot),
                    SaverJob::Release(claim, job) => self.releases.push((claim, job)),
                    SaverJob::Stop => return,
                }
            }
            if self.paused_until <= Instant::now() {
                self.release();
                self.renew();
                self.save_some();
                self.claim_some();
            }
        }
    }

    fn next_due(&self) -> Instant {
        if !self.saves.is_empty() || !self.releases.is_empty() {
            return self.paused_until;
        }
        self.requests.iter().map(|request| request.due).fold(self.renewal_due, Instant::min).max(self.paused_until)
    }

    /// Calls the store. None if that fails.
    fn call<T>(
        &mut self,
        doing: &str,
        call: impl FnOnce(&mut dyn CharacterStore) -> Result<T, StoreError>,
    ) -> Option<T> {
        let result = catch_unwind(AssertUnwindSafe(|| call(&mut *self.store)));
        match result.unwrap_or_else(|_| Err(StoreError::new("the store panicked"))) {
            Ok(answer) => {
                if self.trouble.note_success() {
                    tracing::info!("the store works again");
                }
                Some(answer)
            }
            Err(error) => {
                self.status.store_failures.fetch_add(1, Ordering::Relaxed);
                self.paused_until = Instant::now() + RETRY_AFTER;
                if self.trouble.note_failure() {
                    tracing::error!(error = error.to_string(), "the store failed to {doing}; play goes on");
                }
                None
            }
        }
    }

    fn hold(&mut self, claim: CharacterClaim, stored: Vec<u8>) {
        self.tokens.insert(claim.player().to_owned(), claim.token());
        self.holdings.insert(claim.token(), Holding { claim, stored, room: Weak::new() });
    }

    /// One that fails is not tried again, since the claim runs out by itself.
    fn release(&mut self) {
        let (claims, _jobs): (Vec<_>, Vec<_>) = self.releases.drain(..).unzip();
        for claim in &claims {
            self.holdings.remove(&claim.token());
            if self.tokens.get(claim.player()) == Some(&claim.token()) {
                self.tokens.remove(claim.player());
            }
        }
        if !claims.is_empty() {
            self.call("release characters", |store| store.renew(&claims, Duration::ZERO));
        }
    }

    fn renew(&mut self) {
        if self.renewal_due > Instant::now() {
            return;
        }
        let claims: Vec<_> = self.holdings.values().map(|holding| holding.claim.clone()).collect();
        let lost = if claims.is_empty() {
            Some(Vec::new())
        } else {
            self.call("renew claims", |store| store.renew(&claims, CLAIM_TIME))
        };
        let Some(lost) = lost else { return };
        self.renewal_due = Instant::now() + RENEW_EVERY;
        // One that has yet to be in a save is found out by its first.
        for room in lost.iter().filter_map(|claim| self.holdings.get(&claim.token())?.room.upgrade()) {
            self.note_loss(&room);
        }
    }

    fn note_loss(&self, room: &Progress) {
        if !room.has_lost_claim.swap(true, Ordering::AcqRel) {
            self.status.claims_lost.fetch_add(1, Ordering::Relaxed);
            tracing::error!(
                room = room.name,
                "the store has a newer claim or save of a character; the room ends, and its last save stands"
            );
        }
    }

    fn save_some(&mut self) {
        for _ in 0..IN_A_ROW {
            let Some(mut snapshot) = self.saves.pop_front() else { return };
            if self.save(&snapshot).is_none() {
                // Other rooms go first next time, and each room's saves stay in order.
                let room = snapshot.progress.id;
                self.saves.push_front(snapshot);
                self.saves.make_contiguous().sort_by_key(|snapshot| snapshot.progress.id == room);
                return;
            }
            snapshot.save = None;
            if let (Some(writer), Some(_)) = (&self.writer, snapshot.ending) {
                _ = writer.send(WriterJob::Ended(snapshot));
            }
        }
    }

    /// Writes the characters that differ from what the store has. None if that must be tried again.
    fn save(&mut self, Snapshot { progress, number, characters, .. }: &Snapshot) -> Option<()> {
        if progress.has_lost_claim.load(Ordering::Acquire) {
            return Some(());
        }
        let mut changed = Vec::new();
        for ClaimedCharacter { claim, character } in characters.iter() {
            let Some(holding) = self.holdings.get_mut(&claim.token()) else { continue };
            holding.room = Arc::downgrade(progress);
            match character.to_bytes() {
                Ok(bytes) if bytes == holding.stored => {}
                Ok(bytes) => changed.push((holding.claim.clone(), bytes)),
                Err(error) => {
                    tracing::error!(room = progress.name, player = claim.player(), %error, "a character cannot be saved");
                    progress.has_lost_claim.store(true, Ordering::Release);
                    return Some(());
                }
            }
        }
        if !changed.is_empty()
            && self.call("save characters", |store| store.save(*number, &changed))? != SaveOutcome::Whole
        {
            self.note_loss(progress);
            return Some(());
        }
        self.status.character_saves.fetch_add(changed.len() as u64, Ordering::Relaxed);
        for (claim, bytes) in changed {
            self.holdings.entry(claim.token()).and_modify(|holding| holding.stored = bytes);
        }
        progress.saved.store(*number, Ordering::Release);
        Some(())
    }

    fn claim_some(&mut self) {
        let mut attempts = 0;
        for mut request in std::mem::take(&mut self.requests) {
            let now = Instant::now();
            if request.deadline <= now {
                (request.answer)(Err(request.refusal));
                continue;
            }
            if request.due <= now && attempts < IN_A_ROW {
                attempts += 1;
                match self.try_claim(&request.claim) {
                    Ok(answer) => {
                        (request.answer)(answer);
                        continue;
                    }
                    Err(refusal) => request.refusal = refusal,
                }
                request.due = (Instant::now() + RETRY_AFTER).min(request.deadline);
                if request.refusal == Reason::CharacterUnavailable {
                    attempts = IN_A_ROW;
                }
            }
            self.requests.push_back(request);
        }
    }

    /// The outer error is one that may pass.
    fn try_claim(&mut self, claim: &CharacterClaim) -> Result<Result<ClaimedCharacter, Reason>, Reason> {
        if self.tokens.contains_key(claim.player()) {
            return Err(Reason::CharacterInUse);
        }
        let (character, stored) = match self.call("load a character", |store| store.claim(claim, CLAIM_TIME)) {
            None => return Err(Reason::CharacterUnavailable),
            Some(ClaimOutcome::InUse) => return Err(Reason::CharacterInUse),
            Some(ClaimOutcome::New) => (Ok(Character::default()), Vec::new()),
            Some(ClaimOutcome::Stored(bytes)) => (Character::from_bytes(&bytes), bytes),
        };
        self.hold(claim.clone(), stored);
        let held = HeldClaim::new(claim.clone(), self.itself.clone(), Arc::clone(&self.status));
        Ok(character.map(|character| ClaimedCharacter { claim: held, character }).map_err(|error| {
            self.status.store_failures.fetch_add(1, Ordering::Relaxed);
            tracing::error!(player = claim.player(), error = error.to_string(), "a character cannot be loaded");
            Reason::CharacterUnavailable
        }))
    }
}
