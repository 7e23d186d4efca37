//! The game's rules: names, ids and constants.

use std::ffi::c_char;

use portent_client::{self as sdk, Rules};

use crate::{
    id::Numbered,
    result::Fallible,
    session::{Session, read_rules},
    *,
};

/// The kinds of thing that a game's files name.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Table {
    /// Tags, whose names ignore case.
    Tag,
    /// Attributes.
    Attribute,
    /// Effects.
    Effect,
    /// Abilities.
    Ability,
    /// Archetypes.
    Archetype,
    /// Inputs.
    Input,
    /// Caller values.
    Caller,
    /// Curves.
    Curve,
    /// Timelines.
    Timeline,
    /// Projectiles and areas.
    Spawn,
    /// Teams.
    Team,
}

/// What holds for the whole game.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Game {
    /// The size of this struct.
    pub size: u32,
    /// Ticks in a second.
    pub tick_rate: u32,
    /// The least corner of the default level's floor, or of its mesh as seen from above.
    pub floor_min: Vec3,
    /// Its greatest corner.
    pub floor_max: Vec3,
}

/// A box of the default level.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LevelBox {
    /// The size of this struct.
    pub size: u32,
    /// Its least corner.
    pub min: Vec3,
    /// Its greatest corner.
    pub max: Vec3,
}

/// A triangle of the default level.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LevelTriangle {
    /// The size of this struct.
    pub size: u32,
    /// Its first corner.
    pub a: Vec3,
    /// Its second corner.
    pub b: Vec3,
    /// Its third corner.
    pub c: Vec3,
}

/// What holds for the whole game. Like all of the rules, there is none until the server has admitted the player.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_game(client: *mut Client, out: *mut Game) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_rules(client, out, |_, rules| Ok(Some(Game::of(rules)))) }
}

/// The game's name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_game_name(client: *mut Client, out: *mut *const c_char) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_rules(client, out, |session, rules| Ok(Some(session.lend_text(rules.name())))) }
}

/// The boxes of the default level.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_box_at(client: *mut Client, index: u32, out: *mut LevelBox) -> Result {
    let level_box = |&[min, max]: &[[f32; 3]; 2]| LevelBox { min: min.into(), max: max.into(), ..LevelBox::default() };
    // SAFETY: the caller keeps the contract.
    unsafe { read_rules(client, out, |_, rules| Ok(rules.boxes().get(index as usize).map(level_box))) }
}

/// The triangles of the default level, if it has a mesh. Its boxes and any floor are among them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_triangle_at(client: *mut Client, index: u32, out: *mut LevelTriangle) -> Result {
    let triangle =
        |[a, b, c]: [[f32; 3]; 3]| LevelTriangle { a: a.into(), b: b.into(), c: c.into(), ..LevelTriangle::default() };
    // SAFETY: the caller keeps the contract.
    unsafe { read_rules(client, out, |_, rules| Ok(rules.triangle(index as usize).map(triangle))) }
}

/// The name of the room's kind, from the game's `[rooms]`. It is empty for that of `[room]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_room_kind(client: *mut Client, out: *mut *const c_char) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_rules(client, out, |session, rules| Ok(Some(session.lend_text(rules.room_kind())))) }
}

/// The id that has this name in a `PortentTable`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_find(client: *mut Client, table: u32, name: *const c_char, out: *mut u32) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_rules(client, out, |_, rules| Ok((lookup(table)?.find)(rules, memory::text(name, "name")?))) }
}

/// The name that this id has in a `PortentTable`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_name(client: *mut Client, table: u32, id: u32, out: *mut *const c_char) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_rules(client, out, |session, rules| Ok(Some(session.lend_text((lookup(table)?.name)(rules, id)?)))) }
}

/// How many ids a `PortentTable` has. They go from 1 to this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_count(client: *mut Client, table: u32, out: *mut u32) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_rules(client, out, |_, rules| Ok(Some((lookup(table)?.count)(rules) as u32))) }
}

/// The tag one level up. A cue's handler is the first on the way up that has one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_tag_parent(client: *mut Client, tag: TagId, out: *mut TagId) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_rules(client, out, |session, rules| Ok(rules.tag_parent(session.id(tag)?).map(Numbered::number))) }
}

/// Whether holding `held` matches `wanted`: `A.B` matches `A`, never the reverse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_tag_matches(
    client: *mut Client,
    held: TagId,
    wanted: TagId,
    out: *mut Bool,
) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_rules(client, out, |it, rules| Ok(Some(rules.tag_matches(it.id(held)?, it.id(wanted)?).into()))) }
}

/// The value of a curve at `x`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_curve_value(client: *mut Client, curve: CurveId, x: f32, out: *mut f32) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_rules(client, out, |session, rules| Ok(rules.curve_value(session.id(curve)?, x))) }
}

/// The input that starts an ability.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_ability_input(client: *mut Client, ability: AbilityId, out: *mut InputId) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read_rules(client, out, |it, rules| Ok(rules.ability_input(it.id(ability)?).map(Numbered::number))) }
}

/// One key of an effect's `ui` table. A nested key is dotted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_effect_ui(
    client: *mut Client,
    effect: EffectId,
    key: *const c_char,
    out: *mut *const c_char,
) -> Result {
    let value = |session: &Session, rules: &Rules| {
        // SAFETY: the caller keeps the contract.
        let key = unsafe { memory::text(key, "key") }?;
        Ok(rules.effect_ui(session.id(effect)?, key).map(|text| session.lend_text(text)))
    };
    // SAFETY: the caller keeps the contract.
    unsafe { read_rules(client, out, value) }
}

impl Game {
    fn of(rules: &Rules) -> Self {
        let [floor_min, floor_max] = rules.floor().map(|[x, z]| Vec3 { x, y: 0.0, z });
        Self { tick_rate: rules.tick_rate().get(), floor_min, floor_max, ..Self::default() }
    }
}

/// An id of one of the tables.
pub(crate) trait Named: Sized {
    fn checked(rules: &Rules, number: u32) -> Fallible<Self>;
}

/// One table, without its type of id.
struct Lookup {
    find: fn(&Rules, &str) -> Option<u32>,
    name: fn(&Rules, u32) -> Fallible<&str>,
    count: fn(&Rules) -> usize,
}

macro_rules! tables {
    ($($table:ident: $id:ident, $find:ident, $name:ident, $all:ident;)*) => {
        $(
            impl Numbered for sdk::$id {
                fn number(self) -> u32 {
                    self.index() as u32 + 1
                }
            }

            impl Named for sdk::$id {
                fn checked(rules: &Rules, number: u32) -> Fallible<Self> {
                    let index = (number as usize).checked_sub(1).filter(|&index| index < rules.$all().len());
                    index.map(Self::from_index).ok_or_else(|| {
                        Result::BadArgument.because(format_args!("the game has no {} {number}", stringify!($find)))
                    })
                }
            }
        )*

        /// It takes a number, because a value from C that is none of an enum's would be undefined behaviour.
        fn lookup(table: u32) -> Fallible<Lookup> {
            $(if table == Table::$table as u32 {
                return Ok(Lookup {
                    find: |rules, name| rules.$find(name).map(Numbered::number),
                    name: |rules, id| Ok(rules.$name(Named::checked(rules, id)?)),
                    count: |rules| rules.$all().len(),
                });
            })*
            Err(Result::BadArgument.because(format_args!("{table} is not a table")))
        }
    };
}

tables! {
    Tag: TagId, tag, tag_name, tags;
    Attribute: AttributeId, attribute, attribute_name, attributes;
    Effect: EffectId, effect, effect_name, effects;
    Ability: AbilityId, ability, ability_name, abilities;
    Archetype: ArchetypeId, archetype, archetype_name, archetypes;
    Input: InputId, input, input_name, inputs;
    Caller: CallerId, caller, caller_name, callers;
    Curve: CurveId, curve, curve_name, curves;
    Timeline: TimelineId, timeline, timeline_name, timelines;
    Spawn: SpawnId, spawn, spawn_name, spawns;
    Team: TeamId, team, team_name, teams;
}
