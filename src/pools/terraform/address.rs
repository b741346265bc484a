//! Terraform's addresses, such as `module.a["x"].google_container_cluster.main[0]`.

/// Splits an address at its dots, but not at those inside an instance key.
pub fn steps(address: &str) -> Vec<String> {
    let mut steps = Vec::new();
    let mut step = String::new();
    let mut is_in_quotes = false;

    for c in address.chars() {
        if c == '"' && !step.ends_with('\\') {
            is_in_quotes = !is_in_quotes;
        }

        if c == '.' && !is_in_quotes {
            steps.push(std::mem::take(&mut step));
        } else {
            step.push(c);
        }
    }

    if !step.is_empty() {
        steps.push(step);
    }
    steps
}

/// `a` of the step `a["x"]`.
pub fn name_of(step: &str) -> &str {
    step.split_once('[').map_or(step, |(name, _)| name)
}

/// `"x"` of the step `a["x"]`, with its quotes.
pub fn key_of(step: &str) -> Option<&str> {
    let (_, rest) = step.split_once('[')?;
    rest.strip_suffix(']')
}

/// The address of one instance of a module. It has two steps for each call, as in `module`,
/// `a["x"]`, and none for the root module.
#[derive(Clone, PartialEq)]
pub struct ModuleAddress(Vec<String>);

impl ModuleAddress {
    pub fn parse(address: &str) -> Self {
        Self(steps(address))
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The step that names the innermost call: `a["x"]`.
    pub fn call(&self) -> Option<&str> {
        match self.0.as_slice() {
            [.., _module, call] => Some(call),
            _ => None,
        }
    }

    /// The module that calls this one. The root is its own parent.
    pub fn parent(&self) -> Self {
        match self.0.as_slice() {
            [parent @ .., _module, _call] => Self(parent.to_vec()),
            _ => Self(Vec::new()),
        }
    }

    pub fn child(&self, call: &str) -> Self {
        let mut child = self.clone();
        child.0.extend(["module".to_owned(), call.to_owned()]);
        child
    }

    /// Whether this is `outer`, or a module at any depth inside it.
    pub fn is_within(&self, outer: &Self) -> bool {
        self.0.starts_with(&outer.0)
    }
}
