//! The handle, and `enter`, through which every call reaches it.
//!
//! A pointer to the library's own memory could not be checked once it was freed, except against a global table. So the
//! handle is the caller's memory, which outlives the session in it, and says whether there is one.

use std::{
    any::Any,
    cell::UnsafeCell,
    ffi::c_char,
    panic::{AssertUnwindSafe, catch_unwind},
    ptr,
    sync::atomic::{AtomicU32, Ordering},
};

use crate::{
    Result,
    memory::{Output, Place},
    result::{Failure, Fallible},
    session::Session,
};

/// The handle of one player's connection. Zero it before its first use, and do not move it until it is destroyed.
/// Its size never changes.
#[repr(C)]
#[derive(Clone, Debug)]
pub struct Client {
    /// The library's own.
    opaque: [u64; 64],
}

/// Leaves the room and frees all that the client holds: its memory, its socket and any thread. If the system is still
/// looking the server's name up, it waits for that. The handle can then be connected again, or thrown away.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_destroy(client: *mut Client) -> Result {
    let destroy = |slot: &mut Slot| {
        slot.check(client)?;
        // SAFETY: `check` passed, so this is the box that `open` made, and the slot forgets it here.
        let mut session = unsafe { Box::from_raw(slot.session) };
        slot.session = ptr::null_mut();
        slot.address_mark = 0;
        if slot.error != Result::Panicked as i32 {
            session.client_mut().close();
        }
        Ok(Result::Ok)
    };
    // SAFETY: the caller keeps the contract.
    unsafe { enter(client, destroy) }
}

/// Puts a `PortentResult` into words, with the details if it is the client's latest error. It is never null, even for
/// a null handle, and is valid until the next call with this handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_error(client: *mut Client, result: i32) -> *const c_char {
    let mut words = Result::describe(result).as_ptr();
    let detail = |slot: &mut Slot| {
        if result < 0 && slot.error == result {
            words = slot.message.as_ptr().cast();
        }
        Ok(Result::Ok)
    };
    // SAFETY: the caller keeps the contract.
    unsafe { enter(client, detail) };
    words
}

impl Default for Client {
    fn default() -> Self {
        Self { opaque: [0; 64] }
    }
}

/// Puts a new session in a handle that has none.
pub(crate) unsafe fn open(client: *mut Client, make: impl FnOnce() -> Fallible<Session>) -> Result {
    let open = |slot: &mut Slot| {
        if slot.check(client).is_ok() {
            return Err(Result::BadArgument.because("the handle is in use: destroy it first"));
        }
        slot.error = 0;
        slot.session = Box::into_raw(Box::new(make()?));
        slot.address_mark = address_mark(client);
        Ok(Result::Ok)
    };
    // SAFETY: the caller keeps the contract.
    unsafe { enter(client, open) }
}

/// Runs a call that has no output.
pub(crate) unsafe fn act(client: *mut Client, act: impl FnOnce(&mut Session) -> Fallible<()>) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { enter(client, |slot| act(slot.session(client)?).map(|()| Result::Ok)) }
}

/// Runs a call that has an output. `out` is checked first, so that a bad one loses no event.
pub(crate) unsafe fn read<T: Output>(
    client: *mut Client,
    out: *mut T,
    read: impl FnOnce(&mut Session) -> Fallible<Option<T>>,
) -> Result {
    let read = |slot: &mut Slot| {
        let session = slot.session(client)?;
        // SAFETY: the caller keeps the contract.
        let place = unsafe { Place::new(out) }?;
        let value = read(session)?;
        let result = if value.is_some() { Result::Ok } else { Result::None };
        place.fill(value);
        Ok(result)
    };
    // SAFETY: the caller keeps the contract.
    unsafe { enter(client, read) }
}

/// What a [`Client`] holds. Any bits are valid, and all zeroes is an empty one.
#[repr(C)]
struct Storage {
    busy: AtomicU32,
    slot: UnsafeCell<Slot>,
}

#[repr(C)]
struct Slot {
    /// [`address_mark`] of the handle when its session was opened, or 0. A copy of the handle elsewhere does not match.
    address_mark: usize,
    session: *mut Session,
    /// The latest error. It lies outside the session, so that a failure to connect has a message too.
    error: i32,
    message: [u8; 480],
}

const _: () = assert!(size_of::<Storage>() <= size_of::<Client>() && align_of::<Storage>() <= align_of::<Client>());

/// Gives `call` the slot to itself, and turns its failure or its panic into a result and a message.
unsafe fn enter(client: *mut Client, call: impl FnOnce(&mut Slot) -> Fallible<Result>) -> Result {
    let storage = client.cast::<Storage>();
    if storage.is_null() || !storage.is_aligned() {
        return Result::BadHandle;
    }
    // SAFETY: it points to a `Client`, which has room for a `Storage`, and all of that is interior-mutable.
    let storage = unsafe { &*storage };
    match storage.busy.compare_exchange(0, 1, Ordering::Acquire, Ordering::Relaxed) {
        Ok(_) => {}
        Err(1) => return Result::Busy,
        Err(_) => return Result::BadHandle,
    }
    // SAFETY: `busy` keeps every other call out until it is cleared below.
    let slot = unsafe { &mut *storage.slot.get() };
    // What a panic leaves half done is never looked at: `Slot::session` refuses it.
    let outcome = catch_unwind(AssertUnwindSafe(|| call(slot))).unwrap_or_else(|panic| Err(panicked(&*panic)));
    let result = outcome.unwrap_or_else(|failure| slot.record(&failure));
    storage.busy.store(0, Ordering::Release);
    result
}

impl Slot {
    fn check(&self, client: *mut Client) -> Fallible<()> {
        if self.address_mark == address_mark(client) { Ok(()) } else { Err(Result::BadHandle.into()) }
    }

    fn session(&mut self, client: *mut Client) -> Fallible<&mut Session> {
        self.check(client)?;
        if self.error == Result::Panicked as i32 {
            return Err(Result::Panicked.into());
        }
        // SAFETY: `check` passed, so `open` put a session here and `portent_destroy` has not taken it.
        Ok(unsafe { &mut *self.session })
    }

    /// Keeps the failure for `portent_error`. No later one replaces a panic, since `session` refuses calls by it.
    fn record(&mut self, Failure { result, message }: &Failure) -> Result {
        if self.error != Result::Panicked as i32 {
            let length = message.floor_char_boundary(self.message.len() - 1);
            self.message[..length].copy_from_slice(&message.as_bytes()[..length]);
            self.message[length] = 0;
            self.error = *result as i32;
        }
        *result
    }
}

/// The handle's address with its bits inverted. That is odd, so neither zeroed memory nor a stray pointer matches it.
fn address_mark(client: *mut Client) -> usize {
    !client.addr()
}

fn panicked(panic: &(dyn Any + Send)) -> Failure {
    let text = panic.downcast_ref::<&str>().copied().or_else(|| panic.downcast_ref::<String>().map(String::as_str));
    Result::Panicked.because(format_args!("the client panicked: {}", text.unwrap_or("no message")))
}
