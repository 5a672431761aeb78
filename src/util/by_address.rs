//! A shared value that is compared by address.

use std::sync::Arc;

/// An `Arc` that is equal only to its own clones. A large value can then be part of a cache key, without its
/// contents being compared.
pub struct ByAddress<T>(pub Arc<T>);

impl<T> ByAddress<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }

    pub fn from_arc(value: &Arc<T>) -> Self {
        Self(value.clone())
    }
}

impl<T> Clone for ByAddress<T> {
    fn clone(&self) -> Self {
        Self::from_arc(&self.0)
    }
}

impl<T> PartialEq for ByAddress<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> std::fmt::Debug for ByAddress<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "ByAddress({:p})", self.0)
    }
}

impl<T> std::ops::Deref for ByAddress<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
