/* SPDX-License-Identifier: GPL-2.0-only */
/* arm64's numbers for the system calls that change what runs, whatever the host's are. */
#ifndef CSTRACE_SYSCALLS_H
#define CSTRACE_SYSCALLS_H

#define SYSCALL_OPENAT		56
#define SYSCALL_CLOSE		57
#define SYSCALL_MREMAP		216
#define SYSCALL_CLONE		220
#define SYSCALL_EXECVE		221
#define SYSCALL_MMAP		222
#define SYSCALL_MPROTECT	226
#define SYSCALL_EXECVEAT	281
#define SYSCALL_PKEY_MPROTECT	288
#define SYSCALL_CLONE3		435

#endif
