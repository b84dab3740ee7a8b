//! NVIDIA's GPUs, through the driver's management library, which is loaded only if it is there.

use std::env;

use nvml_wrapper::error::NvmlError;
use nvml_wrapper::{Device, Nvml};

use super::{Gpu, GpuApi, Hardware};

/// Under WSL, a copy that the distribution installed cannot reach the Windows driver.
const WSL_LIBRARY: &str = "/usr/lib/wsl/lib/libnvidia-ml.so.1";

/// Chips that share the machine's RAM. Others may fail to report memory too, and have their own.
const UNIFIED_CHIPS: [&str; 6] = ["GB10", "Jetson", "Tegra", "Xavier", "Orin", "Thor"];

pub(super) fn gpus(machine: &Hardware) -> Vec<Gpu> {
    list(machine).unwrap_or_else(|error| {
        tracing::debug!("no NVIDIA GPU: {error}");
        Vec::new()
    })
}

fn list(machine: &Hardware) -> Result<Vec<Gpu>, NvmlError> {
    let nvml = Nvml::builder().lib_path(WSL_LIBRARY.as_ref()).init().or_else(|_| Nvml::init())?;
    let devices: Vec<_> =
        (0..nvml.device_count()?).map(|index| nvml.device_by_index(index).ok()).collect();
    let uuids: Vec<_> = devices.iter().map(|device| device.as_ref()?.uuid().ok()).collect();
    let visible = match env::var("CUDA_VISIBLE_DEVICES") {
        Ok(list) => select(&list, &uuids),
        Err(_) => (0..devices.len()).collect(),
    };
    Ok(visible
        .into_iter()
        .flat_map(|index| &devices[index])
        .map(|d| describe(d, machine))
        .collect())
}

/// The devices that a list of indices and shortened UUIDs names. As in CUDA, an entry that names no
/// single device, such as `-1`, ends the list.
fn select(list: &str, uuids: &[Option<String>]) -> Vec<usize> {
    let find = |entry: &str| {
        if let Ok(index) = entry.parse() {
            return (index < uuids.len()).then_some(index);
        }
        let is_named = |uuid: &String| entry.starts_with("GPU-") && uuid.starts_with(entry);
        let mut named = (0..uuids.len()).filter(|&index| uuids[index].iter().any(is_named));
        named.next().filter(|_| named.next().is_none())
    };
    let mut selected = Vec::new();
    for index in list.split(',').map(str::trim).map_while(find) {
        if !selected.contains(&index) {
            selected.push(index);
        }
    }
    selected
}

fn describe(device: &Device, machine: &Hardware) -> Gpu {
    let name = device.name().unwrap_or_else(|_| "NVIDIA GPU".into());
    let unified_memory = name.split_whitespace().any(|word| UNIFIED_CHIPS.contains(&word));
    let (total_bytes, free_bytes) = if unified_memory {
        Some((machine.total_ram_bytes, machine.free_ram_bytes)).unzip()
    } else {
        device.memory_info().ok().map(|memory| (memory.total, memory.free)).unzip()
    };
    Gpu { name, api: GpuApi::Cuda, total_bytes, free_bytes, unified_memory }
}
