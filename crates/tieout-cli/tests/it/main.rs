mod command;
mod models;
