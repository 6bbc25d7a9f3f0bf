//! Ask spreadsheets, reports and databases in plain English, and get answers tied to their cells.
