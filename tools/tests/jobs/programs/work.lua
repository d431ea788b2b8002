-- SPDX-License-Identifier: GPL-2.0-only
-- Mixed work for an interpreter: calls, tables, strings, closures and sorting.
local function fib(n)
	if n < 2 then return n end
	return fib(n - 1) + fib(n - 2)
end

local function primes(limit)
	local crossed, count = {}, 0
	for n = 2, limit do
		if not crossed[n] then
			count = count + 1
			for multiple = n * n, limit, n do crossed[multiple] = true end
		end
	end
	return count
end

local function generator(state)
	return function(range)
		state = (state * 1103515245 + 12345) % 2147483648
		return state // 256 % range
	end
end

local function words(draw, count)
	local list, seen, kinds = {}, {}, 0
	for i = 1, count do
		list[i] = string.char(97 + draw(26), 97 + draw(26)) .. draw(10)
	end
	table.sort(list)
	for word in table.concat(list, " "):gmatch("%a+") do
		if not seen[word] then kinds = kinds + 1 end
		seen[word] = (seen[word] or 0) + 1
	end
	return kinds
end

local draw, sum = generator(1), 0
for round = 1, 30 do
	sum = sum + fib(15) + primes(2000) + words(draw, 300)
end
print(sum)
