use InferenceMode::{Auto, Cpu, Gpu, Remote};
use Strategy::{Full, Light, Passthrough};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::hardware::{self, GpuApi};
use crate::settings::Strategy;

const MB: u64 = 1_000_000;

/// A model that needs 1,000 MB, beside GPUs with so many megabytes free.
fn beside(gpus: &[Option<u64>]) -> Findings {
    let gpu = |free: &Option<u64>| hardware::Gpu {
        name: "GPU".into(),
        api: GpuApi::Cuda,
        total_bytes: free.map(|_| 8_000 * MB),
        free_bytes: free.map(|free| free * MB),
        unified_memory: false,
    };
    let gpus = gpus.iter().map(gpu).collect();
    let hardware = Some(Hardware { gpus, free_ram_bytes: 4_000 * MB, ..Hardware::default() });
    Findings { hardware, gpu_bytes: 1_000 * MB, ram_bytes: 1_000 * MB, ..Findings::default() }
}

fn settings(inference_mode: InferenceMode, compression_strategy: Strategy) -> Settings {
    let preferred_model = Some("small".into());
    Settings { inference_mode, compression_strategy, preferred_model, ..Settings::default() }
}

fn choice(mode: InferenceMode, found: &Findings) -> Choice {
    choose(&settings(mode, Strategy::Auto), Some(Ok(found)))
}

#[test]
fn full_takes_more_than_four_fifths_of_the_model_in_gpu_memory() {
    let strategy = |found| choice(Auto, &found).strategy;
    assert_eq!(strategy(beside(&[Some(801)])), Full);
    assert_eq!(strategy(beside(&[Some(800)])), Light);
    assert_eq!(strategy(beside(&[Some(500), Some(500)])), Full);
    assert_eq!(strategy(beside(&[])), Light);
    assert_eq!(strategy(Findings { runner: Runner::Candle, ..beside(&[Some(900)]) }), Light);
    assert_eq!(strategy(Findings { runner: Runner::Candle, ..beside(&[Some(1_000)]) }), Full);
    assert_eq!(
        choice(Auto, &beside(&[Some(500)])).reason,
        "50% of it fits in 0.5 GB of free GPU memory"
    );
}

#[test]
fn a_loaded_model_is_judged_by_where_it_is_and_not_by_what_it_left_free() {
    let loaded = |share, gpus| Findings { loaded_share: Some(share), ..beside(gpus) };
    assert_eq!(choice(Auto, &loaded(1.0, &[Some(10)])).strategy, Full);
    assert_eq!(choice(Auto, &loaded(1.0, &[])).strategy, Full);
    assert_eq!(choice(Auto, &loaded(0.5, &[Some(7_000)])).strategy, Light);
    assert_eq!(choice(Auto, &Findings { ram_bytes: u64::MAX, ..loaded(0.0, &[]) }).strategy, Light);
}

#[test]
fn a_gpu_of_unknown_size_is_trusted_only_on_request() {
    assert_eq!(choice(Auto, &beside(&[None])).strategy, Light);
    assert!(!choice(Auto, &beside(&[None])).keeps_off_gpu);
    assert_eq!(choice(Gpu, &beside(&[None])).strategy, Full);
    assert_eq!(choice(Gpu, &beside(&[])).strategy, Light);
}

#[test]
fn another_machine_writes_summaries_unless_its_model_is_seen_on_the_cpu() {
    let elsewhere = choice(Remote, &Findings { has_neighbours: true, ..Findings::default() });
    assert_eq!((elsewhere.strategy, elsewhere.processor), (Full, None));
    assert!(
        choice(Remote, &Findings { loaded_share: Some(0.0), ..Findings::default() }).is_on_cpu()
    );
}

#[test]
fn a_model_that_cannot_be_used_gives_passthrough_and_the_remedy() {
    let too_large = choice(Auto, &Findings { ram_bytes: 9_000 * MB, ..beside(&[]) });
    assert_eq!((too_large.strategy, too_large.degraded), (Passthrough, true));
    assert_eq!(
        too_large.reason,
        "small needs 9.0 GB of memory, and 4.0 GB is free. Choose a smaller model"
    );
    let absent = choose(&settings(Remote, Full), Some(Err(&ModelError::NoAddress)));
    assert_eq!((absent.strategy, absent.degraded), (Passthrough, true));
    let unasked = choose(&Settings::default(), None);
    assert_eq!((unasked.strategy, unasked.degraded), (Passthrough, false));
}

prop_compose! {
    fn any_findings()(
        gpus in prop::collection::vec(prop::option::of(0..1_500u64), 0..3),
        is_here: bool,
        loaded_share in prop::option::of(0.0..=1.0),
        has_neighbours: bool,
        is_cloud in prop::bool::weighted(0.1),
    ) -> Findings {
        let found = beside(&gpus);
        let hardware = found.hardware.filter(|_| is_here);
        Findings { hardware, loaded_share, has_neighbours, is_cloud, ..found }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

    #[test]
    fn the_promises_hold_on_any_machine(
        found in any_findings(),
        mode in prop::sample::select(&[Auto, Cpu, Gpu, Remote][..]),
        wanted in prop::sample::select(&[Strategy::Auto, Full, Light, Passthrough][..]),
    ) {
        let choice = choose(&settings(mode, wanted), Some(Ok(&found)));
        let is_refused = wanted == Passthrough || (found.is_cloud && mode != Remote);
        prop_assert_eq!(choice.runner.is_none(), is_refused);
        prop_assert_eq!(choice.strategy == Passthrough, is_refused);
        prop_assert_ne!(choice.strategy, Strategy::Auto);
        if is_refused {
            return Ok(());
        }
        prop_assert!(wanted == Strategy::Auto || choice.strategy == wanted);
        prop_assert!(mode != Cpu || choice.keeps_off_gpu);

        let gpus = found.hardware.iter().flat_map(|machine| &machine.gpus);
        let fits = gpus.filter_map(|gpu| gpu.free_bytes).sum::<u64>() >= found.gpu_bytes;
        let would_evict = found.has_neighbours && found.loaded_share.is_none() && !fits;
        prop_assert!(mode != Auto || choice.keeps_off_gpu == would_evict);
    }
}
