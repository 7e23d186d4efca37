//! The rig as a game's own tests use it.

use portent_client::{Event, Reason, Status};
use portent_devkit::{Network, Rig, RigError};
use portent_server::{RoomConfig, RoomContext, RoomLogic};
use portent_sim::{EntityId, Extensions, SetupError};

use crate::fight::{Fight, MS, SECOND};

const EXTENDED: &str = r#"
game = { format = 1, name = "extended" }
extensions = { bonus = "shared" }
room = { player = "hero" }
attributes.stats.score = { base = 0 }
archetypes.hero = { attribute_sets = ["stats"], abilities = ["cheer"] }
abilities.cheer = { do = [{ attribute = "score", add = "ext.bonus()" }] }
"#;

#[test]
fn a_games_own_logic_hears_and_answers_messages_in_order_over_a_lossy_link() {
    struct Echo;

    impl RoomLogic for Echo {
        fn message(&mut self, room: &mut RoomContext<'_>, from: EntityId, bytes: &[u8]) {
            room.send(from, bytes).unwrap();
        }
    }

    let network = Network::default().rtt(100 * MS).jitter(50 * MS).loss(0.3);
    let mut rig = Rig::builder(&portent_content::arena()).network(network).logic(Echo).build().unwrap();
    let ana = rig.join("ana").unwrap();
    let sent: Vec<_> = (0..10).map(|number| vec![number; 2000]).collect();
    sent.iter().for_each(|message| rig.client_mut(ana).send_message(message).unwrap());
    rig.run(4 * SECOND);
    let message = |event| if let Event::Message(bytes) = event { Some(bytes) } else { None };
    assert_eq!(rig.client_mut(ana).events().filter_map(message).collect::<Vec<_>>(), sent);
}

#[test]
fn extensions_reach_the_room_and_its_clients() {
    let rules = portent_content::load_str(EXTENDED).unwrap();
    let missing = Rig::builder(&rules).build().unwrap_err();
    assert!(matches!(missing, RigError::Setup(SetupError::MissingExtension { .. })), "{missing}");

    let extensions = Extensions::new().function("bonus", |_| Some(7.0));
    let mut rig =
        Rig::builder(&rules).network(Network::default().rtt(200 * MS)).extensions(&extensions).build().unwrap();
    let ana = rig.join("ana").unwrap();
    let score = rules.attribute("score").unwrap();
    let scores = |rig: &Rig| [rig.client(ana).me(), rig.world().entities().next()].map(|hero| hero?.attribute(score));
    rig.client_mut(ana).activate(rules.ability("cheer").unwrap()).unwrap();
    rig.run(50 * MS);
    assert_eq!(scores(&rig), [Some(7.0), Some(0.0)]);
    assert!(rig.run_until(SECOND, |rig| scores(rig) == [Some(7.0); 2]));
}

#[test]
fn a_join_that_fails_says_why() {
    let mut config = RoomConfig::default();
    config.max_players = 1;
    let mut rig = Rig::builder(&portent_content::arena()).config(config).build().unwrap();
    rig.join("ana").unwrap();
    assert_eq!(rig.join("bo"), Err(RigError::Refused(Reason::Full)));
    rig.set_network(Network::default().loss(1.0));
    assert_eq!(rig.join("cy"), Err(RigError::Refused(Reason::Unreachable)));
}

#[test]
fn a_second_client_of_one_player_displaces_the_first() {
    let mut rig = Rig::builder(&portent_content::arena()).build().unwrap();
    let first = rig.join("ana").unwrap();
    let entity = rig.client(first).id();
    let second = rig.join("ana").unwrap();
    assert_eq!((rig.client(first).status(), rig.client(second).id()), (Status::Closed(Reason::Displaced), entity));
}

#[test]
fn a_client_that_closes_leaves_the_room() {
    let mut rig = Rig::builder(&portent_content::arena()).network(Network::default().rtt(100 * MS)).build().unwrap();
    let ana = rig.join("ana").unwrap();
    rig.client_mut(ana).close();
    rig.run(200 * MS);
    assert_eq!((rig.room().players(), rig.entity(ana)), (0, None));
}

#[test]
fn running_lets_exactly_that_much_time_pass() {
    let mut rig = Rig::builder(&portent_content::arena()).build().unwrap();
    rig.run(1010 * MS);
    assert!(!rig.run_until(SECOND, |_| false));
    assert_eq!((rig.now(), rig.world().tick().get()), (2010 * MS, 60));
}

#[test]
fn a_run_repeats_exactly() {
    let [first, second] = [(); 2].map(|()| {
        let mut fight = Fight::new(3, Network::default().rtt(80 * MS).jitter(40 * MS).loss(0.2));
        fight.play(5 * SECOND);
        (fight.rig.world().state_hash(), fight.bots.pop().unwrap().events)
    });
    assert!(first.1.len() > 100);
    assert_eq!(first, second);
}
