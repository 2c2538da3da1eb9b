//! Allocations that were asked to stay on the stack.

mod stacknew_escapes;
mod stacknew_ignored;

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[&stacknew_escapes::RULE, &stacknew_ignored::RULE];
