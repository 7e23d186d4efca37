//! Setting a server up.

use std::{
    fmt,
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

use portent_sim::{Extensions, Level, Rules};

use crate::{
    Certificate, DefaultLogic, Limits, NewRoom, Recording, RoomConfig, RoomLogic, ServeError, Server, TokenVerifier,
    error::check_range,
    quic::{LogicFactory, Origins, RoomFactory, Setup, Socket, Worker, share_rules},
    recording::Recordings,
    storage::{CharacterStore, StateFolder},
};

const HOUR: Duration = Duration::from_secs(60 * 60);

/// The settings of a [`Server`]. Each has a default that suits a developer's machine.
#[must_use]
pub struct ServerBuilder {
    rules: Rules,
    listen: SocketAddr,
    #[cfg(feature = "admin")]
    admin: Option<SocketAddr>,
    #[cfg(feature = "admin")]
    inspector_token: Option<String>,
    workers: usize,
    seed: Option<u64>,
    room: RoomConfig,
    extensions: Extensions,
    level: Option<Arc<dyn Level>>,
    logic: LogicFactory,
    certificate: Option<Certificate>,
    browsers: bool,
    origins: Vec<String>,
    verifier: Option<TokenVerifier>,
    allow_anonymous: bool,
    limits: Limits,
    drain_timeout: Duration,
    store: Option<Mutex<Box<dyn CharacterStore>>>,
    state: Option<PathBuf>,
    hands_over: bool,
    /// The folder, and its budget in bytes.
    record: Option<(PathBuf, u64)>,
    replay: Option<Recording>,
    #[cfg(feature = "agones")]
    agones: Option<crate::AgonesConfig>,
}

impl ServerBuilder {
    /// Where players connect, over UDP. The default is `127.0.0.1:4433`; with port 0 the system picks one.
    pub fn listen(self, listen: SocketAddr) -> Self {
        Self { listen, ..self }
    }

    /// Serves `/healthz`, `/readyz` and `/metrics` there, over HTTP and to anyone who can reach it; and the
    /// inspector, which off loopback needs an [`inspector_token`](Self::inspector_token).
    #[cfg(feature = "admin")]
    pub fn admin(self, address: SocketAddr) -> Self {
        Self { admin: Some(address), ..self }
    }

    /// The secret that the inspector asks for: 16 to 1,024 ASCII characters, without spaces.
    #[cfg(feature = "admin")]
    pub fn inspector_token(self, token: impl Into<String>) -> Self {
        Self { inspector_token: Some(token.into()), ..self }
    }

    /// How many threads run rooms. The default is one for each core.
    pub fn workers(self, workers: usize) -> Self {
        Self { workers, ..self }
    }

    /// Makes the luck of rooms repeat, for tests. It also makes the server's secrets guessable.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Replaces all settings of rooms. The server sets the seed and the idle timeout itself.
    pub fn room_config(self, room: RoomConfig) -> Self {
        Self { room, ..self }
    }

    /// The most players in a room. The default is 10.
    pub fn room_size(mut self, players: usize) -> Self {
        self.room.max_players = players;
        self
    }

    /// Updates a second, from 5 to the tick rate, which is the default.
    pub fn send_rate(mut self, per_second: u32) -> Self {
        self.room.send_rate = Some(per_second);
        self
    }

    /// How long a disconnected player's entity waits for them. The default is 30 s.
    pub fn grace(mut self, grace: Duration) -> Self {
        self.room.grace = grace;
        self
    }

    /// The game's extensions.
    pub fn extensions(self, extensions: &Extensions) -> Self {
        Self { extensions: extensions.clone(), ..self }
    }

    /// The game's own level, in place of the floor and boxes of its files.
    pub fn level(self, level: Arc<dyn Level>) -> Self {
        Self { level: Some(level), ..self }
    }

    /// Makes the logic of each new room. It runs between other rooms' ticks, so it must not block.
    pub fn rooms<L: RoomLogic>(self, logic: impl Fn(&NewRoom<'_>) -> L + Send + Sync + 'static) -> Self {
        Self { logic: Box::new(move |room| Box::new(logic(room))), ..self }
    }

    /// The server's certificate. The default is a new, self-signed one.
    pub fn certificate(self, certificate: Certificate) -> Self {
        Self { certificate: Some(certificate), ..self }
    }

    /// Whether browsers can connect, by WebTransport on the same port. By default they can.
    pub fn browsers(self, browsers: bool) -> Self {
        Self { browsers, ..self }
    }

    /// Lets pages from this origin connect, such as `https://play.example.com`. Until it is called, any page may.
    ///
    /// That keeps other sites from using the server. It admits nobody, since a program can claim any origin.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }

    /// Admits players by tokens that this key verifies.
    pub fn token_key(self, verifier: TokenVerifier) -> Self {
        Self { verifier: Some(verifier), ..self }
    }

    /// Admits players who have no token, to rooms of their own. A server on loopback without a key always does.
    pub fn allow_anonymous(self, allow_anonymous: bool) -> Self {
        Self { allow_anonymous, ..self }
    }

    /// How much the server takes on.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// How long rooms may go on once the server drains. The default is 25 s.
    pub fn drain_timeout(self, drain_timeout: Duration) -> Self {
        Self { drain_timeout, ..self }
    }

    /// Keeps the characters of players who have a token there, as their archetypes' `saves` say.
    pub fn store(self, store: impl CharacterStore) -> Self {
        Self { store: Some(Mutex::new(Box::new(store))), ..self }
    }

    /// Keeps a checkpoint of each room in this folder, with the server's own certificates, and takes up the rooms that
    /// it finds there. Starting waits up to 15 s for another server to leave the folder.
    pub fn state(self, folder: impl Into<PathBuf>) -> Self {
        Self { state: Some(folder.into()), ..self }
    }

    /// Has [`Server::serve`] [hand over](Server::hand_over) on SIGTERM, in place of draining. It needs a
    /// [`state`](Self::state) folder.
    pub fn hand_over(self, hands_over: bool) -> Self {
        Self { hands_over, ..self }
    }

    /// Records each room into a file in this folder. Past `budget_bytes`, the oldest recordings in it are removed.
    pub fn record(self, folder: impl Into<PathBuf>, budget_bytes: u64) -> Self {
        Self { record: Some((folder.into(), budget_bytes)), ..self }
    }

    /// Plays a recording in place of running games. All whom it admits are spectators of its one room, `replay`, and share
    /// its position and its pace. It does not wait for them when it drains.
    pub fn replay(self, recording: &Recording) -> Self {
        Self { replay: Some(recording.clone()), drain_timeout: Duration::ZERO, ..self }
    }

    /// Takes part in an Agones fleet. Dropping the server then also reports the shutdown, for three seconds at most.
    #[cfg(feature = "agones")]
    pub fn agones(self, config: crate::AgonesConfig) -> Self {
        Self { agones: Some(config), ..self }
    }

    /// Starts the server on threads of its own. It needs no runtime, prints nothing and handles no signal.
    pub fn bind(self) -> Result<Server, ServeError> {
        #[cfg(feature = "admin")]
        let admin = self.admin;
        #[cfg(feature = "admin")]
        let token = self.inspector_token.as_deref().map(crate::admin::Token::new).transpose()?;
        #[cfg(feature = "agones")]
        let agones = self.agones.clone();
        let listen = self.listen;
        let drain_timeout = self.drain_timeout;
        let hands_over = self.hands_over;
        let setup = self.into_setup()?;
        // Taking rooms up rewrites their checkpoints, which a server that cannot start must leave alone.
        let socket =
            Socket::bind(listen).map_err(|cause| ServeError::Bind { address: listen, purpose: "players", cause })?;
        let server = Server::start(setup.into_workers(Instant::now())?, socket, drain_timeout, hands_over)?;
        #[cfg(feature = "admin")]
        let server = server.with_admin(admin, token)?;
        #[cfg(feature = "agones")]
        let server = server.with_agones(agones)?;
        Ok(server)
    }

    /// [`Self::bind`], then [`Server::serve`].
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime with I/O enabled.
    pub async fn serve(self) -> Result<(), ServeError> {
        self.bind()?.serve().await
    }

    /// [`Self::serve`] for a `main` that has no runtime. It blocks until the server has stopped.
    ///
    /// # Panics
    ///
    /// Inside a tokio runtime.
    pub fn run(self) -> Result<(), ServeError> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(ServeError::System)?;
        runtime.block_on(self.serve())
    }

    pub(crate) fn new(rules: Rules) -> Self {
        Self {
            rules,
            listen: (Ipv4Addr::LOCALHOST, 4433).into(),
            #[cfg(feature = "admin")]
            admin: None,
            #[cfg(feature = "admin")]
            inspector_token: None,
            workers: thread::available_parallelism().map_or(1, usize::from),
            seed: None,
            room: RoomConfig::default(),
            extensions: Extensions::default(),
            level: None,
            logic: Box::new(|_| Box::new(DefaultLogic)),
            certificate: None,
            browsers: true,
            origins: Vec::new(),
            verifier: None,
            allow_anonymous: false,
            limits: Limits::default(),
            drain_timeout: Duration::from_secs(25),
            store: None,
            state: None,
            hands_over: false,
            record: None,
            replay: None,
            #[cfg(feature = "agones")]
            agones: None,
        }
    }

    pub(crate) fn into_workers(self, now: Instant) -> Result<Vec<Worker>, ServeError> {
        self.into_setup()?.into_workers(now)
    }

    fn into_setup(self) -> Result<Setup, ServeError> {
        self.check_ranges()?;
        if self.hands_over && self.state.is_none() {
            return Err(ServeError::Setting("a server can hand its rooms over only through a state folder".to_owned()));
        }
        let anonymous = self.allow_anonymous || self.verifier.is_none();
        if anonymous && !self.allow_anonymous && !self.listen.ip().to_canonical().is_loopback() {
            return Err(ServeError::Unprotected(self.listen));
        }
        let origins = Origins::new(&self.origins)?;
        let rules = share_rules(&self.rules, &self.room, &self.limits)?;
        let config = RoomConfig { idle_timeout: self.limits.idle_timeout, ..self.room };
        let rooms = RoomFactory {
            rules: Mutex::new(rules.clone()),
            config,
            extensions: self.extensions,
            level: self.level,
            logic: self.logic,
            recordings: self.record.map(|(folder, budget)| Recordings::start(&folder, budget)).transpose()?,
        };
        rooms.replace_rules(rules)?;
        Ok(Setup {
            workers: self.workers as u16,
            seed: self.seed,
            limits: self.limits,
            drain_timeout: self.drain_timeout,
            certificate: self.certificate,
            browsers: self.browsers.then_some(origins),
            verifier: self.verifier,
            anonymous,
            rooms,
            store: self.store.map(|store| store.into_inner().unwrap_or_else(PoisonError::into_inner)),
            state: self.state.as_deref().map(StateFolder::open).transpose()?,
            replay: self.replay,
        })
    }

    fn check_ranges(&self) -> Result<(), ServeError> {
        let Limits { max_players, max_handshakes, max_per_address, max_load, .. } = self.limits;
        check_range("the number of workers", self.workers, 1..=1_024)?;
        check_range("the room size", self.room.max_players, 1..=1_000_000)?;
        check_range("the view distance", self.room.view_distance, 1.0..=f32::INFINITY)?;
        check_range("the work per tick", self.room.work_per_tick, 1_000..=u64::MAX)?;
        check_range("the grace period", self.room.grace, Duration::ZERO..=24 * HOUR)?;
        check_range("the drain timeout", self.drain_timeout, Duration::ZERO..=24 * HOUR)?;
        check_range("the hello timeout", self.limits.hello_timeout, Duration::from_millis(100)..=HOUR)?;
        check_range("the idle timeout", self.limits.idle_timeout, Duration::from_secs(2)..=HOUR)?;
        #[cfg(feature = "agones")]
        if let Some(agones) = &self.agones {
            check_range("the join timeout", agones.join_timeout, Duration::from_millis(100)..=24 * HOUR)?;
        }
        check_range("the limit on players", max_players, 1..=1_000_000)?;
        check_range("the limit on spectators", self.limits.max_spectators, 0..=1_000_000)?;
        check_range("the spectators' delay", self.room.spectator_delay, Duration::ZERO..=HOUR / 6)?;
        if let Some((_, budget)) = self.record {
            check_range("the budget for recordings, in bytes,", budget, 1 << 20..=u64::MAX >> 1)?;
        }
        check_range("the limit on handshakes", max_handshakes, 1..=1_000_000)?;
        check_range("the limit on connections from an address", max_per_address, 1..=usize::MAX)?;
        check_range("the limit on load", max_load, 0.01..=1.0)
    }
}

impl fmt::Debug for ServerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerBuilder")
            .field("game", &self.rules.name())
            .field("listen", &self.listen)
            .finish_non_exhaustive()
    }
}
