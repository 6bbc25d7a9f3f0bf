//! What the page needs beyond the API. These routes change with the page; `page/js/types.d.ts` has their shapes.

use std::sync::Arc;

use axum::extract::Query;
use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use tieout::{Answer, internal};

use crate::problem::Problem;
use crate::session::{Open, Sessions};

const MOST_RESULT_ROWS: usize = 1_000;
const MOST_PLACES: usize = 50;
const MOST_VIEW_ROWS: u64 = 1_000;

pub fn routes() -> Router<Arc<Sessions>> {
    let routes = Router::new().route("/sources", get(sources)).route("/turns", get(turns)).route("/view", get(view));
    Router::new().nest("/workbench/{id}", routes)
}

async fn sources(open: Open) -> Result<Json<Value>, Problem> {
    let same = open.clone();
    open.work(move |state| {
        let sources = internal::sources(&state.conversation);
        let mut described = sources.describe();
        described["views"] = same.views().listed();
        described["suggestions"] = internal::suggestions(sources).into();
        described["corrections"] = internal::corrections(sources);
        Ok(Json(described))
    })
    .await
}

#[derive(Deserialize)]
struct Later {
    from: usize,
}

async fn turns(open: Open, Query(Later { from }): Query<Later>) -> Result<Json<Value>, Problem> {
    let same = open.clone();
    open.work(move |state| {
        let replies = internal::replies(&state.conversation).iter().enumerate().skip(from);
        let turns = replies.map(|(turn, reply)| {
            json!({
                "reply": reply,
                "result": reply.answer.as_ref().map(result),
                "marks": state.marks(turn, &same.views()),
                "places": reply.evidence.iter().take(MOST_PLACES).map(ToString::to_string).collect::<Value>(),
            })
        });
        Ok(Json(turns.collect()))
    })
    .await
}

fn result(answer: &Answer) -> Value {
    let (rows, (columns, mut printed)) = (&internal::outcome(answer).rows, internal::printed(answer));
    printed.truncate(MOST_RESULT_ROWS);
    let values = rows.iter().take(MOST_RESULT_ROWS).map(|row| row.iter().map(|cell| cell.to_json()).collect::<Value>());
    json!({ "columns": columns, "values": values.collect::<Value>(), "printed": printed, "rows": rows.len() })
}

#[derive(Deserialize)]
struct Window {
    view: String,
    start: u32,
    count: u64,
}

async fn view(open: Open, Query(Window { view, start, count }): Query<Window>) -> Result<Json<Value>, Problem> {
    let start = u64::from(start);
    open.look(move |views| views.window(&view, start..start + count.min(MOST_VIEW_ROWS)).map(Json)).await
}
