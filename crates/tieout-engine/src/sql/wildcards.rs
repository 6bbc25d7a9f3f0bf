//! Keeps the hidden row column out of `SELECT *`.

use std::convert::Infallible;
use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    ExcludeSelectItem, Ident, ObjectName, Query, Select, SelectItem, SelectItemQualifiedWildcardKind, Statement,
    TableFactor, VisitMut, VisitorMut, WildcardAdditionalOptions,
};
use tieout_core::{Catalog, ROW_COLUMN};

use super::find_table;

pub fn hide_row_column(statement: &mut Statement, catalog: &Catalog) {
    let ControlFlow::Continue(()) = statement.visit(&mut Hider { catalog, with_names: Vec::new() });
}

struct Hider<'a> {
    catalog: &'a Catalog,
    /// Names defined by `WITH`, which shadow tables.
    with_names: Vec<String>,
}

impl Hider<'_> {
    /// The name by which a select knows a relation, and whether the relation has the hidden column.
    fn relation(&self, factor: &TableFactor) -> Option<(Ident, bool)> {
        match factor {
            TableFactor::Table { name, alias, .. } => {
                let name = name.0.last()?.as_ident()?;
                let table = find_table(self.catalog, &name.value).filter(|_| !self.with_names.contains(&name.value));
                let hides = table.is_some_and(|table| self.catalog.tables[table].column(ROW_COLUMN).is_none());
                Some((alias.as_ref().map_or(name, |alias| &alias.name).clone(), hides))
            }
            TableFactor::Derived { alias, .. } => Some((alias.as_ref()?.name.clone(), false)),
            _ => None,
        }
    }
}

impl VisitorMut for Hider<'_> {
    type Break = Infallible;

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<Infallible> {
        let definitions = query.with.iter().flat_map(|with| &with.cte_tables);
        self.with_names.extend(definitions.map(|definition| definition.alias.name.value.clone()));
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<Infallible> {
        let factors = select
            .from
            .iter()
            .flat_map(|from| std::iter::once(&from.relation).chain(from.joins.iter().map(|join| &join.relation)));
        let relations: Option<Vec<_>> = factors.map(|factor| self.relation(factor)).collect();
        if let Some(relations) = relations.filter(|relations| relations.iter().any(|(_, hides)| *hides)) {
            let items = std::mem::take(&mut select.projection);
            select.projection = items.into_iter().flat_map(|item| expand(item, &relations)).collect();
        }
        ControlFlow::Continue(())
    }
}

fn expand(item: SelectItem, relations: &[(Ident, bool)]) -> Vec<SelectItem> {
    let all_of = |(name, hides): &(Ident, bool), options: &WildcardAdditionalOptions| {
        let name = SelectItemQualifiedWildcardKind::ObjectName(ObjectName::from(vec![name.clone()]));
        SelectItem::QualifiedWildcard(name, if *hides { excluding_row(options.clone()) } else { options.clone() })
    };
    match &item {
        SelectItem::Wildcard(options) => relations.iter().map(|relation| all_of(relation, options)).collect(),
        SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), options) => {
            let named = name.0.last().and_then(|part| part.as_ident()).map(|name| &name.value);
            let relation = relations.iter().find(|(name, _)| Some(&name.value) == named);
            vec![relation.map_or_else(|| item.clone(), |relation| all_of(relation, options))]
        }
        _ => vec![item],
    }
}

fn excluding_row(options: WildcardAdditionalOptions) -> WildcardAdditionalOptions {
    let mut excluded = match options.opt_exclude {
        Some(ExcludeSelectItem::Single(name)) => vec![name],
        Some(ExcludeSelectItem::Multiple(names)) => names,
        None => Vec::new(),
    };
    excluded.push(ObjectName::from(vec![Ident::new(ROW_COLUMN)]));
    WildcardAdditionalOptions { opt_exclude: Some(ExcludeSelectItem::Multiple(excluded)), ..options }
}
