//! The effects, cues and tags that the server gave the player's entity, and that are over before they can be shown.
//!
//! The shown state is a round trip ahead of the server's news. A stun that is shorter has already run out in the replay
//! that brings it, so comparing shown states never finds it.

use std::collections::{BTreeMap, BTreeSet};

use portent_protocol::internal::Lasting;
use portent_sim::{Cause, CuePhase, EffectChange, EventKind, Rules, Tick, internal::EntityState};

use super::changes::{cue_event, effect_event};

/// The event with which something begins.
type Beginning = (Cause, EventKind);

#[derive(Default)]
pub(super) struct Missed {
    /// What has begun on the server since the last showing, and is news to the game.
    news: Vec<Beginning>,
    /// What each of those is about, so that nothing is news twice.
    news_subjects: BTreeSet<Lasting>,
    /// What the game has seen end, each with the tick of that. The server's word of it may still be on its way.
    ended: BTreeMap<Lasting, Tick>,
    /// No tick in `ended` is before this one.
    earliest_end: Option<Tick>,
}

impl Missed {
    pub fn len(&self) -> usize {
        self.news.len() + self.ended.len()
    }

    /// The server's state goes from `old` to `new`.
    pub fn confirm(&mut self, rules: &Rules, old: &EntityState, new: &EntityState, shown: &EntityState) {
        for_each_gained(rules, old, new, |beginning| self.begun(rules, beginning, old, shown));
    }

    /// Something began on the server. It is no news if the `confirmed` state before had it, or the game has seen it.
    pub fn begun(&mut self, rules: &Rules, beginning: Beginning, confirmed: &EntityState, shown: &EntityState) {
        let Some(what) = subject(&beginning) else { return };
        let is_known = self.ended.contains_key(&what)
            || holds(rules, shown, what)
            || holds(rules, confirmed, what)
            || !self.news_subjects.insert(what);
        if !is_known {
            self.news.push(beginning);
        }
    }

    /// The shown state goes from `old` to `new`, which is that of `tick`.
    pub fn show(&mut self, rules: &Rules, old: &EntityState, new: &EntityState, tick: Tick) {
        for_each_gained(rules, new, old, |lost| {
            if let Some(what) = subject(&lost) {
                self.ended.insert(what, tick);
                self.earliest_end = Some(self.earliest_end.map_or(tick, |earliest| earliest.min(tick)));
            }
        });
    }

    /// Takes the news. What `shown` still holds is left out, since comparing states reports that.
    pub fn take(&mut self, rules: &Rules, shown: &EntityState) -> Vec<Beginning> {
        let is_over = |beginning: &Beginning| subject(beginning).is_some_and(|what| !holds(rules, shown, what));
        self.news_subjects.clear();
        self.news.drain(..).filter(is_over).collect()
    }

    /// The server has spoken of all that the game saw end by `tick`.
    pub fn forget_through(&mut self, tick: Tick) {
        if self.earliest_end.is_some_and(|earliest| earliest <= tick) {
            self.ended.retain(|_, ended| *ended > tick);
            self.earliest_end = self.ended.values().copied().min();
        }
    }
}

pub(crate) fn holds(rules: &Rules, state: &EntityState, what: Lasting) -> bool {
    match what {
        Lasting::Effect(def, id) => state.effect(id).is_some_and(|effect| effect.def == def),
        Lasting::Cue(tag, id) => state.cues.iter().any(|cue| (cue.tag, cue.id) == (tag, id)),
        Lasting::Tag(tag) => state.has_tag(rules, tag),
    }
}

fn subject((cause, kind): &Beginning) -> Option<Lasting> {
    Lasting::begun_by(*cause, kind)
}

/// Visits the beginning of each thing that `new` holds and `old` does not.
fn for_each_gained(rules: &Rules, old: &EntityState, new: &EntityState, mut visit: impl FnMut(Beginning)) {
    if old.effects != new.effects {
        let gained = new.effects.iter().filter(|effect| !holds(rules, old, Lasting::Effect(effect.def, effect.id)));
        for effect in gained {
            visit(effect_event(new, effect, EffectChange::Applied));
        }
    }
    if old.cues != new.cues {
        let gained = new.cues.iter().filter(|cue| !holds(rules, old, Lasting::Cue(cue.tag, cue.id)));
        for cue in gained {
            visit(cue_event(new, cue, CuePhase::Start));
        }
    }
    if old.tags != new.tags {
        let changed = new.tags.iter().filter(|held| old.exact_tag_count(held.tag) != held.count);
        // Tags of one parent follow each other, so this visits a parent of many only once.
        let mut previous = None;
        for held in changed {
            let is_visited = |tag| previous.is_some_and(|previous| rules.tag_matches(previous, tag));
            for tag in rules.tag_lineage(held.tag).filter(|&tag| !is_visited(tag) && !old.has_tag(rules, tag)) {
                visit((Cause::default(), EventKind::TagChanged { tag, old: 0, new: new.tag_count(rules, tag) }));
            }
            previous = Some(held.tag);
        }
    }
}
