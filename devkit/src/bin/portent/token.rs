//! Keys, and the tokens that admit players.

use std::{
    fs::{self, OpenOptions},
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use clap::Subcommand;
use portent_server::{Claims, TokenSigner, internal::read_small_file};

use crate::CommandResult;

#[derive(Subcommand)]
pub enum Token {
    /// Writes a new pair of keys: token.key signs tokens, and token.pub lets a server verify them
    Keygen {
        /// The folder to write them in, which is made if need be
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Prints a token that admits one player to one room
    Sign {
        /// The private key, as a PEM file
        #[arg(long, value_name = "FILE", default_value = "token.key")]
        key: PathBuf,
        /// The key's name in a JWKS
        #[arg(long, value_name = "NAME")]
        kid: Option<String>,
        /// The player's id. A later connection with the same one resumes their entity
        #[arg(long)]
        player: String,
        /// The room's name
        #[arg(long)]
        room: String,
        /// The room's kind, from the game's `[rooms]`
        #[arg(long, value_name = "KIND")]
        room_kind: Option<String>,
        /// Admit a spectator, who has no entity
        #[arg(long)]
        spectator: bool,
        /// A claim of the game's own, for the room's logic; give it once for each
        #[arg(long = "claim", value_name = "NAME=TEXT", value_parser = claim)]
        claims: Vec<(String, String)>,
        /// Which servers accept it
        #[arg(long, default_value = "portent")]
        audience: String,
        /// How long it can be used to join
        #[arg(long, value_name = "TIME", default_value = "5m", value_parser = humantime::parse_duration)]
        valid_for: Duration,
    },
}

impl Token {
    pub fn run(&self, out: &mut impl Write) -> CommandResult {
        match self {
            Self::Keygen { dir } => keygen(dir, out),
            Self::Sign { key, kid, player, room, room_kind, spectator, claims: own, audience, valid_for } => {
                let pem = read_small_file(key)?;
                let signer = TokenSigner::from_pem(&pem).map_err(|error| format!("{}: {error}", key.display()))?;
                let signer = kid.iter().fold(signer, |signer, id| signer.key_id(id));
                let claims = Claims::new(player, room).audience(audience).valid_for(*valid_for);
                let claims = if *spectator { claims.for_spectator() } else { claims };
                let claims = room_kind.iter().fold(claims, |claims, kind| claims.with_room_kind(kind));
                let claims = own.iter().fold(claims, |claims, (name, value)| claims.with_claim(name, value));
                writeln!(out, "{}", signer.sign(&claims)?)?;
                Ok(true)
            }
        }
    }
}

fn claim(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a text")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn keygen(folder: &Path, out: &mut impl Write) -> CommandResult {
    let signer = TokenSigner::generate()?;
    let private = folder.join("token.key");
    let public = folder.join("token.pub");
    for path in [&private, &public] {
        if path.symlink_metadata().is_ok() {
            return Err(format!("{} already exists, and is never overwritten", path.display()).into());
        }
    }
    fs::create_dir_all(folder).map_err(|error| format!("cannot make {}: {error}", folder.display()))?;
    let write = |path: &Path, pem: &str, mode: u32| {
        write_new(path, pem, mode).map_err(|error| format!("cannot write {}: {error}", path.display()))
    };
    write(&private, &signer.private_pem(), 0o600)?;
    write(&public, &signer.public_pem(), 0o644)?;
    writeln!(out, "wrote {}, which signs tokens; keep it secret", private.display())?;
    writeln!(out, "wrote {}, which verifies them; give it to each server", public.display())?;
    Ok(true)
}

/// The file has its mode from the start, so a private key is never readable by others.
fn write_new(path: &Path, text: &str, #[cfg_attr(not(unix), expect(unused_variables))] mode: u32) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    options.write(true).create_new(true).open(path)?.write_all(text.as_bytes())
}
