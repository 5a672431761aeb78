//! A shared value that is compared by address.

use std::sync::Arc;

/// An `Arc` that is equal only to its own clones. A large value can then be part of a cache key, without its
/// contents being compared.
pub struct Same<T>(pub Arc<T>);

impl<T> Same<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }

    pub fn of(value: &Arc<T>) -> Self {
        Self(value.clone())
    }
}

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self::of(&self.0)
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> std::fmt::Debug for Same<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "ByAddress({:p})", self.0)
    }
}

impl<T> std::ops::Deref for Same<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
