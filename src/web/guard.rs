//! The checks that a request passes before it reaches a route, and signing in.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::header::{self, AsHeaderName, HeaderName};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::json;

use super::context::Context;
use super::error::ApiError;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; worker-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// Refuses a request that another site has caused, and puts the security headers on every response.
pub async fn check_source(State(shared): Context, request: Request, next: Next) -> Response {
    let (host, origin) =
        (text(request.headers(), header::HOST), text(request.headers(), header::ORIGIN));
    // A browser leaves the origin out only when it reads.
    let has_origin = request.headers().contains_key(header::ORIGIN)
        || ![Method::GET, Method::HEAD].contains(request.method());
    let refuse = |what: &str| {
        let hint = "open the address that `paneteam web` has printed; behind a proxy, name its address with --url";
        ApiError::new(StatusCode::FORBIDDEN, format!("the request has a foreign {what}"), hint)
            .into_response()
    };
    let mut response = if !shared.access.allows_host(host) {
        refuse("Host")
    } else if has_origin && !shared.access.allows_origin(origin, host) {
        refuse("Origin")
    } else {
        next.run(request).await
    };
    let header = |(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value));
    response.headers_mut().extend(HEADERS.map(header));
    response
}

pub async fn require_session(State(shared): Context, request: Request, next: Next) -> Response {
    let key = text(request.headers(), "paneteam-key");
    // Another program's cookie for the same host may hold any bytes.
    let mut cookies = request.headers().get_all(header::COOKIE).iter();
    match cookies.any(|it| shared.access.is_signed_in(&String::from_utf8_lossy(it.as_bytes()), key))
    {
        true => next.run(request).await,
        false => unauthorized("you are not signed in").into_response(),
    }
}

#[derive(Deserialize)]
pub struct SignIn {
    token: String,
}

pub async fn sign_in(
    State(shared): Context,
    headers: HeaderMap,
    Json(body): Json<SignIn>,
) -> Response {
    match shared.access.sign_in(&body.token, text(&headers, header::ORIGIN)) {
        Some((cookie, key)) => {
            ([(header::SET_COOKIE, cookie)], Json(json!({ "key": key }))).into_response()
        }
        None => unauthorized("this token is wrong, or is from an earlier start").into_response(),
    }
}

fn unauthorized(cause: &str) -> ApiError {
    let hint = "open the address that the running `paneteam web` has printed";
    ApiError::new(StatusCode::UNAUTHORIZED, cause, hint)
}

fn text(headers: &HeaderMap, name: impl AsHeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
