use std::sync::Arc;

use arrow::array::{
    ArrayRef, Decimal128Array, Float32Array, Int64Array, RecordBatch, StringArray, TimestampSecondArray,
};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use tieout_read::ReadOptions;

use super::{both, error, place, read, shown};

#[test]
fn parquet_reads_alike_held_and_scanned() {
    let columns: [(&str, ArrayRef); 5] = [
        ("key", Arc::new(Int64Array::from(vec![i64::MAX, i64::MAX - 1, i64::MAX - 2]))),
        ("day", Arc::new(StringArray::from(vec![Some("5 Jan 2024"), None, Some("2024-02-03")]))),
        ("at", Arc::new(TimestampSecondArray::from(vec![0, 60, 120]).with_timezone("UTC"))),
        ("rate", Arc::new(Float32Array::from(vec![0.1, f32::NAN, 2.0]))),
        ("sum", Arc::new(Decimal128Array::from(vec![1001, 20, 3]).with_precision_and_scale(9, 2).unwrap())),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let groups = WriterProperties::builder().set_max_row_group_row_count(Some(2)).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(groups)).unwrap();
    writer.write(&batch).unwrap();
    let bytes = writer.into_inner().unwrap();
    let read = both("t.parquet", &bytes);
    let rows = shown(read.first());
    assert!(rows.contains("; 9223372036854775807|2024-01-05|1970-01-01T00:00:00|0.1|10.01; 9223372036854775806||1970-01-01T00:01:00||0.20;"), "{rows}");
    assert_eq!(place(read.first(), 2, "sum"), "row 3 sum");
    assert!(error("t.parquet", &bytes[..50], &ReadOptions::default()).problem.contains("not a sound Parquet"));
}

#[test]
fn the_usual_shapes_of_json_give_one_table() {
    let shapes = [
        r#"[{"key":"a","n":1},{"n":"2","key":"b"}]"#,
        "{\"key\":\"a\",\"n\":1}\n\n{\"key\":\"b\",\"n\":2}\n",
        r#"{"count":2,"result":{"items":[{"key":"a","n":1},{"key":"b","n":2}]}}"#,
        r#"[["key","n"],["a",1],["b",2]]"#,
        r#"{"key":["a","b"],"n":[1,2]}"#,
        r#"{"key":{"0":"a","1":"b"},"n":{"0":1,"1":2}}"#,
        r#"{"columns":["key","n"],"data":[["a",1],["b",2]]}"#,
        r#"{"a":{"n":1},"b":{"n":2}}"#,
    ];
    for shape in shapes {
        assert_eq!(shown(read("t.json", shape).table("t")), "key|n; a|1; b|2", "{shape}");
    }
}

#[test]
fn nested_lists_become_tables_with_keys() {
    let read = read(
        "orders.json",
        r#"[{"id":7,"to":{"town":"Ulm"},"lines":[{"n":1},{"n":2}]},{"id":8,"tags":["x","y"],"lines":[{"n":3}]}]"#,
    );
    assert_eq!(shown(read.first()), "id|to.town|tags; 7|Ulm|; 8||x, y");
    assert_eq!(shown(read.table("orders_lines")), "order_id|n; 7|1; 7|2; 8|3");
    assert_eq!(place(read.table("orders_lines"), 2, "n"), "/1/lines/0 n");
    assert_eq!(read.catalog.keys[0].target_table, "orders");
}

#[test]
fn broken_and_deep_json_is_refused() {
    let options = ReadOptions::default();
    assert_eq!(error("t.jsonl", "{\"a\":1}\n{\"a\":}\n", &options).place.as_deref(), Some("line 2, column 6"));
    for depth in [100, 1000] {
        assert!(error("t.json", "[".repeat(depth) + &"]".repeat(depth), &options).over_limit);
    }
}
