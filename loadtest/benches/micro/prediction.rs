//! One frame of a client that is at least ten ticks ahead of what it has received.

use std::{cell::RefCell, time::Duration};

use divan::Bencher;
use portent_client::{Client, internal::ClientInternal};
use portent_server::DefaultLogic;

use crate::lab::Lab;

const DELAY: Duration = Duration::from_millis(310);

/// Decodes a datagram, compares, predicts a tick and sends. With `replays`, it also replays all those ticks.
#[divan::bench(args = [false, true], sample_size = 1, sample_count = 3000)]
fn update_that_replays(bencher: Bencher, replays: bool) {
    let mut lab = Lab::new(&portent_content::arena(), DefaultLogic, 1, DELAY, play);
    lab.clients[0].set_replay_always(replays);
    let lab = RefCell::new(lab);
    let others = || {
        let lab = &mut *lab.borrow_mut();
        let ahead = lab.clients[0].tick().saturating_since(lab.clients[0].confirmed_tick());
        assert!(ahead.get() > 10, "the next datagram must leave ten ticks to replay");
        lab.collect();
        lab.run_room();
        lab.deliver();
    };
    bencher.with_inputs(others).bench_local_values(|()| lab.borrow_mut().run_clients(play));
    lab.borrow().check();
}

/// Runs in circles, keeps firing, and sprints in every other second.
fn play(client: &mut Client) {
    let Some(rules) = client.rules() else { return };
    let tick = client.tick().get();
    match (tick % 60, rules.input("fire").unwrap(), rules.input("sprint").unwrap()) {
        (0, _, sprint) => _ = client.press(sprint),
        (15, fire, _) => _ = client.press(fire),
        (30, _, sprint) => _ = client.release(sprint),
        _ => {}
    }
    let (sine, cosine) = (tick as f32 / 20.0).sin_cos();
    client.set_movement([sine, 0.0, cosine], [sine, 0.0, cosine]);
}
