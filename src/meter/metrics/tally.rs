//! The running counts.
//!
//! Requests are counted by the set of sources that each has passed through. There are only 32 such
//! sets, and from them follows the number of requests for any choice of sources.

use std::num::NonZeroUsize;
use std::time::Duration;

use lru::LruCache;
use xxhash_rust::xxh3::xxh3_64;

use super::{Report, Sample, Snapshot, Source};

/// An id that comes back after this many others is taken for a new request.
const IDS_REMEMBERED: NonZeroUsize = NonZeroUsize::new(10_000).unwrap();

/// One bit for each [`Source`].
type SourceSet = usize;

pub(super) struct Tally {
    totals: [Totals; Source::ALL.len()],
    requests_by_set: [u64; 1 << Source::ALL.len()],
    recent_requests: LruCache<u64, SourceSet>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub calls: u64,
    pub input: u64,
    pub output: u64,
    pub duration: Duration,
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            totals: Default::default(),
            requests_by_set: Default::default(),
            recent_requests: LruCache::sparse(IDS_REMEMBERED),
        }
    }
}

impl Tally {
    pub fn record(&mut self, source: Source, Sample { request, input, output, duration }: Sample) {
        let call = Totals { calls: 1, input: input as u64, output: output as u64, duration };
        self.totals[source as usize] = self.totals[source as usize].plus(call);

        let mut passed = set_of(&[source]);
        if let Some(id) = request.map(|id| xxh3_64(id.as_bytes())) {
            if let Some(&before) = self.recent_requests.peek(&id) {
                self.requests_by_set[before] -= 1;
                passed |= before;
            }
            self.recent_requests.put(id, passed);
        }
        self.requests_by_set[passed] += 1;
    }

    pub fn snapshot(&self, sources: &[Source]) -> Snapshot {
        let chosen = Source::ALL.into_iter().filter(|source| sources.contains(source));
        let totals = chosen.map(|source| self.totals[source as usize]);
        let sets = self.requests_by_set.iter().enumerate();
        let requests = sets.filter(|(set, _)| set & set_of(sources) != 0).map(|(_, count)| count);
        Snapshot::new(totals.fold(Totals::default(), Totals::plus), requests.sum())
    }

    pub fn report(&self) -> Report {
        let sources = Source::ALL.map(|source| (source, self.snapshot(&[source])));
        Report { all: self.snapshot(&Source::ALL), sources: sources.into() }
    }
}

impl Totals {
    fn plus(self, other: Self) -> Self {
        Self {
            calls: self.calls + other.calls,
            input: self.input + other.input,
            output: self.output + other.output,
            duration: self.duration + other.duration,
        }
    }
}

fn set_of(sources: &[Source]) -> SourceSet {
    sources.iter().fold(0, |set, &source| set | 1 << source as usize)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn sample(request: Option<&str>, input: usize, output: usize, ms: u64) -> Sample<'_> {
        Sample { request, input, output, duration: Duration::from_millis(ms) }
    }

    #[test]
    fn all_fifteen_figures_follow_from_the_calls() {
        let mut tally = Tally::default();
        tally.record(Source::Harness, sample(Some("a"), 100, 80, 2));
        tally.record(Source::Fold, sample(Some("a"), 500, 100, 10));
        tally.record(Source::Fold, sample(None, 300, 60, 6));
        tally.record(Source::Tools, sample(Some("a"), 100, 10, 2));
        let expected = json!({
            "calls": 4, "requests": 2,
            "totalInput": 1000, "totalOutput": 250, "totalSaved": 750, "totalDurationMs": 20.0,
            "compressionRatio": 0.25,
            "avgInputPerCall": 250.0, "avgOutputPerCall": 62.5,
            "avgSavedPerCall": 187.5, "avgDurationMsPerCall": 5.0,
            "avgInputPerRequest": 500.0, "avgOutputPerRequest": 125.0,
            "avgSavedPerRequest": 375.0, "avgDurationMsPerRequest": 10.0,
        });
        assert_eq!(json!(tally.report().all), expected);
    }

    #[test]
    fn a_loss_is_negative_and_nothing_is_a_ratio_of_one() {
        let mut tally = Tally::default();
        tally.record(Source::Fold, sample(None, 10, 25, 1));
        assert_eq!(tally.snapshot(&[Source::Fold, Source::Fold]).total_saved, -15);
        let idle = tally.snapshot(&[Source::Tools]);
        assert_eq!((idle.compression_ratio, idle.avg_saved_per_call), (1.0, 0.0));
    }

    #[test]
    fn forgetting_ids_loses_no_count() {
        let mut tally = Tally::default();
        let requests = 2 * IDS_REMEMBERED.get();
        for id in (0..requests).map(|n| n.to_string()) {
            tally.record(Source::Fold, sample(Some(&id), 2, 1, 0));
            tally.record(Source::Tools, sample(Some(&id), 2, 1, 0));
        }
        assert_eq!(tally.report().all.requests, requests as u64);
        assert_eq!(tally.recent_requests.len(), IDS_REMEMBERED.get());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn a_request_counts_once_for_any_choice_of_sources(
            calls in vec((select(&Source::ALL[..]), proptest::option::of("[a-f]")), 0..40),
            chosen in subsequence(&Source::ALL[..], 0..=5),
        ) {
            let mut tally = Tally::default();
            for (source, id) in &calls {
                tally.record(*source, sample(id.as_deref(), 2, 1, 0));
            }
            let ids = || calls.iter().filter(|call| chosen.contains(&call.0)).map(|call| &call.1);
            let named = ids().flatten().collect::<HashSet<_>>().len();
            let unnamed = ids().filter(|id| id.is_none()).count();
            prop_assert_eq!(tally.snapshot(&chosen).requests, (named + unnamed) as u64);
        }
    }
}
