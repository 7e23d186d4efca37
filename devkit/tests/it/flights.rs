//! What clients draw of projectiles that fall, rebound and home, and what that costs; and a game's own level at the join.

use std::sync::Arc;

use glam::Vec3;
use portent_client::{Reason, Status};
use portent_devkit::{Network, Rig};
use portent_sim::{Level, Slide};

use crate::fight::{MS, SECOND};

const GAME: &str = r#"
game.format = 1
room = { player = "hero", spawn_points = [[0, 0, 0], [-9, 0, -9]], boxes = [{ min = [-20, 0, 6], max = [20, 9, 7] }] }
rooms.duel = {}
archetypes.hero = { abilities = ["none", "lob", "bank", "seek"], avatar = { speed = 6 } }
spawns.stone = { speed = 2, gravity = 0.2, duration = "2s" }
spawns.ball = { speed = 12, radius = 0.2, gravity = 9, bounces = 9, duration = "2s" }
spawns.missile = { speed = 5, homing = 120, duration = "2s" }
abilities.none = {}
abilities.lob.do = [{ spawn = "stone" }]
abilities.bank.do = [{ spawn = "ball" }]
abilities.seek.do = [{ find = { sphere = 20 } }, { spawn = "missile" }]
"#;

type Place = [f32; 3];

/// The places of the ability's projectile on the server, for its maker and for another player; and the bytes that the
/// other was sent after its launch.
fn fly(ability: &str) -> ([Vec<Place>; 3], u64) {
    let rules = portent_content::load_str(GAME).unwrap();
    let mut rig = Rig::builder(&rules).network(Network::default().rtt(200 * MS)).build().unwrap();
    let seats = ["ana", "bo"].map(|name| rig.join(name).unwrap());
    rig.run(2 * SECOND);
    rig.client_mut(seats[0]).activate(rules.ability(ability).unwrap()).unwrap();
    let mut places = [(); 3].map(|()| Vec::new());
    let mut bytes = Vec::new();
    for _ in 0..260 {
        rig.run(10 * MS);
        places[0].extend(rig.world().spawns().map(|spawn| spawn.2));
        for (index, seat) in seats.into_iter().enumerate() {
            places[index + 1].extend(rig.client(seat).spawns().map(|spawn| spawn.1));
        }
        bytes.push(rig.client(seats[1]).stats().bytes_in);
    }
    (places, bytes[180] - bytes[80])
}

/// The furthest that any of `places` is from `line`.
fn error(line: &[Place], places: &[Place]) -> f32 {
    assert!(places.len() > 150, "there are only {} places", places.len());
    let nearest = |&place: &Place| {
        let to_piece = |&[from, to]: &[Place; 2]| {
            let [way, off] = [to, place].map(|it| Vec3::from(it) - Vec3::from(from));
            off.distance(way * (off.dot(way) / way.length_squared().max(1e-9)).clamp(0.0, 1.0))
        };
        line.array_windows().map(to_piece).fold(f32::MAX, f32::min)
    };
    // The server has no place for the launch or the end, so the line is a tick short at each.
    places[10..places.len() - 10].iter().map(nearest).fold(0.0, f32::max)
}

#[test]
fn an_arc_is_drawn_alike_by_all_and_costs_nothing_after_its_launch() {
    let ([real, own, other], bytes) = fly("lob");
    assert!(error(&real, &own) < 0.04 && error(&real, &other) < 0.04);
    assert!(real.last().unwrap()[1] < 0.55);
    assert_eq!(bytes, fly("none").1);
}

#[test]
fn a_rebound_is_foreseen_by_its_maker_and_drawn_in_its_place_by_others() {
    let ([real, own, other], _) = fly("bank");
    assert!(real.last().unwrap()[2] < -10.0);
    for drawn in [own, other] {
        assert!(error(&real, &drawn) < 0.03, "{}", error(&real, &drawn));
        assert!(drawn.iter().all(|place| place[1] > -0.02 && place[2] < 5.82), "{drawn:?}");
    }
}

#[test]
fn others_draw_a_homing_missile_on_its_curve() {
    let ([real, own, other], _) = fly("seek");
    assert!(real.last().unwrap()[0] < -4.0);
    assert!(error(&real, &other) < 0.1, "{}", error(&real, &other));
    // Its maker draws it a round trip ahead, straight on from the last that the server said.
    assert!(error(&real, &own) < 0.6, "{}", error(&real, &own));
}

/// An endless floor at some height.
struct Plane(u64);

impl Level for Plane {
    fn slide(&self, from: Place, by: Place, _: f32, _: f32) -> Slide {
        Slide::to([from[0] + by[0], self.0 as f32, from[2] + by[2]]).grounded(true)
    }

    fn cast(&self, _: Place, _: Place, _: f32) -> Option<f32> {
        None
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(self.0)
    }

    fn for_room_kind(&self, kind: &str) -> Option<Arc<dyn Level>> {
        (kind == "duel").then(|| Arc::new(Plane(self.0 + 4)) as _)
    }
}

#[test]
fn a_level_can_differ_by_kind_of_room_and_a_client_with_another_does_not_join() {
    let rules = portent_content::load_str(GAME).unwrap();
    let mut rig = Rig::builder(rules.for_room_kind("duel").unwrap()).level(Arc::new(Plane(1))).build().unwrap();
    let ana = rig.join("ana").unwrap();
    let bo = rig.connect("bo", |client| client.level(Arc::new(Plane(2))));
    rig.run(SECOND);
    assert_eq!(rig.client(ana).me().unwrap().position(), Some([0.0, 5.0, 0.0]));
    assert_eq!(rig.client(bo).status(), Status::Closed(Reason::Level));
    assert_eq!(rig.client(bo).close_detail(), "its fingerprint is 0x6, and the server's 0x5");
}
