//! The caller's tools, in any provider's form, read and indexed once.

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};

use lru::LruCache;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_128;

use super::helpers::{self, CALL_TOOL, LOAD_TOOL};
use super::scorer::Scorer;
use super::{ToolError, slim};
use crate::error::Result;
use crate::json::first_string;
use crate::meter::count_tokens;

const MAX_TOOLS: usize = 10_000;
const CATALOGS_REMEMBERED: NonZeroUsize = NonZeroUsize::new(16).unwrap();
/// Where OpenAI, Anthropic and MCP keep the schema of the arguments.
const ARGUMENT_KEYS: [&str; 3] = ["parameters", "input_schema", "inputSchema"];

/// A list of tools, ready to be chosen from.
pub struct Catalog {
    pub(super) tools: Vec<Tool>,
    pub(super) scorer: Scorer,
    positions: FxHashMap<String, usize>,
    loader: Schema,
    caller: Schema,
    cache_marker: Option<Value>,
}

pub(super) struct Tool {
    pub name: String,
    pub description: String,
    /// One that the provider runs itself, such as its web search. It has no schema to judge by.
    pub is_built_in: bool,
    given: Schema,
    slimmed: Schema,
}

/// A tool as it is sent.
pub(super) struct Schema {
    pub json: Value,
    pub tokens: usize,
}

impl Schema {
    fn new(json: Value) -> Self {
        Self { tokens: count_tokens(&json.to_string()), json }
    }
}

impl Catalog {
    /// Reads `tools`, or finds them read already.
    pub fn new(tools: &[Value]) -> Result<Arc<Self>> {
        Self::from_json(&serde_json::to_string(tools)?)
    }

    /// The same for the text of a JSON array, which is not even parsed if it is known.
    pub fn from_json(json: &str) -> Result<Arc<Self>> {
        static KNOWN: LazyLock<Mutex<LruCache<u128, Arc<Catalog>>>> =
            LazyLock::new(|| Mutex::new(LruCache::new(CATALOGS_REMEMBERED)));
        let key = xxh3_128(json.as_bytes());
        if let Some(known) = KNOWN.lock().get(&key) {
            return Ok(Arc::clone(known));
        }
        let tools = serde_json::from_str(json)
            .map_err(|cause| ToolError::Unreadable(format!("the tools cannot be read: {cause}")))?;
        let catalog = Arc::new(Self::read(tools)?);
        KNOWN.lock().put(key, Arc::clone(&catalog));
        Ok(catalog)
    }

    fn read(given: Vec<Value>) -> Result<Self, ToolError> {
        if given.len() > MAX_TOOLS {
            return Err(ToolError::TooMany(MAX_TOOLS));
        }
        let (mut tools, mut positions, mut cache_marker) = (Vec::new(), FxHashMap::default(), None);
        for (number, mut json) in (1..).zip(given) {
            let marker = json.as_object_mut().and_then(|tool| tool.shift_remove("cache_control"));
            cache_marker = marker.or(cache_marker);
            let tool = Tool::read(json)
                .ok_or_else(|| ToolError::Unreadable(format!("tool {number} has no name")))?;
            if [LOAD_TOOL, CALL_TOOL].contains(&tool.name.as_str()) {
                continue;
            }
            if positions.insert(tool.name.clone(), tools.len()).is_some() && !tool.is_built_in {
                return Err(ToolError::Duplicate(tool.name));
            }
            tools.push(tool);
        }

        let functions = || tools.iter().filter(|tool| !tool.is_built_in);
        let model = functions().next().map_or(&Value::Null, |tool| &tool.given.json);
        let loader = helpers::loader(functions().map(|tool| tool.name.as_str()));
        Ok(Self {
            loader: Schema::new(in_form_of(model, loader)),
            caller: Schema::new(in_form_of(model, helpers::caller())),
            scorer: Scorer::new(&tools),
            tools,
            positions,
            cache_marker,
        })
    }

    /// The size of all the tools, as they were given.
    pub(super) fn tokens(&self) -> usize {
        self.tools.iter().map(|tool| tool.given.tokens).sum()
    }

    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    /// The tool of that name or, since models misspell, those whose names contain it.
    pub(super) fn named(&self, name: &str) -> Vec<usize> {
        match self.position(name) {
            Some(position) => vec![position],
            None => self.matching(|tool| !name.is_empty() && tool.name.contains(name)),
        }
    }

    pub(super) fn matching(&self, test: impl Fn(&Tool) -> bool) -> Vec<usize> {
        (0..self.tools.len()).filter(|&position| test(&self.tools[position])).collect()
    }

    pub(super) fn loader(&self) -> &Schema {
        &self.loader
    }

    pub(super) fn caller(&self) -> &Schema {
        &self.caller
    }

    /// Anthropic's marker belongs on the last tool, whichever that now is.
    pub(super) fn with_cache_marker(&self, mut tools: Vec<Value>) -> Vec<Value> {
        if let (Some(last), Some(marker)) = (tools.last_mut(), &self.cache_marker) {
            last["cache_control"] = marker.clone();
        }
        tools
    }
}

impl Tool {
    fn read(json: Value) -> Option<Self> {
        let function = function_of(&json);
        let kind = json["type"].as_str().filter(|kind| !["function", "custom"].contains(kind));
        let name = first_string(function, &["name"]).or(kind).filter(|name| !name.is_empty())?;
        let mut slimmed = json.clone();
        let holder =
            if json["function"].is_object() { &mut slimmed["function"] } else { &mut slimmed };
        if let Some(arguments) = argument_key(function).and_then(|key| holder.get_mut(key)) {
            slim::slim(arguments);
        }
        Some(Self {
            name: name.to_owned(),
            description: function["description"].as_str().unwrap_or_default().to_owned(),
            is_built_in: kind.is_some(),
            slimmed: Schema::new(slimmed),
            given: Schema::new(json),
        })
    }

    pub fn schema(&self, slim: bool) -> &Schema {
        if slim { &self.slimmed } else { &self.given }
    }

    /// The schema of its arguments.
    pub fn arguments(&self) -> &Value {
        let function = function_of(&self.slimmed.json);
        argument_key(function).map_or(&Value::Null, |key| &function[key])
    }
}

/// OpenAI's chat API wraps what the others keep at the top.
fn function_of(tool: &Value) -> &Value {
    ["function", "custom"].iter().find_map(|key| tool.get(key)).unwrap_or(tool)
}

fn argument_key(function: &Value) -> Option<&'static str> {
    ARGUMENT_KEYS.into_iter().find(|key| function.get(key).is_some())
}

/// One of this module's own tools, written as `model` is.
fn in_form_of(model: &Value, (name, description, arguments): helpers::Definition) -> Value {
    let key = argument_key(function_of(model)).unwrap_or(ARGUMENT_KEYS[0]);
    let mut function = json!({ "name": name, "description": description, key: arguments });
    if model["function"].is_object() {
        return json!({ "type": "function", "function": function });
    }
    if model["type"] == "function" {
        function["type"] = "function".into();
    }
    function
}
