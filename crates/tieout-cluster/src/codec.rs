//! Puts parcels into Ballista's messages, and leaves everything else to Ballista.

use std::any::Any;
use std::sync::Arc;

use ballista_core::serde::{BallistaLogicalExtensionCodec, BallistaPhysicalExtensionCodec};
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::TableProvider;
use datafusion::common::{TableReference, not_impl_err};
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use datafusion::logical_expr::{Extension, LogicalPlan};
use datafusion::physical_plan::ExecutionPlan;
use datafusion_proto::logical_plan::LogicalExtensionCodec;
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};

use crate::parcel::{Parcel, ReadLanes};

/// Opens a parcel, and gives its version. No protobuf message starts with a zero.
const MARK: &[u8] = concat!("\0tieout parcel 1 ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();

#[derive(Debug, Default)]
pub struct Codec {
    logical: BallistaLogicalExtensionCodec,
    physical: BallistaPhysicalExtensionCodec,
}

fn write(parcel: &Parcel, bytes: &mut Vec<u8>) -> Result<()> {
    bytes.extend(MARK);
    serde_json::to_writer(bytes, parcel).map_err(|error| DataFusionError::External(error.into()))
}

fn read(bytes: &[u8]) -> Result<Parcel> {
    let parcel = bytes.strip_prefix(MARK).and_then(|json| serde_json::from_slice(json).ok());
    parcel.ok_or_else(|| DataFusionError::Execution("the cluster runs another version of tieout".into()))
}

impl LogicalExtensionCodec for Codec {
    fn try_decode(&self, bytes: &[u8], inputs: &[LogicalPlan], context: &TaskContext) -> Result<Extension> {
        self.logical.try_decode(bytes, inputs, context)
    }

    fn try_encode(&self, node: &Extension, bytes: &mut Vec<u8>) -> Result<()> {
        self.logical.try_encode(node, bytes)
    }

    fn try_decode_table_provider(
        &self,
        bytes: &[u8],
        _name: &TableReference,
        _schema: SchemaRef,
        _context: &TaskContext,
    ) -> Result<Arc<dyn TableProvider>> {
        Ok(Arc::new(read(bytes)?))
    }

    fn try_encode_table_provider(
        &self,
        name: &TableReference,
        table: Arc<dyn TableProvider>,
        bytes: &mut Vec<u8>,
    ) -> Result<()> {
        match (table.as_ref() as &dyn Any).downcast_ref() {
            Some(parcel) => write(parcel, bytes),
            None => not_impl_err!("sending the table {name}"),
        }
    }
}

impl PhysicalExtensionCodec for Codec {
    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Arc<dyn ExecutionPlan>],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        match (bytes, inputs) {
            ([0, ..], [numbers]) => Ok(Arc::new(ReadLanes::new(read(bytes)?, numbers.clone()))),
            _ => self.physical.try_decode(bytes, inputs, context, converter),
        }
    }

    fn try_encode(
        &self,
        node: Arc<dyn ExecutionPlan>,
        bytes: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        match node.downcast_ref::<ReadLanes>() {
            Some(lanes) => write(&lanes.parcel, bytes),
            None => self.physical.try_encode(node, bytes, converter),
        }
    }
}
