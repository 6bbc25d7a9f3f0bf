//! Makes unquoted names match in any letter case, while columns keep the case of their headers.

use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};
use tieout_core::{Catalog, ROW_COLUMN};

use super::find_table;

/// Gives each unquoted word the case of the column or quoted name that it matches, or else of its first use.
/// Keywords and functions are in any case already, so they come to no harm.
pub fn respell(tokens: &mut [TokenWithSpan], catalog: &Catalog) {
    let words = || {
        tokens.iter().filter_map(|token| match &token.token {
            Token::Word(word) => Some(word),
            _ => None,
        })
    };
    let tables = words().filter_map(|word| find_table(catalog, &word.value));
    let columns = tables.flat_map(|table| &catalog.tables[table].columns).map(|column| column.name.clone());
    let quoted = words().filter(|word| word.quote_style.is_some()).map(|word| word.value.clone());
    let mut names: Vec<String> = columns.chain(quoted).chain([ROW_COLUMN.to_string()]).collect();
    for token in tokens {
        if let Token::Word(word) = &mut token.token
            && word.quote_style.is_none()
            && !names.contains(&word.value)
        {
            let lower = word.value.to_lowercase();
            match names.iter().find(|name| name.len() == word.value.len() && name.to_lowercase() == lower) {
                Some(name) => word.value.clone_from(name),
                None => names.push(word.value.clone()),
            }
        }
    }
}
