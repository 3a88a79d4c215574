// A whole program for a Cortex-M or RV32 under qemu, with no library. It calls `work`, which may `receive` arrays from
// the host's file "input" and `send` arrays to "output", by semihosting.

static long host(long request, const void *arguments) {
#ifdef __riscv
    register long result __asm__("a0") = request;
    register const void *block __asm__("a1") = arguments;
    __asm__ volatile(".option push; .balign 16; .option norvc; slli x0, x0, 31; ebreak; srai x0, x0, 7; .option pop"
                     : "+r"(result) : "r"(block) : "memory");
#else
    register long result __asm__("r0") = request;
    register const void *block __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(block) : "memory");
#endif
    return result;
}

static long host_with(long request, long a, long b, long c) {
    volatile long arguments[3];
    arguments[0] = a, arguments[1] = b, arguments[2] = c;
    return host(request, (const void *)arguments);
}

enum { OPEN = 1, WRITE = 5, READ = 6, EXIT = 0x18, DONE = 0x20026 };
#define receive(array) host_with(READ, input, (long)array, sizeof array)
#define send(array) host_with(WRITE, output, (long)array, sizeof array)

void work(long input, long output);

void _start(void) {
#ifdef __ARM_FP
    *(volatile unsigned *)0xe000ed88 |= 15u << 20;  // switches the floating-point unit on
    __asm__ volatile("dsb; isb" ::: "memory");
#endif
    work(host_with(OPEN, (long)"input", 1, 5), host_with(OPEN, (long)"output", 5, 6));
    host(EXIT, (const void *)DONE);
}

#ifdef __arm__
// An instruction that the processor lacks ends here, and qemu exits with 1.
static void fault(void) { host(EXIT, 0); }
__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    (void (*)(void))0x20400000, _start, fault, fault,
};
#endif
