//! The trace is played once with a decoder for every viewer, and then timed against their recorded answers. The
//! decoders would otherwise empty the processor's caches between two ticks of the server.

use std::hash::{DefaultHasher, Hash, Hasher};

use portent_sim::EntityId;
use portent_workload::{ACK_DELAY, Figures, Meter, Random, Trace};

use super::{Options, client::Client, game::Game, server::Server};
use crate::{
    error::Error,
    system::{self, Scope},
};

pub struct Recording<'a> {
    options: &'a Options,
    game: Game,
    /// For each tick, the datagrams that have reached the server, each with the index of its viewer.
    commands: Vec<Vec<(usize, Vec<u8>)>>,
    /// A hash of all that the server sent.
    sent: u64,
    converged: bool,
}

impl<'a> Recording<'a> {
    pub fn make(options: &'a Options) -> Result<Self, Error> {
        let (game, mut trace) = (Game::new(options.moving), trace(options));
        let mut server = Server::new(&game, trace.actors(), trace.actors().len());
        let mut clients: Vec<_> = trace.actors().iter().map(|actor| Client::new(&game, actor.id)).collect();
        let mut luck = Random::for_loss(options.seed);
        let mut arrives = || !luck.chance(options.loss as f32);
        let (mut commands, mut sent) = (vec![Vec::new(); ACK_DELAY], DefaultHasher::new());

        while let Some(step) = trace.step() {
            server.tick(&step, trace.actors(), &commands[step.tick as usize])?;
            server.datagrams().for_each(|datagram| datagram.hash(&mut sent));
            for (viewer, datagram) in server.datagrams().filter(|_| arrives()) {
                clients[viewer].receive(datagram)?;
            }
            let answers = clients.iter_mut().map(|client| client.answer(step.tick)).enumerate();
            commands.push(answers.filter(|_| arrives()).collect());
        }
        let converged = clients.iter().all(|client| client.holds(&game, trace.actors()));
        Ok(Self { options, game, commands, sent: sent.finish(), converged })
    }

    pub fn measure(&self) -> Result<Figures, Error> {
        let (unwatched, _) = self.replay(false)?;
        let (watched, sent) = self.replay(true)?;
        // What was timed must be, byte for byte, what the decoders were given.
        Ok(watched.figures(&unwatched, self.converged && sent == self.sent))
    }

    /// Returns what was measured, and a hash of what was sent.
    fn replay(&self, watched: bool) -> Result<(Meter, u64), Error> {
        let mut trace = trace(self.options);
        let mut server = Server::new(&self.game, trace.actors(), if watched { trace.actors().len() } else { 0 });
        let (mut meter, mut sent) = (Meter::new(trace.actors().len()), DefaultHasher::new());
        let clock = || system::cpu_time(Scope::Thread).ok_or(Error::NoProcessorTime);
        while let Some(step) = trace.step() {
            let commands = if watched { &self.commands[step.tick as usize][..] } else { &[] };
            let started = clock()?;
            server.tick(&step, trace.actors(), commands)?;
            meter.record(&step, clock()? - started, server.datagrams().map(|(_, bytes)| bytes.len()));
            server.datagrams().for_each(|datagram| datagram.hash(&mut sent));
        }
        Ok((meter, sent.finish()))
    }
}

fn trace(options: &Options) -> Trace<EntityId> {
    Trace::new(options.seed, options.moving, (1..=options.entities).map(EntityId::new))
}
