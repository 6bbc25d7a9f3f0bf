//! Plans questions over records and databases.
