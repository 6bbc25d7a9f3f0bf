//! The HTTP API, and its OpenAPI description.

use std::sync::Arc;

use axum::extract::multipart::MultipartRejection;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{DefaultBodyLimit, Multipart, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tieout::internal::{self, Format};
use tieout::{Alternative, Conversation, Correction, Reply};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa::{IntoParams, OpenApi, ToSchema};

use crate::problem::Problem;
use crate::session::{Open, Sessions};
use crate::upload::Uploads;

const MOST_TURNS: usize = 500;
const MOST_JSON_BYTES: usize = 256 << 10;
/// For the headers and boundaries around uploaded files.
const FORM_BYTES: usize = 1 << 20;

type Answered<T> = Result<Json<T>, Problem>;

pub fn routes(max_upload: usize) -> Router<Arc<Sessions>> {
    let conversation = Router::new()
        .route("/", get(describe).delete(close))
        .route("/files", post(upload).layer(DefaultBodyLimit::max(max_upload.saturating_add(FORM_BYTES))))
        .route("/ask", post(ask))
        .route("/sql", post(sql))
        .route("/turns", get(turns).delete(reset))
        .route("/alternatives", get(alternatives))
        .route("/corrections", post(correct))
        .route("/cancel", post(cancel))
        .route("/export", get(export));
    let routes = Router::new().route("/api/conversations", post(start)).nest("/api/conversations/{id}", conversation);
    routes.layer(DefaultBodyLimit::max(MOST_JSON_BYTES))
}

#[derive(OpenApi)]
#[openapi(
    info(title = "tieout", description = "Ask questions in plain English, and get answers tied to their cells."),
    paths(start, describe, close, upload, ask, sql, turns, reset, alternatives, correct, cancel, export),
    components(schemas(Problem)),
    security((), ("token" = []))
)]
struct Description;

pub async fn openapi() -> Json<utoipa::openapi::OpenApi> {
    let mut description = Description::openapi();
    let token = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", token);
    let problem = Content::new(Some(Ref::from_schema_name("Problem")));
    let failure = ResponseBuilder::new().description("The request failed").content("application/json", problem).build();
    for path in description.paths.paths.values_mut() {
        for operation in [&mut path.get, &mut path.post, &mut path.delete].into_iter().flatten() {
            operation.responses.responses.insert("default".into(), failure.clone().into());
        }
    }
    Json(description)
}

#[derive(Serialize, ToSchema, IntoParams)]
#[into_params(parameter_in = Path)]
struct Named {
    /// The conversation. Anyone who knows it can read the conversation.
    id: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Question {
    /// In English. It may follow up on earlier turns.
    question: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Sql {
    /// One read-only query.
    sql: String,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the form, which is read as a stream")]
struct Files {
    /// A file with its name. The field may be repeated.
    #[schema(content_media_type = "application/octet-stream")]
    file: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Export {
    /// `xlsx`, `md`, `csv`, or `json` for `tieout replay`.
    format: String,
}

/// Start a conversation over the served sources
#[utoipa::path(post, path = "/api/conversations", responses((status = 201, description = "It has started", body = Named)))]
async fn start(State(sessions): State<Arc<Sessions>>) -> Result<(StatusCode, Json<Named>), Problem> {
    Ok((StatusCode::CREATED, Json(Named { id: sessions.start()? })))
}

/// Describe a conversation's tables
#[utoipa::path(get, path = "/api/conversations/{id}", params(Named),
    responses((status = 200, description = "What `tieout describe --json` prints", body = Object)))]
async fn describe(open: Open) -> Answered<Value> {
    open.work(|state| Ok(Json(internal::sources(&state.conversation).describe()))).await
}

/// End a conversation, and delete its uploads
#[utoipa::path(delete, path = "/api/conversations/{id}", params(Named), responses((status = 204, description = "It is gone")))]
async fn close(open: Open) -> StatusCode {
    open.close();
    StatusCode::NO_CONTENT
}

/// Add files to a conversation
///
/// No other conversation sees them. A file replaces any source of the same name.
#[utoipa::path(post, path = "/api/conversations/{id}/files", params(Named),
    request_body(content = Files, content_type = "multipart/form-data"),
    responses((status = 200, description = "What `tieout describe --json` prints", body = Object)))]
async fn upload(open: Open, form: Result<Multipart, MultipartRejection>) -> Answered<Value> {
    let state = open.state().await;
    let (uploads, same) = (Uploads::receive(&open, form?).await?, open.clone());
    open.work_on(state, move |state| uploads.add_to(state, &same)).await?;
    describe(open).await
}

/// Ask a question
#[utoipa::path(post, path = "/api/conversations/{id}/ask", params(Named), request_body = Question,
    responses((status = 200, description = "The reply, with or without an answer", body = Reply)))]
async fn ask(open: Open, body: Result<Json<Question>, JsonRejection>) -> Answered<Reply> {
    take_turn(open, Conversation::ask, body?.0.question).await
}

/// Run read-only SQL as a turn
#[utoipa::path(post, path = "/api/conversations/{id}/sql", params(Named), request_body = Sql,
    responses((status = 200, description = "The reply, with or without an answer", body = Reply)))]
async fn sql(open: Open, body: Result<Json<Sql>, JsonRejection>) -> Answered<Reply> {
    take_turn(open, Conversation::sql, body?.0.sql).await
}

async fn take_turn(open: Open, take: fn(&mut Conversation, &str) -> Reply, text: String) -> Answered<Reply> {
    open.work(move |state| match internal::replies(&state.conversation).len() {
        MOST_TURNS.. => {
            let message = format!("A conversation takes {MOST_TURNS} turns. Export it, and start a new one");
            Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, message))
        }
        _ => Ok(Json(take(&mut state.conversation, &text))),
    })
    .await
}

/// List the replies so far
#[utoipa::path(get, path = "/api/conversations/{id}/turns", params(Named),
    responses((status = 200, description = "Oldest first", body = Vec<Reply>)))]
async fn turns(open: Open) -> Answered<Vec<Reply>> {
    open.work(|state| Ok(Json(internal::replies(&state.conversation).to_vec()))).await
}

/// Forget every turn, and keep the files
#[utoipa::path(delete, path = "/api/conversations/{id}/turns", params(Named),
    responses((status = 204, description = "They are forgotten")))]
async fn reset(open: Open) -> StatusCode {
    let mut state = open.state().await;
    state.conversation.reset();
    state.earlier_marks.clear();
    StatusCode::NO_CONTENT
}

/// List the likeliest readings of the last question
#[utoipa::path(get, path = "/api/conversations/{id}/alternatives", params(Named),
    responses((status = 200, description = "Likeliest first", body = Vec<Alternative>)))]
async fn alternatives(open: Open) -> Answered<Vec<Alternative>> {
    open.work(|state| Ok(Json(state.conversation.alternatives()))).await
}

/// Make a correction
///
/// It is kept in the server's `tieout.toml`, so every conversation follows it.
#[utoipa::path(post, path = "/api/conversations/{id}/corrections", params(Named), request_body = Correction,
    responses(
        (status = 200, description = "The new reply to the last question, after `pick` or `sql`", body = Reply),
        (status = 204, description = "It is kept"),
    ))]
async fn correct(open: Open, body: Result<Json<Correction>, JsonRejection>) -> Result<Response, Problem> {
    let Json(correction) = body?;
    open.work(|state| {
        let Some(reply) = state.conversation.correct(correction)? else {
            return Ok(StatusCode::NO_CONTENT.into_response());
        };
        state.earlier_marks.truncate(internal::replies(&state.conversation).len() - 1);
        Ok(Json(reply).into_response())
    })
    .await
}

/// Stop the turn that is running
#[utoipa::path(post, path = "/api/conversations/{id}/cancel", params(Named),
    responses((status = 204, description = "Any running turn ends with an error of kind `limit`")))]
async fn cancel(open: Open) -> StatusCode {
    open.cancel();
    StatusCode::NO_CONTENT
}

/// Export the questions and answers
#[utoipa::path(get, path = "/api/conversations/{id}/export", params(Named, Export),
    responses((status = 200, description = "The file", content_type = "application/octet-stream")))]
async fn export(open: Open, query: Result<Query<Export>, QueryRejection>) -> Result<Response, Problem> {
    let extension = query?.0.format;
    let format = Format::named(&extension)?;
    let bytes = open.work(move |state| Ok(format.bytes(&state.conversation)?)).await?;
    let name = format!("attachment; filename=\"answers.{extension}\"");
    Ok(([(header::CONTENT_DISPOSITION, name)], bytes).into_response())
}
