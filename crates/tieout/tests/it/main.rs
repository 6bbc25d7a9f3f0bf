mod conversations;
mod corrections;
#[cfg(unix)]
mod databases;
mod evidence;
mod exports;
mod filings;
mod folder;
mod history;
#[cfg(unix)]
mod postgres;
mod programs;
mod reasoning;
mod records;
