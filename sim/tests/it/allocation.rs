//! Once its lists have grown to their working size, a world asks for no more memory.

use portent_sim::{internal::*, *};

/// The arena, with heroes who use each of their inputs in turn.
struct Match {
    world: World,
    heroes: Vec<EntityId>,
    changes: Vec<Change>,
    death: EffectId,
    keys: u64,
    hits: u32,
    deaths: u32,
}

impl Match {
    fn new() -> Self {
        let rules = portent_content::arena();
        let mut world = World::new(&rules).unwrap();
        let room = &rules.data().room;
        for minion in &room.entities {
            world.spawn(NewEntity::new(minion.archetype).team(minion.team).at(minion.place)).unwrap();
        }
        let hero = |&(team, place)| world.spawn(NewEntity::new(room.player.unwrap()).team(team).at(place).owned());
        let heroes = room.spawn_points.iter().map(hero).collect::<Result<_, _>>().unwrap();
        Self { world, heroes, changes: Vec::new(), death: rules.effect("death").unwrap(), keys: 0, hits: 0, deaths: 0 }
    }

    /// All that a room asks of its world in a tick.
    fn tick(&mut self) {
        self.world.begin_tick();
        (0..self.heroes.len()).for_each(|index| self.play(index));
        self.world.end_tick();
        for event in self.world.drain_events() {
            match event.kind {
                EventKind::Effect { effect, change: EffectChange::Applied, .. } if effect == self.death => {
                    self.deaths += 1
                }
                EventKind::Landed { hit: Some(_), .. } => self.hits += 1,
                _ => {}
            }
        }
        self.changes.clear();
        self.world.drain_changes(&mut self.changes);
    }

    fn play(&mut self, index: usize) {
        let hero = self.heroes[index];
        let foe = self.heroes[self.heroes.len() - 1 - index];
        let [here, there] = [hero, foe].map(|id| self.world.entity(id).unwrap().position().unwrap());
        let [x, y, z] = [0, 1, 2].map(|axis| there[axis] - here[axis]);
        self.world.steer(hero, [x - 4.0 * z, 0.0, z + 4.0 * x], [x, y, z]).unwrap();
        self.world.set_view_lag(hero, 4.5);

        let beat = self.world.tick().get() as usize + 7 * index;
        let input = InputId::from_index(beat / 20 % self.world.rules().inputs().len());
        let command = match beat % 20 {
            0 => Command::Press(input),
            5 => Command::ChooseTarget(Target::Point(there)),
            19 => Command::Release(input),
            _ => return,
        };
        self.keys += 1;
        self.world.command(hero, Key::new(self.keys), command);
    }
}

/// A list still grows whenever the fight sets a new record, which is why the first minutes are left out.
#[test]
fn five_minutes_of_steady_ticks_allocate_nothing() {
    let mut game = Match::new();
    let mut minute = || {
        game.hits = 0;
        game.deaths = 0;
        let allocations = allocation_counter::measure(|| (0..30 * 60).for_each(|_| game.tick())).count_total;
        assert!(game.deaths > 5 && game.hits > 50, "it was hardly a fight: {} deaths, {} hits", game.deaths, game.hits);
        allocations
    };
    let warming_up = [(); 3].map(|()| minute());
    assert!(warming_up[0] > 0, "allocations are not being counted");
    assert_eq!([(); 5].map(|()| minute()), [0; 5]);
}
