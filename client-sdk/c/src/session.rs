//! What lies behind a handle.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashSet,
    ffi::c_char,
};

use portent_client as sdk;

use crate::{
    Bytes, Client, EntityId, PORTENT_CONFIRMED_ME, PORTENT_ME, Result, handle, memory::Output, result::Fallible,
    rules::Named,
};

/// A client, and what it takes to show it to C.
pub(crate) struct Session {
    client: sdk::Client,
    pub cache: sdk::RulesCache,
    /// The event polled last, for the parts that a struct cannot hold.
    pub event: Option<sdk::Event>,
    /// The SDK has iterators and C has indices: these keep a loop over either list linear.
    entities: OnceCell<Vec<sdk::EntityId>>,
    spawns: OnceCell<Vec<(sdk::Spawn, [f32; 3])>>,
    /// All that C has pointers to. It is a set, so that asking again and again takes no more memory.
    loans: RefCell<HashSet<Vec<u8>>>,
}

/// C may call from any thread.
const _: fn() -> Option<Box<dyn Send>> = || None::<Session>.map(|session| Box::new(session) as _);

impl Session {
    pub fn new(client: sdk::Client, cache: sdk::RulesCache) -> Self {
        let (event, entities, spawns, loans) = Default::default();
        Self { client, cache, event, entities, spawns, loans }
    }

    pub fn client(&self) -> &sdk::Client {
        &self.client
    }

    pub fn client_mut(&mut self) -> &mut sdk::Client {
        (self.entities, self.spawns) = Default::default();
        &mut self.client
    }

    pub fn update(&mut self) {
        self.loans.get_mut().clear();
        self.client_mut().update();
    }

    pub fn entity(&self, id: EntityId) -> Option<sdk::Entity<'_>> {
        match id {
            PORTENT_ME => self.client.me(),
            PORTENT_CONFIRMED_ME => self.client.confirmed(),
            _ => self.client.entity(sdk::EntityId::new(id)),
        }
    }

    pub fn entities(&self) -> &[sdk::EntityId] {
        self.entities.get_or_init(|| self.client.entities().map(|entity| entity.id()).collect())
    }

    pub fn spawns(&self) -> &[(sdk::Spawn, [f32; 3])] {
        self.spawns.get_or_init(|| self.client.spawns().collect())
    }

    /// The id with this number, if the game has it.
    pub fn id<I: Named>(&self, number: u32) -> Fallible<I> {
        I::checked(self.client.rules().ok_or(Result::NotPlaying)?, number)
    }

    /// A copy that lasts until the next update, with a NUL after it.
    pub fn lend(&self, bytes: &[u8]) -> Bytes {
        let (copy, mut loans) = ([bytes, &[0]].concat(), self.loans.borrow_mut());
        let data = loans.get(&copy).unwrap_or(&copy).as_ptr();
        loans.insert(copy); // It keeps an equal one that it has, and moving a vector leaves its bytes in place.
        Bytes { data, length: bytes.len() }
    }

    pub fn lend_text(&self, text: &str) -> *const c_char {
        self.lend(text.as_bytes()).data.cast()
    }
}

/// Runs a call that reads an entity, and finds nothing if that is not in view.
pub(crate) unsafe fn read_entity<T: Output>(
    client: *mut Client,
    entity: EntityId,
    out: *mut T,
    read: impl FnOnce(&Session, sdk::Entity<'_>) -> Fallible<Option<T>>,
) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { handle::read(client, out, |session| session.entity(entity).map_or(Ok(None), |it| read(session, it))) }
}

/// Runs a call that reads the rules, and finds nothing until they have come.
pub(crate) unsafe fn read_rules<T: Output>(
    client: *mut Client,
    out: *mut T,
    read: impl FnOnce(&Session, &sdk::Rules) -> Fallible<Option<T>>,
) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { handle::read(client, out, |session| session.client.rules().map_or(Ok(None), |it| read(session, it))) }
}
