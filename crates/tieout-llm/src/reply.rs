//! Reads what a model wrote.

use std::sync::LazyLock;

use regex::Regex;
use tieout_core::{Refusal, RefusalKind, Unit};

use crate::context::shortened;

const LONGEST_LINE: usize = 400;
/// A model's own word that the data cannot answer is likely, but unchecked.
const DECLINE_CONFIDENCE: f64 = 0.7;

static FENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?is)`{3,}[ \t]*(\w*sql\w*\b)?(.*?)`{3,}").expect("a valid pattern"));

/// The last fenced `sql` block; failing that, a query in a plain fence or standing alone.
pub fn query(reply: &str) -> Option<String> {
    static QUERY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^\s*(?:SELECT|select|(?i:with\s+[\w"]+\s+as))\s"#).expect("a valid pattern"));
    let last = |is_tagged: bool| {
        let blocks = FENCE.captures_iter(reply).filter(|block| block.get(1).is_some() == is_tagged);
        blocks.filter_map(|block| Some(block.get(2)?.as_str())).filter(|sql| is_tagged || QUERY.is_match(sql)).last()
    };
    let sql = last(true).or_else(|| last(false)).or(QUERY.is_match(reply).then_some(reply))?;
    Some(sql.trim().trim_end_matches(';').trim_end().to_string()).filter(|sql| !sql.is_empty())
}

/// What follows the last `name:` that begins a line, in Markdown or not.
pub fn field(reply: &str, name: &str) -> Option<String> {
    let value = |line: &str| {
        let (label, value) = line.split_once(':')?;
        let is_named = label.trim_matches(|c: char| !c.is_alphanumeric()).eq_ignore_ascii_case(name);
        is_named.then(|| shortened(value.trim_matches(['*', '`', ' ', '\t']), LONGEST_LINE))
    };
    reply.lines().rev().find_map(value).filter(|value| !value.is_empty())
}

/// That field, or else the last line, since small models often leave the label out.
pub fn field_or_last_line(reply: &str, name: &str) -> Option<String> {
    let last = || reply.lines().map(|line| line.trim_matches(['`', ' '])).rfind(|line| !line.is_empty());
    field(reply, name).or_else(|| last().map(|line| shortened(line, LONGEST_LINE)))
}

pub fn unit(reply: &str) -> Option<Unit> {
    let name = field(reply, "unit")?;
    Some(match name.trim_end_matches('.') {
        name if name.to_lowercase().starts_with("percent") || name == "%" => Unit::Percent,
        code if code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_uppercase()) => Unit::Currency(code.into()),
        _ => Unit::None,
    })
}

pub fn refusal(reply: &str) -> Option<Refusal> {
    const KINDS: [(&str, RefusalKind); 5] = [
        ("out_of_scope", RefusalKind::OutOfScope),
        ("false_premise", RefusalKind::FalsePremise),
        ("ill_posed", RefusalKind::IllPosed),
        ("subjective", RefusalKind::Subjective),
        ("other", RefusalKind::Other),
    ];
    let bare = || reply.trim().to_lowercase().starts_with("unanswerable").then(String::new);
    let said = field(reply, "decline").or_else(|| field(reply, "unanswerable")).or_else(bare)?;
    let spelled = said.to_ascii_lowercase().replace([' ', '-'], "_");
    let (name, kind) =
        KINDS.into_iter().find(|(name, _)| spelled.starts_with(name)).unwrap_or(("", RefusalKind::Other));
    let message = match said[name.len()..].trim_start_matches([':', '-', '*', ',', '.', ' ']) {
        "" => "The model holds that the data cannot answer".into(),
        message => message.into(),
    };
    Some(Refusal { kind, message, confidence: DECLINE_CONFIDENCE })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fenced_query_is_found_in_any_reply() {
        for reply in [
            "```sql\nSELECT 1\n```",
            "Sure!\r\n```SQL\r\nSELECT 1;\r\n```\r\nThat is all.",
            "```sql SELECT 1```",
            "```sql\nSELECT 0\n```\nBetter:\n````postgresql\nSELECT 1\n````\n```text\n1\n```",
            "```python\nprint(0)\n```\n```sql\nSELECT 1\n```",
            "```\nSELECT 1\n```",
            "SELECT 1;",
        ] {
            assert_eq!(query(reply).as_deref(), Some("SELECT 1"), "{reply}");
        }
        for reply in ["```sql\nSELECT SUM(x) FROM t WHERE", "With pleasure: 4", "```sql\n```"] {
            assert_eq!(query(reply), None, "{reply}");
        }
    }

    #[test]
    fn a_decline_has_a_kind_and_a_reason() {
        let found = refusal("**Decline:** False premise: sales fell").unwrap();
        assert_eq!((found.kind, found.message.as_str()), (RefusalKind::FalsePremise, "sales fell"));
        assert_eq!(refusal("Unanswerable.").unwrap().kind, RefusalKind::Other);
        assert_eq!(refusal("The decline: 5"), None);
    }

    proptest::proptest! {
        #![proptest_config(crate::calculation::tests::seeded())]
        #[test]
        fn no_reply_panics(reply in "(```|sql|Decline|Unit|other|[:\n *é İ])*") {
            let _ = (query(&reply), refusal(&reply), unit(&reply), field_or_last_line(&reply, "answer"));
        }
    }
}
