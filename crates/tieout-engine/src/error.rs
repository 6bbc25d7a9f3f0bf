//! Why a query gave no result.

use datafusion::arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use tieout_core::SourceError;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum RunError {
    /// The SQL is malformed, or cannot be computed on these values.
    #[error("{0}")]
    Invalid(String),
    /// The SQL names a table or column that is not there.
    #[error("{0}")]
    Unknown(String),
    #[error("tieout only reads: give one SELECT query")]
    NotAQuery,
    #[error("a value that should be single has {0} rows")]
    NotSingle(usize),
    #[error("the query was stopped")]
    Cancelled,
    #[error("the query ran for more than {0} seconds")]
    TooSlow(u64),
    #[error("the query needs more memory than it is allowed")]
    TooBig,
    #[error("the result has more than {0} rows")]
    TooManyRows(usize),
    #[error(transparent)]
    Source(#[from] SourceError),
    /// A bug in tieout or in DataFusion.
    #[error("{0}")]
    Internal(String),
}

impl From<RunError> for DataFusionError {
    fn from(error: RunError) -> DataFusionError {
        DataFusionError::External(Box::new(error))
    }
}

impl From<ArrowError> for RunError {
    fn from(error: ArrowError) -> RunError {
        RunError::Internal(error.to_string())
    }
}

impl From<DataFusionError> for RunError {
    fn from(error: DataFusionError) -> RunError {
        match error.find_root() {
            DataFusionError::External(inner) => {
                inner.downcast_ref::<RunError>().cloned().unwrap_or_else(|| RunError::Invalid(inner.to_string()))
            }
            DataFusionError::ResourcesExhausted(_) => RunError::TooBig,
            DataFusionError::SchemaError(inner, _) => RunError::Unknown(inner.to_string()),
            DataFusionError::Internal(message) => RunError::Internal(message.clone()),
            other => RunError::Invalid(other.message().into_owned()),
        }
    }
}
