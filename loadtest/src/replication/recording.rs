//! The trace is played once with a decoder for every viewer, and then timed against their recorded answers. The
//! decoders would otherwise empty the processor's caches between two ticks of the server.

use std::hash::{DefaultHasher, Hash, Hasher};

use portent_sim::EntityId;
use portent_workload::{ACK_DELAY, Figures, Meter, Random, Trace};

use super::{client::Client, game::Game, server::Server};
use crate::{
    error::Error,
    options::ReplicationOptions,
    system::{self, CpuClock},
};

pub struct Recording<'a> {
    options: &'a ReplicationOptions,
    game: Game,
    /// For each tick, the datagrams that have reached the server, each with the index of its viewer.
    commands: Vec<Vec<(usize, Vec<u8>)>>,
    /// A hash of all that the server sent.
    sent: u64,
    /// Every decoder ended with the true state.
    converged: bool,
}

impl<'a> Recording<'a> {
    pub fn make(options: &'a ReplicationOptions) -> Result<Self, Error> {
        let game = Game::new(options.moving);
        let mut trace = trace(options);
        let mut server = Server::new(&game, trace.actors(), trace.actors().len());
        let mut clients: Vec<_> = trace.actors().iter().map(|actor| Client::new(&game, actor.id)).collect();
        let mut luck = Random::for_loss(options.seed);
        let mut arrives = || !luck.chance(options.loss as f32);
        let mut commands = vec![Vec::new(); ACK_DELAY];
        let mut sent = DefaultHasher::new();

        while let Some(step) = trace.step() {
            server.tick(&step, trace.actors(), &commands[step.tick as usize])?;
            for datagram in server.datagrams() {
                datagram.hash(&mut sent);
            }
            for (viewer, datagram) in server.datagrams() {
                if arrives() {
                    clients[viewer].receive(datagram)?;
                }
            }
            let mut answers = Vec::new();
            for (viewer, client) in clients.iter_mut().enumerate() {
                let answer = client.answer(step.tick);
                if arrives() {
                    answers.push((viewer, answer));
                }
            }
            commands.push(answers);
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
        let mut meter = Meter::new(trace.actors().len());
        let mut sent = DefaultHasher::new();
        let clock = || system::cpu_time(CpuClock::Thread).ok_or(Error::NoProcessorTime);
        while let Some(step) = trace.step() {
            let commands = if watched { &self.commands[step.tick as usize][..] } else { &[] };
            let started = clock()?;
            server.tick(&step, trace.actors(), commands)?;
            meter.record(&step, clock()? - started, server.datagrams().map(|(_, bytes)| bytes.len()));
            for datagram in server.datagrams() {
                datagram.hash(&mut sent);
            }
        }
        Ok((meter, sent.finish()))
    }
}

fn trace(options: &ReplicationOptions) -> Trace<EntityId> {
    Trace::new(options.seed, options.moving, (1..=options.entities).map(EntityId::new))
}
