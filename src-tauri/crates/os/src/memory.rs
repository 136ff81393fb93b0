//! When freed memory goes back to the system. Left to itself, glibc returns it between two large results, where it is
//! needed again at once, and keeps other parts for good.

#![cfg_attr(all(target_os = "linux", target_env = "gnu"), expect(unsafe_code, reason = "these have no safe wrapper"))]

/// From now on, some freed memory is kept until [`give_back`].
pub fn keep_for_reuse() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // One heap, because those of other threads cannot be shrunk.
    for (setting, value) in
        [(libc::M_ARENA_MAX, 1), (libc::M_MMAP_THRESHOLD, 4 << 20), (libc::M_TRIM_THRESHOLD, 8 << 20)]
    {
        // SAFETY: it takes no pointer, and locks the heap.
        unsafe { libc::mallopt(setting, value) };
    }
}

pub fn give_back() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and locks each heap that it trims.
    unsafe {
        libc::malloc_trim(0)
    };
}
