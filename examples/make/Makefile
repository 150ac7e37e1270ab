# `make check` builds a module and a C program against an installed ptoc, and runs the program.
# If ptoc's prefix is not a standard one, put PREFIX/lib/pkgconfig on PKG_CONFIG_PATH.

PTOC := $(shell pkg-config --variable=ptoc ptocrt)
PTOCFLAGS = --target=host
CFLAGS = -O2 -Wall -Wextra
override CPPFLAGS += $(shell pkg-config --cflags ptocrt)
override LDLIBS += $(shell pkg-config --libs ptocrt) -Wl,-rpath,$(shell pkg-config --variable=libdir ptocrt)

ifeq ($(PTOC),)
$(error pkg-config cannot find ptocrt; install ptoc, or set PKG_CONFIG_PATH)
endif

all: main layer.ptom

check: all
	./main layer.ptom

%.ptom: %.pto
	$(PTOC) $(PTOCFLAGS) --emit=module -MD -MP $< -o $@

clean:
	$(RM) main layer.ptom layer.d

.PHONY: all check clean
-include layer.d
