//! Decides who may call the server.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;

use crate::problem::Problem;

const SHORTEST_TOKEN: usize = 16;
const PROTECTIONS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub fn check_token(address: SocketAddr, token: Option<&str>) -> Result<(), String> {
    let is_plain = |token: &str| token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte));
    match token {
        None if !address.ip().is_loopback() => {
            Err(format!("others could reach {}, so it needs a token. Set TIEOUT_TOKEN or --token", address.ip()))
        }
        Some(token) if token.len() < SHORTEST_TOKEN || !is_plain(token) => {
            Err(format!("a token needs at least {SHORTEST_TOKEN} characters: letters, digits and -._~"))
        }
        _ => Ok(()),
    }
}

/// Refuses other sites' pages. Without a token it also refuses other names than loopback's, which such a page could
/// point at this machine.
pub async fn origin(State(has_token): State<bool>, request: Request, next: Next) -> Result<Response, Problem> {
    let host = text(&request, header::HOST).unwrap_or_default();
    if !has_token && !is_loopback(host) {
        return Err(Problem::new(
            StatusCode::FORBIDDEN,
            "This server answers only to localhost, unless it has a token",
        ));
    }
    let is_foreign = |origin: &str| origin.split_once("://").is_none_or(|(_, site)| !site.eq_ignore_ascii_case(host));
    if text(&request, header::ORIGIN).is_some_and(is_foreign) {
        return Err(Problem::new(StatusCode::FORBIDDEN, "Pages of other sites may not call this server"));
    }
    let mut response = next.run(request).await;
    response.headers_mut().extend(PROTECTIONS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    Ok(response)
}

pub async fn token(State(token): State<Option<Arc<str>>>, request: Request, next: Next) -> Result<Response, Problem> {
    let given = text(&request, header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
    if token.is_some_and(|token| !is_same(&token, given.unwrap_or_default())) {
        let message =
            "This server needs its token: send Authorization: Bearer TOKEN, or open the page at /#token=TOKEN";
        return Err(Problem::new(StatusCode::UNAUTHORIZED, message));
    }
    Ok(next.run(request).await)
}

fn text(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    })
}

/// Takes as long wherever the two differ.
fn is_same(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).fold(0, |differences, (a, b)| differences | (a ^ b)) == 0
}
