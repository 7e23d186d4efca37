//! What outlives a room or the process: checkpoints on the disk, and characters in a store.
//!
//! ```text
//! room's tick ─▶ snapshot ─▶ writer ─▶ saver ─▶ store
//!   (room.rs)                  │
//!                              ▼
//!                         state folder
//! ```
//!
//! The writer and the saver are threads, so no tick waits. Three rules keep anything from being lost or doubled:
//!
//! 1. A save holds all of a room's characters as of one tick, and the store takes it only if every claim in it still holds.
//! 2. A save goes to the store only once the checkpoint of the same tick is written, so no checkpoint is behind the store.
//! 3. A claim is given up only once its character is saved, and no checkpoint names it.

pub(crate) mod form;
mod room;
mod saver;
mod show;
mod state_folder;
mod store;
mod writer;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use portent_protocol::Reason;
use portent_sim::Character;

#[cfg(feature = "postgres")]
pub use self::store::PostgresStore;
#[cfg(feature = "sqlite")]
pub use self::store::SqliteStore;
#[cfg(all(feature = "postgres", feature = "sqlite"))]
pub use self::store::open_store;
pub(crate) use self::{
    room::{ClaimedCharacter, RoomStorage},
    saver::{CLAIM_PATIENCE, HeldClaim},
    state_folder::{Found, StateFolder},
};
use self::{
    saver::{ClaimRequest, Saver, SaverJob},
    writer::{Writer, WriterJob},
};
pub use self::{
    show::show,
    store::{CharacterClaim, CharacterStore, ClaimOutcome, SaveOutcome, StoreError, is_address},
};
use crate::{Metrics, ServeError};

/// How long a server that stops waits for what it has yet to write.
const FINISH_TIME: Duration = Duration::from_secs(10);
/// How long one that hands over waits for its store. Its checkpoints hold the characters too.
const HAND_OVER_STORE_TIME: Duration = Duration::from_millis(300);

/// A server's way to its writer and its saver.
pub(crate) struct Storage {
    /// None without a state folder.
    writer: Option<mpsc::Sender<WriterJob>>,
    /// None without a store.
    saver: Option<mpsc::Sender<SaverJob>>,
    /// Names this server in its claims.
    server: u64,
    status: Arc<Status>,
}

/// What the workers and the two threads tell each other.
#[derive(Default)]
struct Status {
    /// The rooms go on in another process, so their claims are not given up.
    is_handing_over: AtomicBool,
    /// A checkpoint could not be written during the hand-over.
    has_lost_last_checkpoint: AtomicBool,
    /// Every job of either thread, from when it is made until all that follows from it is done.
    jobs: Gauge,
    pending_checkpoints: Gauge,
    pending_saves: Gauge,
    checkpoints: AtomicU64,
    checkpoint_failures: AtomicU64,
    character_saves: AtomicU64,
    store_failures: AtomicU64,
    claims_lost: AtomicU64,
}

/// Counts its clones.
#[derive(Clone, Default)]
struct Gauge(Arc<()>);

impl Gauge {
    fn count(&self) -> u64 {
        Arc::strong_count(&self.0) as u64 - 1
    }

    /// Says whether it fell to 0 in time.
    fn wait_for_zero(&self, patience: Duration) -> bool {
        let deadline = Instant::now() + patience;
        while self.count() > 0 && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
        self.count() == 0
    }
}

/// Logs a failure that keeps coming back only now and then, and its end.
#[derive(Default)]
pub(crate) struct Trouble {
    last_logged: Option<Instant>,
}

impl Trouble {
    const LOG_EVERY: Duration = Duration::from_secs(10);

    /// Says whether this failure should be logged.
    pub fn note_failure(&mut self) -> bool {
        let is_due = self.last_logged.is_none_or(|logged| logged.elapsed() >= Self::LOG_EVERY);
        if is_due {
            self.last_logged = Some(Instant::now());
        }
        is_due
    }

    /// Says whether a trouble has ended. One that comes and goes is not logged each time.
    pub fn note_success(&mut self) -> bool {
        self.last_logged.take_if(|logged| logged.elapsed() >= Self::LOG_EVERY).is_some()
    }
}

/// An empty store would refuse the characters of the rooms that were `found`, which would end those.
pub(crate) fn check_store(store: &mut dyn CharacterStore, found: &[Found]) -> Result<(), ServeError> {
    if found.iter().all(|room| room.checkpoint.characters.is_empty()) {
        return Ok(());
    }
    // A store's call may block in a runtime of its own, and the caller may be inside another.
    let is_empty = thread::scope(|scope| scope.spawn(|| store.is_empty()).join());
    match is_empty.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
        Ok(false) => Ok(()),
        Ok(true) => {
            Err(ServeError::State("its rooms have characters, but the store is empty; is it the right one?".into()))
        }
        Err(error) => Err(ServeError::State(format!("its rooms have characters, and the store fails: {error}"))),
    }
}

impl Storage {
    pub fn start(
        folder: Option<StateFolder>,
        store: Option<Box<dyn CharacterStore>>,
        server: u64,
    ) -> Result<Arc<Self>, ServeError> {
        let status = Arc::<Status>::default();
        let (to_writer, writer_jobs) = mpsc::channel();
        let (to_saver, saver_jobs) = mpsc::channel();
        let storage = Arc::new(Self {
            writer: folder.as_ref().map(|_| to_writer),
            saver: store.as_ref().map(|_| to_saver.clone()),
            server,
            status: Arc::clone(&status),
        });
        let named = |name: &str| thread::Builder::new().name(name.to_owned());
        if let Some(folder) = folder {
            let writer = Writer::new(folder, storage.saver.clone(), Arc::clone(&status));
            named("portent-disk").spawn(move || writer.run(&writer_jobs)).map_err(ServeError::System)?;
        }
        if let Some(store) = store {
            let saver = Saver::new(store, to_saver, storage.writer.clone(), status);
            named("portent-store").spawn(move || saver.run(&saver_jobs)).map_err(ServeError::System)?;
        }
        Ok(storage)
    }

    pub fn has_store(&self) -> bool {
        self.saver.is_some()
    }

    /// Claims and loads a player's character. `answer` is called on the saver's thread.
    pub fn claim(
        &self,
        player: &str,
        token: u64,
        answer: impl FnOnce(Result<ClaimedCharacter, Reason>) + Send + 'static,
    ) {
        let claim = CharacterClaim::new(player, self.server, token);
        self.tell_saver(SaverJob::Claim(ClaimRequest::new(claim, Box::new(answer), self.status.jobs.clone())));
    }

    /// Takes up a claim that a checkpoint holds. None without a store.
    pub fn adopt(&self, saved: &form::ClaimedCharacter) -> Option<ClaimedCharacter> {
        use portent_sim::internal::SavedForm;

        let claim = CharacterClaim::new(&saved.player, self.server, saved.token);
        let held = HeldClaim::new(claim.clone(), self.saver.clone()?, Arc::clone(&self.status));
        self.tell_saver(SaverJob::Adopt(claim));
        Some(ClaimedCharacter { claim: held, character: Character::from_form(saved.character.clone()) })
    }

    pub fn write_keys(&self, keys: form::Keys) {
        if let Some(writer) = &self.writer {
            _ = writer.send(WriterJob::Keys(Box::new(keys), self.status.jobs.clone()));
        }
    }

    /// Says whether rooms can be handed over, which takes a state folder.
    pub fn begin_hand_over(&self) -> bool {
        self.status.is_handing_over.store(self.writer.is_some(), Ordering::Release);
        self.writer.is_some()
    }

    pub fn is_handing_over(&self) -> bool {
        self.status.is_handing_over.load(Ordering::Acquire)
    }

    /// Waits for what the rooms left to be written, stops both threads, and says whether all of it is safe.
    pub fn finish(&self) -> bool {
        let is_safe = if self.is_handing_over() {
            let is_written = self.status.pending_checkpoints.wait_for_zero(FINISH_TIME);
            let are_whole = !self.status.has_lost_last_checkpoint.load(Ordering::Relaxed);
            self.status.jobs.wait_for_zero(if are_whole { HAND_OVER_STORE_TIME } else { FINISH_TIME });
            is_written && are_whole
        } else {
            self.status.jobs.wait_for_zero(FINISH_TIME);
            self.status.pending_checkpoints.count() + self.status.pending_saves.count() == 0
        };
        self.stop();
        is_safe
    }

    pub fn add_metrics(&self, metrics: &mut Metrics) {
        let status = &self.status;
        metrics.checkpoints = status.checkpoints.load(Ordering::Relaxed);
        metrics.checkpoint_failures = status.checkpoint_failures.load(Ordering::Relaxed);
        metrics.character_saves = status.character_saves.load(Ordering::Relaxed);
        metrics.store_failures = status.store_failures.load(Ordering::Relaxed);
        metrics.claims_lost = status.claims_lost.load(Ordering::Relaxed);
        metrics.pending_checkpoints = status.pending_checkpoints.count();
        metrics.pending_saves = status.pending_saves.count();
    }

    fn tell_saver(&self, job: SaverJob) {
        if let Some(saver) = &self.saver {
            _ = saver.send(job);
        }
    }

    fn stop(&self) {
        self.tell_saver(SaverJob::Stop);
        if let Some(writer) = &self.writer {
            _ = writer.send(WriterJob::Stop);
        }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        self.stop();
    }
}
