//! What this machine can run: its GPUs, its free memory and its cores.
//!
//! Nothing here fails. A machine with no driver has no GPU, and a GPU that will not say how much
//! memory it has is still a GPU.

mod nvidia;

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;
use sysinfo::{CpuRefreshKind, System};

/// Free memory changes whenever a model loads, but waking a GPU's driver can take a second.
const FRESH_FOR: Duration = Duration::from_secs(5);

static LATEST: Mutex<Option<(Instant, Hardware)>> = Mutex::new(None);

/// One machine, at one moment.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hardware {
    /// The GPUs that this process may use.
    pub gpus: Vec<Gpu>,
    /// All the RAM, or a container's limit.
    pub total_ram_bytes: u64,
    /// The RAM that can be had without swapping.
    pub free_ram_bytes: u64,
    /// The logical cores that this process may use.
    pub cores: usize,
}

/// One GPU.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Gpu {
    /// What its maker calls it.
    pub name: String,
    /// How it is programmed.
    pub api: GpuApi,
    /// Its memory, if it says.
    pub total_bytes: Option<u64>,
    /// How much of that is free.
    pub free_bytes: Option<u64>,
    /// Whether its memory is the machine's RAM.
    pub unified_memory: bool,
}

/// How a GPU is programmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GpuApi {
    /// NVIDIA's.
    Cuda,
    /// Apple's.
    Metal,
}

/// This machine, as it was at most a few seconds ago. It may block while a driver starts.
pub fn detect() -> Hardware {
    let mut latest = LATEST.lock();
    match &*latest {
        Some((at, hardware)) if at.elapsed() < FRESH_FOR => hardware.clone(),
        _ => {
            let mut hardware = detect_cpu();
            hardware.gpus = if cfg!(all(target_os = "macos", target_arch = "aarch64")) {
                vec![apple_gpu(chip_name(), &hardware)]
            } else {
                nvidia::gpus(&hardware)
            };
            *latest = Some((Instant::now(), hardware.clone()));
            hardware
        }
    }
}

/// This machine without its GPUs. No driver is touched.
pub fn detect_cpu() -> Hardware {
    let mut system = System::new();
    system.refresh_memory();
    let (mut total, mut free) = (system.total_memory(), system.available_memory());
    if let Some(container) = system.cgroup_limits() {
        total = total.min(container.total_memory);
        // Its own figure for free memory counts cached files as used.
        free = free.min(total.saturating_sub(container.rss));
    }
    Hardware { gpus: Vec::new(), total_ram_bytes: total, free_ram_bytes: free, cores: cores() }
}

/// How many threads this process can run at once.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// Makes the next [`detect`] look again.
pub fn invalidate() {
    *LATEST.lock() = None;
}

fn chip_name() -> String {
    let mut system = System::new();
    system.refresh_cpu_list(CpuRefreshKind::nothing());
    system.cpus().first().map_or("Apple Silicon", |cpu| cpu.brand()).into()
}

fn apple_gpu(name: String, machine: &Hardware) -> Gpu {
    // macOS lets the GPU have at least two thirds of the RAM.
    let total = machine.total_ram_bytes / 3 * 2;
    Gpu {
        name,
        api: GpuApi::Metal,
        total_bytes: Some(total),
        free_bytes: Some(total.min(machine.free_ram_bytes)),
        unified_memory: true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_apple_gpu_has_part_of_the_ram_and_no_more_than_is_free() {
        let memory = |free_ram_bytes| {
            let machine = Hardware { total_ram_bytes: 24, free_ram_bytes, ..Hardware::default() };
            let gpu = apple_gpu("Apple M2".into(), &machine);
            (gpu.total_bytes, gpu.free_bytes)
        };
        assert_eq!(memory(20), (Some(16), Some(16)));
        assert_eq!(memory(5), (Some(16), Some(5)));
    }
}
