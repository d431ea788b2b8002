// SPDX-License-Identifier: GPL-2.0-only
/* C++ names. Each function is called a different power of two times. */
#define APART	__attribute__((noipa))

namespace shop {
template <typename T> struct box {};

struct till {
	APART void pay(int) {}
	APART void pay(const char *) {}
	APART int total() const { return 0; }
	APART bool operator<(const till &) { return true; }
};

template <typename T> APART T wrap(box<T>) { return T(); }

namespace {
APART void hidden() {}
}

__attribute__((abi_tag("v2"))) APART void tagged() {}
}

#define TIMES(n, call)	for (int i = 0; i < (n); i++) call

int main()
{
	shop::till till;

	TIMES(1, till.pay(1));
	TIMES(2, till.pay("cash"));
	TIMES(4, till.total());
	TIMES(8, till.operator<(till));
	TIMES(16, shop::wrap(shop::box<int>()));
	TIMES(32, shop::wrap(shop::box<shop::box<long>>()));
	TIMES(64, shop::hidden());
	TIMES(128, shop::tagged());
}
