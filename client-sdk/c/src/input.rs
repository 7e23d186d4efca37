//! What the player does.

use portent_client::{self as sdk, Command, Target};

use crate::{client::change, handle::act, result::Fallible, session::Session, *};

/// Sets movement and aim until they are set again. The length of `direction`, up to 1, is the share of full speed. An
/// `aim` of zero leaves the aim as it is. A vector that is not finite counts as zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_set_movement(client: *mut Client, direction: Vec3, aim: Vec3) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { change(client, || Ok(()), |client, ()| client.set_movement(direction.into(), aim.into())) }
}

/// Holds an input. Like every command, it runs in the next predicted tick, where it gives `PORTENT_EVENT_ISSUED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_press(client: *mut Client, input: InputId) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { command(client, |session| Ok(Command::Press(session.id(input)?))) }
}

/// Lets an input go.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_release(client: *mut Client, input: InputId) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { command(client, |session| Ok(Command::Release(session.id(input)?))) }
}

/// Starts an ability. If the predicted state refuses, it gives `PORTENT_EVENT_REFUSED` and nothing is sent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_activate(client: *mut Client, ability: AbilityId) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { command(client, |session| Ok(Command::Activate(session.id(ability)?))) }
}

/// Starts an ability whose target is this entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_activate_at_entity(
    client: *mut Client,
    ability: AbilityId,
    target: EntityId,
) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { command(client, |session| Ok(Command::ActivateAt(session.id(ability)?, entity(session, target)))) }
}

/// Starts an ability whose target is this point.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_activate_at_point(client: *mut Client, ability: AbilityId, target: Vec3) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { command(client, |session| Ok(Command::ActivateAt(session.id(ability)?, Target::Point(target.into())))) }
}

/// Cancels the runs of an ability.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_cancel(client: *mut Client, ability: AbilityId) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { command(client, |session| Ok(Command::Cancel(session.id(ability)?))) }
}

/// Answers the abilities that wait for a target with an entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_choose_entity(client: *mut Client, target: EntityId) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { command(client, |session| Ok(Command::ChooseTarget(entity(session, target)))) }
}

/// Answers the abilities that wait for a target with a point.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_choose_point(client: *mut Client, target: Vec3) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { command(client, |_| Ok(Command::ChooseTarget(Target::Point(target.into())))) }
}

/// Tells the abilities that wait for a target that none will come.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_cancel_target(client: *mut Client) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { command(client, |_| Ok(Command::CancelTarget)) }
}

/// Sends up to 16 KiB to the room's logic. Messages arrive in order, unless the connection ends first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portent_send_message(client: *mut Client, data: *const u8, length: usize) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { act(client, |session| Ok(session.client_mut().send_message(memory::bytes(data, length, "data")?)?)) }
}

unsafe fn command(client: *mut Client, make: impl FnOnce(&Session) -> Fallible<Command>) -> Result {
    // SAFETY: the caller keeps the contract.
    unsafe { act(client, |session| make(session).and_then(|command| Ok(session.client_mut().command(command)?))) }
}

/// The server judges a target, so one that is out of view goes as it is.
pub(crate) fn entity(session: &Session, id: EntityId) -> Target {
    Target::Entity(session.entity(id).map_or(sdk::EntityId::new(id), |entity| entity.id()))
}
