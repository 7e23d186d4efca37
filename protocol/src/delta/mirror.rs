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
    item::{Head, Item},
};
use crate::{
    WireError,
    wire::{Read, Reader},
};

/// A state, and the ids of those of its items that are in order of age.
#[derive(Debug, Default)]
pub(crate) struct Mirror {
    pub state: EntityState,
    effects: Vec<u32>,
    cues: Vec<u32>,
    grants: Vec<u32>,
    runs: Vec<u32>,
}

impl Mirror {
    /// Begins a delta. With no baseline it is the whole state.
    pub fn read_baseline(from: &mut Reader<'_>) -> Read<Option<Tick>> {
        match from.bits.number(2)? {
            0 => Ok(None),
            age if age <= from.scope.tick.get() => Ok(Some(Tick::new(from.scope.tick.get() - age))),
            _ => Err(WireError::Invalid("a baseline before the first tick")),
        }
    }

    /// Becomes `base`, or nothing, with the rest of the delta applied. Returns false if the delta changes an item that
    /// is not there; it is read to its end even so.
    pub fn read(&mut self, id: EntityId, base: Option<&Self>, from: &mut Reader<'_>) -> Read<bool> {
        self.copy(base.unwrap_or(&Self::default()));
        let Self { state, effects, cues, grants, runs } = self;
        state.id = id;
        let mut head = base.map(|base| Head::of(&base.state));
        let mut whole = true;
        loop {
            let keyed = &mut Vec::new();
            whole &= match from.bits.unary(ExtensionSlot::SECTION)? {
                END => break,
                Head::SECTION => apply_single(&mut head, from)?,
                Avatar::SECTION => apply_single(&mut state.avatar, from)?,
                AttributeState::SECTION => apply(&mut state.attributes, keyed, from)?,
                TagCount::SECTION => apply(&mut state.tags, keyed, from)?,
                AbilityCount::SECTION => apply(&mut state.counts, keyed, from)?,
                ActiveEffect::SECTION => apply(&mut state.effects, effects, from)?,
                LastingCue::SECTION => apply(&mut state.cues, cues, from)?,
                GrantState::SECTION => apply(&mut state.grants, grants, from)?,
                Run::SECTION => apply(&mut state.runs, runs, from)?,
                _ => apply(&mut state.extension_slots, keyed, from)?,
            };
        }
        head.unwrap_or_default().store(state);
        Ok(whole && head.is_some())
    }

    pub fn forget_cues(&mut self) {
        self.state.cues.clear();
        self.cues.clear();
    }

    /// Changes the state behind the protocol's back, as a fault would.
    pub fn tamper(&mut self, change: impl FnOnce(&mut EntityState)) {
        change(&mut self.state);
        self.effects.resize(self.state.effects.len(), u32::MAX);
        self.cues.resize(self.state.cues.len(), u32::MAX);
        self.grants.resize(self.state.grants.len(), u32::MAX);
        self.runs.resize(self.state.runs.len(), u32::MAX);
    }

    fn copy(&mut self, Self { state, effects, cues, grants, runs }: &Self) {
        self.state.clone_from(state);
        self.effects.clone_from(effects);
        self.cues.clone_from(cues);
        self.grants.clone_from(grants);
        self.runs.clone_from(runs);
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
            if !from.scope.identities {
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
