//! The receiver's copy of one entity.

use portent_sim::{
    EntityId, Identity, Tick,
    internal::{
        AbilityCount, ActiveEffect, AttributeState, Avatar, EntityState, ExtensionSlot, GrantState, LastingCue, Run,
        TagCount,
    },
};

use super::{
    CHANGE, END, PUT, REMOVE,
    item::{Head, Item, LAST_SECTION},
};
use crate::{
    WireError,
    wire::{Read, Reader},
};

/// A state, and the ids of those of its items that are in order of age.
#[derive(Debug, Default)]
pub(crate) struct Mirror {
    pub state: EntityState,
    effect_ids: Vec<u32>,
    cue_ids: Vec<u32>,
    grant_ids: Vec<u32>,
    run_ids: Vec<u32>,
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
    pub fn read(&mut self, id: EntityId, base: Option<&Self>, from: &mut Reader<'_>) -> Read<bool> {
        self.copy(base.unwrap_or(&Self::default()));
        self.state.id = id;
        let Self { state, effect_ids, cue_ids, grant_ids, run_ids } = self;
        // But for the id, the fields that are passed over here are those of the head.
        let EntityState {
            id: _,
            archetype: _,
            team: _,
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
            let no_ids = &mut Vec::new();
            let fits = match from.bits.unary(LAST_SECTION)? {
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
        }
        head.unwrap_or_default().store(state);
        Ok(all_fit && head.is_some())
    }

    pub fn forget_cues(&mut self) {
        self.state.cues.clear();
        self.cue_ids.clear();
    }

    /// Changes the state behind the protocol's back, as a fault would.
    pub fn tamper(&mut self, change: impl FnOnce(&mut EntityState)) {
        change(&mut self.state);
        self.effect_ids.resize(self.state.effects.len(), u32::MAX);
        self.cue_ids.resize(self.state.cues.len(), u32::MAX);
        self.grant_ids.resize(self.state.grants.len(), u32::MAX);
        self.run_ids.resize(self.state.runs.len(), u32::MAX);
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
fn apply<T: Item>(items: &mut Vec<T>, ids: &mut Vec<u32>, from: &mut Reader<'_>) -> Read<bool> {
    let find = |id| if T::AGED { ids.binary_search(&id) } else { items.binary_search_by_key(&id, T::key) };
    match from.bits.unary(REMOVE)? {
        CHANGE => match find(T::read_id(from)?) {
            Ok(index) => items[index].read_some(from)?,
            Err(_) => return T::default().read_some(from).map(|()| false),
        },
        PUT => {
            let id = T::AGED.then(|| T::read_id(from)).transpose()?;
            let mut item: T = from.get()?;
            let id = id.unwrap_or(item.key());
            if !from.context.identities {
                item.name(Identity::new(id));
            }
            match find(id) {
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
        _ => {
            if let Ok(index) = find(T::read_id(from)?) {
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
    match (from.bits.unary(REMOVE)?, item.as_mut()) {
        (CHANGE, Some(item)) => item.read_some(from)?,
        (CHANGE, None) => return T::default().read_some(from).map(|()| false),
        (PUT, _) => *item = Some(from.get()?),
        _ => *item = None,
    }
    Ok(true)
}
