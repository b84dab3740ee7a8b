//! Chooses the tool schemas that a conversation is likely to need.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How tools are chosen.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Selection {}
