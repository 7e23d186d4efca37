//! What the SDK tells a `tracing` subscriber. It is a program of its own, since the subscriber is the process's.

use std::{
    io::{self, Write},
    sync::{Arc, Mutex},
    time::Duration,
};

use portent_client::Status;
use portent_devkit::{Network, Rig};

const SECOND: Duration = Duration::from_secs(1);
const TOKEN: &str = "open-sesame";

/// A `theft` that the client has not heard of makes it predict `spend` wrongly.
const GAME: &str = r#"
[game]
format = 1

[attributes.purse]
gold = { base = 10, min = 0 }

[archetypes.hero]
attribute_sets = ["purse"]
abilities = ["spend"]

[effects]
theft = { modifiers = [{ attribute = "gold", override = 0 }] }

[abilities.spend]
cost = { gold = 4 }

[room]
player = "hero"
"#;

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn joins_rollbacks_and_reconnections_are_traced_without_the_token() {
    let log = Log::default();
    let writer = log.clone();
    let subscriber =
        tracing_subscriber::fmt().with_env_filter("portent_client=trace").with_writer(move || writer.clone());
    subscriber.with_ansi(false).with_target(false).without_time().init();

    let rules = portent_content::load_str(GAME).unwrap();
    let mut rig = Rig::builder(&rules).network(Network::default().rtt(SECOND / 5)).build().unwrap();
    let ana = rig.connect("ana", |client| client.token(TOKEN));
    rig.run(2 * SECOND);
    let entity = rig.entity(ana).unwrap();

    rig.client_mut(ana).activate(rules.ability("spend").unwrap()).unwrap();
    rig.world_mut().apply(&portent_sim::Spec::new(rules.effect("theft").unwrap()), entity).unwrap();
    rig.run(SECOND);

    rig.disconnect(ana);
    rig.run(SECOND / 20);
    rig.reconnect(ana);
    rig.run(2 * SECOND);
    assert_eq!(rig.client(ana).status(), Status::Playing);
    rig.client_mut(ana).close();

    let text = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    assert!(!text.contains(TOKEN), "{text}");
    let entity = entity.get();
    let expected = [
        "DEBUG connecting has_rules=false".to_owned(),
        format!("INFO joined entity={entity} resumed=false"),
        format!("DEBUG rolled back entity={entity} tick="),
        format!("INFO reconnecting entity={entity} reason=\"lost\""),
        "DEBUG waiting to connect again reason=\"lost\" pause=100ms".to_owned(),
        "DEBUG connecting has_rules=true".to_owned(),
        format!("INFO joined entity={entity} resumed=true"),
        format!("INFO closed entity={entity} reason=\"left\""),
    ];
    // Ticks in which nothing goes wrong write no line.
    assert_eq!(text.lines().count(), expected.len(), "{text}");
    for (line, start) in text.lines().zip(&expected) {
        assert!(line.trim_start().starts_with(start), "expected {start} in:\n{text}");
    }
    assert!(text.contains("difference=\"the server rejected a predicted command\" rejected=1"), "{text}");
}
