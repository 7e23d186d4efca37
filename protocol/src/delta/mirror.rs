//! The receiver's copy of one entity.

use portent_sim::{
    EntityId, Identity, Tick,
    internal::{
        AbilityCount, ActiveEffect, AttributeState, Avatar, EntityState, ExtensionSlot, GrantState, LastingCue, List,
        Run, TagCount,
    },
};

use super::{
    END, StateUsage,
    item::{Head, Item, LAST_SECTION},
    operation::{Names, Operation},
};
use crate::{
    WireError,
    wire::{Read, Reader},
};

/// A state, and the ids of those of its items that are in order of age.
#[derive(Debug, Default)]
pub(crate) struct Mirror {
    pub state: EntityState,
    effect_ids: List<u32>,
    cue_ids: List<u32>,
    grant_ids: List<u32>,
    run_ids: List<u32>,
}

impl Mirror {
    /// Begins a delta. With no baseline it is the whole state.
    pub fn read_baseline(from: &mut Reader<'_>) -> Read<Option<Tick>> {
        match from.bits.number(2)? {
            0 => Ok(None),
            age if age <= from.context.tick.get() => Ok(Some(Tick::new(from.context.tick.get() - age))),
            _ => Err(WireError::Invalid("a baseline before the first tick")),
        }
    }

    /// Becomes `base`, or nothing, with the rest of the delta applied. Returns false if the delta changes an item that
    /// is not there; it is read to its end even so.
    pub fn read(
        &mut self,
        id: EntityId,
        base: Option<&Self>,
        usage: &mut StateUsage,
        from: &mut Reader<'_>,
    ) -> Read<bool> {
        match base {
            Some(base) => self.copy(base),
            None => *self = Self::default(),
        }
        self.state.id = id;
        let Self { state, effect_ids, cue_ids, grant_ids, run_ids } = self;
        // But for the id, the fields that are passed over here are those of the head.
        let EntityState {
            id: _,
            archetype: _,
            team: _,
            summoner: _,
            route: _,
            owned: _,
            salt: _,
            attributes,
            tags,
            effects,
            cues,
            grants,
            counts,
            runs,
            inputs: _,
            timeline: _,
            avatar,
            extension_slots,
        } = state;
        let mut head = base.map(|base| Head::of(&base.state));
        let mut all_fit = true;
        loop {
            let no_ids = &mut List::default();
            usage.rest += from.bits.lap();
            let section = from.bits.unary(LAST_SECTION)?;
            let fits = match section {
                END => break,
                Head::SECTION => apply_single(&mut head, from)?,
                Avatar::SECTION => apply_single(avatar, from)?,
                AttributeState::SECTION => apply(attributes, no_ids, from)?,
                TagCount::SECTION => apply(tags, no_ids, from)?,
                AbilityCount::SECTION => apply(counts, no_ids, from)?,
                ExtensionSlot::SECTION => apply(extension_slots, no_ids, from)?,
                ActiveEffect::SECTION => apply(effects, effect_ids, from)?,
                LastingCue::SECTION => apply(cues, cue_ids, from)?,
                GrantState::SECTION => apply(grants, grant_ids, from)?,
                Run::SECTION => apply(runs, run_ids, from)?,
                _ => return Err(WireError::Invalid("a section of no known kind")),
            };
            if !fits {
                all_fit = false;
            }
            match section {
                AttributeState::SECTION => usage.attributes += from.bits.lap(),
                ActiveEffect::SECTION => usage.effects += from.bits.lap(),
                LastingCue::SECTION => usage.cues += from.bits.lap(),
                _ => {}
            }
        }
        usage.rest += from.bits.lap();
        let has_head = head.is_some();
        head.unwrap_or_default().store(state);
        Ok(all_fit && has_head)
    }

    pub fn forget_cues(&mut self) {
        self.state.cues.clear();
        self.cue_ids.clear();
    }

    /// Changes the state behind the protocol's back, as a fault would.
    pub fn tamper(&mut self, change: impl FnOnce(&mut EntityState)) {
        change(&mut self.state);
        let pad = |ids: &List<u32>, len| ids.iter().copied().chain(std::iter::repeat(u32::MAX)).take(len).collect();
        self.effect_ids = pad(&self.effect_ids, self.state.effects.len());
        self.cue_ids = pad(&self.cue_ids, self.state.cues.len());
        self.grant_ids = pad(&self.grant_ids, self.state.grants.len());
        self.run_ids = pad(&self.run_ids, self.state.runs.len());
    }

    fn copy(&mut self, source: &Self) {
        let Self { state, effect_ids, cue_ids, grant_ids, run_ids } = source;
        self.state.clone_from(state);
        self.effect_ids.clone_from(effect_ids);
        self.cue_ids.clone_from(cue_ids);
        self.grant_ids.clone_from(grant_ids);
        self.run_ids.clone_from(run_ids);
    }
}

/// One operation on a list. `ids` goes with `items` if they are in order of age.
fn apply<T: Item>(items: &mut List<T>, ids: &mut List<u32>, from: &mut Reader<'_>) -> Read<bool> {
    match Operation::read::<T>(from)? {
        Operation::Change => match Names::read(items, ids, from)? {
            Some(index) => items[index].read_change(from)?,
            None => return T::default().read_change(from).map(|()| false),
        },
        Operation::Put => {
            let id = T::AGED.then(|| T::read_id(from)).transpose()?;
            let mut item: T = from.get()?;
            let id = id.unwrap_or(item.key());
            if !from.context.identities {
                item.name(Identity::new(id));
            }
            let found = if T::AGED { ids.binary_search(&id) } else { items.binary_search_by_key(&id, T::key) };
            match found {
                Ok(index) => items[index] = item,
                Err(_) if items.len() >= T::LIMIT => return Err(WireError::TooLarge),
                Err(index) => {
                    items.insert(index, item);
                    if T::AGED {
                        ids.insert(index, id);
                    }
                }
            }
        }
        Operation::Remove => {
            if let Some(index) = Names::read(items, ids, from)? {
                items.remove(index);
                if T::AGED {
                    ids.remove(index);
                }
            }
        }
    }
    Ok(true)
}

fn apply_single<T: Item>(item: &mut Option<T>, from: &mut Reader<'_>) -> Read<bool> {
    match (Operation::read::<T>(from)?, item.as_mut()) {
        (Operation::Change, Some(item)) => item.read_change(from)?,
        (Operation::Change, None) => return T::default().read_change(from).map(|()| false),
        (Operation::Put, _) => *item = Some(from.get()?),
        (Operation::Remove, _) => *item = None,
    }
    Ok(true)
}
