//! Plans questions over financial reports.
