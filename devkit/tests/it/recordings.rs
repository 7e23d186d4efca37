//! Recordings of real rooms: what they replay, what they survive, and `portent replay`.

use std::{collections::BTreeMap, fs, sync::LazyLock, time::Duration};

use fastrand::Rng;
use portent_client::internal::BotPlayer;
use portent_devkit::{Network, Rig};
use portent_server::{
    LogLine, Playback, Recording, ReplayError,
    internal::recorded::{self, Part},
};
use portent_sim::{
    SavedError,
    internal::{
        calls::Call,
        envelope::{self, Kind},
    },
};

use crate::{
    command_line::Shell,
    fight::{MS, SECOND},
};

/// 25 seconds of four bots in the arena.
pub static FIGHT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let network = Network::default().rtt(80 * MS).loss(0.2);
    let mut rig = Rig::builder(&portent_content::arena()).network(network).record().build().unwrap();
    let join = |(seed, name)| (rig.join(name).unwrap(), BotPlayer::new(Rng::with_seed(seed)));
    let mut bots: Vec<_> = (0..).zip(["ana", "bo", "cy", "di\x1b[2J"]).map(join).collect();
    while rig.now() < 25_500 * MS {
        rig.run(33 * MS);
        let now = rig.now();
        for (seat, bot) in &mut bots {
            bot.act(rig.client_mut(*seat), now);
            rig.client_mut(*seat).events().for_each(drop);
        }
    }
    rig.room_mut().take_recording().unwrap()
});

fn start(bytes: &[u8]) -> Result<Playback, ReplayError> {
    let recording = Recording::from_bytes(bytes)?;
    Playback::new(&recording, recording.world(&portent_content::arena())?)
}

fn play(bytes: &[u8]) -> Result<Playback, ReplayError> {
    let mut playback = start(bytes)?;
    while playback.step()? {}
    Ok(playback)
}

/// Where the head and each part end.
fn ends(bytes: &[u8]) -> Vec<usize> {
    let next = |&start: &usize| Some(start + envelope::length(&bytes[start..])?);
    std::iter::successors(Some(0), next).skip(1).collect()
}

/// The fight with each part edited. A part's number is the second at which it ends.
fn edited(mut edit: impl FnMut(usize, &mut Part)) -> Vec<u8> {
    let ends = ends(&FIGHT);
    let mut bytes = FIGHT[..ends[0]].to_vec();
    for (second, &start) in ends[..ends.len() - 1].iter().enumerate() {
        let mut part = envelope::open(Kind::Part, &FIGHT[start..]).unwrap();
        edit(second, &mut part);
        bytes.extend(envelope::seal(Kind::Part, &part).unwrap());
    }
    bytes
}

fn with_a_changed_input() -> Vec<u8> {
    edited(|second, part| {
        if second == 13 {
            let mut ticks: Vec<Vec<Call>> = recorded::unpack(&part.calls, recorded::CALLS_BYTES).unwrap();
            let steering = ticks.iter_mut().flatten().rfind(|call| matches!(call, Call::Steer(..)));
            let Some(Call::Steer(_, movement, yaw, _)) = steering else { panic!("nobody steers") };
            (*movement, *yaw) = ([-movement[1], 99], yaw.wrapping_add(5000));
            part.calls = recorded::pack(&ticks, recorded::CALLS_BYTES).unwrap();
        }
    })
}

fn shell() -> Shell {
    let shell = Shell::with(&[]);
    fs::write(shell.path("fight"), &*FIGHT).unwrap();
    shell
}

#[test]
fn a_fight_replays_with_every_hash_equal_and_a_seek_gives_the_same_world() {
    let mut playback = start(&FIGHT).unwrap();
    let mut hashes = BTreeMap::new();
    while playback.step().unwrap() {
        hashes.insert(playback.position(), playback.world().state_hash());
    }
    assert_eq!((playback.hashes_compared(), playback.position()), (25, 25 * SECOND));
    for time in [3 * SECOND, 21_500 * MS, 10 * SECOND, 9_900 * MS, 25 * SECOND] {
        playback.seek(time).unwrap();
        assert_eq!((playback.position(), playback.world().state_hash()), (time, hashes[&time]));
    }
    assert!(playback.differences().is_empty());
}

#[test]
fn a_changed_input_is_found_at_its_second() {
    assert_eq!(play(&with_a_changed_input()).unwrap().differences(), [13 * SECOND]);
}

#[test]
fn one_whose_hashes_all_differ_plays_to_its_end_and_takes_up_at_each_saved_world() {
    let playback = play(&edited(|_, part| part.hash = part.hash.map(|hash| !hash))).unwrap();
    assert_eq!(playback.differences(), [SECOND, 11 * SECOND, 21 * SECOND]);
    assert_eq!(playback.world().state_hash(), play(&FIGHT).unwrap().world().state_hash());
}

#[test]
fn a_file_cut_at_any_byte_plays_up_to_the_cut() {
    let ends = ends(&FIGHT);
    for cut in 0..ends[5] {
        let whole = ends.partition_point(|&end| end <= cut);
        match Recording::from_bytes(&FIGHT[..cut]) {
            Ok(recording) => {
                assert_eq!(recording.length(), (whole as u32 - 2) * SECOND);
                assert_eq!(recording.is_cut_short(), !ends.contains(&cut));
            }
            Err(error) => assert!(whole < 2, "at {cut}: {error}"),
        }
    }
    let playback = play(&FIGHT[..ends[13] + 30]).unwrap();
    assert_eq!((playback.position(), playback.hashes_compared(), playback.differences().len()), (12 * SECOND, 12, 0));
}

#[test]
fn a_damaged_byte_is_never_played() {
    let ends = ends(&FIGHT);
    // Not the format's bytes, nor the last part, whose damaged length is a cut.
    for at in (ends[2]..ends[3]).filter(|at| !(8..10).contains(&(at - ends[2]))) {
        let mut bytes = FIGHT[..ends[5]].to_vec();
        bytes[at] ^= 0x10;
        let error = Recording::from_bytes(&bytes).unwrap_err().to_string();
        assert!(error.contains(&format!("its first {} bytes are whole", ends[2])), "at {at}: {error}");
    }
}

#[test]
fn a_part_that_would_unpack_past_its_limit_or_lies_about_its_ticks_is_refused() {
    let with_calls = |calls: &Vec<Vec<Call>>| edited(|_, part| part.calls = recorded::pack(calls, 1 << 30).unwrap());
    let bomb = play(&with_calls(&vec![Vec::new(); recorded::CALLS_BYTES])).unwrap_err();
    assert!(matches!(bomb, ReplayError::Saved(SavedError::TooLarge { .. })), "{bomb}");
    let lie = play(&with_calls(&vec![vec![Call::EndTick]; 30])).unwrap_err();
    assert!(lie.to_string().contains("does not have the ticks that it says"), "{lie}");
}

#[test]
fn the_logs_damage_adds_up_to_the_health_that_each_lost() {
    let mut playback = start(&FIGHT).unwrap();
    let health = playback.world().rules().attribute("health").unwrap();
    let (mut expected, mut hits) = (BTreeMap::new(), 0);
    while playback.step().unwrap() {
        for line in playback.log().filter(|line| line.subject.as_deref() == Some("health")) {
            let (old, new) = (line.old.unwrap(), line.new.unwrap());
            *expected.entry(line.entity).or_insert(old) += new - old;
            if new < old {
                hits += 1;
                assert!(line.source.is_some() && line.ability.is_some(), "{line}");
            }
        }
        for entity in playback.world().entities() {
            let Some(actual) = entity.attribute(health) else { continue };
            let sum = *expected.entry(entity.id().get()).or_insert(actual);
            assert!((sum - actual).abs() < 0.01, "{} has {actual}, and its log {sum}", entity.id());
        }
    }
    assert!(hits > 10, "{hits}");
}

#[test]
fn the_command_summarises_and_exits_with_1_at_a_difference() {
    let shell = shell();
    shell.portent("replay fight", 0, &["arena", "25.000s", "ana, bo, cy, di", "all 25 are equal"]);
    fs::write(shell.path("changed"), with_a_changed_input()).unwrap();
    shell.portent("replay changed", 1, &["in the second before 13.000s"]);
    fs::write(shell.path("cut"), &FIGHT[..FIGHT.len() - 1]).unwrap();
    shell.portent("replay cut", 0, &["24.000s; the file is cut short"]);
}

#[test]
fn the_command_refuses_what_is_no_recording_or_too_large() {
    let shell = shell();
    fs::write(shell.path("text"), "[game]\nformat = 1\nname = \"not a recording\"").unwrap();
    shell.portent("replay text", 1, &["text: "]);
    shell.portent("replay nowhere", 1, &["nowhere: "]);
    shell.portent("replay fight --from 26s", 1, &["--from is past 25.000s"]);
    let file = fs::OpenOptions::new().write(true).open(shell.path("fight")).unwrap();
    file.set_len(recorded::FILE_BYTES as u64 + 1).unwrap();
    shell.portent("replay fight", 1, &["fight: it has over 268435456 bytes"]);
}

#[test]
fn the_log_is_of_one_entity_and_one_stretch() {
    let shell = shell();
    let json = shell.portent("replay fight --log --entity hero#5 --from 5 --to 15s --json", 0, &[]);
    let mut playback = start(&FIGHT).unwrap();
    playback.seek(4_960 * MS).unwrap();
    let mut expected = Vec::<LogLine>::new();
    while playback.position() < Duration::from_secs(15) && playback.step().unwrap() {
        expected.extend(playback.log().filter(|it| it.name == "ana" || it.source_name.as_deref() == Some("ana")));
    }
    let expected: Vec<_> = expected.iter().map(|line| serde_json::to_string(line).unwrap()).collect();
    assert_eq!(json.lines().collect::<Vec<_>>(), expected);
    assert_eq!(shell.portent("replay fight --log --entity ana --from 5 --to 15s --json", 0, &[]), json);
    shell.portent("replay fight --log", 0, &["ana: activated ", ": health ", ", from ", "di"]);
    shell.portent("replay fight --log --entity eve", 1, &["nothing of \"eve\"", "ana, bo"]);
}

#[test]
fn a_stretch_becomes_a_scenario_that_fails_once_a_number_is_changed() {
    let shell = shell();
    shell.portent("replay fight --scenario bug --from 12s --to 18s", 0, &["portent test bug"]);
    shell.portent("test bug", 0, &[" 0 failed"]);
    shell.portent("replay fight --scenario bug --from 12s --to 18s", 1, &["never overwritten"]);
    shell.portent("replay fight --game bug", 0, &["nothing differs"]);

    let hero = String::from_utf8(shell.read("bug/hero.toml")).unwrap();
    let changed = hero.replace(r#"{ attribute = "mana", add = 1 }"#, r#"{ attribute = "mana", add = 2 }"#);
    assert_ne!(hero, changed);
    fs::write(shell.path("bug/hero.toml"), changed).unwrap();
    shell.portent("test bug", 1, &["_scenario.toml:", ".mana`: expected"]);
    shell.portent("replay fight --game bug", 1, &["attribute mana is ", ", and was "]);
}

#[test]
fn an_edited_base_reaches_those_who_are_there_and_the_edited_match_is_one_whatever_the_stretch() {
    let shell = shell();
    shell.portent("replay fight --scenario bug --from 12s --to 14s", 0, &[]);
    let damage = String::from_utf8(shell.read("bug/damage.toml")).unwrap();
    fs::write(shell.path("bug/damage.toml"), damage.replace("max_health = { base = 100", "max_health = { base = 90"))
        .unwrap();
    shell.portent("test bug", 1, &["_scenario.toml:", ".max_health`: expected 100, actual 90"]);
    shell.portent("replay fight --game bug --from 12", 1, &["at 12.033s"]);
    let [whole, end] =
        ["0", "22"].map(|from| shell.portent(&format!("replay fight --game bug --log --from {from}"), 0, &[]));
    assert!(end.len() > 100 && whole.ends_with(&end));
    shell.portent("replay fight --game bug --serve", 1, &["as it was"]);
}

#[test]
fn a_game_that_has_one_recorded_scenario_gives_a_second_that_passes() {
    let shell = shell();
    shell.portent("replay fight --scenario 1 --from 12s --to 14s", 0, &[]);
    let mut rig = Rig::builder(&portent_content::load(shell.path("1")).unwrap()).record().build().unwrap();
    rig.run(3 * SECOND);
    fs::write(shell.path("later"), rig.room_mut().take_recording().unwrap()).unwrap();
    shell.portent("replay later --scenario 2", 0, &[]);
    shell.portent("test 2", 0, &["ok    recorded_2", " 0 failed"]);
}
