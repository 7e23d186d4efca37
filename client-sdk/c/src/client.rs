//! Driving a client, and the state of its connection.

use std::{ffi::c_char, time::Duration};

use portent_client as sdk;

use crate::{
    handle::{act, read},
    id::Numbered,
    result::Fallible,
    session::Session,
    *,
};

/// Whether a client is connected.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// It has not been in the room yet.
    Connecting,
    /// It is in the room.
    Playing,
    /// The connection broke, and it is making a new one.
    Reconnecting,
    /// The connection is over.
    Closed,
}

/// Where a client stands.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// The size of this struct.
    pub size: u32,
    /// Whether it is connected.
    pub state: State,
    /// The last tick predicted.
    pub tick: u64,
    /// The tick of the confirmed state.
    pub confirmed_tick: u64,
    /// Why it is closed, if it is.
    pub reason: Reason,
    /// The player's entity.
    pub entity: EntityId,
    /// How many keys have no verdict yet.
    pub pending_keys: u64,
}

/// The state of the link, and counts since the client was made.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The size of this struct.
    pub size: u32,
    /// The smoothed round trip.
    pub rtt: f32,
    /// How far a round trip usually is from `rtt`.
    pub jitter: f32,
    /// The share of the server's last 64 datagrams that did not arrive.
    pub loss: f32,
    /// Ticks from the confirmed state to the predicted one.
    pub lead: f64,
    /// Keys issued.
    pub keys: u64,
    /// Keys that the server ran.
    pub confirmed: u64,
    /// Keys that the server refused.
    pub rejected: u64,
    /// Keys whose connection ended before their verdict came.
    pub unanswered: u64,
    /// Activations that the predicted state refused.
    pub refused: u64,
    /// Keys that reached the server after their tick.
    pub late_keys: u64,
    /// Movement samples taken: one for each predicted tick.
    pub samples: u64,
    /// Ticks for which the server had no sample.
    pub late_samples: u64,
    /// Times that the server's state differed from the prediction, if only by news.
    pub replays: u64,
    /// Times that the prediction was wrong.
    pub rollbacks: u64,
    /// Checksums compared.
    pub checksums: u64,
    /// Checksums that did not match.
    pub diverged: u64,
    /// Jumps of the clock.
    pub jumps: u64,
    /// Times that the player got back in.
    pub reconnects: u64,
    /// Datagrams received.
    pub datagrams_in: u64,
    /// Bytes received.
    pub bytes_in: u64,
    /// Datagrams sent.
    pub datagrams_out: u64,
    /// Bytes sent in datagrams.
    pub bytes_out: u64,
    /// Events lost because 65,536 were waiting unread.
    pub dropped_events: u64,
}

/// Delay, jitter and loss to add to the link, to feel how a game plays on a worse one.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LinkConditions {
    /// The size of this struct.
    pub size: u32,
    /// Each packet, in each direction, is delayed by half of this.
    pub rtt: f32,
    /// Each packet is delayed by up to this much more.
    pub jitter: f32,
    /// The share of the packets to lose in each direction, from 0 to 1.
    pub loss: f32,
    /// With the same seed, the same packets are lost and delayed.
    pub seed: u64,
}

/// Takes in what has arrived, predicts the ticks that are due, and sends. Call it once in each frame. It never blocks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_update(client: *mut Client) -> Result {
    let update = |session: &mut Session| {
        session.update();
        Ok(())
    };
    // SAFETY: the caller keeps the contract.
    unsafe { act(client, update) }
}

/// Where the client stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_status(client: *mut Client, out: *mut Status) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read(client, out, |session| Ok(Some(Status::of(session.client())))) }
}

/// The state of the link, and counts of what has happened.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_stats(client: *mut Client, out: *mut Stats) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read(client, out, |session| Ok(Some(Stats::of(session.client().stats())))) }
}

/// What more is known of why the last connection ended, for a person. It may be empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_close_detail(client: *mut Client, out: *mut *const c_char) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read(client, out, |session| Ok(Some(session.lend_text(session.client().close_detail())))) }
}

/// The game's rules, to save and to give as `cached_rules` next time. There are none until a server has sent them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_cached_rules(client: *mut Client, out: *mut Bytes) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { read(client, out, |session| Ok(Some(session.lend(&session.cache.to_bytes())).filter(|it| it.length > 0))) }
}

/// Shows the player's entity as predicted, or as confirmed. Without prediction the server judges every command.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_set_prediction(client: *mut Client, on: Bool) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { change(client, || Ok(on != 0), sdk::Client::set_prediction) }
}

/// Sets the admission token for later connections.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_set_token(client: *mut Client, token: *const c_char) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { change(client, || memory::text(token, "token"), sdk::Client::set_token) }
}

/// Makes the link worse from now on. It lasts across reconnections.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_set_link_conditions(client: *mut Client, conditions: *const LinkConditions) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe {
        change(client, || memory::structure(conditions, "conditions")?.checked(), sdk::Client::set_link_conditions)
    }
}

/// Drops the connection, if there is one, and makes a new one at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_reconnect(client: *mut Client) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { change(client, || Ok(()), |client, ()| client.reconnect()) }
}

/// Leaves the room. What was last seen can be read until the client is destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_close(client: *mut Client) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { change(client, || Ok(()), |client, ()| client.close()) }
}

/// Runs a call that sets something: `argument` reads and checks the value, and `change` cannot fail.
pub(crate) unsafe fn change<T>(
    client: *mut Client,
    argument: impl FnOnce() -> Fallible<T>,
    change: impl FnOnce(&mut sdk::Client, T),
) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { act(client, |session| argument().map(|argument| change(session.client_mut(), argument))) }
}

impl Status {
    fn of(client: &sdk::Client) -> Self {
        let (state, reason) = match client.status() {
            sdk::Status::Connecting => (State::Connecting, Reason::None),
            sdk::Status::Playing => (State::Playing, Reason::None),
            sdk::Status::Reconnecting => (State::Reconnecting, Reason::None),
            sdk::Status::Closed(reason) => (State::Closed, Reason::of(reason)),
            _ => (State::Connecting, Reason::None),
        };
        Self {
            state,
            tick: client.tick().get(),
            confirmed_tick: client.confirmed_tick().get(),
            reason,
            entity: client.id().number(),
            pending_keys: client.pending_keys() as u64,
            ..Self::default()
        }
    }
}

impl Stats {
    fn of(stats: &sdk::Stats) -> Self {
        Self {
            rtt: stats.rtt.as_secs_f32(),
            jitter: stats.jitter.as_secs_f32(),
            loss: stats.loss,
            lead: stats.lead.into(),
            keys: stats.keys,
            confirmed: stats.confirmed,
            rejected: stats.rejected,
            unanswered: stats.unanswered,
            refused: stats.refused,
            late_keys: stats.late_keys,
            samples: stats.samples,
            late_samples: stats.late_samples,
            replays: stats.replays,
            rollbacks: stats.rollbacks,
            checksums: stats.checksums,
            diverged: stats.diverged,
            jumps: stats.jumps,
            reconnects: stats.reconnects,
            datagrams_in: stats.datagrams_in,
            bytes_in: stats.bytes_in,
            datagrams_out: stats.datagrams_out,
            bytes_out: stats.bytes_out,
            dropped_events: stats.dropped_events,
            ..Self::default()
        }
    }
}

impl LinkConditions {
    fn checked(self) -> Fallible<sdk::LinkConditions> {
        let time = |seconds, name| {
            Duration::try_from_secs_f32(seconds)
                .map_err(|_| Result::BadArgument.because(format_args!("{name} is {seconds}, which is no time")))
        };
        if !(0.0..=1.0).contains(&self.loss) {
            return Err(Result::BadArgument.because(format_args!("loss is {}, and must be from 0 to 1", self.loss)));
        }
        let rtt = time(self.rtt, "rtt")?;
        let jitter = time(self.jitter, "jitter")?;
        Ok(sdk::LinkConditions::default().rtt(rtt).jitter(jitter).loss(self.loss).seed(self.seed))
    }
}
