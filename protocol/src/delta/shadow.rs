//! The sender's copy of what one audience may see of one entity.

use portent_sim::{
    Tick,
    internal::{
        AbilityCount, ActiveEffect, AttributeState, Avatar, EntityState, ExtensionSlot, GrantState, LastingCue, Run,
        Sections, TagCount,
    },
};

use super::{END, fast_array::FastArray, item::Head};
use crate::{
    limits,
    wire::{Schema, Writer},
};

/// A projection, with the tick at which each part of it last changed. The ticks come from comparing, so there is no
/// dirty call to forget.
#[derive(Default)]
pub(crate) struct Shadow {
    head: FastArray<Head>,
    avatar: FastArray<Avatar>,
    attributes: FastArray<AttributeState>,
    tags: FastArray<TagCount>,
    effects: FastArray<ActiveEffect>,
    cues: FastArray<LastingCue>,
    grants: FastArray<GrantState>,
    counts: FastArray<AbilityCount>,
    runs: FastArray<Run>,
    extension_slots: FastArray<ExtensionSlot>,
    /// The tick of the last change to any section.
    latest: Tick,
    /// A baseline before this would need a tombstone that is gone.
    horizon: Tick,
}

impl Shadow {
    /// One that no baseline from before `tick` is of any use to.
    pub fn beginning_at(tick: Tick) -> Self {
        Self { horizon: tick, ..Self::default() }
    }

    pub fn latest(&self) -> Tick {
        self.latest
    }

    /// Fetches the sections that most updates read.
    pub fn prefetch(&self) {
        self.head.prefetch();
        self.avatar.prefetch();
    }

    /// Takes on these `sections` of `state`, but not its avatar.
    pub fn update(&mut self, state: &EntityState, sections: Sections, now: Tick, schema: &Schema) {
        let EntityState {
            id: _,
            archetype: _,
            team: _,
            summoner: _,
            route: _,
            owned: _,
            salt: _,
            inputs: _,
            timeline: _,
            avatar: _,
            attributes,
            tags,
            effects,
            cues,
            grants,
            counts,
            runs,
            extension_slots,
        } = state;
        let head = &[Head::of(state)];
        let cutoff = now - schema.ticks(limits::BASELINE);
        macro_rules! update {
            ($($section:ident in $flag:ident),*) => {$(
                // Only on a change: which baselines are usable must not tell of an update that this audience cannot
                // see.
                if sections.contains(Sections::$flag) && self.$section.update($section, now) == now {
                    self.latest = now;
                    self.horizon = self.horizon.max(self.$section.forget(cutoff));
                }
            )*};
        }
        update!(head in REST, attributes in ATTRIBUTES, tags in TAGS, effects in EFFECTS, cues in CUES);
        update!(grants in GRANTS, counts in COUNTS, runs in RUNS, extension_slots in EXTENSION_SLOTS);
    }

    pub fn update_avatar(&mut self, avatar: Option<Avatar>, now: Tick) {
        self.latest = self.latest.max(self.avatar.update(avatar.as_slice(), now));
    }

    /// `baseline`, if a delta from it can still be made.
    pub fn usable(&self, baseline: Option<Tick>) -> Option<Tick> {
        baseline.filter(|&baseline| baseline >= self.horizon)
    }

    /// Writes the delta from `baseline`, which is before the writer's tick, or else the whole state.
    pub fn write_since(&self, baseline: Option<Tick>, to: &mut Writer<'_>) {
        let baseline = self.usable(baseline);
        to.bits.number(baseline.map_or(0, |baseline| to.context.tick.saturating_since(baseline).get()), 2);
        let Self {
            head,
            avatar,
            attributes,
            tags,
            effects,
            cues,
            grants,
            counts,
            runs,
            extension_slots,
            latest: _,
            horizon: _,
        } = self;
        head.write_since(baseline, to);
        avatar.write_since(baseline, to);
        attributes.write_since(baseline, to);
        tags.write_since(baseline, to);
        effects.write_since(baseline, to);
        cues.write_since(baseline, to);
        grants.write_since(baseline, to);
        counts.write_since(baseline, to);
        runs.write_since(baseline, to);
        extension_slots.write_since(baseline, to);
        to.bits.unary(END);
    }
}

#[cfg(test)]
mod tests {
    use portent_sim::{
        Rules, TagId,
        internal::{List, RulesData, RulesInternal},
    };

    use super::*;

    #[test]
    fn a_hidden_change_does_not_show_in_which_baselines_are_kept() {
        let schema = Schema::new(&Rules::from_data(RulesData::default()).unwrap());
        let all = Sections::all();
        let bare = EntityState::default();
        let tagged =
            EntityState { tags: List::from_iter([TagCount { count: 1, ..TagCount::default() }]), ..bare.clone() };
        let (mut shadow, baseline) = (Shadow::default(), Some(Tick::new(1)));
        shadow.update(&tagged, all, Tick::new(1), &schema);
        shadow.update(&bare, all, Tick::new(2), &schema);

        shadow.update(&bare, all, Tick::new(1000), &schema);
        assert_eq!(shadow.usable(baseline), baseline);
        shadow.update(
            &EntityState { tags: List::from_iter([TagCount { tag: TagId::from_index(1), ..tagged.tags[0] }]), ..bare },
            all,
            Tick::new(1001),
            &schema,
        );
        assert_eq!(shadow.usable(baseline), None);
    }
}
