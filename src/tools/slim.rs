//! Removes from a JSON Schema what changes neither the values that it accepts nor what it tells.

use rustc_hash::FxHashSet;
use serde_json::{Map, Value};

use crate::text::{humps, words};

const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];
/// Keywords that hold a schema or a list of them.
const SUBSCHEMAS: &[&str] = &[
    "items",
    "prefixItems",
    "additionalItems",
    "contains",
    "additionalProperties",
    "propertyNames",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
];
/// Keywords that hold schemas by name.
const NAMED_SUBSCHEMAS: &[&str] = &["properties", "patternProperties", "$defs", "definitions"];
/// Keywords by which one part of a schema can depend on another in ways that are not followed here.
const ENTANGLING: &[&str] = &[
    "$id",
    "$anchor",
    "$dynamicRef",
    "$dynamicAnchor",
    "$recursiveRef",
    "unevaluatedProperties",
    "unevaluatedItems",
];
/// Keywords that some drafts of the standard ignore.
const DRAFT_SPECIFIC: &[&str] = &[
    "$ref",
    "prefixItems",
    "additionalItems",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "minContains",
    "maxContains",
];

pub fn slim(schema: &mut Value) {
    if has_key(schema, &|key, _| ENTANGLING.contains(&key)) {
        return;
    }
    drop_unused_definitions(schema);
    let is_recent =
        |draft: &str| ["draft-07", "2019-09", "2020-12"].iter().any(|one| draft.contains(one));
    let needs_draft = has_key(schema, &|key, value| {
        DRAFT_SPECIFIC.contains(&key) || (key == "items" && value.is_array())
    });
    if let Value::Object(root) = schema
        && !needs_draft
        && root.get("$schema").and_then(Value::as_str).is_some_and(is_recent)
    {
        root.shift_remove("$schema");
    }
    drop_idle_annotations(schema, "");
}

fn has_key(json: &Value, test: &dyn Fn(&str, &Value) -> bool) -> bool {
    match json {
        Value::Object(fields) => {
            fields.iter().any(|(key, value)| test(key, value) || has_key(value, test))
        }
        Value::Array(items) => items.iter().any(|item| has_key(item, test)),
        _ => false,
    }
}

fn references<'a>(json: &'a Value, found: &mut Vec<&'a str>) {
    found.extend(json["$ref"].as_str());
    match json {
        Value::Object(fields) => fields.values().for_each(|value| references(value, found)),
        Value::Array(items) => items.iter().for_each(|item| references(item, found)),
        _ => {}
    }
}

/// Some servers attach every definition of their API to every tool.
fn drop_unused_definitions(schema: &mut Value) {
    let Some(used) = schema.as_object().and_then(used_definitions) else { return };
    let Value::Object(root) = schema else { return };
    for place in DEFINITIONS {
        if let Some(Value::Object(definitions)) = root.get_mut(place) {
            definitions.retain(|name, _| used.contains(name));
            if definitions.is_empty() {
                root.shift_remove(place);
            }
        }
    }
}

/// The definitions that the schema reaches, unless it has a reference that is not a plain pointer.
fn used_definitions(root: &Map<String, Value>) -> Option<FxHashSet<String>> {
    let mut pending = Vec::from_iter(root.get("$ref").and_then(Value::as_str));
    let body = root.iter().filter(|(key, _)| !DEFINITIONS.contains(&key.as_str()));
    body.for_each(|(_, value)| references(value, &mut pending));
    let mut used = FxHashSet::default();
    while let Some(reference) = pending.pop() {
        let pointer =
            reference.strip_prefix('#').filter(|pointer| !pointer.contains(['%', '~']))?;
        let mut steps = pointer.split('/').skip(1);
        if let Some(place) = steps.next().filter(|place| DEFINITIONS.contains(place)) {
            let name = steps.next()?;
            used.insert(name.to_owned());
            if used.insert(format!("{place}/{name}")) {
                references(root.get(place)?.get(name)?, &mut pending);
            }
        }
    }
    Some(used)
}

/// `name` is that of the property which `schema` describes.
fn drop_idle_annotations(schema: &mut Value, name: &str) {
    match schema {
        Value::Array(choices) => {
            choices.iter_mut().for_each(|one| drop_idle_annotations(one, name))
        }
        Value::Object(keywords) => keywords.retain(|keyword, value| {
            if SUBSCHEMAS.contains(&keyword.as_str()) {
                drop_idle_annotations(value, name);
            } else if let (true, Value::Object(named)) =
                (NAMED_SUBSCHEMAS.contains(&keyword.as_str()), &mut *value)
            {
                named.iter_mut().for_each(|(name, schema)| drop_idle_annotations(schema, name));
            }
            match (keyword.as_str(), value) {
                ("$comment", _) => false,
                ("title" | "description", Value::String(text)) => !restates(text, name),
                _ => true,
            }
        }),
        _ => {}
    }
}

/// Whether `text` says no more than the name, as "Repo Path" of `repo_path`.
fn restates(text: &str, name: &str) -> bool {
    let spelled = |text| words(text).flat_map(humps).map(str::to_lowercase);
    text.chars().all(|c| c.is_alphanumeric() || " _.".contains(c))
        && spelled(text).eq(spelled(name))
}
