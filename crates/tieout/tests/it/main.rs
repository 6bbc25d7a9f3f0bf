mod conversations;
#[cfg(unix)]
mod databases;
mod evidence;
mod filings;
#[cfg(unix)]
mod postgres;
mod programs;
mod reasoning;
mod records;
mod corrections;
mod exports;
mod folder;
mod history;
