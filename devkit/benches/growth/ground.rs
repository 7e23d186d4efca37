//! Where a case is played: a world alone, or a room with one client.

use portent_devkit::Rig;
use portent_server::RoomConfig;
use portent_sim::{EntityId, NewEntity, Rules, Spec, Ticks, World};

pub struct Ground {
    host: Host,
    /// The entity that it all happens to. In a room it is the player's.
    pub hero: EntityId,
    /// The work of the ticks before the present one.
    work: u64,
}

enum Host {
    World(Box<World>),
    Room(Box<Rig>),
}

impl Ground {
    pub fn alone(rules: &Rules) -> Self {
        let mut world = World::new(rules).unwrap();
        let hero = world.spawn(NewEntity::new(rules.archetype("hero").unwrap())).unwrap();
        Self { host: Host::World(Box::new(world)), hero, work: 0 }
    }

    pub fn in_room(rules: &Rules) -> Self {
        let mut config = RoomConfig::default();
        config.work_per_tick = u64::MAX;
        let mut rig = Rig::builder(rules).config(config).build().unwrap();
        let seat = rig.join("player").unwrap();
        Self { hero: rig.entity(seat).unwrap(), host: Host::Room(Box::new(rig)), work: 0 }
    }

    pub fn world(&mut self) -> &mut World {
        match &mut self.host {
            Host::World(world) => world,
            Host::Room(rig) => rig.world_mut(),
        }
    }

    pub fn work(&mut self) -> u64 {
        self.work + self.world().work()
    }

    pub fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.work += self.world().work();
            match &mut self.host {
                Host::World(world) => {
                    world.step();
                    world.drain_events().for_each(drop);
                }
                Host::Room(rig) => rig.run(rig.world().rules().tick_rate().duration(Ticks::new(1))),
            }
        }
    }

    /// Applies an effect of the hero's.
    pub fn apply(&mut self, effect: &str, target: EntityId) {
        let spec = Spec::new(self.world().rules().effect(effect).unwrap()).source(self.hero);
        self.world().apply(&spec, target).unwrap();
    }

    pub fn activate(&mut self, ability: &str) {
        let hero = self.hero;
        let ability = self.world().rules().ability(ability).unwrap();
        self.world().activate(hero, ability, None).unwrap();
    }

    /// That many others, all on one spot beside the hero.
    pub fn crowd(&mut self, count: usize) -> Vec<EntityId> {
        let new = NewEntity::new(self.world().rules().archetype("hero").unwrap()).at([2.0, 0.0, 0.0]);
        (0..count).map(|_| self.world().spawn(new).unwrap()).collect()
    }

    pub fn hits(&mut self, entity: EntityId) -> usize {
        let world = self.world();
        world.entity(entity).unwrap().attribute(world.rules().attribute("hits").unwrap()).unwrap() as usize
    }
}
