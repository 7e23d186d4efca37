//! Stream data that waits for its share of the rate, or for the client to read.

use std::collections::VecDeque;

use bytes::{Buf, Bytes};
use quinn_proto::{Connection, StreamId, VarInt, WriteError};

/// One queue for all of a connection's streams, so that an update never overtakes the rules that it needs.
#[derive(Default)]
pub(super) struct Backlog {
    pieces: VecDeque<Piece>,
    bytes: usize,
}

struct Piece {
    stream: StreamId,
    bytes: Bytes,
    /// The stream ends with it.
    last: bool,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    pub fn byte_count(&self) -> usize {
        self.bytes
    }

    pub fn push(&mut self, stream: StreamId, bytes: Bytes, last: bool) {
        self.bytes += bytes.len();
        self.pieces.push_back(Piece { stream, bytes, last });
    }

    /// Gives quinn up to `budget` bytes, and says how many it took.
    pub fn write(&mut self, connection: &mut Connection, budget: usize) -> usize {
        let mut left = budget;
        while let Some(piece) = self.pieces.front_mut() {
            let mut stream = connection.send_stream(piece.stream);
            let part = piece.bytes.slice(..piece.bytes.len().min(left));
            let done = match stream.write_chunks(&mut [part]) {
                Ok(written) => {
                    left -= written.bytes;
                    written.bytes
                }
                Err(WriteError::Blocked) => 0,
                Err(WriteError::Stopped(_) | WriteError::ClosedStream) => {
                    _ = stream.reset(VarInt::from_u32(0));
                    piece.bytes.len()
                }
            };
            piece.bytes.advance(done);
            self.bytes -= done;
            if !piece.bytes.is_empty() {
                break;
            }
            if piece.last {
                _ = stream.finish(); // It fails only if the client has stopped the stream.
            }
            self.pieces.pop_front();
        }
        budget - left
    }
}
