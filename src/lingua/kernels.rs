//! The heavy steps of a layer on the CPU, as candle operations that call rten's kernels.
//!
//! candle's own tensors cannot borrow a mapped file, and its softmax and GELU are not vectorised.

use std::ops::Range;

use candle_core::{CpuStorage, CustomOp1, CustomOp3, Error, InplaceOp1, Layout, Result, Shape};
use rayon::prelude::*;
use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_tensor::prelude::AsView;
use rten_vecmath::Softmax;

use super::weights::Mapped;

/// rten repacks the right side of a product. Up to this many tokens, it is quicker to put them
/// there and transpose the result than to repack the weights.
const FEW_ROWS: usize = 128;

/// A linear layer whose weights stay in the file, a row for each output.
pub(super) struct MappedLinear {
    pub weight: Mapped,
    pub bias: Vec<f32>,
}

/// Multi-head attention over sequences that lie end to end. Each attends only to itself.
pub(super) struct Attention<'a> {
    pub heads: usize,
    pub sequences: &'a [Range<usize>],
}

pub(super) struct Gelu;

impl CustomOp1 for MappedLinear {
    fn name(&self) -> &'static str {
        "mapped-linear"
    }

    fn cpu_fwd(&self, input: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let (rows, inputs) = layout.shape().dims2()?;
        let outputs = self.bias.len();
        let input = matrix(floats(input, layout)?, [rows, inputs], [inputs, 1])?;
        let weight = matrix(self.weight.floats(), [outputs, inputs], [inputs, 1])?;
        let adding = |bias| GemmOptions { bias: Some(bias), ..GemmOptions::default() };
        let output = if rows > FEW_ROWS {
            multiply(input, weight.transposed(), adding(BiasVector::Row(&self.bias)))?
        } else {
            let bias = adding(BiasVector::Column(&self.bias));
            let transposed = multiply(weight, input.transposed(), bias)?;
            matrix(&transposed, [rows, outputs], [1, rows])?.to_vec()
        };
        Ok((CpuStorage::F32(output), (rows, outputs).into()))
    }
}

impl CustomOp3 for Attention<'_> {
    fn name(&self) -> &'static str {
        "packed-attention"
    }

    /// Gives the shape (heads, tokens, head size).
    fn cpu_fwd(
        &self,
        queries: &CpuStorage,
        layout: &Layout,
        keys: &CpuStorage,
        key_layout: &Layout,
        values: &CpuStorage,
        value_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let (tokens, width) = layout.shape().dims2()?;
        let size = width / self.heads;
        let queries = floats(queries, layout)?;
        let (keys, values) = (floats(keys, key_layout)?, floats(values, value_layout)?);

        let attend = |head: usize, sequence: &Range<usize>| {
            let (start, length) = (sequence.start * width + head * size, sequence.len());
            let mut weights = multiply(
                matrix(&queries[start..], [length, size], [width, 1])?,
                matrix(&keys[start..], [size, length], [1, width])?,
                GemmOptions { alpha: (size as f32).sqrt().recip(), ..GemmOptions::default() },
            )?;
            for row in weights.chunks_mut(length) {
                Softmax::new_mut(row).dispatch();
            }
            multiply(
                matrix(&weights, [length, length], [length, 1])?,
                matrix(&values[start..], [length, size], [width, 1])?,
                GemmOptions::default(),
            )
        };
        let parts: Vec<_> = (0..self.heads)
            .into_par_iter()
            .flat_map_iter(|head| self.sequences.iter().map(move |rows| attend(head, rows)))
            .collect::<Result<_>>()?;
        Ok((CpuStorage::F32(parts.concat()), (self.heads, tokens, size).into()))
    }
}

impl InplaceOp1 for Gelu {
    fn name(&self) -> &'static str {
        "gelu"
    }

    fn cpu_fwd(&self, storage: &mut CpuStorage, layout: &Layout) -> Result<()> {
        let (_, width) = layout.shape().dims2()?;
        let CpuStorage::F32(floats) = storage else { candle_core::bail!("GELU takes f32") };
        let rows = floats[extent(layout)?].par_chunks_mut(width);
        rows.for_each(|row| rten_vecmath::Gelu {}.map_mut(row));
        Ok(())
    }
}

fn multiply(a: Matrix, b: Matrix, options: GemmOptions<f32, f32, f32>) -> Result<Vec<f32>> {
    let (a, b) = (GemmInputA::Unpacked(a), GemmInputB::Unpacked(b));
    let mut product = vec![0.0; a.rows() * b.cols()];
    GemmExecutor::<f32>::new().gemm(&mut product, a, b, options).map_err(Error::msg)?;
    Ok(product)
}

fn matrix(floats: &[f32], shape: [usize; 2], strides: [usize; 2]) -> Result<Matrix<'_>> {
    Matrix::from_slice_with_strides(shape, floats, strides).map_err(Error::msg)
}

fn floats<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    Ok(&storage.as_slice()?[extent(layout)?])
}

fn extent(layout: &Layout) -> Result<Range<usize>> {
    let offsets = layout.contiguous_offsets().ok_or(Error::RequiresContiguous { op: "rten" })?;
    Ok(offsets.0..offsets.1)
}
