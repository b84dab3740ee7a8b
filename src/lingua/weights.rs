//! A safetensors file that is read where it lies, so that loading a model copies next to nothing.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use candle_core::{DType, Device, Result, Tensor, bail};
use memmap2::Mmap;
use parking_lot::Mutex;
use safetensors::SafeTensors;
use safetensors::tensor::Metadata;

pub(super) struct Weights {
    file: Mutex<File>,
    map: Arc<Mmap>,
    metadata: Metadata,
    data_start: usize,
}

/// Floats in the mapped file. The system loads their pages, and shares them between processes.
pub(super) struct Mapped {
    map: Arc<Mmap>,
    bytes: Range<usize>,
}

/// Where a tensor lies in the file.
pub(super) struct Stored {
    dtype: DType,
    shape: Vec<usize>,
    bytes: Range<usize>,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        // SAFETY: a mapped file must not be written to. The hub's cache only ever gains whole
        // files, and the manual asks the same of a user's folder.
        #[expect(unsafe_code, reason = "there is no safe way to map a file")]
        let map = Arc::new(unsafe { Mmap::map(&file) }?);
        let (header, metadata) = SafeTensors::read_metadata(&map)?;
        Ok(Self { file: Mutex::new(file), map, metadata, data_start: size_of::<u64>() + header })
    }

    pub fn find(&self, name: &str, shape: &[usize]) -> Result<Stored> {
        let Some(info) = self.metadata.info(name) else { bail!("it has no tensor {name}") };
        if info.shape != shape {
            bail!("{name} has the shape {:?} instead of {shape:?}", info.shape)
        }
        let (start, end) = info.data_offsets;
        let bytes = self.data_start + start..self.data_start + end;
        Ok(Stored { dtype: info.dtype.try_into()?, shape: shape.into(), bytes })
    }

    /// The tensor in place, if it is stored as this processor's `f32`.
    pub fn mapped(&self, stored: &Stored) -> Option<Mapped> {
        let is_aligned = stored.bytes.start.is_multiple_of(align_of::<f32>());
        (stored.dtype == DType::F32 && is_aligned)
            .then(|| Mapped { map: Arc::clone(&self.map), bytes: stored.bytes.clone() })
    }

    pub fn copied(&self, stored: &Stored, device: &Device) -> Result<Tensor> {
        let bytes = &self.map[stored.bytes.clone()];
        Tensor::from_raw_buffer(bytes, stored.dtype, &stored.shape, device)?.to_dtype(DType::F32)
    }

    /// Some rows of a table. They are read, because touching a mapped row maps its neighbours too,
    /// and the table of words is half of the model.
    pub fn rows(&self, table: &Stored, rows: &[u32], device: &Device) -> Result<Tensor> {
        let width = table.shape[1];
        let row_bytes = width * table.dtype.size_in_bytes();
        let mut bytes = vec![0; rows.len() * row_bytes];
        let mut file = self.file.lock();
        for (&row, target) in rows.iter().zip(bytes.chunks_mut(row_bytes)) {
            if row as usize >= table.shape[0] {
                bail!("its tokenizer has a token {row} that its weights lack")
            }
            file.seek(SeekFrom::Start((table.bytes.start + row as usize * row_bytes) as u64))?;
            file.read_exact(target)?;
        }
        Tensor::from_raw_buffer(&bytes, table.dtype, &[rows.len(), width], device)?
            .to_dtype(DType::F32)
    }
}

impl Mapped {
    pub fn floats(&self) -> &[f32] {
        bytemuck::cast_slice(&self.map[self.bytes.clone()])
    }
}
