# The library that shifts clocks. It is loaded into other people's programs, so it is never built
# with the sanitizers that CFLAGS may name; and as a vDSO it may not name the C library.
BUILT_DATA += site/time/clock_library.so

$(BUILD)/site/time/clock_library.so: site/time/data/clock_library.c site/time/data/clock_library.map \
		site/time/clock_library.h | build-packages
	@mkdir -p $(@D)
	@$(CC) -std=c11 -D_GNU_SOURCE -U_FORTIFY_SOURCE -I. $(WARNINGS) -O2 -fPIC -shared -s \
		-nostdlib -fno-stack-protector -o $@ $< \
		-Wl,--entry=base,--hash-style=both,--version-script=$(word 2,$^),-soname=pglab-clock.so
