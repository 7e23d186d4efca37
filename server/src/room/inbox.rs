//! A player's keys and movement, from their arrival to their tick.

use std::{collections::VecDeque, time::Duration};

use portent_protocol::{
    Reason,
    internal::{CommandPacket, Sample, Schema, limits},
};
use portent_sim::{AbilityId, Command, Key, Refusal, Target, Tick, Ticks, internal::prefetch_deque};

/// How long a missing sample repeats the last movement: enough to bridge a few lost packets, and too short for a player
/// to run far.
const REPEAT: Duration = Duration::from_millis(250);

pub(super) struct Inbox {
    /// The keys that have not run, in order. The last has the number before `next_key`.
    keys: VecDeque<Queued>,
    /// The number of the first key that has not arrived.
    next_key: Key,
    /// The movement samples that wait, in order of tick.
    samples: VecDeque<(Tick, Sample)>,
    /// The tick of the newest sample that was queued. Packets repeat older ones.
    newest_sample: Tick,
    /// The sample in use, and the tick on which it came into use.
    current: Option<(Tick, Sample)>,
    /// How far into the future a key or a sample may be dated.
    ahead: Ticks,
    /// How long after its tick a key may still run.
    late: Ticks,
    /// [`REPEAT`], in ticks.
    repeat: Ticks,
    /// How long without a packet releases every input.
    silence: Ticks,
}

struct Queued {
    /// None if it is dated too far ahead, and so is due at once.
    tick: Option<Tick>,
    command: Command,
}

/// A key whose tick has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct DueKey {
    pub key: Key,
    pub action: KeyAction,
    /// It is dated earlier than the tick on which it runs.
    pub late: bool,
}

/// What a tick does with a key. A refused command is not kept, so no NaN of a client's gets in and spoils `==`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum KeyAction {
    Run(Command),
    /// The world never sees it. `ability` is the one that it named, for the verdict.
    Refuse {
        ability: Option<AbilityId>,
        refusal: Refusal,
    },
}

impl Inbox {
    pub fn new(next_key: Key, schema: &Schema) -> Self {
        Self {
            keys: VecDeque::new(),
            next_key,
            samples: VecDeque::new(),
            newest_sample: Tick::default(),
            current: None,
            ahead: schema.ticks(limits::AHEAD),
            late: schema.ticks(limits::LATE),
            repeat: schema.ticks(REPEAT),
            silence: schema.ticks(limits::SILENCE),
        }
    }

    pub fn next_key(&self) -> Key {
        self.next_key
    }

    pub fn len(&self) -> usize {
        self.keys.len() + self.samples.len()
    }

    pub fn prefetch(&self) {
        prefetch_deque(&self.keys);
        prefetch_deque(&self.samples);
    }

    /// Whether so long without a packet lets go of every input.
    pub fn is_silence(&self, without_packet: Ticks) -> bool {
        without_packet > self.silence
    }

    /// Queues what is new in `packet`. The keys that have run, but whose verdicts the client has not acknowledged,
    /// count against its limit.
    pub fn take(&mut self, packet: &CommandPacket, unacknowledged: usize, now: Tick) -> Result<(), Reason> {
        let furthest = now + self.ahead;
        let known = self.next_key.get().checked_sub(packet.first_key.get()).ok_or(Reason::Malformed)?;
        for &(tick, command) in packet.keys.iter().skip(usize::try_from(known).unwrap_or(usize::MAX)) {
            if self.keys.len() + unacknowledged >= limits::PENDING_KEYS {
                return Err(Reason::RateLimit);
            }
            self.keys.push_back(Queued { tick: (tick <= furthest).then_some(tick), command });
            self.next_key = self.next_key.next();
        }
        for (age, &sample) in packet.samples.iter().enumerate().rev() {
            let tick = packet.tick - Ticks::new(age as u64);
            if tick > self.newest_sample && (now - self.late..=furthest).contains(&tick) {
                self.samples.push_back((tick, sample));
                self.newest_sample = tick;
            }
        }
        Ok(())
    }

    /// The sample for the tick `now`, and whether it is that tick's own. None until the first has come.
    ///
    /// Each tick takes one sample however many are waiting, so no client can gain ticks.
    pub fn sample(&mut self, now: Tick) -> Option<(Sample, bool)> {
        let mut on_time = false;
        while let Some((tick, mut sample)) = self.samples.pop_front_if(|&mut (tick, _)| tick <= now) {
            let behind = now.saturating_since(tick).get() * u64::from(limits::SUBTICKS);
            sample.view_lag = sample.view_lag.saturating_add(u16::try_from(behind).unwrap_or(u16::MAX));
            self.current = Some((now, sample));
            on_time = tick == now;
        }
        let (since, mut sample) = self.current?;
        if now.saturating_since(since) > self.repeat {
            sample.steering.movement = [0; 2];
        }
        Some((sample, on_time))
    }

    /// The next key, if it is due on the tick `now`. `spent` counts those of this tick.
    pub fn key(&mut self, now: Tick, spent: &mut usize) -> Option<DueKey> {
        let key = Key::new(self.next_key.get() - self.keys.len() as u64);
        let Queued { tick, command } = self.keys.pop_front_if(|queued| queued.tick.is_none_or(|tick| tick <= now))?;
        let refusal = match (command, tick) {
            // To refuse one would leave the player holding what they have let go.
            (Command::Release(_) | Command::Cancel(_) | Command::CancelTarget, _) => None,
            (_, None) => Some(Refusal::TooMany),
            (_, Some(tick)) if now.saturating_since(tick) > self.late => Some(Refusal::TooLate),
            _ if *spent >= limits::KEYS_PER_TICK => Some(Refusal::TooMany),
            (Command::ActivateAt(_, Target::Point(place)) | Command::ChooseTarget(Target::Point(place)), _)
                if !place.iter().all(|part| part.is_finite()) =>
            {
                Some(Refusal::Invalid)
            }
            _ => {
                *spent += 1;
                None
            }
        };
        let action = match (refusal, command) {
            (None, _) => KeyAction::Run(command),
            (Some(refusal), Command::Activate(ability) | Command::ActivateAt(ability, _)) => {
                KeyAction::Refuse { ability: Some(ability), refusal }
            }
            (Some(refusal), _) => KeyAction::Refuse { ability: None, refusal },
        };
        Some(DueKey { key, action, late: tick.is_some_and(|tick| tick < now) })
    }
}

#[cfg(test)]
mod tests {
    use portent_sim::{
        InputId, Rules,
        internal::{RulesData, RulesInternal, Steering},
    };

    use super::*;

    const PRESS: Command = Command::Press(InputId::from_index(0));
    const RELEASE: Command = Command::Release(InputId::from_index(0));

    fn inbox() -> Inbox {
        Inbox::new(Key::new(1), &Schema::new(&Rules::from_data(RulesData::default()).unwrap()))
    }

    fn packet(first_key: u64, keys: &[(u64, Command)]) -> CommandPacket {
        let keys = keys.iter().map(|&(tick, command)| (Tick::new(tick), command)).collect();
        CommandPacket { first_key: Key::new(first_key), keys, ..CommandPacket::default() }
    }

    fn run(inbox: &mut Inbox, tick: u64) -> Vec<(u64, Option<Refusal>)> {
        let mut spent = 0;
        let refusal = |due: DueKey| match due.action {
            KeyAction::Run(_) => None,
            KeyAction::Refuse { ability: _, refusal } => Some(refusal),
        };
        std::iter::from_fn(|| inbox.key(Tick::new(tick), &mut spent)).map(|due| (due.key.get(), refusal(due))).collect()
    }

    #[test]
    fn a_repeated_key_runs_once_and_on_its_tick() {
        let mut inbox = inbox();
        inbox.take(&packet(1, &[(5, PRESS)]), 0, Tick::new(3)).unwrap();
        assert_eq!(run(&mut inbox, 4), []);
        assert_eq!(run(&mut inbox, 5), [(1, None)]);
        inbox.take(&packet(1, &[(5, PRESS), (5, RELEASE)]), 1, Tick::new(5)).unwrap();
        assert_eq!(run(&mut inbox, 6), [(2, None)]);
    }

    #[test]
    fn only_a_release_may_be_very_late_very_early_or_one_too_many() {
        let mut inbox = inbox();
        let mut keys = vec![(69, PRESS), (69, RELEASE), (900, PRESS), (900, RELEASE)];
        keys.extend([(70, PRESS); limits::KEYS_PER_TICK + 1]);
        keys.push((100, RELEASE));
        inbox.take(&packet(1, &keys), 0, Tick::new(99)).unwrap();
        let mut verdicts = run(&mut inbox, 100);
        assert_eq!(verdicts.len(), keys.len());
        verdicts.retain(|(_, refusal)| refusal.is_some());
        assert_eq!(verdicts, [(1, Some(Refusal::TooLate)), (3, Some(Refusal::TooMany)), (21, Some(Refusal::TooMany))]);
    }

    #[test]
    fn a_gap_in_the_keys_or_too_many_of_them_ends_the_connection() {
        assert_eq!(inbox().take(&packet(2, &[(1, PRESS)]), 0, Tick::new(0)), Err(Reason::Malformed));
        assert_eq!(inbox().take(&packet(1, &[(1, PRESS)]), limits::PENDING_KEYS, Tick::new(0)), Err(Reason::RateLimit));
    }

    #[test]
    fn a_missing_sample_repeats_the_movement_for_a_quarter_of_a_second() {
        let mut inbox = inbox();
        let sample = Sample { steering: Steering { movement: [127, 0], ..Steering::default() }, view_lag: 0 };
        inbox
            .take(&CommandPacket { tick: Tick::new(1), samples: vec![sample], ..packet(1, &[]) }, 0, Tick::new(0))
            .unwrap();
        let moving = (1..60).filter(|&tick| inbox.sample(Tick::new(tick)).unwrap().0 == sample).count();
        assert_eq!(moving, 1 + 8);
    }
}
