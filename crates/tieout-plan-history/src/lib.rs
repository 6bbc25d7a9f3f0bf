//! Plans questions over dated snapshots.
