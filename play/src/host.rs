//! A server of the client's own, on loopback, with bots.

use std::{
    net::{Ipv4Addr, SocketAddr},
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use portent_client::{Client, ConnectError, Rules, Trust};
use portent_content::{Severity, Watcher};
use portent_server::{Claims, Limits, Recording, Server, ServerBuilder, TokenSigner};

use crate::{Result, bot::Bot};

/// The bots play at about 60 frames a second, as a person would.
const BOT_FRAME: Duration = Duration::from_millis(15);
/// A save is loaded at the second look after it, which still feels immediate.
const WATCH_EVERY: Duration = Duration::from_millis(150);

const RECORDINGS_BYTES: u64 = 1 << 30;
/// How long a spectator waits for the bots to open their room.
const OPENING_TIME: Duration = Duration::from_secs(20);

/// The games that are built in.
const SAMPLES: [(&str, Sample); 2] = [("arena", portent_content::arena), ("lanes", portent_content::lanes)];

type Sample = fn() -> Rules;

/// What to play.
#[derive(Default)]
pub struct Match {
    /// A path, which is watched, or the name of a sample. With none, it is the first sample.
    pub game: Option<PathBuf>,
    pub bots: u8,
    pub admin: Option<SocketAddr>,
    /// The folder to record it into.
    pub record: Option<PathBuf>,
    /// The bots play alone, and the host's own client is a spectator.
    pub is_watched: bool,
}

/// Dropping it stops the bots and the server.
pub struct Host {
    address: String,
    trust: Trust,
    /// That of the host's own client. It is empty for a player.
    token: String,
    errors: Receiver<String>,
    /// The background thread, and a sender that stops it when dropped.
    running: Option<(Sender<()>, JoinHandle<()>)>,
}

/// The server, the bots and the watcher of the files, on a thread of their own.
struct Background {
    server: Server,
    bots: Vec<Bot>,
    files: Option<Watcher>,
    errors: SyncSender<String>,
}

impl Host {
    pub fn start(&Match { ref game, bots, admin, ref record, is_watched }: &Match) -> Result<Self> {
        if is_watched && bots == 0 {
            return Err("without bots there is nothing to watch".into());
        }
        let (rules, files) = load(game.as_deref())?;
        let signer = TokenSigner::generate()?;
        let server = Server::builder(rules).room_size(usize::from(bots) + usize::from(!is_watched));
        let server = record.iter().fold(server, |server, folder| server.record(folder, RECORDINGS_BYTES));
        let mut host =
            Self::run(server.token_key(signer.verifier()).allow_anonymous(true), admin, files, bots, is_watched)?;
        if is_watched {
            host.token =
                signer.sign(&Claims::new("spectator", "#1").for_spectator().valid_for(Duration::from_secs(86_400)))?;
        }
        Ok(host)
    }

    pub fn replay(file: &Path, admin: Option<SocketAddr>) -> Result<Self> {
        let naming = |error| format!("{}: {error}", file.display());
        let recording = Recording::open(file).map_err(naming)?;
        let files = recording.files().map_err(naming)?.ok_or("the recording holds no game files")?;
        Self::run(Server::builder(portent_content::load_files(&files)?).replay(&recording), admin, None, 0, false)
    }

    fn run(
        server: ServerBuilder,
        admin: Option<SocketAddr>,
        files: Option<Watcher>,
        bots: u8,
        awaits_room: bool,
    ) -> Result<Self> {
        let mut limits = Limits::default();
        limits.max_load = 1.0; // However busy the machine is, its own player gets in.
        let mut server = server.listen((Ipv4Addr::LOCALHOST, 0).into()).limits(limits).workers(1);
        if let Some(admin) = admin {
            server = server.admin(admin);
        }
        let server = server.bind()?;
        if let Some(admin) = server.admin_addr() {
            println!("inspector on http://{admin}");
        }

        let address = server.local_addr().to_string();
        let trust = Trust::fingerprint(&server.fingerprint().to_string())?;
        let (report, errors) = mpsc::sync_channel(4);
        let mut host = Self { address, trust, token: String::new(), errors, running: None };
        let bots = (0..bots).map(|seed| Ok(Bot::new(host.connect()?, seed.into()))).collect::<Result<_>>()?;
        let (stop, stopped) = mpsc::channel();
        let mut background = Background { server, bots, files, errors: report };
        let deadline = Instant::now() + OPENING_TIME;
        while awaits_room && background.server.metrics().rooms == 0 && Instant::now() < deadline {
            background.bots.iter_mut().for_each(|bot| bot.update(BOT_FRAME.as_secs_f32()));
            thread::sleep(BOT_FRAME);
        }
        host.running =
            Some((stop, thread::Builder::new().name("bots".into()).spawn(move || background.run(&stopped))?));
        Ok(host)
    }

    pub fn connect(&self) -> std::result::Result<Client, ConnectError> {
        Client::builder().token(&self.token).connect(&self.address, &self.trust)
    }

    /// In a line, why the last save was not taken. Standard error has the whole report.
    pub fn poll_error(&self) -> Option<String> {
        self.errors.try_recv().ok()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

impl Background {
    fn run(mut self, stopped: &Receiver<()>) {
        let mut played = Instant::now();
        let mut watched = Instant::now();
        while stopped.recv_timeout(BOT_FRAME) == Err(RecvTimeoutError::Timeout) {
            let elapsed = played.elapsed();
            played += elapsed;
            for bot in &mut self.bots {
                bot.update(elapsed.as_secs_f32());
            }
            if watched.elapsed() >= WATCH_EVERY {
                self.follow_files();
                watched = Instant::now();
            }
        }
        for bot in self.bots {
            bot.leave();
        }
    }

    fn follow_files(&mut self) {
        let Some(saved) = self.files.as_mut().and_then(Watcher::poll) else { return };
        let (report, summary) = match saved.map(|rules| self.server.restart(&rules)) {
            Ok(Ok(())) => return,
            Ok(Err(error)) => (error.to_string(), error.to_string()),
            Err(error) => {
                let first = error.report().diagnostics().iter().find(|it| it.severity() == Severity::Error);
                (error.to_string(), first.map(|it| it.message().to_owned()).unwrap_or_default())
            }
        };
        eprintln!("the old rules stay\n{report}");
        _ = self.errors.try_send(summary);
    }
}

fn load(game: Option<&Path>) -> Result<(Rules, Option<Watcher>)> {
    let Some(path) = game else { return Ok((SAMPLES[0].1(), None)) };
    if !path.exists() {
        let Some((_, sample)) = SAMPLES.iter().find(|(name, _)| path == Path::new(name)) else {
            let names = SAMPLES.map(|(name, _)| name).join(" and ");
            return Err(format!("{} is no file or folder, and the sample games are {names}", path.display()).into());
        };
        return Ok((sample(), None));
    }
    let mut files = Watcher::new(path);
    let rules = files.load().map_err(|error| format!("the game cannot be loaded\n{error}"))?;
    Ok((rules, Some(files)))
}
