//! The response to a request that fails.

use axum::Json;
use axum::extract::multipart::{MultipartError, MultipartRejection};
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tieout::{Reason, ReasonKind};

/// Why a request failed. A question without an answer is no failure: its reply says why.
#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct Problem {
    #[serde(skip)]
    status: StatusCode,
    /// What is wrong, and how to fix it.
    message: String,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Problem {
        Problem { status, message: message.into() }
    }

    pub fn internal(error: impl std::fmt::Display) -> Problem {
        Problem::new(StatusCode::INTERNAL_SERVER_ERROR, format!("The server failed: {error}"))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, Json(self)).into_response()
    }
}

impl From<Reason> for Problem {
    fn from(reason: Reason) -> Problem {
        let is_bug = reason.kind == ReasonKind::Internal;
        Problem::new(
            if is_bug { StatusCode::INTERNAL_SERVER_ERROR } else { StatusCode::UNPROCESSABLE_ENTITY },
            reason.message,
        )
    }
}

impl From<tieout_core::SourceError> for Problem {
    fn from(error: tieout_core::SourceError) -> Problem {
        Reason::from(error).into()
    }
}

macro_rules! from_rejections {
    ($($rejection:ty),*) => {$(
        impl From<$rejection> for Problem {
            fn from(rejection: $rejection) -> Problem {
                Problem::new(rejection.status(), rejection.body_text())
            }
        }
    )*};
}

from_rejections!(JsonRejection, QueryRejection, MultipartRejection, MultipartError);
