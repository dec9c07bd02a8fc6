/* The primitives of the hot path. native.py has their uncompiled equivalents. */
#ifndef FM_NATIVE_H
#define FM_NATIVE_H
#include <Python.h>

#define fm_get_address(value) ((long long)(intptr_t)(value))
#if defined(__linux__) && (defined(__aarch64__) || (defined(__x86_64__) && __GNUC__ >= 11))
#define fm_get_thread_token() fm_get_address(__builtin_thread_pointer())
#else
#define fm_get_thread_token() ((long long)PyThread_get_thread_ident())
#endif

#define FM_HEADROOM_FRAMES 50
#define fm_is_near_recursion_limit() (PyThreadState_Get()->py_recursion_remaining < FM_HEADROOM_FRAMES)

static inline PyObject *fm_call_with_headroom(PyObject *function, PyObject *arguments) {
    PyThreadState *thread = PyThreadState_Get();
    PyObject *result;
    thread->py_recursion_remaining += 2 * FM_HEADROOM_FRAMES;
    result = PyObject_Call(function, arguments, NULL);
    thread->py_recursion_remaining -= 2 * FM_HEADROOM_FRAMES;
    return result;
}

/* The clock is the CPU's counter where its rate is constant, and Python's clock elsewhere. */
static inline long long fm_read_python_ticks(void) {
    PyTime_t now = 0;
    PyTime_PerfCounterRaw(&now);
    return now;
}

#if defined(__aarch64__) && defined(__GNUC__)
static inline long long fm_read_ticks(void) {
    long long now;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(now));
    return now;
}
static inline const char *fm_get_clock_name(void) { return "cntvct_el0"; }

#elif defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#ifdef _MSC_VER
#include <intrin.h>
static int fm_has_invariant_tsc(void) {
    int registers[4];
    __cpuid(registers, 0x80000007);
    return registers[3] >> 8 & 1;
}
#else
#include <cpuid.h>
#include <x86intrin.h>
static int fm_has_invariant_tsc(void) {
    unsigned a, b, c, d;
    return __get_cpuid(0x80000007, &a, &b, &c, &d) && d >> 8 & 1;
}
#endif
static inline int fm_use_tsc(void) {
    static int invariant = -1;
    if (invariant < 0) invariant = fm_has_invariant_tsc();
    return invariant;
}
/* The two low bits are finer than a nanosecond: noise that would only enlarge the capture. */
static inline long long fm_read_ticks(void) {
    return fm_use_tsc() ? (long long)(__rdtsc() >> 2) : fm_read_python_ticks();
}
static inline const char *fm_get_clock_name(void) { return fm_use_tsc() ? "rdtsc" : "perf_counter"; }

#else
#define fm_read_ticks fm_read_python_ticks
static inline const char *fm_get_clock_name(void) { return "perf_counter"; }
#endif

#endif
