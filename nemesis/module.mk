# The library that shifts a node's wall clock. It is loaded into other people's programs, so it is
# never built with the sanitizers that CFLAGS may name.
BUILT_DATA += nemesis/clock_preload.so

$(BUILD)/nemesis/clock_preload.so: nemesis/data/clock_preload.c nemesis/clock_shift.h | build-packages
	@mkdir -p $(@D)
	@$(CC) -std=c11 -D_GNU_SOURCE -I. -Wall -Wextra -Werror -O2 -fPIC -shared -s -o $@ $< -ldl
