// SPDX-License-Identifier: GPL-2.0-only
/*
 * A random program, made by the compiler from -DSEED. Its functions f<N> call each other
 * in all the ways that upset a call stack: tail calls, recursion, exceptions, longjmp(),
 * signals on their own stack, emulated instructions and libraries that come and go. They
 * run in threads, and in fibers that move between these. With -DPLUGIN it is such a library.
 *
 * At the end it prints the stack of each call, as "1;5;7".
 */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define APART		__attribute__((noipa))
#define NR_FUNCTIONS	24
#define NR_THREADS	3
#define NR_FIBERS	6
#define NR_ROUNDS	6
#define STACK_SIZE	(1 << 20)
#define CLEANUP		99	/* the number of the function that destructors call */

struct fiber {
	ucontext_t context, *scheduler;
	void *sp, **scheduler_sp;
	bool by_hand, done;
};

/* A call, or with no function a scope within one. It passes all but that on. */
struct node {
	node *parent;
	int function, fuel;
	unsigned int dice;
	bool catches, in_handler;
	jmp_buf *jump;
	fiber *in;
};

typedef void function(node *parent);

extern "C" node *enter(node *parent, int number);
extern "C" function *const functions[];

template <int N> void f(node *parent);

constexpr unsigned int mix(unsigned int a, unsigned int b)
{
	unsigned long long x = (a * 0x9e3779b97f4a7c15ULL + b + 1) * 0xbf58476d1ce4e5b9ULL;

	return (x ^ x >> 31) * 0x94d049bb133111ebULL >> 33;
}

#ifdef PLUGIN

template <int N> APART void f(node *parent)
{
	node *me = enter(parent, N);

	for (int i = 0; i < PLUGIN && me->fuel > 0; i++)
		functions[mix(me->dice, i) % NR_FUNCTIONS](me);
}

extern "C" function *const plugin = f<100 + PLUGIN>;

#else

static node nodes[1 << 20];
static unsigned int nr_nodes;
static __thread node *signalled;
static fiber fibers[NR_FIBERS], *waiting[NR_FIBERS];
static unsigned int nr_waiting;
static sem_t turns[NR_THREADS];

APART node *enter(node *parent, int number)
{
	node *me = &nodes[__atomic_fetch_add(&nr_nodes, 1, __ATOMIC_RELAXED)];

	*me = *parent;
	me->parent = parent;
	me->function = number;
	me->fuel -= number >= 0;
	me->dice = parent->dice = mix(parent->dice, number);
	return me;
}

/* As libraries for fibers do it: push what a callee must keep, and go on from another stack. */
extern "C" void swap_by_hand(void **save, void *sp, fiber *argument);
asm(R"(	.type	swap_by_hand, %function
swap_by_hand:
	stp	x29, x30, [sp, #-96]!
	stp	x19, x20, [sp, #16]
	stp	x21, x22, [sp, #32]
	stp	x23, x24, [sp, #48]
	stp	x25, x26, [sp, #64]
	stp	x27, x28, [sp, #80]
	mov	x3, sp
	str	x3, [x0]
	mov	sp, x1
	mov	x0, x2
	ldp	x19, x20, [sp, #16]
	ldp	x21, x22, [sp, #32]
	ldp	x23, x24, [sp, #48]
	ldp	x25, x26, [sp, #64]
	ldp	x27, x28, [sp, #80]
	ldp	x29, x30, [sp], #96
	ret
	.size	swap_by_hand, . - swap_by_hand)");

static APART void yield(fiber *me)
{
	if (me->by_hand)
		swap_by_hand(&me->sp, *me->scheduler_sp, me);
	else
		swapcontext(&me->context, me->scheduler);
}

static APART void send_signal(node *me)
{
	signalled = me;
	raise(SIGUSR1);
}

static void on_signal(int)
{
	node *scope = enter(signalled, -1);

	scope->catches = false;
	scope->in = nullptr;
	scope->in_handler = true;
	functions[scope->dice % NR_FUNCTIONS](scope);
}

static APART void call_plugin(node *me)
{
	void *library = dlopen(me->dice & 8 ? "./tangle-1.so" : "./tangle-2.so", RTLD_LAZY);

	(*(function **)dlsym(library, "plugin"))(me);
	/* The other one may then come to the same address, at a moment that is often in doubt. */
	if (SEED % 3 == 0)
		dlclose(library);
}

template <> APART void f<CLEANUP>(node *parent)
{
	enter(parent, CLEANUP);
}

struct guard {
	node *me;
	~guard() { f<CLEANUP>(me); }
};

#define CHOICE(slot)	(mix(SEED, N * 16 + (slot)) % 16)
#define CALLEE(slot)	f<N + 1 + mix(SEED, N * 16 + (slot) + 8) % (NR_FUNCTIONS - N - 1)>
#define SOMETIMES(slot)	(mix(me->dice, slot) % 3 == 0)

#define STATEMENT(slot)								\
	if constexpr (CHOICE(slot) < 3) {					\
		CALLEE(slot)(me);						\
	} else if constexpr (CHOICE(slot) == 3) {				\
		f<N>(me);							\
		asm volatile("");						\
	} else if constexpr (CHOICE(slot) == 4) {				\
		guard cleans = { me };						\
		functions[mix(me->dice, slot) % NR_FUNCTIONS](me);		\
	} else if constexpr (CHOICE(slot) < 7) {				\
		node *scope = enter(me, -1);					\
		scope->catches = true;						\
		try { CALLEE(slot)(scope); } catch (int) {}			\
	} else if constexpr (CHOICE(slot) == 7) {				\
		node *scope = enter(me, -1);					\
		jmp_buf buffer;							\
		if (!me->jump || SOMETIMES(slot))				\
			scope->jump = &buffer;					\
		if (!_setjmp(buffer))						\
			CALLEE(slot)(scope);					\
	} else if constexpr (CHOICE(slot) < 10) {				\
		if (me->catches && SOMETIMES(slot))				\
			throw 1;						\
	} else if constexpr (CHOICE(slot) == 10) {				\
		if (me->jump && SOMETIMES(slot))				\
			_longjmp(*me->jump, 1);					\
	} else if constexpr (CHOICE(slot) == 11) {				\
		if (!me->in_handler && SOMETIMES(slot))				\
			send_signal(me);					\
	} else if constexpr (CHOICE(slot) == 12) {				\
		asm volatile("mrs x9, midr_el1" ::: "x9");			\
	} else if constexpr (CHOICE(slot) == 13) {				\
		if (SOMETIMES(slot) && SOMETIMES(slot + 4))			\
			call_plugin(me);					\
	} else if (me->in && SOMETIMES(slot)) {					\
		yield(me->in);							\
	}

template <int N> APART void f(node *parent)
{
	node *me = enter(parent, N);

	if constexpr (N + 1 < NR_FUNCTIONS) {
		if (me->fuel <= 0)
			return;
		STATEMENT(0)
		STATEMENT(1)
		STATEMENT(2)
		CALLEE(3)(me);
	}
}

#define FOUR(n)	f<n>, f<n + 1>, f<n + 2>, f<n + 3>
function *const functions[] = { FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20) };

static APART void run_round(unsigned int number, fiber *in)
{
	node root = { nullptr, -1, 6, mix(SEED, number), false, false, nullptr, in };
	node *scope = enter(&root, -1);

	scope->parent = nullptr;
	functions[root.dice % (NR_FUNCTIONS / 2)](scope);
}

static void run_fiber(fiber *me)
{
	for (int i = 0; i < NR_ROUNDS; i++)
		run_round((me - fibers) * NR_ROUNDS + i, me);
	me->done = true;
	yield(me);
}

static APART fiber *next_fiber(fiber *last, unsigned int turn)
{
	fiber *next = nullptr;

	if (last && !last->done)
		waiting[nr_waiting++] = last;
	if (nr_waiting) {
		fiber **chosen = &waiting[mix(SEED, turn) % nr_waiting];

		next = *chosen;
		*chosen = waiting[--nr_waiting];
	}
	return next;
}

/* The threads take turns, so that a seed always gives the same run. */
static void *run_thread(void *argument)
{
	stack_t signal_stack = { malloc(STACK_SIZE), 0, STACK_SIZE };
	unsigned long number = (unsigned long)argument;
	static unsigned int turn = 1000;
	static fiber *last;
	ucontext_t context;
	void *sp;

	sigaltstack(&signal_stack, nullptr);
	for (bool more = true; more; sem_post(&turns[(number + 1) % NR_THREADS])) {
		sem_wait(&turns[number]);
		if (++turn < 1000 + NR_THREADS * NR_ROUNDS)
			run_round(turn, nullptr);
		last = next_fiber(last, turn);
		more = last;
		if (!more)
			continue;
		last->scheduler = &context;
		last->scheduler_sp = &sp;
		if (last->by_hand)
			swap_by_hand(&sp, last->sp, last);
		else
			swapcontext(&context, &last->context);
	}
	return nullptr;
}

static void make_fiber(fiber *me)
{
	char *stack = (char *)malloc(STACK_SIZE);

	me->by_hand = (me - fibers) % 2;
	me->sp = stack + STACK_SIZE - 96;
	((void **)me->sp)[1] = (void *)run_fiber;
	getcontext(&me->context);
	me->context.uc_stack = { stack, 0, STACK_SIZE / 2 + STACK_SIZE / 4 };
	makecontext(&me->context, (void (*)())run_fiber, 1, me);
	waiting[nr_waiting++] = me;
}

static bool print_stack(const node *me)
{
	bool begun = me->parent && print_stack(me->parent);

	if (me->function >= 0)
		printf("%s%d", begun ? ";" : "", me->function);
	return begun || me->function >= 0;
}

int main()
{
	struct sigaction action = {};
	pthread_t threads[NR_THREADS];

	action.sa_handler = on_signal;
	action.sa_flags = SA_ONSTACK | SA_NODEFER;
	sigaction(SIGUSR1, &action, nullptr);
	for (fiber &each : fibers)
		make_fiber(&each);
	for (sem_t &each : turns)
		sem_init(&each, 0, &each == turns);
	for (unsigned long i = 0; i < NR_THREADS; i++)
		pthread_create(&threads[i], nullptr, run_thread, (void *)i);
	for (pthread_t each : threads)
		pthread_join(each, nullptr);
	for (unsigned int i = 0; i < nr_nodes; i++)
		if (nodes[i].function >= 0 && print_stack(&nodes[i]))
			putchar('\n');
	return 0;
}

#endif
