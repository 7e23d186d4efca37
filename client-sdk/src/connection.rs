//! Joining, losing the connection, and getting it back.

use std::{sync::Arc, time::Duration};

use portent_protocol::{
    FrameReader, Reason, WireError,
    internal::{Bucket, ClientMessage, HelloData, ServerMessage, Welcome},
};
use portent_sim::Key;

use crate::{Client, Event, cache::Cached, session::Session, transport::Incoming};

/// How long the server may be silent: while joining, during play, and before its first answer to an attempt to get
/// back in.
const JOIN_TIMEOUT: Duration = Duration::from_secs(10);
const PLAY_TIMEOUT: Duration = Duration::from_secs(5);
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(3);
/// The pause between attempts doubles from the first to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const GIVE_UP: Duration = Duration::from_secs(30);
/// How often a download of the rules is reported. A server's idle timeout is at least four times as long.
const PROGRESS_EVERY: Duration = Duration::from_millis(500);
/// Seconds' worth of game messages that may be sent at once.
const MESSAGE_BURST: Duration = Duration::from_secs(2);
/// Datagrams and pieces of streams that one update takes in.
const ARRIVALS_MAX: usize = 4096;
/// The most of the control stream that a frame reader is sure to take at once.
const PIECE: usize = 64 * 1024;

/// Where a client stands with its server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It has not been in the room yet.
    Connecting,
    /// It is in the room, and takes commands.
    Playing,
    /// It is trying to get back in. What was last seen can still be read.
    Reconnecting,
    /// It has stopped, for this reason.
    Closed(Reason),
}

pub(crate) struct Connection {
    pub status: Status,
    pub detail: String,
    pub messages: Bucket,
    /// With this connection's welcome, whether it was back to the same entity.
    resumed: Option<bool>,
    /// The rules that the hello named, or that the server has sent since.
    rules: Option<Arc<Cached>>,
    secret: Option<[u8; 16]>,
    frames: Option<FrameReader>,
    /// None until the first update of an attempt.
    heard: Option<Duration>,
    /// Whether the server has answered this attempt.
    answered: bool,
    download: Download,
    /// While a first join is tried again, how the last attempt ended that the server answered.
    setback: Option<Failure>,
    /// When play or the first attempt broke off, the present pause between attempts, and its end while one lasts.
    broken_at: Duration,
    pause: Duration,
    retry_at: Option<Duration>,
    buffer: Vec<u8>,
}

impl Default for Connection {
    fn default() -> Self {
        Self {
            status: Status::Connecting,
            detail: String::new(),
            messages: Bucket::for_messages(MESSAGE_BURST),
            resumed: None,
            rules: None,
            secret: None,
            frames: None,
            heard: None,
            answered: false,
            download: Download::default(),
            setback: None,
            broken_at: Duration::ZERO,
            pause: Duration::ZERO,
            retry_at: None,
            buffer: Vec::new(),
        }
    }
}

impl Connection {
    /// Whether the session belongs to the present connection.
    pub fn is_welcomed(&self) -> bool {
        self.resumed.is_some()
    }

    fn is_open(&self) -> bool {
        self.retry_at.is_none() && !matches!(self.status, Status::Closed(_))
    }

    /// Notes whether a failed first join is worth another attempt, and gives the failure to report.
    ///
    /// It is worth one if the link broke it. A server's refusal, or an address at which nothing has ever answered, is
    /// told to the game at once.
    fn note_setback(&mut self, failure: Failure, now: Duration) -> Failure {
        match (failure.0, &self.setback) {
            // The server has been reached, so the earlier reason is the true one.
            (Reason::Unreachable, Some(earlier)) => return earlier.clone(),
            (Reason::Timeout | Reason::Lost | Reason::TooSlow | Reason::Restarted, earlier) => {
                if earlier.is_none() {
                    self.broken_at = now;
                    self.pause = Duration::ZERO;
                }
                self.setback = Some(failure.clone());
            }
            _ => self.setback = None,
        }
        failure
    }
}

/// How far the rules have come. The server waits for as long as it hears that more has arrived.
#[derive(Default)]
struct Download {
    received: usize,
    reported: usize,
    /// None until the first byte.
    next_report: Option<Duration>,
    /// The rules were checked in this update.
    finished: bool,
}

/// Why a connection ends, and any detail.
#[derive(Clone)]
struct Failure(Reason, String);

impl From<WireError> for Failure {
    fn from(error: WireError) -> Self {
        Self(error.into(), error.to_string())
    }
}

impl Client {
    /// Takes in all that has arrived, and acts on a connection that has ended.
    pub(crate) fn receive(&mut self) {
        if self.connection.retry_at.is_some_and(|at| at <= self.now) {
            self.dial();
        }
        let mut bytes = std::mem::take(&mut self.connection.buffer);
        let mut result = Ok(());
        for _ in 0..ARRIVALS_MAX {
            let Some(incoming) = self.transport.poll(self.now, &mut bytes) else { break };
            if self.connection.is_open() && result.is_ok() {
                result = self.take(incoming, &bytes);
            }
        }
        bytes.shrink_to(PIECE);
        self.connection.buffer = bytes;
        // What came whole before a failure still counts: a key must not lose a verdict that has arrived.
        self.reconcile();
        if self.connection.is_open()
            && let Err(failure) = result.and_then(|()| self.check_link())
        {
            self.fail(failure);
        }
        if self.connection.is_open() {
            self.report_download();
        }
    }

    /// Says hello on a connection that is just beginning.
    pub(crate) fn greet(&mut self) {
        let connection = &mut self.connection;
        connection.rules = self.settings.cache.get();
        (connection.frames, connection.heard, connection.retry_at) = (Some(FrameReader::for_client()), None, None);
        connection.answered = false;
        connection.download = Download::default();
        let hello = HelloData {
            token: self.settings.token.clone(),
            rules: connection.rules.as_ref().map(|cached| cached.hash),
            extensions: self.settings.extensions.names().map(str::to_owned).collect(),
            resume: connection.secret,
            next_key: self.next_key(),
            ..HelloData::default()
        };
        if !self.transport.send_control(&hello.frame()) {
            self.fail(Failure(Reason::TooLarge, "the hello is more than the transport takes".into()));
        }
    }

    pub(crate) fn dial(&mut self) {
        self.transport.reconnect(self.now);
        self.greet();
    }

    pub(crate) fn send(&mut self, message: ClientMessage<'_>) -> bool {
        let mut frame = Vec::new();
        message.write(&mut frame);
        self.transport.send_control(&frame)
    }

    /// Gives up the present connection in order to make another.
    pub(crate) fn interrupt(&mut self, reason: Reason) {
        self.hang_up();
        let connection = &mut self.connection;
        if self.session.is_none() || connection.status == Status::Connecting {
            connection.status = Status::Connecting;
        } else if std::mem::replace(&mut connection.status, Status::Reconnecting) != Status::Reconnecting {
            (connection.broken_at, connection.pause) = (self.now, Duration::ZERO);
            self.report.push(Event::Reconnecting { reason });
        }
    }

    pub(crate) fn shut(&mut self, reason: Reason) {
        self.hang_up();
        if let Some(session) = &mut self.session {
            session.fall_silent(&mut self.report);
        }
        self.transport.close(self.now, reason);
        (self.connection.status, self.connection.retry_at) = (Status::Closed(reason), None);
        self.connection.setback = None;
        self.report.push(Event::Closed { reason });
    }

    fn hang_up(&mut self) {
        self.connection.resumed = None;
        if let Some(session) = &mut self.session {
            session.hang_up(&mut self.report);
        }
    }

    fn fail(&mut self, failure: Failure) {
        let connection = &mut self.connection;
        let is_first_join = connection.status == Status::Connecting;
        let Failure(reason, detail) = if is_first_join { connection.note_setback(failure, self.now) } else { failure };
        connection.detail = detail;
        let has_time = self.now.saturating_sub(connection.broken_at) < GIVE_UP;
        let hopeful = match connection.status {
            Status::Playing => true,
            Status::Reconnecting => has_time,
            Status::Connecting => has_time && connection.setback.is_some(),
            Status::Closed(_) => false,
        };
        if !(hopeful && self.settings.reconnect && reason.is_transient()) {
            return self.shut(reason);
        }
        self.interrupt(reason);
        // The next rules may number their tags anew, so cues stop while the old ones can still name them.
        if let Some(session) = self.session.as_mut().filter(|_| reason == Reason::Restarted) {
            session.fall_silent(&mut self.report);
        }
        let connection = &mut self.connection;
        connection.pause = (connection.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        connection.retry_at = Some(self.now + connection.pause);
    }

    fn check_link(&mut self) -> Result<(), Failure> {
        if let Some((reason, detail)) = self.transport.closed() {
            return Err(Failure(reason, detail.to_owned()));
        }
        let silence = self.now.saturating_sub(*self.connection.heard.get_or_insert(self.now));
        let answered = self.connection.answered || self.transport.is_answered();
        let (timeout, reason) = match self.connection.status {
            Status::Playing => (PLAY_TIMEOUT, Reason::Timeout),
            Status::Connecting | Status::Reconnecting if answered => (JOIN_TIMEOUT, Reason::Timeout),
            Status::Reconnecting => (ATTEMPT_TIMEOUT, Reason::Unreachable),
            Status::Connecting | Status::Closed(_) => (JOIN_TIMEOUT, Reason::Unreachable),
        };
        if silence > timeout { Err(Failure(reason, format!("nothing came for {timeout:?}"))) } else { Ok(()) }
    }

    /// Tells a server that has not welcomed this client yet how far the rules have come.
    fn report_download(&mut self) {
        let welcomed = self.connection.is_welcomed();
        let download = &mut self.connection.download;
        let message = if download.finished {
            *download = Download::default();
            // Checking large rules makes this a long update, which is no silence of the server's.
            self.connection.heard = None;
            ClientMessage::RulesReady
        } else if download.received > download.reported
            && *download.next_report.get_or_insert(self.now + PROGRESS_EVERY) <= self.now
        {
            download.reported = download.received;
            download.next_report = Some(self.now + PROGRESS_EVERY);
            ClientMessage::RulesProgress { received: download.received }
        } else {
            return;
        };
        if !welcomed {
            // A control stream that takes nothing has ended, which the next update finds.
            self.send(message);
        }
    }

    fn take(&mut self, incoming: Incoming, bytes: &[u8]) -> Result<(), Failure> {
        self.connection.answered = true;
        self.connection.heard = Some(self.now);
        self.report.stats.bytes_in += bytes.len() as u64;
        self.report.stats.datagrams_in += u64::from(incoming == Incoming::Datagram);
        let session = self.session.as_mut().filter(|_| self.connection.is_welcomed());
        match (incoming, session) {
            (Incoming::Control, _) => self.take_control(bytes)?,
            (Incoming::Datagram, Some(session)) => session.read_datagram(bytes, self.now, &mut self.report)?,
            (Incoming::Stream, Some(session)) => {
                let (entity, applied) = session.read_stream(bytes, self.now, &mut self.report)?;
                if !self.send(ClientMessage::StreamRead { entity, applied }) {
                    return Err(Failure(Reason::Lost, "the control stream is blocked".into()));
                }
            }
            // A datagram overtook the welcome, and will be sent again. No stream is sent before an acknowledgement.
            (_, None) => {}
        }
        Ok(())
    }

    fn take_control(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        let Some(mut frames) = self.connection.frames.take() else { return Ok(()) };
        if !self.connection.is_welcomed() {
            self.connection.download.received += bytes.len();
        }
        for piece in bytes.chunks(PIECE) {
            frames.push(piece)?;
            while let Some(frame) = frames.next_frame()? {
                if let Some(message) = ServerMessage::read(frame)?.message {
                    self.take_message(message)?;
                }
            }
        }
        self.connection.frames = Some(frames);
        Ok(())
    }

    fn take_message(&mut self, message: ServerMessage<'_>) -> Result<(), Failure> {
        match (message, self.connection.is_welcomed()) {
            (ServerMessage::Goodbye(code), _) => return Err(Failure(Reason::from_close_code(code), String::new())),
            (ServerMessage::Rules(bytes), false) => {
                let cached = self.settings.cache.store(bytes).map_err(|detail| Failure(Reason::BadRules, detail))?;
                self.connection.rules = Some(cached);
                self.connection.download.finished = true;
            }
            (ServerMessage::Welcome(welcome), false) => self.take_welcome(&welcome)?,
            (ServerMessage::Game(bytes), true) => self.report.push(Event::Message(bytes.to_vec())),
            (ServerMessage::Draining { millis }, _) => {
                self.report.push(Event::Draining { within: Duration::from_millis(millis.into()) });
            }
            _ => return Err(WireError::Invalid("a message out of turn").into()),
        }
        Ok(())
    }

    fn take_welcome(&mut self, welcome: &Welcome) -> Result<(), Failure> {
        let cached = self.connection.rules.take().filter(|cached| cached.hash == welcome.rules);
        let cached = cached.ok_or(WireError::Invalid("a welcome to rules that were not sent"))?;
        if welcome.next_key < self.next_key() {
            return Err(WireError::Invalid("a welcome that reuses keys").into());
        }
        let goes_on = self.session.as_mut().is_some_and(|session| session.resume(welcome, &self.settings, self.now));
        if !goes_on {
            let world =
                self.settings.world(&cached.rules).map_err(|error| Failure(Reason::Extensions, error.to_string()))?;
            if let Some(earlier) = self.session.replace(Session::new(world, welcome, &self.settings, self.now)) {
                earlier.end(&mut self.report);
            }
        }
        (self.connection.resumed, self.connection.secret) = (Some(welcome.resumed), welcome.resume);
        Ok(())
    }

    /// Play begins with the first state of the player's own entity.
    fn reconcile(&mut self) {
        let (Some(session), Some(resumed)) = (&mut self.session, self.connection.resumed) else { return };
        if session.has_news() && self.connection.status != Status::Playing {
            self.report.stats.reconnects += u64::from(self.connection.status == Status::Reconnecting);
            self.connection.status = Status::Playing;
            self.connection.setback = None;
            self.report.push(Event::Joined { entity: session.entity, resumed });
        }
        session.reconcile(&self.settings, &mut self.report);
    }

    fn next_key(&self) -> Key {
        self.session.as_ref().map_or(Key::new(1), |session| session.predictor.next_key)
    }
}
