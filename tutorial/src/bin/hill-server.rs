//! `hill-server [ADDRESS]` serves king of the hill.

use std::{env, error::Error};

use portent_server::Server;
use portent_tutorial::{GAME, Match, extensions};

fn main() -> Result<(), Box<dyn Error>> {
    let address = env::args().nth(1).unwrap_or("127.0.0.1:4433".into());
    let rules = portent_content::load(GAME)?;
    Match::new(&rules)?;
    Server::builder(rules)
        .listen(address.parse()?)
        .extensions(&extensions())
        .room_size(Match::PLAYERS)
        .rooms(|room| Match::new(room.rules()).expect("the rules were checked at the start"))
        .run()?;
    Ok(())
}
