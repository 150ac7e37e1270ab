# `make check` builds a module and a C program against an installed ptoc, and runs the program.
# If ptoc's prefix is not a standard one, put PREFIX/lib/pkgconfig on PKG_CONFIG_PATH.

PTOC = $(or $(shell pkg-config --variable=ptoc ptocrt),$(error pkg-config cannot find ptocrt))
PTOCFLAGS = --target=host
CFLAGS = -O2 -Wall -Wextra
override CPPFLAGS += $(shell pkg-config --cflags ptocrt)
override LDLIBS += $(shell pkg-config --libs ptocrt) -Wl,-rpath,$(shell pkg-config --variable=libdir ptocrt)

all: main layer.ptom

check: all
	./main layer.ptom

%.ptom: %.pto
	$(PTOC) $(PTOCFLAGS) --emit=module -MD -MP $< -o $@

clean:
	$(RM) main layer.ptom layer.d

.PHONY: all check clean
-include layer.d
