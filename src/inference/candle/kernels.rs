//! The two steps of a layer that take an exponential, which candle does not vectorise on a CPU.

use candle_core::{Context, CpuStorage, InplaceOp2, Layout, Result, Tensor, bail};
use candle_nn::ops::softmax_last_dim;
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Silu, Softmax};

/// `silu(gate) × values`.
pub(super) fn gated(gate: Tensor, values: &Tensor) -> Result<Tensor> {
    if !gate.device().is_cpu() {
        return gate.silu()? * values;
    }
    let step = InPlace(|gate, values, _| {
        Silu {}.map_mut(gate);
        gate.iter_mut().zip(values).for_each(|(gate, value)| *gate *= value);
    });
    gate.inplace_op2(values, &step).map(|()| gate)
}

/// The softmax of each row of `scores + mask`. Every head has the same mask.
pub(super) fn masked_softmax(scores: Tensor, mask: &Tensor) -> Result<Tensor> {
    if !scores.device().is_cpu() {
        return softmax_last_dim(&scores.broadcast_add(mask)?);
    }
    let step = InPlace(|scores, mask, width| {
        for (row, mask) in scores.chunks_mut(width).zip(mask.chunks(width).cycle()) {
            row.iter_mut().zip(mask).for_each(|(score, mask)| *score += mask);
            Softmax::new_mut(row).dispatch();
        }
    });
    scores.inplace_op2(mask, &step).map(|()| scores)
}

/// Changes one tensor's cells, given another's and the width of a row.
struct InPlace(fn(&mut [f32], &[f32], usize));

impl InplaceOp2 for InPlace {
    fn name(&self) -> &'static str {
        "in-place"
    }

    fn cpu_fwd(
        &self,
        changed: &mut CpuStorage,
        layout: &Layout,
        other: &CpuStorage,
        other_layout: &Layout,
    ) -> Result<()> {
        let (CpuStorage::F32(changed), CpuStorage::F32(other)) = (changed, other) else {
            bail!("the cells are not f32");
        };
        let cells = |layout: &Layout| {
            let (start, end) = layout.contiguous_offsets().context("the cells are scattered")?;
            Result::Ok(start..end)
        };
        let width = layout.dim(candle_core::D::Minus1)?;
        self.0(&mut changed[cells(layout)?], &other[cells(other_layout)?], width);
        Ok(())
    }
}
