//! Who may call: programs but no web page, and with a token only those that have it.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use subtle::ConstantTimeEq;

use super::refusal::Refusal;

/// Refuses a request that may not be served.
pub(super) fn check(headers: &HeaderMap, token: Option<&str>) -> Result<(), Refusal> {
    if is_from_a_page(headers) {
        let error = "web pages may not call the sidecar. Call it from a program";
        return Err(Refusal::new(StatusCode::FORBIDDEN, error));
    }
    match token {
        Some(token) if !bears(headers, token) => {
            let error = "the token is missing or wrong. Send: Authorization: Bearer TOKEN";
            Err(Refusal::new(StatusCode::UNAUTHORIZED, error))
        }
        None if !is_for_loopback(headers) => {
            let error = "the Host header is not localhost or a loopback address. To serve under \
                         another name, set TOKENRANGER_TOKEN";
            Err(Refusal::new(StatusCode::FORBIDDEN, error))
        }
        _ => Ok(()),
    }
}

/// A browser sets these itself. `none` stands for an address that the user typed.
fn is_from_a_page(headers: &HeaderMap) -> bool {
    headers.contains_key(header::ORIGIN)
        || headers.get("sec-fetch-site").is_some_and(|site| site != "none")
}

fn bears(headers: &HeaderMap, token: &str) -> bool {
    let given = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    given.and_then(|value| value.split_once(' ')).is_some_and(|(scheme, given)| {
        scheme.eq_ignore_ascii_case("bearer")
            && given.trim().as_bytes().ct_eq(token.as_bytes()).into()
    })
}

/// A page whose own name has been pointed at 127.0.0.1 may send neither header above, but it
/// cannot hide that name.
fn is_for_loopback(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(header::HOST) else { return true };
    Authority::try_from(host.as_bytes()).is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    })
}
