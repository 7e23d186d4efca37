//! A client on a real server, driven through the C functions.

use std::{
    ffi::{CStr, CString, c_char},
    ptr, thread,
    time::{Duration, Instant},
};

use portent_c::internal::*;
use portent_server::Server;

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// Calls a function that must succeed.
macro_rules! call {
    ($function:ident($player:expr $(, $argument:expr)*)) => {{
        let result = unsafe { $function($player.handle $(, $argument)*) };
        assert_eq!(result, Result::Ok, "{}", $player.error(result));
    }};
}

/// Calls a function that has an output, and gives that if there is one.
macro_rules! get {
    ($function:ident($player:expr $(, $argument:expr)*)) => {{
        let mut out = Default::default();
        match unsafe { $function($player.handle $(, $argument)*, &raw mut out) } {
            Result::Ok => Some(out),
            Result::None => None,
            error => panic!("{}", $player.error(error)),
        }
    }};
}

pub(crate) use {call, get};

pub struct Player {
    pub handle: *mut Client,
}

impl Player {
    pub fn unconnected() -> Self {
        Self { handle: Box::into_raw(Box::default()) }
    }

    pub fn connecting(server: &Server) -> Self {
        let player = Self::unconnected();
        let address = address(server);
        call!(portent_connect(player, &options(&address)));
        player
    }

    pub fn joined(server: &Server) -> Self {
        let player = Self::connecting(server);
        player.until(EventKind::Joined);
        player
    }

    /// Plays up to the next event of this kind, which is then the one polled last.
    pub fn until(&self, kind: EventKind) -> Event {
        self.until_some(|| std::iter::from_fn(|| get!(portent_poll_event(self))).find(|it: &Event| it.kind == kind))
    }

    pub fn until_some<T>(&self, mut find: impl FnMut() -> Option<T>) -> T {
        poll(|| {
            let found = find();
            if found.is_none() {
                call!(portent_update(self));
            }
            found
        })
    }

    pub fn id(&self, table: Table, name: &CStr) -> u32 {
        get!(portent_find(self, table as u32, name.as_ptr())).unwrap()
    }

    pub fn error(&self, result: Result) -> String {
        text(Some(unsafe { portent_error(self.handle, result as i32) }))
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        unsafe {
            portent_destroy(self.handle);
            drop(Box::from_raw(self.handle));
        }
    }
}

/// Calls `find` until it finds something.
pub fn poll<T>(mut find: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = find() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "it did not happen");
        thread::sleep(Duration::from_millis(2));
    }
}

pub fn server() -> Server {
    crate::echo_server::serve().unwrap()
}

pub fn address(server: &Server) -> CString {
    CString::new(server.local_addr().to_string()).unwrap()
}

pub fn options(address: &CStr) -> Options {
    let mut options = Options::default();
    options.address = address.as_ptr();
    options
}

pub fn text(start: Option<*const c_char>) -> String {
    unsafe { CStr::from_ptr(start.unwrap()) }.to_str().unwrap().to_owned()
}

pub fn bytes(player: &Player, function: unsafe extern "C" fn(*mut Client, *mut Bytes) -> Result) -> Vec<u8> {
    let mut bytes = Bytes { data: ptr::null(), length: 0 };
    call!(function(player, &raw mut bytes));
    unsafe { std::slice::from_raw_parts(bytes.data, bytes.length) }.to_vec()
}

/// A server of these rules on a free loopback port, which a busy machine does not make turn players away.
pub fn serve(rules: &portent_sim::Rules) -> Server {
    let mut limits = portent_server::Limits::default();
    limits.max_load = 1.0;
    Server::builder(rules.clone()).listen(([127, 0, 0, 1], 0).into()).workers(1).limits(limits).bind().unwrap()
}
