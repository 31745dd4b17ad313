// SPDX-License-Identifier: GPL-2.0-only
#include "base/map.h"
#include "rules.h"

static u64 kt_rule_key(const char *module, u64 name_hash, u64 addr)
{
	/* Multiply by different odd constants, so that the three parts do not cancel out. */
	return kt_hash(module, strnlen(module, KT_NAME_LEN)) + name_hash * 0x9e3779b97f4a7c15ULL +
	       addr * 0xc2b2ae3d27d4eb4fULL;
}

/* Returns the flags that @noted holds for @rule, or for a broader rule that includes @rule. */
static u64 kt_rule_covered(const struct kt_map *noted, const struct kt_rule *rule)
{
	return kt_map_get(noted, kt_rule_key(rule->module, rule->name_hash, rule->addr)) |
	       kt_map_get(noted, kt_rule_key(rule->module, rule->name_hash, 0)) |
	       kt_map_get(noted, kt_rule_key(rule->module, 0, 0)) |
	       kt_map_get(noted, kt_rule_key("", 0, 0));
}

size_t kt_rules_simplify(struct kt_rule *rules, size_t count)
{
	KT_CLEANUP(kt_map_destroy) struct kt_map decided = {}, set = {};
	size_t kept = 0;

	/* Backward pass: drop the flags that a later, equal or broader rule sets or clears. */
	for (size_t i = count; i-- > 0;) {
		struct kt_rule *rule = &rules[i];
		u64 covered = kt_rule_covered(&decided, rule);

		rule->set &= ~covered;
		rule->clear &= ~covered;
		*kt_map_at(&decided, kt_rule_key(rule->module, rule->name_hash, rule->addr)) |=
			rule->set | rule->clear;
	}

	/* Forward pass: do not clear a flag that no earlier rule for the module has set. */
	for (size_t i = 0; i < count; i++) {
		struct kt_rule *rule = &rules[i];

		rule->clear &= kt_rule_covered(&set, rule);
		*kt_map_at(&set, kt_rule_key(rule->module, 0, 0)) |= rule->set;
		if (rule->set | rule->clear)
			rules[kept++] = *rule;
	}
	return kept;
}
