//! The process's own memory.

/// Hands freed memory back to the system. glibc would keep what one large result needed for good.
pub fn give_back() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "it has no safe wrapper")]
    // SAFETY: it takes no pointer, and locks each heap that it trims.
    unsafe {
        libc::malloc_trim(0)
    };
}
