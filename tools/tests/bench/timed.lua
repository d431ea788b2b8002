-- SPDX-License-Identifier: GPL-2.0-only
-- timed.lua GATE: wait at the gate, run work.lua, and add its nanoseconds to the file "spent".
local function now()
	local file <close> = assert(io.open("/proc/timer_list"))
	return tonumber(file:read(200):match("now at (%d+)"))
end

local work = assert(loadfile("/tmp/work.lua"))
assert(io.open(arg[1] .. ".at", "w")):close()
assert(io.open(arg[1] .. ".go")):read()
local start = now()
work()
local spent = now() - start
assert(io.open("spent", "a")):write(spent, "\n"):close()
