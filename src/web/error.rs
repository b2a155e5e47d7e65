//! Every error reaches the page as JSON, with a cause and a next step.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::Value;

use crate::model::{Refusal, TeamName, limits, text};
use crate::os;
use crate::team::{Selector, Team};

/// A request can hold a task's two texts, which grow when they are written as JSON.
pub const MAX_REQUEST_BYTES: usize = 4 * limits::TEXT;

#[derive(Debug, Clone, Serialize)]
pub struct ApiError {
    #[serde(skip)]
    status: StatusCode,
    cause: String,
    hint: Option<String>,
}

pub type Answer = Result<Json<Value>, ApiError>;

impl ApiError {
    pub fn new(status: StatusCode, cause: impl Into<String>, hint: &str) -> Self {
        Self { status, cause: cause.into(), hint: Some(hint.to_owned()) }
    }

    pub fn of(error: &anyhow::Error) -> Self {
        let status = match error.is::<Refusal>() {
            true => StatusCode::CONFLICT,
            false => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self { status, cause: format!("{error:#}"), hint: os::hint(error).map(str::to_owned) }
    }

    pub fn no_team(name: &TeamName) -> Self {
        let hint = "it may have been removed; see `paneteam ls`";
        Self::new(StatusCode::NOT_FOUND, format!("there is no team {name}"), hint)
    }
}

impl From<anyhow::Error> for ApiError {
    fn from(error: anyhow::Error) -> Self {
        Self::of(&error)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, Json(self)).into_response()
    }
}

/// Runs work that reads files or waits for programs on another thread.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    tokio::task::spawn_blocking(work).await.map_err(anyhow::Error::from)?
}

/// Opens the team as any command does, and runs `work` on it.
pub async fn with_team<T: Send + 'static>(
    name: TeamName,
    work: impl FnOnce(Team) -> anyhow::Result<T> + Send + 'static,
) -> Result<Json<T>, ApiError> {
    blocking(move || match Selector::of(&name).find() {
        Ok(Some(team)) => Ok(Json(work(team?)?)),
        Err(error) if !error.is::<Refusal>() => Err(error.into()),
        _ => Err(ApiError::no_team(&name)),
    })
    .await
}

/// Rewrites the errors that the server library words itself.
pub async fn as_json(response: Response) -> Response {
    let is_json =
        response.headers().get(header::CONTENT_TYPE).is_some_and(|it| it == "application/json");
    let status = response.status();
    if is_json || status.is_success() {
        return response;
    }
    let said = axum::body::to_bytes(response.into_body(), MAX_REQUEST_BYTES).await;
    let said = text::line(&String::from_utf8_lossy(&said.unwrap_or_default()), 200);
    let error = match status {
        StatusCode::PAYLOAD_TOO_LARGE => {
            let hint = "put the long text in a file, and give its path instead";
            ApiError::new(status, "the request is over the limit of 4 MiB", hint)
        }
        StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {
            ApiError::new(status, "the server has nothing at this address", "reload the page")
        }
        _ => ApiError::new(
            StatusCode::BAD_REQUEST,
            format!("the request is malformed: {said}"),
            "check what you have entered, or reload the page",
        ),
    };
    error.into_response()
}
