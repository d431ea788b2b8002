// SPDX-License-Identifier: GPL-2.0-only
/* Functions with the mangled names of C++, and of Rust's two schemes. */
#define NOINLINE	__attribute__((__noinline__))
#define touch()		__asm__ __volatile__("nop" ::: "memory")

namespace shop {
template <typename T> NOINLINE void sell(T)
{
	touch();
}
}

NOINLINE void legacy() __asm__("_ZN4shop4till4open17h0123456789abcdefE");
NOINLINE void modern() __asm__("_RNvNtCs1234_4shop4till5close");

void legacy()
{
	touch();
}

void modern()
{
	legacy();
	touch();
}

int main()
{
	for (int i = 0; i < 7; i++)
		shop::sell(i);
	modern();
	return 0;
}
