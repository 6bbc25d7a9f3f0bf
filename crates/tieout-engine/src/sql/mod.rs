//! Turns the text of one read-only query into a logical plan.

mod arithmetic;
mod outputs;
mod spelling;
mod wildcards;

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::TableReference;
use datafusion::config::ConfigOptions;
use datafusion::datasource::cte_worktable::CteWorkTable;
use datafusion::datasource::provider_as_source;
use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::logical_expr::planner::{ContextProvider, ExprPlanner};
use datafusion::logical_expr::{AggregateUDF, HigherOrderUDF, LogicalPlan, ScalarUDF, TableSource, WindowUDF};
use datafusion::prelude::SQLOptions;
use datafusion::sql::planner::SqlToRel;
use datafusion::sql::sqlparser::ast::Statement;
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};
use tieout_core::{Catalog, ROW_COLUMN};

pub use arithmetic::TrueArithmetic;

use crate::RunError;
use crate::provider::CatalogTable;

const DEEPEST_NESTING: usize = 200;

pub fn plan(sql: &str, catalog: &Arc<Catalog>, state: &SessionState) -> Result<LogicalPlan, RunError> {
    let invalid = |error: &dyn std::fmt::Display| RunError::Invalid(error.to_string());
    let mut tokens = Tokenizer::new(&GenericDialect, sql).tokenize_with_location().map_err(|error| invalid(&error))?;
    // A user's query may end in a semicolon and a comment, and later be put in brackets as an operand.
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    tokens.dedup_by(|next, last| {
        let is_stray = last.token == Token::SemiColon && next.token == Token::RParen;
        if is_stray {
            std::mem::swap(next, last);
        }
        is_stray
    });
    spelling::respell(&mut tokens, catalog);
    let names_row = tokens.iter().any(|token| matches!(&token.token, Token::Word(word) if word.value == ROW_COLUMN));
    let parser = Parser::new(&GenericDialect).with_recursion_limit(DEEPEST_NESTING);
    let statements = parser.with_tokens_with_locations(tokens).parse_statements().map_err(|error| invalid(&error))?;
    let Ok([mut statement @ Statement::Query(_)]) = <[Statement; 1]>::try_from(statements) else {
        return Err(RunError::NotAQuery);
    };
    outputs::mend(&mut statement);
    if names_row {
        wildcards::hide_row_column(&mut statement, catalog);
    }
    let plan = SqlToRel::new(&Names { catalog, state, names_row }).sql_statement_to_plan(statement)?;
    // A query can still write, as `SELECT ... INTO` does.
    let read_only = SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
    read_only.verify_plan(&plan).map_err(|_| RunError::NotAQuery)?;
    Ok(plan)
}

/// The position of the table with this name, in any letter case.
fn find_table(catalog: &Catalog, name: &str) -> Option<usize> {
    let names = || catalog.tables.iter().map(|table| &table.name);
    names().position(|other| other == name).or_else(|| names().position(|other| other.eq_ignore_ascii_case(name)))
}

/// What SQL can name: the catalog's tables and DataFusion's functions. There are no files and no table functions.
struct Names<'a> {
    catalog: &'a Arc<Catalog>,
    state: &'a SessionState,
    names_row: bool,
}

impl ContextProvider for Names<'_> {
    fn get_table_source(&self, name: TableReference) -> Result<Arc<dyn TableSource>> {
        let qualified =
            name.schema().and_then(|schema| find_table(self.catalog, &format!("{schema}_{}", name.table())));
        let Some(index) = qualified.or_else(|| find_table(self.catalog, name.table())) else {
            let known: Vec<_> = self.catalog.tables.iter().map(|table| table.name.as_str()).collect();
            return Err(
                RunError::Unknown(format!("There is no table {name}. The tables are {}", known.join(", "))).into()
            );
        };
        let table = CatalogTable::new(self.catalog, index);
        let adds_row = self.names_row && table.table().column(ROW_COLUMN).is_none();
        Ok(if adds_row { table.with_positions(ROW_COLUMN, DataType::Int64) } else { table }.into_source())
    }

    fn create_cte_work_table(&self, name: &str, schema: SchemaRef) -> Result<Arc<dyn TableSource>> {
        Ok(provider_as_source(Arc::new(CteWorkTable::new(name, schema))))
    }

    fn get_expr_planners(&self) -> &[Arc<dyn ExprPlanner>] {
        self.state.expr_planners()
    }

    fn get_function_meta(&self, name: &str) -> Option<Arc<ScalarUDF>> {
        self.state.scalar_functions().get(name).cloned()
    }

    fn get_higher_order_meta(&self, _name: &str) -> Option<Arc<HigherOrderUDF>> {
        None
    }

    fn get_aggregate_meta(&self, name: &str) -> Option<Arc<AggregateUDF>> {
        self.state.aggregate_functions().get(name).cloned()
    }

    fn get_window_meta(&self, name: &str) -> Option<Arc<WindowUDF>> {
        self.state.window_functions().get(name).cloned()
    }

    fn get_variable_type(&self, _names: &[String]) -> Option<DataType> {
        None
    }

    fn options(&self) -> &ConfigOptions {
        self.state.config_options()
    }

    fn udf_names(&self) -> Vec<String> {
        self.state.scalar_functions().keys().cloned().collect()
    }

    fn higher_order_function_names(&self) -> Vec<String> {
        Vec::new()
    }

    fn udaf_names(&self) -> Vec<String> {
        self.state.aggregate_functions().keys().cloned().collect()
    }

    fn udwf_names(&self) -> Vec<String> {
        self.state.window_functions().keys().cloned().collect()
    }
}
