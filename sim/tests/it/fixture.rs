//! A world of one small game, addressed by names.

use portent_sim::*;

pub struct Game {
    pub rules: Rules,
    pub world: World,
}

pub fn rules(text: &str) -> Rules {
    portent_content::load_str(&format!("game.format = 1\n{text}")).unwrap_or_else(|error| panic!("{error}"))
}

impl Game {
    pub fn new(text: &str) -> Self {
        Self::extended(text, &Extensions::new())
    }

    pub fn extended(text: &str, extensions: &Extensions) -> Self {
        let rules = rules(text);
        Self { world: World::builder(&rules).extensions(extensions).build().unwrap(), rules }
    }

    /// A `unit` at the origin.
    pub fn spawn(&mut self) -> EntityId {
        self.spawn_at([0.0; 3])
    }

    pub fn spawn_at(&mut self, place: [f32; 3]) -> EntityId {
        self.world.spawn(NewEntity::new(self.rules.archetype("unit").unwrap()).at(place)).unwrap()
    }

    pub fn spec(&self, effect: &str) -> Spec {
        Spec::new(self.rules.effect(effect).unwrap())
    }

    pub fn apply(&mut self, effect: &str, to: EntityId) -> Option<EffectHandle> {
        self.world.apply(&self.spec(effect), to).unwrap()
    }

    pub fn add(&mut self, entity: EntityId, attribute: &str, amount: f32) {
        self.world.modify(entity, self.attribute(attribute), Operation::Add, amount, None).unwrap();
    }

    pub fn activate(&mut self, entity: EntityId, ability: &str) -> Result<(), Refusal> {
        self.world.activate(entity, self.ability(ability), None)
    }

    pub fn steps(&mut self, count: u32) {
        (0..count).for_each(|_| self.world.step());
    }

    pub fn attribute(&self, name: &str) -> AttributeId {
        self.rules.attribute(name).unwrap()
    }

    pub fn ability(&self, name: &str) -> AbilityId {
        self.rules.ability(name).unwrap()
    }

    pub fn tag(&self, name: &str) -> TagId {
        self.rules.tag(name).unwrap()
    }

    pub fn entity(&self, id: EntityId) -> Entity<'_> {
        self.world.entity(id).unwrap()
    }

    pub fn value(&self, entity: EntityId, attribute: &str) -> f32 {
        self.entity(entity).attribute(self.attribute(attribute)).unwrap()
    }

    pub fn events(&mut self) -> Vec<Event> {
        self.world.drain_events().collect()
    }

    pub fn faults(&mut self) -> Vec<Fault> {
        let faults = self.events().into_iter().filter_map(|event| match event.kind {
            EventKind::Fault(fault) => Some(fault),
            _ => None,
        });
        faults.collect()
    }
}
