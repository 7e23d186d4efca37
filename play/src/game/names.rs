//! The names in the arena's files that the client knows, looked up once. A game may lack any of them.

use portent_client::{AttributeId, Entity, Rules, TagId};

#[derive(Default)]
pub struct Names {
    pub health: Gauge,
    pub mana: Gauge,
    pub stamina: Gauge,
    pub gold: Option<AttributeId>,
    pub stun_cue: Option<TagId>,
    pub death_cue: Option<TagId>,
}

/// An attribute, and the one that is its maximum.
#[derive(Clone, Copy, Default)]
pub struct Gauge {
    pub value: Option<AttributeId>,
    max: Option<AttributeId>,
}

impl Names {
    pub fn of(rules: &Rules) -> Self {
        let gauge = |value, max| Gauge { value: rules.attribute(value), max: rules.attribute(max) };
        Self {
            health: gauge("health", "max_health"),
            mana: gauge("mana", "max_mana"),
            stamina: gauge("stamina", "max_stamina"),
            gold: rules.attribute("gold"),
            stun_cue: rules.tag("Cue.Stun"),
            death_cue: rules.tag("Cue.Death"),
        }
    }
}

impl Gauge {
    pub fn read(self, entity: Entity<'_>) -> (f32, f32) {
        let read = |attribute: Option<AttributeId>| entity.attribute(attribute?);
        (read(self.value).unwrap_or(0.0), read(self.max).unwrap_or(1.0))
    }
}
