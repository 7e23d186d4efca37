//! The reliable side of a connection: the control stream, and the streams of oversized updates.

use std::{collections::VecDeque, mem};

use portent_protocol::{Reason, internal::limits};
use quinn_proto::{Connection, Dir, StreamId};

use crate::transport::Incoming;

/// Bytes that may wait for room in the control stream.
const BACKLOG_MAX: usize = 16 * limits::CLIENT_FRAME;
/// The most of the control stream that is handed over at once.
const PIECE_MAX: usize = 32 * 1024;

#[derive(Default)]
pub(super) struct Streams {
    control: Option<StreamId>,
    backlog: VecDeque<u8>,
    /// What has come of each unfinished update. QUIC's limit on streams bounds their number.
    updates: Vec<(StreamId, Vec<u8>)>,
    /// A stream has had news since all of them were last read to the end.
    readable: bool,
}

impl Streams {
    /// Opens the control stream. The server is verified by now, so the backlog may go.
    pub fn open(&mut self, quic: &mut Connection) -> Result<(), Reason> {
        self.control = Some(quic.streams().open(Dir::Bi).ok_or(Reason::Malformed)?);
        Ok(())
    }

    pub fn is_open(&self) -> bool {
        self.control.is_some()
    }

    pub fn notice_data(&mut self) {
        self.readable = true;
    }

    pub fn queue(&mut self, bytes: &[u8]) -> bool {
        let fits = self.backlog.len() + bytes.len() <= BACKLOG_MAX;
        if fits {
            self.backlog.extend(bytes);
        }
        fits
    }

    /// Gives QUIC as much of the backlog as it takes, and says whether that was anything.
    pub fn write(&mut self, quic: &mut Connection) -> bool {
        let Some(control) = self.control else { return false };
        if self.backlog.is_empty() {
            return false;
        }
        let written = quic.send_stream(control).write(self.backlog.make_contiguous()).unwrap_or(0);
        self.backlog.drain(..written);
        written > 0
    }

    /// Replaces `bytes` with the next piece of the control stream, or the next whole update.
    pub fn read(&mut self, quic: &mut Connection, bytes: &mut Vec<u8>) -> Result<Option<Incoming>, Reason> {
        let Some(control) = self.control else { return Ok(None) };
        if !self.readable {
            return Ok(None);
        }
        bytes.clear();
        fill(quic, control, bytes, PIECE_MAX);
        if !bytes.is_empty() {
            return Ok(Some(Incoming::Control));
        }

        while let Some(id) = quic.streams().accept(Dir::Uni) {
            self.updates.push((id, Vec::new()));
        }
        let mut index = 0;
        while let Some((id, update)) = self.updates.get_mut(index) {
            match fill(quic, *id, update, limits::STREAM_UPDATE + 1) {
                Progress::Full => return Err(Reason::TooLarge),
                Progress::Waiting => index += 1,
                Progress::Abandoned => drop(self.updates.remove(index)),
                Progress::Finished => {
                    mem::swap(bytes, update);
                    self.updates.remove(index);
                    return Ok(Some(Incoming::Stream));
                }
            }
        }
        self.readable = false;
        Ok(None)
    }
}

enum Progress {
    Waiting,
    Full,
    Finished,
    Abandoned,
}

/// Appends what has arrived on a stream, until `bytes` is `limit` long.
fn fill(quic: &mut Connection, id: StreamId, bytes: &mut Vec<u8>, limit: usize) -> Progress {
    let mut stream = quic.recv_stream(id);
    let Ok(mut chunks) = stream.read(true) else { return Progress::Abandoned };
    // Dropping the chunks gives the server its credit back.
    while bytes.len() < limit {
        match chunks.next(limit - bytes.len()) {
            Ok(Some(chunk)) => bytes.extend_from_slice(&chunk.bytes),
            Ok(None) => return Progress::Finished,
            Err(quinn_proto::ReadError::Blocked) => return Progress::Waiting,
            Err(quinn_proto::ReadError::Reset(_)) => return Progress::Abandoned,
        }
    }
    Progress::Full
}
