# make [setup] [all | demo | test | install ...]; docs/building.md lists the goals and variables.

VERSION := 0.2.0
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g

# `sudo make install` installs what was built, whatever its own environment would build.
ifeq ($(MAKECMDGOALS),install)
-include $(BUILD)/chosen.mk
endif

# Debian and Ubuntu keep several MPIs side by side, each with its suffix. MPICH is our first choice,
# and the launcher is the one that lies beside the compiler.
which = $(shell command -v $(1))
MPICC ?= $(if $(call which,mpicc.mpich),mpicc.mpich,mpicc)
WRAPPER := $(call which,$(firstword $(MPICC)))
SIBLING := $(dir $(WRAPPER))$(subst mpicc,mpiexec,$(filter mpicc%,$(notdir $(WRAPPER))))
MPIEXEC ?= $(or $(wildcard $(filter-out %/,$(SIBLING))),mpiexec)

ifneq ($(filter setup,$(MAKECMDGOALS)),)

# The other goals go to a second make, which sees what setup has installed.
GOALS := $(filter-out setup,$(MAKECMDGOALS))
.PHONY: $(MAKECMDGOALS)
setup:
	@sh configs/setup.sh $(GOALS)
	$(if $(GOALS),+@$(MAKE) --no-print-directory $(GOALS))
$(GOALS): setup
	@:

else

# $(call probe,LIBRARY,FUNCTION) is a command that links a program with the newest function that
# we call of a library. An optional one is used if that works; PAPI=no or HWLOC=no leaves it out.
probe = echo 'int main(void) { void *volatile function = (void *)$(2); return !function; }' | \
	$(MPICC) $(CPPFLAGS) -include $(1).h -x c - $(LDFLAGS) -l$(1) $(LDLIBS) -o /dev/null
links = $(shell $(probe) 2>/dev/null && echo yes)
PAPI := $(or $(PAPI),$(call links,papi,PAPI_library_init),no)
HWLOC := $(or $(HWLOC),$(call links,hwloc,hwloc_topology_set_components),no)
FEATURES := $(if $(filter yes,$(PAPI)),-DHAVE_PAPI) $(if $(filter yes,$(HWLOC)),-DHAVE_HWLOC)
LIBRARIES := $(if $(filter yes,$(HWLOC)),-lhwloc) -ljansson -ldl -lrt -lm -pthread

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wcast-qual -Wwrite-strings -Wformat=2 -Wundef -Wvla
LANGUAGE := -std=c11 -D_GNU_SOURCE -I. -pthread -include $(BUILD)/config.h $(FEATURES)
COMPILER := $(strip $(WRAPPER) $(wordlist 2,$(words $(MPICC)),$(MPICC)))
COMPILE = $(COMPILER) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(COMPILER) $(CFLAGS) $(LDFLAGS)

SOURCES := $(wildcard bench/*/*.c bench/*/*/*.c collectors/*.c common/*.c plots/*.c \
	reports/*.c reports/*/*.c)
MAIN := bench/cli/main.c
EMBEDDED := $(sort $(wildcard configs/machines/*.json plots/styles/* bench/rtl/design/*.v) \
	bench/rtl/build.sh bench/rtl/shim.cpp bench/rtl/shim.h)
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(MAIN),$(SOURCES))) $(BUILD)/embedded.o
PROGRAM := $(BUILD)/collbench
PROFILER := $(BUILD)/libcollbench-profile.so
HEADER := $(BUILD)/include/collbench/plugin.h

.PHONY: all demo test sanitize fuzz run-fuzzers bench validation machines synthesis lint format \
	install uninstall dist clean FORCE
.DELETE_ON_ERROR:
.PRECIOUS: $(BUILD)/%.o

all: $(PROGRAM) $(PROFILER) $(HEADER)

$(PROGRAM): $(BUILD)/$(MAIN:.c=.o) $(BUILD)/libcollbench.a
	$(if $(V),,@echo 'LINK $@' &&) $(LINK) -o $@ $^ $(LIBRARIES) $(LDLIBS)

# A directory changes when a file leaves it.
$(BUILD)/libcollbench.a: $(OBJECTS) $(sort $(dir $(SOURCES)))
	@$(RM) $@
	@$(AR) qcs $@ $(OBJECTS)

# These write structures field by field and read them at once. Loading two fields as one vector then
# stalls the CPU, which made a large barrier half as fast.
$(BUILD)/bench/model/%.o $(BUILD)/bench/check/%.o $(BUILD)/bench/schedule/%.o: TUNING := -fno-tree-slp-vectorize

$(BUILD)/%.o: %.c $(BUILD)/config.h
	@mkdir -p $(@D)
	$(if $(V),,@echo 'CC $<' &&) $(COMPILE) $(TUNING) -MMD -MP -c -o $@ $<

$(BUILD)/embedded.o: common/embed.sh $(EMBEDDED) $(sort $(dir $(EMBEDDED))) $(BUILD)/config.h
	@sh common/embed.sh $(EMBEDDED) >$(@:.o=.c)
	@$(COMPILE) -c -o $@ $(@:.o=.c)

# It is preloaded into users' programs, so it has no sanitizer, and is not linked with MPI. It is
# compiled as a whole, which lets a wrapper's path be inlined across its files.
PROFILER_SOURCES := $(wildcard collectors/profiler/*.c)
$(PROFILER): $(wildcard collectors/profiler/* collectors/timer.h common/numbers.h) $(BUILD)/config.h
	$(if $(V),,@echo 'LINK $@' &&) printf '#include "%s"\n' $(PROFILER_SOURCES) | \
		$(filter-out -fsanitize%,$(COMPILE)) -fPIC -shared -fvisibility=hidden \
		-ftls-model=initial-exec -x c - $(filter-out -fsanitize%,$(LDFLAGS)) -Wl,--as-needed -ldl -o $@

$(HEADER): bench/measure/calls/plugin.h
	@mkdir -p $(@D)
	@cp $< $@

# It is replaced, and so all is rebuilt, only when the compiler or a flag has changed.
quote = '$(subst ','\'',$(subst $$,$$$$,$(1)))'
$(BUILD)/config.h: FORCE
	$(if $(WRAPPER),,$(error $(MPICC) not found; run `make setup`, or name yours with MPICC=))
	@mkdir -p $(@D)
	@printf '%s\n' $(call quote,// $(realpath $(WRAPPER)) $(COMPILE) $(LDFLAGS) $(LDLIBS)) \
		'#define COLLBENCH_VERSION "$(VERSION)"' '#define COLLBENCH_MPIEXEC "$(MPIEXEC)"' >$@.new
	@cmp -s $@.new $@ || $(call probe,jansson,json_object_update_new) || { \
		echo 'collbench needs jansson 2.13 or later: run `make setup`, or name its place with' \
			'CPPFLAGS=-I... and LDFLAGS=-L...' >&2; exit 1; }
	@if cmp -s $@.new $@; then $(RM) $@.new; else mv $@.new $@; \
		printf '%s := %s\n' MPICC $(call quote,$(COMPILER)) >$(@D)/chosen.mk \
		$(foreach v,MPIEXEC CPPFLAGS CFLAGS LDFLAGS LDLIBS PAPI HWLOC,$(v) $(call quote,$($(v)))); fi

-include $(wildcard $(SOURCES:%.c=$(BUILD)/%.d) $(BUILD)/t/*.d $(BUILD)/t/*/*.d)

demo: all
	@mkdir -p $(BUILD)/demo
	$(PROGRAM) run configs/experiments/demo.json -o $(BUILD)/demo/results.json --force \
		--report $(BUILD)/demo
	$(PROGRAM) run --workload configs/workloads/solver.csv --machine torus-cluster \
		--backend host,fpga,switch -o $(BUILD)/demo/solver.json --force --report $(BUILD)/demo/solver

# Tests, benchmarks and fuzzers. ONLY=WORD picks those with one of the words in their name.

pick = $(sort $(foreach word,$(or $(ONLY),*),$(wildcard $(1)/*$(word)*$(2))))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%.t,$(call pick,t,.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%.fuzzer,$(call pick,t/fuzz,.c))
FUZZ_SECONDS ?= 20
TEST_CACHE ?= $(BUILD)/cache
SANITIZERS := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all \
	-fsanitize=address,undefined,float-cast-overflow
TEST_ENVIRONMENT = XDG_CACHE_HOME='$(abspath $(TEST_CACHE))' \
	COLLBENCH='$(abspath $(PROGRAM))' MPICC='$(MPICC)' MPIEXEC='$(MPIEXEC)'

$(BUILD)/t/%.t: $(BUILD)/t/%.o $(BUILD)/libcollbench.a
	@$(LINK) -o $@ $^ $(LIBRARIES) $(LDLIBS) -lcmocka

$(BUILD)/t/%.fuzzer: $(BUILD)/t/%.o $(BUILD)/libcollbench.a
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES) $(LDLIBS)

test: all $(UNIT_TESTS)
	@$(TEST_ENVIRONMENT) CMOCKA_MESSAGE_OUTPUT=TAP prove --exec '' $(PROVE_FLAGS) \
		$(foreach test,$(call pick,t,.[ct]),$(test:%.c=$(BUILD)/%.t))

sanitize:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZERS)' \
		TEST_CACHE='$(TEST_CACHE)'

fuzz:
	@MPICH_CC=clang OMPI_CC=clang $(MAKE) --no-print-directory run-fuzzers BUILD=$(BUILD)/fuzz \
		CFLAGS='$(SANITIZERS) -fsanitize=fuzzer-no-link'

# t/fuzz/NAME.c starts from the files in t/fuzz/NAME/, if there are any.
run-fuzzers: $(FUZZERS)
	@$(foreach fuzzer,$^,mkdir -p $(fuzzer).corpus; \
		$(fuzzer) -max_total_time=$(FUZZ_SECONDS) -timeout=10 -artifact_prefix=$(fuzzer). \
			$(fuzzer).corpus $(wildcard $(fuzzer:$(BUILD)/%.fuzzer=%)) 2>$(fuzzer).log \
			|| { tail -n 60 $(fuzzer).log; exit 1; }; \
		echo "$(fuzzer): $$(tail -n 1 $(fuzzer).log)";)

bench: all
	@$(foreach script,$(call pick,t/bench,.pl),$(TEST_ENVIRONMENT) $(script) &&) true

# Rewrites the table in docs/validation.md.
validation: $(PROGRAM)
	@$(TEST_ENVIRONMENT) t/validation.pl

# What a configuration of the collective engine costs; docs/rtl.md has the parameters.
DESIGN := $(wildcard bench/rtl/design/*.v)
DESIGN_PARAMETERS := WIDTH PORTS CHANNELS BUFFER MEMORY QUEUE DOUBLES
synthesis:
	@sh bench/rtl/synthesis.sh '$(BUILD)/synthesis' \
		$(foreach name,$(DESIGN_PARAMETERS),$(if $($(name)),'$(name)=$($(name))'))

# Fits the presets of real machines again, and prints how well such fits predict.
machines: $(PROGRAM)
	@$(TEST_ENVIRONMENT) t/machines.pl $(ONLY)

# Style. FILES=... checks or formats only those.

FILES ?= $(shell find .ci bench collectors common configs docs plots reports t -type f 2>/dev/null)
C_FILES = $(filter %.c %.h %.cpp,$(FILES))
PERL_FILES = $(filter %.t %.pl %.pm,$(FILES))
SHELL_FILES = $(filter %.sh %.bash %.sbatch .ci/%,$(FILES))
MPI_HEADERS = $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show)))

lint: $(addprefix lint/,$(filter %.c,$(FILES)))
	@$(if $(C_FILES),clang-format --dry-run --Werror $(C_FILES))
	@$(if $(PERL_FILES),perlcritic --quiet --profile t/perlcriticrc $(PERL_FILES))
	@$(if $(SHELL_FILES),shellcheck $(SHELL_FILES))
	@$(if $(filter %.v,$(FILES)),for shape in '' '-GWIDTH=4 -GPORTS=1' '-GWIDTH=256 -GPORTS=16 -GCHANNELS=32'; \
		do verilator --lint-only -Wall --top-module engine $$shape $(DESIGN) || exit; done)

lint/%.c: $(BUILD)/config.h $(HEADER)
	@echo 'LINT $*.c'
	@$(COMPILE) -I$(BUILD)/include -Werror -S -o /dev/null $*.c
	@clang-tidy --quiet $*.c -- $(LANGUAGE) $(CPPFLAGS) -I$(BUILD)/include $(MPI_HEADERS) \
		-fno-caret-diagnostics

format:
	@clang-format -i $(C_FILES)

# Installing. Each entry is SOURCE:TARGET, or for a manual FORMAT:TARGET.

MANUALS = man:share/man/man1/collbench.1 bash:share/bash-completion/completions/collbench
INSTALLED = $(HEADER):include/collbench/plugin.h $(PROFILER):lib/$(notdir $(PROFILER)) \
	$(foreach file,README.md CHANGELOG LICENSE $(SHARED),$(file):share/collbench/$(file))
SHARED = $(shell find docs configs/*/ -type f)
ROOT = $(DESTDIR)$(PREFIX)

# The program writes its manuals. sudo drops LD_LIBRARY_PATH, so it gets the wrapper's folders.
LINKED_FROM = $(patsubst -L%,%,$(filter -L%,$(shell $(MPICC) -show 2>/dev/null)))
LOADER_PATH = $(subst $() ,:,$(strip $(LINKED_FROM) $(value LD_LIBRARY_PATH)))

install: all
	install -D -m 755 $(PROGRAM) '$(ROOT)/bin/collbench'
	@for entry in $(INSTALLED); do install -D -m 644 "$${entry%%:*}" '$(ROOT)'/"$${entry#*:}" || exit; done
	@for entry in $(MANUALS); do \
		if text=$$(LD_LIBRARY_PATH='$(LOADER_PATH)' $(PROGRAM) help --format "$${entry%%:*}"); then \
			printf '%s\n' "$$text" | install -D -m 644 /dev/stdin '$(ROOT)'/"$${entry#*:}" || exit; \
		else echo "install: collbench does not run here, so $${entry#*:} is left out" >&2; fi; done

uninstall:
	$(RM) '$(ROOT)/bin/collbench'
	@for entry in $(INSTALLED) $(MANUALS); do $(RM) '$(ROOT)'/"$${entry#*:}"; done
	@find '$(ROOT)/share/collbench' '$(ROOT)/include/collbench' -type d -empty -delete 2>/dev/null || true

dist:
	@mkdir -p $(BUILD)
	tar --create --gzip --file $(BUILD)/collbench-$(VERSION).tar.gz --sort=name --owner=0 --group=0 \
		--transform 's,^,collbench-$(VERSION)/,' .ci .clang-format .clang-tidy CHANGELOG LICENSE \
		Makefile README.md bench collectors common configs docs plots reports t

clean:
	$(RM) -r $(BUILD)

endif
