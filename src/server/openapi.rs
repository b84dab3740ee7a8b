//! The OpenAPI description. Its schemas come from the types that the routes read and write.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::compress::{CompressRequest, CompressResponse};
use super::health::Health;
use super::reduce::{ReduceRequest, ReduceResponse};
use super::refusal::Refusal;
use super::usage::{UsageQuery, UsageResponse};
use crate::meter::metrics;

const ANY_REFUSALS: [(u16, &str); 4] = [
    (401, "The token is missing or wrong."),
    (403, "The caller is a web page, or with no token it named a host that is not loopback."),
    (500, "The sidecar failed."),
    (503, "The sidecar is stopping."),
];
const BODY_REFUSALS: [(u16, &str); 5] = [
    (400, "The body is malformed."),
    (408, "The body did not arrive in time."),
    (413, "The body is too large or too deeply nested."),
    (415, "The body is not marked as JSON."),
    (429, "The queue is full."),
];
const QUERY_REFUSALS: [(u16, &str); 2] =
    [(400, "A parameter is malformed."), (404, "There is no such session.")];

pub(super) fn document() -> Value {
    let style = SchemaSettings::draft2020_12();
    let style = style.with(|style| style.definitions_path = "/components/schemas".into());
    let mut types = Types(style.into_generator());

    let mut compress = types.with_body::<CompressRequest, CompressResponse>(
        "compress",
        "Shorten the middle of a conversation",
    );
    compress["parameters"] = json!([{
        "name": "X-Request-Id",
        "in": "header",
        "description": "Calls with the same id count as one request in the metrics.",
        "schema": { "type": "string" },
    }]);
    let mut usage =
        types.operation::<UsageResponse>("usage", "Tell what fills the window", &QUERY_REFUSALS);
    usage["parameters"] = query_parameters::<UsageQuery>();
    let mut metrics = types.operation::<metrics::Report>("metrics", "Give the metrics", &[]);
    metrics["responses"]["200"]["content"]["text/plain"] =
        json!({ "schema": { "type": "string" } });
    let reduce =
        types.with_body::<ReduceRequest, ReduceResponse>("reduce", "Shorten a tool result");
    let health = types.operation::<Health>("health", "Tell the route and the model's state", &[]);
    let invalidate = types.operation::<Health>("invalidateCache", "Detect the hardware again", &[]);
    let itself = types.operation::<Map<String, Value>>("openapi", "Give this description", &[]);

    json!({
        "openapi": "3.1.0",
        "info": { "title": "TokenRanger sidecar", "version": env!("CARGO_PKG_VERSION") },
        "security": [{}, { "token": [] }],
        "paths": {
            "/compress": { "post": compress },
            "/reduce": { "post": reduce },
            "/health": { "get": health },
            "/invalidate-cache": { "post": invalidate },
            "/metrics": { "get": metrics },
            "/v1/tokens/usage": { "get": usage },
            "/openapi.json": { "get": itself },
        },
        "components": {
            "schemas": types.0.take_definitions(true),
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
        },
    })
}

/// Gathers the schemas that the operations refer to.
struct Types(SchemaGenerator);

impl Types {
    fn operation<Out: JsonSchema>(
        &mut self,
        id: &str,
        summary: &str,
        refusals: &[(u16, &str)],
    ) -> Value {
        let mut responses =
            json!({ "200": { "description": "Done.", "content": self.content::<Out>() } });
        for (status, description) in refusals.iter().chain(&ANY_REFUSALS) {
            responses[status.to_string()] =
                json!({ "description": description, "content": self.content::<Refusal>() });
        }
        json!({ "operationId": id, "summary": summary, "responses": responses })
    }

    fn with_body<In: JsonSchema, Out: JsonSchema>(&mut self, id: &str, summary: &str) -> Value {
        let mut operation = self.operation::<Out>(id, summary, &BODY_REFUSALS);
        operation["requestBody"] = json!({ "required": true, "content": self.content::<In>() });
        operation
    }

    fn content<T: JsonSchema>(&mut self) -> Value {
        json!({ "application/json": { "schema": self.0.subschema_for::<T>() } })
    }
}

fn query_parameters<T: JsonSchema>() -> Value {
    let schema = schemars::schema_for!(T).to_value();
    let parameter = |(name, schema): (&String, &Value)| json!({ "name": name, "in": "query", "description": schema["description"], "schema": schema });
    schema["properties"].as_object().into_iter().flatten().map(parameter).collect()
}
