// The floating-point environment, errno, and what the processor offers.

//: $Direction
// In the order of C23's FP_INT_UPWARD and its kin. A directed graph knows the first three by the same numbers.
typedef enum { $UPWARD, $DOWNWARD, $TOWARD_ZERO, $TIES_AWAY, $TIES_TO_EVEN } $Direction;

//: $Environment $enter $leave $direction $direction_of $rounds_to_nearest
// $enter sets the default mode and masks every trap. $leave puts back the caller's mode, and its flags as they were.
typedef struct { uintptr_t control, status; } $Environment;
#if defined(__SSE2__)
$INLINE uint32_t $read_mxcsr(void) {
    uint32_t word;
    __asm__ volatile("stmxcsr %0" : "=m"(word) : : "memory");
    return word;
}
$INLINE void $write_mxcsr(uint32_t word) { __asm__ volatile("ldmxcsr %0" : : "m"(word) : "memory"); }
$INLINE $Environment $enter(void) {
    const $Environment saved = {$read_mxcsr(), 0};
    if ((saved.control & 0xffc0) != 0x1f80) $write_mxcsr(0x1f80);
    return saved;
}
$INLINE void $leave($Environment saved) { $write_mxcsr((uint32_t)saved.control); }
$INLINE $Direction $direction_of(uintptr_t control) {
    const uintptr_t field = control >> 13 & 3;
    return field == 0 ? $TIES_TO_EVEN : field == 1 ? $DOWNWARD : field == 2 ? $UPWARD : $TOWARD_ZERO;
}
$INLINE $Direction $direction(void) { return $direction_of($read_mxcsr()); }
// Reading MXCSR takes AMD's cores longer than most functions do. Only to nearest do 3/4 and 1/4 round to 1 and 0.
__attribute__((aligned(16), unused)) static const float $quarters[4] = {0.75f, 0.25f, 0, 0};
#define $PROBE(instruction) \
    int64_t __attribute__((vector_size(16))) whole; \
    __asm__ volatile(instruction " %1, %0" : "=x"(whole) : "m"($quarters)); \
    return whole[0] == 1
$INLINE bool $rounds_to_nearest(void) { $PROBE("cvtps2dq"); }
#elif defined(__aarch64__) || (defined(__arm__) && defined(__ARM_FP))
#ifdef __aarch64__
#define $READ_CONTROL(word) __asm__ volatile("mrs %0, fpcr" : "=r"(word))
#define $READ_STATUS(word) __asm__ volatile("mrs %0, fpsr" : "=r"(word) : : "memory")
#define $WRITE_CONTROL(word) __asm__ volatile("msr fpcr, %0" : : "r"((uintptr_t)(word)) : "memory")
#define $WRITE_STATUS(word) __asm__ volatile("msr fpsr, %0" : : "r"((uintptr_t)(word)) : "memory")
#else  // one register holds both
#define $READ_CONTROL(word) __asm__ volatile("vmrs %0, fpscr" : "=r"(word) : : "memory")
#define $WRITE_CONTROL(word) __asm__ volatile("vmsr fpscr, %0" : : "r"(word) : "memory")
#define $READ_STATUS $READ_CONTROL
#define $WRITE_STATUS $WRITE_CONTROL
#endif
$INLINE $Environment $enter(void) {
    $Environment saved;
    $READ_CONTROL(saved.control);
    $READ_STATUS(saved.status);
    if (saved.control) $WRITE_CONTROL(0);
    return saved;
}
$INLINE void $leave($Environment saved) {
    if (saved.control) $WRITE_CONTROL(saved.control);
    $WRITE_STATUS(saved.status);
}
$INLINE $Direction $direction_of(uintptr_t control) {
    const uintptr_t field = control >> 22 & 3;
    return field == 0 ? $TIES_TO_EVEN : field == 1 ? $UPWARD : field == 2 ? $DOWNWARD : $TOWARD_ZERO;
}
$INLINE $Direction $direction(void) {
    uintptr_t control;
    $READ_CONTROL(control);
    return $direction_of(control);
}
$INLINE bool $rounds_to_nearest(void) { return $direction() == $TIES_TO_EVEN; }
#elif defined(__riscv_flen)
$INLINE $Environment $enter(void) {
    $Environment saved = {0, 0};
    __asm__ volatile("fscsr %0, zero" : "=r"(saved.control) : : "memory");
    return saved;
}
$INLINE void $leave($Environment saved) { __asm__ volatile("fscsr %0" : : "r"(saved.control) : "memory"); }
$INLINE $Direction $direction_of(uintptr_t control) {
    const uintptr_t field = control >> 5 & 7;
    if (field == 0) return $TIES_TO_EVEN;
    return field == 1 ? $TOWARD_ZERO : field == 2 ? $DOWNWARD : field == 3 ? $UPWARD : $TIES_AWAY;
}
$INLINE $Direction $direction(void) {
    uintptr_t field;
    __asm__ volatile("frrm %0" : "=r"(field));
    return $direction_of(field << 5);
}
$INLINE bool $rounds_to_nearest(void) { return $direction() == $TIES_TO_EVEN; }
#else  // an unknown processor, or none with a mode: it is taken to be in the default one
$INLINE $Environment $enter(void) {
    const $Environment saved = {0, 0};
    return saved;
}
$INLINE void $leave($Environment saved) { (void)saved; }
$INLINE $Direction $direction_of(uintptr_t control) { return (void)control, $TIES_TO_EVEN; }
$INLINE $Direction $direction(void) { return $TIES_TO_EVEN; }
$INLINE bool $rounds_to_nearest(void) { return true; }
#endif

//: $Event $report
typedef enum { $INEXACT, $TINY, $UNDERFLOW, $OVERFLOW, $POLE, $DOMAIN, $SIGNALLING } $Event;
#ifdef NOLIBM_FREESTANDING
$INLINE void $report($Event event) { (void)event; }
#else
// By a real division, so that a trap which the caller has enabled is taken.
$APART void $report($Event event) {
    static const float operands[][2] = {{1, 3}, {1e-30f, 1e30f}, {1e-30f, 1e30f}, {1e30f, 1e-30f}, {1, 0}, {0, 0}, {0, 0}};
    if (event == $DOMAIN) errno = EDOM;
    if (event == $UNDERFLOW || event == $OVERFLOW || event == $POLE) errno = ERANGE;
    volatile float top = operands[event][0], bottom = operands[event][1];
    top = top / bottom;
    if (event == $TINY || event == $UNDERFLOW) $report($INEXACT);  // which Arm omits when it flushes to zero
}
#endif

//: $cpu_has_fma $cpu_look
#if defined($FUSED) && defined($PLAIN)
// 1 with AVX2 and FMA, 0 without, and -1 until the first look: another library's constructor may call before ours runs.
$SHARED int $cpu_has_fma = -1;
__attribute__((constructor, noinline)) $BARE $SHARED void $cpu_look(void) {
    const uint32_t fma_xsave_avx = 1u << 12 | 1u << 27 | 1u << 28;
    uint32_t a, b, c, d;
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "0"(1), "2"(0));
    bool found = (c & fma_xsave_avx) == fma_xsave_avx;
    if (found) {  // the system must save the wide registers
        __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
        found = (a & 6) == 6;
        __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "0"(7), "2"(0));
        found = found && (b >> 5 & 1);
    }
    __atomic_store_n(&$cpu_has_fma, found, __ATOMIC_RELAXED);
}
#endif

//: $is_fused $KNOWN_FUSED $CHOOSE $QUICKEST
#if defined($FUSED) && defined($PLAIN)
#define $KNOWN_FUSED __builtin_expect(__atomic_load_n(&$cpu_has_fma, __ATOMIC_RELAXED) > 0, 1)
$INLINE bool $is_fused(void) {
    if ($UNLIKELY(__atomic_load_n(&$cpu_has_fma, __ATOMIC_RELAXED) < 0)) $cpu_look();
    return $KNOWN_FUSED;
}
// This is no ifunc, which the dynamic linker cannot resolve in a preloaded library for those that it binds earlier.
#define $CHOOSE(fused, plain) ($is_fused() ? fused : plain)
#define $QUICKEST(fused, otherwise) ($KNOWN_FUSED ? fused : otherwise)
#elif defined($FUSED)
#define $KNOWN_FUSED true
#define $CHOOSE(fused, plain) fused
#define $QUICKEST(fused, otherwise) fused
#else
#define $CHOOSE(fused, plain) plain
#define $QUICKEST(fused, otherwise) otherwise
#endif
