//! Text to trees. This is the only user of the HCL parser.

mod json;
mod native;
mod template;

use std::sync::Arc;

use native::Lowering;

use super::syntax::{Body, Expression};
use crate::diagnostic::{File, Findings, Result, invalid, limits};

/// A `.tf` or a `.tfvars` file, in either syntax.
pub fn body(file: &Arc<File>) -> Result<Body> {
    if file.path.ends_with(".json") {
        return json::body(file);
    }

    // Terraform lets an object repeat a key, and the parser does not. So the copy that it reads gets
    // another first letter there, and the key is then taken from the file.
    let mut text = file.text.clone() + "\n";
    let mut renamed = Vec::new();
    loop {
        let error = match hcl_edit::parser::parse_body(&text) {
            Ok(body) => return Ok(Lowering { renamed: &renamed, ..Lowering::of(file) }.body(&body)),
            Err(error) => error,
        };

        let is_repeat = error.message().contains("redefined object key");
        let letter = first_letter_of_key(&text, error.location().offset());
        let (true, Some(at)) = (is_repeat && renamed.len() < limits::BAD_VALUES, letter) else {
            return Err(fault(file, &error));
        };
        let other = char::from(b'A' + (renamed.len() % 26) as u8);
        text.replace_range(at..=at, &other.to_string());
        renamed.push(at);
    }
}

pub fn expression(file: &Arc<File>) -> Result<Expression> {
    let parsed = hcl_edit::parser::parse_expr(&file.text).map_err(|error| fault(file, &error))?;
    Ok(Lowering::of(file).expression(&parsed))
}

/// A file for `templatefile`.
pub fn template(file: &Arc<File>) -> Result<Expression> {
    let parsed =
        hcl_edit::parser::parse_template(&file.text).map_err(|error| fault(file, &error))?;
    Ok(Expression { form: Lowering::of(file).lines(&parsed), span: file.span(0..0) })
}

fn first_letter_of_key(text: &str, key_start: usize) -> Option<usize> {
    Some(key_start + text.get(key_start..)?.find(|c: char| c.is_ascii_alphanumeric())?)
}

/// The parser's message says what it expected, and quotes nothing.
fn fault(file: &Arc<File>, error: &hcl_edit::parser::Error) -> Findings {
    let offset = error.location().offset();
    let message = format!("`{}` is not valid HCL: {}", file.path, error.message());
    invalid(message).at(&file.span(offset..offset)).into()
}
