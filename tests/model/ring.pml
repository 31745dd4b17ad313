/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ring of kmod/ring/ring.h and tools/lib/source/ring.c under weak memory
 * ordering, for spin. An emulator on x86 cannot show these reorderings.
 *
 * The writers share a CPU, so they see each other's stores at once. The reader
 * sees a store only when it has left that CPU's buffer, and stores to different
 * places leave in any order that the barriers allow. The reader's loads are
 * likewise made in any order that its barriers allow.
 *
 * Each -DNO_... takes one safeguard out, and spin must then find an error.
 */

#define CAPACITY	2
#define OUTER_CALLS	2
#define NESTED_CALLS	3	/* enough to lap the ring */
#define BUFFER		4

/* Memory: the head, and then a stamp and two fields for each slot. */
#define HEAD		0
#define STAMP(pos)	(1 + 3 * ((pos) % CAPACITY))
#define WORDS		(1 + 3 * CAPACITY)
#define OPEN(pos)	(2 * (pos))
#define WHOLE(pos)	(2 * (pos) + 1)
#define VALUE(pos)	((pos) + 1)

byte own[WORDS];		/* as the writers see it */
byte shared[WORDS];	/* as the reader does */

typedef Store {
	byte place;
	byte value;
	bool release;	/* no earlier store may leave after it */
	bool fence	/* nor after any later one */
};
Store buffer[BUFFER];
byte buffered;
bool fence_next;

bool nested;
byte claimed, dropped;

inline store(where, what, is_release)
{
	own[where] = what;
	buffer[buffered].place = where;
	buffer[buffered].value = what;
	buffer[buffered].release = is_release;
	buffer[buffered].fence = fence_next;
	fence_next = false;
	buffered++
}

#define MAY_LEAVE(n) (n < buffered && !buffer[n].release && !buffer[n].fence && \
	(n < 1 || buffer[0].place != buffer[n].place) && \
	(n < 2 || (buffer[1].place != buffer[n].place && !buffer[1].fence)) && \
	(n < 3 || (buffer[2].place != buffer[n].place && !buffer[2].fence)))

inline leave(n)
{
	shared[buffer[n].place] = buffer[n].value;
	buffered--;
	for (i : n .. BUFFER - 2) {
		buffer[i].place = buffer[i + 1].place;
		buffer[i].value = buffer[i + 1].value;
		buffer[i].release = buffer[i + 1].release;
		buffer[i].fence = buffer[i + 1].fence
	}
	buffer[BUFFER - 1].place = 0;
	buffer[BUFFER - 1].value = 0;
	buffer[BUFFER - 1].release = false;
	buffer[BUFFER - 1].fence = false;
	i = 0
}

active proctype memory()
{
	byte i;

end:	do
	:: d_step { buffered > 0 -> leave(0); skip }
	:: d_step { MAY_LEAVE(1) -> leave(1); skip }
	:: d_step { MAY_LEAVE(2) -> leave(2); skip }
	:: d_step { MAY_LEAVE(3) -> leave(3); skip }
	od
}

#ifdef NO_WRITE_BARRIER
#define WRITE_BARRIER false
#else
#define WRITE_BARRIER true
#endif

#ifdef NO_RELEASE
#define RELEASE false
#else
#define RELEASE true
#endif

#ifdef NO_LAP_CHECK
#define LAPPED(pos) false
#else
#define LAPPED(pos) (own[STAMP(pos)] + OPEN(CAPACITY) <= OPEN(pos))
#endif

/* One instruction. An interrupted writer stands still. */
#define STEP(code) d_step { inner == nested && buffered < BUFFER -> code }

inline write_call()
{
	won = false;
	lapped = false;
	do
	:: !won && !lapped ->
		STEP(pos = own[HEAD]);
		STEP(lapped = LAPPED(pos));
		STEP(if
		     :: lapped -> dropped++
		     :: !lapped && own[HEAD] == pos -> store(HEAD, pos + 1, false); won = true; claimed++
		     :: else
		     fi)
	:: else -> break
	od;
	if
	:: won ->
		STEP(store(STAMP(pos), OPEN(pos), false); fence_next = WRITE_BARRIER);
		STEP(store(STAMP(pos) + 1, VALUE(pos), false));
		STEP(store(STAMP(pos) + 2, VALUE(pos), false));
		STEP(store(STAMP(pos), WHOLE(pos), RELEASE))
	:: else
	fi;
	pos = 0
}

proctype writer(bool inner; byte calls)
{
	byte pos;
	bool won, lapped;

	do
	:: calls > 0 ->
		atomic { nested = nested || inner; calls-- };
		write_call();
		/* An NMI makes any number of its calls in one go. */
		if
		:: inner -> nested = false
		:: !inner || calls > 0
		fi
	:: else -> break
	od
}

#ifdef NO_ACQUIRE
#define AFTER_FIRST true
#else
#define AFTER_FIRST got_first
#endif

#ifdef NO_READ_BARRIER
#define AFTER_FIELDS true
#else
#define AFTER_FIELDS (got_a && got_b)
#endif

/* It copies any one record that the head has passed. */
proctype reader()
{
	byte pos, first, a, b, last;
	bool got_first, got_a, got_b, got_last;

	do
	:: pos + 1 < shared[HEAD] -> pos++
	:: pos < shared[HEAD] -> break
	od;
	do
	:: d_step { !got_first -> first = shared[STAMP(pos)]; got_first = true }
	:: d_step { !got_a && AFTER_FIRST -> a = shared[STAMP(pos) + 1]; got_a = true }
	:: d_step { !got_b && AFTER_FIRST -> b = shared[STAMP(pos) + 2]; got_b = true }
	:: d_step { !got_last && got_first && AFTER_FIELDS -> last = shared[STAMP(pos)]; got_last = true }
	:: got_first && got_a && got_b && got_last -> break
	od;
	assert(first != WHOLE(pos) || last != first || (a == VALUE(pos) && b == VALUE(pos)))
}

init
{
	byte newest;

	atomic {
		run writer(false, OUTER_CALLS);
		run writer(true, NESTED_CALLS);
		run reader()
	};
	_nr_pr == 2 && buffered == 0;

	/* Every call is counted, and the newest records are whole. */
	assert(claimed == shared[HEAD] && claimed + dropped == OUTER_CALLS + NESTED_CALLS);
	for (newest : claimed - CAPACITY .. claimed - 1) {
		assert(shared[STAMP(newest)] == WHOLE(newest) &&
		       shared[STAMP(newest) + 1] == VALUE(newest) &&
		       shared[STAMP(newest) + 2] == VALUE(newest))
	}
}
