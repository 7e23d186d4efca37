//! `portent replay`.

mod compare;
mod scenario;

use std::{
    error::Error,
    io::{self, Write},
    net::SocketAddr,
    path::PathBuf,
    time::{Duration, Instant},
};

use clap::{ArgGroup, Args};
use portent_devkit::internal::printable;
use portent_server::{LogLine, Playback, Recording, ReplayError, Server};
use portent_sim::{SavedError, SetupError};

use crate::CommandResult;

/// More than this are counted, and not listed.
const LISTED_MAX: usize = 20;

#[derive(Args)]
#[command(group = ArgGroup::new("mode").args(["log", "scenario", "serve"]))]
pub struct Replay {
    /// A file that `portent-server --record` wrote
    file: PathBuf,
    /// Play the same inputs under these rules. Alone, it shows the first thing that differs
    #[arg(long, value_name = "PATH")]
    game: Option<PathBuf>,
    /// Begin this far into the recording, such as 90s or 1m30s
    #[arg(long, value_name = "T", value_parser = time, conflicts_with = "serve")]
    from: Option<Duration>,
    /// End this far into it
    #[arg(long, value_name = "T", value_parser = time, conflicts_with = "serve")]
    to: Option<Duration>,
    /// Print the combat log: each change, with its cause
    #[arg(long)]
    log: bool,
    /// Only what happens to this player, or what they cause; or an entity, as `minion#12` or `12`
    #[arg(long, value_name = "NAME", requires = "log")]
    entity: Option<String>,
    /// Print each line of the log as JSON
    #[arg(long, requires = "log")]
    json: bool,
    /// Write a scenario that expects what happened: a .toml file for the game's folder, or a new folder with the game
    #[arg(long, value_name = "OUT", conflicts_with = "game")]
    scenario: Option<PathBuf>,
    /// Serve it to clients as spectators, and to the inspector
    #[arg(long)]
    serve: bool,
    /// Where clients connect. Whoever can reach it sees the whole match
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:4433", requires = "serve")]
    listen: SocketAddr,
    /// Where the inspector is served
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:4480", requires = "serve")]
    admin: SocketAddr,
}

/// A number alone is seconds, as the log prints them.
fn time(text: &str) -> Result<Duration, String> {
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).map_err(|error| error.to_string()),
        Err(_) => humantime::parse_duration(text).map_err(|error| error.to_string()),
    }
}

fn seconds(time: Duration) -> String {
    format!("{:.3}s", time.as_millis() as f64 / 1e3)
}

impl Replay {
    pub fn run(&self, out: &mut impl Write) -> CommandResult {
        self.play(out).map_err(|error| match error.downcast_ref() {
            Some(ReplayError::Saved(SavedError::Setup(SetupError::MissingExtension { .. }))) => {
                format!("{}: {error}; play it from Rust, with `Playback`", self.file.display()).into()
            }
            Some(_) => format!("{}: {}", self.file.display(), printable(&error.to_string())).into(),
            None => error,
        })
    }

    fn play(&self, out: &mut impl Write) -> CommandResult {
        let recording = Recording::open(&self.file)?;
        let length = recording.length();
        let (from, to) = (self.from.unwrap_or_default(), self.to.map_or(length, |to| to.min(length)));
        if from > to {
            return Err(format!("--from is past {}, where the stretch ends", seconds(to)).into());
        }
        let own = recording.files()?.map(|files| portent_content::load_files(&files)).transpose()?;
        let given = self.game.as_ref().map(portent_content::load).transpose()?;
        let (rules, edited) = match (own, given) {
            (Some(own), edited) => (own, edited),
            (None, Some(given)) => (given, None),
            (None, None) => return Err("the recording holds no game files; give them with --game".into()),
        };
        if self.serve {
            if edited.is_some() {
                return Err("--serve shows the match as it was, so it takes --game only if the file has no game".into());
            }
            let server = Server::builder(rules).replay(&recording).listen(self.listen).admin(self.admin);
            server.allow_anonymous(true).workers(1).run()?;
            return Ok(true);
        }
        let mut playback = match edited.as_ref().filter(|_| self.log) {
            Some(edited) => Playback::edited(&recording, &rules, recording.world(edited)?)?,
            None => Playback::new(&recording, recording.world(&rules)?)?,
        };
        if self.log {
            // What happened at `from` is in the tick that ends there.
            let tick = Duration::from_millis(1000_u32.div_ceil(rules.tick_rate().get()).into());
            playback.seek(from.saturating_sub(tick))?;
            return self.print_log(playback, to, out);
        }
        playback.seek(from)?;
        match (&self.scenario, &edited) {
            (Some(path), _) => scenario::write(playback, to, path, out),
            (None, Some(edited)) => compare::run(playback, edited, to, out),
            (None, None) => summarise(playback, to, out),
        }
    }

    fn print_log(&self, mut playback: Playback, to: Duration, out: &mut impl Write) -> CommandResult {
        let wanted = self.entity.as_deref();
        // `#3` alone is an anonymous player's name.
        let numbered = wanted.map(|it| it.split_once('#').filter(|it| !it.0.is_empty()).map_or(it, |it| it.1).parse());
        let is_wanted = |line: &LogLine| {
            let is = |number: u32, name: &str| wanted.is_none_or(|it| it == name) || numbered == Some(Ok(number));
            is(line.entity, &line.name) || line.source.zip(line.source_name.as_deref()).is_some_and(|it| is(it.0, it.1))
        };
        let mut out = io::BufWriter::new(out);
        let mut printed = 0;
        while playback.position() < to && playback.step()? {
            for line in playback.log().filter(is_wanted) {
                printed += 1;
                if self.json {
                    writeln!(out, "{}", serde_json::to_string(&line)?)?;
                } else {
                    writeln!(out, "{:9.3}s  {}", line.seconds, printable(&line.to_string()))?;
                }
            }
        }
        out.flush()?;
        if let Some(name) = self.entity.as_ref().filter(|_| printed == 0) {
            let players = players(playback.recording());
            return Err(format!("the stretch has nothing of {name:?}; the players are {players}").into());
        }
        if let Some(&first) = playback.differences().first() {
            writeln!(io::stderr(), "warning: the simulation differs from the recording, first by {}", seconds(first))?;
        }
        Ok(playback.differences().is_empty())
    }
}

fn players(recording: &Recording) -> String {
    let mut names: Vec<_> = recording.players().map(|(name, _)| printable(name)).collect();
    names.sort();
    names.dedup();
    let more = names.len().saturating_sub(LISTED_MAX);
    names.truncate(LISTED_MAX);
    names.extend((more > 0).then(|| format!("and {more} more")));
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

fn summarise(mut playback: Playback, to: Duration, out: &mut impl Write) -> Result<bool, Box<dyn Error>> {
    let (from, earlier_hashes, stopwatch) = (playback.position(), playback.hashes_compared(), Instant::now());
    while playback.position() < to && playback.step()? {}
    let pace = (playback.position() - from).div_duration_f64(stopwatch.elapsed());

    let (recording, world) = (playback.recording(), playback.world());
    let cut = if recording.is_cut_short() { "; the file is cut short there" } else { "" };
    writeln!(out, "game      {}, recorded by Portent {}", printable(recording.game()), printable(recording.release()))?;
    writeln!(out, "room      {}", printable(recording.room()))?;
    writeln!(out, "length    {}{cut}", seconds(recording.length()))?;
    writeln!(out, "players   {}", players(recording))?;
    if let Some(team) = world.winner() {
        writeln!(out, "winner    {}", printable(world.rules().team_name(team)))?;
    }
    writeln!(
        out,
        "played    from {} to {}, at {pace:.0} times real time",
        seconds(from),
        seconds(playback.position())
    )?;
    let differences = playback.differences();
    for &time in differences.iter().take(LISTED_MAX) {
        writeln!(out, "differs   in the second before {}", seconds(time))?;
    }
    match differences.len() {
        0 => writeln!(out, "hashes    all {} are equal", playback.hashes_compared() - earlier_hashes)?,
        count => writeln!(out, "hashes    stretches that differ: {count}; each ends at the next saved world")?,
    }
    Ok(differences.is_empty())
}
