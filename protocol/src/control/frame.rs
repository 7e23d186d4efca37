//! Frames: four bytes of length, least significant first, then the message.

use crate::{WireError, limits};

/// The bytes of a frame's length.
const PREFIX: usize = 4;
/// What may be pushed beyond one unfinished frame.
const SLACK: usize = 64 * 1024;

/// Cuts a control stream into frames. It holds only bytes that have arrived, whatever length they announce.
#[derive(Debug)]
pub struct FrameReader {
    buffer: Vec<u8>,
    /// How much of `buffer` has been given out as frames.
    read: usize,
    /// The longest frame that the other end may send.
    limit: usize,
}

impl FrameReader {
    /// Reads what a client sends.
    pub fn for_server() -> Self {
        Self { buffer: Vec::new(), read: 0, limit: limits::CLIENT_FRAME }
    }

    /// Reads what a server sends. Only the SDK needs it.
    #[doc(hidden)]
    pub fn for_client() -> Self {
        Self { buffer: Vec::new(), read: 0, limit: limits::SERVER_FRAME }
    }

    /// Takes the next piece of the stream. A piece of up to 64 KiB always fits once every frame has been read.
    pub fn push(&mut self, bytes: &[u8]) -> Result<(), WireError> {
        self.discard_read();
        if self.buffer.len() + bytes.len() > PREFIX + self.limit + SLACK {
            return Err(WireError::TooLarge);
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    /// The next frame, without its length, if all of it has arrived.
    pub fn next_frame(&mut self) -> Result<Option<&[u8]>, WireError> {
        let Some((prefix, rest)) = self.buffer[self.read..].split_first_chunk::<PREFIX>() else {
            self.discard_read();
            return Ok(None);
        };
        let length = u32::from_le_bytes(*prefix) as usize;
        if length > self.limit {
            return Err(WireError::TooLarge);
        }
        if rest.len() < length {
            return Ok(None);
        }
        self.read += PREFIX + length;
        Ok(Some(&self.buffer[self.read - length..self.read]))
    }

    fn discard_read(&mut self) {
        if self.read > 0 {
            self.buffer.drain(..self.read);
            self.buffer.shrink_to(1024);
            self.read = 0;
        }
    }
}

/// Appends a frame whose message `write` appends.
pub fn write_frame(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.extend([0; PREFIX]);
    write(out);
    let length = (out.len() - start - PREFIX) as u32;
    out[start..start + PREFIX].copy_from_slice(&length.to_le_bytes());
}
