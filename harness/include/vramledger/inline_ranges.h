/* Internal to vramledger.h: do not use these names. With no tool attached, a range must cost about
 * as much as an NVTX push and pop. Two calls into a shared library cost more, so that case is
 * inline. */

#ifndef VRAMLEDGER_INLINE_RANGES_H
#define VRAMLEDGER_INLINE_RANGES_H

/* NOLINTBEGIN(modernize-*): this is C. */

enum { VRAMLEDGER_NAMED_ = -1, VRAMLEDGER_DEPTH_ = 60, VRAMLEDGER_REGIONS_ = 4096 };

/* The ranges that are open on a thread. It is small, because a library that is loaded with dlopen
 * gets little initial-exec storage. Deeper ranges are counted, but their ends are not matched by
 * id. */
struct vramledger_open_ranges_ {
  uint64_t depth;
  int16_t ids[VRAMLEDGER_DEPTH_];
};
extern VRAMLEDGER_API __thread struct vramledger_open_ranges_ vramledger_ranges_
    __attribute__((tls_model("initial-exec")));

/* Indexed by id + 1. Set once the id is known to be valid and no tool is attached. Compiled
 * programs refer to this symbol, so its name cannot change. */
extern VRAMLEDGER_API unsigned char vramledger_unheard_[VRAMLEDGER_REGIONS_ + 1];

/* For the Fortran module: the name is trimmed and copied only if a tool is attached. */
VRAMLEDGER_API void vramledger_range_begin_padded_(const char* name, size_t length);

static inline int vramledger_is_untraced_(int id) {
  return id >= VRAMLEDGER_NAMED_ && id < VRAMLEDGER_REGIONS_ &&
         __atomic_load_n(&vramledger_unheard_[id + 1], __ATOMIC_RELAXED) != 0;
}

static inline int vramledger_began_inline_(int id) {
  const uint64_t depth = vramledger_ranges_.depth;
  if (__builtin_expect(depth >= VRAMLEDGER_DEPTH_ || !vramledger_is_untraced_(id), 0)) return 0;
  vramledger_ranges_.ids[depth] = (int16_t)(id & 0x7fff);
  vramledger_ranges_.depth = depth + 1;
  return 1;
}

static inline int vramledger_ended_inline_(int id) {
  const uint64_t top = vramledger_ranges_.depth - 1;
  if (__builtin_expect(top >= VRAMLEDGER_DEPTH_ || vramledger_ranges_.ids[top] != (id & 0x7fff) ||
                           !vramledger_is_untraced_(id),
                       0))
    return 0;
  vramledger_ranges_.depth = top;
  return 1;
}

static inline void vramledger_range_begin_(const char* name) {
  if (!vramledger_began_inline_(VRAMLEDGER_NAMED_)) vramledger_range_begin(name);
}

static inline vramledger_status vramledger_range_end_(void) {
  return vramledger_ended_inline_(VRAMLEDGER_NAMED_) ? VRAMLEDGER_OK : vramledger_range_end();
}

static inline vramledger_status vramledger_region_begin_(int id) {
  return id >= 0 && vramledger_began_inline_(id) ? VRAMLEDGER_OK : vramledger_region_begin(id);
}

static inline vramledger_status vramledger_region_end_(int id) {
  return id >= 0 && vramledger_ended_inline_(id) ? VRAMLEDGER_OK : vramledger_region_end(id);
}

#define vramledger_range_begin(name) vramledger_range_begin_(name)
#define vramledger_range_end() vramledger_range_end_()
#define vramledger_region_begin(id) vramledger_region_begin_(id)
#define vramledger_region_end(id) vramledger_region_end_(id)

/* NOLINTEND(modernize-*) */

#endif
