mod command;
mod fetch;
mod models;
