//! The reading, slimming and scoring of tool schemas. The input's first line is the user's request.

#![no_main]

use serde_json::json;
use tokenranger::tools::{Catalog, Selection, select};
use tokenranger_fuzz::block_on;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = String::from_utf8_lossy(bytes);
    let Some((request, schemas)) = input.split_once('\n') else { return };
    let Ok(catalog) = Catalog::from_json(schemas) else { return };
    let messages = [json!({ "role": "user", "content": request })];
    let selected = block_on(select(&catalog, &messages, None, &Selection::default()));
    assert!(selected.is_ok_and(|selected| selected.tokens_after <= selected.tokens_before));
});
