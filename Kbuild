# SPDX-License-Identifier: GPL-2.0-only

obj-m := ktracer.o

ktracer-y := $(addprefix kmod/, \
	area.o canary.o clock.o clock_pairs.o control.o dbg.o desc.o device.o errand.o \
	filter.o freeze.o functions.o list.o lock.o main.o module_btf.o modules.o \
	objects.o record.o rings.o settings.o symtab.o tasks.o traced_list.o traps.o \
	tripwires.o watch.o watch_table.o \
	arch/$(SRCARCH)/arch.o arch/$(SRCARCH)/traps.o)
ktracer-y += kmod/task_$(if $(CONFIG_TRACEPOINTS),tracepoints,kprobes).o
ktracer-$(CONFIG_DYNAMIC_FTRACE) += kmod/hook_ftrace.o
ktracer-$(CONFIG_KPROBES) += kmod/hook_kprobe.o
ktracer-$(CONFIG_KRETPROBES) += kmod/kretprobe.o
ktracer-$(CONFIG_FPROBE_EVENTS) += kmod/hook_fprobe.o
ktracer-$(CONFIG_IA64) += $(addprefix kmod/arch/ia64/,frame.o steps.o unsafe.o)

ccflags-y := -I$(src)/include -I$(src)/kmod -I$(src)/kmod/arch/$(SRCARCH)
ccflags-y += -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'

# The tracer must not trace itself. Only two empty functions keep their hook.
$(foreach object,$(filter-out kmod/canary.o kmod/dbg.o,$(ktracer-y)), \
	$(eval CFLAGS_REMOVE_$(object) := $(CC_FLAGS_FTRACE)))
