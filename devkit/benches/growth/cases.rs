//! Each case makes many of one thing, lets them act, and ends them. It checks that all of that happened.

use portent_sim::{NewGrant, NewSpawn, Rules, Signal, internal::limits};

use crate::ground::Ground;

pub struct Case {
    pub name: &'static str,
    /// The larger count, which is the limit where there is one.
    pub most: usize,
    /// One line of TOML. If it has an `N`, it is written once for each of the count, with that number in its place.
    definition: &'static str,
    pub play: fn(&mut Ground, usize),
}

const GAME: &str = r#"
game.format = 1
room.player = "hero"
tags."State.Dead" = ""
tags."Event.Go" = ""
attributes.stats = { hits = { base = 0 }, armor = { base = 0 } }
archetypes.hero = { attribute_sets = ["stats"], avatar = { speed = 6 } }
effects.pulse = { duration = "500ms", period = "100ms", modifiers = [{ attribute = "hits", add = 1 }] }
effects.aura = { duration = "infinite", stacking = { by = "target" }, modifiers = [{ attribute = "armor", add = 1 }] }
"#;

impl Case {
    pub fn rules(&self, count: usize) -> Rules {
        let copies = if self.definition.contains('N') { count } else { 1 };
        let lines = (0..copies).map(|number| self.definition.replace('N', &number.to_string()) + "\n");
        portent_content::load_str(&(GAME.to_owned() + &lines.collect::<String>())).unwrap()
    }
}

pub const CASES: &[Case] = &[
    Case {
        name: "Periodic effects, `remove_when` a tag",
        most: limits::EFFECTS,
        definition: r#"effects.e0 = { extends = "pulse", remove_when = { any = ["State.Dead"] } }"#,
        play: pulses,
    },
    Case {
        name: "The same, each its own definition",
        most: limits::EFFECTS,
        definition: r#"effects.eN = { extends = "pulse", remove_when = { any = ["State.Dead"] } }"#,
        play: pulses,
    },
    Case {
        name: "Periodic effects, `remove_when` the value they change",
        most: limits::EFFECTS,
        definition: r#"effects.e0 = { extends = "pulse", remove_when = "self.hits < 0" }"#,
        play: pulses,
    },
    Case {
        name: "Periodic effects with `immune_to`",
        most: limits::EFFECTS,
        definition: r#"effects.e0 = { extends = "pulse", immune_to = ["aura"] }"#,
        play: pulses,
    },
    Case {
        name: "The same, each its own definition",
        most: limits::EFFECTS,
        definition: r#"effects.eN = { extends = "pulse", immune_to = ["aura"] }"#,
        play: pulses,
    },
    Case {
        name: "Periodic effects with `suppresses`",
        most: limits::EFFECTS,
        definition: r#"effects.e0 = { extends = "pulse", suppresses = ["aura"] }"#,
        play: pulses,
    },
    Case {
        name: "Effects that hold a modifier on one attribute",
        most: limits::EFFECTS,
        definition: r#"effects.e0 = { duration = "500ms", modifiers = [{ attribute = "hits", add = 1 }] }"#,
        play: buffs,
    },
    Case { name: "Tags under one parent", most: limits::TAGS, definition: r#"tags."Mark.TN" = """#, play: tags },
    Case {
        name: "Runs",
        most: limits::RUNS,
        definition: r#"abilities.aN = { triggers = [{ event = "Event.Go" }], on = [{ every = "100ms", do = [{ attribute = "hits", add = 1 }] }, { after = "550ms", do = ["end"] }] }"#,
        play: |ground, count| grants(ground, count, 5),
    },
    Case {
        name: "Grants",
        most: limits::GRANTS,
        definition: r#"abilities.aN = { triggers = [{ event = "Event.Go" }], do = [{ attribute = "hits", add = 1 }] }"#,
        play: |ground, count| grants(ground, count, 1),
    },
    Case {
        name: "Projectiles that end together",
        most: limits::SPAWNS,
        definition: r#"spawns.s = { speed = 10, duration = "100ms" }"#,
        play: spawns,
    },
    Case {
        name: "Areas that hold one effect",
        most: limits::SPAWNS,
        definition: r#"spawns.s = { radius = 2, duration = "100ms", while_inside = ["aura"] }"#,
        play: spawns,
    },
    Case {
        name: "Targets of a `find`",
        most: limits::TARGETS,
        definition: r#"abilities.a = { do = [{ find = { sphere = 5 } }, { attribute = "hits", add = 1, to = "target" }] }"#,
        play: targets,
    },
    Case {
        name: "Entities in an area",
        most: limits::TARGETS,
        definition: r#"spawns.s = { radius = 5, duration = "100ms", while_inside = ["aura"] }"#,
        play: |ground, count| {
            ground.crowd(count);
            spawns(ground, 1);
        },
    },
    Case {
        name: "Entities that follow one source, and leave",
        most: 50_000,
        definition: r#"effects.bond = { duration = "infinite", modifiers = [{ attribute = "hits", add = "source.armor" }] }"#,
        play: leavers,
    },
];

fn apply_all(ground: &mut Ground, count: usize) {
    let has_one_each = ground.world().rules().effect("e1").is_some();
    for number in 0..count {
        ground.apply(&format!("e{}", if has_one_each { number } else { 0 }), ground.hero);
    }
}

fn pulses(ground: &mut Ground, count: usize) {
    apply_all(ground, count);
    ground.run(20);
    assert_eq!(ground.hits(ground.hero), 6 * count);
}

fn buffs(ground: &mut Ground, count: usize) {
    apply_all(ground, count);
    assert_eq!(ground.hits(ground.hero), count);
    ground.run(20);
    assert_eq!(ground.hits(ground.hero), 0);
}

fn tags(ground: &mut Ground, count: usize) {
    let hero = ground.hero;
    let rules = ground.world().rules().clone();
    let parent = rules.tag("Mark");
    let marks = || rules.tags().filter(|&tag| rules.tag_parent(tag) == parent);
    for tag in marks() {
        ground.world().add_tag(hero, tag).unwrap();
    }
    ground.run(3);
    assert_eq!(ground.world().entity(hero).unwrap().tags().len(), count);
    for tag in marks() {
        ground.world().remove_tag(hero, tag).unwrap();
    }
    ground.run(3);
}

fn grants(ground: &mut Ground, count: usize, hits_each: usize) {
    let hero = ground.hero;
    let rules = ground.world().rules().clone();
    for ability in rules.abilities() {
        ground.world().grant(hero, NewGrant::new(ability)).unwrap();
    }
    ground.world().send(hero, &Signal::new(rules.tag("Event.Go").unwrap())).unwrap();
    ground.run(20);
    for ability in rules.abilities() {
        ground.world().revoke(hero, ability).unwrap();
    }
    assert_eq!(ground.hits(hero), hits_each * count);
}

fn spawns(ground: &mut Ground, count: usize) {
    let hero = ground.hero;
    let spawn = NewSpawn::new(ground.world().rules().spawn("s").unwrap(), [0.0, 1.0, 0.0]);
    for _ in 0..count {
        ground.world().launch(hero, &spawn).unwrap();
    }
    assert_eq!(ground.world().spawns().count(), count);
    ground.run(6);
    assert_eq!(ground.world().spawns().count(), 0);
}

fn targets(ground: &mut Ground, count: usize) {
    let hero = ground.hero;
    let crowd = ground.crowd(count);
    let ability = ground.world().rules().ability("a").unwrap();
    ground.world().grant(hero, NewGrant::new(ability)).unwrap();
    for _ in 0..10 {
        ground.activate("a");
        ground.run(1);
    }
    assert_eq!(ground.hits(crowd[count - 1]), 10);
}

fn leavers(ground: &mut Ground, count: usize) {
    let crowd = ground.crowd(count);
    for &entity in &crowd {
        ground.apply("bond", entity);
    }
    ground.apply("aura", ground.hero);
    assert_eq!(ground.hits(crowd[count - 1]), 1);
    ground.run(2);
    for entity in crowd {
        ground.world().despawn(entity).unwrap();
    }
    ground.run(2);
}
