// SPDX-License-Identifier: GPL-2.0-only
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/pid_namespace.h>
#include <linux/security.h>
#include <linux/uaccess.h>

#include "base/area.h"
#include "base/lock.h"
#include "control/configure.h"
#include "control/device.h"
#include "meta/tasks.h"
#include "meta/vmlinux.h"
#include "record/filter.h"

union kt_any_request {
	struct kt_request head;
	struct kt_info_request info;
	struct kt_configure_request configure;
	struct kt_list_request list;
	struct kt_start_request start;
	struct kt_data_request data;
	struct kt_seen_request seen;
	struct kt_hide_request hide;
};

#define CONFIGURE_OPTIONAL \
	(sizeof(struct kt_configure_request) - offsetof(struct kt_configure_request, stop_on))
#define LIST_OPTIONAL (sizeof(struct kt_list_request) - offsetof(struct kt_list_request, terms))

static const struct kt_command {
	unsigned int number;
	u32 size;
	u32 flags;
	u32 optional; /* bytes at the end, which a caller may leave out */
} commands[] = {
	{ KT_IOC_INFO, sizeof(struct kt_info_request), 0 },
	{ KT_IOC_CONFIGURE, sizeof(struct kt_configure_request), KT_REQ_FORCE, CONFIGURE_OPTIONAL },
	{ KT_IOC_SET_LIST, sizeof(struct kt_list_request), 0, LIST_OPTIONAL },
	{ KT_IOC_START, sizeof(struct kt_start_request),
	  KT_REQ_FORCE | KT_REQ_WIPE | KT_REQ_INTERRUPTS },
	{ KT_IOC_HALT, sizeof(struct kt_request), 0 },
	{ KT_IOC_INSTALL, sizeof(struct kt_request), 0 },
	{ KT_IOC_WIPE, sizeof(struct kt_request), KT_REQ_FORCE },
	{ KT_IOC_FREE, sizeof(struct kt_request), KT_REQ_FORCE },
	{ KT_IOC_READ, sizeof(struct kt_data_request), 0 },
	{ KT_IOC_SET_VMLINUX, sizeof(struct kt_data_request), 0 },
	{ KT_IOC_CHECK, sizeof(struct kt_list_request), 0, LIST_OPTIONAL },
	{ KT_IOC_SEEN, sizeof(struct kt_seen_request), 0 },
	{ KT_IOC_HIDE, sizeof(struct kt_hide_request), 0 },
	{ KT_IOC_CLAIM, sizeof(struct kt_request), 0 },
};

static struct {
	/* Serializes ioctls. kt_lock cannot, because a slow install drops it now and then. */
	struct mutex ioctl_mutex;
	union kt_any_request request; /* the running ioctl's request; too large for the stack */
	const struct file *exclusive_owner;
	struct kt_session *session;
} device = { .ioctl_mutex = __MUTEX_INITIALIZER(device.ioctl_mutex) };

/* Each use is checked, because a file descriptor can be passed on, and lockdown can be raised. */
static int kt_device_permit(void)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	return security_locked_down(LOCKDOWN_TRACEFS) ? -EKEYREJECTED : 0;
}

static int kt_device_info(struct kt_info_request *info, void __user *reply)
{
	const struct pid_namespace *ns = task_active_pid_ns(current);

	info->version = KT_ABI_VERSION;
	info->pid_level = ns->level;
	info->pid_ns = ns->ns.inum;
	rcu_read_lock();
	info->pid_ns_born = READ_ONCE(ns->child_reaper)->group_leader->start_boottime;
	rcu_read_unlock();
	info->online_cpus = num_online_cpus();
	info->memory_limit = kt_area_limit();
	return copy_to_user(reply, info, sizeof(*info)) ? -EFAULT : 0;
}

/* Rewrites the PIDs in a copy of the descriptor, for the caller's namespace. */
static int kt_translate_pids(const struct kt_session *session, struct kt_desc __user *desc)
{
	struct pid_namespace *ns = task_active_pid_ns(current);
	u32 pids[KT_MAX_PIDS];

	kt_processes_number(&session->config.processes, ns, pids);
	if (copy_to_user(desc->settings.pids, pids, sizeof(pids)))
		return -EFAULT;
	kt_processes_number(&session->filtered, ns, pids);
	if (copy_to_user(desc->trace.settings.pids, pids, sizeof(pids)))
		return -EFAULT;
	return 0;
}

static int kt_device_read(const struct kt_data_request *request,
			  struct kt_data_request __user *reply)
{
	void __user *to = u64_to_user_ptr(request->data);
	const struct kt_region *region;
	u32 size;

	if (request->region >= KT_REGION_SLOTS)
		return -EINVAL;
	region = &kt_desc()->regions[array_index_nospec(request->region, KT_REGION_SLOTS)];
	if (request->region == KT_REGION_DESC)
		kt_session_catch_up(device.session);

	/* Pairs with kt_desc_publish_region(). */
	size = smp_load_acquire(&region->size);
	if (put_user(size, &reply->length))
		return -EFAULT;
	if (size > request->length)
		return -ENOSPC;
	if (request->region == KT_REGION_TASKS)
		return kt_tasks_read(to, size / sizeof(struct kt_task));
	if (copy_to_user(to, (void *)region->addr, size))
		return -EFAULT;
	if (request->region == KT_REGION_DESC)
		return kt_translate_pids(device.session, to);
	return 0;
}

static int kt_device_seen(const struct kt_seen_request *request)
{
	return kt_recorder_mark_read(request->end_time);
}

static int kt_device_hide(struct file *file, struct kt_hide_request __user *reply)
{
	if (put_user(current->tgid, &reply->pid))
		return -EFAULT;
	if (!file->private_data)
		file->private_data = kt_filter_add_reader();
	if (!file->private_data)
		return -ENOMEM;
	if (kt_state() == KT_STATE_ON)
		device.session->trace.reader_hidden = 1;
	return 0;
}

static int kt_device_claim(const struct file *file)
{
	if (!kt_session_is_free(device.session))
		return -EALREADY;
	WRITE_ONCE(device.exclusive_owner, file);
	return 0;
}

static int kt_device_dispatch(struct file *file, unsigned int number, union kt_any_request *request,
			      void __user *arg)
{
	if (device.exclusive_owner && device.exclusive_owner != file && number != KT_IOC_INFO &&
	    number != KT_IOC_READ && number != KT_IOC_HIDE)
		return -EALREADY;
	switch (number) {
	case KT_IOC_INFO:
		return kt_device_info(&request->info, arg);
	case KT_IOC_CONFIGURE:
		return kt_session_configure(device.session, &request->configure);
	case KT_IOC_SET_LIST:
		return kt_session_set_list(device.session, &request->list);
	case KT_IOC_START:
		return kt_session_start(device.session, &request->start);
	case KT_IOC_HALT:
		kt_session_halt(device.session);
		return 0;
	case KT_IOC_INSTALL:
		return kt_session_install(device.session);
	case KT_IOC_WIPE:
		return kt_session_wipe(device.session, request->head.flags);
	case KT_IOC_FREE:
		return kt_session_free(device.session, request->head.flags);
	case KT_IOC_READ:
		return kt_device_read(&request->data, arg);
	case KT_IOC_SET_VMLINUX:
		if (request->data.region != KT_REGION_VMLINUX)
			return -EINVAL;
		return kt_vmlinux_set(u64_to_user_ptr(request->data.data), request->data.length);
	case KT_IOC_CHECK:
		return kt_session_check_list(&request->list);
	case KT_IOC_HIDE:
		return kt_device_hide(file, arg);
	case KT_IOC_CLAIM:
		return kt_device_claim(file);
	default:
		return kt_device_seen(&request->seen);
	}
}

/* A request that is longer than ours is accepted if its extra bytes are all zero. */
static int kt_device_fetch(union kt_any_request *request, const struct kt_command *command,
			   void __user *arg)
{
	u32 size;
	int err;

	if (get_user(size, (u32 __user *)arg))
		return -EFAULT;
	if (size < command->size - command->optional)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	err = copy_struct_from_user(request, command->size, arg, size);
	if (err)
		return err;
	return request->head.flags & ~command->flags ? -EINVAL : 0;
}

static long kt_device_ioctl(struct file *file, unsigned int number, unsigned long arg)
{
	const struct kt_command *command = commands;
	int err = kt_device_permit();

	if (err)
		return err;
	while (command->number != number) {
		if (++command == commands + ARRAY_SIZE(commands))
			return -ENOTTY;
	}

	if (mutex_lock_interruptible(&device.ioctl_mutex))
		return -ERESTARTSYS;
	err = kt_device_fetch(&device.request, command, (void __user *)arg);
	if (!err && mutex_lock_interruptible(&kt_lock))
		err = -ERESTARTSYS;
	if (!err) {
		err = kt_device_dispatch(file, number, &device.request, (void __user *)arg);
		kt_session_publish(device.session);
		mutex_unlock(&kt_lock);
	}
	mutex_unlock(&device.ioctl_mutex);
	return err;
}

static int kt_device_mmap(struct file *file, struct vm_area_struct *vma)
{
	const unsigned int shift = KT_MAP_SHIFT - PAGE_SHIFT;
	unsigned long region = vma->vm_pgoff >> shift;
	int err = kt_device_permit();

	if (err)
		return err;
	/* No file is open for writing, so only a private mapping has this flag. */
	if (vma->vm_flags & VM_MAYWRITE)
		return -EACCES;
	if (vma->vm_pgoff != region << shift)
		return -EINVAL;

	if (region == KT_REGION_DESC)
		return kt_desc_map(vma);
	if (region == KT_REGION_VMLINUX)
		return kt_vmlinux_map(vma);
	return kt_rings_map(region, vma);
}

static int kt_device_open(struct inode *inode, struct file *file)
{
	int err = kt_device_permit();

	file->private_data = NULL;
	if (err)
		return err;
	return file->f_mode & FMODE_WRITE ? -EROFS : 0;
}

static int kt_device_release(struct inode *inode, struct file *file)
{
	/*
	 * Safe without the lock: only an ioctl on this file makes it the owner, and only this release
	 * clears that.
	 */
	if (READ_ONCE(device.exclusive_owner) == file) {
		kt_mutex_lock(&device.ioctl_mutex);
		kt_mutex_lock(&kt_lock);
		kt_session_free(device.session, KT_REQ_FORCE);
		WRITE_ONCE(device.exclusive_owner, NULL);
		mutex_unlock(&kt_lock);
		mutex_unlock(&device.ioctl_mutex);
	}
	if (file->private_data) {
		kt_mutex_lock(&kt_lock);
		kt_filter_remove_reader(file->private_data);
		mutex_unlock(&kt_lock);
	}
	return 0;
}

static const struct file_operations kt_device_fops = {
	.owner = THIS_MODULE,
	.open = kt_device_open,
	.release = kt_device_release,
	.unlocked_ioctl = kt_device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = kt_device_mmap,
};

static struct miscdevice kt_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KT_DEVICE_NAME,
	.fops = &kt_device_fops,
	.mode = 0600,
};

int kt_device_init(struct kt_session *session)
{
	device.session = session;
	return misc_register(&kt_device);
}

void kt_device_exit(void)
{
	misc_deregister(&kt_device);
}
