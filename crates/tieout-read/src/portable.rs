//! Scans that another process described, as an executor of a cluster meets them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tieout_core::{Cells, Column, HeldScan, Portable, Profile, Scan, SourceError, Unit, Value};

use crate::large::DelimitedScan;
use crate::parquet::ParquetScan;
use crate::stacked::Stacked;

#[derive(Serialize, Deserialize)]
pub(crate) enum Files {
    Delimited(DelimitedScan),
    Parquet(ParquetScan),
    Stacked(Stacked<Portable>),
}

impl Files {
    pub fn portable(&self) -> Option<Portable> {
        serde_json::to_value(self).ok().map(Portable::Layout)
    }
}

/// The scan that [`Scan::portable`] described.
///
/// # Errors
/// When another version of tieout described it.
pub fn revive(portable: Portable) -> Result<Arc<dyn Scan>, SourceError> {
    let foreign = |error| SourceError::new("the cluster", error).fix("Run the same version of tieout everywhere");
    Ok(match portable {
        Portable::Layout(layout) => match serde_json::from_value(layout).map_err(foreign)? {
            Files::Delimited(scan) => Arc::new(scan),
            Files::Parquet(scan) => Arc::new(scan),
            Files::Stacked(parts) => Arc::new(parts.try_map(|part, _| revive(part.clone()))?),
        },
        Portable::Held { rows, columns: given } => {
            let width = given.iter().map(|(at, ..)| at + 1).max().unwrap_or(1);
            let blank = Column::new("", tieout_core::Kind::Text, Unit::None, Profile::default(), 0);
            let (mut columns, mut cells) = (vec![blank; width], vec![Vec::new(); width]);
            // The first column tells the count of rows.
            cells[0] = vec![Value::Null; rows];
            for (at, kind, values) in given {
                (columns[at].kind, cells[at]) = (kind, values);
            }
            Arc::new(HeldScan::new(&columns, Arc::new(Cells { columns: cells }), |_, _| None))
        }
    })
}
