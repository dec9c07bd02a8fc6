/* Thunks: small C functions with distinct addresses, for trampolines.py to put in function pointers.
 *
 * Each takes eight words and returns one. On the 64-bit calling conventions that is compatible
 * with any function of up to eight integers or pointers. The macros generate one function per
 * index, and build each index by pasting octal digits.
 */
#ifndef FM_TRAMPOLINES_H
#define FM_TRAMPOLINES_H
#include <Python.h>

typedef Py_ssize_t fm_word;
#define FM_PARAMETERS \
    fm_word a, fm_word b, fm_word c, fm_word d, fm_word e, fm_word f, fm_word g, fm_word h
#define FM_ARGUMENTS a, b, c, d, e, f, g, h
typedef fm_word (*fm_function)(FM_PARAMETERS);

#define FM_REPEAT_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define FM_REPEAT_64(X, n) \
    FM_REPEAT_8(X, n##0) FM_REPEAT_8(X, n##1) FM_REPEAT_8(X, n##2) FM_REPEAT_8(X, n##3) \
    FM_REPEAT_8(X, n##4) FM_REPEAT_8(X, n##5) FM_REPEAT_8(X, n##6) FM_REPEAT_8(X, n##7)
#define FM_REPEAT_512(X, n) \
    FM_REPEAT_64(X, n##0) FM_REPEAT_64(X, n##1) FM_REPEAT_64(X, n##2) FM_REPEAT_64(X, n##3) \
    FM_REPEAT_64(X, n##4) FM_REPEAT_64(X, n##5) FM_REPEAT_64(X, n##6) FM_REPEAT_64(X, n##7)

/* A counting thunk increments a counter and calls its target. It needs no GIL, and costs 2 ns
 * where a ctypes callback costs 200 ns. */
#define FM_COUNTING_THUNK_COUNT 128
#define FM_FOR_EACH_COUNTING_THUNK(X) FM_REPEAT_64(X, 00) FM_REPEAT_64(X, 01)

static struct {
    fm_function target;
    long long *count;
} fm_counting_slots[FM_COUNTING_THUNK_COUNT];

#define FM_DEFINE_COUNTING_THUNK(n) \
    static fm_word fm_counting_thunk_##n(FM_PARAMETERS) { \
        ++*fm_counting_slots[n].count; \
        return fm_counting_slots[n].target(FM_ARGUMENTS); \
    }
FM_FOR_EACH_COUNTING_THUNK(FM_DEFINE_COUNTING_THUNK)

/* Returns the address of the thunk. */
#define FM_COUNTING_CASE(n) case n: return (size_t)fm_counting_thunk_##n;
static inline size_t fm_bind_counting_thunk(int index, size_t target, long long *count) {
    fm_counting_slots[index].target = (fm_function)target;
    fm_counting_slots[index].count = count;
    switch (index) { FM_FOR_EACH_COUNTING_THUNK(FM_COUNTING_CASE) }
    return 0;
}

/* A callback thunk passes its arguments to a handler. It replaces a ctypes callback. */
#define FM_CALLBACK_THUNK_COUNT 1024
#define FM_FOR_EACH_CALLBACK_THUNK(X) FM_REPEAT_512(X, 00) FM_REPEAT_512(X, 01)

typedef fm_word (*fm_handler)(void *trampoline, fm_word *words);
static struct {
    fm_handler handler;
    void *trampoline;
} fm_callback_slots[FM_CALLBACK_THUNK_COUNT];

#define FM_DEFINE_CALLBACK_THUNK(n) \
    static fm_word fm_callback_thunk_##n(FM_PARAMETERS) { \
        fm_word words[] = {FM_ARGUMENTS}; \
        return fm_callback_slots[n].handler(fm_callback_slots[n].trampoline, words); \
    }
FM_FOR_EACH_CALLBACK_THUNK(FM_DEFINE_CALLBACK_THUNK)

/* Returns the address of the thunk. */
#define FM_CALLBACK_CASE(n) case n: return (size_t)fm_callback_thunk_##n;
static inline size_t fm_bind_callback_thunk(int index, fm_handler handler, void *trampoline) {
    fm_callback_slots[index].handler = handler;
    fm_callback_slots[index].trampoline = trampoline;
    switch (index) { FM_FOR_EACH_CALLBACK_THUNK(FM_CALLBACK_CASE) }
    return 0;
}

#endif
