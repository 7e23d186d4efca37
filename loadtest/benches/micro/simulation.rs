//! A world by itself.

use divan::Bencher;
use portent_sim::{Command, EntityId, Key, NewEntity, Spec, World, internal::RulesInternal};

/// An instant hit: through armor to health, with an event that two abilities hear.
#[divan::bench]
fn apply_a_hit(bencher: Bencher) {
    let (mut world, hero) = one_hero();
    let rules = world.rules().clone();
    // Too weak to kill, however often it is applied.
    let hit = Spec::new(rules.effect("hit").unwrap()).caller(rules.caller("damage").unwrap(), 1e-5).source(hero);
    bencher.bench_local(|| {
        world.apply(&hit, hero).unwrap();
        world.drain_events().count()
    });
}

/// A lasting effect with a modifier and a tag.
#[divan::bench]
fn apply_and_remove_a_buff(bencher: Bencher) {
    let (mut world, hero) = one_hero();
    let buff = Spec::new(world.rules().effect("aiming").unwrap()).source(hero);
    bencher.bench_local(|| {
        let handle = world.apply(&buff, hero).unwrap().unwrap();
        assert!(world.remove_effect(handle, None));
        world.drain_events().count()
    });
}

#[divan::bench(sample_size = 300)]
fn tick_of_a_fight(bencher: Bencher) {
    let mut fight = Fight::new();
    bencher.bench_local(|| fight.tick());
}

/// Ten heroes who run in circles and keep firing, and the arena's four minions.
pub struct Fight {
    pub world: World,
    heroes: Vec<EntityId>,
}

impl Fight {
    pub fn new() -> Self {
        let rules = portent_content::arena();
        let mut world = World::new(&rules).unwrap();
        let room = &rules.data().room;
        for minion in &room.entities {
            world.spawn(NewEntity::new(minion.archetype).team(minion.team).at(minion.place)).unwrap();
        }
        let mut heroes = Vec::new();
        for &(team, place) in &room.spawn_points {
            let hero = world.spawn(NewEntity::new(room.player.unwrap()).team(team).at(place).owned()).unwrap();
            world.command(hero, Key::new(1), Command::Press(rules.input("fire").unwrap())).result.unwrap();
            heroes.push(hero);
        }
        Self { world, heroes }
    }

    /// Returns the number of events.
    pub fn tick(&mut self) -> usize {
        self.world.begin_tick();
        for &hero in &self.heroes {
            let (sine, cosine) = (self.world.tick().get() as f32 / 20.0 + hero.get() as f32).sin_cos();
            self.world.steer(hero, [sine, 0.0, cosine], [cosine, 0.0, -sine]).unwrap();
        }
        self.world.end_tick();
        self.world.drain_events().count()
    }
}

fn one_hero() -> (World, EntityId) {
    let rules = portent_content::arena();
    let mut world = World::new(&rules).unwrap();
    let hero = world.spawn(NewEntity::new(rules.archetype("hero").unwrap())).unwrap();
    (world, hero)
}
