//! Turns names into dense ids, and remembers where each is declared and whether anything uses it.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap},
};

use portent_sim::{
    AbilityId, ArchetypeId, AttributeId, CallerId, CurveId, EffectId, InputId, SpawnId, TagId, TeamId, TimelineId,
    internal::{ExtensionId, LocalId, SetId},
};

use super::{Compiler, tags};
use crate::{limits, source::Text};

/// A kind of id that has names.
pub trait IdKind: Copy {
    const WHAT: &'static str;

    fn at(index: usize) -> Self;
    fn position(self) -> usize;
    fn table(names: &mut Names) -> &mut NameTable;
    /// Names with equal keys are the same name.
    fn key(name: &str) -> Cow<'_, str>;

    /// The placeholder for a name that was not found. It is in no table.
    fn unknown() -> Self {
        Self::at(u32::MAX as usize)
    }
}

macro_rules! kinds {
    ($($id:ident: $table:ident, $what:literal, $key:expr;)*) => {
        #[derive(Default)]
        pub struct Names {
            $(pub $table: NameTable,)*
        }

        $(impl IdKind for $id {
            const WHAT: &'static str = $what;

            fn at(index: usize) -> Self {
                Self::from_index(index)
            }

            fn position(self) -> usize {
                self.index()
            }

            fn table(names: &mut Names) -> &mut NameTable {
                &mut names.$table
            }

            fn key(name: &str) -> Cow<'_, str> {
                $key(name).into()
            }
        })*
    };
}

kinds! {
    TagId: tags, "tag", tags::key;
    CurveId: curves, "curve", str::trim;
    SetId: sets, "attribute set", str::trim;
    AttributeId: attributes, "attribute", str::trim;
    EffectId: effects, "effect", str::trim;
    AbilityId: abilities, "ability", str::trim;
    TimelineId: timelines, "timeline", str::trim;
    SpawnId: spawns, "spawn", str::trim;
    ArchetypeId: archetypes, "archetype", str::trim;
    ExtensionId: extensions, "extension", str::trim;
    InputId: inputs, "input", str::trim;
    TeamId: teams, "team", str::trim;
    CallerId: callers, "caller value", str::trim;
    LocalId: locals, "name", str::trim;
}

/// The names of one kind, in the order of their ids.
#[derive(Default)]
pub struct NameTable {
    pub declared: Vec<Declared>,
    indices: HashMap<String, usize>,
}

pub struct Declared {
    pub name: Text,
    /// Something refers to it, or nothing needs to.
    pub used: bool,
}

impl NameTable {
    pub fn index(&self, key: &str) -> Option<usize> {
        self.indices.get(key).copied()
    }

    pub fn add(&mut self, key: String, name: Text) -> usize {
        self.alias(key, self.declared.len());
        self.declared.push(Declared { name, used: false });
        self.declared.len() - 1
    }

    pub fn alias(&mut self, key: String, index: usize) {
        self.indices.insert(key, index);
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.declared.iter().map(|declared| declared.name.as_str())
    }

    pub fn spellings(&self) -> Vec<String> {
        self.names().map(str::to_owned).collect()
    }
}

impl Compiler<'_> {
    /// Gives a name the next id of its kind, unless it is taken.
    pub(super) fn declare<I: IdKind>(&mut self, name: &Text) -> Option<I> {
        let table = I::table(&mut self.names);
        if let Some(first) = table.index(&I::key(name)) {
            let message = format!("{} `{}` is defined twice", I::WHAT, name.value);
            self.problems.error(name.span, message).first_at(table.declared[first].name.span);
            return None;
        }
        Some(self.mention(name))
    }

    /// The id of a name that its first mention declares.
    pub(super) fn mention<I: IdKind>(&mut self, name: &Text) -> I {
        let table = I::table(&mut self.names);
        let key = I::key(name);
        if let Some(index) = table.index(&key) {
            return I::at(index);
        }
        if table.declared.len() == limits::NAMES {
            let message = format!("this {} is over the limit of {} of its kind", I::WHAT, limits::NAMES);
            self.problems.error(name.span, message);
        }
        if let Some(flaw) = flaw(name) {
            self.problems.error(name.span, format!("the name of this {} {flaw}", I::WHAT));
        }
        I::at(table.add(key.into_owned(), name.clone()))
    }

    /// The id of a declared name, which now counts as used.
    pub(super) fn find<I: IdKind>(&mut self, name: &Text) -> I {
        let table = I::table(&mut self.names);
        match table.index(&I::key(name)) {
            Some(index) => {
                table.declared[index].used = true;
                I::at(index)
            }
            None => {
                self.problems.unknown(name.span, I::WHAT, name, table.names());
                I::unknown()
            }
        }
    }

    pub(super) fn find_all<I: IdKind>(&mut self, names: &[Text]) -> Vec<I> {
        names.iter().map(|name| self.find(name)).collect()
    }

    /// As [`Self::find_all`], with each id once, where it first stands.
    pub(super) fn find_set<I: IdKind>(&mut self, names: &[Text]) -> Vec<I> {
        let mut ids = self.find_all::<I>(names);
        let mut seen = BTreeSet::new();
        ids.retain(|id| seen.insert(id.position()));
        ids
    }

    /// Spares a name the warning that nothing uses it.
    pub(super) fn mark_used<I: IdKind>(&mut self, id: I) {
        if let Some(declared) = I::table(&mut self.names).declared.get_mut(id.position()) {
            declared.used = true;
        }
    }
}

/// What keeps this from being a name of any kind.
pub fn flaw(name: &str) -> Option<String> {
    if name.is_empty() {
        Some("is empty".into())
    } else if name.len() > limits::NAME_BYTES {
        Some(format!("is over the limit of {} bytes", limits::NAME_BYTES))
    } else {
        name.chars().find(|&c| c.is_control() || c == '"').map(|c| format!("may not have {c:?} in it"))
    }
}
