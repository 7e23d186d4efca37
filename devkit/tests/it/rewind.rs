//! The server judges a shot by what the shooter saw, and a chosen target by what is true.

use portent_client::{Client, Event};
use portent_devkit::{Network, Rig, Seat};
use portent_sim::{EntityId, Refusal, Target};

use crate::fight::{MS, SECOND};

const RANGE: &str = r#"
[game]
format = 1
name = "range"

[room]
player = "hero"
spawn_points = [[0, 0, 0]]
boxes = [{ min = [-3, 0, -6], max = [3, 4, -5] }]

[attributes.stats]
hits = { base = 0 }

[archetypes.hero]
attribute_sets = ["stats"]
abilities = ["shoot", "curse"]
avatar = { radius = 0.4, height = 1.8, speed = 8 }

[abilities.shoot]
do = [{ find = { ray = 50 } }, { attribute = "hits", add = 1, to = "target" }]

[abilities.curse]
targeting = { pick = "entity", range = 12 }
on = [{ target = "confirmed", do = [{ attribute = "hits", add = 1, to = "target" }, "end"] }]
"#;

struct Range {
    rig: Rig,
    shooter: Seat,
    runner: Seat,
    target: EntityId,
}

impl Range {
    fn with_target_at(place: [f32; 3]) -> Self {
        let rules = portent_content::load_str(RANGE).unwrap();
        let mut rig = Rig::builder(&rules).network(Network::default().rtt(200 * MS).jitter(10 * MS)).build().unwrap();
        let [shooter, runner] = ["shooter", "runner"].map(|player| rig.join(player).unwrap());
        let target = rig.entity(runner).unwrap();
        rig.world_mut().teleport(target, place).unwrap();
        rig.run(SECOND);
        Self { rig, shooter, runner, target }
    }

    /// Fires ten shots at a player who runs across the line of fire, each at the place that `pick` gives.
    fn hits_of_ten(pick: impl Fn(&Client, &Rig, EntityId) -> [f32; 3]) -> f32 {
        let Self { mut rig, shooter, runner, target } = Self::with_target_at([-16.0, 0.0, 15.0]);
        let shoot = rig.world().rules().ability("shoot").unwrap();
        rig.client_mut(runner).set_movement([1.0, 0.0, 0.0], [1.0, 0.0, 0.0]);
        rig.run(SECOND);
        for _ in 0..10 {
            let aim = pick(rig.client(shooter), &rig, target);
            rig.client_mut(shooter).set_movement([0.0; 3], aim);
            rig.client_mut(shooter).activate(shoot).unwrap();
            rig.run(217 * MS);
        }
        rig.run(SECOND);
        assert_eq!(rig.client(shooter).stats().confirmed, 10);
        Self { rig, shooter, runner, target }.hits()
    }

    fn curse(&mut self) -> Result<(), Refusal> {
        let curse = self.rig.world().rules().ability("curse").unwrap();
        self.rig.client_mut(self.shooter).activate_at(curse, Target::Entity(self.target)).unwrap();
        self.rig.run(SECOND);
        let verdict = self.rig.client_mut(self.shooter).events().find_map(|event| match event {
            Event::Confirmed { .. } => Some(Ok(())),
            Event::Rejected { reason, .. } => Some(Err(reason)),
            _ => None,
        });
        verdict.expect("the server gives a verdict")
    }

    fn hits(&self) -> f32 {
        let world = self.rig.world();
        world.entity(self.target).unwrap().attribute(world.rules().attribute("hits").unwrap()).unwrap()
    }
}

#[test]
fn at_200_ms_a_ray_aimed_at_a_runner_as_the_shooter_sees_it_hits() {
    assert_eq!(Range::hits_of_ten(|client, _, target| client.pose(target).unwrap().position), 10.0);
}

#[test]
fn a_ray_aimed_at_where_the_server_has_the_runner_misses() {
    assert_eq!(Range::hits_of_ten(|_, rig, target| rig.world().entity(target).unwrap().position().unwrap()), 0.0);
}

#[test]
fn a_target_beyond_range_or_behind_a_box_is_refused() {
    for (z, verdict, hits) in
        [(10.0, Ok(()), 1.0), (14.0, Err(Refusal::OutOfRange), 0.0), (-10.0, Err(Refusal::NoLineOfSight), 0.0)]
    {
        let mut range = Range::with_target_at([0.0, 0.0, z]);
        let curse = range.rig.world().rules().ability("curse").unwrap();
        let client = range.rig.client_mut(range.shooter);
        assert_eq!(client.can_activate(curse, Some(Target::Entity(range.target))), verdict, "at z = {z}");
        // So that it sends even what it would refuse itself.
        client.set_prediction(false);
        assert_eq!((range.curse(), range.hits()), (verdict, hits), "at z = {z}");
    }
}
