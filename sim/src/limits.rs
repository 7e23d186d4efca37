//! The bound on everything that can grow. The loader, the wire format and the simulation share them.

/// Nesting of an expression, a tag query or a list of actions.
pub const NESTING: usize = 64;
/// Nodes in one expression or tag query.
pub const EXPRESSION_NODES: usize = 4096;
/// Entries in any one table of the rules.
pub const TABLE: usize = 4_000_000;
/// Attributes of one archetype.
pub const ATTRIBUTES: usize = 1024;
/// Modifiers of one effect.
pub const MODIFIERS: usize = 255;
/// Channels that modifiers are evaluated in.
pub const CHANNELS: u8 = 10;
/// States of one ability, waits of one state, and marks of one timeline.
pub const PARTS: usize = 255;
/// Caller values, extra tags, snapshots, `let` names or held effects of one spec, event, run or definition.
pub const CARRIED: usize = 64;
/// Named inputs of a game.
pub const INPUTS: usize = 64;
/// Active effects on one entity.
pub const EFFECTS: usize = 1024;
/// Stacks of one effect.
pub const STACKS: u32 = 1_000_000;
/// Stacks of an effect whose stacks each have a timer.
pub const TIMED_STACKS: u32 = 256;
/// Different tags, and lasting cues, on one entity.
pub const TAGS: usize = 4096;
/// Abilities granted to one entity.
pub const GRANTS: usize = 256;
/// Running abilities of one entity.
pub const RUNS: usize = 64;
/// Targets of one `find` or event. The nearest are kept.
pub const TARGETS: usize = 256;
/// Projectiles and areas in a world.
pub const SPAWNS: usize = 16_384;
/// Bytes of the game's own payload in a spec.
pub const PAYLOAD: usize = 64;
/// Numbers that one extension may keep in one entity.
pub const EXTENSION_SLOTS: u8 = 16;
/// Nesting of actions, applications and activations that cause each other.
pub const CASCADE_DEPTH: u32 = 48;
/// Actions, applications and activations that one cause may lead to.
pub const CASCADE_WORK: u32 = 20_000;
/// Events that wait to be read.
pub const EVENTS: usize = 1 << 18;
/// Metres from the origin, along each axis.
pub const EXTENT: f32 = 100_000.0;
/// Metres from the origin of any part of a mesh. Out to there a coordinate is exact to half a millimetre.
pub const MESH_EXTENT: f32 = 8_000.0;
/// Triangles of a level.
pub const TRIANGLES: usize = 1_500_000;
/// Degrees of the steepest slope that an avatar can be given.
pub const SLOPE: f32 = 85.0;
/// Edges of one polygon of a navigation mesh.
pub const POLYGON_EDGES: usize = 6;
/// Polygons that one search for a path looks at. It then leads to the best so far, where the next search begins.
pub const SEARCH: usize = 2048;
/// Corners of one route. A longer path is searched again from the last.
pub const ROUTE: usize = 128;
/// Summoned entities in a world.
pub const SUMMONS: usize = 4096;
