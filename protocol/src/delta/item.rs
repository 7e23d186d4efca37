//! What the sections of an entity's state hold.

use std::sync::Arc;

use portent_sim::{
    ArchetypeId, EntityId, Identity, TeamId,
    internal::{
        AbilityCount, ActiveEffect, AttributeState, Avatar, EntityState, ExtensionSlot, GrantState, LastingCue,
        Playing, Route, RulesData, RulesInternal, Run, TagCount, limits,
    },
};

use crate::wire::{Fields, Read, Reader, Schema, Writer, fields};

/// An item of a fast array. A list is in order of its items' ids.
pub(super) trait Item: Fields {
    /// The number by which a delta names this list.
    const SECTION: u32;
    /// The most items that a receiver takes.
    const LIMIT: usize;
    /// The list is in order of age, and the sender numbers its items. If not, an item's id is its key.
    const AGED: bool = false;

    /// What a list that is not in order of age is sorted by.
    fn key(&self) -> u32 {
        0
    }

    /// How many keys there can be.
    fn keys(_: &RulesData) -> usize {
        1
    }

    /// Gives it an identity, where none was sent.
    fn name(&mut self, _: Identity) {}

    /// Writes the fields in `mask`.
    fn write_change(&self, mask: u32, to: &mut Writer<'_>) {
        self.write_some(mask, to);
    }

    fn read_change(&mut self, from: &mut Reader<'_>) -> Read<()> {
        self.read_some(from)
    }

    fn write_id(id: u32, to: &mut Writer<'_>) {
        if Self::AGED {
            to.bits.number(id.into(), 5);
        } else {
            to.bits.push(id.into(), Schema::width(Self::keys(to.context.schema.rules().data())));
        }
    }

    fn read_id(from: &mut Reader<'_>) -> Read<u32> {
        if Self::AGED {
            from.bits.narrow(5)
        } else {
            Ok(from.bits.take(Schema::width(Self::keys(from.context.schema.rules().data())))? as u32)
        }
    }
}

/// The fields of an entity that are no list.
#[derive(Clone, Debug, Default)]
pub(super) struct Head {
    archetype: ArchetypeId,
    team: Option<TeamId>,
    summoner: Option<EntityId>,
    owned: bool,
    salt: u32,
    inputs: u64,
    timeline: Option<Playing>,
    route: Option<Arc<Route>>,
}

fields! {
    Head { fixed: archetype; common: inputs, timeline; rare: team, summoner, owned, salt, route; }
}

impl Head {
    pub fn of(state: &EntityState) -> Self {
        let &EntityState {
            id: _,
            archetype,
            team,
            summoner,
            owned,
            salt,
            attributes: _,
            tags: _,
            effects: _,
            cues: _,
            grants: _,
            counts: _,
            runs: _,
            inputs,
            timeline,
            avatar: _,
            ref route,
            extension_slots: _,
        } = state;
        Self { archetype, team, summoner, owned, salt, inputs, timeline, route: route.clone() }
    }

    pub fn store(self, state: &mut EntityState) {
        let Self { archetype, team, summoner, owned, salt, inputs, timeline, route } = self;
        state.archetype = archetype;
        state.team = team;
        state.owned = owned;
        state.salt = salt;
        state.inputs = inputs;
        state.timeline = timeline;
        state.summoner = summoner;
        state.route = route;
    }
}

macro_rules! items {
    ($($section:literal $name:ident, $limit:expr, $order:tt $($arguments:expr),*;)*) => {
        /// The sections are numbered from 1 up to this.
        pub(super) const LAST_SECTION: u32 = [$($section),*].len() as u32;

        $(impl Item for $name {
            const SECTION: u32 = $section;
            const LIMIT: usize = $limit;
            items!(@$order $($arguments),*);
        })*
    };
    (@single) => {};
    (@by_age) => {
        const AGED: bool = true;

        fn name(&mut self, identity: Identity) {
            self.id = identity;
        }
    };
    (@attribute) => {
        items!(@by_key |item| item.id.index(), |rules| rules.attributes.len());

        /// Most changes are of an attribute without modifiers, whose current value follows its base.
        fn write_change(&self, mask: u32, to: &mut Writer<'_>) {
            let is_common = mask == (1 << Self::COMMON) - 1;
            if to.bits.flag(is_common && self.base == self.current) {
                to.put(&self.base);
            } else {
                self.write_some(mask, to);
            }
        }

        fn read_change(&mut self, from: &mut Reader<'_>) -> Read<()> {
            if !from.bits.flag()? {
                return self.read_some(from);
            }
            self.base = from.get()?;
            self.current = self.base;
            Ok(())
        }
    };
    (@by_key $key:expr, $keys:expr) => {
        fn key(&self) -> u32 {
            let key: fn(&Self) -> usize = $key;
            key(self) as u32
        }

        fn keys(rules: &RulesData) -> usize {
            let keys: fn(&RulesData) -> usize = $keys;
            keys(rules)
        }
    };
}

// The number of the section, the item, the limit, and how the list is ordered.
items! {
    1 AttributeState, limits::ATTRIBUTES, attribute;
    2 ActiveEffect, limits::EFFECTS, by_age;
    3 Avatar, 1, single;
    4 TagCount, limits::TAGS, by_key |item| item.tag.index(), |rules| rules.tags.len();
    5 Head, 1, single;
    6 LastingCue, limits::TAGS, by_age;
    7 Run, limits::RUNS, by_age;
    8 AbilityCount, limits::TABLE, by_key |item| item.ability.index(), |rules| rules.abilities.len();
    9 GrantState, limits::GRANTS, by_age;
    10 ExtensionSlot, limits::TABLE,
        by_key |item| item.extension.index() << 8 | usize::from(item.slot), |rules| rules.extensions.len() << 8;
}
