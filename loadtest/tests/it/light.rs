//! The client of the light bots against the real server, over real QUIC on a virtual clock.

use std::time::{Duration, Instant};

use portent_client::{
    Client, Event, Status, Trust,
    internal::{BuilderInternal, Destination, LightClient, QuicTransport},
};
use portent_server::{
    Server,
    internal::{self, Worker},
};
use portent_sim::{Command, Rules, internal::Num};

use crate::rig::{CLIENT, Cable, MS, SECOND, duel};

struct LightRig {
    client: LightClient,
    events: Vec<Event>,
    /// No packet gets through in either direction.
    is_cut: bool,
    rules: Rules,
    worker: Worker,
    cable: Cable,
    start: Instant,
    now: Duration,
}

impl LightRig {
    fn joined(rules: Rules) -> Self {
        let start = Instant::now();
        let worker = internal::workers(Server::builder(rules.clone()).workers(1).seed(1), start).unwrap().remove(0);
        let cable = Cable::default();
        let destination = Destination::new("127.0.0.1:4433", &Trust::loopback()).unwrap();
        let transport = QuicTransport::new(destination, Box::new(cable.clone())).seed(1);
        let client = Client::builder().light_over(Box::new(transport));
        let mut rig =
            Self { client, events: Vec::new(), is_cut: false, rules, worker, cable, start, now: Duration::ZERO };
        rig.run(SECOND);
        assert_eq!(rig.client.status(), Status::Playing);
        rig
    }

    fn run(&mut self, time: Duration) {
        let end = self.now + time;
        while self.now < end {
            self.now += 4 * MS;
            let instant = self.start + self.now;
            for packet in self.cable.up.lock().unwrap().drain(..).filter(|_| !self.is_cut) {
                self.worker.receive(instant, CLIENT, &packet);
            }
            self.worker.advance(instant);
            self.worker.transmit(|_, packet| {
                if !self.is_cut {
                    self.cable.down.lock().unwrap().push_back(packet.into());
                }
            });
            self.client.update_at(self.now);
            while let Some(event) = self.client.poll_event() {
                self.events.push(event);
            }
        }
    }

    fn activate(&mut self, ability: &str) {
        self.client.command(Command::Activate(self.rules.ability(ability).unwrap())).unwrap();
    }

    /// As the server last told it.
    fn mana(&self) -> f32 {
        let me = self.client.entity(self.client.id().unwrap()).unwrap();
        me.attribute(self.rules.attribute("mana").unwrap()).unwrap()
    }
}

#[test]
fn it_sends_on_time_only_what_it_can_pay_for_and_gives_no_event_of_the_world() {
    let mut rig = LightRig::joined(duel());
    // The fourth is refused only because the first three, which have no verdict yet, will have spent the mana.
    for _ in 0..4 {
        rig.activate("cast");
    }
    rig.run(SECOND);
    rig.activate("cast");
    rig.run(SECOND);

    let stats = rig.client.stats();
    assert_eq!((stats.keys, stats.confirmed, stats.refused, stats.late_keys), (3, 3, 2, 0));
    assert_eq!((rig.mana(), rig.client.pending_keys()), (10.0, 0));
    let is_about_keys =
        |event: &Event| matches!(event, Event::Issued { .. } | Event::Confirmed { .. } | Event::Refused { .. });
    assert!(matches!(rig.events[0], Event::Joined { .. }) && rig.events[1..].iter().all(is_about_keys));
}

#[test]
fn it_leaves_to_the_server_what_only_that_can_judge_and_keeps_local_abilities_from_it() {
    let abilities = "cast = { requires = 'random() > 2' }\nglow = { net = 'local_only' }";
    let game = "[game]\nformat = 1\n[archetypes.mage]\nabilities = ['cast', 'glow']\n[room]\nplayer = 'mage'";
    let mut rig = LightRig::joined(portent_content::load_str(&format!("{game}\n[abilities]\n{abilities}")).unwrap());
    rig.activate("glow");
    rig.activate("cast");
    rig.run(SECOND);
    let stats = rig.client.stats();
    assert_eq!((stats.keys, stats.rejected, stats.refused), (1, 1, 0));
}

#[test]
fn it_notices_a_wrong_state_and_is_sent_the_right_one() {
    let mut rig = LightRig::joined(duel());
    rig.run(2 * SECOND);
    assert!(rig.client.stats().checksums > 0 && rig.client.stats().diverged == 0);
    rig.client.tamper(rig.client.id().unwrap(), |state| state.attributes[0].current = Num::ZERO);
    assert_eq!(rig.mana(), 0.0);
    rig.run(3 * SECOND);
    assert_eq!((rig.client.stats().diverged, rig.mana()), (1, 100.0));
}

#[test]
fn after_an_outage_it_gets_its_entity_back_and_plays_on() {
    let mut rig = LightRig::joined(duel());
    let entity = rig.client.id();
    rig.is_cut = true;
    rig.activate("cast");
    rig.run(6 * SECOND);
    assert_eq!((rig.client.status(), rig.client.stats().unanswered), (Status::Reconnecting, 1));

    rig.is_cut = false;
    rig.run(4 * SECOND);
    rig.activate("cast");
    rig.run(SECOND);
    assert_eq!((rig.client.id(), rig.client.stats().reconnects, rig.client.stats().confirmed), (entity, 1, 1));
    assert_eq!(rig.mana(), 70.0);
}

#[test]
fn it_aims_from_where_its_avatar_will_be() {
    let game = "[game]\nformat = 1\n[archetypes.walker]\navatar = { speed = 6 }\n[room]\nplayer = 'walker'";
    let mut rig = LightRig::joined(portent_content::load_str(game).unwrap());
    let id = rig.client.id().unwrap();
    let confirmed = |rig: &LightRig| rig.client.entity(id).unwrap().position().unwrap()[0];
    rig.client.set_movement([1.0, 0.0, 0.0], [0.0; 3]);
    rig.run(SECOND);
    let reckoned = rig.client.position(id).unwrap()[0];
    assert!(reckoned > confirmed(&rig) + 0.1, "the server's word is not behind {reckoned}");

    rig.client.set_movement([0.0; 3], [0.0; 3]);
    rig.run(SECOND);
    assert!((reckoned - confirmed(&rig)).abs() < 0.01, "it stopped at {}, not {reckoned}", confirmed(&rig));
}
