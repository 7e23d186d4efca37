//! The control stream.

use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec};
use portent_protocol::{internal::*, *};
use portent_sim::{EntityId, Key, internal::RulesInternal};
use proptest::prelude::*;

#[test]
fn a_version_mismatch_names_both_whatever_follows() {
    let refusal = Hello::decode(&[7, 1, 0xFF, 0xFF, 0xFF]).unwrap_err();
    assert_eq!(refusal, Reason::VersionMismatch { server: VERSION, client: 263 });
    assert_eq!(Reason::from_close_code(refusal.close_code()), refusal);
    assert_eq!(ServerMessage::decode(&goodbye(refusal)[4..]), Ok(ServerMessage::Goodbye(refusal.close_code())));
}

#[test]
fn every_close_code_stands_for_one_reason() {
    assert!((0..256).all(|code| Reason::from_close_code(code).close_code() == code));
}

#[test]
fn a_hello_comes_back_and_keeps_its_secrets_out_of_logs() {
    let data = HelloData {
        token: "sesame".into(),
        rules: Some([3; 32]),
        extensions: vec!["falloff".into()],
        resume: Some([77; 16]),
        next_key: Key::new(9),
        ..HelloData::default()
    };
    let hello = Hello::decode(&data.frame()[4..]).unwrap();
    assert_eq!(*hello, data);
    assert!(!format!("{hello:?}").contains("sesame") && !format!("{hello:?}").contains("77"));
}

#[test]
fn a_hello_past_a_limit_is_refused() {
    let long = HelloData { token: "x".repeat(limits::TOKEN + 1), ..HelloData::default() };
    let far = HelloData { next_key: Key::new(u64::MAX), ..HelloData::default() };
    assert_eq!(Hello::decode(&long.frame()[4..]), Err(Reason::TooLarge));
    assert_eq!(Hello::decode(&far.frame()[4..]), Err(Reason::Malformed));
    // A token that claims all of memory.
    let boastful = [&VERSION.to_le_bytes()[..], &[253, 255, 255, 255, 255, 255, 255, 255, 127]].concat();
    assert_eq!(Hello::decode(&boastful), Err(Reason::TooLarge));
}

#[test]
fn a_frame_past_the_limit_is_refused_by_its_length_alone() {
    let mut reader = FrameReader::for_server();
    reader.push(&(limits::CLIENT_FRAME as u32 + 1).to_le_bytes()).unwrap();
    assert_eq!(reader.next_frame(), Err(WireError::TooLarge));
}

#[test]
fn later_fields_are_passed_over_and_counted() {
    let later = |frame: &[u8]| [&frame[4..], &[7, 255, 0]].concat();

    let (message, mut frame) = (ClientMessage::StreamRead { entity: EntityId::new(4), applied: true }, Vec::new());
    message.write(&mut frame);
    assert_eq!(ClientMessage::read(&frame[4..]), Ok(Received { message: Some(message), ignored: 0 }));
    assert_eq!(ClientMessage::read(&later(&frame)), Ok(Received { message: Some(message), ignored: 3 }));
    assert_eq!(ClientMessage::read(&frame[4..frame.len() - 1]), Err(WireError::Truncated));

    let message = Some(ServerMessage::Goodbye(Reason::Full.close_code()));
    assert_eq!(ServerMessage::read(&later(&goodbye(Reason::Full))), Ok(Received { message, ignored: 3 }));

    let hello = HelloData { token: "sesame".into(), ..HelloData::default() };
    assert_eq!(*Hello::decode(&later(&hello.frame())).unwrap(), hello);
}

#[test]
fn a_later_kind_is_passed_over_and_counted() {
    let frame = |kind: u32| [kind as u8, 1, 2, 3];
    assert_eq!(ClientMessage::read(&frame(ClientMessage::KINDS)), Ok(Received { message: None, ignored: 4 }));
    assert_eq!(ServerMessage::read(&frame(ServerMessage::KINDS)), Ok(Received { message: None, ignored: 4 }));
    assert_eq!(ClientMessage::read(&[]), Err(WireError::Truncated));
}

#[test]
fn rules_with_bytes_after_them_are_refused() {
    let longer = [encode_rules(&portent_content::arena()), vec![0]].concat();
    assert_eq!(decode_rules(&compress_to_vec(&longer, 1)).unwrap_err(), WireError::Trailing.to_string());
}

#[test]
fn rules_come_back_under_their_hash() {
    let shared = SharedRules::new(&portent_content::arena()).unwrap();
    let Ok(ServerMessage::Rules(bytes)) = ServerMessage::decode(&shared.frame()[4..]) else { panic!("not rules") };
    assert_eq!(hash_rules(bytes), shared.hash());
    assert_eq!(decode_rules(bytes).unwrap().data(), shared.rules().data());
}

/// The arena's rules as they are sent, and as they are before compression.
fn arena_bytes() -> (Vec<u8>, Vec<u8>) {
    let shared = SharedRules::new(&portent_content::arena()).unwrap();
    let Ok(ServerMessage::Rules(bytes)) = ServerMessage::decode(&shared.frame()[4..]) else { panic!("not rules") };
    (bytes.to_vec(), decompress_to_vec(bytes).unwrap())
}

#[test]
fn rules_are_sent_compressed() {
    let (sent, plain) = arena_bytes();
    assert!(sent.len() < plain.len() * 2 / 3, "{} of {} bytes", sent.len(), plain.len());
    assert!(decode_rules(&sent[..sent.len() / 2]).unwrap_err().contains("cannot be decompressed"));
}

#[test]
fn rules_that_decompress_past_the_limit_are_refused() {
    let zeros = compress_to_vec(&vec![0; limits::RULES + 1], 1);
    assert!(zeros.len() < limits::RULES / 100);
    assert_eq!(decode_rules(&zeros).unwrap_err(), "the rules take over 64 MiB");
}

/// Most damage to compressed bytes never gets as far as the decoder of the rules.
#[test]
fn rules_damaged_before_compression_are_an_error_or_rules() {
    let (mut rng, (_, plain)) = (fastrand::Rng::with_seed(1), arena_bytes());
    let is_accepted = |_: &usize| {
        let mut damaged = plain.clone();
        damaged[rng.usize(..plain.len())] ^= 1 << rng.u8(..8);
        decode_rules(&compress_to_vec(&damaged, 0)).is_ok()
    };
    let accepted = (0..300).filter(is_accepted).count();
    assert!((10..270).contains(&accepted), "{accepted} of 300");
}

proptest! {
    #[test]
    fn frames_come_back_however_the_stream_is_cut(messages: Vec<Vec<u8>>, piece in 1..50usize) {
        let (mut stream, mut reader, mut read) = (Vec::new(), FrameReader::for_server(), Vec::new());
        messages.iter().for_each(|bytes| ClientMessage::Game(bytes).write(&mut stream));
        for piece in stream.chunks(piece) {
            reader.push(piece).unwrap();
            while let Some(frame) = reader.next_frame().unwrap() {
                let Ok(ClientMessage::Game(bytes)) = ClientMessage::decode(frame) else { panic!("not a game message") };
                read.push(bytes.to_vec());
            }
        }
        prop_assert_eq!(read, messages);
    }
}
