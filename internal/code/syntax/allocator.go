package syntax

/*
#include <stddef.h>
void ts_set_allocator(void *, void *, void *, void *);
static void use_libc_allocator(void) { ts_set_allocator(NULL, NULL, NULL, NULL); }
*/
import "C"

import "sync"

// useLibcAllocator undoes the binding's choice to send every allocation of the
// parser through Go, which costs a third of the parsing time. Both allocators
// end in malloc, so memory from one may be freed by the other.
var useLibcAllocator = sync.OnceFunc(func() { C.use_libc_allocator() })
