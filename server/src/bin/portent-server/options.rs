//! The command line, its `PORTENT_*` variables and the settings file.

use std::{
    ffi::OsString,
    net::SocketAddr,
    path::{Path, PathBuf},
    time::Duration,
};

use clap::{
    ArgAction, ArgMatches, CommandFactory, FromArgMatches, Parser, ValueEnum, ValueHint, builder::BoolishValueParser,
    parser::ValueSource,
};
use humantime::parse_duration;
use portent_server::{
    Limits, RoomConfig,
    internal::{is_address, read_small_file},
};

use crate::Result;

/// Serves a Portent game over QUIC.
///
/// A flag overrides its variable, and both override the settings file. SIGHUP reads the game, the token keys and the
/// certificate again; the last two are also read when their files change.
#[derive(Debug, Parser)]
#[command(name = "portent-server", version)]
pub struct Options {
    /// The game: a TOML file or a folder of them [default: the built-in arena]
    #[arg(long, env = "PORTENT_GAME", value_name = "PATH")]
    pub game: Option<PathBuf>,
    /// Restart the rooms whenever a file of the game is saved, for development
    #[arg(long, env = "PORTENT_WATCH", value_name = "BOOL")]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, value_parser = BoolishValueParser::new())]
    #[arg(default_value = "false", default_missing_value = "true", hide_possible_values = true)]
    pub watch: bool,
    /// Keep characters there: an SQLite file, or postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(long, env = "PORTENT_STORE", value_name = "FILE|URL", hide_env_values = true)]
    pub store: Option<PathBuf>,
    /// Keep checkpoints and the server's own certificate in this folder, and take up the rooms in it
    #[arg(long, env = "PORTENT_STATE", value_name = "DIR")]
    pub state: Option<PathBuf>,
    /// On SIGTERM, checkpoint every room and exit at once, for the next server to go on with
    #[arg(long, env = "PORTENT_HAND_OVER", value_name = "BOOL")]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, value_parser = BoolishValueParser::new())]
    #[arg(default_value = "false", default_missing_value = "true", hide_possible_values = true)]
    pub hand_over: bool,
    /// Record each room into a file in this folder
    #[arg(long, env = "PORTENT_RECORD", value_name = "DIR")]
    pub record: Option<PathBuf>,
    /// The most mebibytes of recordings in that folder; past it, the oldest are removed
    #[arg(long, env = "PORTENT_RECORD_BUDGET", value_name = "MIB", default_value_t = 10_240)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub record_budget: u32,
    /// Where players connect, over UDP
    #[arg(long, env = "PORTENT_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:4433", value_parser = address)]
    pub listen: SocketAddr,
    /// Where the inspector, /healthz, /readyz and /metrics are served, or `off`
    #[arg(long, env = "PORTENT_ADMIN", value_name = "ADDR", default_value = "127.0.0.1:4480", value_parser = admin)]
    pub admin: AdminAddress,
    /// A file with the secret that the inspector asks for; off loopback it stays shut without one
    #[arg(long, env = "PORTENT_INSPECTOR_TOKEN", value_name = "FILE", hide_env_values = true)]
    pub inspector_token: Option<PathBuf>,
    /// A TOML file whose keys are the names of these flags
    #[arg(long, env = "PORTENT_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Threads that run rooms [default: one for each core]
    #[arg(long, env = "PORTENT_WORKERS", value_name = "N")]
    pub workers: Option<usize>,
    /// How long rooms may go on after SIGTERM
    #[arg(long, env = "PORTENT_DRAIN_TIMEOUT", value_name = "TIME", default_value = "25s", value_parser = parse_duration)]
    pub drain_timeout: Duration,
    /// What to log: a level, or a filter such as `warn,portent_server=debug`
    #[arg(long, env = "PORTENT_LOG", value_name = "FILTER", default_value = "info")]
    pub log: String,
    /// The form of log lines
    #[arg(long, env = "PORTENT_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,

    /// The most players in a room
    #[arg(help_heading = "Rooms", long, env = "PORTENT_ROOM_SIZE", value_name = "N")]
    #[arg(default_value_t = RoomConfig::default().max_players)]
    pub room_size: usize,
    /// Updates a second [default: the game's tick rate]
    #[arg(help_heading = "Rooms", long, env = "PORTENT_SEND_RATE", value_name = "HZ")]
    pub send_rate: Option<u32>,
    /// How long a disconnected player's entity waits for them
    #[arg(help_heading = "Rooms", long, env = "PORTENT_GRACE", value_name = "TIME")]
    #[arg(default_value = "30s", value_parser = parse_duration)]
    pub grace: Duration,
    /// How far players see other entities
    #[arg(help_heading = "Rooms", long, env = "PORTENT_VIEW_DISTANCE", value_name = "METRES")]
    #[arg(default_value_t = RoomConfig::default().view_distance)]
    pub view_distance: f32,
    /// The work that a room's tick may do; a room that stays over it is closed
    #[arg(help_heading = "Rooms", long, env = "PORTENT_WORK_PER_TICK", value_name = "UNITS")]
    #[arg(default_value_t = RoomConfig::default().work_per_tick)]
    pub work_per_tick: u64,
    /// How far behind the game its spectators are
    #[arg(help_heading = "Rooms", long, env = "PORTENT_SPECTATOR_DELAY", value_name = "TIME")]
    #[arg(default_value = "0s", value_parser = parse_duration)]
    pub spectator_delay: Duration,

    /// The certificate chain, as PEM [default: a new, self-signed certificate]
    #[arg(help_heading = "Admission", long, env = "PORTENT_CERT", value_name = "FILE")]
    pub cert: Option<PathBuf>,
    /// The certificate's private key, as PEM
    #[arg(help_heading = "Admission", long, env = "PORTENT_KEY", value_name = "FILE", hide_env_values = true)]
    pub key: Option<PathBuf>,
    /// The public keys that verify players' tokens, as PEM or a JWKS
    #[arg(help_heading = "Admission", long, env = "PORTENT_TOKEN_KEY", value_name = "FILE", hide_env_values = true)]
    pub token_key: Option<PathBuf>,
    /// The audience that tokens must name
    #[arg(help_heading = "Admission", long, env = "PORTENT_AUDIENCE", value_name = "NAME", default_value = "portent")]
    pub audience: String,
    /// Admit players without a token, even off loopback or beside a token key
    #[arg(help_heading = "Admission", long, env = "PORTENT_ALLOW_ANONYMOUS", value_name = "BOOL")]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, value_parser = BoolishValueParser::new())]
    #[arg(default_value = "false", default_missing_value = "true", hide_possible_values = true)]
    pub allow_anonymous: bool,
    /// Take browsers too, by WebTransport on the same port
    #[arg(help_heading = "Admission", long, env = "PORTENT_BROWSERS", value_name = "BOOL")]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, value_parser = BoolishValueParser::new())]
    #[arg(default_value = "true", default_missing_value = "true", hide_possible_values = true)]
    pub browsers: bool,
    /// The origins whose pages may connect, between commas [default: any]
    #[arg(help_heading = "Admission", long, env = "PORTENT_ORIGINS", value_name = "URLS", value_delimiter = ',')]
    pub origins: Vec<String>,

    /// Take part in an Agones fleet, through the sidecar on AGONES_SDK_HTTP_PORT
    #[arg(help_heading = "Agones", long, env = "PORTENT_AGONES", value_name = "BOOL")]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, value_parser = BoolishValueParser::new())]
    #[arg(default_value = "false", default_missing_value = "true", hide_possible_values = true)]
    pub agones: bool,
    /// How long an allocated room waits for its first player
    #[arg(help_heading = "Agones", long, env = "PORTENT_AGONES_JOIN_TIMEOUT", value_name = "TIME")]
    #[arg(default_value = "60s", value_parser = parse_duration)]
    pub agones_join_timeout: Duration,

    /// Players in all rooms
    #[arg(help_heading = "Limits", long, env = "PORTENT_MAX_PLAYERS", value_name = "N")]
    #[arg(default_value_t = Limits::default().max_players)]
    pub max_players: usize,
    /// Spectators in all rooms
    #[arg(help_heading = "Limits", long, env = "PORTENT_MAX_SPECTATORS", value_name = "N")]
    #[arg(default_value_t = Limits::default().max_spectators)]
    pub max_spectators: usize,
    /// Connections that have not yet said hello
    #[arg(help_heading = "Limits", long, env = "PORTENT_MAX_HANDSHAKES", value_name = "N")]
    #[arg(default_value_t = Limits::default().max_handshakes)]
    pub max_handshakes: usize,
    /// Connections from one IPv4 address or IPv6 /64; loopback is exempt
    #[arg(help_heading = "Limits", long, env = "PORTENT_MAX_PER_ADDRESS", value_name = "N")]
    #[arg(default_value_t = Limits::default().max_per_address)]
    pub max_per_address: usize,
    /// Packets a second from one connection
    #[arg(help_heading = "Limits", long, env = "PORTENT_MAX_PACKET_RATE", value_name = "N")]
    #[arg(default_value_t = Limits::default().max_packet_rate)]
    pub max_packet_rate: u32,
    /// The share of its time that a worker may be busy before it takes no new players
    #[arg(help_heading = "Limits", long, env = "PORTENT_MAX_LOAD", value_name = "SHARE")]
    #[arg(default_value_t = Limits::default().max_load)]
    pub max_load: f64,
    /// The time from a connection's first packet to its hello
    #[arg(help_heading = "Limits", long, env = "PORTENT_HELLO_TIMEOUT", value_name = "TIME")]
    #[arg(default_value = "5s", value_parser = parse_duration)]
    pub hello_timeout: Duration,
    /// The silence that ends a connection
    #[arg(help_heading = "Limits", long, env = "PORTENT_IDLE_TIMEOUT", value_name = "TIME")]
    #[arg(default_value = "10s", value_parser = parse_duration)]
    pub idle_timeout: Duration,
}

#[derive(Clone, Copy, Debug)]
pub struct AdminAddress(pub Option<SocketAddr>);

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

impl Options {
    /// Exits with clap's message if a flag or a variable is wrong.
    pub fn read() -> Result<Self> {
        let mut arguments: Vec<OsString> = std::env::args_os().collect();
        let given = Self::command().get_matches_from(&arguments);
        let Some(path) = given.get_one::<PathBuf>("config") else { return Ok(Self::from_arg_matches(&given)?) };
        let bytes = read_small_file(path)?;
        let flags = file_as_flags(path, &bytes, &given).map_err(|error| format!("{}: {error}", path.display()))?;
        arguments.splice(1..1, flags);
        Ok(Self::parse_from(arguments))
    }
}

/// The flags that say what the file says, without those that are `given` already. So there is one list of settings,
/// and one parser for each.
fn file_as_flags(path: &Path, bytes: &[u8], given: &ArgMatches) -> Result<Vec<OsString>> {
    let table: toml::Table =
        str::from_utf8(bytes).map_err(|_| "the file is not UTF-8")?.parse().map_err(locate(bytes))?;
    let command = Options::command();
    let mut flags = Vec::new();
    for (key, value) in &table {
        let name = key.replace('_', "-");
        let setting =
            (command.get_arguments().find(|setting| setting.get_long() == Some(&name) && name != "config"))
                .ok_or_else(|| format!("there is no setting {key:?}; the keys are the flags that --help lists"))?;
        let mut flag = OsString::from(format!("--{name}="));
        match value {
            toml::Value::String(text) if setting.get_value_hint() == ValueHint::AnyPath && !is_address(text) => {
                flag.push(path.with_file_name("").join(text));
            }
            toml::Value::String(text) => flag.push(text),
            toml::Value::Integer(_) | toml::Value::Float(_) | toml::Value::Boolean(_) => flag.push(value.to_string()),
            _ => return Err(format!("{key} must be text, a number or a boolean").into()),
        }
        if name != *key && table.contains_key(&name) {
            return Err(format!("{name} is set twice").into());
        }
        if let Err(error) =
            Options::command().mut_args(|setting| setting.env(None)).try_get_matches_from([&"".into(), &flag])
        {
            return Err(error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").into());
        }
        if matches!(given.value_source(setting.get_id().as_str()), None | Some(ValueSource::DefaultValue)) {
            flags.push(flag);
        }
    }
    Ok(flags)
}

/// Names the line without quoting it: the file may be a key that was given by mistake.
fn locate(bytes: &[u8]) -> impl Fn(toml::de::Error) -> String {
    move |error| {
        let before = bytes.iter().take(error.span().map_or(0, |span| span.start));
        format!("line {}: {}", before.filter(|&&byte| byte == b'\n').count() + 1, error.message())
    }
}

fn address(text: &str) -> std::result::Result<SocketAddr, &'static str> {
    text.parse().map_err(|_| "expected an IP address and a port, such as 127.0.0.1:4433 or [::]:4433")
}

fn admin(text: &str) -> std::result::Result<AdminAddress, &'static str> {
    if text == "off" { Ok(AdminAddress(None)) } else { Ok(AdminAddress(Some(address(text)?))) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_flag_has_its_variable_and_its_line_in_the_manual() {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/server.md")).unwrap();
        for setting in Options::command().get_arguments() {
            let flag = setting.get_long().unwrap();
            assert_eq!(setting.get_env().unwrap(), &*format!("PORTENT_{}", flag.to_uppercase().replace('-', "_")));
            assert!(manual.contains(&format!("| `--{flag}")), "--{flag} is not in the manual");
        }
    }

    #[test]
    fn the_defaults_are_those_of_the_library() {
        let defaults = Options::command().mut_args(|setting| setting.env(None)).get_matches_from([""]);
        let options = Options::from_arg_matches(&defaults).unwrap();
        assert_eq!((crate::limits(&options), options.grace), (Limits::default(), RoomConfig::default().grace));
        assert_eq!(options.agones_join_timeout, crate::AgonesConfig::new(1).join_timeout);
    }
}
