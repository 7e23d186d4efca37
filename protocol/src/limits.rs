//! The bounds of the protocol, which both ends share.

use std::time::Duration;

/// Bytes of a game's own message.
pub const GAME_MESSAGE: usize = 16 * 1024;
/// Bytes of an admission token.
pub const TOKEN: usize = 8 * 1024;
/// Bytes of a frame that a client sends.
pub const CLIENT_FRAME: usize = GAME_MESSAGE + 16;
/// Bytes of a game's encoded rules.
pub const RULES: usize = 64 << 20;
/// Bytes of a frame that a server sends.
pub const SERVER_FRAME: usize = RULES + 16;
/// Bytes of an update on a stream of its own.
pub const STREAM_UPDATE: usize = 8 << 20;
/// Such streams in flight to one viewer.
pub const STREAMS: usize = 8;
/// Pieces of owner updates that are on their way to one viewer. An update of more goes on a stream.
pub const PIECES: usize = 32;
/// Keys of one player that have no verdict yet, or whose verdict is not acknowledged.
pub const PENDING_KEYS: usize = 256;
/// Keys that one player may run in a tick. Releases and cancels do not count.
pub const KEYS_PER_TICK: usize = 16;
/// Movement samples in one datagram.
pub const SAMPLES: usize = 32;
/// How late a key may be.
pub const LATE: Duration = Duration::from_secs(1);
/// How far ahead of the server a key or a sample may be dated.
pub const AHEAD: Duration = Duration::from_secs(2);
/// How far past its confirmed state a client predicts.
pub const PREDICTION: Duration = Duration::from_secs(2);
/// How far behind a viewer may fall before it loses its baselines.
pub const BASELINE: Duration = Duration::from_secs(2);
/// How long a burst is worth resending.
pub const BURST_LIFE: Duration = Duration::from_millis(500);
/// The silence that releases every input.
pub const SILENCE: Duration = Duration::from_secs(1);
/// Skipped deltas that one acknowledgement names. A packet that would add more counts as lost.
pub const SKIPS: usize = 48;
/// Entities that one acknowledgement asks for whole.
pub const RESYNCS: usize = 8;
/// Records of events in one owner update. The oldest give way.
pub const RECORDS: usize = 1024;
/// Bursts and other transients that a room keeps for its viewers. The newest is dropped.
pub const BURSTS: usize = 8192;
/// Entities and spawns that one viewer sees.
pub const VIEW: usize = 1 << 17;
/// The smallest datagram that is of use.
pub const DATAGRAM_MIN: usize = 96;
/// The parts of a tick in which times between ticks are sent.
pub const SUBTICKS: u32 = 16;
