//! What is served without a token: the page's files, which are embedded in the binary, and the OpenAPI description.

use axum::Router;
use axum::http::header;
use axum::routing::get;

macro_rules! embedded {
    ($($path:literal),* $(,)?) => { [$(($path, include_str!(concat!("../page/", $path)))),*] };
}

const FILES: [(&str, &str); 15] = embedded![
    "index.html",
    "icon.svg",
    "css/base.css",
    "css/conversation.css",
    "css/source.css",
    "js/api.js",
    "js/chart.js",
    "js/conversation.js",
    "js/dom.js",
    "js/grid.js",
    "js/main.js",
    "js/reading.js",
    "js/report.js",
    "js/source.js",
    "js/turn.js",
];

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let add = |routes: Router<S>, (name, text): (&str, &'static str)| {
        let (path, media_type) = match name.rsplit('.').next() {
            Some("html") => ("/".into(), "text/html; charset=utf-8"),
            Some("css") => (format!("/page/{name}"), "text/css; charset=utf-8"),
            Some("js") => (format!("/page/{name}"), "text/javascript; charset=utf-8"),
            _ => (format!("/page/{name}"), "image/svg+xml"),
        };
        routes.route(&path, get(async move || ([(header::CONTENT_TYPE, media_type)], text)))
    };
    FILES.into_iter().fold(Router::new().route("/openapi.json", get(crate::api::openapi)), add)
}
