//! The options, checked against each other and with their files read. Making a plan sends nothing.

use std::{
    fmt,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use portent_client::{ConnectError, LinkConditions, Trust, internal::Destination};
use portent_server::{Claims, TokenSigner, internal::read_small_file};

use crate::{error::Error, host::Settings, misdeed::Misdeed, options::Options};

/// Few enough that a thread updates each of its bots on time.
const PLAYERS_PER_THREAD: usize = 500;
/// Handshakes cost both ends far more than play does, so a crowd that came all at once would measure only those.
const JOINS_PER_SECOND: u32 = 250;

pub struct Plan {
    /// None if the test starts a server of its own.
    pub server: Option<Destination>,
    /// The test's own server is the empty baseline, and the bots only exchange datagrams with it.
    pub empty: bool,
    /// The number of slots. A slot holds one bot at a time.
    pub players: usize,
    /// How many of the slots hold misbehaving bots.
    pub misbehaving: usize,
    pub threads: usize,
    pub seed: u64,
    pub link: LinkConditions,
    pub send_rate: Option<u32>,
    /// How long to measure, once all have joined.
    pub duration: Duration,
    /// About how long each bot stays. None if all stay to the end.
    pub stay: Option<Duration>,
    /// The game of the test's own server. None for the arena.
    game: Option<PathBuf>,
    room_size: usize,
    /// Signs the bots' tokens. None if they join without.
    signer: Option<TokenSigner>,
    audience: String,
}

impl Plan {
    pub fn new(options: &Options) -> Result<Self, Error> {
        let players = options.players as usize;
        let seed = options.seed.unwrap_or_else(|| fastrand::u32(..).into());
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let threads =
            options.threads.map_or(players.div_ceil(PLAYERS_PER_THREAD).min(cores), |threads| threads as usize);
        let signer = options.signing_key.as_deref().map(|path| read("--signing-key", path, TokenSigner::from_pem));
        Ok(Self {
            server: options.server.as_deref().map(|address| outside_server(address, options)).transpose()?,
            empty: false,
            players,
            misbehaving: misbehaving(options)?,
            threads: threads.min(players),
            seed,
            link: LinkConditions::default()
                .rtt(options.rtt)
                .jitter(options.jitter)
                .loss(options.loss as f32)
                .seed(seed),
            send_rate: options.send_rate,
            duration: options.duration,
            stay: options.churn,
            game: options.game.clone(),
            room_size: options.room_size as usize,
            signer: signer.transpose()?,
            audience: options.audience.clone(),
        })
    }

    pub fn honest(&self) -> usize {
        self.players - self.misbehaving
    }

    /// When a slot's first bot connects.
    pub fn arrival(&self, slot: usize) -> Duration {
        Duration::from_secs(slot as u64) / JOINS_PER_SECOND
    }

    /// What a slot's bots do wrong. Such slots are spread evenly, so that the honest share their rooms.
    pub fn misdeed(&self, slot: usize) -> Option<Misdeed> {
        // How many of the slots before this one misbehave.
        let before = |slot: usize| (slot as u64 * self.misbehaving as u64 / self.players as u64) as usize;
        (before(slot + 1) > before(slot)).then(|| Misdeed::ALL[before(slot) % Misdeed::ALL.len()])
    }

    /// The token of the test's `number`th bot. Numbers fill one room after another, because the seat of a player who
    /// vanished stays taken for a while.
    pub fn token(&self, number: usize) -> Option<String> {
        let player = format!("bot-{}-{number}", self.seed);
        let room = format!("load-{}-{}", self.seed, number / self.room_size);
        self.signer.as_ref()?.sign(&Claims::new(&player, &room).audience(&self.audience)).ok()
    }

    pub fn host_settings(&self) -> Settings {
        Settings {
            empty: self.empty,
            game: self.game.clone(),
            room_size: self.room_size,
            send_rate: self.send_rate,
            public_key: self.signer.as_ref().map(TokenSigner::public_pem),
            audience: self.audience.clone(),
        }
    }
}

fn outside_server(address: &str, options: &Options) -> Result<Destination, Error> {
    let trust = match (&options.fingerprint, &options.roots) {
        (Some(fingerprint), _) => Trust::fingerprint(fingerprint).map_err(Error::connect("--fingerprint"))?,
        (None, Some(path)) => read("--roots", path, Trust::roots)?,
        (None, None) => Trust::loopback(),
    };
    match Destination::new(address, &trust) {
        Ok(server) if server.is_loopback() || options.misbehaving == 0.0 => Ok(server),
        Ok(_) => Err(Error::MisbehavingElsewhere(address.to_owned())),
        Err(ConnectError::NotLoopback(host)) if options.misbehaving > 0.0 => Err(Error::MisbehavingElsewhere(host)),
        Err(ConnectError::NotLoopback(host)) => Err(Error::Unverified(host)),
        Err(error) => Err(Error::connect("--server")(error)),
    }
}

fn misbehaving(&Options { misbehaving: fraction, players, .. }: &Options) -> Result<usize, Error> {
    match (fraction * f64::from(players)).round() as u32 {
        0 if fraction > 0.0 => Err(Error::OneSided { fraction, players, lacking: "misbehaving" }),
        all if all == players => Err(Error::OneSided { fraction, players, lacking: "honest" }),
        count => Ok(count as usize),
    }
}

fn read<T, E: fmt::Display>(
    flag: &'static str,
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, E>,
) -> Result<T, Error> {
    let bytes = read_small_file(path).map_err(|problem| Error::File { flag, problem })?;
    parse(&bytes).map_err(|error| Error::file(flag, path, error.to_string()))
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    fn plan(flags: &str) -> Result<Plan, Error> {
        Plan::new(&Options::try_parse_from(["portent-loadtest"].into_iter().chain(flags.split(' '))).unwrap())
    }

    #[test]
    fn misbehaving_bots_stay_on_this_machine() {
        let pinned = format!("--fingerprint {}", "ab".repeat(32));
        for far in ["192.0.2.1:4433", "play.example:4433"] {
            assert!(plan(&format!("--server {far} {pinned}")).is_ok());
            for flags in
                [format!("--server {far} {pinned} --misbehaving 0.1"), format!("--server {far} --misbehaving 0.1")]
            {
                assert!(matches!(plan(&flags), Err(Error::MisbehavingElsewhere(_))), "{flags}");
            }
        }
        assert!(plan("--server 127.0.0.1:4433 --misbehaving 0.1").is_ok());
    }

    #[test]
    fn a_server_elsewhere_must_be_verified() {
        assert!(matches!(plan("--server 192.0.2.1:4433"), Err(Error::Unverified(_))));
    }

    #[test]
    fn a_tenth_of_the_slots_misbehave_one_to_a_room_and_in_every_way() {
        let plan = plan("--players 300 --misbehaving 0.1").unwrap();
        let slots: Vec<_> = (0..300).map(|slot| plan.misdeed(slot)).collect();
        assert!(slots.chunks(10).all(|room| room.iter().flatten().count() == 1));
        assert!(Misdeed::ALL.iter().all(|&misdeed| slots.contains(&Some(misdeed))));
        assert_eq!(plan.honest(), 270);
    }
}
