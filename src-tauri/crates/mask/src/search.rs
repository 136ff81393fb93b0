//! Finds any of thousands of patterns, while reading only a part of the text.
//!
//! An automaton steps through every byte, and takes megabytes for so many. Secrets are long, so it is enough to look at
//! one word of the text in every stride, and to ask a Bloom filter whether any pattern has that word near its end.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

const WORD: usize = size_of::<u64>();
/// A shorter pattern would shorten the stride for all of them, so it is left to an automaton.
const SHORTEST_SAMPLED: usize = 12;
const LONGEST_STRIDE: usize = 24;

/// A set of patterns, each with a value.
pub struct Search<T> {
    long: Vec<(Box<str>, T)>,
    /// The last word of each of `long`, in rising order.
    endings: Vec<u64>,
    filter: Filter,
    stride: usize,
    short: Option<Automata<T>>,
}

struct Automata<T> {
    /// Only a search for the leftmost match skips ahead with vector instructions, so this one is asked first.
    any: AhoCorasick,
    all: AhoCorasick,
    values: Vec<T>,
}

impl<T> Search<T> {
    pub fn new(patterns: impl IntoIterator<Item = (Box<str>, T)>) -> Self {
        let (mut long, short): (Vec<_>, Vec<_>) =
            patterns.into_iter().partition(|(pattern, _)| pattern.len() >= SHORTEST_SAMPLED);
        let ending = |pattern: &str| words_from_end(pattern).next().unwrap_or_default();
        long.sort_by_cached_key(|(pattern, _)| ending(pattern));
        let stride = long.iter().map(|(pattern, _)| pattern.len() - WORD + 1).fold(LONGEST_STRIDE, usize::min);
        let mut filter = Filter::with_room_for(long.len() * stride);
        for (pattern, _) in &long {
            words_from_end(pattern).take(stride).for_each(|word| filter.insert(word));
        }
        let short = (!short.is_empty()).then(|| {
            let (patterns, values): (Vec<_>, _) = short.into_iter().unzip();
            let build = |kind| {
                let mut builder = AhoCorasick::builder();
                builder.match_kind(kind).kind(Some(AhoCorasickKind::ContiguousNFA));
                builder.build(patterns.iter().map(|pattern| pattern.as_bytes())).expect("secrets fit in memory")
            };
            Automata { any: build(MatchKind::LeftmostFirst), all: build(MatchKind::Standard), values }
        });
        Self { endings: long.iter().map(|(pattern, _)| ending(pattern)).collect(), long, filter, stride, short }
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.long_in(text.as_bytes()).next().is_some()
            || self.short.as_ref().is_some_and(|short| short.any.is_match(text))
    }

    /// Every place where a pattern stands, overlaps included, in no particular order.
    pub fn all_in(&self, text: &str) -> impl Iterator<Item = (Range<usize>, &T)> {
        let short = self.short.iter().filter(move |short| short.any.is_match(text)).flat_map(
            move |Automata { all, values, .. }| {
                all.find_overlapping_iter(text).map(|found| (found.range(), &values[found.pattern().as_usize()]))
            },
        );
        self.long_in(text.as_bytes()).chain(short)
    }

    fn long_in(&self, text: &[u8]) -> impl Iterator<Item = (Range<usize>, &T)> {
        let suspects = std::iter::successors(self.suspect(text, 0), |last| self.suspect(text, last + self.stride));
        suspects
            .flat_map(|start| start..start + self.stride)
            .filter_map(|start| Some((start + WORD, word_at(text, start).filter(|word| self.filter.may_hold(*word))?)))
            .flat_map(move |(end, word)| {
                let first = self.endings.partition_point(|ending| *ending < word);
                let alike = self.endings[first..].iter().take_while(move |ending| **ending == word);
                alike
                    .zip(&self.long[first..])
                    .filter(move |(_, (pattern, _))| text[..end].ends_with(pattern.as_bytes()))
                    .map(move |(_, (pattern, value))| (end - pattern.len()..end, value))
            })
    }

    /// The next stride in which the last word of a pattern may start. Nearly all the time is spent here.
    fn suspect(&self, text: &[u8], start: usize) -> Option<usize> {
        let mut samples = text.get(start..)?.array_windows().step_by(self.stride);
        Some(start + self.stride * samples.position(|word| self.filter.may_hold(u64::from_le_bytes(*word)))?)
    }
}

fn word_at(text: &[u8], start: usize) -> Option<u64> {
    text.get(start..)?.first_chunk().copied().map(u64::from_le_bytes)
}

fn words_from_end(pattern: &str) -> impl Iterator<Item = u64> {
    pattern.as_bytes().array_windows().rev().copied().map(u64::from_le_bytes)
}

/// A Bloom filter that keeps both of a word's bits in one slot, so that a question is one read from memory.
struct Filter {
    slots: Box<[u64]>,
}

impl Filter {
    const FEWEST_SLOTS: usize = 512;
    /// At most. About one question in fifty then gets a false yes.
    const WORDS_A_SLOT: usize = 4;

    fn with_room_for(words: usize) -> Self {
        Self { slots: vec![0; (words / Self::WORDS_A_SLOT).max(Self::FEWEST_SLOTS).next_power_of_two()].into() }
    }

    /// A slot, and two bits in it.
    fn place(&self, word: u64) -> (usize, u64, u64) {
        let hash = word.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((hash >> 36) as usize & (self.slots.len() - 1), hash >> 58, (hash >> 52) & 63)
    }

    fn insert(&mut self, word: u64) {
        let (slot, first, second) = self.place(word);
        self.slots[slot] |= (1 << first) | (1 << second);
    }

    fn may_hold(&self, word: u64) -> bool {
        let (slot, first, second) = self.place(word);
        (self.slots[slot] >> first) & (self.slots[slot] >> second) & 1 == 1
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::Search;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, ..ProptestConfig::default() })]

        #[test]
        fn finds_what_a_look_at_every_byte_finds(text in "[ab]{1,150}", cuts in prop::collection::vec((0..150_usize, 1..60_usize), 0..5)) {
            let patterns: Vec<&str> = cuts.iter().filter_map(|(start, length)| text.get(*start..start + length)).collect();
            let search = Search::new(patterns.iter().map(|pattern| Box::from(*pattern)).zip(0..));
            let mut found: Vec<_> = search.all_in(&text).map(|(range, index)| (range.start, *index)).collect();
            found.sort_unstable();
            let places = (0..text.len()).flat_map(|start| (0..patterns.len()).map(move |index| (start, index)));
            let expected: Vec<_> = places.filter(|(start, index)| text[*start..].starts_with(patterns[*index])).collect();
            prop_assert_eq!(search.is_in(&text), !expected.is_empty());
            prop_assert_eq!(found, expected);
        }
    }
}
