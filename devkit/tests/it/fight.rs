//! A seeded fight in the arena, which several tests play.

use std::{f32::consts::TAU, time::Duration};

use fastrand::Rng;
use portent_client::{Client, Event, Status, internal::ClientInternal};
use portent_devkit::{Network, Rig, Seat};
use portent_server::{RoomContext, RoomLogic};
use portent_sim::{InputId, Target, Tick};

pub const MS: Duration = Duration::from_millis(1);
pub const SECOND: Duration = Duration::from_secs(1);
pub const EVERY_INPUT: [&str; 6] = ["jump", "sprint", "aim", "dash", "fire", "meteor"];

/// The stock room without its minions.
pub struct NoMinions;

impl RoomLogic for NoMinions {
    fn start(&mut self, _: &mut RoomContext<'_>) {}
}

/// Plays at random. What it does depends only on its seed and on what its client shows.
pub struct Bot {
    pub seat: Seat,
    pub events: Vec<Event>,
    rng: Rng,
    /// Each with whether it is held.
    inputs: Vec<(InputId, bool)>,
    played: Tick,
}

impl Bot {
    pub fn join(rig: &mut Rig, number: u64, inputs: &[&str]) -> Self {
        let seat = rig.join(&format!("bot {number}")).unwrap();
        let inputs = inputs.iter().map(|name| (rig.world().rules().input(name).unwrap(), false)).collect();
        Self { seat, events: Vec::new(), rng: Rng::with_seed(number), inputs, played: Tick::default() }
    }

    /// Acts once for each tick of its client.
    pub fn play(&mut self, rig: &mut Rig) {
        let client = rig.client_mut(self.seat);
        self.events.extend(client.events());
        if client.status() != Status::Playing || std::mem::replace(&mut self.played, client.tick()) == client.tick() {
            return;
        }
        if self.rng.u32(..10) == 0 {
            let [heading, aim] = [(); 2].map(|()| (self.rng.f32() * TAU).sin_cos()).map(|(x, z)| [x, 0.0, z]);
            client.set_movement(heading, aim);
        }
        if self.rng.u32(..4) == 0 {
            let index = self.rng.usize(..self.inputs.len());
            let (input, held) = &mut self.inputs[index];
            if if *held { client.release(*input) } else { client.press(*input) }.is_ok() {
                *held = !*held;
            }
        }
        self.aim_meteor(client);
    }

    fn aim_meteor(&mut self, client: &mut Client) {
        let meteor = client.rules().and_then(|rules| rules.ability("meteor")).unwrap();
        if client.me().is_some_and(|me| me.running(meteor) > 0) {
            let others: Vec<_> = client.entities().skip(1).filter_map(|entity| entity.position()).collect();
            _ = match self.rng.choice(others) {
                Some(place) => client.choose_target(Target::Point(place)),
                None => client.cancel_target(),
            };
        }
    }
}

pub struct Fight {
    pub rig: Rig,
    pub bots: Vec<Bot>,
}

impl Fight {
    /// The stock arena, with bots that use every input.
    pub fn new(players: u64, network: Network) -> Self {
        let mut rig = Rig::builder(&portent_content::arena()).network(network).seed(11).build().unwrap();
        let bots = (0..players).map(|number| Bot::join(&mut rig, number, &EVERY_INPUT)).collect();
        Self { rig, bots }
    }

    pub fn replay_always(&mut self) {
        self.bots.iter().for_each(|bot| self.rig.client_mut(bot.seat).set_replay_always(true));
    }

    pub fn play(&mut self, duration: Duration) {
        self.rig.run_until(duration, |rig| {
            self.bots.iter_mut().for_each(|bot| bot.play(rig));
            false
        });
    }

    /// Lets the last keys be answered.
    pub fn rest(&mut self) {
        self.rig.run(3 * SECOND);
        self.bots.iter_mut().for_each(|bot| bot.events.extend(self.rig.client_mut(bot.seat).events()));
    }

    #[track_caller]
    pub fn assert_sound(&self) {
        for bot in &self.bots {
            let client = self.rig.client(bot.seat);
            let stats = client.stats();
            assert_eq!((client.status(), client.pending_keys(), stats.diverged), (Status::Playing, 0, 0));
            assert_eq!(stats.keys, stats.confirmed + stats.rejected + stats.unanswered);
            assert!(stats.confirmed > 0 && stats.checksums > 0, "nothing was compared: {stats:?}");
        }
    }
}
