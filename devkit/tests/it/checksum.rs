//! A wrong value in a client's confirmed state is caught by the checksum, and mended.

use portent_client::{Event, internal::ClientInternal};
use portent_devkit::{Network, Rig};
use portent_sim::internal::Num;

use crate::fight::{MS, NoMinions, SECOND};

/// Plants a wrong `max_health` in what Ana has of one player. It never changes, so no delta would put it right.
fn plant_in(victim: usize) {
    let rules = portent_content::arena();
    let network = Network::default().rtt(100 * MS).loss(0.05);
    let mut rig = Rig::builder(&rules).network(network).logic(NoMinions).build().unwrap();
    let seats = ["ana", "bo", "cy"].map(|player| rig.join(player).unwrap());
    let ana = seats[0];
    let victim = rig.entity(seats[victim]).unwrap();
    let max_health = rules.attribute("max_health").unwrap();
    let confirmed = |rig: &Rig| {
        let (_, state) = rig.client(ana).confirmed_states().find(|(_, state)| state.id == victim).unwrap();
        state.attribute(max_health).unwrap().current.get()
    };

    rig.run(5 * SECOND);
    assert!(rig.client(ana).stats().checksums > 0);
    assert_eq!((rig.client(ana).stats().diverged, confirmed(&rig)), (0, 100.0));

    rig.client_mut(ana).tamper(victim, |state| {
        let attribute = state.attributes.iter_mut().find(|attribute| attribute.id == max_health).unwrap();
        attribute.base = Num::new(101.0);
        attribute.current = Num::new(101.0);
    });
    assert_eq!(confirmed(&rig), 101.0);

    rig.run(8 * SECOND);
    let reported = |event| if let Event::Diverged { entity, .. } = event { Some(entity) } else { None };
    assert_eq!(rig.client_mut(ana).events().filter_map(reported).collect::<Vec<_>>(), [victim]);
    assert_eq!((rig.client(ana).stats().diverged, rig.room().stats().diverged), (1, 1));
    assert_eq!(confirmed(&rig), 100.0);
    assert_eq!(rig.client(ana).entity(victim).unwrap().attribute(max_health), Some(100.0));
}

#[test]
fn a_wrong_value_in_the_own_entity_is_caught_and_mended() {
    plant_in(0);
}

#[test]
fn a_wrong_value_in_an_observed_entity_is_caught_and_mended() {
    plant_in(2);
}
