/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ring of kmod/ring/ring.h and tools/lib/source/ring*.c under weak memory ordering, for spin.
 * An emulator on x86 cannot show these reorderings.
 *
 * The writers share a CPU, so they see each other's stores at once. The reader sees a store only
 * when it has left that CPU's buffer, and stores to different places leave in any order that the
 * barriers allow. The reader's loads are likewise made in any order that its barriers allow.
 *
 * A block has two cells, and a record takes one or both. Stale memory may look like any stamp, so
 * each stamp begins as that of a whole record. Each -DNO_... takes one safeguard out, and spin must
 * then find an error.
 */

#define BLOCKS		2
#define OUTER_CALLS	2
#define NESTED_CALLS	3	/* enough to lap the ring */
#define BUFFER		3

/* Memory: the head, the number and first count of each block, and a stamp and a field in each cell. */
#define HEAD		0
#define NUMBER(block)	(1 + 2 * (block))
#define FIRST(block)	(2 + 2 * (block))
#define STAMP(cell)	(5 + 2 * (cell))
#define FIELD(cell)	(6 + 2 * (cell))
#define WORDS		13

/* The head has the count of records, the open record's size, the cells in use, and the block. */
#define MAKE_HEAD(count, open, used, block) (32 * (count) + 8 * (open) + 2 * (used) + (block))
#define COUNT_OF(head)	((head) / 32)
#define OPEN_OF(head)	((head) / 8 % 4)
#define USED_OF(head)	((head) / 2 % 4)
#define BLOCK_OF(head)	((head) % 2)
#define OPEN_CELL(head)	(2 * BLOCK_OF(head) + USED_OF(head) - OPEN_OF(head))
#define BEGINS_BLOCK(head) (OPEN_OF(head) && OPEN_OF(head) == USED_OF(head))
#define OTHER(block)	(1 - (block))

/* A stamp has a size, and a bit for a whole record. A record's field holds its count. */
#define OPEN(size)	(2 * (size))
#define WHOLE(size)	(2 * (size) + 1)

byte own[WORDS];	/* as the writers see it */
byte shared[WORDS];	/* as the reader does */
byte pinned;		/* a cell plus 1; no reader looks at it */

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
	buffer[buffered].value = own[where];
	buffer[buffered].release = is_release;
	buffer[buffered].fence = fence_next;
	fence_next = false;
	buffered++
}

#define MAY_LEAVE(n) (n < buffered && !buffer[n].release && !buffer[n].fence && \
	buffer[0].place != buffer[n].place && \
	(n < 2 || (buffer[1].place != buffer[n].place && !buffer[1].fence)))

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
	od
}

/* The command line sets at most one of these macros. */
#ifndef NO_BARRIER_BEFORE_NUMBER
#define NO_BARRIER_BEFORE_NUMBER 0
#endif
#ifndef NO_BARRIER_AFTER_NUMBER
#define NO_BARRIER_AFTER_NUMBER 0
#endif
#ifndef NO_BARRIER_AFTER_OPEN_STAMP
#define NO_BARRIER_AFTER_OPEN_STAMP 0
#endif
#ifndef NO_STAMP_RELEASE
#define NO_STAMP_RELEASE 0
#endif
#ifndef NO_HEAD_RELEASE
#define NO_HEAD_RELEASE 0
#endif
#ifndef NO_SECOND_STAMP
#define NO_SECOND_STAMP 0
#endif
#ifndef NO_LAP_CHECK
#define NO_LAP_CHECK 0
#endif
#ifndef NO_STAMP_ACQUIRE
#define NO_STAMP_ACQUIRE 0
#endif
#ifndef NO_READ_BARRIER
#define NO_READ_BARRIER 0
#endif

/* One instruction. An interrupted writer stands still. */
#define STEP(code) d_step { inner == nested && buffered < BUFFER -> code }
#define BARRIER(missing) fence_next = fence_next || !missing

inline begin_block(block, number, first)
{
	STEP(BARRIER(NO_BARRIER_BEFORE_NUMBER); store(NUMBER(block), number, false));
	STEP(BARRIER(NO_BARRIER_AFTER_NUMBER); store(FIRST(block), first, false))
}

/* Only the inner writer ever finds a record open, and nothing interrupts it. */
inline pass_open_record()
{
	STEP(pinned = (pinned -> pinned : OPEN_CELL(head) + 1));
	if
	:: BEGINS_BLOCK(head) ->
		begin_block(BLOCK_OF(head), own[NUMBER(OTHER(BLOCK_OF(head)))] + 1, COUNT_OF(head) - 1)
	:: else
	fi;
	STEP(store(STAMP(OPEN_CELL(head)), OPEN(OPEN_OF(head)), false);
	     BARRIER(NO_BARRIER_AFTER_OPEN_STAMP))
}

#define LAPPED (!NO_LAP_CHECK && pinned && (pinned - 1) / 2 == OTHER(BLOCK_OF(head)))

/* Sets @next to the head after the claim, or to 0 if the record is dropped. */
inline claim()
{
	do
	:: STEP(head = own[HEAD]; number = own[NUMBER(BLOCK_OF(head))] + 1);
	   if
	   :: OPEN_OF(head) -> pass_open_record(); STEP(number = own[NUMBER(BLOCK_OF(head))] + 1)
	   :: else
	   fi;
	   STEP(if
		:: USED_OF(head) + size <= 2 ->
			next = MAKE_HEAD(COUNT_OF(head) + 1, size, USED_OF(head) + size, BLOCK_OF(head))
		:: USED_OF(head) + size > 2 && !LAPPED ->
			next = MAKE_HEAD(COUNT_OF(head) + 1, size, size, OTHER(BLOCK_OF(head)))
		:: else -> next = 0
		fi);
	   STEP(won = (own[HEAD] == head);
		if
		:: won && next -> store(HEAD, next, false); claimed++
		:: won && !next ->
			store(HEAD, MAKE_HEAD(COUNT_OF(head), 0, 2, BLOCK_OF(head)), false);
			dropped++
		:: else
		fi;
		head = 0);
	   if
	   :: won -> break
	   :: else
	   fi
	od
}

inline write_record()
{
	claim();
	if
	:: next ->
		if
		:: BEGINS_BLOCK(next) -> begin_block(BLOCK_OF(next), number, COUNT_OF(next) - 1)
		:: else
		fi;
		STEP(store(FIELD(OPEN_CELL(next)), COUNT_OF(next), false));
		STEP(store(STAMP(OPEN_CELL(next)), WHOLE(size), !NO_STAMP_RELEASE));
		STEP(store(HEAD, own[HEAD] - 8 * OPEN_OF(own[HEAD]), !NO_HEAD_RELEASE));
		STEP(won = pinned && !NO_SECOND_STAMP);
		if
		:: won ->
			STEP(store(STAMP(OPEN_CELL(next)), WHOLE(size), !NO_STAMP_RELEASE));
			STEP(pinned = (pinned == OPEN_CELL(next) + 1 -> 0 : pinned))
		:: else
		fi
	:: else
	fi
}

proctype writer(bool inner; byte calls)
{
	byte head, next, number, size;
	bool won;

	do
	:: calls > 0 ->
		atomic {
			nested = nested || inner;
			calls--;
			/* Small and large records alternate. */
			size = 1 + (calls + inner) % 2
		};
		write_record();
		atomic {
			next = 0;
			number = 0;
			size = 0;
			won = false;
			/* An NMI makes any number of its calls in one go. */
			if
			:: inner -> nested = false
			:: !inner || calls > 0
			fi
		}
	:: else -> break
	od
}

#define HEAD_BLOCK(head) (BEGINS_BLOCK(head) -> OTHER(BLOCK_OF(head)) : BLOCK_OF(head))

/* It copies the first record or two of the newest block, or of the one before. */
proctype reader()
{
	byte block, number, head, first, end, cell, stamp, field, last;
	bool got_stamp, got_field, got_last;

	/* kt_ring_read_head(), whose loads are all ordered. A failed try is the same as a late one. */
	if
	:: block = 0
	:: block = 1
	fi;
	number = shared[NUMBER(block)];
	head = shared[HEAD];
	first = shared[FIRST(block)];
	if
	:: d_step { HEAD_BLOCK(head) == block && shared[NUMBER(block)] == number && number ->
		end = COUNT_OF(head) - (OPEN_OF(head) > 0);
		head = 0;
		assert(first < end && end <= first + 2) }
	:: else -> goto done
	fi;
	if
	:: number > 1 -> block = OTHER(block); number--; end = first; first = shared[FIRST(block)]
	:: true
	fi;

	cell = 2 * block;
	do
	:: d_step { !got_stamp -> stamp = shared[STAMP(cell)]; got_stamp = true }
	:: d_step { !got_field && (got_stamp || NO_STAMP_ACQUIRE) ->
		field = shared[FIELD(cell)];
		got_field = true }
	:: d_step { !got_last && ((got_stamp && got_field) || NO_READ_BARRIER) ->
		last = shared[NUMBER(block)];
		got_last = true }
	:: d_step { got_stamp && got_field && !got_last && cell % 2 == 0 && stamp / 2 == 1 &&
		    first + 1 < end ->
		cell++;
		first++;
		got_stamp = false;
		got_field = false;
		stamp = 0;
		field = 0 }
	:: got_stamp && got_field && got_last -> break
	od;
	assert(last != number || stamp % 2 == 0 || field == first + 1);
done:	atomic { block = 0; number = 0; head = 0; first = 0; end = 0; cell = 0; stamp = 0; field = 0; last = 0 }
}

init
{
	byte cell;

	atomic {
		for (cell : 0 .. 2 * BLOCKS - 1) {
			own[STAMP(cell)] = WHOLE(1);
			shared[STAMP(cell)] = WHOLE(1)
		}
		own[HEAD] = MAKE_HEAD(0, 0, 2, BLOCKS - 1);
		shared[HEAD] = own[HEAD];
		run writer(false, OUTER_CALLS);
		run writer(true, NESTED_CALLS);
		run reader()
	};
	_nr_pr == 2 && buffered == 0;

	/* Every record is counted, and each block begins with a whole record. */
	assert(claimed == COUNT_OF(shared[HEAD]) && !OPEN_OF(shared[HEAD]));
	assert(claimed + dropped == OUTER_CALLS + NESTED_CALLS);
	for (cell : 0 .. BLOCKS - 1) {
		assert(shared[STAMP(2 * cell)] % 2 && shared[FIELD(2 * cell)] == shared[FIRST(cell)] + 1)
	}
}
