//! The bounds on a game's files. Those on what the files define are the simulation's.

/// Bytes of one file.
pub const FILE_BYTES: u64 = 32 << 20;
/// Bytes of a mesh's file, and of each file that it names. They do not count towards the game's.
pub const MESH_BYTES: u64 = 256 << 20;
/// Nodes of a glTF scene.
pub const MESH_NODES: usize = 1_000_000;
/// Corners of one face of a mesh.
pub const FACE_CORNERS: usize = 10_000;
/// Kinds of room.
pub const ROOM_KINDS: usize = 64;
/// Bytes of all the files of a game.
pub const GAME_BYTES: u64 = 128 << 20;
/// Files and folders within a game's folder.
pub const FOLDER_ENTRIES: usize = 100_000;
/// Folders within folders.
pub const FOLDER_DEPTH: usize = 16;
/// Bytes of a name.
pub const NAME_BYTES: usize = 256;
/// Names of one kind.
pub const NAMES: usize = 1_000_000;
/// Bytes that `extends` and `attribute_sets` may copy, which keeps a small file from asking for a huge game.
pub const COPIED_BYTES: usize = 64 << 20;
/// Keys of one curve.
pub const CURVE_KEYS: usize = 10_000;
/// Entities of one scenario.
pub const CAST: usize = 1024;
/// The length of a scenario.
pub const SCENARIO_MILLIS: u32 = 3_600_000;
/// Errors in a report, and warnings. The rest are counted.
pub const SHOWN: usize = 1000;
