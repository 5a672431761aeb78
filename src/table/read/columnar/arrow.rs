//! Reads Arrow's IPC file format (Feather 2) and its streaming format, after mending the parts of the schema that
//! polars would refuse.

use std::fs::File;
use std::io::{BufReader, Seek, SeekFrom};

use polars::error::PolarsResult;
use polars::prelude::{Series, TimeZone};
use polars_arrow::array::ArrayRef;
use polars_arrow::io::ipc::read::{
    FileMetadata, FileReader, StreamMetadata, StreamReader, StreamState, deserialize_schema,
};
use polars_arrow::record_batch::RecordBatchT;
use polars_arrow_format::ipc::planus::Builder;
use polars_arrow_format::ipc::{Field, Message, MessageHeader, MetadataVersion, Schema, Type, UnionMode};

use super::{
    RowGroupSize, apply_pandas_metadata, arrow_sizes, is_supported, read_chunks, skipped_note,
    split_into_chunks,
};
use crate::table::read::{FileContents, file_error};
use crate::util::error::Result;
use crate::util::progress::Monitor;

pub fn read_file(file: File, monitor: &dyn Monitor) -> Result<FileContents> {
    let footer = arrow_sizes::check_file(&file)?;
    let plan = ReadingPlan::new(footer.schema)?;
    let metadata = FileMetadata {
        schema: plan.metadata.schema.clone().into(),
        ipc_schema: plan.metadata.ipc_schema.clone(),
        blocks: footer.record_batches.unwrap_or_default(),
        dictionaries: footer.dictionaries,
        size: file.metadata()?.len(),
        custom_schema_metadata: None,
        custom_metadata: None,
    };
    plan.read(FileReader::new(BufReader::new(file), metadata, Some(plan.kept_fields()), None), monitor)
}

pub fn read_stream(mut file: File, monitor: &dyn Monitor) -> Result<FileContents> {
    let (schema, first_batch) = arrow_sizes::check_stream(&file)?;
    let plan = ReadingPlan::new(schema)?;
    file.seek(SeekFrom::Start(first_batch))?;
    let reader = StreamReader::new(BufReader::new(file), plan.metadata.clone(), Some(plan.kept_fields()));
    let batches = reader.map_while(|state| match state {
        Ok(StreamState::Some(batch)) => Some(Ok(batch)),
        Ok(StreamState::Waiting) => None,
        Err(error) => Some(Err(error)),
    });
    plan.read(batches, monitor)
}

/// A schema that polars accepts, and which of its fields are read.
struct ReadingPlan {
    /// The mended schema. Its fields are named by their indices, because polars merges fields of the same name.
    metadata: StreamMetadata,
    /// The index and the real name of each field that is read.
    kept: Vec<(usize, String)>,
    skipped_names: Vec<String>,
}

impl ReadingPlan {
    fn new(schema: Option<Box<Schema>>) -> Result<Self> {
        let mut schema = schema.ok_or_else(|| file_error("it is damaged: it has no schema"))?;
        let mut fields = Vec::new();
        let mut columns = Vec::new();
        for mut field in schema.fields.take().unwrap_or_default() {
            let is_mended = mend(&mut field);
            columns.push((fields.len(), field.name.clone().unwrap_or_default(), is_mended));
            if is_mended { fields.push(field) } else { push_stand_ins(field, &mut fields) }
        }
        for (index, field) in fields.iter_mut().enumerate() {
            field.name = Some(index.to_string());
        }
        schema.fields = Some(fields);
        let version = MetadataVersion::V5;
        let message = Message { version, header: Some(MessageHeader::Schema(schema)), ..Message::default() };
        let (schema, ipc_schema, custom_schema_metadata) =
            deserialize_schema(Builder::new().finish(&message, None))?;

        let mut kept = Vec::new();
        let mut skipped_names = Vec::new();
        for (index, name, is_mended) in columns {
            if is_mended && schema.get_at_index(index).is_some_and(|(_, field)| is_supported(field)) {
                kept.push((index, name));
            } else {
                skipped_names.push(name);
            }
        }
        Ok(Self {
            metadata: StreamMetadata { schema, custom_schema_metadata, version, ipc_schema },
            kept,
            skipped_names,
        })
    }

    fn kept_fields(&self) -> Vec<usize> {
        self.kept.iter().map(|(index, _)| *index).collect()
    }

    fn read(
        &self,
        batches: impl Iterator<Item = PolarsResult<RecordBatchT<ArrayRef>>>,
        monitor: &dyn Monitor,
    ) -> Result<FileContents> {
        let batches = batches.collect::<PolarsResult<Vec<_>>>()?;
        let mut columns = Vec::new();
        for (position, (index, name)) in self.kept.iter().enumerate().filter(|_| !batches.is_empty()) {
            let arrays: Vec<ArrayRef> =
                batches.iter().map(|batch| batch.arrays()[position].clone()).collect();
            let field = self.metadata.schema.try_get(&index.to_string())?;
            columns.push(Series::try_from((field, arrays))?.with_name(name.into()));
        }
        let rows = batches.into_iter().map(|batch| batch.len()).sum();
        let chunks = split_into_chunks([RowGroupSize {
            rows,
            bytes: columns.iter().map(Series::estimated_size).sum(),
        }]);
        let read_rows = |rows: &std::ops::Range<usize>| {
            Ok(columns.iter().map(|series| series.slice(rows.start as i64, rows.len())).collect())
        };
        let mut contents = read_chunks(&chunks, 1, &read_rows, monitor)?;
        contents.notes.extend(self.skipped_names.iter().map(|name| skipped_note(name)));
        let pandas_metadata = self.metadata.custom_schema_metadata.as_ref().and_then(|all| all.get("pandas"));
        apply_pandas_metadata(&mut contents, pandas_metadata.map_or("", |json| json))?;
        Ok(contents)
    }
}

/// Makes a field one that polars can parse. An extension type becomes the type that stores it, and a time zone that
/// polars does not know becomes UTC, which keeps every instant. Returns false if the field has a type that polars
/// cannot even skip.
fn mend(field: &mut Field) -> bool {
    if let Some(metadata) = &mut field.custom_metadata {
        metadata.retain(|entry| !entry.key.as_ref().is_some_and(|key| key.starts_with("ARROW:extension")));
    }
    if let Some(Type::Timestamp(timestamp)) = &mut field.type_
        && TimeZone::opt_try_new(timestamp.timezone.as_deref()).is_err()
    {
        timestamp.timezone = Some("UTC".into());
    }
    !matches!(
        field.type_,
        Some(Type::ListView(_) | Type::LargeListView(_) | Type::RunEndEncoded(_) | Type::Union(_))
    ) && field.children.iter_mut().flatten().all(mend)
}

/// Appends a field without children for `field` and for each of its descendants. Each has as many buffers as the
/// one that it stands for, so that skipping all of them skips `field`.
fn push_stand_ins(mut field: Field, fields: &mut Vec<Field>) {
    let children = field.children.replace(Vec::new()).unwrap_or_default();
    field.type_ = match field.type_ {
        Some(Type::RunEndEncoded(_)) => Some(Type::Null(Box::default())),
        Some(Type::Union(union)) if union.mode == UnionMode::Dense => Some(Type::Bool(Box::default())),
        Some(Type::Union(_) | Type::FixedSizeList(_)) => Some(Type::Struct(Box::default())),
        Some(Type::List(_) | Type::LargeList(_) | Type::Map(_)) => Some(Type::Bool(Box::default())),
        Some(Type::ListView(_) | Type::LargeListView(_)) => Some(Type::Binary(Box::default())),
        other => other,
    };
    fields.push(field);
    for child in children {
        push_stand_ins(child, fields);
    }
}
