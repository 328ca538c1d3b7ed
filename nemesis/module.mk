# The library that harms disks. It is loaded into other people's programs, so it is never built
# with the sanitizers that CFLAGS may name.
BUILT_DATA += nemesis/disk/library.so

$(BUILD)/nemesis/disk/library.so: nemesis/disk/data/library.c nemesis/disk/state.h | build-packages
	@mkdir -p $(@D)
	@$(CC) -std=c11 -D_GNU_SOURCE -I. $(WARNINGS) -O2 -fPIC -shared -s -o $@ $<
