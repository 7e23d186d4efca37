//! A playable client for the arena, on nothing but the public SDK.
//!
//! ```text
//! keyboard ─ Controls ─▶ game ─ Scene ─▶ draw
//!                         ▲▼
//!               portent_client::Client
//! ```
//!
//! `game` is the part to copy: it is all the use of the SDK, and needs no window. `draw` knows nothing of Portent.
//! `host` is the server of its own, with bots that play through the same [`game::Controls`].

mod bot;
mod draw;
mod game;
mod host;
mod keyboard;
mod scene;

use std::{error::Error, net::SocketAddr, path::PathBuf, process::ExitCode};

use clap::{Parser, value_parser};
use macroquad::prelude::*;
use portent_client::{Client, Trust};

use crate::{
    draw::Canvas,
    game::{Game, NetworkSettings},
    host::Host,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Plays Portent's arena: on a server of its own with bots, or on the one that --server names.
#[derive(Parser)]
#[command(name = "portent-play", version)]
struct Options {
    /// The server to join, as host:port
    #[arg(long, value_name = "ADDR", requires = "fingerprint", conflicts_with_all = ["bots", "game", "admin"])]
    server: Option<String>,
    /// The fingerprint that it printed
    #[arg(long, value_name = "HEX", requires = "server")]
    fingerprint: Option<String>,
    /// The admission token, if it asks for one
    #[arg(long, env = "PORTENT_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Milliseconds to add to the round trip
    #[arg(long, value_name = "MS", default_value_t = 100)]
    #[arg(value_parser = value_parser!(u32).range(..=i64::from(NetworkSettings::DELAY_MAX)))]
    delay: u32,
    /// Packets in a hundred to lose, each way
    #[arg(long, value_name = "PERCENT", default_value_t = 0)]
    #[arg(value_parser = value_parser!(u32).range(..=i64::from(NetworkSettings::LOSS_MAX)))]
    loss: u32,

    /// How many bots join
    #[arg(help_heading = "Its own server", long, value_name = "N", default_value_t = 5)]
    #[arg(value_parser = value_parser!(u8).range(..=31))]
    bots: u8,
    /// A copy of the arena to play; the match restarts whenever one of its files is saved
    #[arg(help_heading = "Its own server", long, value_name = "PATH")]
    game: Option<PathBuf>,
    /// Where to serve the inspector, such as 127.0.0.1:4480
    #[arg(help_heading = "Its own server", long, value_name = "ADDR")]
    admin: Option<SocketAddr>,
}

fn main() -> ExitCode {
    match run(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options) -> Result<()> {
    let (client, host) = match options.server.zip(options.fingerprint) {
        Some((address, fingerprint)) => {
            let client = Client::builder().token(options.token.unwrap_or_default());
            (client.connect(&address, &Trust::fingerprint(&fingerprint)?)?, None)
        }
        None => {
            let host = Host::start(options.game.as_deref(), options.bots, options.admin)?;
            (host.connect()?, Some(host))
        }
    };
    if cfg!(target_os = "linux") && std::env::var_os("DISPLAY").is_none() {
        return Err("there is no display: DISPLAY is not set".into());
    }
    let window = Conf {
        window_title: "Portent arena".into(),
        window_width: draw::SIZE.x as i32,
        window_height: draw::SIZE.y as i32,
        high_dpi: true,
        sample_count: 4,
        ..Conf::default()
    };
    let game = Game::new(client, NetworkSettings { delay: options.delay, loss: options.loss, prediction: true });
    macroquad::Window::from_config(window, play(game, host));
    Ok(())
}

async fn play(mut game: Game, host: Option<Host>) {
    let mut canvas = Canvas::new();
    prevent_quit();
    while !is_quit_requested() && !is_key_pressed(KeyCode::Escape) {
        canvas.fit_window();
        let cursor = draw::Map::new(game.floor()).to_ground(canvas.mouse());
        game.apply_settings(keyboard::adjust(game.settings()));
        game.update(&keyboard::controls(cursor), get_frame_time());
        if let Some(error) = host.as_ref().and_then(Host::poll_error) {
            game.warn("The old rules stay", error);
        }
        draw::frame(&canvas, &game.scene());
        next_frame().await;
    }
    game.leave();
}
