//! Streams the teams' state to a page: all of it once, and from then on only the differences.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{Stream, StreamExt, stream};
use serde_json::json;

use super::context::Context;
use super::error::{ApiError, blocking};

/// The page takes a silence of twice this length for a lost connection.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub async fn stream(State(shared): Context) -> Result<impl IntoResponse, ApiError> {
    let (live, mut states) = (Arc::clone(&shared.live), shared.live.subscribe());
    blocking(move || Ok(live.refresh().map(drop)?)).await?;
    let first = Arc::clone(&states.borrow_and_update());
    let whole = Event::default().event("state").data(first.to_string());
    let patches = stream::unfold((states, first), async |(mut states, sent)| {
        loop {
            states.changed().await.ok()?;
            let now = Arc::clone(&states.borrow_and_update());
            let patch = json_patch::diff(&sent, &now);
            if !patch.is_empty() {
                let event = Event::default().event("patch").data(json!(patch).to_string());
                return Some((event, (states, now)));
            }
        }
    });
    let mut failures = shared.live.failures();
    Ok(respond_with(
        stream::iter([whole]).chain(patches).take_until(async move { failures.changed().await }),
    ))
}

pub fn respond_with(events: impl Stream<Item = Event> + Send + 'static) -> impl IntoResponse {
    let events = Sse::new(events.map(Ok::<_, Infallible>));
    // This header keeps nginx from holding events back.
    (
        [("x-accel-buffering", "no")],
        events.keep_alive(KeepAlive::new().interval(KEEP_ALIVE).text("keep-alive")),
    )
}
